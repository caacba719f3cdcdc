//! The teacher: each row's expected cost of each action, for a small policy to be fitted to.
//!
//! There is one teacher for each fold. It sees no outcome of that fold, in any way, so a policy
//! fitted to it can be measured there. The final policy is fitted to their mean.

mod linear;
mod model;
#[cfg(test)]
mod tests;
mod trees;

pub(super) use model::{Effort, Learning};

use super::booster::Inputs;
use super::folds::Folds;
use super::run_jobs;
use crate::Result;
use crate::core::{Progress, Rows, sigmoid};

/// The predictions of every fold's teacher.
pub(super) struct ExpectedCosts<'a> {
    rows: &'a Rows,
    folds: Vec<Predictions>,
}

/// One teacher's predictions for every row of the [`Inputs`]. What does not apply is empty.
#[derive(Default)]
pub(super) struct Predictions {
    /// Of label 1.
    pub log_odds: Vec<f32>,
    /// For each action after the first, what it saves over the first, in units of [`money_unit`].
    pub savings: Vec<Vec<f32>>,
    /// The expected size of action 1's saving, if that is modelled by its sign and there is a student.
    pub gaps: Vec<f32>,
}

impl<'a> ExpectedCosts<'a> {
    /// Features whose `allowed` is 0 are not read. There must be two folds or more.
    pub fn fit(
        inputs: &Inputs<'a>,
        folds: &Folds,
        allowed: Option<&[f64]>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let folds = run_jobs(inputs.rows.len, folds.count(), |index| {
            let seed = inputs.config.seed.wrapping_add(index as u64 + 1);
            let predictions =
                predict(&Learning { inputs, allowed, seed, progress }, &folds.fold(index).training);
            progress.advance(1);
            predictions
        })?;
        Ok(Self { rows: inputs.rows, folds })
    }

    /// For each action, its unweighted cost on each row of the [`Inputs`], up to an amount that a row's actions
    /// share. They come from the teacher that did not see `fold`, or else from them all.
    pub fn costs(&self, fold: Option<usize>) -> Vec<Vec<f64>> {
        if let (Some(stakes), Some(probabilities)) = (&self.rows.stakes, self.probabilities(fold)) {
            let cost = |action: usize| {
                probabilities
                    .iter()
                    .enumerate()
                    .map(|(row, &p)| -stakes.saving(action, row, p))
                    .collect()
            };
            return (0..stakes.actions()).map(cost).collect();
        }
        let unit = money_unit(self.rows);
        let cost = |action: usize| {
            let savings = self.mean(fold, |it| &it.savings[action]).into_iter();
            savings.map(|saving| -f64::from(saving) * unit).collect()
        };
        [vec![0.0; self.folds[0].savings[0].len()]]
            .into_iter()
            .chain((0..self.folds[0].savings.len()).map(cost))
            .collect()
    }

    /// Each row's probability of label 1, likewise, if there is a label.
    pub fn probabilities(&self, fold: Option<usize>) -> Option<Vec<f64>> {
        self.rows.labels.as_ref().filter(|_| !self.folds[0].log_odds.is_empty())?;
        let log_odds = self.mean(fold, |it| &it.log_odds).into_iter().take(self.rows.len);
        Some(log_odds.map(|it| sigmoid(it.into())).collect())
    }

    /// Part of the predictions of the teacher that did not see `fold`, or else its mean over all.
    pub fn mean(&self, fold: Option<usize>, part: impl Fn(&Predictions) -> &Vec<f32>) -> Vec<f32> {
        let teachers = fold.map_or(&self.folds[..], |fold| &self.folds[fold..=fold]);
        let mut mean = vec![0.0; part(&teachers[0]).len()];
        for values in teachers.iter().map(part) {
            mean.iter_mut().zip(values).for_each(|(sum, it)| *sum += it / teachers.len() as f32);
        }
        mean
    }
}

/// A power of two near the largest cost, so that money in such units fits an `f32`.
pub(super) fn money_unit(rows: &Rows) -> f64 {
    let costs = rows.costs.iter().flatten().flatten();
    libm::scalbn(1.0, libm::ilogb(costs.fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs()))))
}

fn predict(learning: &Learning, training: &[u32]) -> Result<Predictions> {
    let Inputs { rows, config, .. } = learning.inputs;
    let (costs, unit) = (rows.costs.as_deref().unwrap_or_default(), money_unit(rows));
    let saving = |action: usize, row: usize| costs[0][row] / unit - costs[action][row] / unit;
    let is_positive =
        |row: usize| rows.labels.as_ref().map_or_else(|| saving(1, row) > 0.0, |it| it[row] == 1);
    let mut predictions = Predictions::default();
    // The sign of a campaign's estimates says more of a row's arm than of its best action.
    if rows.labels.is_none() && (costs.len() > 2 || rows.trial.is_some()) {
        predictions.savings =
            regress_savings(learning, training, costs.len(), saving, Effort::Full)?;
        return Ok(predictions);
    }
    predictions.log_odds = learning.classify(training, is_positive)?;
    if rows.stakes.is_some() {
        return Ok(predictions);
    }
    // Within one class the costs hold little noise, and the classifier has all the rows.
    let (positive, negative): (Vec<u32>, Vec<u32>) =
        training.iter().partition(|&&row| is_positive(row as usize));
    let [if_negative, if_positive] = [negative, positive]
        .map(|class| regress_savings(learning, &class, costs.len(), saving, Effort::Quick));
    let (if_negative, if_positive) = (if_negative?, if_positive?);
    let probabilities =
        Vec::from_iter(predictions.log_odds.iter().map(|&it| 1.0 / (1.0 + libm::expf(-it))));
    let expected = |action: usize, of: fn(f32) -> f32| {
        let rows = probabilities.iter().zip(&if_negative[action]).zip(&if_positive[action]);
        rows.map(|((p, &negative), &positive)| (1.0 - p) * of(negative) + p * of(positive))
            .collect()
    };
    predictions.savings = (0..costs.len() - 1).map(|action| expected(action, |it| it)).collect();
    if costs.len() == 2 && config.options.learner == Some(super::Learner::Boost) {
        // A student reads these in place of the log-odds.
        (predictions.gaps, predictions.log_odds) = (expected(0, f32::abs), Vec::new());
    }
    Ok(predictions)
}

/// What each action after the first saves over the first.
fn regress_savings(
    learning: &Learning,
    training: &[u32],
    actions: usize,
    saving: impl Fn(usize, usize) -> f64,
    effort: Effort,
) -> Result<Vec<Vec<f32>>> {
    if actions == 2 {
        return Ok(vec![learning.regress(training, |row| saving(1, row), effort)?]);
    }
    // Measured from the row's mean, no one action's noise is in every regression.
    let mean =
        |row: usize| (1..actions).map(|action| saving(action, row)).sum::<f64>() / actions as f64;
    let centred =
        |action: usize| learning.regress(training, |row| saving(action, row) - mean(row), effort);
    let first = centred(0)?;
    let over_first =
        |own: Vec<f32>| own.iter().zip(&first).map(|(own, first)| own - first).collect();
    (1..actions).map(|action| centred(action).map(over_first)).collect()
}
