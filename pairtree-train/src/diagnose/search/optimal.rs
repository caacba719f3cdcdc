//! The cheapest tree, by a memoised search over sets of points.
//!
//! Each set has a lower bound, at first Goubko's, and the cost of a known tree, at first that of
//! `idx`. The search walks down the tests with the best bounds, opens the set where it arrives,
//! and carries the new figures back up, until they meet at the root. Both hold at every moment.

use std::rc::Rc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Heuristic, Plan, Rated, best};
use crate::diagnose::bound::Cover;
use crate::diagnose::clock::Clock;
use crate::diagnose::points::Points;
use crate::diagnose::problem::{Problem, is_below};

/// The steps allowed to one case's bound. A weaker bound only slows the search.
const EFFORT: u64 = 1 << 20;
const MAX_BYTES: usize = 1 << 30;
/// What a set takes beside its points: its state, its entry in the index, and the ways to it.
const BYTES_A_SET: usize = 256;
const ROOT: usize = 0;

/// The best tree found, and a bound on every tree. `floor` is a bound that is already known.
pub(in crate::diagnose) fn optimal(problem: &Problem, floor: f64, clock: Clock<'_>) -> (Plan, f64) {
    let mut search =
        Search { problem, clock, sets: Vec::new(), index: HashMap::default(), bytes: 0 };
    let upper = Heuristic::Idx.grow(problem, problem.everything()).cost;
    search.add(problem.everything(), floor, upper);
    while search.sets[ROOT].is_open() && search.bytes < MAX_BYTES && !clock.is_out() {
        search.descend();
    }
    let plan = Plan::grow(problem, problem.everything(), |points, candidates| {
        match search.index.get(points).map(|&id| &search.sets[id].ways[..]) {
            None | Some([]) => Heuristic::Idx.choose(problem, points, candidates),
            Some(ways) => best(ways.iter().map(|way| search.rate(way, |set| set.upper))).test,
        }
    });
    (plan, search.sets[ROOT].lower)
}

struct Search<'a> {
    problem: &'a Problem,
    clock: Clock<'a>,
    sets: Vec<Set>,
    index: HashMap<Rc<Points>, usize>,
    bytes: usize,
}

/// Points of more than one class.
struct Set {
    points: Rc<Points>,
    /// No tree for these points costs less.
    lower: f64,
    /// Some tree for these points costs this.
    upper: f64,
    /// Empty until the set is opened.
    ways: Vec<Way>,
}

/// A test, and the sets that are left to classify after it.
struct Way {
    test: usize,
    spend: f64,
    sets: Vec<usize>,
}

impl Set {
    fn is_open(&self) -> bool {
        self.lower < self.upper
    }

    fn learn(&mut self, lower: f64, upper: f64) {
        let lower = lower.max(self.lower);
        // Figures that tie are made equal, so that ties cannot add up to a lasting gap.
        (self.lower, self.upper) = (if is_below(lower, upper) { lower } else { upper }, upper);
    }
}

impl Search<'_> {
    fn add(&mut self, points: Points, lower: f64, upper: f64) -> usize {
        let points = Rc::new(points);
        *self.index.entry(Rc::clone(&points)).or_insert_with(|| {
            self.bytes += BYTES_A_SET + size_of_val(points.blocks());
            let mut set = Set { points, lower: 0.0, upper, ways: Vec::new() };
            set.learn(lower, upper);
            self.sets.push(set);
            self.sets.len() - 1
        })
    }

    fn rate(&self, way: &Way, figure: impl Fn(&Set) -> f64) -> Rated {
        let rest: f64 = way.sets.iter().map(|&id| figure(&self.sets[id])).sum();
        Rated { test: way.test, loss: way.spend + rest, spend: way.spend }
    }

    fn descend(&mut self) {
        let mut path = vec![ROOT];
        while let Some(next) = self.most_in_doubt(path[path.len() - 1]) {
            path.push(next);
        }
        let last = path[path.len() - 1];
        if self.sets[last].ways.is_empty() {
            self.open(last);
        }
        path.into_iter().rev().for_each(|id| self.update(id));
    }

    /// Under the test with the best bound, the set whose figures are furthest apart.
    fn most_in_doubt(&self, id: usize) -> Option<usize> {
        let bound = |way| self.rate(way, |set| set.lower).loss;
        let ways = self.sets[id].ways.iter().map(|way| (bound(way), way));
        let (_, way) = ways.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let doubt = |id: usize| self.sets[id].upper - self.sets[id].lower;
        let open = way.sets.iter().copied().filter(|&id| self.sets[id].is_open());
        open.max_by(|&a, &b| doubt(a).total_cmp(&doubt(b)))
    }

    fn update(&mut self, id: usize) {
        let least = |figure: fn(&Set) -> f64| {
            self.sets[id].ways.iter().map(|way| self.rate(way, figure).loss).reduce(f64::min)
        };
        if let (Some(lower), Some(upper)) = (least(|set| set.lower), least(|set| set.upper)) {
            self.sets[id].learn(lower, upper);
        }
    }

    /// Lists the ways on from a set, unless time runs out.
    fn open(&mut self, id: usize) {
        let (problem, clock, points) = (self.problem, self.clock, Rc::clone(&self.sets[id].points));
        let mut ways = Vec::new();
        let mut new = Vec::new();
        for test in problem.candidates(&points) {
            let mut sets = Vec::new();
            for (_, part) in problem.tests[test].partition(&points) {
                match self.index.get(&part) {
                    Some(&known) => sets.push(known),
                    None if problem.classes.varies(&part) => new.push((ways.len(), part)),
                    None => {}
                }
            }
            ways.push(Way { test, spend: problem.spend(test, &points), sets });
        }
        let figures = new.par_iter().map(|(_, part)| first_figures(problem, part, clock));
        let Some(figures) = figures.collect::<Option<Vec<_>>>() else { return };
        for ((way, part), (lower, upper)) in new.into_iter().zip(figures) {
            ways[way].sets.push(self.add(part, lower, upper));
        }
        self.sets[id].ways = ways;
    }
}

fn first_figures(problem: &Problem, points: &Points, clock: Clock<'_>) -> Option<(f64, f64)> {
    let lower = problem.cases(points).map(|case| {
        let bound = || Cover::Whole.of_case(problem, case, points, clock.effort(EFFORT));
        (!clock.is_out()).then(|| case.share * bound().value)
    });
    Some((lower.sum::<Option<f64>>()?, Heuristic::Idx.grow(problem, points.clone()).cost))
}
