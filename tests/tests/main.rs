//! The tests that span both crates and the command line, linked as one program.

mod device;
#[path = "input/main.rs"]
mod input;
mod layers;
mod policy;
mod raw_rows;
mod scorecard;
#[path = "scoring/main.rs"]
mod scoring;
#[path = "shell/main.rs"]
mod shell;
mod train;
mod tree;
mod views;

/// Cargo does not look for tests in this folder, so a file that is not declared would never run.
#[test]
fn every_file_in_this_folder_is_a_module() {
    for entry in pairtree_tests::repository("tests/tests").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let declared = include_str!("main.rs").contains(&format!("mod {name};"));
        assert!(declared || name == "main" || name.starts_with('.'), "add `mod {name};`");
    }
}
