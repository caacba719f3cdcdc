//! Learns a forest: the mean of trees that each see a sample of the rows, and at each node half
//! of the features.

use rayon::prelude::*;

use super::folds::Fold;
use super::options::Criterion;
use super::tree::{GrowParams, StopRule, TreeContext, UnprunedTree, node_values};
use super::tuning::{self, CandidateSetting};
use super::validator::Validator;
use super::{ENSEMBLE_FOLDS, Fitted, largest_that, logit, sum};
use crate::Result;
use crate::core::{Ensemble, Scale, Tree};

const TREES: usize = 32;

/// The share of the rows that each tree sees: as many as a bootstrap sample has distinct.
const SAMPLE: f64 = 0.632;

/// The most values tried for each stopping rule.
const RULES_TRIED: (usize, usize) = (7, 2);

/// Unpruned trees, each with its nodes' values: mean savings, or log-odds in a per-row model.
struct Forest<'a> {
    context: &'a TreeContext<'a>,
    trees: Vec<(UnprunedTree, Vec<f64>)>,
}

pub(super) fn learn(context: &TreeContext, allowed: &[f64]) -> Result<Fitted> {
    let TreeContext { config, examples, progress, .. } = context;
    let setting = |&criterion: &Criterion| {
        let rules = context.grid(criterion).thinned(RULES_TRIED);
        CandidateSetting { criterion, cost_penalty: 0.0, rules }
    };
    let candidates: Vec<_> = config.criteria.iter().map(setting).collect();
    let rows_grown = (SAMPLE * (tree_count(context) * examples.len()) as f64) as usize;
    let grow = |setting: &CandidateSetting, stop, positions: &[u32]| {
        Forest::grow(context, GrowParams { allowed, ..context.params(setting, stop) }, positions)
    };
    let cell_costs = |setting: &CandidateSetting, fold: Fold| {
        let forest = grow(setting, setting.rules.loosest(), &fold.training)?;
        let validator = Validator::new(config, examples, &fold.validation);
        setting.rules.cells().map(|stop| validator.cost(&forest.prune(stop).0)).collect()
    };
    let (setting, stop, mut training) =
        tuning::choose(context, &candidates, ENSEMBLE_FOLDS, rows_grown, cell_costs)?;

    progress.begin("Growing", Some(rows_grown as u64));
    let (mut ensemble, splits) = grow(setting, stop, &examples.positions())?.prune(stop);
    ensemble.trees.par_iter_mut().for_each(|tree| sum::count_all_rows(tree, examples));
    training.splits = splits as u64;
    training.settings.push(("trees".into(), ensemble.trees.len().to_string()));
    Ok(Fitted { ensemble, training, notices: Vec::new() })
}

fn tree_count(context: &TreeContext) -> usize {
    context.config.options.trees.unwrap_or(TREES)
}

impl<'a> Forest<'a> {
    fn grow(context: &'a TreeContext, params: GrowParams, positions: &[u32]) -> Result<Self> {
        let count = tree_count(context);
        let mut seeds = fastrand::Rng::with_seed(context.config.seed);
        let seeds: Vec<u64> = (0..count).map(|_| seeds.u64(..)).collect();
        let trees = super::run_jobs(positions.len(), count, |index| {
            let mut random = fastrand::Rng::with_seed(seeds[index]);
            let mut sample: Vec<u32> =
                positions.iter().copied().filter(|_| random.f64() < SAMPLE).collect();
            if sample.is_empty() {
                sample = positions.to_vec();
            }
            let grown =
                context.grow(GrowParams { sampling: Some(random.u64(..)), ..params }, sample)?;
            let mut values = node_values(&grown, &context.examples, context.config);
            if context.config.is_per_row() {
                values.iter_mut().for_each(|value| *value = logit(*value));
            }
            Ok((grown, values))
        })?;
        Ok(Self { context, trees })
    }

    /// Prunes the trees by this rule and keeps as many as fit. Also returns their number of splits.
    fn prune(&self, stop: StopRule) -> (Ensemble, usize) {
        let cut = |(grown, _): &(UnprunedTree, Vec<f64>)| {
            grown.splits(|_, split| stop.allows(split.meets))
        };
        let mut splits: Vec<Vec<usize>> = self.trees.par_iter().map(cut).collect();
        let config = self.context.config;
        if config.options.max_bytes.is_some() {
            let fitting =
                largest_that(splits.len(), |count| config.fits(&self.average(&splits[..count])));
            splits.truncate(fitting.max(1));
            if fitting == 0 {
                // Splits come in preorder, so the first few are a tree too.
                let kept = largest_that(splits[0].len(), |kept| {
                    config.fits(&self.average(&[splits[0][..kept].to_vec()]))
                });
                splits[0].truncate(kept);
            }
        }
        let kept = self.trees.iter().zip(&splits);
        let count = kept.map(|((grown, _), splits)| grown.learned(splits).count()).sum();
        (self.average(&splits), count)
    }

    /// The mean of the first trees, each pruned to its list of splits.
    fn average(&self, splits: &[Vec<usize>]) -> Ensemble {
        let members = || self.trees.iter().zip(splits);
        let count = splits.len() as f64;
        let bias = members().map(|((_, values), _)| values[0]).sum::<f64>() / count;
        let offsets = members().flat_map(|((grown, values), splits)| {
            splits
                .iter()
                .flat_map(|&at| grown.children(at))
                .map(|at| (values[at] - values[0]).abs())
        });
        // The floor keeps the bias within an integer's range.
        let step = offsets.fold((bias.abs() / 1e3).max(1e-30), f64::max)
            / f64::from(Ensemble::SUMMAND_LIMIT);
        let prune = |((grown, values), splits): (&(UnprunedTree, Vec<f64>), &Vec<usize>)| {
            grown.prune_to(splits, |at| ((values[at] - values[0]) / step).round() as i32)
        };
        let mut trees: Vec<Tree> = members().map(prune).collect();
        // A tree without splits adds nothing to the bias; one is kept if there is no other.
        trees.sort_by_key(|tree| tree.nodes.len() == 1);
        trees.truncate(trees.partition_point(|tree| tree.nodes.len() > 1).max(1));
        sum::assemble(self.context.config, trees, bias, step / count, |unit| Scale::Gain { unit })
    }
}
