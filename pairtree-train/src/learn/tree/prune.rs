//! Keeps the splits that earn the most: those that pay for their tests, and those that fit.

use super::unpruned::UnprunedTree;
use crate::learn::examples::Examples;
use crate::learn::{partition, prices};

/// What a tree costs on some rows, in a form that gives the cost of any pruning of it.
pub(in crate::learn) struct SplitSavings {
    root_cost: f64,
    /// What each split saves over a leaf in its place, less the price of its test.
    gains: Vec<f64>,
}

impl SplitSavings {
    pub fn of(
        grown: &UnprunedTree,
        values: &[f64],
        examples: &Examples,
        mut positions: Vec<u32>,
    ) -> Self {
        let cost_in = |node: usize, positions: &[u32]| -> f64 {
            let cost = |&at: &u32| examples.costs(at)[usize::from(examples.acts(at, values[node]))];
            positions.iter().map(cost).sum()
        };
        // A child that keeps its parent's action gains exactly nothing.
        let gain_in = |child: usize, at: usize, positions: &[u32]| {
            let keeps =
                examples.rows.stakes.is_none() && (values[child] > 0.0) == (values[at] > 0.0);
            if keeps { 0.0 } else { cost_in(at, positions) - cost_in(child, positions) }
        };
        let (root_cost, mut gains) = (cost_in(0, &positions), vec![0.0; grown.nodes.len()]);
        let mut waiting = vec![(0, &mut positions[..])];
        while let Some((at, positions)) = waiting.pop() {
            let Some(split) = grown.nodes[at].split.as_ref().filter(|_| !positions.is_empty())
            else {
                continue;
            };
            let feature = usize::from(split.test.feature);
            if split.pays {
                gains[at] -=
                    positions.iter().map(|&at| prices::price(examples, feature, at)).sum::<f64>();
            }
            let passed = partition::by_test(&split.test, examples.values(feature), positions);
            let sides: [_; 2] = positions.split_at_mut(passed).into();
            for (child, positions) in grown.children(at).into_iter().zip(sides) {
                gains[at] += gain_in(child, at, positions);
                waiting.push((child, positions));
            }
        }
        Self { root_cost, gains }
    }

    /// The same for the tree's own rows, without walking them. It serves only where tests are
    /// free and a leaf takes one action on all its rows.
    pub fn from_totals(grown: &UnprunedTree, values: &[f64]) -> Self {
        let cost = |at: usize| grown.nodes[at].stats.totals.cost[usize::from(values[at] > 0.0)];
        // A child that keeps its parent's action gains exactly nothing.
        let gain_in = |child: usize, at: usize| {
            grown.nodes[child].stats.totals.cost[usize::from(values[at] > 0.0)] - cost(child)
        };
        let gain = |at: usize| match grown.nodes[at].split {
            Some(_) => grown.children(at).iter().map(|&child| gain_in(child, at)).sum(),
            None => 0.0,
        };
        Self { root_cost: cost(0), gains: (0..values.len()).map(gain).collect() }
    }

    pub fn cost(&self, splits: &[usize]) -> f64 {
        self.root_cost - splits.iter().map(|&at| self.gains[at]).sum::<f64>()
    }

    /// Drops each subtree that saves less than the price of its tests and a `penalty` for each split.
    pub fn profitable(&self, grown: &UnprunedTree, splits: &[usize], penalty: f64) -> Vec<usize> {
        // What each subtree nets, or `None` if it is dropped.
        let mut nets = vec![None; grown.nodes.len()];
        for &at in splits.iter().rev() {
            let below: f64 = grown.children(at).iter().filter_map(|&child| nets[child]).sum();
            let net = self.gains[at] - penalty + below;
            let is_free =
                penalty == 0.0 && grown.nodes[at].split.as_ref().is_some_and(|it| !it.pays);
            nets[at] = (net >= 0.0 || is_free).then_some(net);
        }
        grown.splits(|at, _| nets[at].is_some())
    }
}

/// A function that gives the best pruning within any number of splits up to `most`.
///
/// It is a knapsack over the preorder: a split is either kept, or skipped with its subtree.
pub(super) fn best_prunings(
    grown: &UnprunedTree,
    splits: Vec<usize>,
    savings: &SplitSavings,
    most: usize,
) -> impl Fn(usize) -> Vec<usize> {
    // For each split, the place in `splits` after its subtree.
    let skip = |&at: &usize| splits.partition_point(|&other| other < grown.nodes[at].end);
    let skips: Vec<usize> = splits.iter().map(skip).collect();
    let words = most / 64 + 1;
    // For each split and budget, a bit: whether it is best kept.
    let mut keeps = vec![0_u64; splits.len() * words];
    // The best gain for each budget from a place onwards, for the places still to be skipped to.
    let mut tails = vec![(splits.len(), vec![0.0; most + 1])];
    for place in (0..splits.len()).rev() {
        let after = tails.partition_point(|(start, _)| *start > skips[place]);
        let (mut best, next) = (tails[after].1.clone(), &tails[tails.len() - 1].1);
        let gain = savings.gains[splits[place]];
        for budget in 1..=most {
            if gain + next[budget - 1] > best[budget] {
                best[budget] = gain + next[budget - 1];
                keeps[place * words + budget / 64] |= 1 << (budget % 64);
            }
        }
        tails.truncate(after + 1);
        tails.push((place, best));
    }
    move |mut budget| {
        let (mut kept, mut place) = (Vec::new(), 0);
        while place < splits.len() {
            if keeps[place * words + budget / 64] >> (budget % 64) & 1 == 1 {
                kept.push(splits[place]);
                (place, budget) = (place + 1, budget - 1);
            } else {
                place = skips[place];
            }
        }
        kept
    }
}
