use pairtree_infer::update::{Refusal, Slots};
use pairtree_infer::{Aligned, Error, slot};

use crate::fixtures::{blob, file};
use crate::flash::{Flash, PAGE, Tear};

const SLOT: usize = 2 * PAGE;

/// Two models of one schema.
const OLD: &str = "actions-only";
const NEW: &str = "numbers";

fn image(name: &str, generation: u32) -> Vec<u8> {
    let blob = blob(name);
    [&slot::header(generation, blob.load().unwrap().checksum())[..], &blob].concat()
}

fn boot<const WRITE: usize, const WORD: usize>(flash: &mut Flash<WRITE>) -> Slots<WORD> {
    let (offsets, buffer) = ([0, SLOT as u32], &mut Aligned([0; SLOT]).0);
    Slots::open(flash, offsets, SLOT as u32, blob(OLD).fingerprint(), buffer).unwrap()
}

fn receive<const WRITE: usize, const WORD: usize>(
    slots: &mut Slots<WORD>,
    flash: &mut Flash<WRITE>,
    image: &[u8],
    piece: usize,
) -> Result<(), Refusal> {
    slots.begin(flash)?;
    image.chunks(piece).try_for_each(|piece| slots.write(flash, piece))?;
    slots.verify(flash, &mut Aligned([0; SLOT]).0, |shown| shown == image).map(drop)
}

fn install<const WRITE: usize, const WORD: usize>(
    flash: &mut Flash<WRITE>,
    image: &[u8],
    piece: usize,
) -> Result<(), Refusal> {
    let mut slots = boot::<WRITE, WORD>(flash);
    receive(&mut slots, flash, image, piece)?;
    slots.confirm(flash)
}

/// The generation and the blob that decide after a reset.
fn live<const WRITE: usize, const WORD: usize>(flash: &mut Flash<WRITE>) -> (u32, Vec<u8>) {
    flash.power = Some(usize::MAX);
    let buffer = &mut Aligned([0; SLOT]).0;
    let slot = boot::<WRITE, WORD>(flash).load(flash, buffer).unwrap();
    (slot.generation, slot.model.bytes().to_vec())
}

fn cut_at_every_word<const WRITE: usize, const WORD: usize>() {
    let (old, new, update) = ((2, blob(OLD).to_vec()), (3, blob(NEW).to_vec()), image(NEW, 3));
    for tear in [Tear::Faults, Tear::Garbles, Tear::Completes] {
        let mut before = Flash::<WRITE>::new(4, tear);
        install::<WRITE, WORD>(&mut before, &image(NEW, 1), 1).unwrap();
        install::<WRITE, WORD>(&mut before, &image(OLD, 2), 1000).unwrap();
        let changes = (SLOT + update.len().next_multiple_of(WORD)) / WRITE;
        for cut in 0..=changes {
            let mut flash = before.clone();
            flash.power = Some(cut);
            let outcome = install::<WRITE, WORD>(&mut flash, &update, 1 + cut % 70);
            assert_eq!(outcome, if cut < changes { Err(Refusal::Flash) } else { Ok(()) });
            let after = live::<WRITE, WORD>(&mut flash);
            let is_confirming = cut >= changes - WORD / WRITE;
            assert!(
                (after == old && outcome.is_err()) || (after == new && is_confirming),
                "{WRITE}-byte words, {tear:?} at {cut}"
            );
            if after == old {
                install::<WRITE, WORD>(&mut flash, &update, 13).unwrap();
                assert_eq!(live::<WRITE, WORD>(&mut flash), new);
            }
        }
    }
}

#[test]
fn a_power_cut_at_any_write_leaves_a_whole_model_and_the_update_can_be_repeated() {
    cut_at_every_word::<1, 32>();
    cut_at_every_word::<2, 32>();
    cut_at_every_word::<4, 32>();
    cut_at_every_word::<8, 32>();
    cut_at_every_word::<16, 32>();
    cut_at_every_word::<32, 32>();
    cut_at_every_word::<24, 48>();
    cut_at_every_word::<PAGE, PAGE>();
}

fn running() -> (Flash<4>, Slots) {
    let mut flash = Flash::new(4, Tear::Garbles);
    install::<4, 32>(&mut flash, &image(OLD, 5), 9).unwrap();
    let slots = boot(&mut flash);
    (flash, slots)
}

#[test]
fn a_model_on_trial_counts_only_once_it_is_confirmed() {
    let (mut flash, mut slots) = running();
    receive(&mut slots, &mut flash, &file("numbers.slot"), 9).unwrap();
    assert_eq!(live::<4, 32>(&mut flash).0, 5);
    slots.confirm(&mut flash).unwrap();
    assert_eq!((slots.generations(), slots.live()), ([Ok(5), Ok(7)], Some(1)));
    assert_eq!(live::<4, 32>(&mut flash), (7, blob(NEW).to_vec()));
}

#[test]
fn a_bad_image_is_refused_with_its_reason_and_harms_nothing() {
    let (found, expected) = (blob("stump").fingerprint(), blob(OLD).fingerprint());
    let mut damaged = image(NEW, 6);
    damaged[60] ^= 1;
    for (image, refusal) in [
        (image(NEW, 5), Refusal::Stale),
        (image("stump", 6), Error::Schema { found, expected }.into()),
        (damaged, Error::Checksum.into()),
        (
            image(NEW, 6)[..76].to_vec(),
            Error::Truncated { needed: blob(NEW).len(), found: 60 }.into(),
        ),
        (blob(NEW).to_vec(), Error::Empty.into()),
        ([image(NEW, 6), vec![0; SLOT]].concat(), Refusal::TooLong),
    ] {
        let (mut flash, mut slots) = running();
        let first_slot = flash.bytes[..SLOT].to_vec();
        assert_eq!(receive(&mut slots, &mut flash, &image, 50), Err(refusal));
        assert_eq!(slots.confirm(&mut flash), Err(Refusal::OutOfOrder));
        assert_eq!((live::<4, 32>(&mut flash).0, &flash.bytes[..SLOT]), (5, &first_slot[..]));
    }
}

#[test]
fn an_image_that_fails_the_callers_check_cannot_be_confirmed() {
    let (mut flash, mut slots) = running();
    slots.begin(&mut flash).unwrap();
    slots.write(&mut flash, &image(NEW, 6)).unwrap();
    let verified = slots.verify(&mut flash, &mut Aligned([0; SLOT]).0, |_| false).map(drop);
    assert_eq!(
        [verified, slots.confirm(&mut flash)],
        [Refusal::Rejected, Refusal::OutOfOrder].map(Err)
    );
}

#[test]
fn each_slot_gives_its_own_reason() {
    let (mut flash, _) = running();
    flash.bytes[50] ^= 1;
    let reasons = [Error::Checksum, Error::Empty].map(|error| Err(error.into()));
    assert_eq!(boot::<4, 32>(&mut flash).generations(), reasons);
    let mut erased = Flash::<4>::new(4, Tear::Faults);
    assert_eq!(boot::<4, 32>(&mut erased).generations(), [Err(Refusal::Flash); 2]);
}

#[test]
fn slots_that_overlap_or_share_a_page_are_refused() {
    let (mut flash, _) = running();
    let mut begin = |offsets, len| {
        let mut slots: Slots = Slots::open(&mut flash, offsets, len, 0, &mut Aligned([0; SLOT]).0)?;
        slots.begin(&mut flash)
    };
    for (offsets, len) in [([0, 192], 384), ([0, 576], 384), ([0, 224], 224), ([0, 224], 192)] {
        assert_eq!(begin(offsets, len), Err(Refusal::Layout), "{offsets:?} {len}");
    }
}
