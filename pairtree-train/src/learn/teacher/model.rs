//! Predicts one target from some training rows: boosted trees, blended with a linear model where
//! the rows hold little information.
//!
//! Inner folds of the training rows stop both early and weigh one against the other.

use rayon::prelude::*;

use super::linear::LinearModel;
use super::trees::BoostedTrees;
use crate::Result;
use crate::core::Progress;
use crate::learn::booster::{Column, Inputs, Loss, Target, Tiles};
use crate::learn::folds::InnerFolds;
use crate::learn::stats;

/// Members are added, each validated on another inner fold, until they train on this many rows.
const MEMBER_ROWS: usize = 12_000;
const MOST_MEMBERS: usize = 4;
const INNER_FOLDS: usize = 8;

/// The linear model is left out where the rarer class has more observations than this.
const LINEAR_BELOW: f64 = 2000.0;

/// The rows that are predicted together.
const CHUNK_ROWS: usize = 1 << 15;

/// How much work a regression is worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::learn) enum Effort {
    /// For noisy targets.
    Full,
    /// For targets that the features nearly settle.
    Quick,
}

/// What the models of one teacher share.
pub(in crate::learn) struct Learning<'a> {
    pub inputs: &'a Inputs<'a>,
    /// For each feature, 0 if it may not be read.
    pub allowed: Option<&'a [f64]>,
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

/// One member's rows and their targets.
pub(super) struct MemberRows {
    pub training: Vec<u32>,
    pub targets: Vec<Target>,
    pub validation: Vec<u32>,
}

/// A model that grows in stages, of which validation picks one.
pub(super) trait Staged: Send {
    /// The stages without improvement after which it stops, and the most stages.
    fn limits(&self) -> (usize, usize);
    fn advance(&mut self);
    /// Its predictions for the validation rows.
    fn validation(&self) -> Vec<f32>;
}

impl Learning<'_> {
    /// The log-odds that `is_positive` holds, for every row.
    pub fn classify(
        &self,
        training: &[u32],
        is_positive: impl Fn(usize) -> bool,
    ) -> Result<Vec<f32>> {
        let values = training.iter().map(|&row| f64::from(is_positive(row as usize)));
        self.predict(training, &self.targets(training, values), Loss::Logistic, Effort::Full)
    }

    /// The expected value of `outcome`, for every row. Outliers are capped.
    pub fn regress(
        &self,
        training: &[u32],
        outcome: impl Fn(usize) -> f64,
        effort: Effort,
    ) -> Result<Vec<f32>> {
        let mut values = Vec::from_iter(training.iter().map(|&row| outcome(row as usize)));
        stats::cap_outliers(&mut values);
        let (low, high) = values
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), &it| (it.min(low), it.max(high)));
        let weighted = || {
            values.iter().zip(training).map(|(&it, &row)| (it, self.inputs.weight(row as usize)))
        };
        let mean = stats::mean(weighted());
        let deviation =
            stats::mean(weighted().map(|(it, weight)| ((it - mean).powi(2), weight))).sqrt();
        if deviation <= 1e-6 * mean.abs() {
            return Ok(vec![mean as f32; self.inputs.len()]);
        }
        let targets = self.targets(training, values.iter().map(|value| (value - mean) / deviation));
        let mut predictions = self.predict(training, &targets, Loss::Squared, effort)?;
        predictions
            .iter_mut()
            .for_each(|it| *it = (mean + deviation * f64::from(*it)).clamp(low, high) as f32);
        Ok(predictions)
    }

    /// A target for each row of the table, of which only the training rows' have weight.
    fn targets(&self, training: &[u32], values: impl Iterator<Item = f64>) -> Vec<Target> {
        let mut targets = vec![Target::default(); self.inputs.rows.len];
        for (row, value) in training.iter().map(|&row| row as usize).zip(values) {
            targets[row] = Target { value: value as f32, weight: self.inputs.weight(row) as f32 };
        }
        targets
    }

    fn predict(
        &self,
        training: &[u32],
        targets: &[Target],
        loss: Loss,
        effort: Effort,
    ) -> Result<Vec<f32>> {
        let Self { inputs, seed, .. } = *self;
        let wanted = match effort {
            Effort::Full => (MEMBER_ROWS / training.len().max(1)).clamp(1, MOST_MEMBERS),
            Effort::Quick => 1,
        };
        let class = |row: usize| usize::from(loss == Loss::Logistic && targets[row].value > 0.5);
        let folds = InnerFolds::new(inputs.rows, training, class, INNER_FOLDS, seed);
        if folds.count() < 2 {
            return Ok(vec![loss.constant(targets, 1.0).0 as f32; inputs.len()]);
        }
        let is_allowed = |feature: usize| self.allowed.is_none_or(|allowed| allowed[feature] > 0.0);
        let many_levels = inputs.many_levels.iter().filter(|it| is_allowed(it.feature));
        let statistics = many_levels.flat_map(|it| {
            it.statistics(&[targets], &inputs.plain)
                .into_iter()
                .map(move |statistic| (it, statistic))
        });
        let encoded: Vec<Column> = Vec::from_iter(statistics)
            .par_iter()
            .map(|&(it, statistic)| it.encode(statistic, usize::MAX, &folds))
            .collect();
        let columns =
            Vec::from_iter(inputs.plain.iter().filter(|it| is_allowed(it.feature)).chain(&encoded));

        let members = (0..wanted.min(folds.count()))
            .map(|fold| MemberRows::new(&folds, fold, targets, class, effort, seed));
        let members = Vec::from_iter(members);
        let held_out = members.iter().flat_map(|member| &member.validation);
        let held_out = Vec::from_iter(held_out.map(|&row| targets[row as usize]));
        let tiles = Vec::from_iter(
            members
                .iter()
                .map(|it| [&it.training, &it.validation].map(|rows| Tiles::new(&columns, rows))),
        );
        let boosted = members.iter().zip(&tiles).zip(0..).map(|((member, tiles), index)| {
            BoostedTrees::new(
                tiles,
                &member.targets,
                loss,
                effort,
                seed ^ index << 32,
                inputs.config,
            )
        });
        let mut boosted = Vec::from_iter(boosted);
        let (boosted_stage, by_trees) = self.stop_early(&mut boosted, &held_out, loss)?;

        let size: f64 = targets.iter().map(|target| f64::from(target.weight)).sum();
        let is_scarce =
            loss == Loss::Squared || size * loss.constant(targets, 1.0).1 < LINEAR_BELOW;
        let (mut linear, mut linear_stage, mut share) = (Vec::new(), 0, 0.0);
        if effort == Effort::Full && is_scarce {
            linear.extend(members.iter().map(|member| LinearModel::new(&columns, member, loss)));
            let by_line;
            (linear_stage, by_line) = self.stop_early(&mut linear, &held_out, loss)?;
            share = linear_share(&by_trees, &by_line, &held_out, loss);
        }

        let (mut predictions, count) = (vec![0.0; inputs.len()], members.len() as f32);
        predictions.par_chunks_mut(CHUNK_ROWS).enumerate().for_each(|(chunk, sums)| {
            let rows = Vec::from_iter(((chunk * CHUNK_ROWS) as u32..).take(sums.len()));
            let tiles = Tiles::new(&columns, &rows);
            let by_trees =
                boosted.iter().map(|it| (1.0 - share, it.predict(boosted_stage, &tiles)));
            let by_line = linear.iter().map(|it| (share, it.predict(linear_stage, &rows)));
            for (share, values) in by_trees.chain(by_line) {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += share * value / count);
            }
        });
        Ok(predictions)
    }

    /// Advances the members together. Returns the stage at which their validation rows, whose
    /// targets are `held_out`, have the least loss, and the predictions there.
    fn stop_early(
        &self,
        members: &mut [impl Staged],
        held_out: &[Target],
        loss: Loss,
    ) -> Result<(usize, Vec<f32>)> {
        let ((patience, most), mut best) = (members[0].limits(), (f64::INFINITY, 0, Vec::new()));
        for stage in 0..=most {
            let predictions = Vec::from_iter(members.iter().flat_map(Staged::validation));
            let total = total_loss(predictions.iter().copied(), held_out, loss);
            if total < best.0 {
                best = (total, stage, predictions);
            }
            if stage == most.min(best.1 + patience) {
                break;
            }
            self.progress.check()?;
            members.iter_mut().for_each(Staged::advance);
        }
        Ok((best.1, best.2))
    }
}

impl MemberRows {
    /// Validates on one inner fold and trains on the others. Each class of a huge table is sampled.
    fn new(
        folds: &InnerFolds,
        fold: usize,
        targets: &[Target],
        class: impl Fn(usize) -> usize,
        effort: Effort,
        seed: u64,
    ) -> Self {
        let most_rows = if effort == Effort::Full { 1 << 19 } else { 1 << 13 };
        let mut sizes = [0_usize; 2];
        folds.training().for_each(|row| sizes[class(row)] += 1);
        let shares = sizes.map(|size| (most_rows as f32 / size as f32).min(1.0));
        let mut random = fastrand::Rng::with_seed(seed);
        let mut member = Self { training: Vec::new(), targets: Vec::new(), validation: Vec::new() };
        for row in folds.training() {
            let (draw, share, Target { value, weight }) =
                (random.f32(), shares[class(row)], targets[row]);
            if folds.of(row) == fold {
                member
                    .validation
                    .extend((draw < 2.0 * shares[0].min(shares[1])).then_some(row as u32));
            } else if draw < share {
                member.training.push(row as u32);
                member.targets.push(Target { value, weight: weight / share });
            }
        }
        member
    }
}

fn total_loss(predictions: impl Iterator<Item = f32>, targets: &[Target], loss: Loss) -> f64 {
    targets.iter().zip(predictions).map(|(&target, it)| loss.of(target, it)).sum()
}

/// The linear model's share of the blend: the mean of all shares, each weighted by its likelihood.
/// Few rows therefore leave it near one half.
fn linear_share(by_trees: &[f32], by_line: &[f32], targets: &[Target], loss: Loss) -> f32 {
    let shares = [0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0];
    let losses = shares.map(|share| {
        total_loss(by_trees.iter().zip(by_line).map(|(a, b)| a + share * (b - a)), targets, loss)
    });
    let least = losses.into_iter().fold(f64::INFINITY, f64::min);
    stats::mean(shares.map(f64::from).into_iter().zip(losses.map(|it| libm::exp(least - it))))
        as f32
}
