//! Pair gains for nominal columns, in one pass.

use std::collections::HashMap;

use wide::f64x2;

use super::Node;
use super::scan::Scan;
use crate::learn::Splits;
use crate::learn::bins::{Cell, Group, Lane, Marked, by_width};
use crate::learn::candidate::{Candidate, Contest, Sums};
use crate::learn::levels::{Level, LevelMerits, LevelSearch};

/// The memory in which a group of nominal columns is searched.
#[derive(Debug, Default)]
pub(super) struct LevelTable {
    /// Each level's weight, and its part in the worth of the pairs that have just one row in the
    /// level. Like the next, it is all zero between searches.
    gains: Vec<Cell>,
    /// Each level's marks, which only the ranking of levels needs.
    marks: Vec<Cell>,
    reached: Vec<usize>,
    levels: Vec<Level>,
    scan: Scan,
}

impl LevelTable {
    pub fn run(&mut self, node: &Node, group: &Group, contest: &mut Contest) {
        let (resolution, ledger) = (group.finest(), node.ledger);
        let rows = ledger.marked(node.positions, 0..node.positions.len());
        self.gains.resize(resolution.bins.len(), Cell::default());
        self.marks.resize(resolution.bins.len(), Cell::default());
        by_width!(sum_gains, group.width())(group, rows, &ledger.stakes, &mut self.gains);
        let ranks_levels = node.limits.splits == Splits::Subset;
        if ranks_levels {
            group.fill(resolution, rows, &mut self.marks);
        }

        let sums = ledger.node();
        let variance = node.examples.inflation * sums.variance(ledger.gaps_squared);
        for (lane, column) in resolution.columns.iter().enumerate() {
            let (lane, cells) =
                (Lane::new(group, resolution, lane), &mut self.gains[column.cells.clone()]);
            let marks = &mut self.marks[column.cells.clone()];
            lane.bins_reached(node.positions, &mut self.reached);
            let (feature, appeal) = (column.feature, node.appeal[column.feature]);
            if appeal > 0.0 {
                let bins = lane.bins();
                let level = |&bin: &usize| Level {
                    value: bins[bin].low,
                    bin,
                    sums: Sums { size: Sums::of(cells[bin]).size, ..Sums::of(marks[bin]) },
                };
                self.levels.clear();
                self.levels
                    .extend(self.reached.iter().map(level).filter(|level| level.sums.size > 0.0));
                let (limits, tolerance) = (node.limits, node.tolerance);
                let search = LevelSearch { limits, feature, node: sums, variance, tolerance };

                let mut merits = Excess { node, cells, lane, scan: &mut self.scan };
                let best = search.best(&mut self.levels, &mut merits, contest.floor() / appeal);
                if let Some((excess, cut)) = best {
                    contest.enter(Candidate { merit: excess * appeal, feature, cut });
                }
            }
            self.reached.iter().for_each(|&bin| (cells[bin], marks[bin]) = Default::default());
        }
    }
}

fn sum_gains<const WIDTH: usize>(group: &Group, rows: Marked, stakes: &[f64], cells: &mut [Cell]) {
    let (codes, marks) = (group.rows::<WIDTH>(), rows.classes.iter().zip(rows.marks).zip(stakes));
    for (&at, ((&class, &[weight, mass]), &stake)) in rows.positions.iter().zip(marks) {
        let class = usize::from(class & 1);
        let (alone, for_each_met) =
            (f64x2::from_array([weight, stake]), f64x2::from_array([0.0, 2.0 * mass]));
        for &code in &codes[at as usize] {
            let cell = &mut cells[usize::from(code)];
            let own = alone - for_each_met * f64x2::splat(cell[1 - class][0]);
            cell[class] = (f64x2::from_array(cell[class]) + own).into();
        }
    }
}

struct Excess<'a> {
    node: &'a Node<'a>,
    cells: &'a [Cell],
    lane: Lane<'a>,
    scan: &'a mut Scan,
}

impl LevelMerits for Excess<'_> {
    fn alone(&self, level: &Level) -> f64 {
        let [[_, gain0], [_, gain1]] = self.cells[level.bin];
        gain0 + gain1 - self.node.ledger.expected_gain().at(level.sums.size)
    }

    fn all_apart(&self, levels: &[Level]) -> f64 {
        // Each separated pair is counted from both of its levels.
        levels.iter().map(|level| self.alone(level)).sum::<f64>() / 2.0
    }

    fn prefixes(&mut self, ranked: &[Level]) -> Vec<f64> {
        let (ledger, positions) = (self.node.ledger, self.node.positions);
        let ranks: HashMap<usize, u32, foldhash::fast::FixedState> =
            ranked.iter().map(|level| level.bin).zip(0..).collect();
        self.scan.start(ledger, positions.iter().map(|_| 0), [0, 1]);
        let (mut merits, expected_gain) = (Vec::new(), ledger.expected_gain());
        let bin_at = self.lane.bin_at();
        let keys = |rows: &mut [u32]| {
            rows.iter_mut().for_each(|row| *row = ranks[&bin_at(positions[*row as usize])]);
        };
        self.scan.sweep(keys, |_, left, gain| merits.push(gain - expected_gain.at(left.size)));
        merits.pop();
        merits
    }
}
