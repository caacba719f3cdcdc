//! Model updates on any NOR flash, which survive a power cut at any point.
//!
//! An update is the image from `pairtree export --format blob --generation N`. Its first word,
//! which holds the slot's header, stays in RAM until [`Slots::confirm`]. So an image that is torn,
//! unsigned or still on trial does not count, and after a reset the old model decides.
//!
//! ```rust
//! use embedded_storage::nor_flash::NorFlash;
//! use pairtree_infer::update::{Refusal, Slots};
//! # const FINGERPRINT: u32 = 0;
//! # const SLOT_BYTES: usize = 288;
//!
//! fn update(flash: &mut impl NorFlash, pieces: &[&[u8]]) -> Result<(), Refusal> {
//!     let mut buffer = pairtree_infer::Aligned([0; SLOT_BYTES]);
//!     let mut slots: Slots = Slots::open(flash, [0, 4096], 4096, FINGERPRINT, &mut buffer.0)?;
//!     slots.begin(flash)?;
//!     for piece in pieces {
//!         slots.write(flash, piece)?;
//!     }
//!     let trial = slots.verify(flash, &mut buffer.0, |_image| true)?;
//!     // Try `trial.model` for as long as you like, and then:
//!     slots.confirm(flash)
//! }
//! ```

use core::fmt;

use embedded_storage::nor_flash::{NorFlash, ReadNorFlash};

use crate::Error;
use crate::format::{Frame, words};
use crate::slot::{self, ERASED, HEADER_LEN, Slot};

/// The slot's header and the blob's frame.
const START: usize = HEADER_LEN + Frame::LEN;

/// Why a slot does not count, or a step of an update failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// The slot holds no model that this firmware can use.
    Model(Error),
    /// The flash could not be read, written or erased, or does not hold what was written.
    Flash,
    /// The slots overlap, or do not start and end on whole words and pages.
    Layout,
    /// The image is longer than its slot, or than the buffer.
    TooLong,
    /// The image's generation is not above that of the live model.
    Stale,
    /// The caller's check refused the image.
    Rejected,
    /// The step before this one has not succeeded.
    OutOfOrder,
}

/// Two slots of flash, and any update that is under way.
///
/// Flash is written `WORD` bytes at a time, and each word once. `WORD` is at least 32, and a
/// multiple of the flash's sizes of reading and writing.
#[derive(Debug, Clone)]
pub struct Slots<const WORD: usize = { slot::WORD }> {
    offsets: [u32; 2],
    len: u32,
    fingerprint: u32,
    generations: [Result<u32, Refusal>; 2],
    stage: Stage,
    /// The index of the slot being written.
    target: usize,
    received: usize,
    /// The image's first word, and the word being filled.
    first: [u8; WORD],
    last: [u8; WORD],
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Stage {
    Idle,
    Receiving,
    /// With the image's generation.
    OnTrial(u32),
}

fn ensure(holds: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl<const WORD: usize> Slots<WORD> {
    /// Checks the slots of `len` bytes at two offsets. `buffer` is [`Aligned`](crate::Aligned), and
    /// has the exported `SLOT_BYTES`.
    pub fn open<F: ReadNorFlash>(
        flash: &mut F,
        offsets: [u32; 2],
        len: u32,
        fingerprint: u32,
        buffer: &mut [u8],
    ) -> Result<Self, Refusal> {
        const { assert!(WORD >= START && WORD.is_multiple_of(F::READ_SIZE)) };
        let is_whole = |number: u32| (number as usize).is_multiple_of(WORD);
        let fits = |offset: u32| {
            is_whole(offset)
                && offset.checked_add(len).is_some_and(|end| end as usize <= flash.capacity())
        };
        let [a, b] = offsets;
        ensure(
            len > 0 && is_whole(len) && fits(a) && fits(b) && a.abs_diff(b) >= len,
            Refusal::Layout,
        )?;
        // Else a good slot would be refused, and then taken for the spare.
        ensure(buffer.as_ptr().addr().is_multiple_of(4), Refusal::Model(Error::Misaligned))?;
        let (first, last, stage) = ([ERASED; WORD], [ERASED; WORD], Stage::Idle);
        let generations = [Err(Refusal::Flash); 2];
        let mut slots = Self {
            offsets,
            len,
            fingerprint,
            generations,
            stage,
            target: 0,
            received: 0,
            first,
            last,
        };
        slots.generations = [0, 1].map(|index| Ok(slots.read(flash, index, buffer)?.generation));
        Ok(slots)
    }

    /// Each slot's generation, or why it does not count.
    pub fn generations(&self) -> [Result<u32, Refusal>; 2] {
        self.generations
    }

    /// The index of the valid slot with the higher generation; the first in a tie.
    pub fn live(&self) -> Option<usize> {
        match self.generations {
            [Ok(first), Ok(second)] => Some(usize::from(second > first)),
            [first, second] => first.map(|_| 0).or(second.map(|_| 1)).ok(),
        }
    }

    /// Copies the live slot into `buffer`, and gives its model.
    pub fn load<'b>(
        &self,
        flash: &mut impl ReadNorFlash,
        buffer: &'b mut [u8],
    ) -> Result<Slot<'b>, Refusal> {
        self.read(flash, self.live().ok_or(Error::Empty)?, buffer)
    }

    fn offset(&self, index: usize, within: usize) -> u32 {
        let [first, second] = self.offsets;
        if index == 0 { first } else { second }.wrapping_add(within as u32)
    }

    fn set_target(&mut self, generation: Result<u32, Refusal>) {
        let [first, second] = &mut self.generations;
        *if self.target == 0 { first } else { second } = generation;
    }

    /// Reads no further than the blob, since erased flash may fault.
    fn read<'b, F: ReadNorFlash>(
        &self,
        flash: &mut F,
        index: usize,
        buffer: &'b mut [u8],
    ) -> Result<Slot<'b>, Refusal> {
        let mut first = [0; WORD];
        flash.read(self.offset(index, 0), &mut first).or(Err(Refusal::Flash))?;
        let (header, rest) = first.split_first_chunk().ok_or(Refusal::Layout)?;
        slot::read_header(header)?;
        let [_, _, length, _] = words(rest.first_chunk().ok_or(Refusal::Layout)?);
        ensure(length <= self.len.saturating_sub(HEADER_LEN as u32), Refusal::TooLong)?;
        let len = (HEADER_LEN + length as usize).checked_next_multiple_of(F::READ_SIZE);
        let image = len.and_then(|len| buffer.get_mut(..len)).ok_or(Refusal::TooLong)?;
        flash.read(self.offset(index, 0), image).or(Err(Refusal::Flash))?;
        Ok(Slot::load(image, self.fingerprint)?)
    }

    /// Starts an update, or starts again, by erasing the slot that is not live.
    pub fn begin<F: NorFlash>(&mut self, flash: &mut F) -> Result<(), Refusal> {
        const { assert!(WORD.is_multiple_of(F::WRITE_SIZE)) };
        self.stage = Stage::Idle;
        self.target = usize::from(self.live() == Some(0));
        let start = self.offset(self.target, 0);
        let is_whole = |&number: &u32| (number as usize).is_multiple_of(F::ERASE_SIZE);
        ensure(self.offsets.iter().all(is_whole) && is_whole(&self.len), Refusal::Layout)?;
        self.set_target(Err(Error::Empty.into()));
        flash.erase(start, start.wrapping_add(self.len)).or(Err(Refusal::Flash))?;
        (self.received, self.first, self.last) = (0, [ERASED; WORD], [ERASED; WORD]);
        self.stage = Stage::Receiving;
        Ok(())
    }

    /// Takes the next piece of the image, of any length. Nothing is written outside the slot.
    pub fn write(&mut self, flash: &mut impl NorFlash, piece: &[u8]) -> Result<(), Refusal> {
        ensure(self.stage == Stage::Receiving, Refusal::OutOfOrder)?;
        self.stage = Stage::Idle;
        ensure(piece.len() <= self.len as usize - self.received, Refusal::TooLong)?;
        for &byte in piece {
            let word = if self.received < WORD { &mut self.first } else { &mut self.last };
            *word.get_mut(self.received % WORD).ok_or(Refusal::Layout)? = byte;
            self.received += 1;
            if self.received.is_multiple_of(WORD) {
                self.flush(flash)?;
            }
        }
        self.stage = Stage::Receiving;
        Ok(())
    }

    /// Writes the word that holds the last byte received, unless it is the first.
    fn flush(&mut self, flash: &mut impl NorFlash) -> Result<(), Refusal> {
        if self.received > WORD {
            let word = core::mem::replace(&mut self.last, [ERASED; WORD]);
            let offset = self.offset(self.target, (self.received - 1) / WORD * WORD);
            flash.write(offset, &word).or(Err(Refusal::Flash))?;
        }
        Ok(())
    }

    /// Ends the writing, reads the image back into `buffer`, checks it, and gives its model for a
    /// trial. `accept` is shown the image, byte for byte as it was sent, to check a signature.
    pub fn verify<'b, F: NorFlash>(
        &mut self,
        flash: &mut F,
        buffer: &'b mut [u8],
        accept: impl FnOnce(&[u8]) -> bool,
    ) -> Result<Slot<'b>, Refusal> {
        ensure(self.stage == Stage::Receiving, Refusal::OutOfOrder)?;
        self.stage = Stage::Idle;
        if !self.received.is_multiple_of(WORD) {
            self.flush(flash)?;
        }
        let len = self.received.checked_next_multiple_of(F::READ_SIZE);
        let image = len.and_then(|len| buffer.get_mut(..len)).ok_or(Refusal::TooLong)?;
        image.iter_mut().zip(self.first).for_each(|(place, byte)| *place = byte);
        if let Some(rest @ [_, ..]) = image.get_mut(WORD..) {
            flash.read(self.offset(self.target, WORD), rest).or(Err(Refusal::Flash))?;
        }
        let image = image.get(..self.received).unwrap_or_default();
        ensure(accept(image), Refusal::Rejected)?;
        let slot = Slot::load(image, self.fingerprint)?;
        let is_newer = |live: &u32| slot.generation > *live;
        ensure(self.generations.iter().flatten().all(is_newer), Refusal::Stale)?;
        self.stage = Stage::OnTrial(slot.generation);
        Ok(slot)
    }

    /// Makes the model on trial the live one, by writing the first word of its slot.
    pub fn confirm(&mut self, flash: &mut impl NorFlash) -> Result<(), Refusal> {
        let Stage::OnTrial(generation) = self.stage else { return Err(Refusal::OutOfOrder) };
        self.stage = Stage::Idle;
        let (offset, mut stored) = (self.offset(self.target, 0), [0; WORD]);
        let written =
            flash.write(offset, &self.first).and_then(|()| flash.read(offset, &mut stored));
        ensure(written.is_ok() && stored == self.first, Refusal::Flash)?;
        self.set_target(Ok(generation));
        Ok(())
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Model(error)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Model(error) => return error.fmt(f),
            Self::Flash => "the flash failed, or is erased or torn here",
            Self::Layout => "the slots must lie apart, on whole words and pages of the flash",
            Self::TooLong => "the image does not fit; give the slot and the buffer SLOT_BYTES",
            Self::Stale => "the image is no newer than the live model; raise --generation",
            Self::Rejected => "the image failed the caller's check",
            Self::OutOfOrder => "an update goes begin, write, verify, confirm; begin again",
        })
    }
}

impl core::error::Error for Refusal {}
