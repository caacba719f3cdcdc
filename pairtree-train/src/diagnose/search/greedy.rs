//! The heuristics that weigh a test's information against its price.

use super::{MultiwayTree, RatedTest, best};
use crate::diagnose::Method;
use crate::diagnose::points::Points;
use crate::diagnose::problem::Problem;

/// A gain of fewer bits than this is rounding.
const NO_GAIN: f64 = 1e-12;
/// Where a formula divides by the price, a free test outranks every other by this factor.
const FREE: f64 = 1e300;

/// The tree of one of the three heuristics.
pub(in crate::diagnose) fn grow(method: Method, problem: &Problem, root: Points) -> MultiwayTree {
    MultiwayTree::grow(problem, root, |points, tests| choose(method, problem, points, tests))
}

pub(super) fn choose(method: Method, problem: &Problem, points: &Points, tests: &[usize]) -> usize {
    let mut information = Information::about(problem, points);
    let rate = |&test: &usize| {
        let cost = problem.test_cost(test, points);
        let (gain, price) = (information.gain(test), cost / information.share);
        let score = match method {
            Method::Eg2 => (libm::exp2(gain) - 1.0) / (price + 1.0),
            _ if price == 0.0 => FREE * (1.0 + gain),
            Method::CsId3 => gain * gain / price,
            _ => gain / price,
        };
        RatedTest { test, loss: -score, cost }
    };
    best(tests.iter().map(rate)).test
}

/// Measures what tests tell about the classes of a set of points.
struct Information<'a> {
    problem: &'a Problem,
    /// The points, class by class.
    points: Vec<usize>,
    share: f64,
    class_term: f64,
    by_answer: SparseSums,
    in_class: SparseSums,
}

impl<'a> Information<'a> {
    fn about(problem: &'a Problem, points: &Points) -> Self {
        let mut by_class = SparseSums::default();
        let mut share = 0.0;
        for point in points.iter() {
            by_class.add(problem.classes.value(point), problem.shares[point]);
            share += problem.shares[point];
        }
        let class_term = term(share) - by_class.drain().map(|(_, share)| term(share)).sum::<f64>();
        let (points, in_class) = (points.iter().collect(), SparseSums::default());
        Self { problem, points, share, class_term, by_answer: by_class, in_class }
    }

    /// The information gain in bits.
    fn gain(&mut self, test: usize) -> f64 {
        let Problem { tests, classes, shares, .. } = self.problem;
        let mut sum = self.class_term;
        for class in self.points.chunk_by(|&a, &b| classes.value(a) == classes.value(b)) {
            for &point in class {
                self.in_class.add(tests[test].value(point), shares[point]);
            }
            for (answer, share) in self.in_class.drain() {
                sum += term(share);
                self.by_answer.add(answer, share);
            }
        }
        sum -= self.by_answer.drain().map(|(_, share)| term(share)).sum::<f64>();
        Some(sum / self.share).filter(|&gain| gain > NO_GAIN).unwrap_or(0.0)
    }
}

fn term(share: f64) -> f64 {
    share * libm::log2(share)
}

/// Sums by value, which drain in time proportional to the values seen.
#[derive(Default)]
struct SparseSums {
    sums: Vec<f64>,
    seen: Vec<u16>,
}

impl SparseSums {
    fn add(&mut self, value: u16, share: f64) {
        let at = usize::from(value);
        if self.sums.len() <= at {
            self.sums.resize(at + 1, 0.0);
        }
        if self.sums[at] == 0.0 && share > 0.0 {
            self.seen.push(value);
        }
        self.sums[at] += share;
    }

    fn drain(&mut self) -> impl Iterator<Item = (u16, f64)> {
        self.seen.drain(..).map(|value| (value, std::mem::take(&mut self.sums[usize::from(value)])))
    }
}
