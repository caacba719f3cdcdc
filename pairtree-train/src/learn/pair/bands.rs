//! Cuts a node's rows into bands by gap.
//!
//! Within a band, every pair is valued at the gap of its row in one chosen class. That is exact
//! where the band is two runs, and otherwise too high, since a pair is worth the smaller gap. Pairs
//! across bands are always exact.

use std::ops::Range;

use super::pair_stats::PairStats;
use crate::learn::bins::ClassSums;
use crate::learn::largest_that;

/// Rows of neighbouring gaps.
#[derive(Debug)]
pub(super) struct Band {
    pub rows: Range<usize>,
    /// The class whose gaps value the band's pairs.
    pub lower: usize,
    /// What a row's weight and mass are multiplied by to give its pair sum, by class.
    pub pair_sum_rates: ClassSums,
}

#[derive(Debug, Default)]
pub(super) struct Bands {
    pub bands: Vec<Band>,
    /// Whether gains at the bins' edges are exact.
    pub exact: bool,
}

impl Bands {
    /// Cuts about `wanted` bands that each overstate the gain by about as much.
    pub fn cut(&mut self, pairs: &PairStats, wanted: usize) {
        let (runs, start) = (pairs.runs(), |run: usize| pairs.run_start(run));
        let gap = |row: usize| pairs.stats[row][1] / pairs.stats[row][0];
        // The worth of the pairs in some runs, were each worth 1.
        let pair_count = |runs: Range<usize>| {
            let [before, after] = [runs.start, runs.end].map(|run| pairs.sums_before(run));
            (after[0][0] - before[0][0]) * (after[1][0] - before[1][0])
        };
        let allowed = 4.0 * pairs.total / (wanted as f64).powi(3);

        self.bands.clear();
        self.exact = true;
        let mut first = 0;
        while first < runs {
            let mut end = runs.min(first + 2);
            if runs > 3 * wanted && end < runs {
                let top = gap(start(first + 1));
                let more = largest_that(runs - end, |more| {
                    (top - gap(start(end + more - 1) - 1)) * pair_count(first..end + more)
                        <= allowed
                });
                (end, self.exact) = (end + more, self.exact && more == 0);
            }
            self.bands.push(Band::new(pairs, first..end));
            first = end;
        }
    }
}

impl Band {
    fn new(pairs: &PairStats, runs: Range<usize>) -> Self {
        let rows = pairs.run_start(runs.start)..pairs.run_start(runs.end);
        let [before, after] = [runs.start, runs.end].map(|run| pairs.sums_before(run));
        let [[weight0, mass0], [weight1, mass1]] =
            [0, 1].map(|class| [0, 1].map(|sum| after[class][sum] - before[class][sum]));
        let lower = match runs.len() <= 2 {
            true => 1 - usize::from(pairs.classes[rows.start]),
            false => usize::from(mass1 * weight0 < mass0 * weight1),
        };
        let pair_sum_rates = [0, 1].map(|class| {
            let [weight, mass] = if class == lower { after } else { before }[1 - class];
            [pairs.sums[1 - class][1] - mass, weight]
        });
        Self { rows, lower, pair_sum_rates }
    }
}
