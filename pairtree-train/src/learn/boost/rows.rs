//! The rows being boosted: each one's leaf, and histograms of their gradients.
//!
//! Gradients add up exactly, and other sums are taken over fixed blocks of rows, so the number of
//! threads changes no result.

use std::num::Wrapping;

use rayon::prelude::*;

use super::gradients::{BLOCK, GradientPair, Gradients};
use super::leaf_ids::{self, RowSplit};
use super::tiles::{TILE, TileGroup, Tiles};
use crate::core::{Totals, Tree};
use crate::learn::examples::Examples;

/// The fewest rows that are worth a thread, and a histogram of their own.
pub(super) const SHARD_ROWS: usize = 8192;

/// For each group of columns, its cells' summed gradients.
pub(super) type Histogram = Vec<Vec<GradientPair>>;

pub(super) struct BoostRows<'a> {
    pub tiles: &'a Tiles,
    /// Each row's own weight, if the table has weights.
    pub weights: Option<&'a [f64]>,
    pub gradients: Gradients,
    /// Each row's leaf in the current tree.
    pub ids: Vec<u8>,
}

impl BoostRows<'_> {
    /// The rows that one thread takes: a split lasts microseconds, so finer tasks do not pay.
    fn shard_rows(&self) -> usize {
        let shards = (self.ids.len() / SHARD_ROWS).clamp(1, rayon::current_num_threads());
        self.ids.len().div_ceil(shards).next_multiple_of(BLOCK).max(BLOCK)
    }

    /// Puts every row in leaf 0, with its gradients up to date.
    pub fn start_tree(&mut self) {
        self.ids.fill(0);
        self.gradients.round();
    }

    pub fn divide(&mut self, splits: &[RowSplit]) {
        let (tiles, length) = (self.tiles, self.shard_rows());
        self.ids.par_chunks_mut(length).enumerate().for_each(|(shard, ids)| {
            splits.iter().for_each(|it| leaf_ids::divide(tiles, shard * length / TILE, ids, it));
        });
    }

    /// The summed weight of a leaf's rows.
    pub fn size(&self, leaf: u8) -> f64 {
        let Some(weights) = self.weights else { return leaf_ids::count(&self.ids, leaf) as f64 };
        self.ids.iter().zip(weights).map(|(&id, weight)| f64::from(id == leaf) * weight).sum()
    }

    pub fn histogram(&self, leaf: u8) -> Histogram {
        let length = self.shard_rows();
        let of_shard = |(shard, ids): (usize, &[u8])| {
            let (first, lists) = (shard * length / TILE, leaf_ids::list(ids, leaf));
            let fill = |group: &TileGroup| group.histogram(first, &lists, &self.gradients.rounded);
            self.tiles.par_groups().map(fill).collect()
        };
        let shards = self.ids.par_chunks(length).enumerate().map(of_shard);
        shards.reduce_with(|all, more| self.combine(all, &more, |a, b| a + b)).unwrap_or_default()
    }

    /// The summed gradients of each of the first `leaves` leaves.
    pub fn leaf_sums(&self, leaves: usize) -> Vec<GradientPair> {
        let mut sums = vec![Wrapping(0); leaves];
        leaf_ids::sum_by_leaf(&self.ids, self.gradients.rounded.as_flattened(), &mut sums);
        sums
    }

    /// Joins two histograms cell by cell.
    pub fn combine(
        &self,
        mut histogram: Histogram,
        other: &Histogram,
        join: impl Fn(GradientPair, GradientPair) -> GradientPair,
    ) -> Histogram {
        for ((group, cells), others) in self.tiles.groups.iter().zip(&mut histogram).zip(other) {
            for column in &group.columns {
                let both =
                    cells[column.cells.clone()].iter_mut().zip(&others[column.cells.clone()]);
                both.for_each(|(cell, &other)| *cell = join(*cell, other));
            }
        }
        histogram
    }
}

/// Gives each node the totals of all the examples, which `tiles` holds.
pub(super) fn count_rows(examples: &Examples, tiles: &Tiles, trees: &mut [Tree]) {
    let each_row = Vec::from_iter((0..examples.len() as u32).map(|row| examples.totals(row)));
    trees.par_iter_mut().for_each(|tree| {
        let ((splits, leaves), mut ids) = (RowSplit::all(tiles, tree), vec![0; each_row.len()]);
        splits.iter().for_each(|split| leaf_ids::divide(tiles, 0, &mut ids, split));
        let mut sums = vec![Totals::default(); splits.len() + 1];
        leaf_ids::sum_by_leaf(&ids, &each_row, &mut sums);
        tree.nodes.iter_mut().zip(leaves).for_each(|(node, id)| node.totals = sums[id as usize]);
        tree.sum_up();
    });
}
