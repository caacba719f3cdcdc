//! Rows' decision paths through every tree, from which their reasons are found and worded.
//!
//! Only the splits that pushed a row towards its action are worded. That keeps a bound which
//! worked against the action out of the reason.
//!
//! A block of rows goes down each tree together, under a mask of those that reach each split, so
//! that a split costs a few vector instructions for all of them.

use std::array;
use std::ops::Range;

use foldhash::HashMap;
use multiversion::multiversion;
use pairtree_infer::{Reasons, strongest_reasons};

use crate::core::{Ensemble, Rows, Rule, Test};

const LANES: usize = 64;
const LEAF: u32 = u32::MAX;

/// All bits set for each row of a block that it holds.
type Mask = [i32; LANES];

/// The splits of an ensemble, laid out for a [`DecisionPath`].
pub(super) struct SplitTable<'m> {
    roots: Vec<u32>,
    splits: Vec<SplitNode<'m>>,
    /// The features that are read, in rising order. An index into it is a slot.
    features: Vec<usize>,
    /// For each slot, its distinct tests of levels, and the words that hold a bit for each.
    level_tests: Vec<(Vec<&'m Test>, Range<usize>)>,
}

struct SplitNode<'m> {
    test: &'m Test,
    slot: usize,
    /// For a test of levels, its index among its feature's.
    bit: usize,
    /// Left, then right: the child's split or [`LEAF`], and the change in score.
    next: [u32; 2],
    credits: [i32; 2],
}

/// The decision paths of one block of rows, and the row last followed.
pub(super) struct DecisionPath<'m> {
    table: &'m SplitTable<'m>,
    block: Option<usize>,
    /// For each slot.
    sums: Vec<Sums>,
    /// For each word of level tests and each action, the tests that pushed towards it.
    pushed: Vec<[[u64; LANES]; 2]>,
    credits: Vec<i32>,
    lane: usize,
    action: usize,
}

#[derive(Clone)]
struct Sums {
    values: [f32; LANES],
    credits: [i32; LANES],
    /// For each action, the tightest threshold among its pushes on the right, and on the left.
    above: [[f32; LANES]; 2],
    at_most: [[f32; LANES]; 2],
}

const NO_SUMS: Sums = Sums {
    values: [0.0; LANES],
    credits: [0; LANES],
    above: [[f32::NEG_INFINITY; LANES]; 2],
    at_most: [[f32::INFINITY; LANES]; 2],
};

impl<'m> SplitTable<'m> {
    pub fn new(ensemble: &'m Ensemble) -> Self {
        Self::with_scores(ensemble, ensemble)
    }

    /// The splits of an ensemble, with the scores of a copy of it.
    pub fn with_scores(ensemble: &'m Ensemble, scored: &Ensemble) -> Self {
        let (features, mut roots, mut splits) = (ensemble.used_features(), Vec::new(), Vec::new());
        let (mut tests, mut bits) = (vec![Vec::new(); features.len()], HashMap::default());
        for (tree, scored) in ensemble.trees.iter().zip(&scored.trees) {
            let mut numbers = splits.len() as u32..;
            let number =
                |is_split: bool| is_split.then(|| numbers.next()).flatten().unwrap_or(LEAF);
            let numbers: Vec<u32> =
                tree.nodes.iter().map(|node| node.split.is_some()).map(number).collect();
            roots.extend(Some(numbers[0]).filter(|&root| root != LEAF));
            for (node, parent) in tree.nodes.iter().zip(&scored.nodes) {
                let Some(split) = &node.split else { continue };
                let (test, children) = (&split.test, [split.left as usize, split.right as usize]);
                let slot = features.partition_point(|&it| it < usize::from(test.feature));
                let bit = match &test.rule {
                    Rule::AtMost(_) => 0,
                    Rule::OneOf(codes) => *bits.entry((slot, codes)).or_insert_with(|| {
                        tests[slot].push(test);
                        tests[slot].len() - 1
                    }),
                };
                let credits = children.map(|child| scored.nodes[child].score - parent.score);
                splits.push(SplitNode {
                    test,
                    slot,
                    bit,
                    next: children.map(|it| numbers[it]),
                    credits,
                });
            }
        }
        let mut end = 0;
        let with_words = |tests: Vec<&'m Test>| {
            let words = end..end + tests.len().div_ceil(64);
            end = words.end;
            (tests, words)
        };
        Self { roots, splits, features, level_tests: tests.into_iter().map(with_words).collect() }
    }

    fn slot(&self, feature: u16) -> usize {
        self.features.partition_point(|&it| it < usize::from(feature))
    }
}

impl<'m> DecisionPath<'m> {
    /// It serves one batch of rows.
    pub fn new(table: &'m SplitTable<'m>) -> Self {
        let (slots, words) =
            (table.features.len(), table.level_tests.last().map_or(0, |it| it.1.end));
        let (sums, pushed) = (vec![NO_SUMS; slots], vec![[[0; LANES]; 2]; words]);
        Self { table, block: None, sums, pushed, credits: vec![0; slots], lane: 0, action: 0 }
    }

    /// The row's reasons, as a device gives them. It is quickest for rows in order.
    pub fn follow(&mut self, rows: &Rows, row: usize, action: u16) -> Reasons {
        (self.lane, self.action) = (row % LANES, usize::from(action != 0));
        if self.block.replace(row / LANES) != Some(row / LANES) {
            let block = row - self.lane..rows.len.min(row - self.lane + LANES);
            for (sums, &feature) in self.sums.iter_mut().zip(&self.table.features) {
                *sums = NO_SUMS;
                sums.values[..block.len()].copy_from_slice(&rows.features[feature][block.clone()]);
            }
            self.pushed.fill([[0; LANES]; 2]);
            walk(self.table, block.len(), &mut self.sums, &mut self.pushed);
        }
        self.credits
            .iter_mut()
            .zip(&self.sums)
            .for_each(|(it, sums)| *it = sums.credits[self.lane]);
        let mut reasons = strongest_reasons(&self.credits, action);
        reasons
            .iter_mut()
            .for_each(|it| it.feature = self.table.features[usize::from(it.feature)] as u16);
        reasons
    }

    /// The tightest thresholds among a numeric feature's pushes: the number lies above the first
    /// and up to the second.
    pub fn bounds(&self, feature: u16) -> [f32; 2] {
        let Sums { above, at_most, .. } = &self.sums[self.table.slot(feature)];
        [above, at_most].map(|bounds| bounds[self.action][self.lane])
    }

    /// A bit for each of a nominal feature's distinct tests, set if it pushed.
    pub fn level_bits(&self, feature: u16) -> impl Iterator<Item = u64> {
        let words = self.table.level_tests[self.table.slot(feature)].1.clone();
        self.pushed[words].iter().map(|word| word[self.action][self.lane])
    }

    /// The tests of those bits.
    pub fn level_tests(&self, feature: u16) -> impl Iterator<Item = &'m Test> {
        let words = self.table.level_tests[self.table.slot(feature)].0.chunks(64);
        let pushed = |(tests, bits): (&'m [&'m Test], u64)| {
            tests.iter().zip(0..).filter(move |(_, bit)| bits >> bit & 1 == 1).map(|it| *it.0)
        };
        words.zip(self.level_bits(feature)).flat_map(pushed)
    }

    /// How much further a feature pushed on the right of its splits than on the left.
    pub fn lean(&self, feature: u16) -> i32 {
        let (mut lean, towards) = (0, [-1, 1][self.action]);
        for mut at in self.table.roots.iter().copied() {
            while let Some(split) = self.table.splits.get(at as usize) {
                let side = usize::from(!split.test.passes(self.sums[split.slot].values[self.lane]));
                let push = (towards * split.credits[side]).max(0);
                lean += [-push, push][side] * i32::from(split.test.feature == feature);
                at = split.next[side];
            }
        }
        lean
    }
}

/// Takes the first `rows` lanes down every tree.
#[multiversion(targets("x86_64+avx2"))]
fn walk(table: &SplitTable<'_>, rows: usize, sums: &mut [Sums], pushed: &mut [[[u64; LANES]; 2]]) {
    let all: Mask = array::from_fn(|lane| -i32::from(lane < rows));
    let mut pending = Vec::new();
    for &root in &table.roots {
        pending.push((root, all));
        while let Some((at, reach)) = pending.pop() {
            let SplitNode { test, slot, bit, next, credits } = table.splits[at as usize];
            let sums = &mut sums[slot];
            let left = passing(test, &sums.values, &reach);
            let mut right = reach;
            for lane in 0..LANES {
                right[lane] &= !left[lane];
                let credit = left[lane] & credits[0] | right[lane] & credits[1];
                sums.credits[lane] = sums.credits[lane].wrapping_add(credit);
            }
            for (side, mask) in [&left, &right].into_iter().enumerate() {
                let action = usize::from(credits[side] > 0);
                match test.rule {
                    _ if credits[side] == 0 => {}
                    Rule::AtMost(cut) if side == 0 => {
                        tighten(&mut sums.at_most[action], mask, cut, |it| cut < it)
                    }
                    Rule::AtMost(cut) => tighten(&mut sums.above[action], mask, cut, |it| cut > it),
                    Rule::OneOf(_) => {
                        let word = &mut pushed[table.level_tests[slot].1.start + bit / 64][action];
                        word.iter_mut()
                            .zip(mask)
                            .for_each(|(it, &on)| *it |= on as u64 & 1 << (bit % 64));
                    }
                }
                if next[side] != LEAF && mask.iter().fold(0, |any, on| any | on) != 0 {
                    pending.push((next[side], *mask));
                }
            }
        }
    }
}

/// Those of the rows in `reach` that go left.
#[inline(always)]
fn passing(test: &Test, values: &[f32; LANES], reach: &Mask) -> Mask {
    let (mut left, blank_left) = (*reach, test.blank_left);
    let lanes = left.iter_mut().zip(values);
    match &test.rule {
        &Rule::AtMost(cut) => {
            lanes.for_each(|(on, &value)| {
                *on &= -i32::from((value <= cut) | value.is_nan() & blank_left)
            });
        }
        // So few codes are quicker compared with every row than searched for.
        Rule::OneOf(codes) if codes.len() <= 32 => {
            let mut passes = [0; LANES];
            for code in codes.iter().map(|&code| f32::from(code)) {
                passes
                    .iter_mut()
                    .zip(values)
                    .for_each(|(it, &value)| *it |= -i32::from(value == code));
            }
            lanes
                .zip(passes)
                .for_each(|((on, value), it)| *on &= it | -i32::from(value.is_nan() & blank_left));
        }
        Rule::OneOf(_) => {
            lanes.for_each(|(on, &value)| *on = -i32::from(*on != 0 && test.passes(value)))
        }
    }
    left
}

#[inline(always)]
fn tighten(bounds: &mut [f32; LANES], mask: &Mask, cut: f32, is_tighter: impl Fn(f32) -> bool) {
    for (bound, &on) in bounds.iter_mut().zip(mask) {
        *bound = if (on != 0) & is_tighter(*bound) { cut } else { *bound };
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use fastrand::Rng;
    use proptest::prelude::*;

    use super::*;
    use crate::core::blob::samples::{random_model, random_row};
    use crate::core::{Blob, Parts, Scale};

    proptest! {
        #[test]
        fn it_gives_a_device_s_reasons_and_the_bounds_of_its_pushes(seed: u64, action in 0..2_u16) {
            let rng = &mut Rng::with_seed(seed);
            let (schema, ensemble) = random_model(rng);
            prop_assume!(ensemble.scale != Scale::Action);
            let blob = Blob::encode(&schema, &ensemble, Parts { reasons: true, ..Parts::default() }).unwrap();
            let table = SplitTable::new(&ensemble);
            let all = Vec::from_iter((0..LANES + 3).map(|_| random_row(rng, &schema)));
            let column = |at: usize| all.iter().map(|row| row[at]).collect();
            let features = (0..schema.features.len()).map(column).collect();
            let (rows, mut path) = (Rows { len: all.len(), features, ..Rows::default() }, DecisionPath::new(&table));
            for at in [0, LANES - 1, LANES + 2] {
                let row = &all[at][..schema.features.len()];
                let expected = blob.device().reasons(&all[at][..], action, &mut vec![0; row.len()]).unwrap();
                prop_assert_eq!(&path.follow(&rows, at, action), &expected);

                for feature in expected.iter().map(|reason| reason.feature) {
                    let (mut above, mut at_most, mut lean) = (f32::NEG_INFINITY, f32::INFINITY, 0);
                    let mut levels = BTreeSet::new();
                    for (test, passes, push) in pushes(&ensemble, row, feature, action) {
                        lean += if passes { -push } else { push };
                        match &test.rule {
                            &Rule::AtMost(it) if passes => at_most = at_most.min(it),
                            &Rule::AtMost(it) => above = above.max(it),
                            Rule::OneOf(codes) => drop(levels.insert(codes)),
                        }
                    }
                    let found = path.level_tests(feature).filter_map(|test| match &test.rule {
                        Rule::OneOf(codes) => Some(codes),
                        Rule::AtMost(_) => None,
                    });
                    prop_assert_eq!(BTreeSet::from_iter(found), levels);
                    prop_assert_eq!((path.bounds(feature), path.lean(feature)), ([above, at_most], lean));
                }
            }
        }
    }

    /// The tests of a feature that pushed a row towards an action, whether it passed, and how far.
    fn pushes<'a>(
        ensemble: &'a Ensemble,
        row: &[f32],
        feature: u16,
        action: u16,
    ) -> Vec<(&'a Test, bool, i32)> {
        let mut found = Vec::new();
        for tree in &ensemble.trees {
            let mut node = &tree.nodes[0];
            while let Some(split) = &node.split {
                let passes = split.test.passes(row[usize::from(split.test.feature)]);
                let child = &tree.nodes[if passes { split.left } else { split.right } as usize];
                let push = (child.score - node.score) * [-1, 1][usize::from(action)];
                found.extend((split.test.feature == feature && push > 0).then_some((
                    &split.test,
                    passes,
                    push,
                )));
                node = child;
            }
        }
        found
    }
}
