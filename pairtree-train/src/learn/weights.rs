//! Tells frequency weights from sampling weights.

use foldhash::HashMap;

use super::config::Config;
use super::options::{Criterion, Learner};
use crate::core::Rows;

/// The most copies that a counted row is split into.
const MOST_COPIES: f64 = 32.0;

/// The most cells that whole weights are written out to.
const MOST_CELLS: f64 = 2e7;

/// How many observations a weighted row is. Its money counts the same either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Weighting {
    /// As many as its weight.
    Counts,
    /// One, as in a sample.
    Sampling,
}

/// The rows of a table of counts, each split into copies; `None` for any other table.
///
/// Holding out a whole counted row would take every case like it out of training, and leave
/// cross-validation blind. A table is one of counts if its weights are whole, no two rows have the
/// same features and class, and most of the weight has features that occur with both classes.
pub(super) fn split_counts(rows: &Rows) -> Option<Rows> {
    let (weights, [cost0, cost1]) = (rows.weights.as_ref()?, rows.costs.as_deref()?) else {
        return None;
    };
    if weights.iter().any(|weight| weight.fract() != 0.0) || weights.len() > 1 << 17 {
        return None;
    }
    let mut alike: HashMap<Vec<u32>, [f64; 2]> = HashMap::default();
    for (row, &weight) in weights.iter().enumerate() {
        let features = rows.features.iter().map(|column| column[row].to_bits()).collect();
        let class =
            rows.labels.as_ref().map_or((cost0[row] > cost1[row]).into(), |labels| labels[row]);
        if std::mem::replace(&mut alike.entry(features).or_default()[usize::from(class)], weight)
            > 0.0
        {
            return None;
        }
    }
    let mixed = alike.values().filter(|classes| classes.iter().all(|&weight| weight > 0.0));
    if 2.0 * mixed.flatten().sum::<f64>() < weights.iter().sum() {
        return None;
    }
    let copies = |row: usize| weights[row].min(MOST_COPIES);
    let picks: Vec<usize> =
        (0..rows.len).flat_map(|row| std::iter::repeat_n(row, copies(row) as usize)).collect();
    let weights = picks.iter().map(|&row| weights[row] / copies(row)).collect();
    Some(Rows { weights: Some(weights), ..rows.pick(&picks) })
}

/// Each row repeated as often as its weight says, where that would change an untuned model.
///
/// Boosting and criteria other than `pair` try the edges of bins, and those are quantiles of the
/// rows as given.
pub(super) fn as_copies(rows: &Rows, config: &Config) -> Option<Rows> {
    let weights = rows.weights.as_ref()?;
    let is_binned = match config.options.learner.unwrap_or_default() {
        Learner::Tree => !config.is_policy_tree() && config.criteria != [Criterion::Pair],
        learner => learner == Learner::Boost,
    };
    let cells = weights.iter().sum::<f64>() * (rows.features.len() + 8) as f64;
    if !is_binned || cells > MOST_CELLS || weights.iter().any(|weight| weight.fract() != 0.0) {
        return None;
    }
    let picks = (0..rows.len).flat_map(|row| std::iter::repeat_n(row, weights[row] as usize));
    Some(Rows { weights: None, ..rows.pick(&Vec::from_iter(picks)) })
}
