//! Searches for a cheap tree of a given size: grows several, improves each, and keeps the best.

use rayon::prelude::*;

use super::encode::fits;
use super::grow::GiniGrower;
use super::levels::RankedLevels;
use super::prune::BestPrunings;
use super::refine::refined;
use super::sample::Sample;
use super::split::MOST_BINS;
use super::subtree::Subtree;
use crate::Result;
use crate::core::{Kind, Rows, Silent};
use crate::learn::config::Config;
use crate::learn::optimal::{self, BinnedFeature, TreeLimits, TreeProblem};
use crate::learn::options::{Criterion, LearnOptions, Splits};
use crate::learn::prices;

/// A tree is grown to this many times the leaves that it will keep, and at least `MIN_GROWN`.
const GROWTH: usize = 3;
const MIN_GROWN: usize = 32;

/// After the first tree, only so many of the features that it found most useful are searched.
const USEFUL_FEATURES: usize = 36;

/// The rows and the bins of a look-ahead, and its features at depth 2 and 3.
const LOOK_AHEAD_ROWS: usize = 4096;
const LOOK_AHEAD_BINS: usize = 12;
const LOOK_AHEAD_FEATURES: [usize; 2] = [16, 8];

/// The rows on which a criterion grows its tree, and that tree's depth.
const CRITERION_ROWS: usize = 8192;
const CRITERION_DEPTH: usize = 7;

/// How much work a search does.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct SearchEffort {
    rows: usize,
    bins: usize,
    /// The most times that a tree is grown, pruned and refined.
    rounds: usize,
}

impl SearchEffort {
    /// For a fold's tree.
    pub const QUICK: Self = Self { rows: 1 << 13, bins: 63, rounds: 1 };
    /// For the model.
    pub const FULL: Self = Self { rows: 1 << 15, bins: MOST_BINS - 1, rounds: 3 };
}

/// A way to grow the tree that a search then improves.
#[derive(Clone, Copy)]
enum Start {
    /// By Gini impurity, with this cost penalty.
    Gini(f64),
    /// From the optimal tree of this depth, which sees features that only matter together.
    LookAhead(usize),
    /// By one of the criteria of `--criterion`.
    Criterion(Criterion),
}

/// A tree for some rows, of at most `leaves` leaves, that fits in `--max-bytes`.
pub(super) fn search(
    all: &Sample,
    rows: &[u32],
    leaves: usize,
    effort: SearchEffort,
) -> Result<Subtree> {
    let ranked = RankedLevels::all_of(all, rows);
    let sample = &all.draw(rows, effort.rows, &ranked);
    let columns = sample.binned(&Vec::from_iter(0..sample.table.features.len()), effort.bins);
    let mut columns = Vec::from_iter(&columns);
    let mut trees = candidates(sample, &columns, leaves, effort)?;
    for tree in &mut trees {
        ranked.iter().for_each(|levels| levels.restore(tree));
    }
    // One long list of levels can use up the bytes of many splits.
    if !ranked.is_empty() && trees.iter().any(|tree| !fits(tree, sample)) {
        columns.retain(|column| ranked.iter().all(|levels| levels.feature != column.feature));
        trees.extend(candidates(sample, &columns, leaves, effort)?);
    }
    Ok(cheapest(trees.iter().map(|tree| pruned_to_fit(tree, sample))))
}

/// An improved tree from each start.
fn candidates(
    sample: &Sample,
    columns: &[&BinnedFeature],
    leaves: usize,
    effort: SearchEffort,
) -> Result<Vec<Subtree>> {
    let grown_leaves = (GROWTH * leaves).max(MIN_GROWN);
    let greedy =
        GiniGrower { sample, columns, cost_penalty: 0.0 }.grow(Subtree::default(), grown_leaves);
    let ranked = ranked_features(&greedy, sample, columns);
    let useful = &ranked[..ranked.len().min(USEFUL_FEATURES.max(leaves))];
    let is_kept = |column: &&&BinnedFeature| {
        useful.contains(&column.feature) || sample.table.prices.is_some()
    };
    let columns = &Vec::from_iter(columns.iter().filter(is_kept).copied());

    let pruned =
        |tree: &Subtree, leaves| BestPrunings::new(tree, leaves, sample.tolerance()).within(leaves);
    let improve = |start: Start| -> Result<Subtree> {
        let cost_penalty = if let Start::Gini(penalty) = start { penalty } else { 0.0 };
        let grower = GiniGrower { sample, columns, cost_penalty };
        let mut grown = match start {
            Start::Gini(0.0) => greedy.clone(),
            Start::Gini(_) => grower.grow(Subtree::default(), grown_leaves),
            Start::LookAhead(depth) => {
                grower.grow(look_ahead(sample, useful, depth)?, grown_leaves)
            }
            Start::Criterion(criterion) => by_criterion(sample, useful, criterion)?.fitted(sample),
        };
        let mut best = grown.leaf();
        for round in 0..effort.rounds {
            if round > 0 {
                grown = grower.grow(best.clone(), grown_leaves);
            }
            if effort == SearchEffort::FULL {
                // Pruning in two steps lets the splits settle before the last choice among them.
                grown = refined(pruned(&grown, leaves * 3 / 2), sample, columns);
            }
            let pruned = pruned(&grown, leaves);
            let before = best.cost();
            best = cheapest([best, refined(pruned.clone(), sample, columns), pruned]);
            if best.cost() >= before - sample.tolerance() {
                break;
            }
        }
        Ok(best)
    };
    starts(sample, effort).into_par_iter().map(improve).collect()
}

fn starts(sample: &Sample, effort: SearchEffort) -> Vec<Start> {
    let config = sample.config;
    if !config.options.criterion.is_empty() {
        return config.criteria.iter().copied().map(Start::Criterion).collect();
    }
    let penalties =
        if prices::any_priced(&sample.table) { &prices::COST_PENALTIES[..] } else { &[0.0] };
    let mut starts = Vec::from_iter(penalties.iter().copied().map(Start::Gini));
    starts.push(Start::LookAhead(2));
    if effort == SearchEffort::FULL {
        starts.push(Start::LookAhead(3));
        if sample.targets.costs.len() == 2 {
            starts.push(Start::Criterion(Criterion::Pair));
        }
    }
    starts
}

/// Of equals, the first.
fn cheapest(trees: impl IntoIterator<Item = Subtree>) -> Subtree {
    trees.into_iter().min_by(|a, b| a.cost().total_cmp(&b.cost())).unwrap_or_default()
}

/// The cheapest pruning that fits in `--max-bytes`.
pub(super) fn pruned_to_fit(tree: &Subtree, sample: &Sample) -> Subtree {
    let prunings = BestPrunings::new(tree, tree.leaves(), sample.tolerance());
    let splits = crate::learn::largest_that(tree.leaves() - 1, |splits| {
        fits(&prunings.within(splits + 1), sample)
    });
    prunings.within(splits + 1)
}

/// The columns' features, those first whose splits in a large tree have the most to save.
fn ranked_features(tree: &Subtree, sample: &Sample, columns: &[&BinnedFeature]) -> Vec<usize> {
    let mut savings = vec![0.0; sample.table.features.len()];
    for node in tree.nodes() {
        if let Some((test, _)) = node.split.as_deref() {
            savings[usize::from(test.feature)] +=
                (node.leaf_cost - node.cost()).max(0.0) + sample.tolerance();
        }
    }
    let mut ranked = Vec::from_iter(columns.iter().map(|column| column.feature));
    ranked.sort_by(|&a, &b| f64::total_cmp(&savings[b], &savings[a]));
    ranked
}

/// The optimal tree on a few rows, features and bins.
fn look_ahead(sample: &Sample, features: &[usize], depth: usize) -> Result<Subtree> {
    let small = sample.draw(&sample.rows(), LOOK_AHEAD_ROWS, &[]);
    let columns = small
        .binned(&features[..features.len().min(LOOK_AHEAD_FEATURES[depth - 2])], LOOK_AHEAD_BINS);
    let problem = TreeProblem {
        columns: &Vec::from_iter(&columns),
        rows: &small.rows(),
        costs: &small.targets.costs,
        weights: &small.weights(),
    };
    let level_groups = sample.config.options.splits != Some(Splits::OneVsRest);
    let depth = depth.min(sample.max_depth());
    let limits = TreeLimits { depth, leaves: usize::MAX, min_leaf: None, level_groups };
    Ok(Subtree::from(optimal::solve(&problem, &limits, &|| false)?.tree).fitted(sample))
}

/// The tree that a criterion grows on the targets, with no stopping rule but its depth.
fn by_criterion(sample: &Sample, features: &[usize], criterion: Criterion) -> Result<Subtree> {
    let (small, given) = (sample.draw(&sample.rows(), CRITERION_ROWS, &[]), sample.config.options);
    let is_pair = [Criterion::Pair, Criterion::SignedPair].map(|it| it == criterion);
    let options = LearnOptions {
        criterion: vec![criterion],
        splits: given.splits.or(Some(Splits::Subset)),
        max_prob: is_pair[0].then_some(1.0),
        min_z2: is_pair[1].then_some(0.0),
        min_gain: (is_pair == [false; 2]).then_some(0.0),
        min_samples: Some((2.0 * small.min_leaf) as u64),
        max_depth: Some(sample.max_depth().min(CRITERION_DEPTH)),
        ..LearnOptions::default()
    };
    let mut rows =
        Rows { costs: Some(small.targets.costs), prices: None, ..small.table.into_owned() };
    for (feature, values) in rows.features.iter_mut().enumerate() {
        if !features.contains(&feature) {
            values.fill(f32::NAN);
        }
    }
    let mut schema = sample.config.schema.clone();
    for (feature, _) in schema.features.iter_mut().zip(&sample.is_nominal).filter(|it| !it.1) {
        feature.kind = Kind::Numeric;
    }
    let config =
        Config { directions: sample.config.directions.clone(), ..Config::new(&options, &schema)? };
    let fitted = crate::learn::learn(&rows, &config, &Silent)?;
    Ok(Subtree::of(&fitted.ensemble.trees[0], 0))
}
