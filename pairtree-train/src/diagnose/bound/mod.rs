//! Goubko's lower bound: each case pays for the cheapest tests that prove its class.

mod conflicts;
mod cover;
mod relaxed;

use rayon::prelude::*;

use super::deadline::{Deadline, StepBudget};
use super::points::Points;
use super::problem::{PricedCase, Problem};
use conflicts::Conflicts;

/// The steps allowed to each case in the first round, and their growth from round to round.
const FIRST_BUDGET: u64 = 1 << 17;
const GROWTH: u64 = 8;
const ROUNDS: u32 = 9;

/// A figure that is proven not to be too high.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bound {
    /// The figure.
    pub value: f64,
    /// Whether the work was finished, so that more time would not raise it.
    pub complete: bool,
}

/// How a case may buy its tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Cover {
    Whole,
    Fractional,
}

impl Cover {
    /// The least that a case must pay to be told from every point of another class in `among`.
    pub(super) fn of_case(
        self,
        problem: &Problem,
        case: PricedCase,
        among: &Points,
        budget: StepBudget<'_>,
    ) -> Bound {
        let Some(conflicts) = Conflicts::of(problem, case, among, budget) else {
            return Bound { value: 0.0, complete: true };
        };
        match self {
            Self::Whole => cover::cheapest(conflicts),
            Self::Fractional => relaxed::cheapest(conflicts),
        }
    }
}

/// Both bounds for a whole problem, as far as they are proven.
pub(super) struct BoundSolver<'a> {
    problem: &'a Problem,
    cases: Vec<CaseBounds>,
}

struct CaseBounds {
    case: PricedCase,
    /// By [`Cover`], as is `rounds`.
    bounds: [Bound; 2],
    /// How many times the case has used up its budget.
    rounds: [u32; 2],
}

impl<'a> BoundSolver<'a> {
    /// Before any search, it is known only that a tree has some first test.
    pub(super) fn new(problem: &'a Problem) -> Self {
        let everything = problem.everything();
        let first_tests = problem.candidates(&everything);
        let at_first = |case| {
            let prices = first_tests.iter().map(|&test| problem.price(test, case));
            let bound = Bound { value: prices.reduce(f64::min).unwrap_or(0.0), complete: false };
            CaseBounds { case, bounds: [bound; 2], rounds: [0; 2] }
        };
        Self { problem, cases: problem.cases(&everything).map(at_first).collect() }
    }

    /// Works on one of the bounds, from where it was left, until it is complete or time is out.
    ///
    /// Hard cases wait for later rounds, so that a few of them cannot take all the time.
    pub(super) fn raise(&mut self, cover: Cover, deadline: Deadline<'_>) {
        let (problem, everything, at) = (self.problem, self.problem.everything(), cover as usize);
        let open = self.cases.iter().filter(|case| !case.bounds[at].complete).count();
        if open == 0 {
            return;
        }
        let stage = if cover == Cover::Whole { "Lower bound" } else { "LP bound" };
        deadline.progress.begin(stage, Some(open as u64));
        for round in 0..ROUNDS {
            let steps = FIRST_BUDGET * GROWTH.pow(round);
            let attempt = |CaseBounds { case, bounds, rounds }: &mut CaseBounds| {
                if deadline.has_passed() {
                    return None;
                }
                let found = cover.of_case(problem, *case, &everything, deadline.budget(steps));
                bounds[at] = Bound { value: found.value.max(bounds[at].value), ..found };
                rounds[at] += 1;
                deadline.progress.advance(found.complete.into());
                Some(())
            };
            let due = |it: &&mut CaseBounds| !it.bounds[at].complete && it.rounds[at] == round;
            self.cases.par_iter_mut().filter(due).try_for_each(attempt);
        }
    }

    /// One of the bounds, as an expected cost per case.
    pub(super) fn bound(&self, cover: Cover) -> Bound {
        let paid = |CaseBounds { case, bounds: [whole, relaxed], .. }: &CaseBounds| {
            let best = if whole.complete { whole.value } else { whole.value.max(relaxed.value) };
            case.share * if cover == Cover::Whole { best } else { relaxed.value.min(best) }
        };
        Bound {
            value: self.cases.iter().map(paid).sum(),
            complete: self.cases.iter().all(|case| case.bounds[cover as usize].complete),
        }
    }
}
