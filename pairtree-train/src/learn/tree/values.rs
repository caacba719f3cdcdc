//! What each node would predict if it were a leaf.

use super::grown::Grown;
use crate::learn::examples::{Examples, Tally};
use crate::learn::finder::TIE;
use crate::learn::monotone::Allowed;
use crate::learn::options::Learner;
use crate::learn::plan::Plan;

/// The squared z-score at which a node's own rate is half believed. It is far above 1 because a
/// split is the best of many.
const DOUBT: f64 = 20.0;

/// Less, since averaging already smooths a forest.
const FOREST_DOUBT: f64 = 5.0;

/// The least chance that a node gives to either label.
const SUREST: f64 = 1e-6;

/// For each node, what action 1 saves on a row or, in a per-row model, the chance of label 1.
pub(in crate::learn) fn node_values(grown: &Grown, examples: &Examples, plan: &Plan) -> Vec<f64> {
    let root = &grown.nodes[0].tally;
    let most_doubt =
        if plan.options.learner == Some(Learner::Forest) { FOREST_DOUBT } else { DOUBT };
    let doubt = (examples.size_in(root) / 25.0).min(most_doubt * examples.inflation);
    let mut values = vec![0.0; grown.nodes.len()];
    values[0] = if plan.is_per_row() {
        (root.totals.positives / root.totals.rows).clamp(SUREST, 1.0 - SUREST)
    } else {
        mean_saving(examples, root, 0.0)
    };
    // For each node, its range and its parent as learned.
    let mut context = vec![(Allowed::ANY, 0); values.len()];
    for (at, node) in grown.nodes.iter().enumerate() {
        let Some(fork) = &node.fork else { continue };
        let (allowed, above) = context[at];
        let parent = if fork.continues { above } else { at };
        let children = grown.children(at);
        let wish = |child: usize| match (&grown.nodes[child].tally, plan.is_per_row()) {
            (own, true) => {
                shrunk_rate(examples, own, (&grown.nodes[parent].tally, values[parent]), doubt)
            }
            (own, false) => mean_saving(examples, own, values[parent]),
        };
        let wishes = [wish(children[0]), wish(children[1])];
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

/// The share of label 1, with one more row at `prior` so that it is never 0 or 1.
fn rate(examples: &Examples, tally: &Tally, prior: f64) -> f64 {
    let size = examples.size_in(tally);
    (size * tally.totals.positives / tally.totals.rows + prior * examples.inflation)
        / (size + examples.inflation)
}

/// Moves from the parent's value towards the node's own rate, by as much as the difference
/// between the two nodes stands out from chance.
fn shrunk_rate(
    examples: &Examples,
    own: &Tally,
    (parent, parent_value): (&Tally, f64),
    doubt: f64,
) -> f64 {
    let (own_rate, parent_rate) =
        (rate(examples, own, parent_value), rate(examples, parent, parent_value));
    let scatter = 1.0 / examples.size_in(own) - 1.0 / examples.size_in(parent);
    let z2 = (own_rate - parent_rate).powi(2)
        / (parent_rate * (1.0 - parent_rate) * scatter).max(f64::MIN_POSITIVE);
    (own_rate + (parent_value - own_rate) * doubt / (z2 + doubt)).clamp(SUREST, 1.0 - SUREST)
}
