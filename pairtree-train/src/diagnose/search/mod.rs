//! Grows trees that classify every point.

pub(super) mod greedy;
mod lookahead;
mod optimal;

pub(super) use lookahead::lookahead;
pub(super) use optimal::optimal;

use std::collections::VecDeque;
use std::ops::Range;

use super::points::Points;
use super::problem::{Problem, is_below};

/// A multiway tree. Node 0 is the root, and each other node comes after its parent.
#[derive(Debug, Clone)]
pub(super) struct MultiwayTree {
    pub(super) nodes: Vec<MultiwayNode>,
    /// The expected cost per case.
    pub(super) cost: f64,
}

#[derive(Debug, Clone)]
pub(super) struct MultiwayNode {
    /// The answer to the parent's test that leads here.
    pub(super) answer: u16,
    /// The share of all the weight that comes here.
    pub(super) share: f64,
    pub(super) kind: NodeKind,
}

#[derive(Debug, Clone)]
pub(super) enum NodeKind {
    Leaf {
        class: u16,
    },
    /// The nodes that follow are in the order of their answers.
    Split {
        test: usize,
        next: Range<usize>,
    },
}

impl MultiwayTree {
    /// Grows a tree level by level. `choose` picks among the candidates for a set of points.
    fn grow(
        problem: &Problem,
        root: Points,
        mut choose: impl FnMut(&Points, &[usize]) -> usize,
    ) -> Self {
        let mut multiway = Self { nodes: Vec::new(), cost: 0.0 };
        let mut waiting = VecDeque::from([(0, root)]);
        while let Some((answer, points)) = waiting.pop_front() {
            let candidates = problem.candidates(&points);
            let kind = if candidates.is_empty() {
                let class = points.iter().next().map_or(0, |point| problem.classes.value(point));
                NodeKind::Leaf { class }
            } else {
                let test = choose(&points, &candidates);
                multiway.cost += problem.test_cost(test, &points);
                let first = multiway.nodes.len() + 1 + waiting.len();
                let parts = problem.tests[test].partition(&points);
                let next = first..first + parts.len();
                waiting.extend(parts);
                NodeKind::Split { test, next }
            };
            multiway.nodes.push(MultiwayNode { answer, share: problem.share(&points), kind });
        }
        multiway
    }

    /// The number of nodes that ask a test.
    pub(super) fn splits(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(node.kind, NodeKind::Split { .. })).count()
    }
}

/// A test as a method rates it.
#[derive(Debug, Clone, Copy)]
struct RatedTest {
    test: usize,
    /// The method takes the least.
    loss: f64,
    /// What asking the test costs here.
    cost: f64,
}

/// The test of least loss. Ties go to the cheaper test, then to the earlier one.
fn best(rated: impl IntoIterator<Item = RatedTest>) -> RatedTest {
    let better = |a: RatedTest, b: RatedTest| {
        let wins =
            is_below(b.loss, a.loss) || !is_below(a.loss, b.loss) && is_below(b.cost, a.cost);
        if wins { b } else { a }
    };
    rated.into_iter().reduce(better).expect("points of two classes differ in some test")
}
