//! Support for the tests that run the command.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The path of a file in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A [`Sandbox`] for the `pairtree` binary.
#[macro_export]
macro_rules! sandbox {
    () => {
        $crate::Sandbox::new(env!("CARGO_BIN_EXE_pairtree"))
    };
}

/// A scratch folder in which the command runs.
pub struct Sandbox {
    program: PathBuf,
    folder: tempfile::TempDir,
}

impl Sandbox {
    /// An empty folder for `program`.
    pub fn new(program: &str) -> Self {
        Self { program: program.into(), folder: tempfile::tempdir().expect("a scratch folder") }
    }

    /// The path of a file in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).expect("a writable folder");
    }

    /// Copies a file of the repository into the folder, under its own name.
    pub fn copy(&self, path: &str) {
        let from = repository(path);
        let to = self.folder.path().join(from.file_name().expect("a file"));
        std::fs::copy(from, to).expect("a file of the repository");
    }

    /// Reads a file.
    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).expect("a readable file")
    }

    /// Reads a text file.
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).expect("UTF-8")
    }

    /// The command with these arguments, split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(shlex::split(line).expect("balanced quotes")).current_dir(self.folder.path());
        command
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        String::from_utf8(self.ends(line, 0).stdout).expect("UTF-8")
    }

    /// Runs a command that must succeed, and returns its standard error.
    #[track_caller]
    pub fn notices(&self, line: &str) -> String {
        self.fails(line, 0)
    }

    /// Runs a command that must succeed, and parses its standard output.
    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(line)).expect("JSON")
    }

    /// Runs a command that must exit with `status`, and returns its standard error.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32) -> String {
        String::from_utf8(self.ends(line, status).stderr).expect("UTF-8")
    }

    #[track_caller]
    fn ends(&self, line: &str, status: i32) -> Output {
        let output = self.command(line).output().expect("the command starts");
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "pairtree {line}\n{said}");
        output
    }
}

/// Asserts that a message holds every one of `parts`.
#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no {part:?} in:\n{message}");
    }
}
