//! Adds trees until they stop paying or the blob is full.

use super::objective::Objective;
use crate::Result;
use crate::core::{Ensemble, Node, Progress, Scale, Split, Tree};
use crate::learn::booster::{BoostParams, Booster, Column, Inputs, LEAF, Loss, Target, Tiles};
use crate::learn::config::Config;
use crate::learn::folds::InnerFolds;
use crate::learn::{Splits, stats, sum};

/// A leaf's score for a Newton step of 1, so that the largest step is [`Ensemble::SUMMAND_LIMIT`].
const STEPS: i32 = 128;

/// The most leaves in a tree, unless the options say: in plain boosting, in a student that has at
/// most `FEW_BYTES`, where small trees fit more for each byte, and in any other student.
const LEAVES: [usize; 3] = [8, 6, 12];
const FEW_BYTES: usize = 8192;

/// Plain boosting's learning rate, and its L2 penalty and minimum leaf size on a table of at least
/// `FULL_SIZE` observations.
pub(super) const LEARNING_RATE: f64 = 0.1;
const L2: f64 = 50.0;
const MIN_LEAF: f64 = 20.0;
const FULL_SIZE: f64 = 20_000.0;

/// A student ends at this many trees for each sum, or when a tree's mean gain a split is below this
/// share of the summed hessians.
const STUDENT_TREES: usize = 400;
const LEAST_GAIN: f64 = 6e-6;

/// The share of a Newton step that a student takes. Refits take the rest, once other trees have
/// had their turn.
const STUDENT_STEP: f64 = 0.7;

/// The refits of a finished student.
const FINAL_REFITS: usize = 2;

/// About the most bytes that a split takes, the table of a feature's levels aside.
const SPLIT_BYTES: usize = 8;

/// Trees that test [`Column`]s. With several sums, tree `i` belongs to sum `i % biases.len()`.
#[derive(Clone)]
pub(super) struct TreeSum {
    pub trees: Vec<Tree>,
    pub biases: Vec<f64>,
    /// What one step of a score adds to a prediction.
    pub unit: f64,
    /// What a prediction of 1 means.
    pub scale: Scale,
}

/// The rows, targets and hyperparameters of one fit.
pub(super) struct Plan<'a> {
    config: &'a Config<'a>,
    rows: Vec<u32>,
    /// Its targets are those of `rows`.
    objective: Objective,
    params: BoostParams,
    /// For each sum.
    most_trees: usize,
    /// The mean gain a split below which a tree is left out.
    least_gain: f64,
    /// Whether all leaves are fitted again at each of the [`stages`], and at the end.
    refits: bool,
}

pub(super) fn leaves(config: &Config) -> usize {
    let [plain, small, large] = LEAVES;
    config.options.leaves.unwrap_or(match (config.options.trees, config.options.max_bytes) {
        (Some(_), _) => plain,
        (None, Some(..=FEW_BYTES)) => small,
        (None, _) => large,
    })
}

/// The numbers of trees in each sum at which a growing model is measured.
pub(super) fn stages() -> impl Iterator<Item = usize> {
    std::iter::successors(Some(2), |&trees: &usize| Some(trees + trees.div_ceil(2)))
}

impl<'a> Plan<'a> {
    /// Small, regularised steps, for the noisy outcomes themselves.
    pub fn plain(inputs: &Inputs<'a>, observed: &Objective, rows: &[u32]) -> Self {
        let (config, options) = (inputs.config, inputs.config.options);
        let pick = |all: &Vec<Target>| rows.iter().map(|&row| all[row as usize]).collect();
        let objective =
            Objective { targets: observed.targets.iter().map(pick).collect(), ..*observed };
        let weights = Vec::from_iter(rows.iter().map(|&row| inputs.weight(row as usize)));
        let share = (weights.iter().sum::<f64>() / FULL_SIZE).min(1.0);
        let dispersion = if objective.loss == Loss::Logistic {
            dispersion(&objective.targets[0], &weights)
        } else {
            1.0
        };
        let params = BoostParams {
            loss: objective.loss,
            learning_rate: options.learning_rate.unwrap_or(LEARNING_RATE),
            steps: STEPS,
            max_depth: options.max_depth.unwrap_or(usize::MAX),
            splits: options.splits.unwrap_or(Splits::Subset),
            thresholds_tried: usize::MAX,
            l2: L2 * dispersion * share,
            min_leaf: inputs.min_leaf().unwrap_or(MIN_LEAF * share.sqrt()),
            new_threshold_weight: 1.0,
            min_gain_share: 0.0,
            dispersion,
        };
        Self {
            config,
            rows: rows.to_vec(),
            objective,
            params,
            most_trees: options.trees.unwrap_or(1),
            least_gain: 0.0,
            refits: false,
        }
    }

    /// Large steps, for a teacher's predictions on about `most` of the training rows of `folds` and
    /// of the synthetic rows that started from them.
    pub fn student(
        inputs: &Inputs<'a>,
        taught: Objective,
        folds: &InnerFolds,
        most: usize,
    ) -> Self {
        let all = Vec::from_iter(
            (0..inputs.len()).filter(|&row| folds.of(inputs.original(row)) < folds.count()),
        );
        let hessian = |row: usize| {
            let Target { value, weight } = taught.targets[0][row];
            f64::from(
                weight * if taught.loss == Loss::Logistic { value * (1.0 - value) } else { 1.0 },
            )
        };
        // Rows are sampled mostly by their hessians: those that are nearly certain say little.
        let mean = stats::mean(all.iter().map(|&row| (hessian(row), 1.0))).max(f64::MIN_POSITIVE);
        let share = |row: usize| match all.len() > most {
            true => (most as f64 / all.len() as f64 * (0.3 + 0.7 * hessian(row) / mean)).min(1.0),
            false => 1.0,
        };
        let mut random = fastrand::Rng::with_seed(inputs.config.seed);
        let rows = Vec::from_iter(all.iter().copied().filter(|&row| random.f64() < share(row)));
        let size: f64 = all.iter().map(|&row| f64::from(taught.targets[0][row].weight)).sum();
        // The sample's weights then add up to its number of rows.
        let scale = rows.len() as f64 / size.max(f64::MIN_POSITIVE);
        let target = |all: &[Target], row: usize| Target {
            weight: (f64::from(all[row].weight) * scale / share(row)) as f32,
            ..all[row]
        };
        let targets =
            taught.targets.iter().map(|all| rows.iter().map(|&row| target(all, row)).collect());
        let objective = Objective { targets: targets.collect(), ..taught };

        let (plain, thousands) = (Self::plain(inputs, &taught, &[]), rows.len() as f64 / 1000.0);
        let real_rows = folds.training().map(|row| inputs.weight(row)).sum::<f64>();
        let params = BoostParams {
            learning_rate: 1.0,
            l2: (thousands / 2.0).clamp(1e-3, 8.0),
            min_leaf: inputs
                .min_leaf()
                .map_or(thousands.min(5.0), |least| least * rows.len() as f64 / real_rows),
            thresholds_tried: usize::MAX,
            // A split takes 4 bytes, and a new threshold as many again.
            new_threshold_weight: 0.6,
            min_gain_share: 0.7,
            dispersion: 0.02,
            ..plain.params
        };
        let least_gain = LEAST_GAIN * mean * scale * all.len() as f64;
        let rows = rows.into_iter().map(|row| row as u32).collect();
        Self {
            rows,
            objective,
            params,
            most_trees: STUDENT_TREES,
            least_gain,
            refits: true,
            ..plain
        }
    }

    /// Each column's summed gain in a few trees.
    pub fn gains(&self, columns: &[&Column]) -> Vec<f64> {
        let (tiles, mut gains) = (Tiles::new(columns, &self.rows), vec![0.0; columns.len()]);
        let params = BoostParams {
            learning_rate: 0.5,
            thresholds_tried: 16,
            new_threshold_weight: 1.0,
            min_gain_share: 0.0,
            ..self.params
        };
        for targets in &self.objective.targets {
            let mut booster = Booster::new(&tiles, targets, params);
            for _ in 0..10 {
                let (mut tree, _) = booster.grow(&vec![1.0; columns.len()], 16);
                booster.step(&mut tree);
            }
            gains.iter_mut().zip(booster.gains).for_each(|(all, own)| *all += own);
        }
        gains
    }

    /// Boosts with at most so many distinct thresholds of each column. `at_stage` sees the model at
    /// each of the [`stages`] that it reaches.
    pub fn grow(
        &self,
        columns: &[&Column],
        most_thresholds: Vec<usize>,
        progress: &dyn Progress,
        mut at_stage: impl FnMut(&TreeSum),
    ) -> Result<TreeSum> {
        let (Self { config, objective, .. }, tiles) = (self, Tiles::new(columns, &self.rows));
        let booster = |targets: &Vec<Target>| {
            let mut booster = Booster::new(&tiles, targets, self.params);
            booster.directions = columns.iter().map(|it| config.directions[it.feature]).collect();
            booster.step_factor = if self.refits { STUDENT_STEP } else { 1.0 };
            booster.thresholds.left.clone_from(&most_thresholds);
            booster
        };
        let mut boosters = Vec::from_iter(objective.targets.iter().map(booster));
        let (biases, count) = (boosters.iter().map(|it| it.bias).collect(), boosters.len());
        let mut sum =
            TreeSum { trees: Vec::new(), biases, unit: boosters[0].unit(), scale: objective.scale };
        let (limit, allowed) = (config.options.max_bytes, vec![1.0; columns.len()]);
        let size = |sum: &TreeSum| config.blob_size(&sum.ensemble(config, columns));

        // The blob is measured only when the splits added since the last time may have filled it.
        let (mut stages, mut room, mut excess) = (stages().peekable(), Some(0), 0);
        for round in 1..=self.most_trees {
            progress.check()?;
            let mut splits = 0;
            for at in 0..count {
                // Each sum may use the thresholds that the one before has paid for.
                boosters[at].thresholds = boosters[(at + count - 1) % count].thresholds.clone();
                let (mut tree, gain) = boosters[at].grow(&allowed, leaves(config));
                if gain <= self.least_gain * tree.splits().count() as f64 {
                    tree.nodes = vec![LEAF];
                } else {
                    boosters[at].step(&mut tree);
                }
                splits += tree.splits().count();
                sum.trees.push(tree);
            }
            room = room.and_then(|room: usize| room.checked_sub(splits * SPLIT_BYTES));
            room = room
                .or_else(|| limit.map_or(Some(usize::MAX), |limit| limit.checked_sub(size(&sum))));
            if splits == 0 || room.is_none() {
                break;
            }
            if stages.next_if_eq(&round).is_some() {
                self.refit(&mut boosters, &mut sum.trees);
                at_stage(&sum);
            }
        }
        loop {
            sum.drop_splits(excess, &mut boosters);
            excess =
                limit.map_or(0, |limit| size(&sum).saturating_sub(limit).div_ceil(2 * SPLIT_BYTES));
            if excess == 0 || sum.trees.is_empty() {
                break;
            }
        }
        (0..FINAL_REFITS).for_each(|_| self.refit(&mut boosters, &mut sum.trees));
        Ok(sum)
    }

    /// Lets each tree's leaves step again, now that later trees have done their part.
    fn refit(&self, boosters: &mut [Booster], trees: &mut [Tree]) {
        let grown =
            trees.iter_mut().enumerate().filter(|(_, tree)| self.refits && tree.nodes.len() > 1);
        for (at, tree) in grown {
            let booster = &mut boosters[at % boosters.len()];
            booster.reassign(tree);
            booster.step(tree);
        }
    }
}

impl TreeSum {
    /// The model without splits.
    pub fn constant(objective: &Objective) -> Self {
        let biases =
            objective.targets.iter().map(|it| objective.loss.constant(it, 1.0).0).collect();
        Self { trees: Vec::new(), biases, unit: 1.0 / f64::from(STEPS), scale: objective.scale }
    }

    /// Undoes the latest `count` splits, and drops the trees at the end that have none.
    fn drop_splits(&mut self, mut count: usize, boosters: &mut [Booster]) {
        while let Some(mut tree) = self.trees.pop_if(|tree| count > 0 || tree.nodes.len() == 1) {
            let (booster, splits) =
                (&mut boosters[self.trees.len() % self.biases.len()], tree.nodes.len() / 2);
            booster.retract(&mut tree);
            if count < splits {
                // Each split added the next two nodes.
                let kept = 2 * (splits - count) + 1;
                tree.nodes.truncate(kept);
                tree.nodes
                    .iter_mut()
                    .for_each(|it| _ = it.split.take_if(|split| split.left as usize >= kept));
                booster.reassign(&tree);
                booster.step(&mut tree);
                self.trees.push(tree);
            }
            count = count.saturating_sub(splits);
        }
    }

    /// Adds trees without splits until each sum has as many as the others, and at least one.
    pub fn fill(&mut self) {
        let len = self.trees.len().max(1).next_multiple_of(self.biases.len());
        self.trees.resize(len, Tree { nodes: vec![LEAF] });
    }

    /// The stored model, whose trees test features.
    pub fn ensemble(&self, config: &Config, columns: &[&Column]) -> Ensemble {
        let mut sum = self.clone();
        sum.fill();
        let Self { mut trees, biases, unit, scale } = sum;
        for Split { test, left, right } in
            trees.iter_mut().flat_map(|it| &mut it.nodes).flat_map(|it| &mut it.split)
        {
            let swapped;
            (*test, swapped) = columns[usize::from(test.feature)].feature_test(test);
            if swapped {
                std::mem::swap(left, right);
            }
        }
        let scaled = |unit: f64| match scale {
            Scale::Odds { mean_gaps, .. } => Scale::Odds { unit, mean_gaps },
            Scale::Gain { unit: money } if biases.len() > 1 => Scale::Votes { unit: unit * money },
            Scale::Gain { unit: money } => Scale::Gain { unit: unit * money },
            other => other,
        };
        if let [bias] = biases[..] {
            return sum::assemble(config, trees, bias, unit, scaled);
        }
        // Each action's bias goes in trees of one leaf, as many rounds of them as it needs.
        let (totals, limit) = (trees[0].nodes[0].totals, Ensemble::SUMMAND_LIMIT);
        let mut left = Vec::from_iter(biases.iter().map(|bias| (bias / unit).round() as i32));
        while left.iter().any(|&bias| bias != 0) {
            for bias in &mut left {
                let score = (*bias).clamp(-limit, limit);
                trees.push(Tree { nodes: vec![Node { split: None, score, totals }] });
                *bias -= score;
            }
        }
        Ensemble { trees, bias: 0, scale: scaled(unit) }
    }
}

/// How many times noisier the gradients are than their hessian says, because gaps are uneven.
/// `observations` has each row's own weight.
fn dispersion(targets: &[Target], observations: &[f64]) -> f64 {
    let (mut weights, mut squares) = ([0.5; 2], [0.5; 2]);
    for (target, own) in targets.iter().zip(observations) {
        let (class, weight) = (usize::from(target.value > 0.5), f64::from(target.weight));
        weights[class] += weight;
        squares[class] += weight * weight / own;
    }
    (squares[0] / weights[0] * weights[1] + squares[1] / weights[1] * weights[0])
        / (weights[0] + weights[1])
}
