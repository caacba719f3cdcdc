//! Reduces a tree to its actions.

use std::borrow::Cow;

use pairtree_infer::Cut;

use super::Parts;
use crate::core::{Ensemble, Node, Scale, Schema, Split, Tree};
use crate::{Error, Result};

/// Refuses parts that these trees cannot have.
pub(super) fn check_parts(ensemble: &Ensemble, parts: Parts) -> Result<()> {
    let refuse = |why: &str| Err(Error::usage(why));
    match (parts.actions_only, parts.reasons, ensemble.scale) {
        (true, true, _) => refuse("reasons need the scores that --actions-only drops; choose one"),
        (true, _, Scale::Probability { .. }) => {
            refuse("a per-row model decides from its scores; leave out --actions-only")
        }
        (true, _, scale) if ensemble.trees.len() > 1 || matches!(scale, Scale::Votes { .. }) => {
            refuse("a sum of trees decides from its scores; leave out --actions-only")
        }
        (_, true, Scale::Action) => refuse(
            "this model holds actions without scores, so it has no reasons; leave out --reasons",
        ),
        _ => Ok(()),
    }
}

/// The trees that a blob with these parts holds.
pub(super) fn reduced<'a>(
    schema: &Schema,
    ensemble: &'a Ensemble,
    parts: Parts,
) -> Cow<'a, Ensemble> {
    if !parts.actions_only || ensemble.trees.len() != 1 {
        return Cow::Borrowed(ensemble);
    }
    let trees = vec![tree_of_actions(schema, ensemble)];
    Cow::Owned(Ensemble { trees, bias: 0, scale: Scale::Action })
}

/// A lone tree that holds its actions, with those for its scores.
pub(crate) fn tree_of_actions(schema: &Schema, ensemble: &Ensemble) -> Tree {
    merged(&ensemble.trees[0], |score| match ensemble.scale {
        Scale::Action => score + ensemble.bias,
        _ => Cut(schema.policy.offset).action(score + ensemble.bias).into(),
    })
}

/// The tree with actions for scores, in which a subtree that always takes one action is a leaf.
fn merged(tree: &Tree, action: impl Fn(i32) -> i32) -> Tree {
    let mut only_action = vec![None; tree.nodes.len()];
    for (at, node) in tree.nodes.iter().enumerate().rev() {
        only_action[at] = match &node.split {
            None => Some(action(node.score)),
            Some(split) => {
                let [left, right] = [split.left, split.right].map(|at| only_action[at as usize]);
                left.filter(|_| left == right)
            }
        };
    }
    let mut kept = vec![0];
    let mut nodes = Vec::new();
    while let Some(&at) = kept.get(nodes.len()) {
        let node = &tree.nodes[at];
        let split = node.split.as_ref().filter(|_| only_action[at].is_none()).map(|split| {
            let left = kept.len() as u32;
            kept.extend([split.left as usize, split.right as usize]);
            Split { test: split.test.clone(), left, right: left + 1 }
        });
        nodes.push(Node { split, score: only_action[at].unwrap_or(0), totals: node.totals });
    }
    Tree { nodes }
}
