use std::io::Write;

use super::*;

#[test]
fn a_draft_that_cannot_be_linked_is_copied() {
    let folder = tempfile::tempdir().unwrap();
    let (target, plain) = (folder.path().join("out"), folder.path().join("plain"));
    fs::write(&plain, "").unwrap();
    for contents in ["a new file", "replaced"] {
        let mut file = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        file.write_all(contents.as_bytes()).unwrap();
        Draft { file, target: target.clone() }.commit().unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), contents);
        let permissions = |path: &Path| path.metadata().unwrap().permissions();
        assert_eq!(permissions(&target), permissions(&plain));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
