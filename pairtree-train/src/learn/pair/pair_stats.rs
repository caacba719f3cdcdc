//! A node's pair sums, and each row's part in them.

use std::ops::Range;

use wide::f64x2;

use crate::learn::bins::{ClassSums, NodeRows};
use crate::learn::candidate::RowSums;
use crate::learn::examples::Examples;

/// What every pair criterion needs to know about a node. Its rows come by falling gap, so a pair
/// is worth the gap of its later row. The lists keep the length of the largest node so far.
#[derive(Debug, Default)]
pub(in crate::learn) struct PairStats {
    /// Each row's class.
    pub classes: Vec<u8>,
    /// Each row's weight, and its mass: the weight times the gap. No pair is worth more than the
    /// other class's largest gap, so gaps are capped there, and an outlier costs no precision.
    pub stats: Vec<[f64; 2]>,
    /// Each row's *pair sum*: its weight times T, the worth of all the pairs that it is in.
    pub pair_sums: Vec<f64>,
    /// Where each run of one class starts, and then the number of rows.
    run_starts: Vec<u32>,
    /// The other class's weight and mass before each run, and after the last.
    earlier: Vec<[f64; 2]>,
    /// The total weight and mass, by class.
    pub sums: [[f64; 2]; 2],
    /// The worth of all pairs.
    pub total: f64,
    /// The sum of each pair's worth squared.
    pub total_of_squares: f64,
    /// The weighted sum of T squared.
    pub pair_sums_squared: f64,
    /// The weighted sum of the capped gaps squared.
    pub gaps_squared: f64,
}

/// The gain that a random split of a node expects.
#[derive(Debug, Clone, Copy)]
pub(super) struct ExpectedGain {
    size: f64,
    scale: f64,
}

impl ExpectedGain {
    /// With this size on the left.
    #[inline(always)]
    pub fn at(self, left: f64) -> f64 {
        self.scale * left * (self.size - left)
    }
}

impl PairStats {
    /// Computes the statistics. Returns false if every pair is worth 0.
    pub fn compute(&mut self, examples: &Examples, positions: &[u32]) -> bool {
        let all_savings = &examples.savings[..];
        let savings = |&at: &u32| all_savings[at as usize];
        let first = savings(&positions[0]) > 0.0;
        let cap = positions.iter().map(savings).find(|&saving| (saving > 0.0) != first);
        let cap = cap.map_or(0.0, f64::abs);
        if cap == 0.0 {
            return false;
        }

        let count = positions.len();
        if self.run_starts.len() <= count {
            self.classes.resize(count, 0);
            self.stats.resize(count, [0.0; 2]);
            self.pair_sums.resize(count, 0.0);
            self.run_starts.resize(count + 1, 0);
        }
        match &examples.weights {
            Some(weights) => self.accumulate(positions, all_savings, cap, |at| weights[at]),
            None => self.accumulate(positions, all_savings, cap, |_| 1.0),
        }
        self.total > 0.0
    }

    #[inline(never)]
    fn accumulate(
        &mut self,
        positions: &[u32],
        savings: &[f64],
        cap: f64,
        weight: impl Fn(usize) -> f64,
    ) {
        let (starts, mut runs, mut last) = (&mut self.run_starts[..], 0, u8::MAX);
        // By class; a mask spares a branch that no processor could predict.
        let mut masses = f64x2::ZERO;
        let entries = self.classes.iter_mut().zip(&mut self.stats);
        for (index, ((class, stat), &at)) in entries.zip(positions).enumerate() {
            let (saving, weight) = (savings[at as usize], weight(at as usize));
            let own = u8::from(saving > 0.0);
            let mass = weight * if saving.abs() < cap { saving.abs() } else { cap };
            (*class, *stat) = (own, [weight, mass]);
            masses += f64x2::splat(mass)
                & (f64x2::splat(saving) * f64x2::from_array([-1.0, 1.0])).simd_gt(f64x2::ZERO);
            starts[runs] = index as u32;
            runs += usize::from(own != last);
            last = own;
        }
        starts[runs] = positions.len() as u32;

        // All the rows of a run have the same partners on each side.
        let mut masses = masses.to_array();
        if self.classes[0] == 1 {
            masses.reverse();
        }
        let ([mut own_mass, mut other_mass], mut own, mut other) = (masses, [0.0; 2], [0.0; 2]);
        let [mut total, mut squares, mut pair_sums_squared, mut gaps_squared] = [0.0; 4];
        self.earlier.clear();
        for ends in starts[..=runs].windows(2) {
            let rows = ends[0] as usize..ends[1] as usize;
            let (earlier_weight, later_mass) = (other[0], other_mass - other[1]);
            let [mut size, mut mass, mut moment] = [0.0; 3];
            let entries = self.stats[rows.clone()].iter().zip(&mut self.pair_sums[rows.clone()]);
            for ((stat, pair_sum), &at) in entries.zip(&positions[rows]) {
                let weight = weight(at as usize);
                (size, mass, moment) =
                    (size + weight, mass + stat[1], moment + stat[1] * (stat[1] / weight));
                *pair_sum = stat[1] * earlier_weight + weight * later_mass;
            }
            total += mass * earlier_weight;
            squares += moment * earlier_weight;
            pair_sums_squared += earlier_weight
                * (moment * earlier_weight + 2.0 * mass * later_mass)
                + size * later_mass * later_mass;
            gaps_squared += moment;
            self.earlier.push(other);
            (own, other) = (other, [own[0] + size, own[1] + mass]);
            (own_mass, other_mass) = (other_mass, own_mass);
        }
        self.earlier.push(other);
        (self.sums, self.total, self.total_of_squares) = (self.sums_before(runs), total, squares);
        (self.pair_sums_squared, self.gaps_squared) = (pair_sums_squared, gaps_squared);
    }

    pub(super) fn runs(&self) -> usize {
        self.earlier.len() - 1
    }

    /// The first row of a run; after the last run, the number of rows.
    #[inline]
    pub(super) fn run_start(&self, run: usize) -> usize {
        self.run_starts[run] as usize
    }

    /// The weight and mass, by class, of the rows before a run.
    pub(super) fn sums_before(&self, run: usize) -> ClassSums {
        let [own, other] = [self.earlier[run.saturating_sub(1)], self.earlier[run]];
        if usize::from(self.classes[0]) == run % 2 { [own, other] } else { [other, own] }
    }

    /// Some of the node's rows, given all its positions.
    #[inline]
    pub fn node_rows<'a>(&'a self, positions: &'a [u32], rows: Range<usize>) -> NodeRows<'a> {
        let (classes, stats) = (&self.classes[rows.clone()], &self.stats[rows.clone()]);
        NodeRows { positions: &positions[rows], classes, stats }
    }

    pub fn node(&self) -> RowSums {
        RowSums::of(self.sums)
    }

    #[inline]
    pub(super) fn expected_gain(&self) -> ExpectedGain {
        let size = self.node().size;
        ExpectedGain { size, scale: 2.0 * self.total / (size * size) }
    }

    /// Minus the log of the thesis's alpha, which bounds the probability of this excess under a
    /// random split.
    pub(super) fn neg_log_alpha(&self, excess: f64) -> f64 {
        2.0 * excess * excess / (self.sums[0][0].max(self.sums[1][0]) * self.total_of_squares)
    }
}
