//! Slow boosting on one fold, until the rows held out stop improving.

use super::BoostContext;
use crate::Result;
use crate::learn::sample_features;

/// The folds' teachers take these sizes of tree in turn. Their mean then suits both smooth effects
/// and interactions, and errs less than any one size does.
const LEAVES: [usize; 5] = [8, 16, 6, 12, 24];

/// The share of the features that each tree sees, and about how many thresholds of each.
const FEATURE_SHARE: f64 = 0.7;
const THRESHOLDS: u32 = 32;

/// Trees between early-stopping checks, checks without improvement before stopping, and the most
/// checks.
const CHECK_EVERY: usize = 10;
const PATIENCE: usize = 3;
const MOST_CHECKS: usize = 100;

/// The log-odds of every row, held out or not, at the best number of trees, and that number.
pub(super) fn teach(
    context: &BoostContext,
    allowed: &[f64],
    held_out: &[u32],
    fold: usize,
) -> Result<(Vec<f32>, usize)> {
    let mut targets = context.targets.clone();
    held_out.iter().for_each(|&at| targets[at as usize].weight = 0.0);
    let mut booster = context.slow_booster(&targets);
    let mut random = fastrand::Rng::with_seed(context.config.seed.wrapping_add(fold as u64));
    let leaves = context.config.options.leaves.unwrap_or(LEAVES[fold % LEAVES.len()]);

    let (mut best_odds, mut least_loss, mut best_check) =
        (vec![1.0; targets.len()], f64::INFINITY, 0);
    for check in 0..=MOST_CHECKS {
        let loss = |&at: &u32| {
            let (target, odds) =
                (context.targets[at as usize], f64::from(booster.odds(at as usize)));
            f64::from(target.weight)
                * libm::log1p(if target.probability > 0.5 { 1.0 / odds } else { odds })
        };
        let loss: f64 = held_out.iter().map(loss).sum();
        if loss < least_loss {
            (least_loss, best_check) = (loss, check);
            best_odds.iter_mut().enumerate().for_each(|(row, odds)| *odds = booster.odds(row));
        } else if check >= best_check + PATIENCE {
            break;
        }
        for _ in 0..CHECK_EVERY {
            context.progress.check()?;
            booster.thin_thresholds(THRESHOLDS, &mut random);
            let mut feature_weights = allowed.to_vec();
            sample_features(&mut feature_weights, FEATURE_SHARE, &mut random);
            let (mut tree, _) = booster.grow(&feature_weights, leaves);
            booster.step(&mut tree);
        }
    }
    Ok((best_odds.into_iter().map(libm::logf).collect(), best_check * CHECK_EVERY))
}
