//! Weighs what a feature costs to read against the mistakes that it could prevent.

use super::examples::Examples;
use super::{Fitted, importance};
use crate::Result;
use crate::core::{Price, Rows, Tree};

/// The strengths of [`discount`] that tuning tries: from the unpriced tree to one that pays nothing.
pub(super) const THRIFTS: [f64; 4] = [0.0, 10.0, 100.0, f64::INFINITY];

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

/// Divides the appeal of each unpaid feature by `1 + thrift * price / regret`, the regret being
/// all that the node could save. A feature that costs more than that is barred.
pub(super) fn discount(
    examples: &Examples,
    positions: &[u32],
    paid: &[usize],
    thrift: f64,
    appeal: &mut [f64],
) {
    let Some(prices) = &examples.rows.prices else { return };
    let tally = examples.tally(positions);
    let regret = examples.regret(&tally);
    for (feature, appeal) in
        appeal.iter_mut().enumerate().filter(|(feature, _)| !paid.contains(feature))
    {
        let bill = match prices[feature] {
            Price::Flat(price) => price * tally.totals.rows,
            Price::PerRow(_) => positions.iter().map(|&at| price(examples, feature, at)).sum(),
        };
        if bill > 0.0 {
            *appeal = if bill < regret { *appeal / (1.0 + thrift * bill / regret) } else { 0.0 };
        }
    }
}

/// What some trees pay for their tests at these positions, each feature once a row.
pub(super) fn bill(examples: &Examples, trees: &[Tree], positions: &[u32]) -> f64 {
    let features = &examples.rows.features;
    let (mut last_paid_at, mut bill) = (vec![None; features.len()], 0.0);
    for &position in positions {
        for tree in trees {
            tree.leaf(|feature| {
                if last_paid_at[feature].replace(position) != Some(position) {
                    bill += price(examples, feature, position);
                }
                features[feature][examples.row(position)]
            });
        }
    }
    bill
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

    let mut pulls = importance::pulls(&best.ensemble, rows);
    loop {
        let mut priced: Vec<usize> =
            (0..allowed.len()).filter(|&at| allowed[at] * full_prices[at] > 0.0).collect();
        if priced.is_empty() {
            return Ok(best);
        }
        priced
            .sort_by(|&a, &b| (pulls[a] / full_prices[a]).total_cmp(&(pulls[b] / full_prices[b])));
        // Dropping a third at a time keeps the number of rounds logarithmic.
        priced[..priced.len().div_ceil(3)].iter().for_each(|&feature| allowed[feature] = 0.0);
        let next = learn(&allowed)?;
        pulls = importance::pulls(&next.ensemble, rows);
        if cost(&next) <= cost(&best) {
            best = next;
        }
    }
}
