//! NOR flash with error correction, which can lose power in the middle of any write or erasure.

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

/// A multiple of every write size tested.
pub const PAGE: usize = 192;

/// What a word that was being changed holds after a power cut.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tear {
    /// Reading it fails, as does reading an erased word.
    Faults,
    /// Some of its bits.
    Garbles,
    /// All of its bits, though the driver never returned.
    Completes,
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Erased,
    Written,
    Torn,
}

#[derive(Clone)]
pub struct Flash<const WRITE: usize> {
    pub bytes: Vec<u8>,
    words: Vec<Word>,
    tear: Tear,
    /// The words that can be changed before the power fails; `None` once it has.
    pub power: Option<usize>,
}

impl<const WRITE: usize> Flash<WRITE> {
    pub fn new(pages: usize, tear: Tear) -> Self {
        let (bytes, words) = (vec![0xFF; pages * PAGE], vec![Word::Erased; pages * PAGE / WRITE]);
        Self { bytes, words, tear, power: Some(usize::MAX) }
    }

    fn change(&mut self, word: usize, to: &[u8], state: Word) -> Result<(), NorFlashErrorKind> {
        self.power = self.power.ok_or(NorFlashErrorKind::Other)?.checked_sub(1);
        let is_whole = self.power.is_some() || self.tear == Tear::Completes;
        let changed = if is_whole { 0xFF } else { 0x5A };
        for (byte, wanted) in self.bytes[word * WRITE..].iter_mut().zip(to) {
            *byte = *byte & !changed | wanted & changed;
        }
        self.words[word] = if is_whole { state } else { Word::Torn };
        self.power.map(drop).ok_or(NorFlashErrorKind::Other)
    }
}

impl<const WRITE: usize> ErrorType for Flash<WRITE> {
    type Error = NorFlashErrorKind;
}

impl<const WRITE: usize> ReadNorFlash for Flash<WRITE> {
    const READ_SIZE: usize = WRITE;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len()).expect("a read of whole words");
        let words = &self.words[offset as usize / WRITE..][..bytes.len() / WRITE];
        let faults = self.tear == Tear::Faults && words.iter().any(|&word| word != Word::Written);
        if faults || self.power.is_none() {
            return Err(NorFlashErrorKind::Other);
        }
        bytes.copy_from_slice(&self.bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl<const WRITE: usize> NorFlash for Flash<WRITE> {
    const WRITE_SIZE: usize = WRITE;
    const ERASE_SIZE: usize = PAGE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).expect("an erasure of whole pages");
        // Backwards, so that a slot's header outlasts its blob.
        let mut words = (from as usize / WRITE..to as usize / WRITE).rev();
        words.try_for_each(|word| self.change(word, &[0xFF; WRITE], Word::Erased))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).expect("a write of whole words");
        (offset as usize / WRITE..).zip(bytes.chunks(WRITE)).try_for_each(|(word, bytes)| {
            assert!(self.words[word] == Word::Erased, "word {word} is written twice");
            self.change(word, bytes, Word::Written)
        })
    }
}
