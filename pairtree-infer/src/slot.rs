//! Model updates that survive a power cut.
//!
//! Keep two regions of flash. A slot is a header of [`HEADER_LEN`] bytes and then a blob. To update,
//! erase the slot that is not in use, write the blob, and write the header last. The header names
//! the blob's checksum, so until both are whole the slot does not count and the old model decides.

use crate::error::ensure;
use crate::format::{crc32, words};
use crate::{Error, ModelRef};

/// The length of a slot's header, and so the offset of its blob.
pub const HEADER_LEN: usize = 16;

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

impl<'a> Slot<'a> {
    /// Checks a slot's header and its model. A missing or broken header gives [`Error::Empty`].
    pub fn load(bytes: &'a [u8], fingerprint: u32) -> Result<Self, Error> {
        let (stored, blob) = bytes.split_first_chunk().ok_or(Error::Empty)?;
        let [_, generation, model_checksum, _] = words(stored);
        ensure(*stored == header(generation, model_checksum), Error::Empty)?;
        let model = ModelRef::load(blob, fingerprint)?;
        ensure(model.checksum() == model_checksum, Error::Checksum)?;
        Ok(Self { generation, model })
    }

    /// The index and the contents of the valid slot with the higher generation; the first in a tie.
    /// The next update goes to the other. If neither is valid, the error is that of a written one.
    pub fn newest(slots: [&'a [u8]; 2], fingerprint: u32) -> Result<(usize, Self), Error> {
        match slots.map(|bytes| Self::load(bytes, fingerprint)) {
            [Ok(first), Ok(second)] if second.generation > first.generation => Ok((1, second)),
            [Ok(first), _] => Ok((0, first)),
            [_, Ok(second)] => Ok((1, second)),
            [Err(Error::Empty), Err(error)] | [Err(error), _] => Err(error),
        }
    }
}
