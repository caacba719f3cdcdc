//! Counts the training rows in the nodes of boosted trees.

use rayon::prelude::*;

use super::Ground;
use super::slots::{self, Route};
use super::tiles::{RUN, TILE};
use crate::core::{Totals, Tree};

/// The most parts that are summed apart. Their number depends on the table alone, so that sums are
/// taken in the same order on any machine.
const MOST_PARTS: usize = 16;

/// Gives each node the totals of the whole table.
pub(super) fn count_rows(Ground { examples, tiles, .. }: &Ground, trees: &mut [Tree]) {
    let routed: Vec<_> = trees.iter().map(|tree| Route::all(tiles, tree)).collect();
    let runs = Vec::from_iter((0..examples.len()).step_by(RUN));
    let count = |starts: &[usize]| {
        let sums = routed.iter().map(|(routes, _)| vec![Totals::default(); routes.len() + 1]);
        let mut sums = Vec::from_iter(sums);
        for &start in starts {
            let rows = start as u32..examples.len().min(start + RUN) as u32;
            let each_row = Vec::from_iter(rows.map(|row| examples.totals(row)));
            for ((routes, _), sums) in routed.iter().zip(&mut sums) {
                let slots = &mut [0; RUN][..each_row.len()];
                routes.iter().for_each(|route| slots::divide(tiles, start / TILE, slots, route));
                slots::tally(slots, &each_row, sums);
            }
        }
        sums
    };
    let parts: Vec<_> = runs.par_chunks(runs.len().div_ceil(MOST_PARTS)).map(count).collect();
    for (index, (tree, (_, slot_of))) in trees.iter_mut().zip(&routed).enumerate() {
        for (node, &slot) in tree.nodes.iter_mut().zip(slot_of) {
            parts.iter().for_each(|sums| node.totals += sums[index][usize::from(slot)]);
        }
        tree.sum_up();
    }
}
