//! A tree drawn in HTML, where text wraps and pages break by themselves.

use askama::Template;

use crate::export::outcome::{Tally, Verdict};
use crate::model::{Ensemble, Tree};
use crate::rules::{Branch, Phrase, branches, leaf_numbers};
use crate::schema::Schema;
use crate::words;

/// The most forks across and ends down that fit a printed page.
const MOST_COLUMNS: usize = 4;
const MOST_ROWS: usize = 18;

/// The top of a tree as boxes and lines and, if that leaves anything out, all of it as an outline.
#[derive(Debug, Template)]
#[template(path = "drawing.html")]
pub(super) struct Drawing {
    /// The root, then the other branches in reading order.
    twigs: Vec<Twig>,
    boxes: Vec<Placed>,
    columns: usize,
    complete: bool,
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
    end: Option<End>,
}

/// What a leaf decides.
#[derive(Debug)]
pub(super) struct End {
    pub verdict: String,
    pub tone: String,
    pub money: Vec<String>,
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

impl End {
    pub(super) fn of(schema: &Schema, verdict: Verdict, tally: &Tally) -> Self {
        let tone = match verdict {
            Verdict::Action(action) => tone(action),
            Verdict::Points(points) => tone(usize::from(points > 0)),
            Verdict::Probability(_) => "neutral".into(),
        };
        Self { verdict: verdict.words(schema), tone, money: tally.money(verdict, schema) }
    }
}

/// The class that colours an action.
pub(super) fn tone(action: usize) -> String {
    format!("tone{}", action % 6)
}

impl Drawing {
    /// Draws the only tree, or the first of several.
    pub(super) fn new(schema: &Schema, ensemble: &Ensemble) -> Self {
        let twigs = twigs(schema, ensemble, &ensemble.trees[0]);
        let boxes = place(&twigs, &opened(&twigs));
        let columns = boxes.iter().map(|placed| twigs[placed.twig].depth).max().unwrap_or(0) + 1;
        Self { complete: boxes.len() == twigs.len(), twigs, boxes, columns }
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
        let end =
            node.split.is_none().then(|| End::of(schema, Verdict::of(node, ensemble), &tally));
        let (phrase, leaves) = (branch.phrase(schema), (numbers[at], numbers[at]));
        twigs.push(Twig { depth, phrase, tally, children: Vec::new(), leaves, end });
    }
    for at in (0..twigs.len()).rev() {
        if let [first, .., last] = twigs[at].children[..] {
            twigs[at].leaves = (twigs[first].leaves.0, twigs[last].leaves.1);
        }
    }
    twigs
}

/// Which forks are drawn open: those with the most rows, for as long as there is room.
fn opened(twigs: &[Twig]) -> Vec<bool> {
    let mut open = vec![false; twigs.len()];
    let mut ends = vec![0];
    loop {
        let fits = |&(_, &at): &(usize, &usize)| {
            let Twig { depth, children, .. } = &twigs[at];
            *depth < MOST_COLUMNS && (2..=MOST_ROWS + 1 - ends.len()).contains(&children.len())
        };
        let rows = |&(_, &at): &(usize, &usize)| twigs[at].tally.rows;
        let largest =
            ends.iter().enumerate().filter(fits).max_by(|a, b| rows(a).total_cmp(&rows(b)));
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
    fn leaf_count(&self) -> String {
        words::counted(u64::from(self.leaves.1 - self.leaves.0) + 1, "leaf")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Scale;
    use crate::rules::tests::{random_tree, schema};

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
