//! Pair gains for nominal columns, in one pass.

use std::collections::HashMap;

use super::Node;
use super::scan::{Place, Scan};
use crate::learn::bins::{Group, Lane};
use crate::learn::candidate::{Candidate, Contest, Sums};
use crate::learn::levels::{Level, LevelMerits, LevelSearch};

#[derive(Debug, Clone, Copy, Default)]
struct LevelSums {
    by_class: [[f64; 2]; 2],
    /// The worth of the pairs that have just one row in this level.
    gain: f64,
}

/// The memory in which a group of nominal columns is searched.
#[derive(Debug, Default)]
pub(super) struct LevelTable {
    /// All zero between searches.
    cells: Vec<LevelSums>,
    reached: Vec<usize>,
    levels: Vec<Level>,
    scan: Scan,
}

impl LevelTable {
    pub fn run(&mut self, node: &Node, group: &Group, contest: &mut Contest) {
        let (resolution, ledger) = (group.finest(), node.ledger);
        self.cells.resize(resolution.bins.len(), LevelSums::default());
        let (cells, codes) = (&mut self.cells[..], group.codes());
        let rows =
            node.positions.iter().zip(&ledger.classes).zip(&ledger.marks).zip(&ledger.stakes);
        for (((&at, &class), &[weight, mass]), &stake) in rows {
            let class = usize::from(class & 1);
            for &code in codes(at) {
                let cell = &mut cells[usize::from(code)];
                cell.gain += stake - 2.0 * mass * cell.by_class[1 - class][0];
                let own = &mut cell.by_class[class];
                *own = [own[0] + weight, own[1] + mass];
            }
        }

        let sums = ledger.node();
        let variance = node.examples.inflation * sums.variance(ledger.gaps_squared);
        for (lane, column) in resolution.columns.iter().enumerate() {
            let (lane, cells) =
                (Lane::new(group, resolution, lane), &mut cells[column.cells.clone()]);
            lane.bins_reached(node.positions, &mut self.reached);
            let (feature, appeal) = (column.feature, node.appeal[column.feature]);
            if appeal > 0.0 {
                let bins = lane.bins();
                let level = |&bin: &usize| Level {
                    value: bins[bin].low,
                    bin,
                    sums: Sums::of(cells[bin].by_class),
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
            self.reached.iter().for_each(|&bin| cells[bin] = LevelSums::default());
        }
    }
}

struct Excess<'a> {
    node: &'a Node<'a>,
    cells: &'a [LevelSums],
    lane: Lane<'a>,
    scan: &'a mut Scan,
}

impl LevelMerits for Excess<'_> {
    fn alone(&self, level: &Level) -> f64 {
        self.cells[level.bin].gain - self.node.ledger.expected_gain()(level.sums.size)
    }

    fn all_apart(&self, levels: &[Level]) -> f64 {
        // Each separated pair is counted from both of its levels.
        levels.iter().map(|level| self.alone(level)).sum::<f64>() / 2.0
    }

    fn prefixes(&mut self, ranked: &[Level]) -> Vec<f64> {
        let (ledger, positions) = (self.node.ledger, self.node.positions);
        let ranks: HashMap<usize, u32, foldhash::fast::FixedState> =
            ranked.iter().map(|level| level.bin).zip(0..).collect();
        self.scan.start(ledger, |_| Place { is_left: false, moves: true });
        let (mut merits, expected_gain) = (Vec::new(), ledger.expected_gain());
        let bin_at = self.lane.bin_at();
        let rank_of = |index: usize| ranks[&bin_at(positions[index])];
        self.scan
            .sweep(ledger, rank_of, |_, left, gain| merits.push(gain - expected_gain(left.size)));
        merits.pop();
        merits
    }
}
