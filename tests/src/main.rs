//! The `pairtree` command, for the tests to run.

fn main() -> std::process::ExitCode {
    pairtree_train::cli::run(std::env::args_os())
}
