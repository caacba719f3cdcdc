//! The interface between the tree grower and a criterion's split finder.

use rayon::prelude::*;

use super::bins::FeatureGroup;
use super::candidate::{BestSplit, Cut};

/// Gains that differ by less than this share of a node's impurity are tied.
pub(super) const TIE: f64 = 1e-9;

/// Rows times columns below which a node is searched on one thread.
const PARALLEL_CELLS: usize = 1 << 16;

/// A node's best split.
#[derive(Debug)]
pub(super) struct FoundSplit {
    pub feature: usize,
    pub cut: Cut,
    /// The statistic that the criterion's stopping rule tests; higher is better.
    pub strength: f64,
    /// Scales the number of bins that its children use. It affects only speed.
    pub bin_scale: f64,
}

pub(super) trait SplitFinder: Sync {
    /// Memory kept from node to node.
    type Scratch: Default + Send;

    /// The best split of a node. Each feature's gains are multiplied by its weight; 0 excludes it.
    /// `bin_scale` comes from the parent's [`FoundSplit`].
    fn find(
        &self,
        positions: &[u32],
        feature_weights: &[f64],
        bin_scale: f64,
        scratch: &mut Self::Scratch,
    ) -> Option<FoundSplit>;
}

/// Runs `search` on every group with that group's own memory, in parallel if the node is large.
pub(super) fn search_groups<Memory: Default + Send>(
    groups: &[FeatureGroup],
    rows: usize,
    memory: &mut Vec<Memory>,
    best: &mut BestSplit,
    search: impl Fn(&FeatureGroup, &mut Memory, &mut BestSplit) + Sync,
) {
    memory.resize_with(groups.len(), Memory::default);
    let columns: usize = groups.iter().map(FeatureGroup::width).sum();
    if groups.len() == 1 || rows * columns < PARALLEL_CELLS {
        return groups.iter().zip(memory).for_each(|(group, memory)| search(group, memory, best));
    }
    let partials = groups.par_iter().zip(memory).map(|(group, memory)| {
        let mut partial = best.clone();
        search(group, memory, &mut partial);
        partial
    });
    partials.collect::<Vec<_>>().into_iter().for_each(|partial| best.merge(partial));
}
