//! Learns a forest: the mean of trees that each see a sample of the rows, and at each node half
//! of the features.

use rayon::prelude::*;

use super::folds::Folds;
use super::judge::Judge;
use super::options::Criterion;
use super::tree::{Grown, Growth, Nursery, Rules, Stop, node_values};
use super::tuning::{self, Entrant};
use super::{ENSEMBLE_FOLDS, Fitted, largest_that, logit, sum};
use crate::Result;
use crate::core::{Ensemble, Scale, Training, Tree};

const TREES: usize = 32;

/// The share of the rows that each tree sees: as many as a bootstrap sample has distinct.
const SAMPLE: f64 = 0.632;

/// The most values tried for each stopping rule.
const RULES_TRIED: (usize, usize) = (7, 2);

/// Grown trees, each with its nodes' values: mean savings, or log-odds in a per-row model.
struct Stand<'a> {
    nursery: &'a Nursery<'a>,
    trees: Vec<(Grown, Vec<f64>)>,
}

pub(super) fn learn(nursery: &Nursery, allowed: &[f64]) -> Result<Fitted> {
    let Nursery { plan, examples, progress, .. } = nursery;
    let entrant = |&criterion: &Criterion| {
        let rules = Rules::new(criterion, plan, examples.evidence(), examples.inflation)
            .thinned(RULES_TRIED);
        Entrant { criterion, thrift: 0.0, rules }
    };
    let entrants: Vec<Entrant> = plan.criteria.iter().map(entrant).collect();
    let count = plan.options.trees.unwrap_or(TREES);
    let rows_grown = SAMPLE * (count * examples.len()) as f64;

    let cell_costs = |entrant: &Entrant, folds: &Folds, index: usize| {
        let fold = folds.fold(index);
        let stand = Stand::grow(
            nursery,
            entrant.criterion,
            entrant.rules.loosest(),
            allowed,
            count,
            &fold.training,
        )?;
        let judge = Judge::new(plan, examples, fold.validation);
        entrant.rules.cells().map(|stop| judge.cost(&stand.harvest(stop).0)).collect()
    };
    let choice = tuning::choose(nursery, &entrants, ENSEMBLE_FOLDS, rows_grown, cell_costs)?;

    progress.begin("Growing", Some(rows_grown as u64));
    let stand = Stand::grow(
        nursery,
        choice.entrant.criterion,
        choice.stop,
        allowed,
        count,
        &examples.positions(),
    )?;
    let (mut ensemble, splits) = stand.harvest(choice.stop);
    ensemble.trees.par_iter_mut().for_each(|tree| sum::count_all_rows(tree, examples));
    let mut training = Training { splits: splits as u64, ..choice.training };
    training.settings.push(("trees".into(), ensemble.trees.len().to_string()));
    Ok(Fitted { ensemble, training, notices: Vec::new() })
}

impl<'a> Stand<'a> {
    fn grow(
        nursery: &'a Nursery,
        criterion: Criterion,
        stop: Stop,
        allowed: &[f64],
        count: usize,
        positions: &[u32],
    ) -> Result<Self> {
        let mut seeds = fastrand::Rng::with_seed(nursery.plan.seed);
        let seeds: Vec<u64> = (0..count).map(|_| seeds.u64(..)).collect();
        let trees = super::map_sparingly(positions.len(), count, |index| {
            let mut random = fastrand::Rng::with_seed(seeds[index]);
            let mut sample: Vec<u32> =
                positions.iter().copied().filter(|_| random.f64() < SAMPLE).collect();
            if sample.is_empty() {
                sample = positions.to_vec();
            }
            let growth = Growth { allowed, sampling: Some(random.u64(..)), ..nursery.growth(stop) };
            let grown = nursery.grow(criterion, growth, sample)?;
            let mut values = node_values(&grown, &nursery.examples, nursery.plan);
            if nursery.plan.is_per_row() {
                values.iter_mut().for_each(|value| *value = logit(*value));
            }
            Ok((grown, values))
        })?;
        Ok(Self { nursery, trees })
    }

    /// As many of the trees as fit when cut back by these rules, and their splits as learned.
    fn harvest(&self, stop: Stop) -> (Ensemble, usize) {
        let cut = |(grown, _): &(Grown, Vec<f64>)| grown.forks(|_, fork| stop.allows(fork.meets));
        let mut forks: Vec<Vec<usize>> = self.trees.par_iter().map(cut).collect();
        let plan = self.nursery.plan;
        if plan.options.max_bytes.is_some() {
            let fitting =
                largest_that(forks.len(), |count| plan.fits(&self.average(&forks[..count])));
            forks.truncate(fitting.max(1));
            if fitting == 0 {
                // Forks come in preorder, so the first few are a tree too.
                let kept = largest_that(forks[0].len(), |kept| {
                    plan.fits(&self.average(&[forks[0][..kept].to_vec()]))
                });
                forks[0].truncate(kept);
            }
        }
        let splits =
            self.trees.iter().zip(&forks).map(|((grown, _), forks)| grown.learned_splits(forks));
        (self.average(&forks), splits.sum())
    }

    /// The mean of the first trees, each cut back to its list of forks.
    fn average(&self, forks: &[Vec<usize>]) -> Ensemble {
        let members = || self.trees.iter().zip(forks);
        let count = forks.len() as f64;
        let bias = members().map(|((_, values), _)| values[0]).sum::<f64>() / count;
        let offsets = members().flat_map(|((grown, values), forks)| {
            forks.iter().flat_map(|&at| grown.children(at)).map(|at| (values[at] - values[0]).abs())
        });
        // The floor keeps the bias within an integer's range.
        let step = offsets.fold((bias.abs() / 1e3).max(1e-30), f64::max)
            / f64::from(Ensemble::SUMMAND_LIMIT);
        let prune = |((grown, values), forks): (&(Grown, Vec<f64>), &Vec<usize>)| {
            grown.prune_to(forks, |at| ((values[at] - values[0]) / step).round() as i32)
        };
        let mut trees: Vec<Tree> = members().map(prune).collect();
        // A tree without splits adds nothing to the bias; one is kept if there is no other.
        trees.sort_by_key(|tree| tree.nodes.len() == 1);
        trees.truncate(trees.partition_point(|tree| tree.nodes.len() > 1).max(1));
        sum::assemble(self.nursery.plan, trees, bias, step / count, |unit| Scale::Gain { unit })
    }
}
