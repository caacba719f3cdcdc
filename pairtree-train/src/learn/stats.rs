//! Statistics that stay sound on heavy tails and grouped rows.

use crate::core::Rows;

/// Among `n` values none counts for more than `CAP * sqrt(n)` average ones. That bounds a sum's
/// variance, and its bias vanishes as `n` grows (Ionides, 2008).
const CAP: f64 = 2.0;

/// The largest of some positive sizes that is within the limit once larger ones are cut down to it.
pub(super) fn outlier_cap(sizes: &[f64]) -> f64 {
    let (share, mut cap) = (CAP / (sizes.len() as f64).sqrt(), f64::INFINITY);
    loop {
        let over = sizes.iter().filter(|&&size| size > cap).count() as f64;
        let rest: f64 = sizes.iter().filter(|&&size| size <= cap).sum();
        let next = share * rest / (1.0 - share * over);
        if !(next > 0.0 && next < cap) {
            return cap;
        }
        cap = next;
    }
}

/// Cuts the values of each sign down to their [`outlier_cap`].
pub(super) fn cap_outliers(values: &mut [f64]) {
    let [low, high] = [-1.0, 1.0].map(|sign: f64| {
        let sizes = values.iter().map(|value| sign * value).filter(|&size| size > 0.0);
        sign * outlier_cap(&Vec::from_iter(sizes))
    });
    values.iter_mut().for_each(|value| *value = value.clamp(low, high));
}

/// The sum of a value on each row, and its variance. A group is one observation.
pub(super) fn sum_and_variance(mut values: Vec<f64>, table: &Rows) -> (f64, f64) {
    if let Some(groups) = &table.groups {
        let mut sums = vec![0.0; groups.iter().max().map_or(0, |&last| last as usize + 1)];
        values.iter().zip(groups).for_each(|(value, &group)| sums[group as usize] += value);
        values = sums;
    }
    let (sum, count) = (values.iter().sum::<f64>(), values.len() as f64);
    let squares: f64 = values.iter().map(|value| (value - sum / count).powi(2)).sum();
    (sum, squares * count / (count - 1.0))
}

/// The weighted mean of some values, each with its weight; 0 if there are none.
pub(super) fn mean(values: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let add = |(sum, size): (f64, f64), (value, weight)| (sum + value * weight, size + weight);
    let (sum, size) = values.into_iter().fold((0.0, 0.0), add);
    if size > 0.0 { sum / size } else { 0.0 }
}
