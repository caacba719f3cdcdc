//! Turns a fitted tree into the stored one.

use super::sample::Sample;
use super::subtree::{Subtree, divide};
use crate::core::{Ensemble, Node, Rows, Scale, Split, Totals, Tree};
use crate::learn::tree::{lone_scale, lone_score};

/// The tree with the totals of some of the sample's rows.
pub(super) fn encode(tree: &Subtree, sample: &Sample, rows: &mut [u32]) -> Ensemble {
    let scale = lone_scale(tree.nodes().map(|node| node.value), sample.config);
    let mut stored = Tree { nodes: Vec::new() };
    add(tree, (&sample.table, scale), rows, &mut stored.nodes);
    stored.sum_up();
    Ensemble { trees: vec![stored], bias: 0, scale }
}

/// Whether the tree's blob is within `--max-bytes`.
pub(super) fn fits(tree: &Subtree, sample: &Sample) -> bool {
    let config = sample.config;
    config.options.max_bytes.is_none() || config.fits(&encode(tree, sample, &mut []))
}

/// Appends a subtree's nodes, parents first, and gives the index of its root.
fn add(
    tree: &Subtree,
    (table, scale): (&Rows, Scale),
    rows: &mut [u32],
    nodes: &mut Vec<Node>,
) -> u32 {
    let at = nodes.len();
    nodes.push(Node {
        split: None,
        score: lone_score(tree.value, scale),
        totals: Totals::default(),
    });
    match tree.split.as_deref() {
        Some((test, children)) => {
            let [left, right] = divide(table, test, rows);
            let left = add(&children[0], (table, scale), left, nodes);
            let right = add(&children[1], (table, scale), right, nodes);
            nodes[at].split = Some(Split { test: test.clone(), left, right });
        }
        None => rows.iter().for_each(|&row| nodes[at].totals += table.totals(row as usize)),
    }
    at as u32
}
