//! What each node would predict if it were a leaf.

use super::unpruned::UnprunedTree;
use crate::learn::config::Config;
use crate::learn::examples::{Examples, NodeStats};
use crate::learn::finder::TIE;
use crate::learn::monotone::ValueRange;
use crate::learn::options::Learner;

/// The squared z-score at which a node's rate is shrunk halfway to its parent's. It is far above 1
/// because a split is the best of many.
const SHRINKAGE: f64 = 20.0;

/// Less, since averaging already smooths a forest.
const FOREST_SHRINKAGE: f64 = 5.0;

/// The least probability that a node gives to either label.
const MIN_PROBABILITY: f64 = 1e-6;

/// For each node, what action 1 saves on a row or, in a per-row model, the probability of label 1.
pub(in crate::learn) fn node_values(
    grown: &UnprunedTree,
    examples: &Examples,
    config: &Config,
) -> Vec<f64> {
    let root = &grown.nodes[0].stats;
    let most_shrinkage =
        if config.options.learner == Some(Learner::Forest) { FOREST_SHRINKAGE } else { SHRINKAGE };
    let shrinkage = (examples.size_in(root) / 25.0).min(most_shrinkage * examples.weight_per_row);
    let mut values = vec![0.0; grown.nodes.len()];
    values[0] = if config.is_per_row() {
        (root.totals.positives / root.totals.rows).clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY)
    } else {
        mean_saving(examples, root, 0.0)
    };
    // For each node, its range and its parent, skipping the inner nodes of a multiway split.
    let mut inherited = vec![(ValueRange::ANY, 0); values.len()];
    for (at, node) in grown.nodes.iter().enumerate() {
        let Some(split) = &node.split else { continue };
        let (allowed, above) = inherited[at];
        let parent = if split.continues { above } else { at };
        let children = grown.children(at);
        let unconstrained = |child: usize| match (&grown.nodes[child].stats, config.is_per_row()) {
            (own, true) => {
                shrunk_rate(examples, own, (&grown.nodes[parent].stats, values[parent]), shrinkage)
            }
            (own, false) => mean_saving(examples, own, values[parent]),
        };
        let outputs = children.map(unconstrained);
        let ranges = allowed.divide(&split.test, &config.directions, outputs);
        for ((child, output), range) in children.into_iter().zip(outputs).zip(ranges) {
            (values[child], inherited[child]) = (range.clamp(output), (range, parent));
        }
    }
    values
}

/// On a tie, the least value that takes the parent's action.
fn mean_saving(examples: &Examples, NodeStats { totals, gaps }: &NodeStats, parent: f64) -> f64 {
    match (gaps[1] - gaps[0]).abs() > TIE * (gaps[0] + gaps[1]) {
        true => examples.money(gaps[1] - gaps[0]) / totals.rows,
        false => parent.clamp(0.0, f64::MIN_POSITIVE),
    }
}

/// The share of label 1, with one more row at `prior` so that it is never 0 or 1.
fn rate(examples: &Examples, stats: &NodeStats, prior: f64) -> f64 {
    let size = examples.size_in(stats);
    (size * stats.totals.positives / stats.totals.rows + prior * examples.weight_per_row)
        / (size + examples.weight_per_row)
}

/// The node's rate, shrunk to its parent's value unless their difference is significant.
fn shrunk_rate(
    examples: &Examples,
    own: &NodeStats,
    (parent, parent_value): (&NodeStats, f64),
    shrinkage: f64,
) -> f64 {
    let (own_rate, parent_rate) =
        (rate(examples, own, parent_value), rate(examples, parent, parent_value));
    let scatter = 1.0 / examples.size_in(own) - 1.0 / examples.size_in(parent);
    let z2 = (own_rate - parent_rate).powi(2)
        / (parent_rate * (1.0 - parent_rate) * scatter).max(f64::MIN_POSITIVE);
    (own_rate + (parent_value - own_rate) * shrinkage / (z2 + shrinkage))
        .clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY)
}
