//! A tree drawn in HTML, where text wraps and pages break by themselves.

use askama::Template;

use crate::Model;
use crate::core::{Ensemble, Schema, words};
use crate::export::rules::{LeafText, LeafValue, NodeStats, action_name};
use crate::model::rules::{Branch, Phrase, branches, leaf_numbers};

/// The most splits across and leaves down that fit a printed page.
const MOST_COLUMNS: usize = 4;
const MOST_ROWS: usize = 18;

/// As much of a tree as fits a page, in boxes and lines.
#[derive(Debug, Template)]
#[template(path = "drawing.html")]
pub(super) struct Drawing {
    /// The root, then the other branches in reading order.
    nodes: Vec<DrawnNode>,
    boxes: Vec<Placed>,
    columns: usize,
    actions: Vec<String>,
}

/// All of a tree, as an indented table.
#[derive(Debug, Template)]
#[template(path = "outline.html")]
pub(super) struct Outline<'a> {
    nodes: &'a [DrawnNode],
}

/// A split or a leaf.
#[derive(Debug)]
struct DrawnNode {
    depth: usize,
    phrase: Option<Phrase>,
    stats: NodeStats,
    children: Vec<usize>,
    /// The numbers of the first and last leaf beneath.
    leaves: (u32, u32),
    /// The rows beneath that get each action, where leaves choose between two.
    given: [f64; 2],
    leaf: Option<LeafText>,
}

/// A node's place in the grid, whose lines count from 1.
#[derive(Debug)]
struct Placed {
    node: usize,
    row: usize,
    rows: usize,
    open: bool,
    first: bool,
    last: bool,
}

/// The class that colours an action.
pub(super) fn tone(action: Option<usize>) -> String {
    action.map_or("neutral".into(), |action| format!("tone{}", action % 6))
}

impl Drawing {
    /// Draws the only tree, or the first of several.
    pub(super) fn of(model: &Model) -> Self {
        let stats = |at| NodeStats::in_model(model, &model.ensemble().trees[0], at);
        Self::new(model.schema(), model.ensemble(), stats)
    }

    fn new(schema: &Schema, ensemble: &Ensemble, stats: impl Fn(usize) -> NodeStats) -> Self {
        let nodes = nodes(schema, ensemble, stats);
        let boxes = place(&nodes, &opened(&nodes));
        let columns = boxes.iter().map(|placed| nodes[placed.node].depth).max().unwrap_or(0) + 1;
        let actions = schema.actions.iter().take(2).map(|it| action_name(it)).collect();
        Self { nodes, boxes, columns, actions }
    }

    /// The whole tree, if the drawing leaves some of it out.
    pub(super) fn outline(&self) -> Option<Outline<'_>> {
        (self.boxes.len() < self.nodes.len()).then_some(Outline { nodes: &self.nodes })
    }

    /// What the leaves of a closed split decide, and its colour.
    fn caption(&self, node: &DrawnNode) -> (String, String) {
        if let Some(action) = node.agreed() {
            return (self.actions[action].clone(), tone(Some(action)));
        }
        let caption = match node.given {
            [0.0, 0.0] => words::counted(u64::from(node.leaves.1 - node.leaves.0) + 1, "leaf"),
            [zero, one] => format!("{} on {}", self.actions[1], words::percent(one / (zero + one))),
        };
        (caption, tone(None))
    }
}

fn nodes(
    schema: &Schema,
    ensemble: &Ensemble,
    stats: impl Fn(usize) -> NodeStats,
) -> Vec<DrawnNode> {
    let tree = &ensemble.trees[0];
    let numbers = leaf_numbers(tree);
    let mut nodes: Vec<DrawnNode> = Vec::new();
    let mut index_of = vec![0; tree.nodes.len()];
    for branch in branches(tree) {
        let Branch { node: at, depth, parent, .. } = branch;
        index_of[at] = nodes.len();
        if let Some((parent, _)) = parent {
            nodes[index_of[parent]].children.push(index_of[at]);
        }
        let node = &tree.nodes[at];
        let stats = stats(at);
        let value = node.split.is_none().then(|| LeafValue::of(node, ensemble));
        let gets = |action| schema.actions.len() == 2 && value == Some(LeafValue::Action(action));
        let given = [0, 1].map(|action| if gets(action) { stats.rows } else { 0.0 });
        let leaf = value.map(|_| LeafText::of(node, &stats, schema, ensemble));
        let (phrase, leaves) = (branch.phrase(schema), (numbers[at], numbers[at]));
        nodes.push(DrawnNode { depth, phrase, stats, children: Vec::new(), leaves, given, leaf });
    }
    for at in (0..nodes.len()).rev() {
        if let [first, .., last] = nodes[at].children[..] {
            nodes[at].leaves = (nodes[first].leaves.0, nodes[last].leaves.1);
            let given =
                |action: usize| nodes[at].children.iter().map(|&it| nodes[it].given[action]).sum();
            nodes[at].given = [0, 1].map(given);
        }
    }
    nodes
}

/// Which splits are drawn open, for as long as there is room: those with the most rows, and last
/// those that change no action.
fn opened(nodes: &[DrawnNode]) -> Vec<bool> {
    let mut open = vec![false; nodes.len()];
    let mut ends = vec![0];
    loop {
        let fits = |&(_, &at): &(usize, &usize)| {
            let DrawnNode { depth, children, .. } = &nodes[at];
            *depth < MOST_COLUMNS && (2..=MOST_ROWS + 1 - ends.len()).contains(&children.len())
        };
        let rank = |&(_, &at): &(usize, &usize)| {
            (nodes[at].agreed().is_none(), nodes[at].stats.rows as u64)
        };
        let largest = ends.iter().enumerate().filter(fits).max_by_key(rank);
        let Some((position, &at)) = largest else { return open };
        open[at] = true;
        ends.splice(position..=position, nodes[at].children.iter().copied());
    }
}

fn place(nodes: &[DrawnNode], open: &[bool]) -> Vec<Placed> {
    let mut heights = vec![1; nodes.len()];
    for at in (0..nodes.len()).rev().filter(|&at| open[at]) {
        heights[at] = nodes[at].children.iter().map(|&child| heights[child]).sum();
    }
    let mut boxes = Vec::new();
    let (mut pending, mut row) = (vec![(0, true, true)], 1);
    while let Some((node, first, last)) = pending.pop() {
        boxes.push(Placed { node, row, rows: heights[node], open: open[node], first, last });
        if open[node] {
            let children = nodes[node].children.iter().enumerate().rev();
            let count = children.len();
            pending.extend(children.map(|(at, &child)| (child, at == 0, at + 1 == count)));
        } else {
            row += 1;
        }
    }
    boxes
}

impl DrawnNode {
    /// The action of all its leaves, where they agree on one of two.
    fn agreed(&self) -> Option<usize> {
        (0..2).find(|&action| self.given[action] > 0.0 && self.given[1 - action] == 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::Scale;
    use crate::model::rules::tests::{random_tree, schema};

    #[test]
    fn the_ends_of_a_drawing_cover_each_leaf_once_and_in_order() {
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let trees = vec![random_tree(&mut rng)];
            let ensemble = Ensemble { trees, bias: 0, scale: Scale::Gain { unit: 1.0 } };
            let drawing = Drawing::new(&schema(0..6), &ensemble, |at| {
                NodeStats::of(&ensemble.trees[0].nodes[at], &ensemble.trees[0].nodes[0], &ensemble)
            });
            let ends: Vec<_> = drawing.boxes.iter().filter(|placed| !placed.open).collect();
            assert!(ends.iter().map(|end| end.row).eq(1..=drawing.boxes[0].rows));
            let covered = ends.iter().map(|end| drawing.nodes[end.node].leaves);
            let all = 1..=ensemble.split_count() as u32 + 1;
            assert!(covered.flat_map(|(first, last)| first..=last).eq(all));
        }
    }
}
