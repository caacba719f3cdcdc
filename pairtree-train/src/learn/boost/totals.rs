//! Counts the training rows in the nodes of boosted trees.

use rayon::prelude::*;

use super::BoostContext;
use super::leaf_ids::{self, RowSplit};
use super::tiles::{RUN, TILE};
use crate::core::{Totals, Tree};

/// The most parts that are summed apart. Their number depends on the table alone, so that sums are
/// taken in the same order on any machine.
const MOST_PARTS: usize = 16;

/// Gives each node the totals of the whole table.
pub(super) fn count_rows(BoostContext { examples, tiles, .. }: &BoostContext, trees: &mut [Tree]) {
    let routed: Vec<_> = trees.iter().map(|tree| RowSplit::all(tiles, tree)).collect();
    let runs = Vec::from_iter((0..examples.len()).step_by(RUN));
    let count = |starts: &[usize]| {
        let sums = routed.iter().map(|(splits, _)| vec![Totals::default(); splits.len() + 1]);
        let mut sums = Vec::from_iter(sums);
        for &start in starts {
            let rows = start as u32..examples.len().min(start + RUN) as u32;
            let each_row = Vec::from_iter(rows.map(|row| examples.totals(row)));
            for ((splits, _), sums) in routed.iter().zip(&mut sums) {
                let ids = &mut [0; RUN][..each_row.len()];
                splits.iter().for_each(|split| leaf_ids::divide(tiles, start / TILE, ids, split));
                leaf_ids::sum_by_leaf(ids, &each_row, sums);
            }
        }
        sums
    };
    let parts: Vec<_> = runs.par_chunks(runs.len().div_ceil(MOST_PARTS)).map(count).collect();
    for (index, (tree, (_, ids))) in trees.iter_mut().zip(&routed).enumerate() {
        for (node, &id) in tree.nodes.iter_mut().zip(ids) {
            parts.iter().for_each(|sums| node.totals += sums[index][usize::from(id)]);
        }
        tree.sum_up();
    }
}
