//! The cheapest tree, by a memoised search over sets of points.
//!
//! Each set has a lower bound, at first Goubko's, and the cost of a known tree, at first that of
//! `idx`. The search walks down the tests with the best bounds, opens the set where it arrives,
//! and carries the new bounds back up, until they meet at the root. Both hold at every moment.

use std::rc::Rc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{MultiwayTree, RatedTest, best, greedy};
use crate::diagnose::Method;
use crate::diagnose::bound::Cover;
use crate::diagnose::deadline::Deadline;
use crate::diagnose::points::Points;
use crate::diagnose::problem::{Problem, is_below};

/// The steps allowed to one case's bound. A weaker bound only slows the search.
const STEP_BUDGET: u64 = 1 << 20;
const MAX_BYTES: usize = 1 << 30;
/// What a set takes beside its points: its state, its entry in the index, and the choices to it.
const BYTES_PER_SET: usize = 256;
const ROOT: usize = 0;

/// The best tree found, and a bound on every tree. `floor` is a bound that is already known.
pub(in crate::diagnose) fn optimal(
    problem: &Problem,
    floor: f64,
    deadline: Deadline<'_>,
) -> (MultiwayTree, f64) {
    let mut search =
        TreeSearch { problem, deadline, sets: Vec::new(), index: HashMap::default(), bytes: 0 };
    let upper = greedy::grow(Method::Idx, problem, problem.everything()).cost;
    search.add(problem.everything(), floor, upper);
    while search.sets[ROOT].is_open() && search.bytes < MAX_BYTES && !deadline.has_passed() {
        search.descend();
    }
    let multiway = MultiwayTree::grow(problem, problem.everything(), |points, candidates| {
        match search.index.get(points).map(|&id| &search.sets[id].choices[..]) {
            None | Some([]) => greedy::choose(Method::Idx, problem, points, candidates),
            Some(choices) => {
                best(choices.iter().map(|choice| search.rate(choice, |set| set.upper))).test
            }
        }
    });
    (multiway, search.sets[ROOT].lower)
}

struct TreeSearch<'a> {
    problem: &'a Problem,
    deadline: Deadline<'a>,
    sets: Vec<Subproblem>,
    index: HashMap<Rc<Points>, usize>,
    bytes: usize,
}

/// Points of more than one class.
struct Subproblem {
    points: Rc<Points>,
    /// No tree for these points costs less.
    lower: f64,
    /// Some tree for these points costs this.
    upper: f64,
    /// Empty until the set is opened.
    choices: Vec<TestChoice>,
}

/// A test, and the sets that are left to classify after it.
struct TestChoice {
    test: usize,
    cost: f64,
    sets: Vec<usize>,
}

impl Subproblem {
    fn is_open(&self) -> bool {
        self.lower < self.upper
    }

    fn tighten(&mut self, lower: f64, upper: f64) {
        let lower = lower.max(self.lower);
        // Bounds that tie are made equal, so that ties cannot add up to a lasting gap.
        (self.lower, self.upper) = (if is_below(lower, upper) { lower } else { upper }, upper);
    }
}

impl TreeSearch<'_> {
    fn add(&mut self, points: Points, lower: f64, upper: f64) -> usize {
        let points = Rc::new(points);
        *self.index.entry(Rc::clone(&points)).or_insert_with(|| {
            self.bytes += BYTES_PER_SET + size_of_val(points.blocks());
            let mut set = Subproblem { points, lower: 0.0, upper, choices: Vec::new() };
            set.tighten(lower, upper);
            self.sets.push(set);
            self.sets.len() - 1
        })
    }

    fn rate(&self, choice: &TestChoice, bound_of: impl Fn(&Subproblem) -> f64) -> RatedTest {
        let rest: f64 = choice.sets.iter().map(|&id| bound_of(&self.sets[id])).sum();
        RatedTest { test: choice.test, loss: choice.cost + rest, cost: choice.cost }
    }

    fn descend(&mut self) {
        let mut path = vec![ROOT];
        while let Some(next) = self.widest_gap(path[path.len() - 1]) {
            path.push(next);
        }
        let last = path[path.len() - 1];
        if self.sets[last].choices.is_empty() {
            self.open(last);
        }
        path.into_iter().rev().for_each(|id| self.update(id));
    }

    /// Under the test with the best bound, the set whose bounds are furthest apart.
    fn widest_gap(&self, id: usize) -> Option<usize> {
        let bound = |choice| self.rate(choice, |set| set.lower).loss;
        let choices = self.sets[id].choices.iter().map(|choice| (bound(choice), choice));
        let (_, choice) = choices.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let gap = |id: usize| self.sets[id].upper - self.sets[id].lower;
        let open = choice.sets.iter().copied().filter(|&id| self.sets[id].is_open());
        open.max_by(|&a, &b| gap(a).total_cmp(&gap(b)))
    }

    fn update(&mut self, id: usize) {
        let least = |bound_of: fn(&Subproblem) -> f64| {
            let choices = self.sets[id].choices.iter();
            choices.map(|choice| self.rate(choice, bound_of).loss).reduce(f64::min)
        };
        if let (Some(lower), Some(upper)) = (least(|set| set.lower), least(|set| set.upper)) {
            self.sets[id].tighten(lower, upper);
        }
    }

    /// Lists the tests that can split a set, unless time runs out.
    fn open(&mut self, id: usize) {
        let (problem, deadline, points) =
            (self.problem, self.deadline, Rc::clone(&self.sets[id].points));
        let mut choices = Vec::new();
        let mut new = Vec::new();
        for test in problem.candidates(&points) {
            let mut sets = Vec::new();
            for (_, part) in problem.tests[test].partition(&points) {
                match self.index.get(&part) {
                    Some(&known) => sets.push(known),
                    None if problem.classes.varies(&part) => new.push((choices.len(), part)),
                    None => {}
                }
            }
            choices.push(TestChoice { test, cost: problem.test_cost(test, &points), sets });
        }
        let bounds = new.par_iter().map(|(_, part)| initial_bounds(problem, part, deadline));
        let Some(bounds) = bounds.collect::<Option<Vec<_>>>() else { return };
        for ((choice, part), (lower, upper)) in new.into_iter().zip(bounds) {
            choices[choice].sets.push(self.add(part, lower, upper));
        }
        self.sets[id].choices = choices;
    }
}

fn initial_bounds(
    problem: &Problem,
    points: &Points,
    deadline: Deadline<'_>,
) -> Option<(f64, f64)> {
    let lower = problem.cases(points).map(|case| {
        let bound = || Cover::Whole.of_case(problem, case, points, deadline.budget(STEP_BUDGET));
        (!deadline.has_passed()).then(|| case.share * bound().value)
    });
    Some((lower.sum::<Option<f64>>()?, greedy::grow(Method::Idx, problem, points.clone()).cost))
}
