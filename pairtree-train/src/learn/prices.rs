//! Weighs what a feature costs to read against the mistakes that it could prevent.

use super::examples::Examples;
use super::{Fitted, importance};
use crate::Result;
use crate::core::{Price, Rows};

/// The cost penalties that tuning tries: from ignoring prices to using only free features.
pub(super) const COST_PENALTIES: [f64; 4] = [0.0, 10.0, 100.0, f64::INFINITY];

pub(super) fn is_priced(rows: &Rows, feature: usize) -> bool {
    rows.prices.as_ref().is_some_and(|prices| match &prices[feature] {
        Price::Flat(price) => *price > 0.0,
        Price::PerRow(_) => true,
    })
}

pub(super) fn any_priced(rows: &Rows) -> bool {
    (0..rows.features.len()).any(|feature| is_priced(rows, feature))
}

/// What reading a feature costs at a position, weighted.
pub(super) fn price(examples: &Examples, feature: usize, position: u32) -> f64 {
    let (rows, row) = (examples.rows, examples.row(position));
    rows.prices.as_ref().map_or(0.0, |prices| rows.weight(row) * prices[feature].on(row))
}

/// Divides each unpaid feature's weight by `1 + cost_penalty * price / regret`, where the regret is
/// the most that the node could save. A feature that costs more than that is excluded.
pub(super) fn discount(
    examples: &Examples,
    positions: &[u32],
    paid: &[usize],
    cost_penalty: f64,
    weights: &mut [f64],
) {
    let Some(prices) = &examples.rows.prices else { return };
    let stats = examples.stats(positions);
    let regret = examples.regret(&stats);
    for feature in (0..prices.len()).filter(|feature| !paid.contains(feature)) {
        let price = match prices[feature] {
            Price::Flat(price) => price * stats.totals.rows,
            Price::PerRow(_) => positions.iter().map(|&at| price(examples, feature, at)).sum(),
        };
        if price > 0.0 {
            let penalised = weights[feature] / (1.0 + cost_penalty * price / regret);
            weights[feature] = if price < regret { penalised } else { 0.0 };
        }
    }
}

/// Learns an ensemble on the features that are worth their price. An ensemble reads most of its
/// features on every row, so it drops them whole: those that earn the least for their price
/// first, and cross-validation picks the stage with the lowest total cost.
pub(super) fn choose_features(
    rows: &Rows,
    learn: impl Fn(&[f64]) -> Result<Fitted>,
) -> Result<Fitted> {
    let mut allowed = vec![1.0; rows.features.len()];
    let mut best = learn(&allowed)?;
    let (Some(prices), Some(_)) = (&rows.prices, best.training.tuned) else { return Ok(best) };
    let cost = |fitted: &Fitted| fitted.training.tuned.map_or(0.0, |tuned| tuned.money.cost);
    let full_price =
        |price: &Price| (0..rows.len).map(|row| rows.weight(row) * price.on(row)).sum();
    let full_prices: Vec<f64> = prices.iter().map(full_price).collect();

    let mut contributions = importance::contributions(&best.ensemble, &[], rows);
    loop {
        let mut priced: Vec<usize> =
            (0..allowed.len()).filter(|&at| allowed[at] * full_prices[at] > 0.0).collect();
        if priced.is_empty() {
            return Ok(best);
        }
        priced.sort_by(|&a, &b| {
            (contributions[a] / full_prices[a]).total_cmp(&(contributions[b] / full_prices[b]))
        });
        // Dropping a third at a time keeps the number of rounds logarithmic.
        priced[..priced.len().div_ceil(3)].iter().for_each(|&feature| allowed[feature] = 0.0);
        let next = learn(&allowed)?;
        contributions = importance::contributions(&next.ensemble, &[], rows);
        if cost(&next) <= cost(&best) {
            best = next;
        }
    }
}
