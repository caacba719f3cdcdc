//! A node's pair sums, in two passes over its rows.

use std::ops::Range;

use crate::learn::candidate::Sums;
use crate::learn::examples::Examples;

/// What every pair criterion needs to know about a node. Its rows come by falling gap, so a pair
/// is worth the gap of its later row.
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
    pub run_starts: Vec<u32>,
    /// The sum of the marks in each run.
    pub run_sums: Vec<[f64; 2]>,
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

#[inline(always)]
pub(super) fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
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
        self.classes.resize(count, 0);
        self.marks.resize(count, [0.0; 2]);
        self.stakes.resize(count, 0.0);
        self.run_starts.resize(count + 1, 0);
        let (starts, mut runs, mut last) = (&mut self.run_starts[..], 0, u8::MAX);
        let mut sizes = [0.0; 2];
        let entries = self.classes.iter_mut().zip(&mut self.marks).zip(&mut self.stakes);
        for (index, (((class, mark), stake), at)) in entries.zip(positions).enumerate() {
            let (saving, weight) = (savings(at), examples.weight(*at));
            let own = u8::from(saving > 0.0);
            let gap = if saving.abs() < cap { saving.abs() } else { cap };
            // The stake holds the gap until the second pass.
            (*class, *mark, *stake) = (own, [weight, weight * gap], gap);
            sizes = add(sizes, [weight * f64::from(1 - own), weight * f64::from(own)]);
            starts[runs] = index as u32;
            runs += usize::from(own != last);
            last = own;
        }
        starts[runs] = count as u32;
        self.run_starts.truncate(runs + 1);
        self.settle(sizes);
        self.total > 0.0
    }

    /// Works back from the last run. All the rows of a run have the same partners on each side.
    fn settle(&mut self, sizes: [f64; 2]) {
        let mut later = [[0.0; 2]; 2];
        let [mut total, mut squares, mut stakes_squared, mut gaps_squared] = [0.0; 4];
        self.run_sums.resize(self.run_starts.len() - 1, [0.0; 2]);
        for (ends, run_sums) in self.run_starts.windows(2).zip(&mut self.run_sums).rev() {
            let rows = ends[0] as usize..ends[1] as usize;
            let class = usize::from(self.classes[rows.start] & 1);
            let [later_weight, later_mass] = later[1 - class];
            let earlier_weight = sizes[1 - class] - later_weight;
            let (mut sums, mut moment) = ([0.0; 2], 0.0);
            for (&mark, stake) in self.marks[rows.clone()].iter().zip(&mut self.stakes[rows]) {
                (sums, moment) = (add(sums, mark), moment + mark[1] * *stake);
                *stake = mark[1] * earlier_weight + mark[0] * later_mass;
            }
            let [weight, mass] = sums;
            total += mass * earlier_weight;
            squares += moment * earlier_weight;
            stakes_squared += earlier_weight * (moment * earlier_weight + 2.0 * mass * later_mass)
                + weight * later_mass * later_mass;
            gaps_squared += moment;
            (*run_sums, later[class]) = (sums, add(later[class], sums));
        }
        (self.sums, self.total, self.total_of_squares) = (later, total, squares);
        (self.stakes_squared, self.gaps_squared) = (stakes_squared, gaps_squared);
    }

    /// The class and the mark of some of the rows.
    #[inline]
    pub fn marks_in(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, [f64; 2])> {
        let rows = self.classes[rows.clone()].iter().zip(&self.marks[rows]);
        rows.map(|(&class, &mark)| (class.into(), mark))
    }

    pub fn node(&self) -> Sums {
        Sums::of(self.sums)
    }

    /// The gain that a random split expects, as a function of the size of its left side.
    #[inline]
    pub(super) fn expected_gain(&self) -> impl Fn(f64) -> f64 + Copy {
        let size = self.node().size;
        let scale = 2.0 * self.total / (size * size);
        move |left| scale * left * (size - left)
    }

    /// Minus the logarithm of the bound on the chance that a random split exceeds by this much.
    pub(super) fn surprise(&self, excess: f64) -> f64 {
        2.0 * excess * excess / (self.sums[0][0].max(self.sums[1][0]) * self.total_of_squares)
    }
}
