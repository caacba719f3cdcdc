//! A model that is used where it lies.

use crate::check::{check, check_header, require};
use crate::error::{Stop, ensure};
use crate::features::Row;
use crate::format::{ALIGNMENT, Extra, Extras, Frame, Header, Layout, Message, Output, Run, crc32};
use crate::policy::{Policy, Prepared, READS_EXTRAS};
use crate::trees::Trees;
use crate::{Cut, Error, Features, Forced, Part};

/// Places bytes at a multiple of 4, as [`ModelRef`] needs.
///
/// A blob is built into a program with `static BLOB: &Aligned<[u8]> = &Aligned(*include_bytes!(..))`.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(4))]
pub struct Aligned<T: ?Sized>(pub T);

/// A checked model over borrowed bytes, such as a region of flash. It copies nothing.
///
/// Loading checks everything once. After that no method can panic, loop forever or read out of
/// bounds, and the stack that each uses has a bound that does not depend on the model.
///
/// A row holds the features, and then any other inputs that the model's formulas read. Only
/// [`Self::decide`] insists on those inputs.
#[derive(Debug, Clone, Copy)]
#[repr(C)] // The trees come first, where a Cortex-M0 reaches them in one step.
pub struct ModelRef<'a> {
    pub(crate) trees: Trees<'a>,
    pub(crate) blob: &'a [u8],
    pub(crate) policy: Policy<'a>,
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
        let model = Self::unchecked(intact_blob(bytes, fingerprint)?)?;
        check(&model).map(|()| model)
    }

    /// Reads the header and the optional parts of a whole blob, and finds its sections.
    #[inline(always)]
    pub(crate) fn unchecked(blob: &'a [u8]) -> Result<Self, Error> {
        let (&[_, _, _, version, ..], rest) =
            blob.split_first_chunk::<{ Frame::LEN }>().ok_or(Error::Malformed)?;
        let (Message { header, padding, body }, rest) =
            postcard::take_from_bytes(rest).or(Err(Error::Malformed))?;
        require(padding.len() < ALIGNMENT && padding.iter().all(|&byte| byte == 0))?;
        check_header(&header, version)?;
        let trees = Trees::new(&header, body, rest.is_empty()).ok_or(Error::Malformed)?;
        let mut model = Self { blob, trees, policy: Policy::default() };
        model.policy.set_output(version, header.output)?;
        if !rest.is_empty() {
            require(version > 1)?;
            ensure(READS_EXTRAS, Error::Unsupported(Part::Policy))?;
            model.read_extras(rest)?;
        }
        Ok(model)
    }

    #[inline(never)]
    fn read_extras(&mut self, bytes: &'a [u8]) -> Result<(), Error> {
        let Ok((extras, [])) = &postcard::take_from_bytes::<Extras<'a>>(bytes) else {
            return Err(Error::Malformed);
        };
        require(!extras.is_empty())?;
        let mut next = 0;
        for &extra in extras {
            if let Extra::Runs(runs) = extra {
                self.trees.runs.set(Some(runs));
            }
            let place = self.policy.add(extra)?;
            require(core::mem::replace(&mut next, place + 1) <= place)?;
        }
        let policy = &self.policy;
        let is_lone = self.trees.layout() == Layout::Narrow && !policy.has_votes();
        if is_lone && policy.linear().is_some() && !policy.has_rules() && !policy.changes_values() {
            self.policy.linear_tree_values.set(Some(self.feature_count()));
        }
        Ok(())
    }

    /// The action for a row: that of the first force rule that holds, or else the model's.
    ///
    /// A per-row model works out the row's costs. If its blob holds no cost formulas it gives
    /// [`Error::NeedsStakes`]: use [`Self::decide_with`].
    #[inline]
    pub fn decide(&self, mut features: impl Features) -> Result<u16, Error> {
        self.trees.plain_action(&mut features).or_else(|at| {
            core::hint::cold_path();
            let count = features.count();
            self.decide_from(at, features).map_err(|stop| self.error(stop, count))
        })
    }

    #[inline(never)]
    fn decide_from(&self, at: usize, row: impl Features) -> Result<u16, Stop> {
        if self.policy.linear_tree_values.get() == Some(row.count()) {
            return self.decide_linear_tree(row);
        }
        self.decide_in_full(at, row)
    }

    #[cfg_attr(feature = "formulas", inline(never))]
    fn decide_in_full(&self, at: usize, mut row: impl Features) -> Result<u16, Stop> {
        self.decide_by(&mut row, |row| self.score_from(at, row))
    }

    /// As [`Self::decide`], for a row whose score is already known.
    #[inline]
    pub fn decide_scored(&self, features: impl Features, score: i32) -> Result<u16, Error> {
        self.on_row(features, |row| self.decide_by(row, |_| Ok(score)))
    }

    #[inline(always)]
    fn decide_by<F: Features>(
        &self,
        row: &mut F,
        score: impl FnOnce(&mut F) -> Result<i32, Stop>,
    ) -> Result<u16, Stop> {
        // Refused before any feature is read, since reading may cost money.
        if row.count() != self.feature_count() {
            return Err(Stop::FeatureCount);
        } else if self.is_per_row() && !self.policy.has_costs() {
            return Err(Stop::NeedsStakes);
        } else if let Some(forced) = self.policy.forced(row)? {
            return Ok(forced.action);
        }
        let score = score(row)?;
        if self.policy.has_costs() {
            return self.cheapest_on(row, score);
        }
        Ok(self.unforced_action(score))
    }

    /// The first force rule that holds on a row, if any does.
    #[inline]
    pub fn forced(&self, features: impl Features) -> Result<Option<Forced>, Error> {
        self.on_row(features, |row| self.policy.forced(row))
    }

    /// Checks a row's length, and does some work on it.
    #[inline(always)]
    pub(crate) fn on_row<F: Features, T>(
        &self,
        mut row: F,
        work: impl FnOnce(&mut F) -> Result<T, Stop>,
    ) -> Result<T, Error> {
        let count = row.count();
        self.expect_count(count).and_then(|()| work(&mut row)).map_err(|it| self.error(it, count))
    }

    #[inline(always)]
    pub(crate) fn expect_count(&self, count: usize) -> Result<(), Stop> {
        let fits = count == self.feature_count() || count == self.trees.features.into();
        if fits { Ok(()) } else { Err(Stop::FeatureCount) }
    }

    #[inline(always)]
    pub(crate) fn error(&self, stop: Stop, found: usize) -> Error {
        match stop {
            Stop::FeatureCount => Error::FeatureCount { expected: self.feature_count(), found },
            Stop::Unreadable(feature) => Error::Unreadable { feature: feature.into() },
            Stop::NeedsStakes => Error::NeedsStakes,
            Stop::BadStakes => Error::BadStakes,
            Stop::Malformed => Error::Malformed,
        }
    }

    /// A row's score. With two actions, or a probability, a higher score favours action 1 or label
    /// 1. Any other model's score is its action.
    #[inline]
    pub fn score(&self, features: impl Features) -> Result<i32, Error> {
        self.on_row(features, |row| self.score_from(0, row))
    }

    #[inline(always)]
    pub(crate) fn score_from(&self, at: usize, row: &mut impl Row) -> Result<i32, Stop> {
        let (trees, policy) = (&self.trees, &self.policy);
        if trees.layout() == Layout::Narrow && !policy.changes_values() && !policy.has_votes() {
            Ok(trees.narrow_tree_score(at, row)?.wrapping_add(trees.bias))
        } else {
            self.summed_score(row, &mut [])
        }
    }

    #[inline(always)]
    pub(crate) fn prepared<'r, R>(&'r self, row: &'r mut R) -> Prepared<'r, R> {
        Prepared(self.policy.screened(row))
    }

    /// Fills `scores` with each action's score, for a sum of trees over several actions, and gives
    /// the action whose score is greatest. Any other model gives `None`.
    #[inline]
    pub fn action_scores(
        &self,
        features: impl Features,
        scores: &mut [i32],
    ) -> Result<Option<u16>, Error> {
        let has_votes = self.policy.has_votes();
        let vote = |row: &mut _| has_votes.then(|| self.summed_score(row, scores)).transpose();
        Ok(self.on_row(features, vote)?.map(|action| action as u16))
    }

    /// The sum of the trees or, with votes, the first of the actions with the greatest sum.
    #[inline(never)]
    fn summed_score(&self, row: &mut impl Row, scores: &mut [i32]) -> Result<i32, Stop> {
        let (row, mut best) = (&mut self.prepared(row), (0, i32::MIN));
        if !self.policy.has_votes() {
            self.trees.sums(row, &mut core::iter::once(usize::MAX), &mut |sum| best.0 = sum)?;
            return Ok(best.0.wrapping_add(self.trees.bias));
        }
        let mut sizes = self.policy.votes().flatten().map(|vote| vote.trees as usize);
        let (mut votes, mut scores) = ((0..).zip(self.policy.votes().flatten()), scores.iter_mut());
        self.trees.sums(row, &mut sizes, &mut |sum| {
            let Some((action, vote)) = votes.next() else { return };
            let score = sum.wrapping_add(vote.bias);
            best = if score > best.1 { (action, score) } else { best };
            if let Some(place) = scores.next() {
                *place = score;
            }
        })?;
        Ok(best.0)
    }

    /// The action for a score from this model. A per-row model needs a [`Cut`] instead, and one with
    /// force rules needs [`Self::decide_scored`].
    #[inline]
    pub fn action(&self, score: i32) -> Result<u16, Error> {
        ensure(!self.is_per_row(), Error::NeedsStakes)?;
        ensure(!self.policy.has_rules(), Error::NeedsRow).map(|()| self.unforced_action(score))
    }

    /// The action for a fixed model's score, on a row that no force rule decides.
    #[doc(hidden)]
    #[inline(always)]
    pub fn unforced_action(&self, score: i32) -> u16 {
        match self.trees.output {
            Output::Sign => Cut(self.policy.offset()).action(score),
            _ => score as u16,
        }
    }

    /// The leaf that a row reaches, numbered from 0 and from the left. It is `None` for a sum of
    /// several trees, and for a blob that holds only actions.
    pub fn leaf(&self, features: impl Features) -> Result<Option<usize>, Error> {
        let is_numbered = self.header().numbers_leaves() && !self.policy.has_votes();
        self.on_row(features, |row| {
            if is_numbered { self.trees.leaf(&mut self.prepared(row)) } else { Ok(None) }
        })
    }

    /// A feature's value as the trees see it: blank for a blank code, and worked out if derived.
    pub fn value(&self, features: impl Features, feature: usize) -> Result<f32, Error> {
        self.on_row(features, |row| self.prepared(row).read(feature))
    }

    /// The number of values in a row: the features, and then the other inputs.
    #[inline]
    pub fn feature_count(&self) -> usize {
        usize::from(self.trees.features) + self.input_count()
    }

    /// The number of values at the end of a row that only formulas read.
    #[inline]
    pub fn input_count(&self) -> usize {
        self.policy.inputs()
    }

    /// The feature that each split reads.
    pub fn tested_features(&self) -> impl Iterator<Item = usize> {
        let tests = (0..).map_while(|at| self.trees.test(self.trees.layout(), at));
        tests.map(|test| test.feature.into())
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

    /// Whether the blob holds the formulas of a per-row model's costs.
    #[inline]
    pub fn has_costs(&self) -> bool {
        self.policy.has_costs()
    }

    /// The version of the blob's format.
    #[inline(always)]
    pub fn version(&self) -> u8 {
        self.blob.get(3).copied().unwrap_or(0)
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
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.trees.packed_tests().runs()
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
