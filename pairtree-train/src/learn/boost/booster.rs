//! Gradient boosting of the logistic loss, with leaf-wise trees and integer leaf scores.

use rayon::prelude::*;

use super::BoostContext;
use super::gradients::{GradientPair, Gradients, Target};
use super::leaf_ids::{self, RowSplit};
use super::rows::{self, BoostRows, Histogram};
use super::search::LeafSearch;
use super::tiles::{TILE, TileGroup, Tiles};
use crate::core::{Ensemble, Node, Rule, Scale, Split, Test, Totals, Tree, between};
use crate::learn::candidate::{BestSplit, Constraints, Cut, SplitCandidate};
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
    params: BoostParams,
    rows: BoostRows<'a>,
    /// The leaf id and gradient sum of each node of the current tree.
    nodes: Vec<(u8, GradientPair)>,
    /// The log-odds before any tree.
    bias: f64,
    min_hessian: f64,
    /// For each group, what the gain of each cell's upper edge is scaled by.
    edge_weights: Vec<Vec<f32>>,
}

/// A leaf of the growing tree that may yet be split.
struct OpenLeaf {
    node: usize,
    depth: usize,
    histogram: Histogram,
}

impl<'a> Booster<'a> {
    /// `tiles`, `weights` and `targets` are of the same rows.
    pub fn new(
        context: &'a BoostContext,
        tiles: &'a Tiles,
        weights: Option<&'a [f64]>,
        targets: &[Target],
        params: BoostParams,
    ) -> Self {
        let weighted = |amount: fn(&Target) -> f32| {
            targets.iter().map(|target| f64::from(target.weight * amount(target))).sum::<f64>()
        };
        let prior = (weighted(|target| target.probability) + params.dispersion / 2.0)
            / (weighted(|_| 1.0) + params.dispersion);
        let gradients = Gradients::new(targets, (prior / (1.0 - prior)) as f32);
        let edge_weights =
            |group: &TileGroup| vec![params.new_threshold_weight as f32; group.cells()];
        Self {
            context,
            params,
            rows: BoostRows { tiles, weights, gradients, ids: vec![0; targets.len()] },
            nodes: Vec::new(),
            bias: logit(prior),
            min_hessian: (params.min_leaf * prior * (1.0 - prior)).max(1e-9),
            edge_weights: tiles.groups.iter().map(edge_weights).collect(),
        }
    }

    /// Excludes all but about `kept` of each column's thresholds, at random.
    pub fn thin_thresholds(&mut self, kept: u32, random: &mut fastrand::Rng) {
        for (group, edge_weights) in self.rows.tiles.groups.iter().zip(&mut self.edge_weights) {
            for column in group.columns.iter().filter(|column| !column.nominal) {
                let edges = column.cells.len() as u32;
                edge_weights[column.cells.clone()]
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
        self.rows.gradients.odds(row)
    }

    /// The model that these trees make.
    pub fn assemble(&self, mut trees: Vec<Tree>) -> Ensemble {
        let BoostContext { config, mean_gaps, .. } = self.context;
        trees.resize(trees.len().max(1), Tree { nodes: vec![LEAF] });
        let scale = |unit| Scale::Odds { unit, mean_gaps: *mean_gaps };
        sum::assemble(config, trees, self.bias, self.unit(), scale)
    }

    /// The same, with the training rows counted in each node.
    pub fn finish(&self, mut trees: Vec<Tree>) -> Ensemble {
        trees.resize(trees.len().max(1), Tree { nodes: vec![LEAF] });
        rows::count_rows(&self.context.examples, &self.context.tiles, &mut trees);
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
        self.rows.start_tree();
        let histogram = self.rows.histogram(0);
        // Each row is in one bin of any column.
        let first_column = self.rows.tiles.groups.first().zip(histogram.first());
        let sum = first_column.map(|(group, it)| it[group.columns[0].cells.clone()].iter().sum());
        self.nodes = vec![(0, sum.unwrap_or_default())];
        let root = OpenLeaf { node: 0, depth: 0, histogram };
        let mut open = Vec::from_iter(self.best_split(root, allowed));
        for splits in 0..leaves - 1 {
            let most = |a: &usize, b: &usize| open[*a].1.gain.total_cmp(&open[*b].1.gain);
            let Some(best) = (0..open.len()).max_by(most) else { break };
            let (leaf, best) = open.swap_remove(best);
            if best.gain * (splits as f64) < self.params.min_gain_share * gain {
                break;
            }
            gain += best.gain;
            let (test, left) = (self.divide(&leaf, best), tree.nodes.len() as u32);
            tree.nodes[leaf.node].split = Some(Split { test, left, right: left + 1 });
            tree.nodes.extend([LEAF; 2]);
            if splits + 2 < leaves && self.may_split(leaf.depth + 1) {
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
        let (scores, mut factors) = (self.scores(tree), [1.0; TILE]);
        for ((node, score), &(id, _)) in tree.nodes.iter_mut().zip(scores).zip(&self.nodes) {
            let change = score - std::mem::replace(&mut node.score, score);
            if node.split.is_none() {
                factors[usize::from(id)] = libm::exp(f64::from(change) * self.unit()) as f32;
            }
        }
        self.rows.gradients.advance(&self.rows.ids, &factors);
    }

    /// Each node's new score, by a Newton step and within the monotone rules.
    fn scores(&self, tree: &Tree) -> Vec<i32> {
        // Each node's hessian, and its score before monotone constraints.
        let unconstrained = |(node, &(_, sum)): (&Node, &(u8, GradientPair))| {
            let sums = self.rows.gradients.units.read(sum);
            let hessian = sums.size + self.params.l2;
            (hessian, f64::from(node.score) + STEPS * sums.net() / hessian)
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

    fn best_split(&self, leaf: OpenLeaf, allowed: &[f64]) -> Option<(OpenLeaf, SplitCandidate)> {
        let config = self.context.config;
        let constraints = &Constraints {
            splits: config.options.splits.unwrap_or(Splits::Subset),
            min_leaf: self.min_hessian,
            directions: &config.directions,
        };
        let BoostParams { l2, dispersion, new_threshold_weight, .. } = self.params;
        let (units, sum) = (self.rows.gradients.units, self.nodes[leaf.node].1);
        let level_weight = new_threshold_weight.sqrt();
        let search = LeafSearch { constraints, units, sum, l2, dispersion, level_weight, allowed };
        let groups = self.rows.tiles.par_groups().zip(&leaf.histogram).zip(&self.edge_weights);
        let partials =
            groups.map(|((group, cells), edge_weights)| search.search(group, cells, edge_weights));
        let best = partials.reduce_with(BestSplit::merge)?.winner()?;
        self.may_split(leaf.depth).then_some((leaf, best))
    }

    /// Divides a leaf between two new nodes, and returns the test.
    fn divide(&mut self, leaf: &OpenLeaf, best: SplitCandidate) -> Test {
        let SplitCandidate { feature, cut, .. } = best;
        match cut {
            Cut::Numbers { high, blank_left } => {
                let rule = Rule::AtMost(self.threshold(feature, high));
                let test =
                    Test { feature: feature as u16, rule, blank_left: blank_left == Some(true) };
                self.apply(leaf, &test);
                Test { blank_left: blank_left.unwrap_or_else(|| self.left_is_larger()), ..test }
            }
            Cut::Groups(groups) => {
                let (test, swapped) = partition::by_levels(feature, groups, |test| {
                    self.apply(leaf, test);
                    self.left_is_larger()
                });
                let left = self.nodes.len() - 2;
                self.nodes[left..].rotate_left(swapped.into());
                test
            }
            Cut::EachLevel(_) => unreachable!("boosting makes two-way splits"),
        }
    }

    /// Sends a leaf's rows to two new nodes.
    fn apply(&mut self, leaf: &OpenLeaf, test: &Test) {
        let (tiles, (from, sum)) = (self.rows.tiles, self.nodes[leaf.node]);
        let (feature, to) = (usize::from(test.feature), self.nodes.len().div_ceil(2) as u8);
        let split = RowSplit::new(tiles, test, from, to);
        let cells = &leaf.histogram[tiles.places[feature].0][tiles.column(feature).cells.clone()];
        let passing = cells.iter().zip(&split.passes).filter(|&(_, &passes)| passes);
        let left: GradientPair = passing.map(|(cell, _)| cell).sum();
        self.nodes.extend([(from, left), (to, sum - left)]);
        self.rows.divide(&[split]);
    }

    /// The leaf ids of the latest split's children.
    fn latest_ids(&self) -> [u8; 2] {
        [2, 1].map(|back| self.nodes[self.nodes.len() - back].0)
    }

    fn left_is_larger(&self) -> bool {
        let [left, right] = self.latest_ids().map(|id| self.rows.size(id));
        left > right
    }

    /// The children of the leaf just divided. Only the smaller is read; the other's histogram is
    /// what remains of the leaf's.
    fn children(&self, leaf: OpenLeaf) -> impl Iterator<Item = OpenLeaf> {
        let [left, right] = self.latest_ids().map(|id| leaf_ids::count(&self.rows.ids, id));
        let smaller = usize::from(right < left);
        let part = self.rows.histogram(self.latest_ids()[smaller]);
        let mut histograms = [self.rows.combine(leaf.histogram, &part, |a, b| a - b), part];
        histograms.rotate_left(1 - smaller);
        let (nodes, depth) = (self.nodes.len() - 2.., leaf.depth + 1);
        nodes.zip(histograms).map(move |(node, histogram)| OpenLeaf { node, depth, histogram })
    }

    /// The threshold above the bin that ends at `high`. It lies between the whole column's
    /// values, not the node's, so that every tree which cuts there shares it.
    fn threshold(&mut self, feature: usize, high: f32) -> f32 {
        let column = self.rows.tiles.column(feature);
        let bin = 1 + column.bins[1..].partition_point(|bin| bin.high < high);
        self.edge_weights[self.rows.tiles.places[feature].0][column.cells.start + bin] = 1.0;
        between(high, column.bins.get(bin + 1).map_or(f32::INFINITY, |next| next.low))
    }
}
