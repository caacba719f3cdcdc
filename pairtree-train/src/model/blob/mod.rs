//! Encodes trees as a device blob, and decides with it through `pairtree-infer`.

use super::Ensemble;
use crate::Result;
use crate::schema::Schema;

/// What a blob holds beyond the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Parts {
    /// Adds what reason codes need.
    pub reasons: bool,
    /// Drops the leaf scores and merges leaves that then agree.
    pub actions_only: bool,
}

/// A checked device blob.
#[derive(Debug, Clone)]
pub struct Blob {}

impl Blob {
    /// Encodes the trees.
    pub fn encode(_schema: &Schema, _ensemble: &Ensemble, _parts: Parts) -> Result<Self> {
        todo!()
    }

    /// The exact length that [`Self::encode`] gives, without the work of encoding.
    pub fn size(_schema: &Schema, _ensemble: &Ensemble, _parts: Parts) -> usize {
        todo!()
    }

    /// Checks and copies the blob at the start of `bytes`.
    pub fn from_prefix(_bytes: &[u8]) -> Result<Self> {
        todo!()
    }

    /// The blob's bytes.
    pub fn bytes(&self) -> &[u8] {
        todo!()
    }

    /// The optional parts that the blob holds.
    pub fn parts(&self) -> Parts {
        todo!()
    }

    /// Scores `scores.len()` rows held one slice a feature. Unused features may be empty.
    pub fn score_columns(&self, _columns: &[&[f32]], _scores: &mut [i32]) {
        todo!()
    }
}
