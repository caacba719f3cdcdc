//! Goubko's lower bound: each case pays for the cheapest tests that prove its class.

mod cover;
mod relaxed;
mod rivals;

use rayon::prelude::*;

use super::clock::{Clock, Effort};
use super::points::Points;
use super::problem::{Case, Problem};
use rivals::Rivals;

/// The steps allowed to each case in the first round, and their growth from round to round.
const FIRST_EFFORT: u64 = 1 << 17;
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
        case: Case,
        among: &Points,
        effort: Effort<'_>,
    ) -> Bound {
        let Some(rivals) = Rivals::of(problem, case, among, effort) else {
            return Bound { value: 0.0, complete: true };
        };
        match self {
            Self::Whole => cover::cheapest(rivals),
            Self::Fractional => relaxed::cheapest(rivals),
        }
    }
}

/// Both bounds for a whole problem, as far as they are proven.
pub(super) struct Proof<'a> {
    problem: &'a Problem,
    cases: Vec<Proven>,
}

struct Proven {
    case: Case,
    /// By [`Cover`], as is `rounds`.
    bounds: [Bound; 2],
    /// How many times the case has used up its effort.
    rounds: [u32; 2],
}

impl<'a> Proof<'a> {
    /// Before any search, it is known only that a tree asks some first question.
    pub(super) fn new(problem: &'a Problem) -> Self {
        let everything = problem.everything();
        let first_questions = problem.candidates(&everything);
        let at_first = |case| {
            let prices = first_questions.iter().map(|&test| problem.price(test, case));
            let bound = Bound { value: prices.reduce(f64::min).unwrap_or(0.0), complete: false };
            Proven { case, bounds: [bound; 2], rounds: [0; 2] }
        };
        Self { problem, cases: problem.cases(&everything).map(at_first).collect() }
    }

    /// Works on one of the bounds, from where it was left, until it is complete or time is out.
    ///
    /// Hard cases wait for later rounds, so that a few of them cannot take all the time.
    pub(super) fn raise(&mut self, cover: Cover, clock: Clock<'_>) {
        let (problem, everything, at) = (self.problem, self.problem.everything(), cover as usize);
        let open = self.cases.iter().filter(|proven| !proven.bounds[at].complete).count();
        if open == 0 {
            return;
        }
        let stage = if cover == Cover::Whole { "Lower bound" } else { "LP bound" };
        clock.progress.begin(stage, Some(open as u64));
        for round in 0..ROUNDS {
            let steps = FIRST_EFFORT * GROWTH.pow(round);
            let attempt = |Proven { case, bounds, rounds }: &mut Proven| {
                if clock.is_out() {
                    return None;
                }
                let found = cover.of_case(problem, *case, &everything, clock.effort(steps));
                bounds[at] = Bound { value: found.value.max(bounds[at].value), ..found };
                rounds[at] += 1;
                clock.progress.advance(found.complete.into());
                Some(())
            };
            let due = |it: &&mut Proven| !it.bounds[at].complete && it.rounds[at] == round;
            self.cases.par_iter_mut().filter(due).try_for_each(attempt);
        }
    }

    /// One of the bounds, as an expected cost per case.
    pub(super) fn bound(&self, cover: Cover) -> Bound {
        let paid = |Proven { case, bounds: [whole, relaxed], .. }: &Proven| {
            let best = if whole.complete { whole.value } else { whole.value.max(relaxed.value) };
            case.share * if cover == Cover::Whole { best } else { relaxed.value.min(best) }
        };
        Bound {
            value: self.cases.iter().map(paid).sum(),
            complete: self.cases.iter().all(|proven| proven.bounds[cover as usize].complete),
        }
    }
}
