//! Shares the time between the bounds and the methods.

use super::bound::{BoundSolver, Cover};
use super::deadline::Deadline;
use super::problem::{Problem, is_below};
use super::search::{greedy, lookahead, optimal};
use super::{DiagnoseOptions, Method, MethodTree, Solution};

const HEURISTICS: [Method; 3] = [Method::Idx, Method::CsId3, Method::Eg2];
const SEARCHES: [Method; 3] = [Method::Lookahead, Method::LookaheadLp, Method::Optimal];

/// The heuristics are quick, and go first. Then comes the lower bound, and the searches share the
/// time that is left.
pub(super) fn run(problem: &Problem, options: &DiagnoseOptions, deadline: Deadline) -> Solution {
    let (mut trees, mut skipped) = (Vec::<MethodTree>::new(), Vec::new());
    // Takes a bound on every tree's cost and returns it, raised by what `optimal` proved.
    let mut grow_each = |methods: [Method; 3], deadline: Deadline, mut bound: f64| {
        let wanted: Vec<_> = methods.into_iter().filter(|&it| options.wants(it)).collect();
        for (done, &method) in wanted.iter().enumerate() {
            if options.method.is_empty() && !trees.is_empty() && deadline.has_passed() {
                skipped.push(method);
                continue;
            }
            deadline.progress.begin(method.name(), None);
            let deadline = deadline.share(wanted.len() - done);
            let (multiway, complete) = match method {
                Method::Lookahead => lookahead(problem, Cover::Whole, deadline),
                Method::LookaheadLp => lookahead(problem, Cover::Fractional, deadline),
                Method::Optimal => {
                    let found;
                    (found, bound) = optimal(problem, bound, deadline);
                    // If time ran out, an earlier method's tree may be cheaper.
                    let known = trees.iter().map(|tree| &tree.multiway);
                    let best =
                        known.fold(&found, |a, b| if is_below(b.cost, a.cost) { b } else { a });
                    (best.clone(), !is_below(bound, best.cost))
                }
                _ => (greedy::grow(method, problem, problem.everything()), true),
            };
            trees.push(MethodTree { method, complete, multiway });
        }
        bound
    };
    grow_each(HEURISTICS, deadline.share(2), 0.0);

    let mut solver = BoundSolver::new(problem);
    solver.raise(Cover::Whole, deadline.share(2));
    solver.raise(Cover::Fractional, deadline.share(2));
    solver.raise(Cover::Whole, deadline);
    let searched = grow_each(SEARCHES, deadline, solver.bound(Cover::Whole).value);
    solver.raise(Cover::Fractional, deadline);

    let (lp_bound, lower_bound) = (solver.bound(Cover::Fractional), solver.bound(Cover::Whole));
    Solution { lp_bound, lower_bound, best_bound: searched.max(lower_bound.value), trees, skipped }
}
