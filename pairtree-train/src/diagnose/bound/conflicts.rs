//! A case's *conflicts*: the points of other classes, from which its tests must separate it.
//!
//! Each conflict gives a set-cover constraint: one of the tests on which it differs from the case
//! must be bought. A few constraints settle the price, so the solvers generate them lazily.

use std::mem::swap;

use multiversion::multiversion;

use crate::diagnose::deadline::StepBudget;
use crate::diagnose::points::{Points, SameValue, ones};
use crate::diagnose::problem::{PricedCase, Problem};

/// The conflicts of one case, and the tests that it may buy.
pub(super) struct Conflicts<'a> {
    /// The price of each test, rising. Tests are numbered in this order, and none is free.
    pub(super) prices: Vec<f64>,
    pub(super) budget: StepBudget<'a>,
    same: Vec<SameValue<'a>>,
    all: Points,
    left: Points,
    spare: Points,
}

impl<'a> Conflicts<'a> {
    /// The conflicts that are left after the free tests, if there are any.
    pub(super) fn of(
        problem: &'a Problem,
        case: PricedCase,
        among: &Points,
        budget: StepBudget<'a>,
    ) -> Option<Self> {
        let mut offers: Vec<(f64, SameValue<'a>)> = (problem.tests.iter().enumerate())
            .map(|(test, answers)| (problem.price(test, case), answers.same_as(case.point)))
            .collect();
        offers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (free, priced) = offers.split_at(offers.partition_point(|offer| offer.0 <= 0.0));
        let classmates = problem.classes.same_as(case.point);
        let mut all = Points::default();
        all.filter_from(among, |index| {
            free.iter().fold(!classmates.block(index), |bits, (_, same)| bits & same.block(index))
        });
        let (prices, same) = priced.iter().copied().unzip();
        let (left, spare) = Default::default();
        (!all.is_empty()).then_some(Self { prices, budget, same, all, left, spare })
    }

    /// Buys these tests and no others. Returns whether any conflict is left.
    pub(super) fn remain_after(&mut self, bought: impl IntoIterator<Item = usize>) -> bool {
        self.left.filter_from(&self.all, |_| !0);
        bought.into_iter().all(|test| self.narrow(test))
    }

    /// A minimal constraint of the remaining conflicts. It avoids the early tests of `order` where
    /// it can.
    pub(super) fn constraint(&mut self, order: &[usize]) -> impl Iterator<Item = usize> {
        order.iter().copied().filter(|&test| !self.narrow(test))
    }

    /// The tests on which one conflict differs from the case.
    pub(super) fn constraint_of(&self, conflict: usize) -> impl Iterator<Item = usize> {
        let differs =
            move |&test: &usize| self.same[test].block(conflict / 64) >> (conflict % 64) & 1 == 0;
        (0..self.same.len()).filter(differs)
    }

    /// Keeps the conflicts that answer a test as the case does, unless none would be left.
    fn narrow(&mut self, test: usize) -> bool {
        let same = self.same[test];
        self.budget.spend(self.left.blocks().len() + 4);
        self.spare.filter_from(&self.left, |index| same.block(index));
        let any = !self.spare.is_empty();
        if any {
            swap(&mut self.left, &mut self.spare);
        }
        any
    }
}

/// The remaining conflicts whose constraints sum to less than `enough` under these amounts of
/// tests: the worst of each block, with its sum.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn shortfalls(
    conflicts: &mut Conflicts<'_>,
    bought: &[(usize, f64)],
    enough: f64,
) -> Vec<(f64, usize)> {
    let (Conflicts { left, same, budget, .. }, mut worst) = (conflicts, Vec::new());
    budget.spend(16 * bought.len() * left.blocks().len());
    for block in left.blocks() {
        let mut met = [0.0_f64; 64];
        for &(test, amount) in bought {
            let same = same[test].block(block.index);
            for (bit, met) in met.iter_mut().enumerate() {
                *met += if same & 1 << bit == 0 { amount } else { 0.0 };
            }
        }
        let short = (0..64).fold(0, |short, bit| short | u64::from(met[bit] < enough) << bit);
        let bit = ones(block.bits & short).min_by(|&a, &b| met[a].total_cmp(&met[b]));
        worst.extend(bit.map(|bit| (met[bit], 64 * block.index + bit)));
    }
    worst
}
