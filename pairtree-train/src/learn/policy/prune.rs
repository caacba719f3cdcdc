//! The cheapest pruning of a tree for each number of leaves.

use super::subtree::Subtree;

pub(super) struct BestPrunings<'a> {
    node: &'a Subtree,
    /// For each number of leaves from 1: the least cost within it, and the leaves then allowed to
    /// the left and the right child, if the node is split.
    best: Vec<(f64, Option<[usize; 2]>)>,
    children: Vec<Self>,
}

impl<'a> BestPrunings<'a> {
    /// A leaf is added only if it saves more than `tolerance`.
    pub fn new(node: &'a Subtree, most: usize, tolerance: f64) -> Self {
        let children = node.split.iter().flat_map(|split| &split.1);
        let children: Vec<Self> = children.map(|child| Self::new(child, most, tolerance)).collect();
        let mut best = vec![(node.leaf_cost, None)];
        if let [left, right] = &children[..] {
            let (left, right) = (&left.best, &right.best);
            for leaves in 2..=most.min(left.len() + right.len()) {
                let mut kept = best[leaves - 2];
                for share in leaves.saturating_sub(right.len()).max(1)..=left.len().min(leaves - 1)
                {
                    let cost = node.price + left[share - 1].0 + right[leaves - share - 1].0;
                    if cost < kept.0 - tolerance {
                        kept = (cost, Some([share, leaves - share]));
                    }
                }
                best.push(kept);
            }
        }
        Self { node, best, children }
    }

    /// The cheapest pruning with at most so many leaves.
    pub fn within(&self, leaves: usize) -> Subtree {
        let (Some(split), Some(shares)) =
            (&self.node.split, self.best[leaves.min(self.best.len()) - 1].1)
        else {
            return self.node.leaf();
        };
        let children = [0, 1].map(|side| self.children[side].within(shares[side]));
        Subtree { split: Some(Box::new((split.0.clone(), children))), ..*self.node }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::{Rule, Test};

    fn random_tree(random: &mut fastrand::Rng, depth: usize) -> Subtree {
        let test = Test { feature: 0, rule: Rule::AtMost(0.0), blank_left: false };
        let split = (depth > 0 && random.u8(..5) > 0)
            .then(|| Box::new((test, [0; 2].map(|_| random_tree(random, depth - 1)))));
        let leaf_cost = f64::from(random.u32(..5u32.pow(depth as u32 + 1)));
        Subtree { split, value: 0.0, leaf_cost, price: f64::from(random.u8(..3)) }
    }

    /// The leaves and the cost of every pruning.
    fn every_pruning(node: &Subtree) -> Vec<(usize, f64)> {
        let mut all = vec![(1, node.leaf_cost)];
        if let Some((_, [left, right])) = node.split.as_deref() {
            for (left, right) in
                every_pruning(left).into_iter().map(|it| (it, every_pruning(right)))
            {
                all.extend(right.iter().map(|it| (left.0 + it.0, left.1 + it.1 + node.price)));
            }
        }
        all
    }

    #[test]
    fn each_pruning_is_the_cheapest_and_then_the_smallest() {
        for seed in 0..100 {
            let tree = random_tree(&mut fastrand::Rng::with_seed(seed), 4);
            let (prunings, all) = (BestPrunings::new(&tree, 12, 0.0), every_pruning(&tree));
            for most in 1..=12 {
                let allowed = all.iter().filter(|it| it.0 <= most).map(|it| (it.1 as u32, it.0));
                let found = prunings.within(most);
                assert_eq!(Some((found.cost() as u32, found.leaves())), allowed.min());
            }
        }
    }
}
