//! Learns a sum of small trees.
//!
//! Slow boosting generalises best, but takes many trees. So a slow *teacher* is boosted on each
//! fold until it stops improving, and a compact *student* is fitted to the teachers' mean
//! log-odds. Those hold no noise to overfit, so the student takes full steps until the blob is full.

mod booster;
mod context;
mod gradients;
mod leaf_ids;
mod rows;
mod search;
mod student;
mod teacher;
#[cfg(test)]
mod tests;
mod tiles;

pub(super) use context::BoostContext;

use super::folds::Folds;
use super::validator::Validator;
use super::{ENSEMBLE_FOLDS, Fitted, run_jobs};
use crate::Result;
use crate::core::{Axis, Ensemble, Grid, Training};

/// The most leaves in a tree of plain boosting, unless the options say.
const LEAVES: usize = 8;

pub(super) fn learn(context: &BoostContext, allowed: &[f64]) -> Result<Fitted> {
    let options = context.config.options;
    let mut training = Training { criterion: "log-loss".into(), ..Training::default() };
    let ensemble = match Folds::for_tuning(&context.examples, context.config, ENSEMBLE_FOLDS) {
        Some(folds) => distil(context, allowed, &folds, &mut training)?,
        None => boost(context, allowed, options.trees.unwrap_or(1))?,
    };
    training.splits = ensemble.split_count() as u64;
    training.settings.push(("trees".into(), ensemble.trees.len().to_string()));
    let rate = context.slow_params().learning_rate;
    training.settings.push(("learning-rate".into(), rate.to_string()));
    Ok(Fitted { ensemble, training, notices: Vec::new() })
}

/// Plain boosting, which ends early if no split helps or the blob is full.
fn boost(context: &BoostContext, allowed: &[f64], count: usize) -> Result<Ensemble> {
    context.progress.begin("Boosting", Some(count as u64));
    let mut booster = context.slow_booster(&context.targets);
    let (mut trees, leaves) = (Vec::new(), context.config.options.leaves.unwrap_or(LEAVES));
    while trees.len() < count {
        context.progress.check()?;
        let Some((mut tree, _)) = booster.grow_to_fit(&trees, allowed, leaves) else { break };
        booster.step(&mut tree);
        trees.push(tree);
        context.progress.advance(1);
    }
    Ok(booster.finish(trees))
}

/// Teachers on each fold, then a student of them all. Each teacher also has a student of its
/// own, whose cost on that fold is the tuned figure.
fn distil(
    context: &BoostContext,
    allowed: &[f64],
    folds: &Folds,
    training: &mut Training,
) -> Result<Ensemble> {
    let BoostContext { config, examples, progress, .. } = context;
    progress.begin("Boosting", Some(2 * folds.count() as u64 + 1));
    let results = run_jobs(examples.len(), folds.count(), |index| {
        let held_out = folds.fold(index).validation;
        let validator = Validator::new(config, examples, &held_out);
        let (log_odds, rounds) = teacher::teach(context, allowed, &held_out, index)?;
        progress.advance(1);
        let mut costs = Vec::new();
        let record = |stage: &Ensemble| validator.cost(stage).map(|cost| costs.push(cost));
        let student = student::learn(context, allowed, &log_odds, &held_out, record)?;
        costs.push(validator.cost(&student)?);
        progress.advance(1);
        Ok(((log_odds, rounds), costs))
    })?;

    let costs_at =
        |stage: usize| results.iter().map(move |(_, costs)| costs[stage.min(costs.len() - 1)]);
    let stages = results.iter().map(|(_, costs)| costs.len()).max().unwrap_or(1);
    training.tuned = Some(folds.tuned(&Vec::from_iter(costs_at(stages))));
    training.grids.push(Grid {
        criterion: training.criterion.clone(),
        down: Axis { name: "leaves".into(), values: vec![student::leaves(context) as f64] },
        across: Axis {
            name: "trees".into(),
            values: student::stages().take(stages).map(|trees| trees as f64).collect(),
        },
        costs: (0..stages).map(|stage| costs_at(stage).sum()).collect(),
        baseline: folds.baseline(),
        chosen: (0, stages as u32 - 1),
    });
    let rounds = results.iter().map(|((_, rounds), _)| rounds).sum::<usize>() / results.len();
    training.settings.push(("teacher-trees".into(), rounds.to_string()));

    let sum = |row: usize| results.iter().map(|((log_odds, _), _)| log_odds[row]).sum::<f32>();
    let mean = Vec::from_iter((0..examples.len()).map(|row| sum(row) / results.len() as f32));
    student::learn(context, allowed, &mean, &[], |_| Ok(()))
}
