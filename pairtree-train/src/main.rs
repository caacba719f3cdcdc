//! The `pairtree` command.

/// It takes memory in huge pages and keeps it, which spares most page faults.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pairtree_train::cli::run(std::env::args_os())
}
