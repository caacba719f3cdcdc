//! A tree as it was grown, before any stopping rule has had its say.

use crate::core::{Node, Split, Test, Tree};
use crate::learn::examples::Tally;

/// The nodes in preorder: a left child follows its parent.
#[derive(Debug, Clone)]
pub(in crate::learn) struct Grown {
    pub nodes: Vec<GrownNode>,
}

#[derive(Debug, Clone, Default)]
pub(in crate::learn) struct GrownNode {
    pub fork: Option<Fork>,
    /// The index after its subtree.
    pub end: usize,
    pub tally: Tally,
}

#[derive(Debug, Clone)]
pub(in crate::learn) struct Fork {
    pub test: Test,
    /// The rules that it just meets. The forks of one multiway split share them.
    pub meets: Stop,
    /// Whether it continues its parent's multiway split.
    pub continues: bool,
    /// Whether it is the first on its path to read a feature that has a price.
    pub pays: bool,
}

/// When a node is split, and when the split is kept.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub(in crate::learn) struct Stop {
    pub strength: f64,
    pub size: f64,
    /// The share of the avoidable cost that a subtree must save for each of its splits.
    pub saving: f64,
}

impl Stop {
    pub fn allows(self, node: Self) -> bool {
        node.strength >= self.strength && node.size >= self.size
    }
}

impl Grown {
    /// Completes nodes in preorder, of which only the leaves have tallies.
    pub fn link(mut nodes: Vec<GrownNode>) -> Self {
        for at in (0..nodes.len()).rev() {
            nodes[at].end = at + 1;
            if nodes[at].fork.is_some() {
                let (left, right) = (&nodes[at + 1], &nodes[nodes[at + 1].end]);
                let (end, mut tally) = (right.end, left.tally);
                tally += right.tally;
                (nodes[at].end, nodes[at].tally) = (end, tally);
            }
        }
        Self { nodes }
    }

    /// The left and right child of a fork.
    #[inline]
    pub fn children(&self, at: usize) -> [usize; 2] {
        [at + 1, self.nodes[at + 1].end]
    }

    /// The forks, in preorder, that `keeps` accepts along with all their ancestors.
    pub fn forks(&self, mut keeps: impl FnMut(usize, &Fork) -> bool) -> Vec<usize> {
        let (mut kept, mut at) = (Vec::new(), 0);
        while let Some(node) = self.nodes.get(at) {
            if node.fork.as_ref().is_some_and(|fork| keeps(at, fork)) {
                kept.push(at);
                at += 1;
            } else {
                at = node.end;
            }
        }
        kept
    }

    /// How many of these forks are splits as learned.
    pub fn learned_splits(&self, forks: &[usize]) -> usize {
        forks
            .iter()
            .filter_map(|&at| self.nodes[at].fork.as_ref())
            .filter(|fork| !fork.continues)
            .count()
    }

    /// The most of these forks on one path, as learned.
    pub fn depth(&self, forks: &[usize]) -> usize {
        let mut open_ends = Vec::new();
        let depth_of = |&at: &usize| {
            while open_ends.pop_if(|end| *end <= at).is_some() {}
            let node = &self.nodes[at];
            open_ends.extend(node.fork.as_ref().filter(|fork| !fork.continues).map(|_| node.end));
            open_ends.len()
        };
        forks.iter().map(depth_of).max().unwrap_or(0)
    }

    /// The tree made of these forks, with each leaf scored by its index here.
    pub fn prune_to(&self, forks: &[usize], score: impl Fn(usize) -> i32) -> Tree {
        let mut kept: Vec<usize> =
            forks.iter().flat_map(|&at| self.children(at)).chain([0]).collect();
        kept.sort_unstable();
        let renumbered = |at: usize| kept.partition_point(|&other| other < at) as u32;
        let node = |&at: &usize| {
            let fork = self.nodes[at].fork.as_ref().filter(|_| forks.binary_search(&at).is_ok());
            let split = fork.map(|fork| {
                let [left, right] = self.children(at).map(renumbered);
                Split { test: fork.test.clone(), left, right }
            });
            Node { split, score: score(at), totals: self.nodes[at].tally.totals }
        };
        let mut tree = Tree { nodes: kept.iter().map(node).collect() };
        tree.sum_up();
        tree
    }
}
