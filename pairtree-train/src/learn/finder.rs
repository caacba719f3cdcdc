//! The interface between the tree grower and a criterion's split finder.

use rayon::prelude::*;

use super::bins::FeatureGroup;
use super::candidate::{BestSplit, Cut};

/// Gains that differ by less than this share of a node's impurity are tied.
pub(super) const TIE: f64 = 1e-9;

/// The fewest rows times groups that are worth a task.
const PARALLEL_ROWS: usize = 1 << 12;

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

/// Runs `search` on every group with that group's own buffers, in parallel if the node is large.
pub(super) fn search_groups<Buffers: Default + Send>(
    groups: &[FeatureGroup],
    rows: usize,
    buffers: &mut Vec<Buffers>,
    tolerance: f64,
    search: impl Fn(&FeatureGroup, &mut Buffers, &mut BestSplit) + Sync,
) -> BestSplit {
    buffers.resize_with(groups.len(), Buffers::default);
    let per_task = PARALLEL_ROWS.div_ceil(rows);
    let search = |mut best, (group, buffers)| {
        search(group, buffers, &mut best);
        best
    };
    let none = || BestSplit::new(tolerance);
    let groups = groups.par_iter().zip(buffers).with_min_len(per_task);
    groups.fold(none, search).reduce(none, BestSplit::merge)
}
