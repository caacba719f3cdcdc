//! Gradient boosting with leaf-wise trees and integer leaf scores, for teachers and students alike.
//!
//! Its trees test [`Column`]s, by their place among those that it was given.

mod columns;
mod encoding;
mod gradients;
mod leaf_ids;
mod rows;
mod search;
#[cfg(test)]
mod tests;
mod tiles;

pub(super) use columns::{Column, Inputs};
pub(super) use encoding::{ManyLevels, Statistic};
pub(super) use gradients::{Loss, Target};
pub(super) use tiles::Tiles;

use rayon::prelude::*;

use super::candidate::{BestSplit, Constraints, Cut, SplitCandidate};
use super::monotone::ValueRange;
use super::{Splits, partition};
use crate::core::{Node, Rule, Split, Test, Totals, Tree, between};
use gradients::{GradientPair, Gradients};
use leaf_ids::RowSplit;
use rows::BoostRows;
use search::LeafSearch;
use tiles::{Histogram, TILE};

/// The largest Newton step of a leaf.
const LARGEST_STEP: i32 = 4;

/// Only a wide table shares the search of its columns between threads.
const COLUMNS_PER_TASK: usize = 32;

pub(super) const LEAF: Node =
    Node { split: None, score: 0, totals: Totals { rows: 0.0, positives: 0.0, cost: [0.0; 2] } };

/// The hyperparameters of boosting.
#[derive(Debug, Clone, Copy)]
pub(super) struct BoostParams {
    pub loss: Loss,
    pub learning_rate: f64,
    /// A leaf's score for a Newton step of 1. Scores are integers from the start, so later trees
    /// correct the rounding of earlier ones.
    pub steps: i32,
    pub max_depth: usize,
    pub splits: Splits,
    /// About how many of each column's thresholds a tree tries. They vary from tree to tree.
    pub thresholds_tried: usize,
    /// The L2 penalty on leaf values.
    pub l2: f64,
    /// The least rows in a leaf, each counted by its hessian against the mean.
    pub min_leaf: f64,
    /// What the gain of a threshold that no tree has used yet is scaled by.
    pub new_threshold_weight: f64,
    /// A tree ends when its next split's gain is below this share of its splits' mean.
    pub min_gain_share: f64,
    /// The variance of a row's gradient over its hessian, were the fit perfect.
    pub dispersion: f64,
}

pub(super) struct Booster<'a> {
    params: BoostParams,
    rows: BoostRows<'a>,
    /// The prediction before any tree.
    pub bias: f64,
    /// For each column, 1 if predictions must rise with it, -1 if they must fall, and else 0.
    pub directions: Vec<i8>,
    pub thresholds: Thresholds,
    /// For each column, the summed gain of its splits.
    pub gains: Vec<f64>,
    pub random: fastrand::Rng,
    /// What the next Newton steps are multiplied by. Unlike the learning rate, it leaves the unit of
    /// the scores alone, so it may change from tree to tree.
    pub step_factor: f64,
    /// The leaf id and gradient sum of each node of the current tree.
    nodes: Vec<(u8, GradientPair)>,
    /// Picks the thresholds that the current tree tries.
    phase: usize,
    min_hessian: f64,
}

/// For each column, the thresholds that trees have used, and how many more they may.
#[derive(Clone)]
pub(super) struct Thresholds {
    /// What the gain of each bin's upper edge is scaled by: 1 once it is in use.
    weights: Vec<[f32; TILE]>,
    pub left: Vec<usize>,
}

/// A leaf of the growing tree that may yet be split.
struct OpenLeaf {
    node: usize,
    depth: usize,
    histogram: Histogram,
}

impl<'a> Booster<'a> {
    /// `tiles` and `targets` are of the same rows.
    pub fn new(tiles: &'a Tiles, targets: &[Target], params: BoostParams) -> Self {
        let ((bias, hessian), width) =
            (params.loss.constant(targets, params.dispersion), tiles.columns.len());
        let gradients = Gradients::new(params.loss, targets, bias);
        Self {
            params,
            rows: BoostRows { tiles, gradients, ids: vec![0; targets.len()] },
            bias,
            directions: vec![0; width],
            gains: vec![0.0; width],
            random: fastrand::Rng::with_seed(0),
            step_factor: 1.0,
            nodes: Vec::new(),
            phase: 0,
            min_hessian: (params.min_leaf * hessian).max(1e-9),
            // Below 1, so that a weight tells whether its edge is in use.
            thresholds: Thresholds {
                weights: vec![
                    [(params.new_threshold_weight as f32).min(1_f32.next_down()); TILE];
                    width
                ],
                left: vec![TILE; width],
            },
        }
    }

    /// What one step of a score adds to a prediction.
    pub fn unit(&self) -> f64 {
        self.params.learning_rate / f64::from(self.params.steps)
    }

    /// Grows the next tree, best split first, and returns it with its splits' summed gain.
    /// Its scores are 0 until [`Self::step`]. Columns whose `allowed` is 0 are not used.
    pub fn grow(&mut self, allowed: &[f64], leaves: usize) -> (Tree, f64) {
        let (mut tree, mut gain) = (Tree { nodes: vec![LEAF] }, 0.0);
        self.rows.start_tree();
        let histogram = self.rows.histogram(0);
        // Each row is in one bin of any column.
        let sum = histogram.first().map(|cells| cells.iter().sum());
        self.phase = self.random.usize(..TILE);
        self.nodes = vec![(0, sum.unwrap_or_default())];
        let root = OpenLeaf { node: 0, depth: 0, histogram };
        let mut open = Vec::from_iter(self.best_split(root, allowed));
        while tree.nodes.len() < 2 * leaves - 1 {
            let most = |a: &usize, b: &usize| open[*a].1.gain.total_cmp(&open[*b].1.gain);
            let Some(best) = (0..open.len()).max_by(most) else { break };
            let ((leaf, best), splits) = (open.swap_remove(best), tree.nodes.len() / 2);
            // Its column may have run out of thresholds since it was found.
            if matches!(best.cut, Cut::Numbers { high, .. } if self.thresholds.weights[best.feature][self.bin_of(best.feature, high)] == 0.0)
            {
                open.extend(self.best_split(leaf, allowed));
                continue;
            }
            if best.gain * (splits as f64) < self.params.min_gain_share * gain {
                break;
            }
            gain += best.gain;
            self.gains[best.feature] += best.gain;
            let (test, left) = (self.divide(&leaf, best), tree.nodes.len() as u32);
            tree.nodes[leaf.node].split = Some(Split { test, left, right: left + 1 });
            tree.nodes.extend([LEAF; 2]);
            if splits + 2 < leaves && leaf.depth + 1 < self.params.max_depth {
                open.extend(self.children(leaf).filter_map(|it| self.best_split(it, allowed)));
            }
        }
        (tree, gain)
    }

    /// Makes an earlier tree the current one, so that its leaves can be refitted.
    pub fn reassign(&mut self, tree: &Tree) {
        let (splits, ids) = RowSplit::all(self.rows.tiles, tree);
        self.rows.start_tree();
        self.rows.divide(&splits);
        let sums = self.rows.leaf_sums(splits.len() + 1);
        self.nodes = ids.into_iter().map(|id| (id, sums[usize::from(id)])).collect();
    }

    /// Moves the current tree's leaves by a Newton step.
    pub fn step(&mut self, tree: &mut Tree) {
        self.set_scores(self.scores(tree), tree);
    }

    /// Takes an earlier tree out of the predictions, and sets its scores to 0.
    pub fn retract(&mut self, tree: &mut Tree) {
        self.reassign(tree);
        self.set_scores(vec![0; tree.nodes.len()], tree);
    }

    fn set_scores(&mut self, scores: Vec<i32>, tree: &mut Tree) {
        let mut steps = [0.0; TILE];
        for ((node, score), &(id, _)) in tree.nodes.iter_mut().zip(scores).zip(&self.nodes) {
            let change = score - std::mem::replace(&mut node.score, score);
            if node.split.is_none() {
                steps[usize::from(id)] = self.params.loss.state(f64::from(change) * self.unit());
            }
        }
        self.rows.gradients.advance(&self.rows.ids, &steps);
    }

    /// Each node's new score, by a Newton step and within the monotone rules.
    fn scores(&self, tree: &Tree) -> Vec<i32> {
        // Each node's hessian, and its score before monotone constraints.
        let unconstrained = |(node, &(_, sum)): (&Node, &(u8, GradientPair))| {
            let sums = self.rows.gradients.units.read(sum);
            let hessian = sums.size + self.params.l2;
            (
                hessian,
                f64::from(node.score)
                    + self.step_factor * f64::from(self.params.steps) * sums.net() / hessian,
            )
        };
        let mut outputs: Vec<(f64, f64)> =
            tree.nodes.iter().zip(&self.nodes).map(unconstrained).collect();
        let splits =
            tree.nodes.iter().enumerate().filter_map(|(at, it)| Some((at, it.split.as_ref()?)));
        for (at, split) in splits.clone().rev() {
            let ((a, left), (b, right)) =
                (outputs[split.left as usize], outputs[split.right as usize]);
            outputs[at] = (a + b, (a * left + b * right) / (a + b));
        }
        let mut ranges = vec![ValueRange::ANY; outputs.len()];
        for (at, Split { test, left, right }) in splits {
            let (left, right) = (*left as usize, *right as usize);
            [ranges[left], ranges[right]] =
                ranges[at].divide(test, &self.directions, [outputs[left].1, outputs[right].1]);
        }
        let limit = LARGEST_STEP * self.params.steps - 1;
        let score = |(range, (_, unconstrained)): (ValueRange, (f64, f64))| {
            (range.clamp(unconstrained).round() as i32).clamp(-limit, limit)
        };
        ranges.into_iter().zip(outputs).map(score).collect()
    }

    fn best_split(&self, leaf: OpenLeaf, allowed: &[f64]) -> Option<(OpenLeaf, SplitCandidate)> {
        let BoostParams { l2, dispersion, splits, max_depth, .. } = self.params;
        let (units, sum) = (self.rows.gradients.units, self.nodes[leaf.node].1);
        if leaf.depth >= max_depth || units.read(sum).size < 2.0 * self.min_hessian {
            return None;
        }
        let constraints =
            &Constraints { splits, min_leaf: self.min_hessian, directions: &self.directions };
        let (level_weight, thresholds) =
            (self.params.new_threshold_weight.sqrt(), (self.params.thresholds_tried, self.phase));
        let search =
            LeafSearch { constraints, units, sum, l2, dispersion, level_weight, thresholds };
        let in_column = |mut best, (at, column): (usize, &&Column)| {
            if allowed[at] > 0.0 {
                search.search(
                    at,
                    column,
                    &leaf.histogram[at],
                    &self.thresholds.weights[at],
                    &mut best,
                );
            }
            best
        };
        let columns = self.rows.tiles.columns.par_iter().enumerate().with_min_len(COLUMNS_PER_TASK);
        let partials = columns.fold(|| BestSplit::new(search.tolerance()), in_column);
        partials.reduce_with(BestSplit::merge)?.winner().map(|best| (leaf, best))
    }

    /// Divides a leaf between two new nodes, and returns the test.
    ///
    /// What the leaf did not see follows most of the whole column, so that trees share their tests.
    fn divide(&mut self, leaf: &OpenLeaf, best: SplitCandidate) -> Test {
        let (SplitCandidate { feature, cut, .. }, columns) = (best, self.rows.tiles.columns);
        let column = columns[feature];
        let test = match cut {
            Cut::Numbers { high, blank_left } => Test {
                feature: feature as u16,
                rule: Rule::AtMost(self.take_threshold(feature, high)),
                blank_left: blank_left.unwrap_or_else(|| column.is_mostly(|bin| bin.high <= high)),
            },
            Cut::Groups(groups) => {
                partition::by_levels(feature, groups, |it| {
                    column.is_mostly(|bin| it.passes(bin.high))
                })
                .0
            }
            Cut::EachLevel(_) => unreachable!("boosting makes two-way splits"),
        };
        self.apply(leaf, &test);
        test
    }

    /// Sends a leaf's rows to two new nodes.
    fn apply(&mut self, leaf: &OpenLeaf, test: &Test) {
        let (tiles, (from, sum)) = (self.rows.tiles, self.nodes[leaf.node]);
        let to = self.nodes.len().div_ceil(2) as u8;
        let (split, cells) =
            (RowSplit::new(tiles, test, from, to), &leaf.histogram[usize::from(test.feature)]);
        let passing = cells.iter().zip(&split.passes).filter(|&(_, &passes)| passes);
        let left: GradientPair = passing.map(|(cell, _)| cell).sum();
        self.nodes.extend([(from, left), (to, sum - left)]);
        self.rows.divide(&[split]);
    }

    /// The children of the leaf just divided. Only the smaller is read; the other's histogram is
    /// what remains of the leaf's.
    fn children(&self, leaf: OpenLeaf) -> impl Iterator<Item = OpenLeaf> + use<> {
        let ids = [2, 1].map(|back| self.nodes[self.nodes.len() - back].0);
        let [left, right] = ids.map(|id| leaf_ids::count(&self.rows.ids, id));
        let smaller = usize::from(right < left);
        let part = self.rows.histogram(ids[smaller]);
        let mut histograms = [self.rows.combine(leaf.histogram, &part, |a, b| a - b), part];
        histograms.rotate_left(1 - smaller);
        let (nodes, depth) = (self.nodes.len() - 2.., leaf.depth + 1);
        nodes.zip(histograms).map(move |(node, histogram)| OpenLeaf { node, depth, histogram })
    }

    fn bin_of(&self, column: usize, high: f32) -> usize {
        1 + self.rows.tiles.columns[column].bins[1..].partition_point(|bin| bin.high < high)
    }

    /// The threshold above the bin that ends at `high`. It lies between the whole column's
    /// values, not the node's, so that every tree which cuts there shares it.
    fn take_threshold(&mut self, column: usize, high: f32) -> f32 {
        let (bin, bins) = (self.bin_of(column, high), &self.rows.tiles.columns[column].bins);
        let (weights, left) =
            (&mut self.thresholds.weights[column], &mut self.thresholds.left[column]);
        if std::mem::replace(&mut weights[bin], 1.0) < 1.0 {
            *left -= 1;
            if *left == 0 {
                weights.iter_mut().for_each(|weight| *weight = weight.floor());
            }
        }
        between(high, bins.get(bin + 1).map_or(f32::INFINITY, |next| next.low))
    }
}
