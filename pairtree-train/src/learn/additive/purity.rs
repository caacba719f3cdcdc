//! How pure a set of rows is under each additive criterion: minus its impurity, summed over it.

use crate::learn::candidate::RowSums;

/// The amounts are the rows' pair sums, which cancel over a node, so gains are proportional to z².
#[inline]
pub(super) fn signed_pair(sums: RowSums) -> f64 {
    sums.net().powi(2) / sums.size
}

/// Minus what the cheaper action loses against deciding each row rightly.
#[inline]
pub(super) fn bahnsen(RowSums { amounts, .. }: RowSums) -> f64 {
    -amounts[0].min(amounts[1])
}

#[inline]
pub(super) fn aodha(RowSums { size, amounts }: RowSums) -> f64 {
    let (f0, f1) = (share(amounts[0], amounts).powi(2), share(amounts[1], amounts).powi(2));
    -size * (f0 * (1.0 - f0) + f1 * (1.0 - f1)) / 2.0
}

#[inline]
pub(super) fn gini(RowSums { amounts, .. }: RowSums) -> f64 {
    -amounts[0] * share(amounts[1], amounts)
}

#[inline]
pub(super) fn entropy(RowSums { amounts, .. }: RowSums) -> f64 {
    let term = |own: f64| if own > 0.0 { own * libm::log(share(own, amounts)) } else { 0.0 };
    term(amounts[0]) + term(amounts[1])
}

/// Sums found by subtraction can fall a rounding error outside their range.
#[inline]
fn share(own: f64, amounts: [f64; 2]) -> f64 {
    (own / (amounts[0] + amounts[1]).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}
