use pairtree_tests::{assert_mentions, repository, sandbox};
use pairtree_train::Model;

use super::{TRAIN, with_loans};

#[test]
fn what_is_not_a_whole_model_gets_one_message() {
    let sandbox = with_loans();
    sandbox.ok(&format!("{TRAIN} -o m.ptree"));
    sandbox.ok("export m.ptree --format blob -o m.bin");
    let mut bytes = sandbox.bytes("m.ptree");
    sandbox.write("short.ptree", &bytes[..bytes.len() - 1]);
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write("flipped.ptree", bytes);
    let files = [
        ("loans.csv", "not a PairTree model"),
        ("m.bin", "device blob"),
        ("short.ptree", "cut short"),
        ("flipped.ptree", "checksum"),
    ];
    for (file, cause) in files {
        let message = sandbox.fails(&format!("predict {file} loans.csv"), 1);
        assert_mentions(&message, &[file, cause]);
        assert_eq!(message.lines().count(), 1);
    }
}

/// These files stand for users' models. If this fails, mend the reader and leave the files alone.
#[test]
fn models_of_version_1_still_open_and_cost_what_they_did() {
    let sandbox = sandbox!();
    for entry in repository("fixtures/version-1").read_dir().unwrap() {
        sandbox.copy(&format!("fixtures/version-1/{}", entry.unwrap().file_name().display()));
    }
    let costs: serde_json::Map<_, _> = serde_json::from_str(&sandbox.text("costs.json")).unwrap();
    assert_eq!(costs.len(), 4);
    for (name, cost) in costs {
        let found = sandbox.json(&format!("evaluate {name} loans.csv --json"))["cost"].as_f64();
        assert!((found.unwrap() - cost.as_f64().unwrap()).abs() < 1e-6, "{name}: {found:?}");
        assert_mentions(&sandbox.ok(&format!("show {name}")), &["loans.csv", "age"]);
        assert!(Model::load(sandbox.path(&name)).unwrap().to_bytes() == sandbox.bytes(&name));
    }
}
