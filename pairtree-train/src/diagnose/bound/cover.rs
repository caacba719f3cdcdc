//! The cheapest set of tests that meets every constraint: a weighted set cover.
//!
//! It is a best-first branch and bound, so wherever it stops, the next branch's bound is proven.

use std::array;
use std::collections::BinaryHeap;

use super::Bound;
use super::conflicts::Conflicts;
use crate::core::limits;
use crate::diagnose::points::ones;
use crate::diagnose::problem::is_below;

const MAX_QUEUE_BYTES: usize = 1 << 27;

pub(super) fn cheapest(conflicts: Conflicts<'_>) -> Bound {
    match conflicts.prices.len().div_ceil(64) {
        0..=1 => CoverSearch::<1>::new(conflicts).run(),
        2..=4 => CoverSearch::<4>::new(conflicts).run(),
        5..=16 => CoverSearch::<16>::new(conflicts).run(),
        _ => CoverSearch::<{ limits::COLUMNS.div_ceil(64) }>::new(conflicts).run(),
    }
}

struct CoverSearch<'a, const WORDS: usize> {
    conflicts: Conflicts<'a>,
    /// The constraints found so far, smallest first.
    constraints: Vec<TestSet<WORDS>>,
    /// The tests, those of the latest constraints first, so that the next constraint overlaps them little.
    order: Vec<usize>,
    /// Each test's price, less what the latest dual bound charged to constraints that hold it.
    uncharged: Vec<f64>,
    queue: BinaryHeap<CoverBranch<WORDS>>,
}

/// The covers that hold all of `bought` and none of `excluded`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CoverBranch<const WORDS: usize> {
    /// Puts the least bound first and, of equal bounds, the branch that has paid most of it.
    rank: [u64; 2],
    bought: TestSet<WORDS>,
    excluded: TestSet<WORDS>,
}

/// What the known constraints say about a branch that does not meet them all.
struct DualBound<const WORDS: usize> {
    /// The open constraint with the fewest tests to choose from.
    narrowest: TestSet<WORDS>,
    /// The tests that would meet every open constraint.
    sufficient: TestSet<WORDS>,
    /// The least that meeting the open constraints costs.
    charged: f64,
}

impl<'a, const WORDS: usize> CoverSearch<'a, WORDS> {
    fn new(conflicts: Conflicts<'a>) -> Self {
        let (order, uncharged) = ((0..conflicts.prices.len()).collect(), conflicts.prices.clone());
        Self { conflicts, constraints: Vec::new(), order, uncharged, queue: BinaryHeap::new() }
    }

    fn run(mut self) -> Bound {
        let mut branch = CoverBranch::new(0.0, 0.0, TestSet::NONE, TestSet::NONE);
        loop {
            match self.dual_bound(branch) {
                Some(dual) => {
                    self.divide(branch, &dual);
                    branch = self.queue.pop().expect("buying every test is a cover");
                }
                None if self.conflicts.remain_after(branch.bought.iter()) => {
                    self.learn_constraint()
                }
                None => return Bound { value: branch.paid(), complete: true },
            }
            let full = self.queue.len() * size_of::<CoverBranch<WORDS>>() > MAX_QUEUE_BYTES;
            if full || self.conflicts.budget.is_spent() {
                return Bound { value: branch.bound(), complete: false };
            }
        }
    }

    fn learn_constraint(&mut self) {
        let constraint: TestSet<WORDS> = self.conflicts.constraint(&self.order).collect();
        self.order.retain(|&test| !constraint.holds(test));
        self.order.splice(..0, constraint.iter());
        let at = self.constraints.partition_point(|known| known.len() <= constraint.len());
        self.constraints.insert(at, constraint);
    }

    /// Charges each open constraint as much as all its tests can still bear: a solution of the dual
    /// of the cover's relaxation, and so a lower bound.
    fn dual_bound(&mut self, branch: CoverBranch<WORDS>) -> Option<DualBound<WORDS>> {
        self.conflicts.budget.spend(2 * WORDS * self.constraints.len() + self.uncharged.len());
        let unmet = self.constraints.iter().filter(|constraint| !constraint.meets(branch.bought));
        let mut open = unmet.map(|constraint| constraint.without(branch.excluded)).peekable();
        let first = *open.peek()?;
        let mut dual = DualBound { narrowest: first, sufficient: first, charged: 0.0 };
        let mut exhausted = TestSet::NONE;
        self.uncharged.copy_from_slice(&self.conflicts.prices);
        for constraint in open {
            dual.sufficient = dual.sufficient.and(constraint);
            if constraint.len() < dual.narrowest.len() {
                dual.narrowest = constraint;
            }
            if constraint.meets(exhausted) {
                continue;
            }
            let charge =
                constraint.iter().map(|test| self.uncharged[test]).fold(f64::MAX, f64::min);
            dual.charged += charge;
            for test in constraint.iter() {
                self.uncharged[test] -= charge;
                if self.uncharged[test] <= 0.0 {
                    exhausted = exhausted.with(test);
                }
            }
        }
        Some(dual)
    }

    /// Queues a branch for each test that meets the narrowest constraint at the present bound. The
    /// dearer tests wait together as one branch, which is seldom opened.
    fn divide(&mut self, branch: CoverBranch<WORDS>, dual: &DualBound<WORDS>) {
        let prices = &self.conflicts.prices;
        let bound_with = |test: usize| {
            let another = if dual.sufficient.holds(test) { 0.0 } else { prices[0] };
            branch.paid() + (prices[test] + another).max(dual.charged + self.uncharged[test])
        };
        let (mut excluded, mut later) = (branch.excluded, f64::INFINITY);
        for test in dual.narrowest.iter() {
            if is_below(branch.bound(), bound_with(test)) {
                later = later.min(bound_with(test));
            } else {
                let (paid, bought) = (branch.paid() + prices[test], branch.bought.with(test));
                self.queue.push(CoverBranch::new(branch.bound(), paid, bought, excluded));
                excluded = excluded.with(test);
            }
        }
        if later.is_finite() {
            self.queue.push(CoverBranch::new(later, branch.paid(), branch.bought, excluded));
        }
    }
}

impl<const WORDS: usize> CoverBranch<WORDS> {
    fn new(bound: f64, paid: f64, bought: TestSet<WORDS>, excluded: TestSet<WORDS>) -> Self {
        // Floats that are not negative are in the order of their bits.
        Self { rank: [!bound.to_bits(), paid.to_bits()], bought, excluded }
    }

    fn bound(&self) -> f64 {
        f64::from_bits(!self.rank[0])
    }

    fn paid(&self) -> f64 {
        f64::from_bits(self.rank[1])
    }
}

/// A set of tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TestSet<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> TestSet<WORDS> {
    const NONE: Self = Self([0; WORDS]);

    fn len(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    fn holds(self, test: usize) -> bool {
        self.0[test / 64] >> (test % 64) & 1 == 1
    }

    fn with(mut self, test: usize) -> Self {
        self.0[test / 64] |= 1 << (test % 64);
        self
    }

    fn and(self, other: Self) -> Self {
        Self(array::from_fn(|i| self.0[i] & other.0[i]))
    }

    fn without(self, other: Self) -> Self {
        Self(array::from_fn(|i| self.0[i] & !other.0[i]))
    }

    fn meets(self, other: Self) -> bool {
        self.and(other) != Self::NONE
    }

    fn iter(self) -> impl Iterator<Item = usize> {
        (0..WORDS).flat_map(move |i| ones(self.0[i]).map(move |bit| 64 * i + bit))
    }
}

impl<const WORDS: usize> FromIterator<usize> for TestSet<WORDS> {
    fn from_iter<I: IntoIterator<Item = usize>>(tests: I) -> Self {
        tests.into_iter().fold(Self::NONE, Self::with)
    }
}
