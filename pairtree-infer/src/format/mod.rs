//! The wire format. It is public only for the encoder in `pairtree-train`, and may change in any
//! release.
//!
//! A blob is a [`Frame`], then a postcard [`Message`] whose body holds the records, and then in
//! version 2 perhaps a postcard list of [`Extra`]s.

mod crc;
mod extras;
mod levels;
mod packed;
mod records;

pub use self::crc::crc32;
pub use crate::formula::{MAX_DEPTH, Operand, Operator, Step, evaluate, results};
pub use crate::math::{LN_TABLE, Scale as CutScale, finite_or_blank, ln, rank};
pub use crate::names::fold_ascii;
pub use extras::{BlankCode, Extra, Extras, Formula, LevelNames, Runs, Spelling, Vote};
pub use levels::{LevelSet, LevelTable};
pub use packed::{PackedRecord, Run};
pub use records::{Branch, NarrowRecord, SharedRecord, Test};

pub(crate) use extras::{has_bit, items};
pub(crate) use records::at_most;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ensure};

/// The first bytes of every blob. No UTF-8 text starts with them.
pub const MAGIC: [u8; 3] = [0xB7, b'P', b'T'];

/// The latest format version that this crate reads. It reads all from 1.
pub const VERSION: u8 = 2;

/// The integer arithmetic of the cut and of formulas, which generated Rust source includes.
pub const MATH_SOURCE: &str = include_str!("../math.rs");

/// A blob and its body both start at a multiple of this many bytes.
pub const ALIGNMENT: usize = 4;

/// The most features that a blob can have.
pub const MAX_FEATURES: usize = 1 << 14;

/// The most actions of a sum of trees or a per-row model.
pub const MAX_ACTIONS: usize = 32;

/// The fixed-width start of a blob, which can be checked before anything else is decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    /// The format's version.
    pub version: u8,
    /// The CRC-32 of the blob from [`Self::CHECKED_FROM`] to its end.
    pub checksum: u32,
    /// The length of the whole blob in bytes.
    pub length: u32,
    /// Identifies the features, levels, actions and decision mode.
    pub fingerprint: u32,
}

impl Frame {
    /// The frame's length in bytes.
    pub const LEN: usize = 16;

    /// The offset of the first byte that the checksum covers.
    pub const CHECKED_FROM: usize = 8;

    /// The frame as it is stored, magic number and version included.
    pub fn to_bytes(self) -> [u8; Self::LEN] {
        let [a, b, c] = MAGIC;
        let start = u32::from_le_bytes([a, b, c, self.version]);
        bytemuck::cast([start, self.checksum, self.length, self.fingerprint].map(u32::to_le))
    }

    /// Reads the frame at the start of `bytes`, and checks that the whole blob follows.
    #[inline(never)]
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let truncated = |needed| Error::Truncated { needed, found: bytes.len() };
        let Some(&[a, b, c, version]) = bytes.first_chunk() else { return Err(Error::NotAModel) };
        ensure([a, b, c] == MAGIC, Error::NotAModel)?;
        ensure((1..=VERSION).contains(&version), Error::version(version))?;
        let frame = bytes.first_chunk::<{ Self::LEN }>().ok_or(truncated(Self::LEN))?;
        let [_, checksum, length, fingerprint] = words(frame);
        let needed = usize::try_from(length).unwrap_or(usize::MAX);
        ensure(needed <= bytes.len(), truncated(needed))?;
        ensure(needed >= Self::LEN, Error::Checksum)?;
        Ok(Self { version, checksum, length, fingerprint })
    }
}

/// Sixteen bytes as little-endian words.
#[inline(always)]
pub(crate) fn words(bytes: &[u8; 16]) -> [u32; 4] {
    let [a, b, c, d]: &[[u8; 4]; 4] = bytemuck::cast_ref(bytes);
    let word = u32::from_le_bytes;
    [word(*a), word(*b), word(*c), word(*d)]
}

/// What follows a blob's [`Frame`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Message<'a> {
    /// What the body holds.
    pub header: Header,
    /// Up to three zeros, which align the body.
    pub padding: &'a [u8],
    /// The sections, in the order of [`Header::sections`].
    pub body: &'a [u8],
}

/// What a blob's body holds, and what its score means.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The number of features.
    pub features: u32,
    /// The number of actions.
    pub actions: u32,
    /// How a score becomes an action.
    pub output: Output,
    /// How the splits are stored.
    pub layout: Layout,
    /// Added to every score.
    pub bias: i32,
    /// The number of splits in all the trees.
    pub splits: u32,
    /// The number of entries in the table of shared tests; 0 in the narrow layout.
    pub tests: u32,
    /// The number of 16-bit words in the pool of level sets.
    pub pool: u32,
    /// Whether the splits' own scores are stored, from which reasons are measured.
    pub reasons: bool,
}

/// How a score becomes an action.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Output {
    /// Action 1 is taken when the score is above 0.
    Sign,
    /// The score times this is the log-odds of label 1, and each row's costs set the cut.
    LogOdds(f32),
    /// The score is the action.
    Action,
    /// The score is the action, and leaves are not numbered.
    ActionOnly,
}

/// How the splits are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    /// One tree of [`NarrowRecord`]s.
    Narrow,
    /// Any number of trees of 4-byte [`SharedRecord`]s.
    Dense,
    /// Any number of trees of 8-byte [`SharedRecord`]s.
    Wide,
    /// Any number of trees of [`PackedRecord`]s, with their tests in [`Runs`].
    Packed,
}

impl Layout {
    /// The length in bytes of a split's record.
    #[inline(always)]
    pub fn record_len(self) -> usize {
        if matches!(self, Self::Dense | Self::Packed) { 4 } else { 8 }
    }
}

/// The length in bytes of each section of a body, in the order stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sections {
    /// One record a split.
    pub records: usize,
    /// One `u32` a shared test: its threshold or level set.
    pub operands: usize,
    /// One `i16` a leaf of a narrow tree that has splits.
    pub leaf_scores: usize,
    /// One `i16` a split, for reasons.
    pub split_scores: usize,
    /// The level sets that do not fit an operand.
    pub pool: usize,
    /// One or two bytes a shared test: its feature and flags.
    pub selectors: usize,
}

impl Header {
    /// Splits, tests and words of the pool each number less than this.
    pub const COUNT_LIMIT: u32 = 1 << 27;

    /// The length of each section, provided that the counts are within their limit.
    #[inline(always)]
    pub fn sections(&self) -> Sections {
        let (splits, tests, pool) = (self.splits as usize, self.tests as usize, self.pool as usize);
        let has_leaf_scores = self.layout == Layout::Narrow && self.numbers_leaves() && splits > 0;
        Sections {
            records: splits * self.layout.record_len(),
            operands: tests * 4,
            leaf_scores: if has_leaf_scores { (splits + 1) * 2 } else { 0 },
            split_scores: if self.reasons { splits * 2 } else { 0 },
            pool: pool * 2,
            selectors: match self.layout {
                Layout::Packed => 0,
                _ => tests * Test::selector_len(self.features),
            },
        }
    }

    /// Whether leaves can be told apart, as they can unless the blob holds only actions.
    #[inline]
    pub fn numbers_leaves(&self) -> bool {
        !matches!(self.output, Output::ActionOnly)
    }
}

impl Sections {
    /// The length of the body.
    pub fn total(&self) -> usize {
        let Self { records, operands, leaf_scores, split_scores, pool, selectors } = *self;
        records + operands + leaf_scores + split_scores + pool + selectors
    }
}
