//! The cheapest set of tests that meets every demand: a weighted set cover.
//!
//! The search is best first, so wherever it stops, the bound of the next branch is proven.

use std::array;
use std::collections::BinaryHeap;

use super::Bound;
use super::rivals::Rivals;
use crate::core::limits;
use crate::diagnose::points::ones;
use crate::diagnose::problem::is_below;

const MAX_QUEUE_BYTES: usize = 1 << 27;

pub(super) fn cheapest(rivals: Rivals<'_>) -> Bound {
    match rivals.prices.len().div_ceil(64) {
        0..=1 => Search::<1>::new(rivals).run(),
        2..=4 => Search::<4>::new(rivals).run(),
        5..=16 => Search::<16>::new(rivals).run(),
        _ => Search::<{ limits::COLUMNS.div_ceil(64) }>::new(rivals).run(),
    }
}

struct Search<'a, const WORDS: usize> {
    rivals: Rivals<'a>,
    /// The demands found so far, smallest first.
    demands: Vec<Tests<WORDS>>,
    /// The tests, those of the latest demands first, so that the next demand overlaps them little.
    order: Vec<usize>,
    /// Each test's price, less what the latest survey charged to demands that hold it.
    uncharged: Vec<f64>,
    queue: BinaryHeap<Branch<WORDS>>,
}

/// The covers that hold all of `bought` and none of `barred`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Branch<const WORDS: usize> {
    /// Puts the least bound first and, of equal bounds, the branch that has paid most of it.
    rank: [u64; 2],
    bought: Tests<WORDS>,
    barred: Tests<WORDS>,
}

/// What the known demands say about a branch that does not meet them all.
struct Survey<const WORDS: usize> {
    /// The open demand with the fewest tests to choose from.
    narrowest: Tests<WORDS>,
    /// The tests that would meet every open demand.
    sufficient: Tests<WORDS>,
    /// The least that meeting the open demands costs.
    charged: f64,
}

impl<'a, const WORDS: usize> Search<'a, WORDS> {
    fn new(rivals: Rivals<'a>) -> Self {
        let (order, uncharged) = ((0..rivals.prices.len()).collect(), rivals.prices.clone());
        Self { rivals, demands: Vec::new(), order, uncharged, queue: BinaryHeap::new() }
    }

    fn run(mut self) -> Bound {
        let mut branch = Branch::new(0.0, 0.0, Tests::NONE, Tests::NONE);
        loop {
            match self.survey(branch) {
                Some(survey) => {
                    self.divide(branch, &survey);
                    branch = self.queue.pop().expect("buying every test is a cover");
                }
                None if self.rivals.outlast(branch.bought.iter()) => self.learn_demand(),
                None => return Bound { value: branch.paid(), complete: true },
            }
            let full = self.queue.len() * size_of::<Branch<WORDS>>() > MAX_QUEUE_BYTES;
            if full || self.rivals.effort.is_spent() {
                return Bound { value: branch.bound(), complete: false };
            }
        }
    }

    fn learn_demand(&mut self) {
        let demand: Tests<WORDS> = self.rivals.demand(&self.order).collect();
        self.order.retain(|&test| !demand.holds(test));
        self.order.splice(..0, demand.iter());
        let at = self.demands.partition_point(|known| known.len() <= demand.len());
        self.demands.insert(at, demand);
    }

    /// Charges each open demand as much as all its tests can still bear: a solution of the dual
    /// of the cover's relaxation, and so a lower bound.
    fn survey(&mut self, branch: Branch<WORDS>) -> Option<Survey<WORDS>> {
        self.rivals.effort.spend(2 * WORDS * self.demands.len() + self.uncharged.len());
        let unmet = self.demands.iter().filter(|demand| !demand.meets(branch.bought));
        let mut open = unmet.map(|demand| demand.without(branch.barred)).peekable();
        let first = *open.peek()?;
        let mut survey = Survey { narrowest: first, sufficient: first, charged: 0.0 };
        let mut exhausted = Tests::NONE;
        self.uncharged.copy_from_slice(&self.rivals.prices);
        for demand in open {
            survey.sufficient = survey.sufficient.and(demand);
            if demand.len() < survey.narrowest.len() {
                survey.narrowest = demand;
            }
            if demand.meets(exhausted) {
                continue;
            }
            let charge = demand.iter().map(|test| self.uncharged[test]).fold(f64::MAX, f64::min);
            survey.charged += charge;
            for test in demand.iter() {
                self.uncharged[test] -= charge;
                if self.uncharged[test] <= 0.0 {
                    exhausted = exhausted.with(test);
                }
            }
        }
        Some(survey)
    }

    /// Queues a branch for each way to meet the narrowest demand at the present bound. The dearer
    /// ways wait together as one branch, and most such are never looked at again.
    fn divide(&mut self, branch: Branch<WORDS>, survey: &Survey<WORDS>) {
        let prices = &self.rivals.prices;
        let bound_with = |test: usize| {
            let another = if survey.sufficient.holds(test) { 0.0 } else { prices[0] };
            branch.paid() + (prices[test] + another).max(survey.charged + self.uncharged[test])
        };
        let (mut barred, mut later) = (branch.barred, f64::INFINITY);
        for test in survey.narrowest.iter() {
            if is_below(branch.bound(), bound_with(test)) {
                later = later.min(bound_with(test));
            } else {
                let (paid, bought) = (branch.paid() + prices[test], branch.bought.with(test));
                self.queue.push(Branch::new(branch.bound(), paid, bought, barred));
                barred = barred.with(test);
            }
        }
        if later.is_finite() {
            self.queue.push(Branch::new(later, branch.paid(), branch.bought, barred));
        }
    }
}

impl<const WORDS: usize> Branch<WORDS> {
    fn new(bound: f64, paid: f64, bought: Tests<WORDS>, barred: Tests<WORDS>) -> Self {
        // Floats that are not negative are in the order of their bits.
        Self { rank: [!bound.to_bits(), paid.to_bits()], bought, barred }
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
struct Tests<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Tests<WORDS> {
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

impl<const WORDS: usize> FromIterator<usize> for Tests<WORDS> {
    fn from_iter<I: IntoIterator<Item = usize>>(tests: I) -> Self {
        tests.into_iter().fold(Self::NONE, Self::with)
    }
}
