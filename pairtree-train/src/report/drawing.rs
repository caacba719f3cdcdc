//! A tree drawn in HTML, where text wraps and pages break by themselves.

use askama::Template;

use crate::core::{Ensemble, Schema, Tree, words};
use crate::export::outcome::{Outcome, Tally, Verdict, action_name};
use crate::model::rules::{Branch, Phrase, branches, leaf_numbers};

/// The most forks across and ends down that fit a printed page.
const MOST_COLUMNS: usize = 4;
const MOST_ROWS: usize = 18;

/// As much of a tree as fits a page, in boxes and lines.
#[derive(Debug, Template)]
#[template(path = "drawing.html")]
pub(super) struct Drawing {
    /// The root, then the other branches in reading order.
    twigs: Vec<Twig>,
    boxes: Vec<Placed>,
    columns: usize,
    actions: Vec<String>,
}

/// All of a tree, as an indented table.
#[derive(Debug, Template)]
#[template(path = "outline.html")]
pub(super) struct Outline<'a> {
    twigs: &'a [Twig],
}

/// A fork or a leaf.
#[derive(Debug)]
struct Twig {
    depth: usize,
    phrase: Option<Phrase>,
    tally: Tally,
    children: Vec<usize>,
    /// The numbers of the first and last leaf beneath.
    leaves: (u32, u32),
    /// The rows beneath that get each action, where leaves choose between two.
    given: [f64; 2],
    end: Option<Outcome>,
}

/// A twig's place in the grid, whose lines count from 1.
#[derive(Debug)]
struct Placed {
    twig: usize,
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
    pub(super) fn new(schema: &Schema, ensemble: &Ensemble) -> Self {
        let twigs = twigs(schema, ensemble, &ensemble.trees[0]);
        let boxes = place(&twigs, &opened(&twigs));
        let columns = boxes.iter().map(|placed| twigs[placed.twig].depth).max().unwrap_or(0) + 1;
        let actions = (0..schema.actions.len().min(2)).map(|at| action_name(schema, at)).collect();
        Self { twigs, boxes, columns, actions }
    }

    /// The whole tree, if the drawing leaves some of it out.
    pub(super) fn outline(&self) -> Option<Outline<'_>> {
        (self.boxes.len() < self.twigs.len()).then_some(Outline { twigs: &self.twigs })
    }

    /// What the leaves of a closed fork decide, and its colour.
    fn gist(&self, twig: &Twig) -> (String, String) {
        if let Some(action) = twig.agreed() {
            return (self.actions[action].clone(), tone(Some(action)));
        }
        let gist = match twig.given {
            [0.0, 0.0] => words::counted(u64::from(twig.leaves.1 - twig.leaves.0) + 1, "leaf"),
            [zero, one] => format!("{} on {}", self.actions[1], words::percent(one / (zero + one))),
        };
        (gist, tone(None))
    }
}

fn twigs(schema: &Schema, ensemble: &Ensemble, tree: &Tree) -> Vec<Twig> {
    let numbers = leaf_numbers(tree);
    let mut twigs: Vec<Twig> = Vec::new();
    let mut twig_of = vec![0; tree.nodes.len()];
    for branch in branches(tree) {
        let Branch { node: at, depth, fork, .. } = branch;
        twig_of[at] = twigs.len();
        if let Some((fork, _)) = fork {
            twigs[twig_of[fork]].children.push(twig_of[at]);
        }
        let node = &tree.nodes[at];
        let tally = Tally::of(node, &tree.nodes[0], ensemble);
        let verdict = node.split.is_none().then(|| Verdict::of(node, ensemble));
        let gets = |action| schema.actions.len() == 2 && verdict == Some(Verdict::Action(action));
        let given = [0, 1].map(|action| if gets(action) { tally.rows } else { 0.0 });
        let end = verdict.map(|_| Outcome::of(node, &tally, schema, ensemble));
        let (phrase, leaves) = (branch.phrase(schema), (numbers[at], numbers[at]));
        twigs.push(Twig { depth, phrase, tally, children: Vec::new(), leaves, given, end });
    }
    for at in (0..twigs.len()).rev() {
        if let [first, .., last] = twigs[at].children[..] {
            twigs[at].leaves = (twigs[first].leaves.0, twigs[last].leaves.1);
            let given =
                |action: usize| twigs[at].children.iter().map(|&it| twigs[it].given[action]).sum();
            twigs[at].given = [0, 1].map(given);
        }
    }
    twigs
}

/// Which forks are drawn open, for as long as there is room: those with the most rows, and last
/// those that change no action.
fn opened(twigs: &[Twig]) -> Vec<bool> {
    let mut open = vec![false; twigs.len()];
    let mut ends = vec![0];
    loop {
        let fits = |&(_, &at): &(usize, &usize)| {
            let Twig { depth, children, .. } = &twigs[at];
            *depth < MOST_COLUMNS && (2..=MOST_ROWS + 1 - ends.len()).contains(&children.len())
        };
        let rank = |&(_, &at): &(usize, &usize)| {
            (twigs[at].agreed().is_none(), twigs[at].tally.rows as u64)
        };
        let largest = ends.iter().enumerate().filter(fits).max_by_key(rank);
        let Some((position, &at)) = largest else { return open };
        open[at] = true;
        ends.splice(position..=position, twigs[at].children.iter().copied());
    }
}

fn place(twigs: &[Twig], open: &[bool]) -> Vec<Placed> {
    let mut heights = vec![1; twigs.len()];
    for at in (0..twigs.len()).rev().filter(|&at| open[at]) {
        heights[at] = twigs[at].children.iter().map(|&child| heights[child]).sum();
    }
    let mut boxes = Vec::new();
    let (mut pending, mut row) = (vec![(0, true, true)], 1);
    while let Some((twig, first, last)) = pending.pop() {
        boxes.push(Placed { twig, row, rows: heights[twig], open: open[twig], first, last });
        if open[twig] {
            let children = twigs[twig].children.iter().enumerate().rev();
            let count = children.len();
            pending.extend(children.map(|(at, &child)| (child, at == 0, at + 1 == count)));
        } else {
            row += 1;
        }
    }
    boxes
}

impl Twig {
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
            let drawing = Drawing::new(&schema(0..6), &ensemble);
            let ends: Vec<_> = drawing.boxes.iter().filter(|placed| !placed.open).collect();
            assert!(ends.iter().map(|end| end.row).eq(1..=drawing.boxes[0].rows));
            let covered = ends.iter().map(|end| drawing.twigs[end.twig].leaves);
            let all = 1..=ensemble.split_count() as u32 + 1;
            assert!(covered.flat_map(|(first, last)| first..=last).eq(all));
        }
    }
}
