//! Shares a model's savings among its features.

use super::examples::acts;
use crate::core::{Ensemble, Rows, Totals};

/// The money that each feature earns: what the splits save together, given that the model costs
/// `cost`, shared in proportion to the features' pulls.
pub(crate) fn importance(ensemble: &Ensemble, rows: &Rows, cost: f64) -> Vec<f64> {
    let pulls = pulls(ensemble, rows);
    let sum: f64 = pulls.iter().sum();
    let saved = (cost_without_features(ensemble.trees[0].nodes[0].totals, rows) - cost).max(0.0);
    pulls.iter().map(|&pull| if pull > 0.0 { saved * (pull / sum) } else { 0.0 }).collect()
}

/// How far each feature moves the scores towards the rows on which action 1 pays.
pub(super) fn pulls(ensemble: &Ensemble, rows: &Rows) -> Vec<f64> {
    let mut pulls = vec![0.0_f64; rows.features.len()];
    let mean_saving = |totals: Totals| (totals.cost[0] - totals.cost[1]) / totals.rows;
    for tree in &ensemble.trees {
        for split in tree.splits() {
            let [left, right] = [split.left, split.right].map(|child| &tree.nodes[child as usize]);
            let (a, b) = (left.totals, right.totals);
            // A per-row model's features speak of the label; the costs speak for themselves.
            let rise = match rows.stakes {
                Some(_) => b.positives / b.rows - a.positives / a.rows,
                None => mean_saving(b) - mean_saving(a),
            };
            if a.rows > 0.0 && b.rows > 0.0 {
                let covariance =
                    f64::from(right.score - left.score) * rise / (1.0 / a.rows + 1.0 / b.rows);
                pulls[usize::from(split.test.feature)] += covariance;
            }
        }
    }
    pulls.into_iter().map(|pull| pull.max(0.0)).collect()
}

fn cost_without_features(all: Totals, rows: &Rows) -> f64 {
    let (Some(stakes), Some(costs)) = (&rows.stakes, &rows.costs) else {
        return all.cost[0].min(all.cost[1]);
    };
    let cost = |row: usize| costs[usize::from(acts(stakes, row, all.positives / all.rows))][row];
    (0..rows.len).map(|row| rows.weight(row) * cost(row)).sum()
}
