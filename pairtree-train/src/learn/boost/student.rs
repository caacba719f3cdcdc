//! Fits a teacher's log-odds in as few bytes as it can.

use super::BoostContext;
use super::booster::{BoostParams, Booster};
use super::gradients::Target;
use crate::Result;
use crate::core::{Ensemble, Tree, sigmoid};

const LEAVES: usize = 8;
const MOST_TREES: usize = 400;
const FINAL_REFITS: usize = 2;

/// A teacher's predictions hold no noise, so a sample of this many shows all that a blob can hold.
const MOST_ROWS: f64 = 150_000.0;

/// The mean gain of a split below which a tree is not worth its bytes, on a thousand rows.
const LEAST_GAIN: f64 = 2e-4;

pub(super) fn leaves(context: &BoostContext) -> usize {
    context.config.options.leaves.unwrap_or(LEAVES)
}

/// The numbers of trees at which all leaves are fitted again.
pub(super) fn stages() -> impl Iterator<Item = usize> {
    std::iter::successors(Some(2), |&trees: &usize| Some(trees + trees.div_ceil(3)))
}

/// Boosts on a teacher's log-odds for the rows that are not held out. `at_stage` sees the model at
/// each of the [`stages`] that it reaches.
pub(super) fn learn(
    context: &BoostContext,
    allowed: &[f64],
    log_odds: &[f32],
    held_out: &[u32],
    mut at_stage: impl FnMut(&Ensemble) -> Result<()>,
) -> Result<Ensemble> {
    let BoostContext { progress, config, examples, .. } = context;
    let (mut random, share) =
        (fastrand::Rng::with_seed(config.seed), MOST_ROWS / log_odds.len() as f64);
    let mut rows = examples.positions();
    rows.retain(|row| random.f64() < share && held_out.binary_search(row).is_err());
    let target = |&row: &u32| Target {
        probability: sigmoid(log_odds[row as usize].into()) as f32,
        weight: examples.weight(row) as f32,
    };
    let weights = Vec::from_iter(rows.iter().map(|&row| examples.weight(row)));
    let (tiles, targets) = (context.tiles.pick(&rows), Vec::from_iter(rows.iter().map(target)));
    let size: f64 = targets.iter().map(|target| f64::from(target.weight)).sum();
    let params = BoostParams {
        learning_rate: 1.0,
        l2: (size / 1000.0).clamp(1e-3, 1.0),
        min_leaf: config.options.min_leaf.map_or((size / 1000.0).min(5.0), |rows| rows as f64),
        // A split takes 4 bytes, and a new threshold 5 more.
        new_threshold_weight: 0.6,
        min_gain_share: 0.7,
        dispersion: 0.02,
    };
    let mut booster = Booster::new(
        context,
        &tiles,
        examples.weights.as_ref().map(|_| &weights[..]),
        &targets,
        params,
    );
    let (mut trees, mut stages) = (Vec::new(), stages().peekable());
    while let Some((mut tree, gain)) = booster.grow_to_fit(&trees, allowed, leaves(context)) {
        progress.check()?;
        if gain < LEAST_GAIN * size / 1000.0 * tree.splits().count() as f64
            || trees.len() == MOST_TREES
        {
            break;
        }
        booster.step(&mut tree);
        trees.push(tree);
        if stages.next_if_eq(&trees.len()).is_some() {
            refit(&mut booster, &mut trees);
            at_stage(&booster.assemble(trees.clone()))?;
        }
    }
    (0..FINAL_REFITS).for_each(|_| refit(&mut booster, &mut trees));
    Ok(booster.finish(trees))
}

/// Lets each tree's leaves step again, now that later trees have done their part.
fn refit(booster: &mut Booster, trees: &mut [Tree]) {
    for tree in trees {
        booster.reassign(tree);
        booster.step(tree);
    }
}
