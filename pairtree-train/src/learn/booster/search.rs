//! The best split of a leaf in one column, from its histogram.

use std::num::Wrapping;

use multiversion::multiversion;

use super::columns::Column;
use super::gradients::{GradientPair, GradientUnits};
use super::tiles::TILE;
use crate::learn::additive::AdditiveSearch;
use crate::learn::candidate::{BestSplit, Constraints, RowSums, SplitCandidate};
use crate::learn::finder::TIE;
use crate::learn::levels::LevelStats;

/// The leaf being searched, and the search's parameters.
#[derive(Clone, Copy)]
pub(super) struct LeafSearch<'a> {
    pub constraints: &'a Constraints<'a>,
    pub units: GradientUnits,
    /// The leaf's summed gradients.
    pub sum: GradientPair,
    pub l2: f64,
    pub dispersion: f64,
    /// What the gain of a split of levels is scaled by.
    pub level_weight: f64,
    /// About how many of a column's thresholds are tried, evenly spaced, and a number that picks
    /// the first.
    pub thresholds: (usize, usize),
}

impl LeafSearch<'_> {
    pub fn tolerance(&self) -> f64 {
        TIE * self.units.read(self.sum).size
    }

    #[inline(always)]
    fn purity(&self, sums: RowSums) -> f64 {
        sums.amounts[1] * sums.amounts[1] / (sums.size + self.l2)
    }

    /// Offers `best` the best split of the column at `index`. `edge_weights` scales the gain of
    /// each bin's upper edge.
    pub fn search(
        &self,
        index: usize,
        column: &Column,
        cells: &[GradientPair; TILE],
        edge_weights: &[f32; TILE],
        best: &mut BestSplit,
    ) {
        if !column.nominal {
            return try_thresholds(self, index, column, cells, edge_weights, best);
        }
        let (constraints, node, purity) =
            (self.constraints, self.units.read(self.sum), |it| self.purity(it));
        let (variance, tolerance) = (self.dispersion, self.tolerance());
        let search = AdditiveSearch { constraints, node, purity, variance, tolerance };
        let levels = column.bins.iter().zip(cells).enumerate().map(|(bin, (level, &cell))| {
            LevelStats { value: level.low, bin, sums: self.units.read(cell) }
        });
        search.levels(index, self.level_weight, levels, best);
    }
}

/// Computes the gain at every bin edge of a numeric column at once, in loops that vectorise.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn try_thresholds(
    search: &LeafSearch,
    feature: usize,
    column: &Column,
    cells: &[GradientPair; TILE],
    edge_weights: &[f32; TILE],
    found: &mut BestSplit,
) {
    let (blanks, cells, mut weights) = (cells[0], &cells[1..column.bins.len()], *edge_weights);
    let (mut numbers, mut gains, mut sum) = ([Wrapping(0); TILE], [0; TILE], Wrapping(0));
    for (so_far, &cell) in numbers.iter_mut().zip(cells) {
        sum += cell;
        *so_far = sum;
    }
    // The last edge, which sets the blanks apart, is always tried.
    let step = (cells.len() / search.thresholds.0).max(1);
    let first = (search.thresholds.1 + feature) % step;
    let edge = |at: usize| (first + at * step).min(cells.len() - 1);
    let count = if step == 1 { cells.len() } else { (cells.len() - first).div_ceil(step) + 1 };
    if step > 1 {
        (0..count).for_each(|at| {
            (numbers[at], weights[at + 1]) = (numbers[edge(at)], edge_weights[edge(at) + 1])
        });
    }
    let &LeafSearch { constraints, units, sum: leaf, l2, .. } = search;
    let node = units.read(leaf);
    let base = search.purity(node);
    let sides: &[_] = if blanks.0 == 0 { &[None] } else { &[Some(false), Some(true)] };
    for &blank_left in sides {
        let start = if blank_left == Some(true) { blanks } else { Wrapping(0) };
        // The bits of a positive number order as it does, and integers have a vector maximum.
        let mut best = 0;
        for ((gain, &numbers), &weight) in
            gains.iter_mut().zip(&numbers[..count]).zip(&weights[1..])
        {
            let left = units.read(start + numbers);
            let right = node - left;
            let (a, b) = (left.size + l2, right.size + l2);
            let purity = (left.amounts[1].powi(2) * b + right.amounts[1].powi(2) * a) / (a * b);
            let allowed = (numbers.0 != 0) & constraints.allow(feature, left, node);
            *gain = i64::from(allowed) * (f64::from(weight) * (purity - base)).to_bits() as i64;
            best = best.max(*gain);
        }
        let gain = f64::from_bits(best as u64);
        if gain >= found.least_gain() {
            let tied = (gain - search.tolerance()).to_bits() as i64;
            let bin = 1 + edge(gains.iter().take_while(|&&gain| gain < tied).count());
            found.offer(SplitCandidate::threshold(
                gain,
                feature,
                column.bins[bin].high,
                blank_left,
            ));
        }
    }
}
