//! Decides how a model reads each feature of many levels, given the bytes that it has.
//!
//! A threshold on a statistic of the levels is stored as a set of levels, at a bit a level. But if
//! all of a feature's sets come from a few thresholds of one statistic, the blob holds them as one
//! table of 1, 2 or 4 bits a level.

use rayon::prelude::*;

use super::grow::Plan;
use crate::learn::booster::{Column, Inputs, ManyLevels, Statistic, Target};
use crate::learn::folds::InnerFolds;

/// The most thresholds of a statistic when bytes are plenty.
const MOST_THRESHOLDS: usize = 32;

/// The bits a level of each kind of table, and about what share of the statistic's gain it keeps.
const TABLES: [(usize, f64); 3] = [(1, 0.55), (2, 0.8), (4, 0.95)];

/// The largest share of the blob that tables take.
const MOST_SHARE: f64 = 0.6;

/// A table must earn this share of the model's gain for each whole blob that it takes. The last
/// trees of a full blob earn less, but a table's gain is overstated by what others could replace.
const LEAST_GAIN: f64 = 0.15;

/// A way to store one feature.
#[derive(Clone, Copy)]
struct Table {
    bits: usize,
    /// How many of the commonest levels it holds.
    kept: usize,
    bytes: f64,
    /// The share of the feature's gain that it keeps.
    worth: f64,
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
    // For each feature, its best statistic and the tables that could hold it.
    let choices = Vec::from_iter(features.iter().filter_map(|feature| {
        let own = (0..all.len()).filter(|&at| all[at].feature == feature.feature);
        Some((own.max_by(|&a, &b| gains[a].total_cmp(&gains[b]))?, tables(feature)))
    }));
    let best_at = |price: f64| {
        Vec::from_iter(choices.iter().filter_map(|(at, tables)| {
            let profit = |table: &Table| gains[*at] * table.worth - price * table.bytes;
            let best = tables.iter().max_by(|a, b| profit(a).total_cmp(&profit(b)));
            best.filter(|table| profit(table) > 0.0).map(|&table| (*at, table))
        }))
    };
    let mut price = LEAST_GAIN * gains.iter().sum::<f64>() / limit;
    while best_at(price).iter().map(|(_, table)| table.bytes).sum::<f64>() > MOST_SHARE * limit {
        price *= 1.2;
    }
    let encode = |(at, Table { bits, kept, .. }): (usize, Table)| {
        let column = statistics[at].0.encode(statistics[at].1, kept, folds);
        // Thresholds make one group more than their number, and blanks may make another.
        let thresholds = (1 << bits) - 1 - usize::from(column.bins[0].rows > 0);
        (column, thresholds.max(1))
    };
    best_at(price).into_iter().map(encode).collect()
}

/// Tables of every level, and sparse ones of the commonest, which take two bytes more a level.
fn tables(feature: &ManyLevels) -> Vec<Table> {
    let sparse = [16, 64, 256, 1024].into_iter().filter(|&kept| kept < feature.len());
    let mut sizes = Vec::from_iter(sparse.map(|kept| (kept, 2.0, feature.coverage(kept))));
    sizes.extend((feature.len() <= 8191).then_some((feature.len(), 0.0, 1.0)));
    let with_bits = |(kept, extra, coverage): (usize, f64, f64)| {
        TABLES.map(|(bits, share)| Table {
            bits,
            kept,
            bytes: kept as f64 * (extra + bits as f64 / 8.0),
            worth: share * coverage,
        })
    };
    sizes.into_iter().flat_map(with_bits).collect()
}
