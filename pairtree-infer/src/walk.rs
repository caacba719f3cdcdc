//! Takes a row down the trees.

use crate::error::Stop;
use crate::features::Row;
use crate::format::{Branch, Layout, NarrowRecord, SharedRecord, Test};
use crate::trees::{Node, Trees};
use crate::{Features, Part, packed};

impl Trees<'_> {
    /// A split's feature, and the child that a row goes to.
    #[inline(never)]
    pub fn step(&self, at: usize, row: &mut impl Row) -> Result<(usize, Node), Stop> {
        let test = self.test(self.layout(), at).ok_or(Stop::Malformed)?;
        let child = self.child(self.layout(), at, self.passes(test, row)?);
        Ok((test.feature.into(), child.ok_or(Stop::Malformed)?))
    }

    #[inline(always)]
    fn passes(&self, test: Test, row: &mut impl Row) -> Result<bool, Stop> {
        Ok(test.passes(row.read(test.feature.into())?, self.pool()))
    }

    /// The score of a narrow tree. `from` is 0, or where [`Self::plain_action`] stopped.
    #[inline(always)]
    pub fn narrow_tree_score(&self, from: usize, row: &mut impl Row) -> Result<i32, Stop> {
        self.narrow_score(self.narrow_leaf(from, row)?).ok_or(Stop::Malformed)
    }

    /// Takes the trees in groups of the sizes given, and gives `each` the sum of each group's leaves.
    #[inline(always)]
    pub fn sums(
        &self,
        row: &mut impl Row,
        sizes: &mut dyn Iterator<Item = usize>,
        each: &mut dyn FnMut(i32),
    ) -> Result<(), Stop> {
        if self.layout() == Layout::Packed && row.is_free() {
            self.packed_sums(row, sizes, each)
        } else {
            self.walked_sums(row, sizes, each)
        }
    }

    #[inline(never)]
    fn packed_sums(
        &self,
        row: &mut impl Row,
        sizes: &mut dyn Iterator<Item = usize>,
        each: &mut dyn FnMut(i32),
    ) -> Result<(), Stop> {
        let words = &mut packed::all_right();
        let sides = bytemuck::cast_slice_mut(words.as_flattened_mut()).first_chunk_mut();
        let (sides, (mut roots, inner)) =
            sides.zip(self.packed_records()).ok_or(Stop::Malformed)?;
        self.packed_tests().mark(row, sides)?;
        for size in sizes {
            let group = roots.split_off(..size.min(roots.len())).unwrap_or_default();
            each(packed::sum(group, inner, sides));
        }
        Ok(())
    }

    #[inline(never)]
    fn walked_sums(
        &self,
        row: &mut impl Row,
        sizes: &mut dyn Iterator<Item = usize>,
        each: &mut dyn FnMut(i32),
    ) -> Result<(), Stop> {
        let mut root = 0;
        for size in sizes {
            let mut sum = 0_i32;
            for _ in 0..size {
                let Some(next) = self.next_root(self.layout(), root) else { break };
                sum = sum.wrapping_add(self.tree_score(core::mem::replace(&mut root, next), row)?);
            }
            each(sum);
        }
        Ok(())
    }

    /// The score of the leaf that a row reaches in one tree.
    #[inline(always)]
    pub fn tree_score(&self, mut at: usize, row: &mut impl Row) -> Result<i32, Stop> {
        match self.layout() {
            Layout::Dense => self.shared_leaf(Layout::Dense, at, row).map(|(_, score)| score),
            Layout::Wide => self.shared_leaf(Layout::Wide, at, row).map(|(_, score)| score),
            Layout::Narrow | Layout::Packed => loop {
                match self.step(at, row)?.1 {
                    Node::Split(next) => at = next,
                    Node::Leaf(score) => return Ok(score),
                }
            },
        }
    }

    /// The number, from the left, of the leaf that a row reaches in a lone tree.
    pub fn leaf(&self, row: &mut impl Row) -> Result<Option<usize>, Stop> {
        Ok(match self.layout() {
            Layout::Narrow => Some(self.narrow_leaf(0, row)? / 2),
            Layout::Packed => None,
            _ if self.split_count() == 0 => Some(0),
            layout if self.roots(layout).nth(1).is_some() => None,
            layout => Some(self.shared_leaf(layout, 0, row)?.0),
        })
    }

    /// The fast path of a decision, whose instructions are counted in CI. It takes a narrow tree as
    /// far as it meets only thresholds, and gives the action or else the split at which it stopped.
    #[inline(always)]
    pub fn plain_action(&self, row: &mut impl Features) -> Result<u16, usize> {
        let (records, mut at) = (self.pairs(), 0);
        if row.count() != self.plain_features || records.is_empty() {
            return Err(at);
        }
        while let Some(record) = records.get(at).map(NarrowRecord::from_words) {
            at = record.child_for(row.value(record.numeric_feature()).ok_or(at)?);
        }
        Ok((at - records.len()) as u16 % 2)
    }

    /// The code of the leaf that a row reaches from a split.
    #[inline(never)]
    fn narrow_leaf(&self, mut at: usize, row: &mut impl Row) -> Result<usize, Stop> {
        let records = self.pairs();
        while let Some(record) = records.get(at).map(NarrowRecord::from_words) {
            let value = row.read(record.test().feature.into())?;
            at = if Part::LevelSets.is_built() && record.test().on_levels {
                self.child_for_level(record, value)
            } else {
                record.child_for(value)
            };
        }
        Ok(at - records.len())
    }

    #[inline(never)]
    fn child_for_level(&self, record: NarrowRecord, value: f32) -> usize {
        record.child(Test { on_levels: true, ..record.test() }.passes(value, self.pool()))
    }

    /// The number and the score of the leaf that a row reaches from a root.
    #[inline(always)]
    fn shared_leaf(
        &self,
        layout: Layout,
        root: usize,
        row: &mut impl Row,
    ) -> Result<(usize, i32), Stop> {
        let (mut at, mut number) = (root, 0);
        loop {
            let SharedRecord { test, left, right } =
                self.shared_record(layout, at).ok_or(Stop::Malformed)?;
            let test = self.shared_test(layout, test as usize).ok_or(Stop::Malformed)?;
            let branch = if self.passes(test, row)? {
                left
            } else {
                at += left.splits();
                number += left.splits() + 1;
                right
            };
            if let Branch::Leaf(score) = branch {
                return Ok((number, score));
            }
            at += 1;
        }
    }
}
