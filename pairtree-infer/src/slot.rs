//! Slots of flash that is mapped into memory, whose models are used where they lie.
//!
//! Keep two regions of flash. A slot is a header of [`HEADER_LEN`] bytes and then a blob. The header
//! names the blob's checksum, so in whatever order they are written, the slot does not count until
//! both are whole, and the old model decides. The module `update` writes slots, and reads those of
//! flash that is not mapped or that can fault.

use crate::error::ensure;
use crate::format::{crc32, words};
use crate::{Error, ModelRef};

/// The length of a slot's header, and so the offset of its blob.
pub const HEADER_LEN: usize = 16;

/// An exported slot image is padded to a multiple of this, the widest word of most flash.
pub const WORD: usize = 32;

/// What erased flash reads as, and so what pads an image.
pub const ERASED: u8 = 0xFF;

/// The most bytes that the image of a slot takes, if its blob takes at most `capacity`.
pub const fn image_len(capacity: usize) -> usize {
    HEADER_LEN.saturating_add(capacity).saturating_add(WORD - 1) / WORD * WORD
}

const MAGIC: u32 = u32::from_le_bytes(*b"PTSL");

/// A slot whose write was finished.
#[derive(Debug, Clone, Copy)]
pub struct Slot<'a> {
    /// The number that the update was given. The highest wins.
    pub generation: u32,
    /// The model.
    pub model: ModelRef<'a>,
}

/// The header of a slot that holds the model with this checksum.
pub fn header(generation: u32, model_checksum: u32) -> [u8; HEADER_LEN] {
    let fields = [MAGIC, generation, model_checksum].map(u32::to_le);
    let [magic, generation, model_checksum] = fields;
    let checksum = crc32(bytemuck::bytes_of(&fields)).to_le();
    bytemuck::cast([magic, generation, model_checksum, checksum])
}

/// The generation and the checksum that a whole header holds.
pub(crate) fn read_header(stored: &[u8; HEADER_LEN]) -> Result<(u32, u32), Error> {
    let [_, generation, checksum, _] = words(stored);
    ensure(*stored == header(generation, checksum), Error::Empty).map(|()| (generation, checksum))
}

impl<'a> Slot<'a> {
    /// Checks a slot's header and its model. A missing or broken header gives [`Error::Empty`].
    pub fn load(bytes: &'a [u8], fingerprint: u32) -> Result<Self, Error> {
        let (stored, blob) = bytes.split_first_chunk().ok_or(Error::Empty)?;
        let (generation, model_checksum) = read_header(stored)?;
        let model = ModelRef::load(blob, fingerprint)?;
        ensure(model.checksum() == model_checksum, Error::Checksum)?;
        Ok(Self { generation, model })
    }

    /// The index and the contents of the valid slot with the higher generation; the first in a tie.
    /// The next update goes to the other. If neither is valid, the error is that of a written one.
    /// [`Self::load`] gives the reason for each.
    pub fn newest(slots: [&'a [u8]; 2], fingerprint: u32) -> Result<(usize, Self), Error> {
        match slots.map(|bytes| Self::load(bytes, fingerprint)) {
            [Ok(first), Ok(second)] if second.generation > first.generation => Ok((1, second)),
            [Ok(first), _] => Ok((0, first)),
            [_, Ok(second)] => Ok((1, second)),
            [Err(Error::Empty), Err(error)] | [Err(error), _] => Err(error),
        }
    }
}
