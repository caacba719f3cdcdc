//! Each row's odds so far, and the slope and curvature of its log-likelihood there.

use std::num::Wrapping;

use multiversion::multiversion;

use super::slots::Slots;
use super::tiles::{RUN, TILE, padded};
use crate::learn::candidate::Sums;

/// A slope in the high half and a curvature in the low, both in whole [`Units`]. One integer
/// addition sums both, exactly, so neither threads nor subtraction can change a histogram.
pub(super) type Mark = Wrapping<u64>;

/// The units in the summed sizes of all rows' slopes, and of their curvatures. What is left of an
/// `i32` takes the rounding of the most rows that a table may have.
const UNITS_IN_ALL: f64 = 2e9;

/// Keeps the odds and their inverse finite.
const MOST_ODDS: f32 = 1e30;

/// What a row's chance is fitted to, and how much it counts.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Goal {
    pub chance: f32,
    pub weight: f32,
}

/// What one step of a [`Mark`]'s halves stands for.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Units {
    curvature: f64,
    slope: f64,
}

impl Units {
    /// The finest units in which no sum overflows, given what [`Marks::advance`] returned.
    pub fn for_sums(sums: &[[f64; 2]]) -> Self {
        let unit = |half: usize| {
            sums.iter().map(|sums| sums[half]).sum::<f64>().max(1e-200) / UNITS_IN_ALL
        };
        Self { curvature: unit(0), slope: unit(1) }
    }

    #[inline(always)]
    pub fn read(self, Wrapping(mark): Mark) -> Sums {
        let (curvature, slope) = (f64::from(mark as i32), f64::from((mark >> 32) as i32));
        Sums { size: curvature * self.curvature, pull: [0.0, slope * self.slope] }
    }
}

struct Tile {
    chances: [f32; TILE],
    weights: [f32; TILE],
    /// A tree multiplies them, so no row needs an exponential.
    odds: [f32; TILE],
}

pub(super) struct Marks {
    tiles: Vec<Tile>,
    pub rounded: Vec<[Mark; TILE]>,
}

impl Marks {
    pub fn new(goals: &[Goal], odds: f32) -> Self {
        let tile = |goals: &[Goal]| Tile {
            chances: padded(goals.iter().map(|goal| goal.chance)),
            weights: padded(goals.iter().map(|goal| goal.weight)),
            odds: [odds; TILE],
        };
        let tiles: Vec<Tile> = goals.chunks(TILE).map(tile).collect();
        Self { rounded: vec![[Wrapping(0); TILE]; tiles.len()], tiles }
    }

    pub fn odds(&self, row: usize) -> f32 {
        self.tiles[row / TILE].odds[row % TILE]
    }

    /// Multiplies each row's odds by the factor of its slot. Returns the summed sizes of the new
    /// curvatures and slopes in each run.
    pub fn advance(&mut self, slots: &Slots, factors: &[f32; TILE]) -> Vec<[f64; 2]> {
        let runs = self.tiles.chunks_mut(RUN / TILE).zip(slots.chunks(RUN));
        runs.map(|(tiles, slots)| scale(tiles, slots, factors)).collect()
    }

    /// Brings [`Self::rounded`] up to date.
    pub fn round(&mut self, units: Units) {
        round(&self.tiles, units, &mut self.rounded);
    }
}

impl Tile {
    /// A row's curvature and slope.
    #[inline(always)]
    fn derivatives(&self, row: usize) -> [f32; 2] {
        let (goal, weight) = (self.chances[row], self.weights[row]);
        let against = 1.0 / (1.0 + self.odds[row]);
        let chance = self.odds[row] * against;
        [weight * chance * against, weight * (goal * against - (1.0 - goal) * chance)]
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn scale(tiles: &mut [Tile], slots: &[u8], factors: &[f32; TILE]) -> [f64; 2] {
    // A sum for each place in a tile fixes the order of addition at any width of vector.
    let mut sums = [[0.0; TILE]; 2];
    for (tile, slots) in tiles.iter_mut().zip(slots.chunks(TILE)) {
        for (odds, &slot) in tile.odds.iter_mut().zip(slots) {
            *odds = (*odds * factors[usize::from(slot)]).clamp(1.0 / MOST_ODDS, MOST_ODDS);
        }
        let [curvatures, slopes] = &mut sums;
        for (row, (curvatures, slopes)) in curvatures.iter_mut().zip(slopes).enumerate() {
            let [curvature, slope] = tile.derivatives(row);
            *curvatures += curvature;
            *slopes += slope.abs();
        }
    }
    let fold = |sums: &[[f32; 16]]| {
        sums.iter().fold([0.0; 16], |all, more| std::array::from_fn(|at| all[at] + more[at]))
    };
    sums.map(|sums| fold(sums.as_chunks().0).into_iter().map(f64::from).sum())
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn round(tiles: &[Tile], units: Units, marks: &mut [[Mark; TILE]]) {
    // Adding this leaves the nearest integer in the low bits. An `as` cast would not vectorise.
    const SHIFTER: f64 = (3u64 << 51) as f64;
    let whole = |value: f32, per_unit: f64| (f64::from(value) * per_unit + SHIFTER).to_bits();
    let per_unit = [1.0 / units.curvature, 1.0 / units.slope];
    for (tile, marks) in tiles.iter().zip(marks) {
        for (row, mark) in marks.iter_mut().enumerate() {
            let [curvature, slope] = tile.derivatives(row);
            let low = whole(curvature, per_unit[0]) & u64::from(u32::MAX);
            *mark = Wrapping(whole(slope, per_unit[1]) << 32 | low);
        }
    }
}
