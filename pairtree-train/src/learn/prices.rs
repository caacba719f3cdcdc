//! Weighs what a feature costs to read against the mistakes that it could prevent.

use super::examples::Examples;
use crate::data::{Price, Rows};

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
    let regret = examples.money(tally.gaps[0].min(tally.gaps[1]));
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
