//! The C ABI of `pairtree-infer`, which is also what its WebAssembly build exports.
#![no_std]

mod arrays;
mod decide;
mod model;
mod status;
mod update;

/// `pairtree-infer` is proved at link time not to panic, and nothing here adds a panic.
#[cfg(not(test))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
