//! Shares a model's savings among its features.

use super::examples::acts;
use crate::core::{CostSums, Ensemble, Rows, Totals};

/// The money that each feature earns: what the splits save together, given that the model costs
/// `cost`, shared in proportion to the features' contributions.
pub(crate) fn importance(ensemble: &Ensemble, rows: &Rows, cost: f64) -> Vec<f64> {
    let contributions = contributions(ensemble, rows);
    let sum: f64 = contributions.iter().sum();
    let saved = (cost_without_features(ensemble.trees[0].nodes[0].totals, rows) - cost).max(0.0);
    contributions.iter().map(|&own| if own > 0.0 { saved * (own / sum) } else { 0.0 }).collect()
}

/// For each feature, the covariance of its splits' scores with the outcome.
pub(super) fn contributions(ensemble: &Ensemble, rows: &Rows) -> Vec<f64> {
    let mut contributions = vec![0.0_f64; rows.features.len()];
    let mean_saving = |totals: Totals| (totals.cost[0] - totals.cost[1]) / totals.rows;
    for tree in &ensemble.trees {
        for split in tree.splits() {
            let [left, right] = [split.left, split.right].map(|child| &tree.nodes[child as usize]);
            let (a, b) = (left.totals, right.totals);
            // A per-row model predicts the label, and a fixed one the saving.
            let rise = match rows.stakes {
                Some(_) => b.positives / b.rows - a.positives / a.rows,
                None => mean_saving(b) - mean_saving(a),
            };
            if a.rows > 0.0 && b.rows > 0.0 {
                let covariance =
                    f64::from(right.score - left.score) * rise / (1.0 / a.rows + 1.0 / b.rows);
                contributions[usize::from(split.test.feature)] += covariance;
            }
        }
    }
    contributions.into_iter().map(|own| own.max(0.0)).collect()
}

fn cost_without_features(all: Totals, rows: &Rows) -> f64 {
    let Some(stakes) = &rows.stakes else { return all.cost[0].min(all.cost[1]) };
    let decide = |row: usize| (row, acts(stakes, row, all.positives / all.rows).into());
    CostSums::of(rows, (0..rows.len).map(decide)).total()
}
