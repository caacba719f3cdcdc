//! Scores a block of rows at a time, for hosts.
//!
//! A walk down a tree mispredicts a branch at most steps. A small tree is instead *swept*: every
//! split is applied to every row, in loops of selects that a compiler vectorises. Only a large tree
//! is walked.
//!
//! The scoring is `#[inline(always)]`, so it is compiled for the vector instructions of the
//! function that calls it.

mod lockstep;
mod spans;

use core::hint::select_unpredictable as select;

use self::spans::Span;
use crate::format::{Layout, LevelSet, PackedRecord, Test, Vote};
use crate::trees::{Node, Trees};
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
    /// some split reads, and `None` gives [`Error::Malformed`]. The values are those that the trees
    /// see, as from [`Self::value`]: blank codes are not looked for, and nothing is derived.
    #[inline(always)]
    pub fn score_block<'c>(
        &self,
        column: impl Fn(usize) -> Option<&'c [f32; BLOCK]>,
    ) -> Result<[i32; BLOCK], Error> {
        let trees = &self.trees;
        let packed = unpacked_tests(trees);
        let mut spans = trees.spans(trees.layout());
        let (mut best, mut actions) = ([i32::MIN; BLOCK], [0; BLOCK]);
        let whole =
            (!self.policy.has_votes()).then_some(Vote { trees: u32::MAX, bias: trees.bias });
        for (action, vote) in (0..).zip(self.policy.votes().flatten().chain(whole)) {
            let mut scores = [vote.bias; BLOCK];
            for span in spans.by_ref().take(vote.trees as usize) {
                add_tree(&mut scores, trees, &packed, span, &column).ok_or(Error::Malformed)?;
            }
            if whole.is_some() {
                return Ok(scores);
            }
            for ((best, held), score) in best.iter_mut().zip(&mut actions).zip(scores) {
                (*held, *best) = (select(score > *best, action, *held), score.max(*best));
            }
        }
        Ok(actions)
    }
}

/// The tests of the packed layout, in which finding one by its index is a search.
#[inline(always)]
fn unpacked_tests(trees: &Trees<'_>) -> heapless::Vec<Test, { PackedRecord::MAX_TESTS }> {
    let (packed, mut tests) = (trees.packed_tests(), heapless::Vec::new());
    for run in packed.runs() {
        for index in tests.len()..tests.len() + usize::from(run.tests) {
            let _ = packed.in_run(run, index).map(|test| tests.push(test));
        }
    }
    tests
}

#[inline(always)]
fn add_tree<'c>(
    scores: &mut [i32; BLOCK],
    trees: &Trees<'_>,
    packed: &[Test],
    span: Span,
    column: &impl Fn(usize) -> Option<&'c [f32; BLOCK]>,
) -> Option<()> {
    let (layout, mut places) = (trees.layout(), [span.root as i32; BLOCK]);
    if span.rest.len() < MAX_SWEPT_SPLITS {
        for at in span.splits() {
            let test = match layout {
                Layout::Packed => *packed.get(trees.packed_record(at)?.test())?,
                _ => trees.test(layout, at)?,
            };
            let sides = [trees.child(layout, at, true)?, trees.child(layout, at, false)?];
            let values = column(test.feature.into())?;
            sweep(&mut places, at as i32, test, sides.map(place), values, trees.pool());
        }
    } else {
        walk(&mut places, trees, span.root, column)?;
    }
    for (score, place) in scores.iter_mut().zip(&places) {
        *score = score.wrapping_add(place.wrapping_sub(AT_LEAF));
    }
    Some(())
}

/// Moves the rows that stand at a split to its children.
#[inline(always)]
fn sweep(
    places: &mut Places,
    at: i32,
    test: Test,
    sides: [i32; 2],
    values: &[f32; BLOCK],
    pool: &[u16],
) {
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
        let score =
            trees.tree_score(root, &mut Cells { count: trees.features.into(), cell }).ok()?;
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
