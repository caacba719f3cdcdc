//! Upper bounds on the excess gain of every threshold, from a histogram of each band.

use std::cell::RefCell;
use std::ops::Range;

use multiversion::multiversion;

use super::Node;
use super::edges::{Edge, absorb, excesses, largest};
use crate::learn::bins::{Cell, Column, Group, Resolution};
use crate::learn::candidate::{Contest, Sums};

/// One column with its blanks on one side, and a bound for the thresholds in each of its bins.
#[derive(Debug)]
pub(super) struct Outlook {
    pub lane: usize,
    pub blank_left: Option<bool>,
    /// The place of its bounds in [`Survey::bounds`], one for each cell after the blanks'.
    pub bounds: Range<usize>,
    pub highest: f64,
    /// The highest bound at a bin's edge, which some threshold nearly reaches.
    pub likely: f64,
}

/// The columns of one group that might hold the best split.
#[derive(Debug, Default)]
pub(super) struct Survey {
    pub outlooks: Vec<Outlook>,
    pub bounds: Vec<f64>,
    /// How many cells were summed, over all bands and both sides for the blanks.
    pub cells_summed: usize,
}

/// The memory in which a survey is worked out.
#[derive(Default)]
struct Sheet {
    histogram: Vec<Cell>,
    /// For blanks on the right and on the left.
    edges: [Vec<Edge>; 2],
    at_edges: Vec<f64>,
    insides: Vec<f64>,
}

thread_local! {
    /// One for all groups, so that it stays in the cache however wide the table is.
    static SHEET: RefCell<Sheet> = RefCell::default();
}

impl Survey {
    /// Bounds every threshold in a group. Those that it knows exactly, it enters in the contest.
    pub fn run(&mut self, node: &Node, group: &Group, contest: &mut Contest) {
        self.outlooks.clear();
        self.bounds.clear();
        SHEET.with_borrow_mut(|sheet| {
            self.cells_summed = sum_bands(sheet, node, group);
            bound_columns(self, sheet, node, node.resolution(group), contest);
        });
    }
}

/// Works out the sheet's edges, and says how many cells that took.
#[multiversion(targets("x86_64+avx2"))]
fn sum_bands(sheet: &mut Sheet, node: &Node, group: &Group) -> usize {
    let (resolution, Sheet { histogram, edges, .. }) = (node.resolution(group), sheet);
    let (cells, mut cells_summed) = (resolution.bins.len(), 0);
    for edges in &mut edges[..resolution.sides()] {
        edges.clear();
        edges.resize(cells, Edge::default());
    }
    for band in &node.bands.bands {
        histogram.clear();
        histogram.resize(cells, Cell::default());
        group.fill(resolution, node.ledger.marked(node.positions, band.rows.clone()), histogram);
        for column in resolution.columns.iter().filter(|column| node.appeal[column.feature] > 0.0) {
            for (blank_left, edges) in
                edges[..1 + usize::from(column.has_blanks)].iter_mut().enumerate()
            {
                let cells = column.cells.start + 1 - blank_left..column.cells.end;
                cells_summed += cells.len();
                absorb(band, &histogram[cells.clone()], &mut edges[cells]);
            }
        }
    }
    cells_summed
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq", "x86_64+avx2"))]
fn bound_columns(
    survey: &mut Survey,
    sheet: &mut Sheet,
    node: &Node,
    resolution: &Resolution,
    contest: &mut Contest,
) {
    let Sheet { edges, at_edges, insides, .. } = sheet;
    at_edges.resize(at_edges.len().max(resolution.bins.len()), 0.0);
    insides.resize(at_edges.len(), 0.0);
    let saw_blanks = |it: &Column| it.has_blanks && edges[1][it.cells.start].size() > 0.0;
    let sides = 1 + usize::from(resolution.columns.iter().any(saw_blanks));
    for (side, edges) in edges[..sides].iter().enumerate() {
        let terms = (node.ledger.expected_gain(), node.examples.lightest);
        excesses(edges, &resolution.has_interior, terms, at_edges, insides);
        for (lane, column) in resolution.columns.iter().enumerate() {
            let (feature, cells) = (column.feature, column.cells.start + 1..column.cells.end);
            let (appeal, blank_left) =
                (node.appeal[feature], saw_blanks(column).then_some(side == 1));
            if appeal == 0.0 || side == 1 && blank_left.is_none() {
                continue;
            }
            let (at_edges, insides) = (&mut at_edges[cells.clone()], &insides[cells.clone()]);
            let mut likely = appeal * largest(at_edges);
            // An edge does not hold the sums that a monotone rule asks for.
            if node.bands.exact && node.limits.direction(feature) == 0.0 {
                // The best edge is nearly always allowed, and then lifts the floor above the rest.
                while likely >= contest.floor() {
                    let at = at_edges.iter().take_while(|&&it| appeal * it < likely).count();
                    let left = Sums { size: edges[cells.start + at].size(), pull: [0.0; 2] };
                    let cut = (resolution.bins[cells.start + at].high, blank_left);
                    node.enter(contest, likely, feature, cut, left);
                    at_edges[at] = 0.0;
                    likely = appeal * largest(at_edges);
                }
                likely = 0.0;
            }
            let highest = likely.max(appeal * largest(insides));
            if highest >= contest.floor() {
                let first = survey.bounds.len();
                let both = at_edges.iter().zip(insides);
                survey.bounds.extend(both.map(|(at_edge, inside)| appeal * at_edge.max(*inside)));
                let bounds = first..survey.bounds.len();
                survey.outlooks.push(Outlook { lane, blank_left, bounds, highest, likely });
            }
        }
    }
}
