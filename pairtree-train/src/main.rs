//! The `pairtree` command.

fn main() -> std::process::ExitCode {
    pairtree_train::cli::run(std::env::args_os())
}
