//! Turns a multiway tree into the binary tree that a model holds.

use std::collections::{BTreeMap, VecDeque};

use super::answers::Answers;
use super::search::{MultiwayNode, MultiwayTree, NodeKind};
use crate::core::{Node, Rows, Rule, Split, Test, Totals, Tree};

/// Some answers to one test, and the node that they lead to.
#[derive(Clone)]
struct AnswerBranch<'a> {
    /// Rising, and without the blank.
    answers: Vec<u16>,
    takes_blanks: bool,
    takes_unseen: bool,
    share: f64,
    kind: &'a NodeKind,
}

/// A tree that names the same class as `multiway` for each of the rows, with their totals.
pub(super) fn to_binary(multiway: &MultiwayTree, tests: &[Answers], rows: &Rows) -> Tree {
    let node = |split, class: u16| Node { split, score: class.into(), totals: Totals::default() };
    let mut nodes = Vec::new();
    let mut waiting = VecDeque::from([(0, vec![AnswerBranch::to(&multiway.nodes[0])])]);
    while let Some((mut test, mut left)) = waiting.pop_front() {
        if let [only] = &left[..] {
            match only.kind {
                &NodeKind::Leaf { class } => {
                    nodes.push(node(None, class));
                    continue;
                }
                NodeKind::Split { test: asked, next } => {
                    (test, left) =
                        (*asked, branches(&multiway.nodes[next.clone()], &tests[*asked]));
                }
            }
        }
        let right = left.split_off(left.len() / 2);
        let question = Test {
            feature: test as u16,
            rule: rule(&tests[test], &left, &right[0]),
            blank_left: left.iter().any(|branch| branch.takes_blanks),
        };
        let first = (nodes.len() + 1 + waiting.len()) as u32;
        let split = Some(Split { test: question, left: first, right: first + 1 });
        nodes.push(node(split, 0));
        waiting.extend([(test, left), (test, right)]);
    }
    let mut tree = Tree { nodes };
    for row in 0..rows.len {
        let leaf = tree.leaf(|feature| rows.features[feature][row]);
        tree.nodes[leaf].totals.rows += rows.weight(row);
    }
    tree.sum_up();
    tree
}

impl<'a> AnswerBranch<'a> {
    fn to(node: &'a MultiwayNode) -> Self {
        let MultiwayNode { share, ref kind, .. } = *node;
        Self { answers: Vec::new(), takes_blanks: false, takes_unseen: false, share, kind }
    }
}

/// The nodes after a test, in the order in which they are split. Leaves of one class are joined
/// where a rule can cover them together.
fn branches<'a>(nodes: &'a [MultiwayNode], answers: &Answers) -> Vec<AnswerBranch<'a>> {
    let has_order = matches!(answers, Answers::Ranges { .. });
    let largest = nodes.iter().reduce(|a, b| if b.share > a.share { b } else { a });
    let saw_blanks = nodes.iter().any(|node| node.answer == answers.blank());
    let mut branches: Vec<AnswerBranch<'a>> = Vec::new();
    let mut leaves = BTreeMap::new();
    for node in nodes {
        let (is_blank, new) = (node.answer == answers.blank(), branches.len());
        let at = match node.kind {
            NodeKind::Split { .. } => new,
            NodeKind::Leaf { class } => {
                let at = leaves.entry(class).or_insert(new);
                if has_order && !is_blank && *at + 1 < new {
                    *at = new;
                }
                *at
            }
        };
        if at == new {
            branches.push(AnswerBranch { share: 0.0, ..AnswerBranch::to(node) });
        }
        let (branch, is_largest) =
            (&mut branches[at], largest.is_some_and(|l| l.answer == node.answer));
        branch.answers.extend((!is_blank).then_some(node.answer));
        branch.takes_blanks |= if saw_blanks { is_blank } else { is_largest };
        branch.takes_unseen |= is_largest;
        branch.share += node.share;
    }
    if !has_order {
        // Unseen levels go right at every split.
        branches.sort_by_key(|branch| branch.takes_unseen);
    }
    branches
}

/// The rule that passes the answers of `left`, which `next` follows.
fn rule(answers: &Answers, left: &[AnswerBranch<'_>], next: &AnswerBranch<'_>) -> Rule {
    let Answers::Ranges { cuts, .. } = answers else {
        let mut codes: Vec<u16> = left.iter().flat_map(|b| &b.answers).copied().collect();
        codes.sort_unstable();
        return Rule::OneOf(codes);
    };
    let last = &left[left.len() - 1];
    Rule::AtMost(match (last.answers.last(), next.answers.first()) {
        // Ranges that no row here fell in go to the larger of their neighbours.
        (Some(&below), Some(_)) if last.share < next.share => cuts[usize::from(below)],
        (_, Some(&above)) => cuts[usize::from(above) - 1],
        (_, None) => f32::INFINITY,
    })
}
