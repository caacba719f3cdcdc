//! Decides whom to call, with a model that can be replaced without building this again.
//! `docs/firmware.md` walks through it.
#![no_std]
#![no_main]

mod flash;
mod model;
mod vectors;

use cortex_m_semihosting::{debug, hprintln};
use pairtree_infer::slot::Slot;
use pairtree_infer::{BLANK, Error, Lazy, Model, ModelRef};
use panic_semihosting as _;

/// The newest model in flash or, failing that, the one built in.
fn newest_model() -> Result<ModelRef<'static>, Error> {
    for (index, bytes) in flash::slots().into_iter().enumerate() {
        if let Err(reason) = Slot::load(bytes, model::FINGERPRINT) {
            hprintln!("slot {} does not count: {}", index, reason);
        }
    }
    match Slot::newest(flash::slots(), model::FINGERPRINT) {
        Ok((index, slot)) => {
            hprintln!("slot {}, generation {}", index, slot.generation);
            Ok(slot.model)
        }
        Err(_) => {
            hprintln!("built-in model");
            ModelRef::load(model::BLOB, model::FINGERPRINT)
        }
    }
}

/// Checks that this device decides as the host did, if the vectors are this model's.
fn self_test(model: &ModelRef) {
    if model.checksum() == vectors::CHECKSUM {
        for vector in &vectors::VECTORS {
            assert_eq!(model.score(&vector.features), Ok(vector.score));
            assert_eq!(model.decide(&vector.features), Ok(vector.action));
        }
        hprintln!("self-test passed");
    }
}

fn customer() -> [f32; model::FEATURES] {
    let mut row = [BLANK; model::FEATURES];
    row[model::FEATURE_AGE] = 67.0;
    row[model::FEATURE_BALANCE] = 4200.0;
    row[model::FEATURE_POUTCOME] = model::LEVEL_POUTCOME_SUCCESS;
    row
}

fn decide(model: &ModelRef) -> Result<&'static str, Error> {
    let action = model.decide(&customer())?;
    Ok(model::NAMES_OF_ACTIONS[usize::from(action)])
}

/// Decides again, reading a feature only when a split asks for it, as one would a costly sensor.
fn count_reads(model: &ModelRef) -> Result<usize, Error> {
    let mut reads = 0;
    let mut cache = [0.0; model::FEATURES];
    model.decide(&mut Lazy::new(&mut cache, |feature| {
        reads += 1;
        customer()[feature]
    }))?;
    Ok(reads)
}

fn run(copy: &mut Model<{ model::CAPACITY }>) -> Result<(), Error> {
    assert!(flash::slots().iter().all(|slot| slot.len() >= model::SLOT_BYTES), "widen the slots");
    let in_place = newest_model()?;
    hprintln!("model {:08x}", in_place.checksum());
    self_test(&in_place);
    hprintln!("in place: {}", decide(&in_place)?);
    hprintln!("read {} of {} features", count_reads(&in_place)?, model::FEATURES);

    // A copy in RAM goes on deciding while its flash is erased.
    copy.load(in_place.bytes(), model::FINGERPRINT)?;
    hprintln!("from RAM: {}", decide(&copy.get()?)?);
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut COPY: Model<{ model::CAPACITY }> = Model::new();

    if let Err(error) = run(COPY) {
        panic!("{error}");
    }
    loop {
        debug::exit(debug::EXIT_SUCCESS);
    }
}
