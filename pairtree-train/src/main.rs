//! The `pairtree` command.

/// mimalloc uses huge pages and reuses freed memory, which avoids most page faults.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pairtree_train::cli::run(std::env::args_os())
}
