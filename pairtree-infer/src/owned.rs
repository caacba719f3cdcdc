//! A model that is copied into storage of its own.

use heapless::Vec;

use crate::error::ensure;
use crate::format::{ALIGNMENT, Frame};
use crate::{Aligned, Error, ModelRef};

/// A model in `N` bytes of its own, which can be a `static` and can be reloaded.
///
/// It outlives the bytes that it was loaded from, such as a receive buffer.
#[derive(Debug, Clone)]
pub struct Model<const N: usize> {
    // The vector's length is a `usize`, after which its bytes stay aligned.
    blob: Aligned<Vec<u8, N>>,
}

impl<const N: usize> Model<N> {
    /// Room for a model. A capacity too small for any blob does not compile.
    pub const fn new() -> Self {
        const { assert!(N >= Frame::LEN + ALIGNMENT, "no blob fits this capacity") };
        Self { blob: Aligned(Vec::new()) }
    }

    /// Checks the blob at the start of `bytes` as [`ModelRef::load`] does, and then copies it.
    /// On any error the model that was here stays.
    ///
    /// The bytes may lie anywhere, but unless they are [`Aligned`] they pass through `N` bytes of stack.
    pub fn load(&mut self, bytes: &[u8], fingerprint: u32) -> Result<(), Error> {
        match ModelRef::load(bytes, fingerprint) {
            Err(Error::Misaligned) => self.load_misaligned(bytes, fingerprint),
            model => self.set(&model?),
        }
    }

    #[inline(never)]
    fn load_misaligned(&mut self, bytes: &[u8], fingerprint: u32) -> Result<(), Error> {
        let blob = bytes.get(..Frame::read(bytes)?.length as usize).unwrap_or_default();
        let mut staged = Self::new();
        staged.replace(blob)?;
        self.set(&ModelRef::load(&staged.blob.0, fingerprint)?)
    }

    /// Copies a checked model. If it does not fit, the model that was here stays.
    pub fn set(&mut self, model: &ModelRef<'_>) -> Result<(), Error> {
        self.replace(model.bytes())
    }

    fn replace(&mut self, blob: &[u8]) -> Result<(), Error> {
        let too_big = Error::Capacity { needed: blob.len(), capacity: N };
        ensure(blob.len() <= N, too_big)?;
        self.blob.0.clear();
        self.blob.0.extend_from_slice(blob).map_err(|_| too_big)
    }

    /// The model to decide with, or [`Error::Empty`] before the first load.
    /// This reads the header again, so keep the result across decisions.
    pub fn get(&self) -> Result<ModelRef<'_>, Error> {
        ModelRef::unchecked(&self.blob.0).or(Err(Error::Empty))
    }
}

impl<const N: usize> Default for Model<N> {
    fn default() -> Self {
        Self::new()
    }
}
