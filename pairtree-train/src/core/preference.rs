//! How strongly each node of a fixed model prefers each of several actions.

use super::{Ensemble, Rows, Scale, Tree};

/// A lone tree's preferences are rounded to this many steps of the largest.
const STEPS: f64 = 32_767.0;

impl Tree {
    /// For each node, what each action costs on the rows that reach it.
    pub(crate) fn node_costs(&self, rows: &Rows) -> Vec<Vec<f64>> {
        let mut costs = vec![vec![0.0; rows.costs.as_ref().map_or(0, Vec::len)]; self.nodes.len()];
        for row in 0..rows.len {
            let sums = &mut costs[self.leaf(|feature| rows.features[feature][row])];
            sums.iter_mut().zip(rows.weighted_costs(row)).for_each(|(sum, cost)| *sum += cost);
        }
        for (at, node) in self.nodes.iter().enumerate().rev() {
            let Some(split) = &node.split else { continue };
            let [left, right] = [split.left, split.right].map(|child| &costs[child as usize]);
            costs[at] = left.iter().zip(right).map(|(left, right)| left + right).collect();
        }
        costs
    }
}

impl Ensemble {
    /// The same trees, scored by how far they favour `action` over the mean of the other actions.
    /// A lone tree of actions needs its `node_costs`; a model with one score is left as it is.
    pub(crate) fn towards(&self, action: usize, actions: usize, node_costs: &[Vec<f64>]) -> Self {
        let (mut view, others) = (self.clone(), actions as i32 - 1);
        match self.scale {
            Scale::Votes { unit } => {
                for (tree, owner) in view.trees.iter_mut().zip((0..actions).cycle()) {
                    let factor = if owner == action { others } else { -1 };
                    tree.nodes
                        .iter_mut()
                        .for_each(|node| node.score = node.score.saturating_mul(factor));
                }
                view.scale = Scale::Gain { unit: unit / f64::from(others) };
            }
            Scale::Action => {
                let nodes = &mut view.trees[0].nodes;
                let saving = |(node, costs): (&super::Node, &Vec<f64>)| {
                    let rest = (costs.iter().sum::<f64>() - costs[action]) / f64::from(others);
                    if node.totals.rows > 0.0 {
                        (rest - costs[action]) / node.totals.rows
                    } else {
                        0.0
                    }
                };
                let savings = Vec::from_iter(nodes.iter().zip(node_costs).map(saving));
                let unit =
                    savings.iter().fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs() / STEPS));
                nodes
                    .iter_mut()
                    .zip(savings)
                    .for_each(|(node, saving)| node.score = (saving / unit).round() as i32);
                view.scale = Scale::Gain { unit };
            }
            Scale::Gain { .. } | Scale::Odds { .. } | Scale::Probability { .. } => {}
        }
        view
    }

    /// Whether its score is an action, rather than a measure that is cut.
    pub(crate) fn picks_action(&self) -> bool {
        matches!(self.scale, Scale::Action | Scale::Votes { .. })
    }
}
