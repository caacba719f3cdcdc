//! A tree before pruning. A pruning of it is the list of the split nodes that stay.

use crate::core::{Node, Split, Test, Tree};
use crate::learn::examples::NodeStats;

/// The nodes in preorder: a left child follows its parent.
#[derive(Debug, Clone)]
pub(in crate::learn) struct UnprunedTree {
    pub nodes: Vec<UnprunedNode>,
}

#[derive(Debug, Clone, Default)]
pub(in crate::learn) struct UnprunedNode {
    pub split: Option<GrownSplit>,
    /// The index after its subtree.
    pub end: usize,
    pub stats: NodeStats,
}

#[derive(Debug, Clone)]
pub(in crate::learn) struct GrownSplit {
    pub test: Test,
    /// The strictest rule that it meets. The binary splits of one multiway split share it.
    pub meets: StopRule,
    /// The splits above it, counting a multiway split once.
    pub depth: usize,
    /// Whether it continues its parent's multiway split.
    pub continues: bool,
    /// Whether it is the first on its path to read a feature that has a price.
    pub pays: bool,
}

/// When a node is split, and when the split is kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub(in crate::learn) struct StopRule {
    pub strength: f64,
    pub size: f64,
    /// The share of the avoidable cost that a subtree must save for each of its splits.
    pub saving: f64,
}

impl StopRule {
    pub fn allows(self, node: Self) -> bool {
        node.strength >= self.strength && node.size >= self.size
    }
}

impl UnprunedTree {
    /// Links nodes in preorder, and sums the leaves' statistics up the tree.
    pub fn link(mut nodes: Vec<UnprunedNode>) -> Self {
        for at in (0..nodes.len()).rev() {
            nodes[at].end = at + 1;
            if nodes[at].split.is_some() {
                let (left, right) = (&nodes[at + 1], &nodes[nodes[at + 1].end]);
                let (end, mut stats) = (right.end, left.stats);
                stats += right.stats;
                (nodes[at].end, nodes[at].stats) = (end, stats);
            }
        }
        Self { nodes }
    }

    /// The left and right child of a split.
    #[inline]
    pub fn children(&self, at: usize) -> [usize; 2] {
        [at + 1, self.nodes[at + 1].end]
    }

    /// The splits, in preorder, that `keeps` accepts along with all their ancestors.
    pub fn splits(&self, mut keeps: impl FnMut(usize, &GrownSplit) -> bool) -> Vec<usize> {
        let (mut kept, mut at) = (Vec::new(), 0);
        while let Some(node) = self.nodes.get(at) {
            if node.split.as_ref().is_some_and(|split| keeps(at, split)) {
                kept.push(at);
                at += 1;
            } else {
                at = node.end;
            }
        }
        kept
    }

    /// Of these splits, those that do not continue a multiway split.
    pub fn learned(&self, splits: &[usize]) -> impl Iterator<Item = &GrownSplit> {
        splits.iter().filter_map(|&at| self.nodes[at].split.as_ref()).filter(|it| !it.continues)
    }

    /// The tree made of these splits, with each leaf scored by its index here.
    pub fn prune_to(&self, splits: &[usize], score: impl Fn(usize) -> i32) -> Tree {
        let mut kept: Vec<usize> =
            splits.iter().flat_map(|&at| self.children(at)).chain([0]).collect();
        kept.sort_unstable();
        let renumbered = |at: usize| kept.partition_point(|&other| other < at) as u32;
        let node = |&at: &usize| {
            let split = self.nodes[at].split.as_ref().filter(|_| splits.binary_search(&at).is_ok());
            let split = split.map(|split| {
                let [left, right] = self.children(at).map(renumbered);
                Split { test: split.test.clone(), left, right }
            });
            Node { split, score: score(at), totals: self.nodes[at].stats.totals }
        };
        let mut tree = Tree { nodes: kept.iter().map(node).collect() };
        tree.sum_up();
        tree
    }
}
