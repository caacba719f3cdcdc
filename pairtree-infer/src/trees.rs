//! A blob's sections, and the walks over them.
//!
//! Every index is checked where it is used, so nothing here can panic. A walk gives `None` where an
//! index fails, which [`check`](crate::check) has ruled out for a loaded model.

use bytemuck::Pod;

use crate::format::{Branch, Header, Layout, Message, NarrowRecord, Output, SharedRecord, Test};
use crate::{Error, Features, Part};

/// A header, and the sections of the body that it describes, in as little stack as will hold them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trees<'a> {
    pub features: u16,
    pub actions: u16,
    pub output: Output,
    pub bias: i32,
    pub reasons: bool,
    layout: Layout,
    /// The number of features if [`Self::plain_action`] applies, and otherwise no row's length.
    plain_features: usize,
    records: &'a [u32],
    /// Those of a narrow tree's leaves, and then those of the splits.
    scores: &'a [i16],
    operands: Optional<'a, u32, SHARES_TESTS>,
    pool: Optional<'a, u16, HAS_POOL>,
    selectors: Optional<'a, u8, SHARES_TESTS>,
}

const SHARES_TESTS: usize = (Part::Ensembles.is_built() || Part::Wide.is_built()) as usize;
const HAS_POOL: usize = Part::LevelSets.is_built() as usize;

/// A section that takes no room on the stack when the code that reads it is not built.
#[derive(Debug, Clone, Copy)]
struct Optional<'a, T, const BUILT: usize>([&'a [T]; BUILT]);

impl<'a, T: Pod, const BUILT: usize> Optional<'a, T, BUILT> {
    #[inline(always)]
    fn take(body: &mut &'a [u8], len: usize) -> Option<Self> {
        let section = if BUILT == 0 { &[] } else { take(body, len)? };
        Some(Self([section; BUILT]))
    }

    #[inline(always)]
    fn get(&self) -> &'a [T] {
        self.0.first().copied().unwrap_or_default()
    }
}

/// A split, whatever its layout.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Split {
    pub test: Test,
    pub left: Node,
    pub right: Node,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Node {
    /// The split with this index.
    Split(usize),
    /// A leaf with this score.
    Leaf(i32),
}

/// Takes a section off the front of a body.
#[inline(always)]
fn take<'a, T: Pod>(body: &mut &'a [u8], len: usize) -> Option<&'a [T]> {
    bytemuck::try_cast_slice(body.split_off(..len)?).ok()
}

impl<'a> Trees<'a> {
    /// Cuts a body into its sections, which must fill it.
    #[inline(always)]
    pub fn new(Message { header, mut body, .. }: Message<'a>) -> Option<Self> {
        ((header.splits | header.tests | header.pool) < Header::COUNT_LIMIT).then_some(())?;
        let lengths = header.sections();
        let is_plain = header.layout == Layout::Narrow
            && header.bias == 0
            && header.actions == 2
            && matches!(header.output, Output::Sign | Output::ActionOnly);
        let trees = Self {
            features: header.features as u16,
            actions: header.actions as u16,
            output: header.output,
            bias: header.bias,
            reasons: header.reasons,
            layout: header.layout,
            plain_features: if is_plain { header.features as usize } else { usize::MAX },
            records: take(&mut body, lengths.records)?,
            operands: Optional::take(&mut body, lengths.operands)?,
            scores: take(&mut body, lengths.leaf_scores + lengths.split_scores)?,
            pool: Optional::take(&mut body, lengths.pool)?,
            selectors: Optional::take(&mut body, lengths.selectors)?,
        };
        body.is_empty().then_some(trees)
    }

    /// The layout, in a form that lets the compiler drop the code of those that are not built.
    #[inline(always)]
    pub fn layout(&self) -> Layout {
        match self.layout {
            Layout::Dense if Part::Ensembles.is_built() => Layout::Dense,
            Layout::Wide if Part::Wide.is_built() => Layout::Wide,
            _ => Layout::Narrow,
        }
    }

    #[inline(always)]
    pub fn split_count(&self) -> usize {
        if self.layout() == Layout::Dense { self.records.len() } else { self.pairs().len() }
    }

    pub fn header(&self) -> Header {
        Header {
            features: self.features.into(),
            actions: self.actions.into(),
            output: self.output,
            layout: self.layout,
            bias: self.bias,
            splits: self.split_count() as u32,
            tests: self.operands.get().len() as u32,
            pool: self.pool().len() as u32,
            reasons: self.reasons,
        }
    }

    #[inline(always)]
    pub fn pool(&self) -> &'a [u16] {
        self.pool.get()
    }

    /// Checks that a slice has one entry a feature.
    #[inline(always)]
    pub fn expect_features(&self, found: usize) -> Result<(), Error> {
        let expected = self.features.into();
        if found == expected { Ok(()) } else { Err(Error::FeatureCount { expected, found }) }
    }

    #[inline(always)]
    fn pairs(&self) -> &'a [[u32; 2]] {
        self.records.as_chunks().0
    }

    /// The score of the narrow leaf with this code.
    #[inline(always)]
    fn narrow_score(&self, code: usize) -> Option<i32> {
        match self.scores.get(code / 2) {
            Some(&score) => Some(i16::from_le(score).into()),
            None => self.scores.is_empty().then_some(code as i32),
        }
    }

    #[inline(always)]
    fn narrow_node(&self, child: usize) -> Option<Node> {
        let Some(code) = child.checked_sub(self.split_count()) else {
            return Some(Node::Split(child));
        };
        let (number, score) = (code / 2, self.narrow_score(code)?);
        let is_sound =
            number <= self.split_count() && code == NarrowRecord::leaf_code(number, score);
        (is_sound || self.scores.is_empty()).then_some(Node::Leaf(score))
    }

    #[inline(always)]
    pub fn shared_record(&self, layout: Layout, at: usize) -> Option<SharedRecord> {
        let record = if layout == Layout::Dense {
            u32::from_le(*self.records.get(at)?).into()
        } else {
            let [low, high] = self.pairs().get(at)?.map(|word| u64::from(u32::from_le(word)));
            high << 32 | low
        };
        Some(SharedRecord::unpack(record, layout))
    }

    #[inline(always)]
    fn shared_test(&self, index: usize) -> Option<Test> {
        let selector = if Test::selector_len(self.features.into()) == 1 {
            u16::from(*self.selectors.get().get(index)?)
        } else {
            u16::from_le_bytes(*self.selectors.get().as_chunks().0.get(index)?)
        };
        Some(Test::from_selector(selector, u32::from_le(*self.operands.get().get(index)?)))
    }

    /// The split at an index. `layout` is [`Self::layout`], a constant where speed matters.
    #[inline(always)]
    pub fn split(&self, layout: Layout, at: usize) -> Option<Split> {
        if layout == Layout::Narrow {
            let record = NarrowRecord::from_words(self.pairs().get(at)?);
            let left = self.narrow_node(record.child(true))?;
            let right = self.narrow_node(record.child(false))?;
            return Some(Split { test: record.test(), left, right });
        }
        let SharedRecord { test, left, right } = self.shared_record(layout, at)?;
        let node = |branch, start| match branch {
            Branch::Leaf(score) => Node::Leaf(score),
            Branch::Subtree(_) => Node::Split(start),
        };
        Some(Split {
            test: self.shared_test(test as usize)?,
            left: node(left, at + 1),
            right: node(right, at + 1 + left.splits()),
        })
    }

    /// The indices of each tree's splits, the first of which is its root.
    #[inline(always)]
    pub fn spans(&self, layout: Layout) -> impl Iterator<Item = core::ops::Range<usize>> {
        let mut end = 0;
        core::iter::from_fn(move || {
            let root = end;
            end = match layout {
                Layout::Narrow => (root < self.split_count()).then_some(self.split_count())?,
                _ => root + self.shared_record(layout, root)?.splits(),
            };
            Some(root..end)
        })
    }

    /// A leaf's score or, if the blob has reasons, a split's.
    pub fn node_score(&self, node: Node) -> Option<i32> {
        match node {
            Node::Split(at) => {
                let first = self.scores.len().checked_sub(self.split_count())?;
                self.scores.get(first + at).map(|&score| i16::from_le(score).into())
            }
            Node::Leaf(score) => Some(score),
        }
    }

    #[inline(always)]
    pub fn passes(&self, test: Test, row: &mut impl Features) -> Option<bool> {
        Some(test.passes(row.value(test.feature.into())?, self.pool()))
    }

    /// A row's score. `from` is 0, or where [`Self::plain_action`] stopped.
    #[inline(always)]
    pub fn score(&self, from: usize, mut row: impl Features) -> Option<i32> {
        let sum = match self.layout() {
            Layout::Narrow => self.narrow_score(self.narrow_leaf(from, row)?)?,
            Layout::Dense => self.sum(Layout::Dense, &mut row)?,
            Layout::Wide => self.sum(Layout::Wide, &mut row)?,
        };
        Some(sum.wrapping_add(self.bias))
    }

    /// The score of the leaf that a row reaches in one tree.
    #[cfg(feature = "batch")]
    #[inline(always)]
    pub fn tree_score(&self, root: usize, mut row: impl Features) -> Option<i32> {
        match self.layout() {
            Layout::Narrow => self.narrow_score(self.narrow_leaf(root, row)?),
            layout => self.shared_leaf(layout, root, &mut row).map(|(_, score)| score),
        }
    }

    /// The number, from the left, of the leaf that a row reaches in the first tree.
    pub fn leaf(&self, mut row: impl Features) -> Option<usize> {
        match self.layout() {
            Layout::Narrow => self.narrow_leaf(0, row).map(|code| code / 2),
            _ if self.split_count() == 0 => Some(0),
            layout => self.shared_leaf(layout, 0, &mut row).map(|(number, _)| number),
        }
    }

    /// The fast path of a decision, whose instructions are counted in CI. It takes a narrow tree as
    /// far as it meets only thresholds and numbers that are not negative, and gives the action or
    /// else the split at which it stopped.
    #[inline(always)]
    pub fn plain_action(&self, row: &mut impl Features) -> Result<u16, usize> {
        let (records, mut at) = (self.pairs(), 0);
        if row.count() != self.plain_features || records.is_empty() {
            return Err(at);
        }
        while let Some(record) = records.get(at).map(NarrowRecord::from_words) {
            let value = row.value(record.numeric_feature()).ok_or(at)?;
            at = record.child(record.passes_if_plain(value).ok_or(at)?);
        }
        Ok((at - records.len()) as u16 % 2)
    }

    /// The code of the leaf that a row reaches from a split.
    #[inline(always)]
    fn narrow_leaf(&self, mut at: usize, mut row: impl Features) -> Option<usize> {
        let records = self.pairs();
        while let Some(record) = records.get(at).map(NarrowRecord::from_words) {
            at = record.child(self.passes(record.test(), &mut row)?);
        }
        Some(at - records.len())
    }

    #[inline(always)]
    fn sum(&self, layout: Layout, row: &mut impl Features) -> Option<i32> {
        let mut sum = 0_i32;
        for span in self.spans(layout) {
            sum = sum.wrapping_add(self.shared_leaf(layout, span.start, row)?.1);
        }
        Some(sum)
    }

    /// The number and the score of the leaf that a row reaches from a root.
    #[inline(always)]
    fn shared_leaf(
        &self,
        layout: Layout,
        root: usize,
        row: &mut impl Features,
    ) -> Option<(usize, i32)> {
        let (mut at, mut number) = (root, 0);
        loop {
            let SharedRecord { test, left, right } = self.shared_record(layout, at)?;
            let branch = if self.passes(self.shared_test(test as usize)?, row)? {
                left
            } else {
                at += left.splits();
                number += left.splits() + 1;
                right
            };
            if let Branch::Leaf(score) = branch {
                return Some((number, score));
            }
            at += 1;
        }
    }
}
