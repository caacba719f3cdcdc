//! Learns a sum of small trees.
//!
//! Slow boosting generalises best, but takes many trees. So a slow *teacher* is boosted on each
//! fold until it stops improving, and a compact *student* is fitted to the teachers' mean
//! log-odds. Those hold no noise to overfit, so the student takes full steps until the blob is full.

mod booster;
mod ground;
mod marks;
mod search;
mod shards;
mod slots;
mod student;
mod teacher;
#[cfg(test)]
mod tests;
mod tiles;
mod totals;

pub(super) use ground::Ground;

use super::folds::Folds;
use super::judge::Judge;
use super::{ENSEMBLE_FOLDS, Fitted, map_sparingly};
use crate::Result;
use crate::core::{Axis, Ensemble, Grid, Training};
use student::Student;
use teacher::Lesson;

/// The most leaves in a tree of plain boosting, unless the options say.
const LEAVES: usize = 8;

pub(super) fn learn(ground: &Ground, allowed: &[f64]) -> Result<Fitted> {
    let options = ground.plan.options;
    let deal =
        || Folds::deal(&ground.examples, options.folds.unwrap_or(ENSEMBLE_FOLDS), ground.plan.seed);
    let mut training = Training { criterion: "log-loss".into(), ..Training::default() };
    let ensemble = match ground.plan.tunes().then(deal).filter(|folds| folds.count() > 1) {
        Some(folds) => distil(ground, allowed, &folds, &mut training)?,
        None => boost(ground, allowed, options.trees.unwrap_or(1))?,
    };
    training.splits = ensemble.split_count() as u64;
    training.settings.push(("trees".into(), ensemble.trees.len().to_string()));
    training.settings.push(("learning-rate".into(), ground.slow_style().rate.to_string()));
    Ok(Fitted { ensemble, training, notices: Vec::new() })
}

/// Plain boosting, which ends early if no split helps or the blob is full.
fn boost(ground: &Ground, allowed: &[f64], count: usize) -> Result<Ensemble> {
    ground.progress.begin("Boosting", Some(count as u64));
    let mut booster = ground.slow_booster(&ground.goals);
    let (mut trees, leaves) = (Vec::new(), ground.plan.options.leaves.unwrap_or(LEAVES));
    while trees.len() < count {
        ground.progress.check()?;
        let Some((mut tree, _)) = booster.grow_to_fit(&trees, allowed, leaves) else { break };
        booster.step(&mut tree);
        trees.push(tree);
        ground.progress.advance(1);
    }
    Ok(booster.finish(trees))
}

/// Teachers on each fold, then a student of them all. Each teacher also has a student of its
/// own, whose cost on that fold is the tuned figure.
fn distil(
    ground: &Ground,
    allowed: &[f64],
    folds: &Folds,
    training: &mut Training,
) -> Result<Ensemble> {
    let Ground { plan, examples, progress, .. } = ground;
    progress.begin("Boosting", Some(2 * folds.count() as u64 + 1));
    let outcomes: Vec<(Lesson, Vec<f64>)> =
        map_sparingly(examples.len(), folds.count(), |index| {
            let judge = Judge::new(plan, examples, folds.fold(index).validation);
            let lesson = teacher::teach(ground, allowed, &judge.positions, index)?;
            progress.advance(1);
            let mut costs = Vec::new();
            let record = |stage: &Ensemble| judge.cost(stage).map(|cost| costs.push(cost));
            let student =
                Student::new(ground, &lesson.log_odds, &judge.positions).learn(allowed, record)?;
            costs.push(judge.cost(&student)?);
            progress.advance(1);
            Ok((lesson, costs))
        })?;

    let costs_at =
        |stage: usize| outcomes.iter().map(move |(_, costs)| costs[stage.min(costs.len() - 1)]);
    let stages = outcomes.iter().map(|(_, costs)| costs.len()).max().unwrap_or(1);
    training.tuned = Some(folds.tuned(&Vec::from_iter(costs_at(stages))));
    training.grids.push(Grid {
        criterion: training.criterion.clone(),
        down: Axis { name: "leaves".into(), values: vec![student::leaves(ground) as f64] },
        across: Axis {
            name: "trees".into(),
            values: student::stages().take(stages).map(|trees| trees as f64).collect(),
        },
        costs: (0..stages).map(|stage| costs_at(stage).sum()).collect(),
        baseline: folds.baseline(),
        chosen: (0, stages as u32 - 1),
    });
    let rounds = outcomes.iter().map(|(lesson, _)| lesson.rounds).sum::<usize>() / outcomes.len();
    training.settings.push(("teacher-trees".into(), rounds.to_string()));

    let mean = |at: usize| {
        outcomes.iter().map(|(lesson, _)| lesson.log_odds[at]).sum::<f32>() / outcomes.len() as f32
    };
    let mean = Vec::from_iter((0..examples.len()).map(mean));
    Student::new(ground, &mean, &[]).learn(allowed, |_| Ok(()))
}
