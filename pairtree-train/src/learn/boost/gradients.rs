//! Each row's odds so far, and the gradient and hessian of its log-likelihood there.

use std::num::Wrapping;

use multiversion::multiversion;
use rayon::prelude::*;

use super::rows::SHARD_ROWS;
use super::tiles::{TILE, padded};
use crate::learn::candidate::RowSums;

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

/// A row's soft label and weight.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Target {
    pub probability: f32,
    pub weight: f32,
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
    probabilities: [f32; TILE],
    weights: [f32; TILE],
    /// A tree multiplies them, so no row needs an exponential.
    odds: [f32; TILE],
}

pub(super) struct Gradients {
    tiles: Vec<TargetTile>,
    pub rounded: Vec<[GradientPair; TILE]>,
    /// The finest units in which no sum overflows.
    pub units: GradientUnits,
}

impl Gradients {
    pub fn new(targets: &[Target], odds: f32) -> Self {
        let tile = |targets: &[Target]| TargetTile {
            probabilities: padded(targets.iter().map(|target| target.probability)),
            weights: padded(targets.iter().map(|target| target.weight)),
            odds: [odds; TILE],
        };
        let tiles: Vec<TargetTile> = targets.chunks(TILE).map(tile).collect();
        let rounded = vec![[Wrapping(0); TILE]; tiles.len()];
        let mut gradients = Self { tiles, rounded, units: GradientUnits::default() };
        gradients.advance(&vec![0; targets.len()], &[1.0; TILE]);
        gradients
    }

    pub fn odds(&self, row: usize) -> f32 {
        self.tiles[row / TILE].odds[row % TILE]
    }

    /// Multiplies each row's odds by the factor of its leaf, whose id is in `ids`.
    pub fn advance(&mut self, ids: &[u8], factors: &[f32; TILE]) {
        let blocks = self.tiles.par_chunks_mut(BLOCK / TILE).zip(ids.par_chunks(BLOCK));
        let blocks = blocks.with_min_len(SHARD_ROWS / BLOCK);
        let sums: Vec<_> = blocks.map(|(tiles, ids)| scale(tiles, ids, factors)).collect();
        let [hessian, gradient] = [0, 1]
            .map(|half| sums.iter().map(|it| it[half]).sum::<f64>().max(1e-200) / UNITS_IN_ALL);
        self.units = GradientUnits { hessian, gradient };
    }

    /// Brings [`Self::rounded`] up to date.
    pub fn round(&mut self) {
        let tiles = self.tiles.par_iter().zip(&mut self.rounded).with_min_len(SHARD_ROWS / TILE);
        tiles.for_each(|(tile, rounded)| round(tile, self.units, rounded));
    }
}

impl TargetTile {
    /// A row's hessian and gradient.
    #[inline(always)]
    fn derivatives(&self, row: usize) -> [f32; 2] {
        let (target, weight) = (self.probabilities[row], self.weights[row]);
        let against = 1.0 / (1.0 + self.odds[row]);
        let probability = self.odds[row] * against;
        [weight * probability * against, weight * (target * against - (1.0 - target) * probability)]
    }
}

/// Returns the sums of the new hessians and absolute gradients.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn scale(tiles: &mut [TargetTile], ids: &[u8], factors: &[f32; TILE]) -> [f64; 2] {
    // A sum for each place in a tile fixes the order of addition at any width of vector.
    let mut sums = [[0.0; TILE]; 2];
    for (tile, ids) in tiles.iter_mut().zip(ids.chunks(TILE)) {
        for (odds, &id) in tile.odds.iter_mut().zip(ids) {
            *odds = (*odds * factors[usize::from(id)]).clamp(1.0 / MOST_ODDS, MOST_ODDS);
        }
        let [hessians, gradients] = &mut sums;
        for (row, (hessians, gradients)) in hessians.iter_mut().zip(gradients).enumerate() {
            let [hessian, gradient] = tile.derivatives(row);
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
fn round(tile: &TargetTile, units: GradientUnits, gradients: &mut [GradientPair; TILE]) {
    // Adding this leaves the nearest integer in the low bits. An `as` cast would not vectorise.
    const SHIFTER: f64 = (3u64 << 51) as f64;
    let whole = |value: f32, per_unit: f64| (f64::from(value) * per_unit + SHIFTER).to_bits();
    let per_unit = [1.0 / units.hessian, 1.0 / units.gradient];
    for (row, pair) in gradients.iter_mut().enumerate() {
        let [hessian, gradient] = tile.derivatives(row);
        let low = whole(hessian, per_unit[0]) & u64::from(u32::MAX);
        *pair = Wrapping(whole(gradient, per_unit[1]) << 32 | low);
    }
}
