//! Links only if no panic is reachable from the public API, since the panic handler calls a symbol
//! that does not exist. Every input is opaque to the optimiser.
#![no_std]
#![no_main]

use core::hint::black_box;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use pairtree_infer::slot::{self, Slot};
use pairtree_infer::update::{Refusal, Slots};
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
    keep(model.decide_scored(row(), opaque()));
    keep(model.forced(row()));
    keep(model.stakes(row(), opaque()));
    keep(model.value(row(), opaque()));
    keep(model.action_scores(row(), opaque()));
    keep(model.reasons(row(), opaque(), opaque()));
}

struct Flash;

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 4;

    fn read(&mut self, _: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        keep(bytes);
        black_box(Ok(()))
    }

    fn capacity(&self) -> usize {
        opaque()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 8;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, _: u32, _: u32) -> Result<(), Self::Error> {
        black_box(Ok(()))
    }

    fn write(&mut self, _: u32, _: &[u8]) -> Result<(), Self::Error> {
        black_box(Ok(()))
    }
}

fn update() -> Result<(), Refusal> {
    let slots: &mut Slots = &mut Slots::open(&mut Flash, opaque(), opaque(), opaque(), opaque())?;
    keep(black_box(&*slots).load(&mut Flash, opaque()));
    black_box(&mut *slots).begin(&mut Flash)?;
    black_box(&mut *slots).write(&mut Flash, opaque())?;
    keep(black_box(&mut *slots).verify(&mut Flash, opaque(), |_| opaque()));
    black_box(slots).confirm(&mut Flash)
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
        keep((model.level(opaque(), opaque()), model.cheapest(opaque(), opaque())));
        model.tested_features().for_each(keep);
    }
    keep(update());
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
