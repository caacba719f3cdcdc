use pairtree_tests::assert_mentions;

use crate::{TRAIN, with_loans};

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
