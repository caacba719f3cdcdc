//! What the grower asks of a split finder.

use rayon::prelude::*;

use super::bins::Group;
use super::candidate::{Contest, Cut};

/// Merits that differ by less than this share of a node's worth are tied.
pub(super) const TIE: f64 = 1e-9;

/// Cells of the table below which a node is not worth sharing between threads.
const PARALLEL_CELLS: usize = 1 << 16;

/// A node's best split.
#[derive(Debug)]
pub(super) struct Found {
    pub feature: usize,
    pub cut: Cut,
    /// What the criterion's stopping rule is held against; more is better.
    pub strength: f64,
    /// How finely its children are best binned, against the usual. It changes only the time taken.
    pub fineness: f64,
}

pub(super) trait Finder: Sync {
    /// Memory kept from node to node.
    type Scratch: Default + Send;

    /// The best split of a node. Each feature's merits are scaled by its `appeal`; 0 bars it.
    /// `fineness` is what was [`Found`] for its parent.
    fn find(
        &self,
        positions: &[u32],
        appeal: &[f64],
        fineness: f64,
        scratch: &mut Self::Scratch,
    ) -> Option<Found>;
}

/// Runs `search` on every group with that group's own memory, in parallel if the node is large.
pub(super) fn search_groups<Memory: Default + Send>(
    groups: &[Group],
    rows: usize,
    memory: &mut Vec<Memory>,
    contest: &mut Contest,
    search: impl Fn(&Group, &mut Memory, &mut Contest) + Sync,
) {
    memory.resize_with(groups.len(), Memory::default);
    let columns: usize = groups.iter().map(Group::width).sum();
    if groups.len() == 1 || rows * columns < PARALLEL_CELLS {
        return groups
            .iter()
            .zip(memory)
            .for_each(|(group, memory)| search(group, memory, contest));
    }
    let heats = groups.par_iter().zip(memory).map(|(group, memory)| {
        let mut heat = contest.clone();
        search(group, memory, &mut heat);
        heat
    });
    heats.collect::<Vec<_>>().into_iter().for_each(|heat| contest.merge(heat));
}
