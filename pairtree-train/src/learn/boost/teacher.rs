//! Slow boosting on one fold, until the rows held out stop improving.

use super::Ground;
use crate::Result;
use crate::learn::bar_at_random;

/// The folds' teachers take these sizes of tree in turn. Their mean then suits both smooth effects
/// and interactions, and errs less than any one size does.
const LEAVES: [usize; 5] = [8, 16, 6, 12, 24];

/// The share of the features that each tree sees, and about how many thresholds of each.
const FEATURE_SHARE: f64 = 0.7;
const THRESHOLDS: u32 = 32;

/// Trees between looks at the held-out rows, looks without improvement before stopping, and the
/// most looks.
const ROUND: usize = 10;
const PATIENCE: usize = 3;
const MOST_LOOKS: usize = 100;

/// A teacher at its best.
pub(super) struct Lesson {
    /// For every row, held out or not.
    pub log_odds: Vec<f32>,
    pub rounds: usize,
}

pub(super) fn teach(
    ground: &Ground,
    allowed: &[f64],
    held_out: &[u32],
    fold: usize,
) -> Result<Lesson> {
    let mut goals = ground.goals.clone();
    held_out.iter().for_each(|&at| goals[at as usize].weight = 0.0);
    let mut booster = ground.slow_booster(&goals);
    let mut random = fastrand::Rng::with_seed(ground.plan.seed.wrapping_add(fold as u64));
    let leaves = ground.plan.options.leaves.unwrap_or(LEAVES[fold % LEAVES.len()]);

    let (mut best_odds, mut least_loss, mut best_look) = (vec![1.0; goals.len()], f64::INFINITY, 0);
    for look in 0..=MOST_LOOKS {
        let loss = |&at: &u32| {
            let (goal, odds) = (ground.goals[at as usize], f64::from(booster.odds(at as usize)));
            f64::from(goal.weight) * libm::log1p(if goal.chance > 0.5 { 1.0 / odds } else { odds })
        };
        let loss: f64 = held_out.iter().map(loss).sum();
        if loss < least_loss {
            (least_loss, best_look) = (loss, look);
            best_odds.iter_mut().enumerate().for_each(|(row, odds)| *odds = booster.odds(row));
        } else if look >= best_look + PATIENCE {
            break;
        }
        for _ in 0..ROUND {
            ground.progress.check()?;
            booster.thin_thresholds(THRESHOLDS, &mut random);
            let mut appeal = allowed.to_vec();
            bar_at_random(&mut appeal, FEATURE_SHARE, &mut random);
            let (mut tree, _) = booster.grow(&appeal, leaves);
            booster.step(&mut tree);
        }
    }
    let log_odds = best_odds.into_iter().map(libm::logf).collect();
    Ok(Lesson { log_odds, rounds: best_look * ROUND })
}
