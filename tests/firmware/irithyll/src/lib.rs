//! irithyll-core behind the two functions that `c/count.c` measures.
#![no_std]

use core::mem::MaybeUninit;
use core::slice;

use irithyll_core::EnsembleView;

static mut VIEW: MaybeUninit<EnsembleView> = MaybeUninit::uninit();

#[unsafe(no_mangle)]
unsafe extern "C" fn irithyll_load(bytes: *const u8, len: usize) -> bool {
    // SAFETY: the caller passes a constant array, and there is one thread.
    unsafe {
        let view = EnsembleView::from_bytes(slice::from_raw_parts(bytes, len));
        view.map(|view| VIEW = MaybeUninit::new(view)).is_ok()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn irithyll_decide(features: *const f32, count: usize) -> i32 {
    // SAFETY: the caller has loaded a model, and passes a whole row.
    let (view, row) = unsafe {
        (&*(&raw const VIEW).cast::<EnsembleView>(), slice::from_raw_parts(features, count))
    };
    // The sign bit, so that the peer is not charged for a soft-float comparison of ours.
    view.predict(row).is_sign_positive().into()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
