//! A blob's sections, and the walks over them.
//!
//! Every index is checked where it is used, so nothing here can panic. A walk gives `None` where an
//! index fails, which [`check`](crate::check) has ruled out for a loaded model.

use bytemuck::Pod;

use crate::format::{Branch, Header, Layout, NarrowRecord, SharedRecord, Test};
use crate::{Error, Features, Part};

/// A header, and the sections of the body that it describes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trees<'a> {
    pub header: Header,
    records: &'a [u32],
    operands: &'a [u32],
    leaf_scores: &'a [i16],
    split_scores: &'a [i16],
    pub pool: &'a [u16],
    selectors: &'a [u8],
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
    #[inline]
    pub fn new(header: Header, mut body: &'a [u8]) -> Option<Self> {
        let lengths = header.sections();
        let trees = Self {
            header,
            records: take(&mut body, lengths.records)?,
            operands: take(&mut body, lengths.operands)?,
            leaf_scores: take(&mut body, lengths.leaf_scores)?,
            split_scores: take(&mut body, lengths.split_scores)?,
            pool: take(&mut body, lengths.pool)?,
            selectors: take(&mut body, lengths.selectors)?,
        };
        body.is_empty().then_some(trees)
    }

    /// The layout, in a form that lets the compiler drop the code of those that are not built.
    #[inline(always)]
    pub fn layout(&self) -> Layout {
        match self.header.layout {
            Layout::Dense if Part::Ensembles.is_built() => Layout::Dense,
            Layout::Wide if Part::Wide.is_built() => Layout::Wide,
            _ => Layout::Narrow,
        }
    }

    #[inline(always)]
    pub fn split_count(&self) -> usize {
        self.header.splits as usize
    }

    /// Checks that a slice has one entry a feature.
    #[inline(always)]
    pub fn expect_features(&self, found: usize) -> Result<(), Error> {
        let expected = self.header.features as usize;
        if found == expected { Ok(()) } else { Err(Error::FeatureCount { expected, found }) }
    }

    #[inline(always)]
    fn pairs(&self) -> &'a [[u32; 2]] {
        self.records.as_chunks().0
    }

    /// The score of a narrow tree's leaf.
    #[inline(always)]
    fn narrow_score(&self, leaf: usize) -> Option<i32> {
        match self.leaf_scores.get(leaf) {
            Some(&score) => Some(i16::from_le(score).into()),
            None => self.leaf_scores.is_empty().then_some(leaf as i32),
        }
    }

    #[inline(always)]
    fn narrow_node(&self, child: usize) -> Option<Node> {
        match child.checked_sub(self.split_count()) {
            None => Some(Node::Split(child)),
            Some(leaf) => self.narrow_score(leaf).map(Node::Leaf),
        }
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
        let selector = if self.header.selector_len() == 1 {
            u16::from(*self.selectors.get(index)?)
        } else {
            u16::from_le_bytes(*self.selectors.as_chunks().0.get(index)?)
        };
        Some(Test::from_selector(selector, u32::from_le(*self.operands.get(index)?)))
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

    /// The score before any split is asked: the bias, and the leaf of a narrow tree without splits.
    #[inline(always)]
    pub fn base_score(&self) -> i32 {
        let only_leaf = if let [score] = self.leaf_scores { i16::from_le(*score) } else { 0 };
        self.header.bias.wrapping_add(only_leaf.into())
    }

    /// A leaf's score or, if the blob has reasons, a split's.
    pub fn node_score(&self, node: Node) -> Option<i32> {
        match node {
            Node::Split(at) => self.split_scores.get(at).map(|&score| i16::from_le(score).into()),
            Node::Leaf(score) => Some(score),
        }
    }

    #[inline(always)]
    pub fn passes(&self, test: Test, row: &mut impl Features) -> Option<bool> {
        Some(test.passes(row.value(test.feature.into())?, self.pool))
    }

    /// A row's score.
    #[inline(always)]
    pub fn score(&self, row: &mut impl Features) -> Option<i32> {
        let sum = match self.layout() {
            Layout::Narrow => self.narrow_score(self.narrow_leaf(row)?)?,
            layout => self.shared_sum(layout, row)?,
        };
        Some(sum.wrapping_add(self.header.bias))
    }

    /// The number, from the left, of the leaf that a row reaches in the first tree.
    pub fn leaf(&self, row: &mut impl Features) -> Option<usize> {
        match self.layout() {
            Layout::Narrow => self.narrow_leaf(row),
            _ if self.split_count() == 0 => Some(0),
            layout => self.shared_leaf(layout, 0, row).map(|(number, _)| number),
        }
    }

    /// The loop that a device spends its time in. Its instructions are counted in CI.
    #[inline(always)]
    fn narrow_leaf(&self, row: &mut impl Features) -> Option<usize> {
        let records = self.pairs();
        let mut at = 0;
        while let Some(record) = records.get(at).map(NarrowRecord::from_words) {
            let value = row.value(record.numeric_feature());
            let left = match value.and_then(|value| record.passes_if_plain(value)) {
                Some(left) => left,
                None => {
                    core::hint::cold_path();
                    self.passes(record.test(), row)?
                }
            };
            at = record.child(left);
        }
        Some(at - records.len())
    }

    /// Kept out of line, so that the narrow loop does not share its registers.
    #[inline(never)]
    fn shared_sum(&self, layout: Layout, row: &mut impl Features) -> Option<i32> {
        match layout {
            Layout::Dense if Part::Ensembles.is_built() => self.sum(Layout::Dense, row),
            Layout::Wide if Part::Wide.is_built() => self.sum(Layout::Wide, row),
            _ => None,
        }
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
