//! A node's pair sums, and each row's part in them.

use std::ops::Range;

use wide::f64x2;

use crate::learn::bins::{Cell, Marked};
use crate::learn::candidate::Sums;
use crate::learn::examples::Examples;

/// What every pair criterion needs to know about a node. Its rows come by falling gap, so a pair
/// is worth the gap of its later row. The lists keep the length of the largest node so far.
#[derive(Debug, Default)]
pub(in crate::learn) struct Ledger {
    /// Each row's class.
    pub classes: Vec<u8>,
    /// Each row's weight, and its mass: the weight times the gap. No pair is worth more than the
    /// other class's largest gap, so gaps are capped there, and an outlier costs no precision.
    pub marks: Vec<[f64; 2]>,
    /// Each row's weight times T, the worth of all the pairs that it is in.
    pub stakes: Vec<f64>,
    /// Where each run of one class starts, and then the number of rows.
    run_starts: Vec<u32>,
    /// The summed marks of the other class before each run, and before one more.
    earlier: Vec<[f64; 2]>,
    /// The sum of the marks, by class.
    pub sums: [[f64; 2]; 2],
    /// The worth of all pairs.
    pub total: f64,
    /// The sum of each pair's worth squared.
    pub total_of_squares: f64,
    /// The weighted sum of T squared.
    pub stakes_squared: f64,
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

impl Ledger {
    /// Fills the ledger, and says whether the node has any pair of worth.
    pub fn open(&mut self, examples: &Examples, positions: &[u32]) -> bool {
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
            self.marks.resize(count, [0.0; 2]);
            self.stakes.resize(count, 0.0);
            self.run_starts.resize(count + 1, 0);
        }
        match examples.weights() {
            Some(weights) => self.enter(positions, all_savings, cap, |at| weights[at]),
            None => self.enter(positions, all_savings, cap, |_| 1.0),
        }
        self.total > 0.0
    }

    #[inline(never)]
    fn enter(
        &mut self,
        positions: &[u32],
        savings: &[f64],
        cap: f64,
        weight: impl Fn(usize) -> f64,
    ) {
        let (starts, mut runs, mut last) = (&mut self.run_starts[..], 0, u8::MAX);
        // By class; a mask spares a branch that no processor could predict.
        let mut masses = f64x2::ZERO;
        let entries = self.classes.iter_mut().zip(&mut self.marks);
        for (index, ((class, mark), &at)) in entries.zip(positions).enumerate() {
            let (saving, weight) = (savings[at as usize], weight(at as usize));
            let own = u8::from(saving > 0.0);
            let mass = weight * if saving.abs() < cap { saving.abs() } else { cap };
            (*class, *mark) = (own, [weight, mass]);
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
        let [mut total, mut squares, mut stakes_squared, mut gaps_squared] = [0.0; 4];
        self.earlier.clear();
        for ends in starts[..=runs].windows(2) {
            let rows = ends[0] as usize..ends[1] as usize;
            let (earlier_weight, later_mass) = (other[0], other_mass - other[1]);
            let [mut size, mut mass, mut moment] = [0.0; 3];
            let entries = self.marks[rows.clone()].iter().zip(&mut self.stakes[rows.clone()]);
            for ((mark, stake), &at) in entries.zip(&positions[rows]) {
                let weight = weight(at as usize);
                (size, mass, moment) =
                    (size + weight, mass + mark[1], moment + mark[1] * (mark[1] / weight));
                *stake = mark[1] * earlier_weight + weight * later_mass;
            }
            total += mass * earlier_weight;
            squares += moment * earlier_weight;
            stakes_squared += earlier_weight * (moment * earlier_weight + 2.0 * mass * later_mass)
                + size * later_mass * later_mass;
            gaps_squared += moment;
            self.earlier.push(other);
            (own, other) = (other, [own[0] + size, own[1] + mass]);
            (own_mass, other_mass) = (other_mass, own_mass);
        }
        self.earlier.push(other);
        (self.sums, self.total, self.total_of_squares) = (self.sums_before(runs), total, squares);
        (self.stakes_squared, self.gaps_squared) = (stakes_squared, gaps_squared);
    }

    pub(super) fn runs(&self) -> usize {
        self.earlier.len() - 1
    }

    /// The first row of a run; after the last run, the number of rows.
    #[inline]
    pub(super) fn run_start(&self, run: usize) -> usize {
        self.run_starts[run] as usize
    }

    /// The summed marks, by class, of the rows before a run.
    pub(super) fn sums_before(&self, run: usize) -> Cell {
        let [own, other] = [self.earlier[run.saturating_sub(1)], self.earlier[run]];
        if usize::from(self.classes[0]) == run % 2 { [own, other] } else { [other, own] }
    }

    /// Some of the node's rows, given all its positions.
    #[inline]
    pub fn marked<'a>(&'a self, positions: &'a [u32], rows: Range<usize>) -> Marked<'a> {
        let (classes, marks) = (&self.classes[rows.clone()], &self.marks[rows.clone()]);
        Marked { positions: &positions[rows], classes, marks }
    }

    pub fn node(&self) -> Sums {
        Sums::of(self.sums)
    }

    #[inline]
    pub(super) fn expected_gain(&self) -> ExpectedGain {
        let size = self.node().size;
        ExpectedGain { size, scale: 2.0 * self.total / (size * size) }
    }

    /// Minus the logarithm of the bound on the chance that a random split exceeds by this much.
    pub(super) fn surprise(&self, excess: f64) -> f64 {
        2.0 * excess * excess / (self.sums[0][0].max(self.sums[1][0]) * self.total_of_squares)
    }
}
