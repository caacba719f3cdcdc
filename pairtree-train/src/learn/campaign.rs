//! Learns whom to target from a randomised campaign.
//!
//! Each row's doubly robust scores (Athey and Wager, 2021) take the place of its costs, and any
//! learner then runs as usual. The arms' chances are known, so the scores are unbiased whatever the
//! outcome model; it only takes out the noise that the features explain. One model of all the arms
//! does that as well as one for each, since effects are small beside the outcome's spread.

use super::booster::Inputs;
use super::config::Config;
use super::folds::Folds;
use super::teacher::{Effort, Learning};
use super::{Fitted, LearnOptions, fit_costs, run_jobs, stats};
use crate::Result;
use crate::core::text::quoted;
use crate::core::{ArmSums, Ensemble, Node, Progress, Rows, Scale, Schema, Tree, Trial, cheapest};

const FOLDS: usize = 3;

/// How often a treatment that does nothing may be given to every row.
const FALSE_ALARMS: f64 = 0.04;

pub(super) fn fit(
    schema: &Schema,
    rows: &Rows,
    trial: &Trial,
    options: &LearnOptions,
    progress: &dyn Progress,
) -> Result<Fitted> {
    let sums = ArmSums::of(rows, schema.actions.len());
    sums.check(&schema.actions, "the rows that no rule decides")?;
    let expected = expected_residuals(schema, rows, trial, &sums, options, progress)?;
    let costs = sums.costs(trial, |arm, row| sums.mean(arm) + expected[row]);
    let scored = Rows { costs: Some(costs), ..rows.clone() };
    let mut fitted = fit_costs(schema, &scored, options, progress)?;
    if fitted.ensemble.split_count() == 0 {
        keep_control_unless_beaten(&mut fitted, schema, &scored);
    }
    Ok(fitted)
}

/// How far each row's outcome is expected to lie from its arm's mean, by a model that did not see it.
fn expected_residuals(
    schema: &Schema,
    rows: &Rows,
    trial: &Trial,
    sums: &ArmSums,
    options: &LearnOptions,
    progress: &dyn Progress,
) -> Result<Vec<f64>> {
    let options = LearnOptions { seed: options.seed, ..LearnOptions::default() };
    let config = Config::new(&options, schema)?;
    let (folds, mut expected) = (Folds::of_rows(rows, FOLDS, !config.seed), vec![0.0; rows.len]);
    if folds.count() < 2 {
        return Ok(expected);
    }
    let inputs = Inputs::new(rows, &config);
    let residual = |row: usize| trial.outcomes[row] - sums.mean(trial.arms[row].into());
    progress.begin("Modelling outcomes", Some(folds.count() as u64));
    let predicted = run_jobs(rows.len, folds.count(), |index| {
        let (fold, seed) = (folds.fold(index), config.seed.wrapping_add(index as u64));
        let learning = Learning { inputs: &inputs, allowed: None, seed, progress };
        let all = learning.regress(&fold.training, residual, Effort::Full)?;
        progress.advance(1);
        Ok(Vec::from_iter(fold.validation.into_iter().map(|row| (row as usize, all[row as usize]))))
    })?;
    predicted.into_iter().flatten().for_each(|(row, value)| expected[row] = value.into());
    Ok(expected)
}

/// Of arms that do nothing, one is always ahead by luck. So one treatment for all must be shown to
/// beat the control.
fn keep_control_unless_beaten(fitted: &mut Fitted, schema: &Schema, scored: &Rows) {
    let costs = scored.costs.as_deref().unwrap_or_default();
    let gain = |costs: &Vec<f64>| {
        stats::sum_and_variance(
            (0..scored.len).map(|row| -scored.weight(row) * costs[row]).collect(),
            scored,
        )
    };
    let gains = Vec::from_iter(costs.iter().map(gain));
    let best = cheapest(gains.iter().map(|(gain, _)| -gain));
    let chance = libm::erfc(gains[best].0 / (2.0 * gains[best].1).sqrt()) / 2.0;
    if best == 0 || chance * (costs.len() - 1) as f64 <= FALSE_ALARMS {
        return;
    }
    let leaf = Node { score: 0, ..fitted.ensemble.trees[0].nodes[0].clone() };
    let scale = if costs.len() == 2 { Scale::Gain { unit: 1.0 } } else { Scale::Action };
    fitted.ensemble = Ensemble { trees: vec![Tree { nodes: vec![leaf] }], bias: 0, scale };
    if costs.len() > 2 {
        fitted.training.node_costs = fitted.ensemble.trees[0].node_costs(scored);
    }
    fitted.training.tuned.iter_mut().for_each(|tuned| tuned.money.cost = 0.0);
    fitted.notices.push(format!(
        "{} did best, but by no more than chance explains, so every row gets the control",
        quoted(&schema.actions[best])
    ));
}
