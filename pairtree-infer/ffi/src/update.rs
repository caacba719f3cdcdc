//! Slots of flash that is read and written through the caller's functions.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

use crate::arrays::{lent, scratch};
use crate::model::Model;
use crate::status::{Status, answer};

/// Flash is read and written in whole words of this many bytes, and each is written once.
pub const WORD: usize = 32;

const _: () = assert!(WORD == pairtree_infer::slot::WORD);

/// A flash driver. Each function is given `context`, and returns whether it succeeded. Offsets and
/// lengths are multiples of `PAIRTREE_WORD`, and those of `erase` of `page_size` too.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Flash {
    context: *mut c_void,
    /// The bytes that are erased at a time.
    page_size: u32,
    /// May fail on a word that is torn or erased.
    read: Option<
        unsafe extern "C" fn(context: *mut c_void, offset: u32, bytes: *mut u8, len: usize) -> bool,
    >,
    write: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            offset: u32,
            bytes: *const u8,
            len: usize,
        ) -> bool,
    >,
    erase: Option<unsafe extern "C" fn(context: *mut c_void, offset: u32, len: u32) -> bool>,
}

fn outcome(succeeded: Option<bool>) -> Result<(), NorFlashErrorKind> {
    if succeeded == Some(true) { Ok(()) } else { Err(NorFlashErrorKind::Other) }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = WORD;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let (start, len) = (bytes.as_mut_ptr(), bytes.len());
        // SAFETY: the promise of `pairtree_slots_open`'s caller.
        outcome(self.read.map(|read| unsafe { read(self.context, offset, start, len) }))
    }

    fn capacity(&self) -> usize {
        usize::MAX
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = WORD;
    /// The real size is checked when the slots are opened.
    const ERASE_SIZE: usize = 1;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        // SAFETY: as for `read`.
        outcome(self.erase.map(|erase| unsafe { erase(self.context, from, to.wrapping_sub(from)) }))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        let (start, len) = (bytes.as_ptr(), bytes.len());
        // SAFETY: as for `read`.
        outcome(self.write.map(|write| unsafe { write(self.context, offset, start, len) }))
    }
}

/// Two slots of flash, and any update that is under way. One that is all zeros is not open.
#[repr(C)]
pub struct Slots {
    opened: usize,
    opaque: [MaybeUninit<usize>; 40],
}

type Open = (pairtree_infer::update::Slots, Flash);

const _: () = assert!(size_of::<Open>() <= size_of::<Slots>() - size_of::<usize>());
const _: () = assert!(align_of::<Open>() <= align_of::<usize>());

/// Marks open slots, so that stray bytes are unlikely to pass for them.
const OPENED: usize = 0x5054_534C;

fn opened(slots: Option<&mut Slots>) -> Result<&mut Open, Status> {
    let slots = slots.ok_or(Status::PairtreeNull)?;
    if slots.opened != OPENED {
        return Err(Status::PairtreeOutOfOrder);
    }
    // SAFETY: only `pairtree_slots_open` sets the mark.
    Ok(unsafe { &mut *slots.opaque.as_mut_ptr().cast() })
}

fn status(work: impl FnOnce() -> Result<(), Status>) -> Status {
    work().err().unwrap_or(Status::PairtreeOk)
}

/// Checks the slots of `len` bytes at two offsets, which lie on whole pages. It succeeds even if
/// neither holds a model. `buffer` lies at a multiple of 4, and has the exported `MODEL_SLOT_BYTES`.
///
/// # Safety
/// `buffer` has room for `size` bytes, and the driver's functions stay safe to call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_slots_open(
    slots: Option<&mut MaybeUninit<Slots>>,
    flash: Option<&Flash>,
    first: u32,
    second: u32,
    len: u32,
    fingerprint: u32,
    buffer: *mut c_void,
    size: usize,
) -> Status {
    answer(slots, || {
        let mut flash = *flash.ok_or(Status::PairtreeNull)?;
        if [first, second, len].iter().any(|it| it.checked_rem(flash.page_size) != Some(0)) {
            return Err(Status::PairtreeLayout);
        }
        // SAFETY: the caller's promise.
        let buffer = unsafe { scratch(buffer.cast(), size) }?;
        let slots = pairtree_infer::update::Slots::open(
            &mut flash,
            [first, second],
            len,
            fingerprint,
            buffer,
        )?;
        let mut opaque = [MaybeUninit::uninit(); _];
        // SAFETY: the size and the alignment are asserted above.
        unsafe { (&raw mut opaque).cast::<Open>().write((slots, flash)) };
        Ok(Slots { opened: OPENED, opaque })
    })
}

/// The generation of slot 0 or 1. The status says why a slot does not count.
#[unsafe(no_mangle)]
pub extern "C" fn pairtree_slots_generation(
    slots: Option<&mut Slots>,
    slot: usize,
    generation: Option<&mut MaybeUninit<u32>>,
) -> Status {
    answer(generation, || {
        Ok((*opened(slots)?.0.generations().get(slot).ok_or(Status::PairtreeLayout)?)?)
    })
}

/// Copies the valid slot with the higher generation into `buffer`, and loads its model.
///
/// # Safety
/// `buffer` has room for `size` bytes, and stays unchanged while the model is used. A model that was
/// in it is lost, even on failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_slots_load(
    slots: Option<&mut Slots>,
    buffer: *mut c_void,
    size: usize,
    model: Option<&mut MaybeUninit<Model>>,
) -> Status {
    answer(model, || {
        let (slots, flash) = opened(slots)?;
        // SAFETY: the caller's promise.
        Ok(Model::new(slots.load(flash, unsafe { scratch(buffer.cast(), size) }?)?.model))
    })
}

/// Starts an update, or starts again, by erasing the slot that is not live.
#[unsafe(no_mangle)]
pub extern "C" fn pairtree_update_begin(slots: Option<&mut Slots>) -> Status {
    status(|| opened(slots).and_then(|(slots, flash)| Ok(slots.begin(flash)?)))
}

/// Takes the next piece, of any length, of an image from `--format blob --generation N`.
///
/// # Safety
/// The `len` bytes are readable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_update_write(
    slots: Option<&mut Slots>,
    piece: *const c_void,
    len: usize,
) -> Status {
    status(|| {
        let (slots, flash) = opened(slots)?;
        // SAFETY: the caller's promise.
        Ok(slots.write(flash, unsafe { lent(piece.cast(), len) }?)?)
    })
}

/// Ends the writing, reads the image back into `buffer`, checks it, and loads its model for a trial.
/// Unless it is null, `accept` is shown the image as it was sent, to check a signature.
///
/// # Safety
/// As for `pairtree_slots_load`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pairtree_update_verify(
    slots: Option<&mut Slots>,
    buffer: *mut c_void,
    size: usize,
    accept: Option<
        unsafe extern "C" fn(context: *mut c_void, image: *const u8, len: usize) -> bool,
    >,
    context: *mut c_void,
    trial: Option<&mut MaybeUninit<Model>>,
) -> Status {
    answer(trial, || {
        let (slots, flash) = opened(slots)?;
        // SAFETY: the caller's promise.
        let accept =
            |it: &[u8]| accept.is_none_or(|call| unsafe { call(context, it.as_ptr(), it.len()) });
        // SAFETY: the caller's promise.
        let buffer = unsafe { scratch(buffer.cast(), size) }?;
        Ok(Model::new(slots.verify(flash, buffer, accept)?.model))
    })
}

/// Makes the model on trial the live one. Until then, a reset brings back the old model.
#[unsafe(no_mangle)]
pub extern "C" fn pairtree_update_confirm(slots: Option<&mut Slots>) -> Status {
    status(|| opened(slots).and_then(|(slots, flash)| Ok(slots.confirm(flash)?)))
}
