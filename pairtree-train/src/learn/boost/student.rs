//! Fits a teacher's log-odds in as few bytes as it can.

use super::BoostContext;
use super::booster::{BoostParams, Booster};
use super::gradients::Target;
use super::tiles::Tiles;
use crate::Result;
use crate::core::{Ensemble, Tree, sigmoid};

const LEAVES: usize = 8;
const MOST_TREES: usize = 400;
const FINAL_REFITS: usize = 2;

/// A teacher's answers hold no noise, so a sample of this many shows all that a blob can hold.
const MOST_ROWS: f64 = 150_000.0;

/// The mean gain of a split below which a tree is not worth its bytes, on a thousand rows.
const LEAST_GAIN: f64 = 2e-4;

pub(super) struct Student<'a> {
    context: &'a BoostContext<'a>,
    /// The rows that it learns from, with their weights and targets.
    tiles: Tiles,
    sizes: Option<Vec<f64>>,
    targets: Vec<Target>,
}

pub(super) fn leaves(context: &BoostContext) -> usize {
    context.config.options.leaves.unwrap_or(LEAVES)
}

/// The numbers of trees at which all leaves are fitted again.
pub(super) fn stages() -> impl Iterator<Item = usize> {
    std::iter::successors(Some(2), |&trees: &usize| Some(trees + trees.div_ceil(3)))
}

impl<'a> Student<'a> {
    pub fn new(context: &'a BoostContext, log_odds: &[f32], held_out: &[u32]) -> Self {
        let (mut random, share) =
            (fastrand::Rng::with_seed(context.config.seed), MOST_ROWS / log_odds.len() as f64);
        let mut taken = Vec::from_iter(log_odds.iter().map(|_| random.f64() < share));
        held_out.iter().for_each(|&row| taken[row as usize] = false);
        let rows = Vec::from_iter((0..log_odds.len() as u32).filter(|&row| taken[row as usize]));
        let weight = |&row: &u32| context.examples.weight(row);
        let target = |row: &u32| Target {
            probability: sigmoid(log_odds[*row as usize].into()) as f32,
            weight: weight(row) as f32,
        };
        let sizes =
            context.examples.rows.weights.as_ref().map(|_| rows.iter().map(weight).collect());
        let (tiles, targets) = (context.tiles.pick(&rows), rows.iter().map(target).collect());
        Self { context, tiles, sizes, targets }
    }

    /// `at_stage` sees the model at each of the [`stages`] that it reaches.
    pub fn learn(
        &self,
        allowed: &[f64],
        mut at_stage: impl FnMut(&Ensemble) -> Result<()>,
    ) -> Result<Ensemble> {
        let BoostContext { progress, config, .. } = self.context;
        let size: f64 = self.targets.iter().map(|target| f64::from(target.weight)).sum();
        let params = BoostParams {
            learning_rate: 1.0,
            l2: (size / 1000.0).clamp(1e-3, 1.0),
            min_leaf: config.options.min_leaf.map_or((size / 1000.0).min(5.0), |rows| rows as f64),
            // A split takes 4 bytes, and a new threshold 5 more.
            new_threshold_weight: 0.6,
            min_gain_share: 0.7,
            dispersion: 0.02,
        };
        let mut booster =
            Booster::new(self.context, &self.tiles, self.sizes.as_deref(), &self.targets, params);
        let (mut trees, mut stages) = (Vec::new(), stages().peekable());
        while let Some((mut tree, gain)) =
            booster.grow_to_fit(&trees, allowed, leaves(self.context))
        {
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
}

/// Lets each tree's leaves step again, now that later trees have done their part.
fn refit(booster: &mut Booster, trees: &mut [Tree]) {
    for tree in trees {
        booster.reassign(tree);
        booster.step(tree);
    }
}
