//! A node's pair sums, in two passes over its rows.

use crate::learn::candidate::Sums;
use crate::learn::examples::Examples;

/// What every pair criterion needs to know about a node, whose rows come by falling gap.
#[derive(Debug, Default)]
pub(in crate::learn) struct Ledger {
    /// Each row's class.
    pub classes: Vec<u8>,
    /// Each row's weight, and its weight times its gap. No pair is worth more than the other
    /// class's largest gap, so gaps are capped there: an outlier then costs no precision.
    pub marks: Vec<[f64; 2]>,
    /// Each row's weight times T, the worth of all the pairs that it is in.
    pub stakes: Vec<f64>,
    /// Where each run of one class starts, and then the number of rows.
    pub run_starts: Vec<u32>,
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

/// Running sums of marks by class, kept without branching on the class.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ByClass(pub [[f64; 2]; 2]);

impl ByClass {
    #[inline(always)]
    pub fn add(&mut self, class: u8, mark: [f64; 2]) {
        let shares = SHARES[usize::from(class & 1)];
        for (sums, share) in self.0.iter_mut().zip(shares) {
            *sums = [sums[0] + share[0] * mark[0], sums[1] + share[1] * mark[1]];
        }
    }

    #[inline(always)]
    pub fn opposite(&self, class: u8) -> [f64; 2] {
        let [is_0, is_1] = SHARES[usize::from(class & 1)];
        let [sums0, sums1] = self.0;
        [is_1[0] * sums0[0] + is_0[0] * sums1[0], is_1[1] * sums0[1] + is_0[1] * sums1[1]]
    }
}

/// For each class, how much of a mark goes to each class's sums.
static SHARES: [[[f64; 2]; 2]; 2] = [[[1.0; 2], [0.0; 2]], [[0.0; 2], [1.0; 2]]];

impl Ledger {
    /// Fills the ledger, and says whether the node has any pair of worth.
    pub fn open(&mut self, examples: &Examples, positions: &[u32]) -> bool {
        let savings = |at: &u32| examples.savings[*at as usize];
        let first = savings(&positions[0]) > 0.0;
        let cap = positions.iter().map(savings).find(|&saving| (saving > 0.0) != first);
        let cap = cap.map_or(0.0, f64::abs);
        if cap == 0.0 {
            return false;
        }
        let gap = |saving: f64| if saving.abs() < cap { saving.abs() } else { cap };

        let count = positions.len();
        self.classes.resize(count, 0);
        self.marks.resize(count, [0.0; 2]);
        self.stakes.resize(count, 0.0);
        self.run_starts.resize(count + 1, 0);
        let (mut sums, mut runs, mut last) = (ByClass::default(), 0, u8::MAX);
        let starts = &mut self.run_starts[..];
        let entries = self.classes.iter_mut().zip(&mut self.marks).zip(&mut self.stakes);
        for (index, (((class, mark), stake), at)) in entries.zip(positions).enumerate() {
            let (saving, weight) = (savings(at), examples.weight(*at));
            let (own, gap) = (u8::from(saving > 0.0), gap(saving));
            // The stake holds the gap until the second pass.
            (*class, *mark, *stake) = (own, [weight, weight * gap], gap);
            sums.add(own, [weight, weight * gap]);
            starts[runs] = index as u32;
            runs += usize::from(own != last);
            last = own;
        }
        starts[runs] = count as u32;
        self.run_starts.truncate(runs + 1);
        self.sums = sums.0;
        self.settle();
        self.total > 0.0
    }

    /// A pair is worth its smaller gap: that of the row that comes later.
    fn settle(&mut self) {
        let mut earlier = ByClass::default();
        let [mut total, mut squares, mut stakes_squared, mut gaps_squared] = [0.0; 4];
        for ((&class, &[weight, mass]), stake) in
            self.classes.iter().zip(&self.marks).zip(&mut self.stakes)
        {
            let gap = *stake;
            let [earlier_weight, earlier_mass] = earlier.opposite(class);
            let later_mass = self.sums[usize::from(!class & 1)][1] - earlier_mass;
            let worth = gap * earlier_weight + later_mass;
            *stake = weight * worth;
            total += mass * earlier_weight;
            squares += mass * earlier_weight * gap;
            stakes_squared += weight * worth * worth;
            gaps_squared += mass * gap;
            earlier.add(class, [weight, mass]);
        }
        (self.total, self.total_of_squares) = (total, squares);
        (self.stakes_squared, self.gaps_squared) = (stakes_squared, gaps_squared);
    }

    /// The class and the mark of some of the rows.
    #[inline]
    pub fn marks_in(
        &self,
        rows: std::ops::Range<usize>,
    ) -> impl Iterator<Item = (usize, [f64; 2])> {
        self.classes[rows.clone()]
            .iter()
            .zip(&self.marks[rows])
            .map(|(&class, &mark)| (class.into(), mark))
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
