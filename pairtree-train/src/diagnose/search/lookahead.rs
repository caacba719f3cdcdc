//! Takes the test for which its own price and its children's bounds are least.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::{MultiwayTree, RatedTest, best, greedy};
use crate::diagnose::Method;
use crate::diagnose::bound::Cover;
use crate::diagnose::deadline::Deadline;
use crate::diagnose::points::Points;
use crate::diagnose::problem::{PricedCase, Problem, is_below};

/// The tree, and whether it was finished in time. If not, `idx` grew its lower levels.
pub(in crate::diagnose) fn lookahead(
    problem: &Problem,
    cover: Cover,
    deadline: Deadline<'_>,
) -> (MultiwayTree, bool) {
    let rule = Lookahead { problem, cover, deadline, cut_short: AtomicBool::new(false) };
    let multiway = MultiwayTree::grow(problem, problem.everything(), |points, candidates| {
        let guess = greedy::choose(Method::Idx, problem, points, candidates);
        if candidates.len() == 1 {
            guess
        } else {
            rule.choose(points, candidates, guess).unwrap_or(guess)
        }
    });
    (multiway, !rule.cut_short.into_inner())
}

struct Lookahead<'a> {
    problem: &'a Problem,
    cover: Cover,
    deadline: Deadline<'a>,
    cut_short: AtomicBool,
}

impl Lookahead<'_> {
    /// `None` if time runs out. A good `guess` lets the other tests be given up early.
    fn choose(&self, points: &Points, candidates: &[usize], guess: usize) -> Option<usize> {
        let cases: Vec<PricedCase> = self.problem.cases(points).collect();
        let bounds = cases.par_iter().map(|&case| Some((case, self.bound(case, points)?)));
        let bounds: Vec<(PricedCase, f64)> = bounds.collect::<Option<_>>()?;
        let least = AtomicU64::new(f64::INFINITY.to_bits());
        let guessed = self.rate(guess, points, &bounds, &least)?;
        let rate = |&test: &usize| {
            if test == guess { Some(guessed) } else { self.rate(test, points, &bounds, &least) }
        };
        let rated: Vec<RatedTest> = candidates.par_iter().map(rate).collect::<Option<_>>()?;
        Some(best(rated).test)
    }

    /// Rates a test, given each case's bound before it. No case can pay less than that once the
    /// test is forced on it, so the loss only rises, and is left at infinity once it passes `least`.
    fn rate(
        &self,
        test: usize,
        points: &Points,
        bounds: &[(PricedCase, f64)],
        least: &AtomicU64,
    ) -> Option<RatedTest> {
        let answers = &self.problem.tests[test];
        let parts = answers.partition(points);
        let mut loss: f64 = bounds.iter().map(|(case, bound)| case.share * bound).sum();
        for &(case, before) in bounds {
            let part = &parts[&answers.value(case.point)];
            let after = self.problem.price(test, case) + self.bound(case, part)?;
            loss += case.share * (after - before).max(0.0);
            if is_below(f64::from_bits(least.load(Relaxed)), loss) {
                loss = f64::INFINITY;
                break;
            }
        }
        // Floats that are not negative are in the order of their bits.
        least.fetch_min(loss.to_bits(), Relaxed);
        Some(RatedTest { test, loss, cost: self.problem.test_cost(test, points) })
    }

    fn bound(&self, case: PricedCase, among: &Points) -> Option<f64> {
        let bound = (!self.cut_short.load(Relaxed) && !self.deadline.has_passed())
            .then(|| self.cover.of_case(self.problem, case, among, self.deadline.budget(u64::MAX)))
            .filter(|bound| bound.complete);
        if bound.is_none() {
            self.cut_short.store(true, Relaxed);
        }
        bound.map(|bound| bound.value)
    }
}
