//! Grows trees that classify every point.

mod greedy;
mod lookahead;
mod optimal;

pub(super) use greedy::Heuristic;
pub(super) use lookahead::lookahead;
pub(super) use optimal::optimal;

use std::collections::VecDeque;
use std::ops::Range;

use super::points::Points;
use super::problem::{Problem, is_below};

/// A multiway tree. Step 0 is the root, and each other step comes after its parent.
#[derive(Debug, Clone)]
pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
    /// The expected cost per case.
    pub(super) cost: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Step {
    /// The answer to the parent's test that leads here.
    pub(super) answer: u16,
    /// The share of all the weight that comes here.
    pub(super) share: f64,
    pub(super) task: Task,
}

#[derive(Debug, Clone)]
pub(super) enum Task {
    Name {
        class: u16,
    },
    /// The steps that follow are in the order of their answers.
    Ask {
        test: usize,
        next: Range<usize>,
    },
}

impl Plan {
    /// Grows a tree level by level. `choose` picks among the candidates for a set of points.
    fn grow(
        problem: &Problem,
        root: Points,
        mut choose: impl FnMut(&Points, &[usize]) -> usize,
    ) -> Self {
        let mut plan = Self { steps: Vec::new(), cost: 0.0 };
        let mut waiting = VecDeque::from([(0, root)]);
        while let Some((answer, points)) = waiting.pop_front() {
            let candidates = problem.candidates(&points);
            let task = if candidates.is_empty() {
                let class = points.iter().next().map_or(0, |point| problem.classes.value(point));
                Task::Name { class }
            } else {
                let test = choose(&points, &candidates);
                plan.cost += problem.spend(test, &points);
                let first = plan.steps.len() + 1 + waiting.len();
                let parts = problem.tests[test].partition(&points);
                let next = first..first + parts.len();
                waiting.extend(parts);
                Task::Ask { test, next }
            };
            plan.steps.push(Step { answer, share: problem.share(&points), task });
        }
        plan
    }

    /// The number of steps that ask a test.
    pub(super) fn questions(&self) -> usize {
        self.steps.iter().filter(|step| matches!(step.task, Task::Ask { .. })).count()
    }
}

/// A test as a method rates it.
#[derive(Debug, Clone, Copy)]
struct Rated {
    test: usize,
    /// The method takes the least.
    loss: f64,
    /// What asking the test costs here.
    spend: f64,
}

/// The test of least loss. Ties go to the cheaper test, then to the earlier one.
fn best(rated: impl IntoIterator<Item = Rated>) -> Rated {
    let better = |a: Rated, b: Rated| {
        let wins =
            is_below(b.loss, a.loss) || !is_below(a.loss, b.loss) && is_below(b.spend, a.spend);
        if wins { b } else { a }
    };
    rated.into_iter().reduce(better).expect("points of two classes differ in some test")
}
