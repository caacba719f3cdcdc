//! Finds the cheapest small tree for any number of actions, and proves it so.
//!
//! Trees of depth 2 come from sums over pairs of bins, without another look at the rows. Deeper
//! trees try each first split that bounds from its neighbours do not rule out, and share results
//! between paths that reach the same rows. See Demirović et al., *MurTree* (2022), and Brita et
//! al., *Optimal Classification Trees for Continuous Feature Data* (2025).

mod chain;
mod column;
mod frontier;
mod pairs;
mod search;
mod shallow;
mod table;
#[cfg(test)]
mod tests;

use foldhash::HashMap;

pub(super) use column::BinnedFeature;

use crate::core::Test;
use crate::{Error, Result};
use frontier::{SizeLimit, Solved};
use pairs::Sums;
use search::{Search, Unfinished};
use table::CandidateTable;

/// The most sums over pairs of bins. Each thread holds a few tables of this size.
const MOST_PAIR_SUMS: usize = 1 << 25;

/// Some rows of a table, and what each action costs on them.
pub(super) struct TreeProblem<'a> {
    pub columns: &'a [&'a BinnedFeature],
    pub rows: &'a [u32],
    /// A column for each of two actions or more, unweighted.
    pub costs: &'a [Vec<f64>],
    pub weights: &'a [f64],
}

/// The trees that are searched.
#[derive(Debug, Clone, Copy)]
pub(super) struct TreeLimits {
    pub depth: usize,
    pub leaves: usize,
    /// The least weight in a leaf.
    pub min_leaf: Option<f64>,
    /// Whether a test may list several levels.
    pub level_groups: bool,
}

/// A tree's tests, each with the trees for the rows that pass it and for the rest.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Shape(pub Option<Box<(Test, [Shape; 2])>>);

pub(super) struct Solution {
    /// Of the cheapest trees, one with the fewest leaves.
    pub tree: Shape,
    /// The most money that another tree could save; 0 once this one is proven the cheapest.
    pub gap: f64,
}

/// The cheapest tree or, once `must_stop` is true, the best one so far.
pub(super) fn solve(
    problem: &TreeProblem,
    limits: &TreeLimits,
    must_stop: &(dyn Fn() -> bool + Sync),
) -> Result<Solution> {
    let table = CandidateTable::new(problem, limits);
    let limit = SizeLimit::new(limits.depth, limits.leaves, limits.leaves);
    let tests = table.slot_count.max(table.candidates.len());
    if limit.depth > 1 && tests * tests * table.channels.len() > MOST_PAIR_SUMS {
        return Err(Error::usage(format!(
            "an optimal tree cannot be searched for among {tests} tests; lower --bins, or leave columns out"
        )));
    }
    let (search, root) = (Search::new(&table, must_stop), Vec::new());
    let rows: Vec<u32> = (0..problem.rows.len() as u32).collect();

    // Ever longer look-ahead takes a small part of the time, and gives a good tree to stop with.
    let quick = (1..limit.depth).filter(|_| limit.depth > 2);
    let quick = quick.map_while(|horizon| search.look_ahead(&rows, &root, limit, horizon));
    let known =
        quick.min_by(|a, b| a.within(limit.most).cost.total_cmp(&b.within(limit.most).cost));
    let (best, gap) = match search.solve(&rows, &root, limit, known) {
        Ok(best) => (best, 0.0),
        Err(Unfinished { best, bound }) => {
            let gap = best.within(limit.most).cost - bound.max(inseparable_cost(&table, &rows));
            (best, gap.max(0.0) * table.unit)
        }
    };
    Ok(Solution { tree: shape(problem, &table, best.within(limit.most), &rows), gap })
}

/// What any tree loses because rows in the same bins must share an action.
fn inseparable_cost(table: &CandidateTable, rows: &[u32]) -> f64 {
    let mut alike: HashMap<&[u32], Vec<u32>> = HashMap::default();
    rows.iter().for_each(|&row| alike.entry(table.slots(row)).or_default().push(row));
    let shared = alike.values().filter(|rows| rows.len() > 1);
    shared.map(|rows| shallow::leaf(table, &Sums::of(table, rows)).cost).sum()
}

fn shape(problem: &TreeProblem, table: &CandidateTable, tree: &Solved, rows: &[u32]) -> Shape {
    let Some((candidate, sides)) = tree.split.as_deref() else { return Shape(None) };
    let column = problem.columns[table.columns[table.candidates[*candidate].column].source];
    let mut sizes = vec![0.0; column.bin_count()];
    for row in rows.iter().map(|&at| problem.rows[at as usize] as usize) {
        sizes[usize::from(column.codes[row])] += problem.weights[row];
    }
    let (test, inside_is_left) = column.test(&table.inside(*candidate), &sizes);
    let rows = table.divide(*candidate, rows);
    let order = if inside_is_left { [0, 1] } else { [1, 0] };
    Shape(Some(Box::new((
        test,
        order.map(|side| shape(problem, table, &sides[side], &rows[side])),
    ))))
}
