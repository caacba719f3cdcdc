//! Links only if no panic is reachable from the public API, since the panic handler calls a symbol
//! that does not exist. Every input is opaque to the optimiser.
#![no_std]
#![no_main]

use core::hint::black_box;

use pairtree_infer::slot::{self, Slot};
use pairtree_infer::{Cut, Features, Lazy, Model, ModelRef, Stakes};

fn opaque<T: Default>() -> T {
    black_box(T::default())
}

fn keep<T>(value: T) {
    black_box(value);
}

fn stakes() -> Stakes {
    Stakes { false_positive: opaque(), false_negative: opaque() }
}

fn ask<F: Features>(model: &ModelRef, mut row: impl FnMut() -> F) {
    keep(model.decide(row()));
    keep(model.decide_with(row(), stakes()));
    keep(model.score(row()));
    keep(model.leaf(row()));
    keep(model.reasons(row(), opaque(), opaque()));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut copy = black_box(Model::<1024>::new());
    keep(copy.load(opaque(), opaque()));
    keep(ModelRef::load(opaque(), opaque()));
    keep(ModelRef::load_any_schema(opaque()));
    keep(Slot::newest([opaque(), opaque()], opaque()));
    keep(slot::header(opaque(), opaque()));
    if let Ok(model) = black_box(copy.get()) {
        ask(&model, opaque::<&[f32]>);
        let mut lazy = Lazy::new(opaque(), |_| opaque());
        let mut lazy = black_box(core::slice::from_mut(&mut lazy)).iter_mut();
        ask(&model, || lazy.next().unwrap_or_else(|| halt()));
        keep((model.action(opaque()), model.cut(stakes()), Cut(opaque()).action(opaque())));
        keep((model.probability(opaque()), model.checksum(), model.fingerprint()));
        model.tested_features().for_each(keep);
    }
    if cfg!(feature = "control") {
        keep(opaque::<&[f32]>()[opaque::<usize>()]);
    }
    halt()
}

fn halt() -> ! {
    loop {
        cortex_m::asm::wfi();
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn a_panic_is_reachable() -> !;
    }
    a_panic_is_reachable()
}
