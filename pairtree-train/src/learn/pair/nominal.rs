//! Pair gains for nominal columns, in one pass.

use foldhash::HashMap;
use wide::f64x2;

use super::PairNode;
use super::scan::PairScan;
use crate::learn::Splits;
use crate::learn::bins::{BinnedColumn, ClassSums, ColumnView, FeatureGroup, NodeRows, by_width};
use crate::learn::candidate::{BestSplit, RowSums};
use crate::learn::levels::{LevelGains, LevelSearch, LevelStats};

/// Buffers for the search of a group of nominal columns.
#[derive(Debug, Default)]
pub(super) struct LevelTable {
    /// Each level's weight, and its part in the worth of the pairs that have just one row in the
    /// level. Like the next, it is all zero between searches.
    pair_gains: Vec<ClassSums>,
    /// Each level's weights and masses, which only the ranking of levels needs.
    stats: Vec<ClassSums>,
    scan: PairScan,
}

impl LevelTable {
    pub fn run(&mut self, node: &PairNode, group: &FeatureGroup, best: &mut BestSplit) {
        let (resolution, pairs) = (group.finest(), node.pairs);
        let rows = pairs.node_rows(node.positions, 0..node.positions.len());
        self.pair_gains.resize(resolution.bins.len(), ClassSums::default());
        self.stats.resize(resolution.bins.len(), ClassSums::default());
        by_width!(sum_gains, group.width())(group, rows, &pairs.pair_sums, &mut self.pair_gains);
        if node.finder.constraints.splits == Splits::Subset {
            group.fill(resolution, rows, &mut self.stats);
        }

        let sums = pairs.node();
        let variance = node.finder.examples.weight_per_row * sums.variance(pairs.gaps_squared);
        let (constraints, tolerance) = (&node.finder.constraints, node.tolerance());
        for view in group.columns(usize::MAX) {
            let BinnedColumn { feature, cells, .. } = view.column().clone();
            let (cells, stats) = (&mut self.pair_gains[cells.clone()], &mut self.stats[cells]);
            let level = |bin: usize| LevelStats {
                value: view.bins()[bin].low,
                bin,
                sums: RowSums { size: RowSums::of(cells[bin]).size, ..RowSums::of(stats[bin]) },
            };
            let levels = view.levels_reached(node.positions).into_iter().map(level);
            let mut levels = Vec::from_iter(levels.filter(|level| level.sums.size > 0.0));
            let search = LevelSearch { constraints, feature, node: sums, variance, tolerance };
            let gains = &mut Excess { node, cells, view, scan: &mut self.scan };
            search.offer_best(&mut levels, node.feature_weights[feature], gains, best);
            levels.iter().for_each(|it| (cells[it.bin], stats[it.bin]) = Default::default());
        }
    }
}

fn sum_gains<const WIDTH: usize>(
    group: &FeatureGroup,
    rows: NodeRows,
    pair_sums: &[f64],
    cells: &mut [ClassSums],
) {
    let (codes, stats) =
        (group.rows::<WIDTH>(), rows.classes.iter().zip(rows.stats).zip(pair_sums));
    for (&at, ((&class, &[weight, mass]), &pair_sum)) in rows.positions.iter().zip(stats) {
        let class = usize::from(class & 1);
        let (alone, for_each_met) =
            (f64x2::from_array([weight, pair_sum]), f64x2::from_array([0.0, 2.0 * mass]));
        for &code in &codes[at as usize] {
            let cell = &mut cells[usize::from(code)];
            let own = alone - for_each_met * f64x2::splat(cell[1 - class][0]);
            cell[class] = (f64x2::from_array(cell[class]) + own).into();
        }
    }
}

struct Excess<'a> {
    node: &'a PairNode<'a>,
    cells: &'a [ClassSums],
    view: ColumnView<'a>,
    scan: &'a mut PairScan,
}

impl LevelGains for Excess<'_> {
    fn alone(&self, level: &LevelStats) -> f64 {
        let [[_, gain0], [_, gain1]] = self.cells[level.bin];
        gain0 + gain1 - self.node.pairs.expected_gain().at(level.sums.size)
    }

    fn all_apart(&self, levels: &[LevelStats]) -> f64 {
        // Each separated pair is counted from both of its levels.
        levels.iter().map(|level| self.alone(level)).sum::<f64>() / 2.0
    }

    fn prefixes(&mut self, ranked: &[LevelStats]) -> Vec<f64> {
        let (pairs, positions) = (self.node.pairs, self.node.positions);
        let ranks: HashMap<usize, u32> = ranked.iter().map(|level| level.bin).zip(0..).collect();
        self.scan.start(pairs, positions.iter().map(|_| 0), [0, 1]);
        let (mut gains, expected_gain) = (Vec::new(), pairs.expected_gain());
        let bin_at = self.view.bin_at();
        let key = |index: usize| ranks[&bin_at(positions[index])];
        self.scan.sweep(key, |_, left, gain| gains.push(gain - expected_gain.at(left.size)));
        gains.pop();
        gains
    }
}
