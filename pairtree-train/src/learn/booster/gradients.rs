//! Each row's prediction so far, and the gradient and hessian of its loss there.

use std::num::Wrapping;

use multiversion::multiversion;
use rayon::prelude::*;

use super::rows::SHARD_ROWS;
use super::tiles::{TILE, padded};
use crate::core::logit;
use crate::learn::candidate::RowSums;
use crate::learn::stats;

/// A gradient in the high half and a hessian in the low, both in whole [`GradientUnits`]. One integer
/// addition sums both, exactly, so neither threads nor subtraction can change a histogram.
pub(super) type GradientPair = Wrapping<u64>;

/// The sum of all rows' absolute gradients, and that of their hessians, in fixed-point units. The
/// rest of an `i32` absorbs the rounding of the largest table.
const UNITS_IN_ALL: f64 = 2e9;

/// The rows whose floating-point sums are taken together.
pub(super) const BLOCK: usize = 8 * TILE;

/// Keeps the odds and their inverse finite.
const MOST_ODDS: f32 = 1e30;

/// What boosting minimises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::learn) enum Loss {
    /// Targets are probabilities, and predictions are log-odds.
    Logistic,
    /// Targets should have a variance of about 1.
    Squared,
}

/// What a row should be predicted to be, and how many observations it counts for.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::learn) struct Target {
    pub value: f32,
    pub weight: f32,
}

impl Loss {
    /// A row's weighted loss, as a negative log-likelihood.
    pub fn of(self, Target { value, weight }: Target, prediction: f32) -> f64 {
        let softplus = |z: f32| z.max(0.0) + libm::log1pf(libm::expf(-z.abs()));
        f64::from(weight)
            * f64::from(match self {
                Self::Logistic => softplus(prediction) - value * prediction,
                Self::Squared => (value - prediction).powi(2) / 2.0,
            })
    }

    /// The best constant prediction and a row's hessian there. `prior` rows of one half keep a
    /// probability from 0 and 1.
    pub fn constant(self, targets: &[Target], prior: f64) -> (f64, f64) {
        let values = targets.iter().map(|it| (f64::from(it.value), f64::from(it.weight)));
        if self == Self::Squared {
            return (stats::mean(values), 1.0);
        }
        let share = stats::mean(values.chain([(0.5, prior)]));
        (logit(share), share * (1.0 - share))
    }

    /// A prediction, or a change to one, in the form in which rows hold it. Under the logistic loss
    /// that is the odds: a tree multiplies them, so no row needs an exponential.
    pub(super) fn state(self, prediction: f64) -> f32 {
        (if self == Self::Logistic { libm::exp(prediction) } else { prediction }) as f32
    }
}

/// The fixed-point scales of a [`GradientPair`]'s halves.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct GradientUnits {
    hessian: f64,
    gradient: f64,
}

impl GradientUnits {
    #[inline(always)]
    pub fn read(self, Wrapping(pair): GradientPair) -> RowSums {
        let (hessian, gradient) = (f64::from(pair as i32), f64::from((pair >> 32) as i32));
        RowSums { size: hessian * self.hessian, amounts: [0.0, gradient * self.gradient] }
    }
}

struct TargetTile {
    values: [f32; TILE],
    weights: [f32; TILE],
    /// See [`Loss::state`].
    states: [f32; TILE],
}

pub(super) struct Gradients {
    loss: Loss,
    tiles: Vec<TargetTile>,
    pub rounded: Vec<[GradientPair; TILE]>,
    /// The finest units in which no sum overflows.
    pub units: GradientUnits,
}

impl Gradients {
    pub fn new(loss: Loss, targets: &[Target], bias: f64) -> Self {
        let tile = |targets: &[Target]| TargetTile {
            values: padded(targets.iter().map(|target| target.value)),
            weights: padded(targets.iter().map(|target| target.weight)),
            states: [loss.state(bias); TILE],
        };
        let tiles: Vec<TargetTile> = targets.chunks(TILE).map(tile).collect();
        let rounded = vec![[Wrapping(0); TILE]; tiles.len()];
        let mut gradients = Self { loss, tiles, rounded, units: GradientUnits::default() };
        gradients.advance(&vec![0; targets.len()], &[loss.state(0.0); TILE]);
        gradients
    }

    /// Moves each row's prediction by the step of its leaf, whose id is in `ids`.
    pub fn advance(&mut self, ids: &[u8], steps: &[f32; TILE]) {
        let blocks = self.tiles.par_chunks_mut(BLOCK / TILE).zip(ids.par_chunks(BLOCK));
        let blocks = blocks.with_min_len(SHARD_ROWS / BLOCK);
        let sums: Vec<_> =
            blocks.map(|(tiles, ids)| advance(self.loss, tiles, ids, steps)).collect();
        let [hessian, gradient] = [0, 1]
            .map(|half| sums.iter().map(|it| it[half]).sum::<f64>().max(1e-200) / UNITS_IN_ALL);
        self.units = GradientUnits { hessian, gradient };
    }

    /// Brings [`Self::rounded`] up to date.
    pub fn round(&mut self) {
        let tiles = self.tiles.par_iter().zip(&mut self.rounded).with_min_len(SHARD_ROWS / TILE);
        tiles.for_each(|(tile, rounded)| round(self.loss, tile, self.units, rounded));
    }
}

impl TargetTile {
    /// A row's hessian and gradient.
    #[inline(always)]
    fn derivatives(&self, loss: Loss, row: usize) -> [f32; 2] {
        let (target, weight, state) = (self.values[row], self.weights[row], self.states[row]);
        if loss == Loss::Squared {
            return [weight, weight * (target - state)];
        }
        let against = 1.0 / (1.0 + state);
        let probability = state * against;
        [weight * probability * against, weight * (target * against - (1.0 - target) * probability)]
    }
}

/// Returns the sums of the new hessians and absolute gradients.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn advance(loss: Loss, tiles: &mut [TargetTile], ids: &[u8], steps: &[f32; TILE]) -> [f64; 2] {
    // A sum for each place in a tile fixes the order of addition at any width of vector.
    let mut sums = [[0.0; TILE]; 2];
    for (tile, ids) in tiles.iter_mut().zip(ids.chunks(TILE)) {
        let rows = tile.states.iter_mut().zip(ids.iter().map(|&id| steps[usize::from(id)]));
        match loss {
            Loss::Logistic => rows
                .for_each(|(odds, step)| *odds = (*odds * step).clamp(1.0 / MOST_ODDS, MOST_ODDS)),
            Loss::Squared => rows.for_each(|(sum, step)| *sum += step),
        }
        let [hessians, gradients] = &mut sums;
        for (row, (hessians, gradients)) in hessians.iter_mut().zip(gradients).enumerate() {
            let [hessian, gradient] = tile.derivatives(loss, row);
            *hessians += hessian;
            *gradients += gradient.abs();
        }
    }
    let fold = |sums: &[[f32; 16]]| {
        sums.iter().fold([0.0; 16], |all, more| std::array::from_fn(|at| all[at] + more[at]))
    };
    sums.map(|sums| fold(sums.as_chunks().0).into_iter().map(f64::from).sum())
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn round(
    loss: Loss,
    tile: &TargetTile,
    units: GradientUnits,
    gradients: &mut [GradientPair; TILE],
) {
    // Adding this leaves the nearest integer in the low bits. An `as` cast would not vectorise.
    const SHIFTER: f64 = (3u64 << 51) as f64;
    let whole = |value: f32, per_unit: f64| (f64::from(value) * per_unit + SHIFTER).to_bits();
    let per_unit = [1.0 / units.hessian, 1.0 / units.gradient];
    for (row, pair) in gradients.iter_mut().enumerate() {
        let [hessian, gradient] = tile.derivatives(loss, row);
        let low = whole(hessian, per_unit[0]) & u64::from(u32::MAX);
        *pair = Wrapping(whole(gradient, per_unit[1]) << 32 | low);
    }
}
