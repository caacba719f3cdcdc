//! Upper bounds on the excess gain of every threshold, from histograms.
//!
//! The rows are cut into bands by gap. Within a band, every pair is valued at the gap of its row
//! in one chosen class. That is exact where the band is two runs, and otherwise too high, since
//! a pair is worth the smaller gap. Pairs across bands are always exact.

use std::ops::Range;

use super::Node;
use super::ledger::{Ledger, add};
use crate::learn::bins::{Cell, Column, Group, Resolution};
use crate::learn::candidate::{Contest, Sums};

/// Rows of neighbouring gaps.
#[derive(Debug)]
struct Band {
    rows: Range<usize>,
    /// The class whose gaps value the band's pairs.
    lower: usize,
    /// What a row's weight and mass are multiplied by to give its stake, by class.
    stake_rates: Cell<2>,
}

#[derive(Debug, Default)]
pub(super) struct Bands {
    bands: Vec<Band>,
    /// Whether gains at the bins' edges are exact.
    exact: bool,
}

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

/// The bounds for one group of columns, and the memory to work them out in.
#[derive(Debug, Default)]
pub(super) struct Survey {
    pub outlooks: Vec<Outlook>,
    pub bounds: Vec<f64>,
    histogram: Vec<Cell<2>>,
    /// For blanks on the right and on the left.
    edges: [Vec<Edge>; 2],
}

/// Sums over the bands so far, for the rows up to a bin's upper edge.
#[derive(Debug, Clone, Copy, Default)]
struct Edge {
    sums: Cell<2>,
    /// The worth of the pairs with both rows on the left.
    within: [f64; 2],
    stakes: [f64; 2],
}

impl Bands {
    /// Cuts about `wanted` bands that each overstate the gain by about as much.
    pub fn cut(&mut self, ledger: &Ledger, wanted: usize) {
        let starts = &ledger.run_starts;
        let runs = starts.len() - 1;
        let gap = |row: u32| ledger.marks[row as usize][1] / ledger.marks[row as usize][0];
        let mut counts = [0.0; 2];
        (0..runs).for_each(|run| counts[run % 2] += f64::from(starts[run + 1] - starts[run]));
        let mean_worth = ledger.total / (ledger.sums[0][0] * ledger.sums[1][0]);
        let allowed = 4.0 * mean_worth * counts[0] * counts[1] / (wanted as f64).powi(3);

        self.bands.clear();
        self.exact = true;
        let (mut first, mut earlier) = (0, [[0.0; 2]; 2]);
        while first < runs {
            let mut end = runs.min(first + 2);
            if runs > 3 * wanted && end < runs {
                let count = |run: usize| f64::from(starts[run + 1] - starts[run]);
                let (top, mut counts) = (gap(starts[first + 1]), [count(first), count(first + 1)]);
                while end < runs {
                    counts[(end - first) % 2] += count(end);
                    if (top - gap(starts[end] - 1)) * counts[0] * counts[1] > allowed {
                        break;
                    }
                    (end, self.exact) = (end + 1, false);
                }
            }
            self.bands.push(Band::new(ledger, first..end, &mut earlier));
            first = end;
        }
    }
}

impl Band {
    fn new(ledger: &Ledger, runs: Range<usize>, earlier: &mut Cell<2>) -> Self {
        let rows = ledger.run_starts[runs.start] as usize..ledger.run_starts[runs.end] as usize;
        let (first_class, mut own) = (usize::from(ledger.classes[rows.start]), [[0.0; 2]; 2]);
        for (class, &sums) in (first_class..).zip(&ledger.run_sums[runs.clone()]) {
            own[class % 2] = add(own[class % 2], sums);
        }
        let [[weight0, mass0], [weight1, mass1]] = own;
        let lower = match runs.len() <= 2 {
            true => 1 - first_class,
            false => usize::from(mass1 * weight0 < mass0 * weight1),
        };
        let mut stake_rates = [[0.0; 2]; 2];
        for class in [1 - lower, lower] {
            let [weight, mass] = earlier[1 - class];
            stake_rates[class] = [ledger.sums[1 - class][1] - mass, weight];
            earlier[class] = add(earlier[class], own[class]);
        }
        Self { rows, lower, stake_rates }
    }
}

#[inline(always)]
fn times(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] * b[0], a[1] * b[1]]
}

impl Survey {
    /// Bounds every threshold in a group. Those that it knows exactly, it enters in the contest.
    pub fn run(&mut self, node: &Node, bands: &Bands, group: &Group, contest: &mut Contest) {
        let resolution = group.at(node.bins);
        let cells = resolution.bins.len();
        self.histogram.resize(cells, Cell::default());
        let sides = if resolution.columns.iter().any(|column| column.has_blanks) { 2 } else { 1 };
        for edges in &mut self.edges[..sides] {
            edges.clear();
            edges.resize(cells, Edge::default());
        }
        for band in &bands.bands {
            let first = band.rows.start;
            let marks =
                |rows: Range<usize>| node.ledger.marks_in(first + rows.start..first + rows.end);
            group.fill(resolution, &node.positions[band.rows.clone()], marks, &mut self.histogram);
            for column in
                resolution.columns.iter().filter(|column| node.appeal[column.feature] > 0.0)
            {
                for blank_left in 0..=usize::from(column.has_blanks) {
                    let cells = column.cells.start + 1 - blank_left..column.cells.end;
                    let (histogram, edges) =
                        (&self.histogram[cells.clone()], &mut self.edges[blank_left][cells]);
                    match band.lower {
                        0 => absorb::<0>(band, histogram, edges),
                        _ => absorb::<1>(band, histogram, edges),
                    }
                }
            }
            self.histogram.fill(Cell::default());
        }

        self.outlooks.clear();
        self.bounds.clear();
        for (lane, column) in resolution.columns.iter().enumerate() {
            if node.appeal[column.feature] > 0.0 {
                let saw_blanks = column.has_blanks
                    && Sums::of(self.edges[1][column.cells.start].sums).size > 0.0;
                let sides: &[_] = if saw_blanks { &[Some(false), Some(true)] } else { &[None] };
                for &blank_left in sides {
                    self.bound(node, bands.exact, resolution, lane, blank_left, contest);
                }
            }
        }
    }

    fn bound(
        &mut self,
        node: &Node,
        exact: bool,
        resolution: &Resolution,
        lane: usize,
        blank_left: Option<bool>,
        contest: &mut Contest,
    ) {
        let Column { feature, ref cells, .. } = resolution.columns[lane];
        let (appeal, expected_gain) = (node.appeal[feature], node.ledger.expected_gain());
        let edges = &self.edges[usize::from(blank_left == Some(true))][cells.clone()];
        let read = |edge: &Edge| {
            let (size, stakes) = (Sums::of(edge.sums).size, edge.stakes[0] + edge.stakes[1]);
            (size, stakes, stakes - 2.0 * (edge.within[0] + edge.within[1]), expected_gain(size))
        };
        let (first, mut before) = (self.bounds.len(), read(&edges[0]));
        let (mut highest, mut likely) = (0.0, 0.0);
        let bins = edges[1..].iter().zip(&resolution.bins[cells.start + 1..cells.end]);
        let per_row = 1.0 / node.examples.lightest;
        self.bounds.resize(first + cells.len() - 1, 0.0);
        for (bound, (edge, bin)) in self.bounds[first..].iter_mut().zip(bins) {
            let after @ (size, stakes, gain, expected) = read(edge);
            let (size_before, stakes_before, gain_before, expected_before) =
                std::mem::replace(&mut before, after);
            let rows = (size - size_before) * per_row;
            let at_edge = appeal * (gain - expected);
            if at_edge >= contest.floor() && exact && rows > 0.5 {
                node.enter(contest, at_edge, feature, (bin.high, blank_left), Sums::of(edge.sums));
            }
            // A row moves the gain by at most its stake, and the expected gain is concave.
            let peak = (gain_before + gain + stakes - stakes_before) / 2.0;
            let inside = appeal * (peak - least(expected, expected_before));
            let at_edge = at_edge * [0.0, 1.0][usize::from(!exact & (rows > 0.5))];
            *bound =
                most(at_edge, inside * [0.0, 1.0][usize::from(bin.has_interior() & (rows > 1.5))]);
            (highest, likely) = (most(highest, *bound), most(likely, at_edge));
        }
        if highest >= contest.floor() {
            let bounds = first..self.bounds.len();
            self.outlooks.push(Outlook { lane, blank_left, bounds, highest, likely });
        }
    }
}

// Unlike `f64::min` and `f64::max`, these are one instruction.
#[inline(always)]
fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn most(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Adds one band's histogram of a column to the sums at its edges.
#[inline(never)]
fn absorb<const LOWER: usize>(band: &Band, histogram: &[Cell<2>], edges: &mut [Edge]) {
    let mut left = [[0.0; 2]; 2];
    let rates = band.stake_rates;
    for (cell, edge) in histogram.iter().zip(edges) {
        left = [add(left[0], cell[0]), add(left[1], cell[1])];
        let sums = [add(edge.sums[0], left[0]), add(edge.sums[1], left[1])];
        let earlier_weights = [edge.sums[LOWER][0], sums[1 - LOWER][0]];
        let masses = [left[1 - LOWER][1], left[LOWER][1]];
        *edge = Edge {
            sums,
            within: add(edge.within, times(masses, earlier_weights)),
            stakes: add(edge.stakes, add(times(left[0], rates[0]), times(left[1], rates[1]))),
        };
    }
}
