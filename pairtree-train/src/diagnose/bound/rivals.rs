//! The points that one case must be told from.
//!
//! Each rival sets a demand: the tests on which it differs from the case, of which one must be
//! bought. A handful of demands settle the price, so the solvers ask for them one at a time and
//! never list them all.

use std::mem::swap;

use multiversion::multiversion;

use crate::diagnose::clock::Effort;
use crate::diagnose::points::{Alike, Points, ones};
use crate::diagnose::problem::{Case, Problem};

/// The rivals of one case, and the tests that it may buy.
pub(super) struct Rivals<'a> {
    /// The price of each test, rising. Tests are numbered in this order, and none is free.
    pub(super) prices: Vec<f64>,
    pub(super) effort: Effort<'a>,
    alike: Vec<Alike<'a>>,
    all: Points,
    left: Points,
    spare: Points,
}

impl<'a> Rivals<'a> {
    /// The rivals that are left after the free tests, if there are any.
    pub(super) fn of(
        problem: &'a Problem,
        case: Case,
        among: &Points,
        effort: Effort<'a>,
    ) -> Option<Self> {
        let mut offers: Vec<(f64, Alike<'a>)> = (problem.tests.iter().enumerate())
            .map(|(test, answers)| (problem.price(test, case), answers.like(case.point)))
            .collect();
        offers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (free, priced) = offers.split_at(offers.partition_point(|offer| offer.0 <= 0.0));
        let classmates = problem.classes.like(case.point);
        let mut all = Points::default();
        all.sift(among, |index| {
            free.iter().fold(!classmates.block(index), |bits, (_, alike)| bits & alike.block(index))
        });
        let (prices, alike) = priced.iter().copied().unzip();
        let (left, spare) = Default::default();
        (!all.is_empty()).then_some(Self { prices, effort, alike, all, left, spare })
    }

    /// Buys these tests and no others. Returns whether any rival is left.
    pub(super) fn outlast(&mut self, bought: impl IntoIterator<Item = usize>) -> bool {
        self.left.sift(&self.all, |_| !0);
        bought.into_iter().all(|test| self.narrow(test))
    }

    /// The demand of one of the rivals left, with no other's demand inside it. It leaves out the
    /// early tests of `order` where it can.
    pub(super) fn demand(&mut self, order: &[usize]) -> impl Iterator<Item = usize> {
        order.iter().copied().filter(|&test| !self.narrow(test))
    }

    /// Of the rivals left, those whose demands are met less than `enough` when these amounts of
    /// tests are bought: the worst of each block, with how far it is met.
    pub(super) fn shortfalls(&mut self, bought: &[(usize, f64)], enough: f64) -> Vec<(f64, usize)> {
        self.effort.spend(16 * bought.len() * self.left.blocks().len());
        shortfalls(&self.left, &self.alike, bought, enough)
    }

    /// The tests on which one rival differs from the case.
    pub(super) fn demand_of(&self, rival: usize) -> impl Iterator<Item = usize> {
        let differs =
            move |&test: &usize| self.alike[test].block(rival / 64) >> (rival % 64) & 1 == 0;
        (0..self.alike.len()).filter(differs)
    }

    /// Keeps the rivals that answer a test as the case does, unless none would be left.
    fn narrow(&mut self, test: usize) -> bool {
        let alike = self.alike[test];
        self.effort.spend(self.left.blocks().len() + 4);
        self.spare.sift(&self.left, |index| alike.block(index));
        let any = !self.spare.is_empty();
        if any {
            swap(&mut self.left, &mut self.spare);
        }
        any
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn shortfalls(
    rivals: &Points,
    alike: &[Alike<'_>],
    bought: &[(usize, f64)],
    enough: f64,
) -> Vec<(f64, usize)> {
    let mut worst = Vec::new();
    for block in rivals.blocks() {
        let mut met = [0.0_f64; 64];
        for &(test, amount) in bought {
            let same = alike[test].block(block.index);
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
