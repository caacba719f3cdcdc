//! Decides how a model reads each feature of many levels, given the bytes that it has.
//!
//! A threshold on a statistic of the levels is stored as a set of levels, at a bit a level. But if
//! all of a feature's sets come from a few thresholds of one statistic, the blob holds them as one
//! table of 1, 2 or 4 bits a level. Each feature gets whichever earns the most for its bytes.

use rayon::prelude::*;

use super::grow::Plan;
use crate::learn::booster::{Column, Inputs, ManyLevels, Statistic, Target};
use crate::learn::folds::InnerFolds;

/// The most thresholds of a statistic when bytes are plenty.
const MOST_THRESHOLDS: usize = 32;

/// The most levels in a blob's table.
const MOST_TABLE_LEVELS: usize = 8191;

/// The largest share of the blob that sets and tables take.
const MOST_SHARE: f64 = 0.6;

/// Sets and tables must earn this share of the model's gain for each whole blob that they take.
/// The last trees earn less, but a statistic's gain includes what other columns could replace.
const LEAST_GAIN: f64 = 0.15;

/// A way to store one feature.
struct Storage {
    /// The statistics that are read, each with its number of thresholds.
    thresholds: Vec<(usize, usize)>,
    /// How many of the commonest levels it holds.
    kept: usize,
    bytes: f64,
    gain: f64,
}

/// The columns for the allowed features of many levels, each with the most thresholds that it may
/// use. `outcomes` are the real targets, of which `folds` says which may be read.
pub(super) fn encode_levels(
    inputs: &Inputs,
    allowed: &[f64],
    outcomes: &[Vec<Target>],
    folds: &InnerFolds,
    plan: &Plan,
) -> Vec<(Column, usize)> {
    let outcomes = Vec::from_iter(outcomes.iter().map(Vec::as_slice));
    let features = Vec::from_iter(inputs.many_levels.iter().filter(|it| allowed[it.feature] > 0.0));
    let statistics = features.iter().flat_map(|&it| {
        it.statistics(&outcomes, &inputs.plain).into_iter().map(move |own| (it, own))
    });
    let statistics: Vec<(&ManyLevels, Statistic)> = statistics.collect();
    let all: Vec<Column> =
        statistics.par_iter().map(|&(it, own)| it.encode(own, usize::MAX, folds)).collect();
    let as_sets: usize = statistics.iter().map(|(it, _)| it.len() * MOST_THRESHOLDS / 8).sum();
    let limit = inputs.config.options.max_bytes.map_or(f64::INFINITY, |bytes| bytes as f64);
    if as_sets as f64 <= MOST_SHARE * limit {
        return all.into_iter().map(|column| (column, MOST_THRESHOLDS)).collect();
    }

    let plain = inputs.plain.iter().filter(|column| allowed[column.feature] > 0.0);
    let gains = plan.gains(&Vec::from_iter(all.iter().chain(plain)));
    // For each feature, the storage that earns the most over this price for a byte.
    let best_at = |price: f64| {
        let best = |feature: &&ManyLevels| {
            let own = (0..all.len()).filter(|&at| all[at].feature == feature.feature);
            let own = Vec::from_iter(own.map(|at| (at, gains[at])));
            let profit = |storage: &Storage| storage.gain - price * storage.bytes;
            let choices =
                tables(feature, &own, &all).into_iter().chain([sets(feature, &own, price)]);
            choices.filter(|it| profit(it) > 0.0).max_by(|a, b| profit(a).total_cmp(&profit(b)))
        };
        Vec::from_iter(features.iter().filter_map(best))
    };
    let mut price = LEAST_GAIN * gains.iter().sum::<f64>() / limit;
    while best_at(price).iter().map(|it| it.bytes).sum::<f64>() > MOST_SHARE * limit {
        price *= 1.2;
    }
    let statistics = &statistics;
    let encode = |Storage { thresholds, kept, .. }| {
        thresholds
            .into_iter()
            .map(move |(at, most)| (statistics[at].0.encode(statistics[at].1, kept, folds), most))
    };
    best_at(price).into_iter().flat_map(encode).collect()
}

/// About the share of a statistic's gain that some thresholds keep.
fn share_kept(thresholds: usize) -> f64 {
    1.0 - 0.9 / (thresholds + 1) as f64
}

/// A set for each threshold, of as many as pay on each statistic. `gains` has each one's gain.
fn sets(feature: &ManyLevels, gains: &[(usize, f64)], price: f64) -> Storage {
    let set_bytes = feature.len() as f64 / 8.0;
    let mut storage =
        Storage { thresholds: Vec::new(), kept: feature.len(), bytes: 0.0, gain: 0.0 };
    for &(at, gain) in gains {
        let added =
            |count: usize| share_kept(count) - if count > 1 { share_kept(count - 1) } else { 0.0 };
        let pays = |&count: &usize| gain * added(count) > price * set_bytes;
        if let Some(count) = (1..=MOST_THRESHOLDS).take_while(pays).last() {
            storage.thresholds.push((at, count));
            storage.bytes += set_bytes * count as f64;
            storage.gain += gain * share_kept(count);
        }
    }
    storage
}

/// Tables of the best statistic: for every level, or for the commonest at two bytes more each.
fn tables(feature: &ManyLevels, gains: &[(usize, f64)], columns: &[Column]) -> Vec<Storage> {
    let Some(&(at, gain)) = gains.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return Vec::new();
    };
    let sparse = [16, 64, 256, 1024].into_iter().filter(|&kept| kept < feature.len());
    let dense = (feature.len() <= MOST_TABLE_LEVELS).then_some((feature.len(), 0.0));
    let table = |(kept, extra): (usize, f64), bits: usize| {
        // Thresholds make one group more than their number, and blanks may make another.
        let count = ((1 << bits) - 1 - usize::from(columns[at].bins[0].rows > 0)).max(1);
        let bytes = kept as f64 * (extra + bits as f64 / 8.0);
        Storage {
            thresholds: vec![(at, count)],
            kept,
            bytes,
            gain: gain * share_kept(count) * feature.coverage(kept),
        }
    };
    let sizes = sparse.map(|kept| (kept, 2.0)).chain(dense);
    sizes.flat_map(|size| [1, 2, 4].map(|bits| table(size, bits))).collect()
}
