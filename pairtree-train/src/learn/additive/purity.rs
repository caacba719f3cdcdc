//! How pure a set of rows is under each additive criterion: minus its impurity, summed over it.

use crate::learn::candidate::Sums;

/// The pulls are stakes, which cancel over a whole node; merits are then proportional to z².
#[inline]
pub(super) fn signed_pair(sums: Sums) -> f64 {
    sums.net_pull().powi(2) / sums.size
}

/// Minus what the cheaper action loses against deciding each row rightly.
#[inline]
pub(super) fn bahnsen(Sums { pull, .. }: Sums) -> f64 {
    -pull[0].min(pull[1])
}

#[inline]
pub(super) fn aodha(Sums { size, pull }: Sums) -> f64 {
    let (f0, f1) = (share(pull[0], pull).powi(2), share(pull[1], pull).powi(2));
    -size * (f0 * (1.0 - f0) + f1 * (1.0 - f1)) / 2.0
}

#[inline]
pub(super) fn gini(Sums { pull, .. }: Sums) -> f64 {
    -pull[0] * share(pull[1], pull)
}

#[inline]
pub(super) fn entropy(Sums { pull, .. }: Sums) -> f64 {
    let term = |own: f64| if own > 0.0 { own * libm::log(share(own, pull)) } else { 0.0 };
    term(pull[0]) + term(pull[1])
}

/// Sums found by subtraction can fall a rounding error outside their range.
#[inline]
fn share(own: f64, pull: [f64; 2]) -> f64 {
    (own / (pull[0] + pull[1]).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}
