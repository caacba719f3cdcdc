//! The best split of a leaf among one group's columns, from its histogram.

use std::num::Wrapping;

use multiversion::multiversion;

use super::gradients::{GradientPair, GradientUnits};
use super::tiles::{TILE, TileColumn, TileGroup};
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
    /// A weight of 0 excludes a feature.
    pub allowed: &'a [f64],
}

impl LeafSearch<'_> {
    fn tolerance(&self) -> f64 {
        TIE * self.units.read(self.sum).size
    }

    #[inline(always)]
    fn purity(&self, sums: RowSums) -> f64 {
        sums.amounts[1] * sums.amounts[1] / (sums.size + self.l2)
    }

    /// `edge_weights` scales the gain of each cell's upper edge.
    pub fn search(
        &self,
        group: &TileGroup,
        cells: &[GradientPair],
        edge_weights: &[f32],
    ) -> BestSplit {
        let (mut found, node) = (BestSplit::new(self.tolerance()), self.units.read(self.sum));
        if node.size < 2.0 * self.constraints.min_leaf {
            return found;
        }
        let (constraints, variance, purity) =
            (self.constraints, self.dispersion, |it| self.purity(it));
        let search =
            AdditiveSearch { constraints, node, purity, variance, tolerance: self.tolerance() };
        let mut edges = ([Wrapping(0); TILE], [0; TILE]);
        for column in group.columns.iter().filter(|column| self.allowed[column.feature] > 0.0) {
            let (cells, edge_weights) =
                (&cells[column.cells.clone()], &edge_weights[column.cells.clone()]);
            if !column.nominal {
                try_thresholds(self, column, cells, edge_weights, &mut edges, &mut found);
                continue;
            }
            let levels = column.bins.iter().zip(cells).enumerate().map(|(bin, (level, &cell))| {
                LevelStats { value: level.low, bin, sums: self.units.read(cell) }
            });
            search.levels(column.feature, self.level_weight, levels, &mut found);
        }
        found
    }
}

/// Computes the gain at every bin edge of a numeric column at once, in loops that vectorise.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn try_thresholds(
    search: &LeafSearch,
    column: &TileColumn,
    cells: &[GradientPair],
    edge_weights: &[f32],
    (numbers, gains): &mut ([GradientPair; TILE], [i64; TILE]),
    found: &mut BestSplit,
) {
    let (blanks, cells, edge_weights) = (cells[0], &cells[1..], &edge_weights[1..]);
    let mut sum = Wrapping(0);
    for (so_far, &cell) in numbers.iter_mut().zip(cells) {
        sum += cell;
        *so_far = sum;
    }
    let &LeafSearch { constraints, units, sum: leaf, l2, .. } = search;
    let (node, feature) = (units.read(leaf), column.feature);
    let base = search.purity(node);
    let sides: &[_] = if blanks.0 == 0 { &[None] } else { &[Some(false), Some(true)] };
    for &blank_left in sides {
        let start = if blank_left == Some(true) { blanks } else { Wrapping(0) };
        // The bits of a positive number order as it does, and integers have a vector maximum.
        let mut best = 0;
        for ((gain, &numbers), &weight) in gains.iter_mut().zip(&*numbers).zip(edge_weights) {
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
            let bin = 1 + gains.iter().take_while(|&&gain| gain < tied).count();
            found.offer(SplitCandidate::threshold(
                gain,
                feature,
                column.bins[bin].high,
                blank_left,
            ));
        }
    }
}
