//! A blob's sections, and the splits in them.
//!
//! Every index is checked where it is used, so nothing here can panic. A lookup gives `None` where
//! an index fails, which [`check`](crate::check) has ruled out for a loaded model.

use bytemuck::Pod;

use crate::Part;
use crate::format::{
    Branch, Header, Layout, NarrowRecord, Output, PackedRecord, Runs, SharedRecord, Test,
};
use crate::optional::Optional;
use crate::packed::Tests;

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
    pub plain_features: usize,
    records: &'a [u32],
    /// Those of a narrow tree's leaves, and then those of the splits.
    scores: &'a [i16],
    operands: Optional<&'a [u32], SHARES_TESTS>,
    pool: Optional<&'a [u16], HAS_POOL>,
    selectors: Optional<&'a [u8], SHARES_TESTS>,
    pub runs: Optional<Option<Runs<'a>>, HAS_RUNS>,
}

const SHARES_TESTS: usize = (Part::Ensembles.is_built() || Part::Wide.is_built()) as usize;
const HAS_POOL: usize = (Part::LevelSets.is_built() || Part::Ensembles.is_built()) as usize;
const HAS_RUNS: usize = Part::Ensembles.is_built() as usize;

impl<'a, T: Pod, const BUILT: usize> Optional<&'a [T], BUILT> {
    #[inline(always)]
    fn take(body: &mut &'a [u8], len: usize) -> Option<Self> {
        let section = if BUILT == 0 { &[] } else { take(body, len)? };
        Some(Self::new(section))
    }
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
    /// Cuts a body into its sections, which must fill it. `alone` says that the blob has no
    /// optional part.
    #[inline(always)]
    pub fn new(header: &Header, mut body: &'a [u8], alone: bool) -> Option<Self> {
        ((header.splits | header.tests | header.pool) < Header::COUNT_LIMIT).then_some(())?;
        let lengths = header.sections();
        let is_plain = alone
            && header.layout == Layout::Narrow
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
            runs: Optional::default(),
        };
        body.is_empty().then_some(trees)
    }

    /// The layout, in a form that lets the compiler drop the code of those that are not built.
    #[inline(always)]
    pub fn layout(&self) -> Layout {
        match self.layout {
            Layout::Dense if Part::Ensembles.is_built() => Layout::Dense,
            Layout::Packed if Part::Ensembles.is_built() => Layout::Packed,
            Layout::Wide if Part::Wide.is_built() => Layout::Wide,
            _ => Layout::Narrow,
        }
    }

    #[inline(always)]
    pub fn split_count(&self) -> usize {
        if self.layout().record_len() == 4 { self.records.len() } else { self.pairs().len() }
    }

    pub fn header(&self) -> Header {
        Header {
            features: self.features.into(),
            actions: self.actions.into(),
            output: self.output,
            layout: self.layout,
            bias: self.bias,
            splits: self.split_count() as u32,
            tests: self.operands().len() as u32,
            pool: self.pool().len() as u32,
            reasons: self.reasons,
        }
    }

    #[inline(always)]
    pub fn pool(&self) -> &'a [u16] {
        self.pool.get()
    }

    #[inline(always)]
    pub fn operands(&self) -> &'a [u32] {
        self.operands.get()
    }

    #[inline(always)]
    pub fn pairs(&self) -> &'a [[u32; 2]] {
        self.records.as_chunks().0
    }

    #[inline(always)]
    pub fn narrow_record(&self, at: usize) -> Option<NarrowRecord> {
        self.pairs().get(at).map(NarrowRecord::from_words)
    }

    /// The score of the narrow leaf with this code.
    #[inline(always)]
    pub fn narrow_score(&self, code: usize) -> Option<i32> {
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
        if !Part::Wide.is_built() || layout == Layout::Dense {
            let record = u32::from_le(*self.records.get(at)?);
            return Some(SharedRecord::unpack(record.into(), Layout::Dense));
        }
        let &[low, high] = self.pairs().get(at)?;
        let record = u64::from(u32::from_le(high)) << 32 | u64::from(u32::from_le(low));
        Some(SharedRecord::unpack(record, Layout::Wide))
    }

    #[inline(always)]
    pub fn packed_record(&self, at: usize) -> Option<PackedRecord> {
        self.records.get(at).map(|&word| PackedRecord(u32::from_le(word)))
    }

    /// An entry of the table of shared tests.
    #[inline(always)]
    pub fn shared_test(&self, layout: Layout, index: usize) -> Option<Test> {
        let selector = if layout == Layout::Packed {
            return self.packed_tests().get(index);
        } else if Test::selector_len(self.features.into()) == 1 {
            u16::from(*self.selectors.get().get(index)?)
        } else {
            u16::from_le_bytes(*self.selectors.get().as_chunks().0.get(index)?)
        };
        Some(Test::from_selector(selector, u32::from_le(*self.operands().get(index)?)))
    }

    /// The test of a split. `layout` is [`Self::layout`], a constant where speed matters.
    #[inline(always)]
    pub fn test(&self, layout: Layout, at: usize) -> Option<Test> {
        let index = match layout {
            Layout::Narrow => return self.narrow_record(at).map(NarrowRecord::test),
            Layout::Packed => self.packed_record(at)?.test(),
            _ => self.shared_record(layout, at)?.test as usize,
        };
        self.shared_test(layout, index)
    }

    /// Where a split sends the rows that pass, or else the others.
    #[inline(always)]
    pub fn child(&self, layout: Layout, at: usize, left: bool) -> Option<Node> {
        let (branch, start) = match layout {
            Layout::Narrow => return self.narrow_node(self.narrow_record(at)?.child(left)),
            Layout::Packed => {
                let side = if left { PackedRecord::LEFT } else { PackedRecord::RIGHT };
                let branch = self.packed_record(at)?.branch(side);
                (branch, self.packed_trees() + branch.splits())
            }
            _ => match self.shared_record(layout, at)? {
                record if left => (record.left, at + 1),
                record => (record.right, at + 1 + record.left.splits()),
            },
        };
        Some(match branch {
            Branch::Leaf(score) => Node::Leaf(score),
            Branch::Subtree(_) => Node::Split(start),
        })
    }

    #[inline(always)]
    pub fn packed_trees(&self) -> usize {
        self.runs.get().map_or(0, |runs| runs.trees.into())
    }

    /// The packed layout's roots, and its other records.
    #[inline(always)]
    pub fn packed_records(&self) -> Option<(&'a [u32], &'a [u32])> {
        self.records.split_at_checked(self.packed_trees())
    }

    #[inline(always)]
    pub fn packed_tests(&self) -> Tests<'a> {
        let (runs, pool) = (self.runs.get().unwrap_or_default(), self.pool());
        let short = pool.get(pool.len().wrapping_sub(runs.short.into())..).unwrap_or_default();
        Tests { runs, long: self.operands(), short, pool }
    }

    /// The root that follows one, or `None` if this one is past the last.
    #[inline(always)]
    pub fn next_root(&self, layout: Layout, root: usize) -> Option<usize> {
        match layout {
            Layout::Narrow => (root < self.split_count()).then_some(self.split_count()),
            Layout::Packed => (root < self.packed_trees()).then_some(root + 1),
            _ => Some(root + self.shared_record(layout, root)?.splits()),
        }
    }

    /// The index of each tree's root.
    #[inline(always)]
    pub fn roots(&self, layout: Layout) -> impl Iterator<Item = usize> {
        let mut next = 0;
        core::iter::from_fn(move || {
            let root = next;
            next = self.next_root(layout, root)?;
            Some(root)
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
}
