//! Upper bounds on the excess gain of every threshold, from a histogram of each band.

use std::cell::RefCell;
use std::ops::Range;

use multiversion::multiversion;

use super::PairNode;
use super::edges::{EdgeSums, add_band, excesses, largest};
use crate::learn::bins::{BinnedColumn, ClassSums, FeatureGroup, Resolution};
use crate::learn::candidate::{BestSplit, RowSums, SplitCandidate};

/// One column with its blanks on one side, and a bound for the thresholds in each of its bins.
#[derive(Debug)]
pub(super) struct FeatureBound {
    pub lane: usize,
    pub blank_left: Option<bool>,
    /// The place of its bounds in [`GroupBounds::bounds`], one for each cell after the blanks'.
    pub bounds: Range<usize>,
    pub highest: f64,
    /// The highest bound at a bin's edge, which some threshold nearly reaches.
    pub likely: f64,
}

/// The columns of one group that might hold the best split.
#[derive(Debug, Default)]
pub(super) struct GroupBounds {
    pub features: Vec<FeatureBound>,
    pub bounds: Vec<f64>,
    /// How many cells were summed, over all bands and both sides for the blanks.
    pub cells_summed: usize,
}

/// Working memory.
#[derive(Default)]
struct BoundBuffers {
    histogram: Vec<ClassSums>,
    /// For blanks on the right and on the left.
    edges: [Vec<EdgeSums>; 2],
    at_edges: Vec<f64>,
    insides: Vec<f64>,
}

thread_local! {
    /// One for all groups, so that it stays in the cache however wide the table is.
    static BUFFERS: RefCell<BoundBuffers> = RefCell::default();
}

impl GroupBounds {
    /// Bounds every threshold in a group, and offers `best` those whose gain is known exactly.
    pub fn run(&mut self, node: &PairNode, group: &FeatureGroup, best: &mut BestSplit) {
        self.features.clear();
        self.bounds.clear();
        BUFFERS.with_borrow_mut(|buffers| {
            self.cells_summed = sum_bands(buffers, node, group);
            bound_columns(self, buffers, node, node.resolution(group), best);
        });
    }
}

/// Fills `buffers.edges`, and returns the number of cells summed.
#[multiversion(targets("x86_64+avx2"))]
fn sum_bands(buffers: &mut BoundBuffers, node: &PairNode, group: &FeatureGroup) -> usize {
    let (resolution, BoundBuffers { histogram, edges, .. }) = (node.resolution(group), buffers);
    let (cells, mut cells_summed) = (resolution.bins.len(), 0);
    for edges in &mut edges[..1 + usize::from(resolution.columns.iter().any(|it| it.has_blanks))] {
        edges.clear();
        edges.resize(cells, EdgeSums::default());
    }
    for band in &node.bands.bands {
        histogram.clear();
        histogram.resize(cells, ClassSums::default());
        group.fill(resolution, node.pairs.node_rows(node.positions, band.rows.clone()), histogram);
        for column in
            resolution.columns.iter().filter(|column| node.feature_weights[column.feature] > 0.0)
        {
            for (blank_left, edges) in
                edges[..1 + usize::from(column.has_blanks)].iter_mut().enumerate()
            {
                let cells = column.cells.start + 1 - blank_left..column.cells.end;
                cells_summed += cells.len();
                add_band(band, &histogram[cells.clone()], &mut edges[cells]);
            }
        }
    }
    cells_summed
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn bound_columns(
    bounded: &mut GroupBounds,
    buffers: &mut BoundBuffers,
    node: &PairNode,
    resolution: &Resolution,
    best: &mut BestSplit,
) {
    let BoundBuffers { edges, at_edges, insides, .. } = buffers;
    at_edges.resize(at_edges.len().max(resolution.bins.len()), 0.0);
    insides.resize(at_edges.len(), 0.0);
    let saw_blanks = |it: &BinnedColumn| it.has_blanks && edges[1][it.cells.start].size() > 0.0;
    let sides = 1 + usize::from(resolution.columns.iter().any(saw_blanks));
    for (side, edges) in edges[..sides].iter().enumerate() {
        let terms = (node.pairs.expected_gain(), node.finder.examples.min_weight);
        excesses(edges, &resolution.has_interior, terms, at_edges, insides);
        for (lane, column) in resolution.columns.iter().enumerate() {
            let (feature, cells) = (column.feature, column.cells.start + 1..column.cells.end);
            let (weight, blank_left) =
                (node.feature_weights[feature], saw_blanks(column).then_some(side == 1));
            if weight == 0.0 || side == 1 && blank_left.is_none() {
                continue;
            }
            let (at_edges, insides) = (&mut at_edges[cells.clone()], &insides[cells.clone()]);
            let mut likely = weight * largest(at_edges);
            // An edge does not hold the sums that a monotone constraint needs.
            if node.bands.exact && node.finder.constraints.directions[feature] == 0 {
                // The best edge is nearly always allowed, and then lifts the floor above the rest.
                while likely >= best.least_gain() {
                    let at = at_edges.iter().take_while(|&&it| weight * it < likely).count();
                    let left = RowSums { size: edges[cells.start + at].size(), amounts: [0.0; 2] };
                    let high = resolution.bins[cells.start + at].high;
                    let split = SplitCandidate::threshold(likely, feature, high, blank_left);
                    node.offer(best, split, left);
                    at_edges[at] = 0.0;
                    likely = weight * largest(at_edges);
                }
                likely = 0.0;
            }
            let highest = likely.max(weight * largest(insides));
            if highest >= best.least_gain() {
                let first = bounded.bounds.len();
                let both = at_edges.iter().zip(insides);
                bounded.bounds.extend(both.map(|(at_edge, inside)| weight * at_edge.max(*inside)));
                let bounds = first..bounded.bounds.len();
                bounded.features.push(FeatureBound { lane, blank_left, bounds, highest, likely });
            }
        }
    }
}
