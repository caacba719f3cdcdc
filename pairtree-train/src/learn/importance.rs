//! Shares a model's savings among its features.

use super::stats;
use crate::core::{CostSums, Ensemble, Rows, Scale, Totals};

/// The money that each feature saves: what the splits save together, given that the model costs
/// `cost`, shared in proportion to the features' contributions.
pub(crate) fn importance(
    ensemble: &Ensemble,
    node_costs: &[Vec<f64>],
    rows: &Rows,
    cost: f64,
) -> Vec<f64> {
    let contributions = contributions(ensemble, node_costs, rows);
    let sum: f64 = contributions.iter().sum();
    let saved = (cost_without_features(rows) - cost).max(0.0);
    contributions.iter().map(|&own| if own > 0.0 { saved * (own / sum) } else { 0.0 }).collect()
}

/// For each feature, the covariance of its splits' scores with the outcome.
pub(super) fn contributions(ensemble: &Ensemble, node_costs: &[Vec<f64>], rows: &Rows) -> Vec<f64> {
    if ensemble.picks_action() {
        return score_variances(ensemble, node_costs, rows);
    }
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

/// With a score for each action, the variance that each feature's splits add to them all.
fn score_variances(ensemble: &Ensemble, node_costs: &[Vec<f64>], rows: &Rows) -> Vec<f64> {
    let (mut variances, actions) =
        (vec![0.0; rows.features.len()], rows.costs.as_ref().map_or(0, Vec::len));
    for view in (0..actions).map(|action| ensemble.towards(action, actions, node_costs)) {
        let Scale::Gain { unit } = view.scale else { continue };
        for tree in &view.trees {
            for split in tree.splits() {
                let [left, right] =
                    [split.left, split.right].map(|child| &tree.nodes[child as usize]);
                let rise = unit * f64::from(right.score - left.score);
                variances[usize::from(split.test.feature)] +=
                    rise * rise / (1.0 / left.totals.rows + 1.0 / right.totals.rows);
            }
        }
    }
    variances
}

fn cost_without_features(rows: &Rows) -> f64 {
    let (all, labels) = (0..rows.len, rows.labels.as_deref().unwrap_or_default());
    let Some(stakes) = &rows.stakes else {
        return CostSums::of(rows, all.map(|row| (row, 0))).money().baseline;
    };
    let rate = stats::mean(
        labels.iter().enumerate().map(|(row, &label)| (label.into(), rows.weight(row))),
    );
    CostSums::of(rows, all.map(|row| (row, stakes.cheapest(row, rate)))).total()
}
