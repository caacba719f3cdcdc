//! The tests on the way to a leaf, merged into one condition a feature and put in words.

mod condition;
mod phrase;
#[cfg(test)]
pub(crate) mod tests;

pub use condition::{Condition, Path};
pub use phrase::{Detail, Phrase, decimal, printable};

use crate::model::Tree;

/// Each leaf's index among the nodes and the path to it, from left to right.
pub fn leaves(tree: &Tree) -> impl Iterator<Item = (usize, Path)> {
    let mut pending = vec![(0, Path::default())];
    std::iter::from_fn(move || {
        let (mut at, mut path) = pending.pop()?;
        while let Some(split) = &tree.nodes[at].split {
            let right = path.divide(&split.test);
            pending.push((split.right as usize, right));
            at = split.left as usize;
        }
        Some((at, path))
    })
}

/// For each node, its number among the leaves, from 1 and left to right; 0 for a split.
pub fn leaf_numbers(tree: &Tree) -> Vec<u32> {
    let mut numbers = vec![0; tree.nodes.len()];
    let mut pending = vec![0];
    let mut count = 0;
    while let Some(at) = pending.pop() {
        if let Some(split) = &tree.nodes[at].split {
            pending.extend([split.right as usize, split.left as usize]);
        } else {
            count += 1;
            numbers[at] = count;
        }
    }
    numbers
}
