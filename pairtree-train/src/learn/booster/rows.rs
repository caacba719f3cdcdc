//! The rows being boosted: each one's leaf, and histograms of their gradients.
//!
//! Gradients add up exactly, and other sums are taken over fixed blocks of rows, so the number of
//! threads changes no result.

use std::num::Wrapping;

use rayon::prelude::*;

use super::gradients::{BLOCK, GradientPair, Gradients};
use super::leaf_ids::{self, RowSplit};
use super::tiles::{Histogram, TILE, Tiles};
use crate::core::{Totals, Tree};

/// The fewest rows that are worth a thread, and a histogram of their own.
pub(super) const SHARD_ROWS: usize = 8192;

pub(super) struct BoostRows<'a> {
    pub tiles: &'a Tiles<'a>,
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

    pub fn histogram(&self, leaf: u8) -> Histogram {
        let length = self.shard_rows();
        let of_shard = |(shard, ids): (usize, &[u8])| {
            let (first, lists) = (shard * length / TILE, leaf_ids::list(ids, leaf));
            self.tiles.histogram(first, &lists, &self.gradients.rounded)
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
        for ((column, cells), others) in self.tiles.columns.iter().zip(&mut histogram).zip(other) {
            let both = cells.iter_mut().zip(&others[..column.bins.len()]);
            both.for_each(|(cell, &other)| *cell = join(*cell, other));
        }
        histogram
    }
}

impl Tiles<'_> {
    /// Each row's leaf id in a tree, and each node's.
    fn route(&self, tree: &Tree) -> (Vec<u8>, Vec<u8>) {
        let ((splits, nodes), mut rows) = (RowSplit::all(self, tree), vec![0; self.len]);
        splits.iter().for_each(|split| leaf_ids::divide(self, 0, &mut rows, split));
        (rows, nodes)
    }

    /// Adds to each row's sum the score of its leaf.
    pub fn add_scores(&self, tree: &Tree, sums: &mut [i32]) {
        let ((rows, nodes), mut scores) = (self.route(tree), [0; TILE]);
        // A leaf comes after the splits that had its id.
        tree.nodes.iter().zip(nodes).for_each(|(node, id)| scores[usize::from(id)] = node.score);
        sums.iter_mut().zip(rows).for_each(|(sum, id)| *sum += scores[usize::from(id)]);
    }

    /// Adds each row's totals to those of its leaf.
    pub fn add_totals(&self, tree: &mut Tree, totals: &[Totals]) {
        let ((rows, nodes), mut sums) =
            (self.route(tree), vec![Totals::default(); tree.nodes.len().div_ceil(2)]);
        leaf_ids::sum_by_leaf(&rows, totals, &mut sums);
        tree.nodes
            .iter_mut()
            .zip(nodes)
            .for_each(|(node, id)| node.totals += sums[usize::from(id)]);
    }
}
