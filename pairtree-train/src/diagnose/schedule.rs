//! Shares the time between the bounds and the methods.

use super::bound::{Cover, Proof};
use super::clock::Clock;
use super::problem::{Problem, is_below};
use super::search::{Heuristic, Plan, lookahead, optimal};
use super::{DiagnoseOptions, Findings, Grown, Method};

const HEURISTICS: [Method; 3] = [Method::Idx, Method::CsId3, Method::Eg2];
const SEARCHES: [Method; 3] = [Method::Lookahead, Method::LookaheadLp, Method::Optimal];

/// The heuristics are quick, and go first. The lower bound then has first call on the time, and
/// the searches share what is left.
pub(super) fn run(problem: &Problem, options: &DiagnoseOptions, clock: Clock<'_>) -> Findings {
    let mut grower =
        Grower { problem, options, floor: 0.0, trees: Vec::new(), skipped: Vec::new() };
    grower.grow_each(HEURISTICS, clock.share(2));

    let mut proof = Proof::new(problem);
    proof.raise(Cover::Whole, clock.share(2));
    proof.raise(Cover::Fractional, clock.share(2));
    proof.raise(Cover::Whole, clock);

    grower.floor = proof.bound(Cover::Whole).value;
    grower.grow_each(SEARCHES, clock);
    proof.raise(Cover::Fractional, clock);

    let Grower { floor, trees, skipped, .. } = grower;
    let (lp_bound, lower_bound) = (proof.bound(Cover::Fractional), proof.bound(Cover::Whole));
    Findings { lp_bound, lower_bound, best_bound: floor.max(lower_bound.value), trees, skipped }
}

struct Grower<'a> {
    problem: &'a Problem,
    options: &'a DiagnoseOptions,
    /// No tree costs less.
    floor: f64,
    trees: Vec<Grown>,
    skipped: Vec<Method>,
}

impl Grower<'_> {
    fn grow_each(&mut self, methods: [Method; 3], clock: Clock<'_>) {
        let wanted: Vec<_> = methods.into_iter().filter(|&it| self.options.wants(it)).collect();
        for (done, &method) in wanted.iter().enumerate() {
            if self.options.method.is_empty() && !self.trees.is_empty() && clock.is_out() {
                self.skipped.push(method);
                continue;
            }
            clock.progress.begin(method.name(), None);
            let (plan, complete) = self.grow(method, clock.share(wanted.len() - done));
            self.trees.push(Grown { method, complete, plan });
        }
    }

    /// A method's tree, and whether the method finished.
    fn grow(&mut self, method: Method, clock: Clock<'_>) -> (Plan, bool) {
        let problem = self.problem;
        let greedy = |rule: Heuristic| (rule.grow(problem, problem.everything()), true);
        match method {
            Method::Idx => greedy(Heuristic::Idx),
            Method::CsId3 => greedy(Heuristic::CsId3),
            Method::Eg2 => greedy(Heuristic::Eg2),
            Method::Lookahead => lookahead(problem, Cover::Whole, clock),
            Method::LookaheadLp => lookahead(problem, Cover::Fractional, clock),
            Method::Optimal => self.optimise(clock),
            Method::None => unreachable!("it is neither a heuristic nor a search"),
        }
    }

    /// The optimum or, if time runs out, the best tree that is known by then.
    fn optimise(&mut self, clock: Clock<'_>) -> (Plan, bool) {
        let found;
        (found, self.floor) = optimal(self.problem, self.floor, clock);
        let known = self.trees.iter().map(|tree| &tree.plan);
        let best = known.fold(&found, |a, b| if is_below(b.cost, a.cost) { b } else { a });
        (best.clone(), !is_below(self.floor, best.cost))
    }
}
