//! A model that is used where it lies.

use crate::check::check;
use crate::error::ensure;
use crate::format::{ALIGNMENT, Frame, Header, Message, Output, crc32};
use crate::trees::Trees;
use crate::{Cut, Error, Features};

/// Places bytes at a multiple of 4, as [`ModelRef`] needs.
///
/// A blob is built into a program with `static BLOB: &Aligned<[u8]> = &Aligned(*include_bytes!(..))`.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(4))]
pub struct Aligned<T: ?Sized>(pub T);

/// A checked model over borrowed bytes, such as a region of flash. It copies nothing.
///
/// Loading checks everything once. After that no method can panic, loop forever or read out of
/// bounds, and the stack that each uses does not depend on the model.
#[derive(Debug, Clone, Copy)]
pub struct ModelRef<'a> {
    pub(crate) blob: &'a [u8],
    pub(crate) trees: Trees<'a>,
}

impl<'a> ModelRef<'a> {
    /// Checks the blob at the start of `bytes`, and that it was trained for the caller's schema.
    ///
    /// `fingerprint` is the constant of that name from `pairtree export --format rust`. Anything may
    /// follow the blob, such as erased flash or the rest of a model file.
    #[inline]
    pub fn load(bytes: &'a [u8], fingerprint: u32) -> Result<Self, Error> {
        Self::load_for(bytes, Some(fingerprint))
    }

    /// As [`Self::load`], for a program that learns the schema from the model.
    #[inline]
    pub fn load_any_schema(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::load_for(bytes, None)
    }

    fn load_for(bytes: &'a [u8], fingerprint: Option<u32>) -> Result<Self, Error> {
        let blob = intact_blob(bytes, fingerprint)?;
        let message = Message::of(blob).ok_or(Error::Malformed)?;
        Ok(Self { blob, trees: check(message)? })
    }

    /// The action for a row.
    ///
    /// A model trained with `--decide per-row` gives [`Error::NeedsStakes`]: use
    /// [`Self::decide_with`].
    #[inline]
    pub fn decide(&self, mut features: impl Features) -> Result<u16, Error> {
        self.trees.plain_action(&mut features).or_else(|at| {
            core::hint::cold_path();
            let count = features.count();
            self.decide_from(at, features).ok_or_else(|| self.refusal(count))
        })
    }

    #[inline(never)]
    fn decide_from(&self, at: usize, features: impl Features) -> Option<u16> {
        // Refused before any feature is read, since reading may cost money.
        (!self.is_per_row()).then_some(())?;
        self.action(self.score_from(at, features).ok()?).ok()
    }

    fn refusal(&self, count: usize) -> Error {
        self.trees.expect_features(count).err().unwrap_or(Error::NeedsStakes)
    }

    /// A row's score. With two actions, a higher score favours action 1.
    #[inline]
    pub fn score(&self, features: impl Features) -> Result<i32, Error> {
        self.score_from(0, features)
    }

    #[inline(always)]
    fn score_from(&self, at: usize, features: impl Features) -> Result<i32, Error> {
        self.trees.expect_features(features.count())?;
        self.trees.score(at, features).ok_or(Error::Malformed)
    }

    /// The action for a score from this model. A per-row model needs a [`Cut`] instead.
    #[inline]
    pub fn action(&self, score: i32) -> Result<u16, Error> {
        match self.trees.output {
            Output::Sign => Ok(Cut(0).action(score)),
            Output::LogOdds(_) => Err(Error::NeedsStakes),
            Output::Action | Output::ActionOnly => Ok(score as u16),
        }
    }

    /// The leaf that a row reaches, numbered from 0 and from the left. It is `None` for a sum of
    /// several trees, and for a blob that holds only actions.
    pub fn leaf(&self, features: impl Features) -> Result<Option<usize>, Error> {
        self.trees.expect_features(features.count())?;
        let is_sum = self.trees.spans(self.trees.layout()).nth(1).is_some();
        if is_sum || !self.header().numbers_leaves() {
            return Ok(None);
        }
        self.trees.leaf(features).ok_or(Error::Malformed).map(Some)
    }

    /// The number of values in a row.
    #[inline]
    pub fn feature_count(&self) -> usize {
        self.trees.features.into()
    }

    /// The feature that each split reads. Any other feature's value makes no difference.
    pub fn tested_features(&self) -> impl Iterator<Item = usize> {
        let splits = (0..).map_while(|at| self.trees.split(self.trees.layout(), at));
        splits.map(|split| split.test.feature.into())
    }

    /// The number of actions.
    #[inline]
    pub fn action_count(&self) -> usize {
        self.trees.actions.into()
    }

    /// Whether each row's costs pick the action.
    #[inline]
    pub fn is_per_row(&self) -> bool {
        matches!(self.trees.output, Output::LogOdds(_))
    }

    /// The blob's CRC-32, which identifies the model in logs.
    pub fn checksum(&self) -> u32 {
        Frame::read(self.blob).map_or(0, |frame| frame.checksum)
    }

    /// Identifies the features, levels, actions and decision mode.
    pub fn fingerprint(&self) -> u32 {
        Frame::read(self.blob).map_or(0, |frame| frame.fingerprint)
    }

    /// The blob, without whatever followed it.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.blob
    }

    /// Whether the blob holds what [`Self::reasons`] needs.
    #[inline]
    pub fn has_reasons(&self) -> bool {
        self.trees.reasons
    }

    #[doc(hidden)]
    #[inline]
    pub fn header(&self) -> Header {
        self.trees.header()
    }
}

/// The blob at the start of `bytes`, if it is as it was written and for the right schema.
#[inline(always)]
fn intact_blob(bytes: &[u8], fingerprint: Option<u32>) -> Result<&[u8], Error> {
    let frame = Frame::read(bytes)?;
    ensure(bytes.as_ptr().addr().is_multiple_of(ALIGNMENT), Error::Misaligned)?;
    let blob = bytes.get(..frame.length as usize).unwrap_or_default();
    let checked = blob.get(Frame::CHECKED_FROM..).ok_or(Error::Checksum)?;
    ensure(crc32(checked) == frame.checksum, Error::Checksum)?;
    match fingerprint {
        Some(expected) if expected != frame.fingerprint => {
            Err(Error::Schema { found: frame.fingerprint, expected })
        }
        _ => Ok(blob),
    }
}
