//! Walks a tree of any depth, keeping the path.

use super::{Detail, Path, Phrase};
use crate::core::{Schema, Tree};

/// A node of the tree as it is drawn, where adjoining splits on one feature make one multiway split.
#[derive(Debug, Clone, Default)]
pub struct Branch {
    /// The node's index in the tree.
    pub node: usize,
    /// The number of splits above it.
    pub depth: usize,
    /// The node of the multiway split above it, and that split's feature; `None` at the root.
    pub parent: Option<(usize, usize)>,
    /// What is known of its rows.
    pub path: Path,
}

impl Branch {
    /// What sets the branch's rows apart from the others at its split.
    pub fn phrase(&self, schema: &Schema) -> Option<Phrase> {
        let (_, feature) = self.parent?;
        let (_, condition) = self.path.conditions().find(|(at, _)| *at == feature)?;
        Some(condition.phrase(&schema.features[feature], Detail::Short))
    }
}

/// Every split and leaf: parents first, and left before right.
pub fn branches(tree: &Tree) -> impl Iterator<Item = Branch> {
    // A split is visited twice: to be handed out, then to be opened.
    let mut pending = vec![(Branch::default(), false)];
    std::iter::from_fn(move || {
        loop {
            let (mut branch, handed_out) = pending.pop()?;
            let Some(split) = &tree.nodes[branch.node].split else { return Some(branch) };
            let feature = usize::from(split.test.feature);
            if handed_out {
                branch.parent = Some((branch.node, feature));
                branch.depth += 1;
            } else if branch.parent.is_none_or(|(_, above)| above != feature) {
                pending.push((branch.clone(), true));
                return Some(branch);
            }
            let path = branch.path.divide(&split.test);
            pending.push((Branch { node: split.right as usize, path, ..branch }, false));
            pending.push((Branch { node: split.left as usize, ..branch }, false));
        }
    })
}

/// Each leaf's index among the nodes and the path to it, from left to right.
pub fn leaves(tree: &Tree) -> impl Iterator<Item = (usize, Path)> {
    let ends = branches(tree).filter(|branch| tree.nodes[branch.node].split.is_none());
    ends.map(|branch| (branch.node, branch.path))
}

/// For each node, its number among the leaves, from 1 and left to right; 0 for a split.
pub fn leaf_numbers(tree: &Tree) -> Vec<u32> {
    let mut numbers = vec![0; tree.nodes.len()];
    tree.leaves_in_order().zip(1..).for_each(|(at, number)| numbers[at] = number);
    numbers
}
