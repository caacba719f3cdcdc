//! What each node would predict if it were a leaf.

use super::grown::Grown;
use crate::learn::examples::{Examples, Tally};
use crate::learn::finder::TIE;
use crate::learn::knob;
use crate::learn::monotone::Allowed;
use crate::learn::plan::Plan;

/// For each node, what action 1 saves on a row or, in a per-row model, the chance of label 1.
pub(in crate::learn) fn node_values(grown: &Grown, examples: &Examples, plan: &Plan) -> Vec<f64> {
    let root = &grown.nodes[0].tally;
    let prior = (examples.size_in(root) / 100.0).clamp(1.0, knob("PRIOR", 50.0));
    let hs = knob("HS", 0.0);
    let rate = |tally: &Tally| tally.totals.positives / tally.totals.rows;
    let value = |tally: &Tally, parent: f64, up: &Tally| match plan.is_per_row() {
        true if hs > 0.0 => {
            let n = examples.size_in(up);
            (parent + (rate(tally) - rate(up)) * n / (n + hs))
                .clamp(0.2 * parent, 1.0 - 0.2 * (1.0 - parent))
        }
        true => shrunk_rate(examples, tally, parent, prior),
        false => mean_saving(examples, tally, parent),
    };
    let mut values = vec![0.0; grown.nodes.len()];
    values[0] = match plan.is_per_row() {
        true => shrunk_rate(examples, root, 0.5, 1.0),
        false => mean_saving(examples, root, 0.0),
    };
    // For each node, its range and its parent as learned.
    let mut context = vec![(Allowed::ANY, 0); values.len()];
    for (at, node) in grown.nodes.iter().enumerate() {
        let Some(fork) = &node.fork else { continue };
        let (allowed, above) = context[at];
        let parent = if fork.continues { above } else { at };
        let children = grown.children(at);
        let wishes = children.map(|child| {
            value(&grown.nodes[child].tally, values[parent], &grown.nodes[parent].tally)
        });
        let ranges = allowed.divide(&fork.test, &plan.directions, wishes);
        for ((child, wish), range) in children.into_iter().zip(wishes).zip(ranges) {
            (values[child], context[child]) = (range.clamp(wish), (range, parent));
        }
    }
    values
}

/// On a tie, the least value that takes the parent's action.
fn mean_saving(examples: &Examples, Tally { totals, gaps }: &Tally, parent: f64) -> f64 {
    match (gaps[1] - gaps[0]).abs() > TIE * (gaps[0] + gaps[1]) {
        true => examples.money(gaps[1] - gaps[0]) / totals.rows,
        false => parent.clamp(0.0, f64::MIN_POSITIVE),
    }
}

/// The share of label 1, as if `prior` more rows had the parent's.
fn shrunk_rate(examples: &Examples, tally: &Tally, parent: f64, prior: f64) -> f64 {
    let size = examples.size_in(tally);
    (size * tally.totals.positives / tally.totals.rows + prior * parent) / (size + prior)
}
