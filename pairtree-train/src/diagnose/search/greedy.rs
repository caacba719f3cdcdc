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

/// The test whose information gain is best for its price.
pub(super) fn choose(method: Method, problem: &Problem, points: &Points, tests: &[usize]) -> usize {
    let (share, listed) = (problem.share(points), Vec::from_iter(points.iter()));
    // Points are numbered class by class.
    let classes = Vec::from_iter(
        listed.chunk_by(|&a, &b| problem.classes.value(a) == problem.classes.value(b)),
    );
    let class_share = |class: &&[usize]| class.iter().map(|&point| problem.shares[point]).sum();
    let class_entropy = term(share) - classes.iter().map(class_share).map(term).sum::<f64>();
    let (mut in_class, mut by_answer) = (SparseSums::default(), SparseSums::default());
    let rate = |&test: &usize| {
        let mut gain = class_entropy;
        for class in &classes {
            class
                .iter()
                .for_each(|&at| in_class.add(problem.tests[test].value(at), problem.shares[at]));
            for (answer, share) in in_class.drain() {
                gain += term(share);
                by_answer.add(answer, share);
            }
        }
        gain -= by_answer.drain().map(|(_, share)| term(share)).sum::<f64>();
        let gain = if gain / share > NO_GAIN { gain / share } else { 0.0 };
        let cost = problem.test_cost(test, points);
        let price = cost / share;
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

/// A share's term in an entropy, in bits and negated.
fn term(share: f64) -> f64 {
    share * libm::log2(share.max(f64::MIN_POSITIVE))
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
