//! Scores a block of rows at a time, for hosts.
//!
//! A walk down a tree mispredicts a branch at most steps. A small tree is instead *swept*: every
//! split is applied to every row, in loops of selects that a compiler vectorises. Only a large tree
//! is walked.
//!
//! The scoring is `#[inline(always)]`, so it is compiled for the vector instructions of the
//! function that calls it.

mod lockstep;

use core::hint::select_unpredictable as select;
use core::ops::Range;

use crate::format::{Layout, LevelSet};
use crate::trees::{Node, Split, Trees};
use crate::{Error, Features, ModelRef};
pub use lockstep::{Lockstep, Step};

/// The number of rows in a block.
pub const BLOCK: usize = 256;

/// Sweeping costs in proportion to a tree's splits, and walking to its depth. They meet about here.
const MAX_SWEPT_SPLITS: usize = 600;

/// Where a row stands in a tree: a split's index, or this plus a leaf's score.
const AT_LEAF: i32 = i32::MIN / 2;

type Places = [i32; BLOCK];

#[inline(always)]
fn place(node: Node) -> i32 {
    match node {
        Node::Split(at) => at as i32,
        Node::Leaf(score) => AT_LEAF + score,
    }
}

impl ModelRef<'_> {
    /// The scores of a block of rows, each as [`Self::score`] gives it.
    ///
    /// `column` is given a feature's index and returns its values. It is asked only for features that
    /// some split reads, and `None` gives [`Error::Malformed`].
    #[inline(always)]
    pub fn score_block<'c>(
        &self,
        column: impl Fn(usize) -> Option<&'c [f32; BLOCK]>,
    ) -> Result<[i32; BLOCK], Error> {
        let trees = &self.trees;
        match trees.layout() {
            Layout::Narrow => sum(trees, Layout::Narrow, &column),
            Layout::Dense => sum(trees, Layout::Dense, &column),
            Layout::Wide => sum(trees, Layout::Wide, &column),
        }
        .ok_or(Error::Malformed)
    }
}

#[inline(always)]
fn sum<'c>(
    trees: &Trees<'_>,
    layout: Layout,
    column: &impl Fn(usize) -> Option<&'c [f32; BLOCK]>,
) -> Option<[i32; BLOCK]> {
    let mut scores = [trees.bias; BLOCK];
    for Range { start, end } in trees.spans(layout) {
        let mut places = [start as i32; BLOCK];
        if end - start <= MAX_SWEPT_SPLITS {
            for at in start..end {
                let split = trees.split(layout, at)?;
                sweep(
                    &mut places,
                    at as i32,
                    split,
                    column(split.test.feature.into())?,
                    trees.pool(),
                );
            }
        } else {
            walk(&mut places, trees, start, column)?;
        }
        for (score, place) in scores.iter_mut().zip(&places) {
            *score = score.wrapping_add(place.wrapping_sub(AT_LEAF));
        }
    }
    Some(scores)
}

/// Moves the rows that stand at a split to its children.
#[inline(always)]
fn sweep(places: &mut Places, at: i32, split: Split, values: &[f32; BLOCK], pool: &[u16]) {
    let Split { test, left, right } = split;
    let sides = [place(left), place(right)];
    if !test.on_levels {
        let threshold = f32::from_bits(test.operand);
        return if test.blank_left {
            let [left, right] = sides;
            advance(places, at, values, [right, left], |value| value > threshold);
        } else {
            advance(places, at, values, sides, |value| value <= threshold);
        };
    }
    let blank_passes = |value: f32| value.is_nan() & test.blank_left;
    match LevelSet::from_operand(test.operand) {
        Some(LevelSet::Single(code)) => advance(places, at, values, sides, |value| {
            (value == f32::from(code)) | blank_passes(value)
        }),
        Some(LevelSet::Mask(mask)) => {
            advance(places, at, values, sides, |value| in_mask(mask, value) | blank_passes(value));
        }
        _ => {
            for (place, &value) in places.iter_mut().zip(values).filter(|(place, _)| **place == at)
            {
                *place = select(test.passes(value, pool), sides[0], sides[1]);
            }
        }
    }
}

#[inline(always)]
fn advance(
    places: &mut Places,
    at: i32,
    values: &[f32; BLOCK],
    [if_true, if_false]: [i32; 2],
    holds: impl Fn(f32) -> bool,
) {
    for (place, &value) in places.iter_mut().zip(values) {
        // No row stands before `at`. Keeping a row's place by a select would compile to a masked
        // store, which is several times slower on some processors.
        let child = select(*place == at, select(holds(value), if_true, if_false), at);
        *place = (*place as u32).max(child as u32) as i32;
    }
}

#[inline(always)]
fn in_mask(mask: u32, value: f32) -> bool {
    // Adding 2^23 leaves a whole number in the low bits. An `as` cast would not vectorise.
    let code = (value + 8_388_608.0).to_bits() % 32;
    (code as i32 as f32 == value) & (mask >> code & 1 == 1)
}

/// Takes each row in turn from a root to its leaf.
#[inline(always)]
fn walk<'c>(
    places: &mut Places,
    trees: &Trees<'_>,
    root: usize,
    column: &impl Fn(usize) -> Option<&'c [f32; BLOCK]>,
) -> Option<()> {
    for (row, at) in places.iter_mut().enumerate() {
        let cell = |feature| column(feature)?.get(row).copied();
        let score = trees.tree_score(root, Cells { count: trees.features.into(), cell })?;
        *at = place(Node::Leaf(score));
    }
    Some(())
}

/// One row of a block.
struct Cells<F> {
    count: usize,
    cell: F,
}

impl<F: Fn(usize) -> Option<f32>> Features for Cells<F> {
    fn count(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn value(&mut self, feature: usize) -> Option<f32> {
        (self.cell)(feature)
    }
}
