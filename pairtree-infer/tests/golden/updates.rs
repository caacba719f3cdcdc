use pairtree_infer::slot::{self, HEADER_LEN, Slot};
use pairtree_infer::{Error, Model};

use crate::fixtures::{Bytes, blob};

const SLOT_LEN: usize = 256;
const ERASED: u8 = 0xFF;

/// Two models of one schema.
const OLD: &str = "actions-only";
const NEW: &str = "numbers";

#[test]
fn a_failed_reload_keeps_the_old_model() {
    const NEW_LEN: usize = include_bytes!("../../../fixtures/golden/numbers.blob").len();
    let (old, new) = (blob(OLD), blob(NEW));
    let fingerprint = old.fingerprint();
    let mut model = Model::<{ NEW_LEN - 1 }>::new();
    assert_eq!(model.get().unwrap_err(), Error::Empty);
    model.load(&old, fingerprint).unwrap();

    let too_big = Error::Capacity { needed: NEW_LEN, capacity: NEW_LEN - 1 };
    assert_eq!(model.load(&new, fingerprint), Err(too_big));
    assert!(model.load(&old[..40], fingerprint).is_err());
    assert!(model.load(&blob("stump"), fingerprint).is_err());
    assert_eq!(model.get().unwrap().bytes(), &*old);
    assert_eq!(model.get().unwrap().decide(&[-1.0; 3]), Ok(1));

    assert_eq!(Model::<NEW_LEN>::new().load(&new, fingerprint), Ok(()));
}

#[test]
fn a_copy_loads_from_any_address() {
    let (mut model, fingerprint) = (Model::<SLOT_LEN>::new(), blob(NEW).fingerprint());
    for offset in 0..4 {
        let mut received = Bytes::new(&[&[0; 3][..offset], &blob(NEW), &[ERASED; 999]].concat());
        model.load(&received[offset..], fingerprint).unwrap();
        received[40] ^= 1;
        assert_eq!(model.load(&received[offset..], fingerprint), Err(Error::Checksum));
        assert_eq!(model.get().unwrap().bytes(), &*blob(NEW));
    }
}

fn written(name: &str, generation: u32) -> Bytes {
    let blob = blob(name);
    let header = slot::header(generation, blob.load().unwrap().checksum());
    let mut bytes = [&header[..], &blob].concat();
    bytes.resize(SLOT_LEN, ERASED);
    Bytes::new(&bytes)
}

fn winner(slots: [&Bytes; 2]) -> Result<(usize, u32), Error> {
    let (index, slot) = Slot::newest(slots.map(|slot| &slot[..]), blob(OLD).fingerprint())?;
    Ok((index, slot.generation))
}

#[test]
fn the_valid_slot_with_the_highest_generation_wins() {
    let (erased, foreign) = (Bytes::new(&[ERASED; SLOT_LEN]), written("stump", 9));
    assert_eq!(winner([&written(OLD, 1), &written(NEW, 2)]), Ok((1, 2)));
    assert_eq!(winner([&written(OLD, 3), &written(NEW, 2)]), Ok((0, 3)));
    assert_eq!(winner([&written(OLD, 2), &written(NEW, 2)]), Ok((0, 2)));
    assert_eq!(winner([&erased, &written(NEW, 0)]), Ok((1, 0)));
    assert_eq!(winner([&written(OLD, 1), &foreign]), Ok((0, 1)));
    assert_eq!(winner([&erased, &erased]), Err(Error::Empty));
    assert!(matches!(winner([&erased, &foreign]), Err(Error::Schema { .. })));
}

#[test]
fn an_update_cut_off_at_any_byte_leaves_the_old_model_deciding() {
    let (running, wanted) = (written(OLD, 5), written(NEW, 6));
    let end = HEADER_LEN + blob(NEW).len();
    let header_last: Vec<usize> = (HEADER_LEN..end).chain(0..HEADER_LEN).collect();
    for order in [header_last, (0..end).collect()] {
        let mut spare = written(OLD, 4);
        for at in 0..SLOT_LEN {
            spare[at] = ERASED;
            assert_eq!(winner([&running, &spare]), Ok((0, 5)), "erasing {at}");
        }
        // Flash only clears bits, and a cut can leave a byte with some of them cleared.
        for at in order {
            for programmed in [0x0F, 0xFF] {
                spare[at] &= wanted[at] | !programmed;
                let expected = if *spare == *wanted { (1, 6) } else { (0, 5) };
                assert_eq!(winner([&running, &spare]), Ok(expected), "writing {at}");
            }
        }
        assert_eq!(*spare, *wanted);
    }
}

#[test]
fn a_header_does_not_vouch_for_another_blob() {
    let mut mixed = written(OLD, 4);
    mixed[..HEADER_LEN].copy_from_slice(&written(NEW, 6)[..HEADER_LEN]);
    assert_eq!(winner([&written(OLD, 5), &mixed]), Ok((0, 5)));
}
