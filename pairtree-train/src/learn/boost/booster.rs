//! Gradient boosting of the logistic loss, with leaf-wise trees and integer leaf scores.

use std::ops::SubAssign;

use rayon::prelude::*;

use super::BoostContext;
use super::gradients::{GradientPair, Target};
use super::leaf_ids::RowSplit;
use super::search::LeafSearch;
use super::shards::{LeafHistogram, Shards};
use super::tiles::{TILE, TileGroup, Tiles};
use crate::core::between;
use crate::core::{Ensemble, Node, Rule, Scale, Split, Test, Totals, Tree};
use crate::learn::candidate::{Constraints, Cut, SplitCandidate};
use crate::learn::monotone::ValueRange;
use crate::learn::{Splits, logit, partition, sum};

/// A leaf's score for a Newton step of 1. Scores are integers from the start, so later trees
/// correct the rounding of earlier ones.
pub(super) const STEPS: f64 = 128.0;

const LEAF: Node =
    Node { split: None, score: 0, totals: Totals { rows: 0.0, positives: 0.0, cost: [0.0; 2] } };

/// The hyperparameters of boosting.
#[derive(Debug, Clone, Copy)]
pub(super) struct BoostParams {
    pub learning_rate: f64,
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
    context: &'a BoostContext<'a>,
    tiles: &'a Tiles,
    params: BoostParams,
    shards: Shards<'a>,
    /// The leaf id and gradient sum of each node of the current tree.
    nodes: Vec<(u8, GradientPair)>,
    /// The log-odds before any tree.
    bias: f64,
    min_hessian: f64,
    /// For each group, what the gain of each cell's upper edge is scaled by.
    edge_weights: Vec<Vec<f32>>,
}

/// A leaf of the growing tree that can be split.
struct LeafCandidate {
    leaf: OpenLeaf,
    best: SplitCandidate,
}

struct OpenLeaf {
    node: usize,
    depth: usize,
    size: f64,
    histogram: LeafHistogram,
}

impl<'a> Booster<'a> {
    /// `tiles`, `sizes` and `targets` are of the same rows.
    pub fn new(
        context: &'a BoostContext,
        tiles: &'a Tiles,
        sizes: Option<&'a [f64]>,
        targets: &[Target],
        params: BoostParams,
    ) -> Self {
        let weighted = |amount: fn(&Target) -> f32| {
            targets.iter().map(|target| f64::from(target.weight * amount(target))).sum::<f64>()
        };
        let prior = (weighted(|target| target.probability) + params.dispersion / 2.0)
            / (weighted(|_| 1.0) + params.dispersion);

        let edge_weights =
            |group: &TileGroup| vec![params.new_threshold_weight as f32; group.cells()];
        Self {
            context,
            tiles,
            params,
            shards: Shards::new(tiles, sizes, targets, (prior / (1.0 - prior)) as f32),
            nodes: Vec::new(),
            bias: logit(prior),
            min_hessian: (params.min_leaf * prior * (1.0 - prior)).max(1e-9),
            edge_weights: tiles.groups.iter().map(edge_weights).collect(),
        }
    }

    /// Excludes all but about `kept` of each column's thresholds, at random.
    pub fn thin_thresholds(&mut self, kept: u32, random: &mut fastrand::Rng) {
        for (group, edge_weights) in self.tiles.groups.iter().zip(&mut self.edge_weights) {
            for lane in group.lanes.iter().filter(|lane| !lane.nominal) {
                let edges = lane.cells.len() as u32;
                edge_weights[lane.cells.clone()]
                    .fill_with(|| f32::from(random.u32(..edges) < kept));
            }
        }
    }

    /// The log-odds in one step of a score.
    fn unit(&self) -> f64 {
        self.params.learning_rate / STEPS
    }

    /// A row's odds so far.
    pub fn odds(&self, row: usize) -> f32 {
        self.shards.odds(row)
    }

    /// The model that these trees make.
    pub fn assemble(&self, mut trees: Vec<Tree>) -> Ensemble {
        let BoostContext { config, mean_gaps, .. } = self.context;
        if trees.is_empty() {
            trees.push(Tree { nodes: vec![LEAF] });
        }
        sum::assemble(config, trees, self.bias, self.unit(), |unit| Scale::Odds {
            unit,
            mean_gaps: *mean_gaps,
        })
    }

    /// The same, with the training rows counted in each node.
    pub fn finish(&self, mut trees: Vec<Tree>) -> Ensemble {
        trees.resize(trees.len().max(1), Tree { nodes: vec![LEAF] });
        super::totals::count_rows(self.context, &mut trees);
        self.assemble(trees)
    }

    /// Like [`Self::grow`], but with fewer leaves if the blob has no room for more after `trees`,
    /// and `None` in place of a bare leaf.
    pub fn grow_to_fit(
        &mut self,
        trees: &[Tree],
        allowed: &[f64],
        mut leaves: usize,
    ) -> Option<(Tree, f64)> {
        let config = self.context.config;
        loop {
            let (tree, gain) = self.grow(allowed, leaves);
            leaves = tree.splits().count();
            let with_it = || self.assemble([trees, std::slice::from_ref(&tree)].concat());
            if leaves == 0 || config.options.max_bytes.is_none() || config.fits(&with_it()) {
                return (leaves > 0).then_some((tree, gain));
            }
        }
    }

    /// Grows the next tree, best split first, and returns it with its splits' summed gain.
    /// Its scores are 0 until [`Self::step`].
    pub fn grow(&mut self, allowed: &[f64], leaves: usize) -> (Tree, f64) {
        let (mut tree, mut gain) = (Tree { nodes: vec![LEAF] }, 0.0);
        let histogram = self.shards.start_tree();
        let first_column = self.tiles.groups.first().zip(histogram.first());
        let sum =
            first_column.map(|(group, cells)| cells[group.lanes[0].cells.clone()].iter().sum());
        self.nodes = vec![(0, sum.unwrap_or_default())];
        let mut open = Vec::new();
        if self.may_split(0) {
            let root = OpenLeaf { node: 0, depth: 0, size: self.shards.size, histogram };
            open.extend(self.candidate(root, allowed));
        }
        for splits in 0..leaves - 1 {
            let most = |a: &usize, b: &usize| open[*a].best.gain.total_cmp(&open[*b].best.gain);
            let Some(best) = (0..open.len()).max_by(most) else { break };
            if open[best].best.gain * (splits as f64) < self.params.min_gain_share * gain {
                break;
            }
            let LeafCandidate { leaf, best } = open.swap_remove(best);
            let (node, left) = (leaf.node, tree.nodes.len() as u32);
            gain += best.gain;
            let goes_on = splits + 2 < leaves && self.may_split(leaf.depth + 1);
            let (test, children) = self.divide(leaf, best, goes_on);
            tree.nodes[node].split = Some(Split { test, left, right: left + 1 });
            tree.nodes.extend([LEAF; 2]);
            open.extend(children.into_iter().filter_map(|child| self.candidate(child, allowed)));
        }
        self.shards.spare.extend(open.into_iter().map(|candidate| candidate.leaf.histogram));
        (tree, gain)
    }

    /// Makes an earlier tree the current one, so that its leaves can be refitted.
    pub fn reassign(&mut self, tree: &Tree) {
        let (splits, ids) = RowSplit::all(self.tiles, tree);
        let sums = self.shards.reassign(&splits);
        self.nodes = ids.into_iter().map(|id| (id, sums[usize::from(id)])).collect();
    }

    /// Moves the current tree's leaves by a Newton step.
    pub fn step(&mut self, tree: &mut Tree) {
        let (scores, mut factors) = (self.scores(tree), [1.0; TILE]);
        for ((node, score), &(id, _)) in tree.nodes.iter_mut().zip(scores).zip(&self.nodes) {
            let change = score - std::mem::replace(&mut node.score, score);
            if node.split.is_none() {
                factors[usize::from(id)] = libm::exp(f64::from(change) * self.unit()) as f32;
            }
        }
        self.shards.advance(&factors);
    }

    /// Each node's new score, from each leaf's hessian and gradient, within the monotone rules.
    fn scores(&self, tree: &Tree) -> Vec<i32> {
        // Each node's hessian, and its score before monotone constraints.
        let unconstrained = |(node, &(_, sum)): (&Node, &(u8, GradientPair))| {
            let sums = self.shards.units.read(sum);
            let hessian = sums.size + self.params.l2;
            (hessian, f64::from(node.score) + STEPS * sums.net() / hessian)
        };
        let mut outputs: Vec<(f64, f64)> =
            tree.nodes.iter().zip(&self.nodes).map(unconstrained).collect();
        let splits = || {
            tree.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.split.as_ref()?)))
        };
        for (at, split) in splits().rev() {
            let ((a, left), (b, right)) =
                (outputs[split.left as usize], outputs[split.right as usize]);
            outputs[at] = (a + b, (a * left + b * right) / (a + b));
        }
        let mut ranges = vec![ValueRange::ANY; outputs.len()];
        for (at, Split { test, left, right }) in splits() {
            let (left, right) = (*left as usize, *right as usize);
            let directions = &self.context.config.directions;
            [ranges[left], ranges[right]] =
                ranges[at].divide(test, directions, [outputs[left].1, outputs[right].1]);
        }
        let limit = Ensemble::SUMMAND_LIMIT;
        let score = |(range, (_, unconstrained)): (ValueRange, (f64, f64))| {
            (range.clamp(unconstrained).round() as i32).clamp(-limit, limit)
        };
        ranges.into_iter().zip(outputs).map(score).collect()
    }

    fn may_split(&self, depth: usize) -> bool {
        self.context.config.options.max_depth.is_none_or(|most| depth < most)
    }

    fn candidate(&mut self, leaf: OpenLeaf, allowed: &[f64]) -> Option<LeafCandidate> {
        let config = self.context.config;
        let constraints = &Constraints {
            splits: config.options.splits.unwrap_or(Splits::Subset),
            min_leaf: self.min_hessian,
            directions: &config.directions,
        };
        let BoostParams { l2, dispersion, new_threshold_weight, .. } = self.params;
        let (units, sum) = (self.shards.units, self.nodes[leaf.node].1);
        let level_weight = new_threshold_weight.sqrt();
        let search = LeafSearch { constraints, units, sum, l2, dispersion, level_weight, allowed };
        let groups = self.tiles.par_groups().zip(&leaf.histogram).zip(&self.edge_weights);
        let partials =
            groups.map(|((group, cells), edge_weights)| search.search(group, cells, edge_weights));
        let found = partials.reduce_with(|mut all, partial| {
            all.merge(partial);
            all
        });
        let Some(best) = found.and_then(|found| found.winner()) else {
            self.shards.spare.push(leaf.histogram);
            return None;
        };
        Some(LeafCandidate { leaf, best })
    }

    /// Divides a leaf between two new nodes. Returns the test and, if the tree `goes_on`, both.
    fn divide(
        &mut self,
        leaf: OpenLeaf,
        best: SplitCandidate,
        goes_on: bool,
    ) -> (Test, Vec<OpenLeaf>) {
        let SplitCandidate { feature, cut, .. } = best;
        let (first, mut children) = (self.nodes.len(), Vec::new());
        let test = match cut {
            Cut::Numbers { high, blank_left } => {
                let rule = Rule::AtMost(self.threshold(feature, high));
                let test =
                    Test { feature: feature as u16, rule, blank_left: blank_left == Some(true) };
                let left_is_larger = self.apply(leaf, &test, goes_on.then_some(&mut children));
                Test { blank_left: blank_left.unwrap_or(left_is_larger), ..test }
            }
            Cut::Groups(groups) => {
                let split = |test: &Test| self.apply(leaf, test, goes_on.then_some(&mut children));
                let (test, swapped) = partition::by_levels(feature, groups, split);
                if swapped {
                    self.nodes.swap(first, first + 1);
                    children.iter_mut().for_each(|child| child.node = 2 * first + 1 - child.node);
                    children.reverse();
                }
                test
            }
            Cut::EachLevel(_) => unreachable!("boosting makes two-way splits"),
        };
        (test, children)
    }

    /// Sends a leaf's rows to two new nodes, and says whether the left one is the larger. Of the
    /// `children`, only the smaller is read; the other's histogram is what remains of the leaf's.
    fn apply(
        &mut self,
        mut leaf: OpenLeaf,
        test: &Test,
        children: Option<&mut Vec<OpenLeaf>>,
    ) -> bool {
        let (tiles, first, (from, sum)) = (self.tiles, self.nodes.len(), self.nodes[leaf.node]);
        let split = RowSplit::new(tiles, test, from, first.div_ceil(2) as u8);
        let feature = usize::from(test.feature);
        let cells = &leaf.histogram[tiles.places[feature].0][tiles.lane(feature).cells.clone()];
        let passing = cells.iter().zip(&split.passes).filter(|&(_, &passes)| passes);
        let left: GradientPair = passing.map(|(cell, _)| cell).sum();
        self.nodes.extend([(from, left), (split.to, sum - left)]);

        let smaller = self.shards.smaller_child(&split);
        let (moved, part) = self.shards.divide(&split, children.is_some().then_some(smaller));
        let sizes = [leaf.size - moved, moved];
        if let Some((children, part)) = children.zip(part) {
            let groups = tiles.par_groups().zip(&mut leaf.histogram).zip(&part);
            groups.for_each(|((group, rest), part)| {
                group.combine(rest, part, GradientPair::sub_assign)
            });
            let mut histograms = [part, leaf.histogram];
            histograms.rotate_left(usize::from(smaller != from));
            let child = |(side, histogram): (usize, LeafHistogram)| OpenLeaf {
                node: first + side,
                depth: leaf.depth + 1,
                size: sizes[side],
                histogram,
            };
            children.extend(histograms.into_iter().enumerate().map(child));
        } else {
            self.shards.spare.push(leaf.histogram);
        }
        sizes[0] > sizes[1]
    }

    /// The threshold above the bin that ends at `high`. It lies between the whole column's
    /// values, not the node's, so that every tree which cuts there shares it.
    fn threshold(&mut self, feature: usize, high: f32) -> f32 {
        let lane = self.tiles.lane(feature);
        let bin = 1 + lane.bins[1..].partition_point(|bin| bin.high < high);
        self.edge_weights[self.tiles.places[feature].0][lane.cells.start + bin] = 1.0;
        between(high, lane.bins.get(bin + 1).map_or(f32::INFINITY, |next| next.low))
    }
}
