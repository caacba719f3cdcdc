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
/// `expected.json` holds what the release that wrote them gave.
#[test]
fn models_of_version_1_decide_cost_and_export_as_they_did() {
    let sandbox = sandbox!();
    for entry in repository("fixtures/version-1").read_dir().unwrap() {
        sandbox.copy(&format!("fixtures/version-1/{}", entry.unwrap().file_name().display()));
    }
    let all: serde_json::Map<_, _> = serde_json::from_str(&sandbox.text("expected.json")).unwrap();
    assert_eq!(all.len(), 8);
    for (old, expected) in all {
        let model = Model::load(sandbox.path(&old)).unwrap();
        model.save(sandbox.path("saved")).unwrap();
        assert_eq!(sandbox.ok("show saved --json"), sandbox.ok(&format!("show {old} --json")));
        for name in [&old, "saved"] {
            let index = |action| model.schema().actions.iter().position(|it| it == action).unwrap();
            let decided = sandbox.ok(&format!("predict {name} loans.csv"));
            let actions: String = decided.lines().skip(1).map(|it| index(it).to_string()).collect();
            assert_eq!(actions, expected["actions"], "{old}");
            for (key, option) in [("cost", ""), ("holdout_cost", "--holdout")] {
                let Some(cost) = expected[key].as_f64() else { continue };
                let found = sandbox.json(&format!("evaluate {name} loans.csv --json {option}"));
                assert!((found["cost"].as_f64().unwrap() - cost).abs() < 1e-6, "{old}: {found}");
            }
            sandbox.ok(&format!("export {name} --format blob -o blob"));
            let blob: String = sandbox.bytes("blob").iter().map(|it| format!("{it:02x}")).collect();
            assert_eq!(blob, expected["blob"], "{old}");
            assert_eq!(sandbox.ok(&format!("show {name} --config")), expected["config"], "{old}");
        }
    }
}
