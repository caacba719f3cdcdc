//! What a user should know about the training rows before trusting a model of them.

use rayon::prelude::*;

use super::Rows;
use super::binder::RowCounts;
use super::costs::predicts_alone;
use crate::core::text::{listed, quoted};
use crate::core::words::{count, counted, percent};
use crate::core::{Feature, cheapest};

/// Says how many rows were left out, and why.
pub(super) fn rows_left_out(counts: RowCounts) -> Option<String> {
    let reasons = [
        (counts.filtered, "by --where"),
        (counts.unlabelled, "with no label"),
        (counts.weightless, "of weight 0"),
        (counts.empty, "in which every cell is empty"),
    ];
    let total: u64 = reasons.iter().map(|(rows, _)| rows).sum();
    let reasons = reasons
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, why)| format!("{} {why}", count(*rows)));
    (total > 0).then(|| {
        format!("left out {} of {}: {}", count(total), counted(counts.rows, "row"), listed(reasons))
    })
}

/// Says how many lines of bare delimiters were not taken for rows.
pub(super) fn empty_rows(counts: RowCounts) -> Option<String> {
    (counts.skipped > 0).then(|| {
        format!("skipped {} in which every cell is empty", counted(counts.skipped, "line"))
    })
}

/// Says how many rows repeat an earlier one.
pub(super) fn copies(is_copy: &[bool]) -> String {
    let copies = count(is_copy.iter().filter(|&&is_copy| is_copy).count() as u64);
    let rows = counted(is_copy.len() as u64, "row");
    format!(
        "{copies} of {rows} are copies of earlier ones; copies are kept together when the model is measured"
    )
}

/// Only a random holdout can keep every group whole.
pub(super) fn split_groups(groups: &[u32], held: &[bool]) -> Option<String> {
    let mut sides = vec![[false; 2]; groups.len()];
    groups
        .iter()
        .zip(held)
        .for_each(|(&group, &held)| sides[group as usize][usize::from(held)] = true);
    let both = sides.iter().filter(|&&sides| sides == [true; 2]).count() as u64;
    let groups = counted(both, "group");
    (both > 0).then(|| {
        format!("the holdout cuts through {groups} of --group or of copied rows, which may flatter its savings")
    })
}

/// Notices about rows and their costs.
pub(super) fn about(rows: &Rows, features: &[Feature]) -> Vec<String> {
    let Some([waiting, acting, further @ ..]) = rows.costs.as_deref() else { return Vec::new() };
    let costs =
        |row: usize| [waiting, acting].into_iter().chain(further).map(move |costs| costs[row]);
    let positive: Vec<bool> = match &rows.labels {
        Some(labels) => labels.iter().map(|&label| label == 1).collect(),
        None => (0..rows.len).map(|row| cheapest(costs(row)) > 0).collect(),
    };
    let outcome = if rows.labels.is_some() { "the label" } else { "the cheaper action" };
    let notices = [
        swapped(&positive, waiting, acting).filter(|_| further.is_empty()),
        leaky_features(rows, features, &positive, outcome),
        drift(&positive, outcome),
    ];
    notices.into_iter().flatten().collect()
}

fn swapped(positive: &[bool], waiting: &[f64], acting: &[f64]) -> Option<String> {
    let is_reversed = |&row: &usize| {
        if positive[row] { acting[row] > waiting[row] } else { waiting[row] > acting[row] }
    };
    let share = (0..positive.len()).filter(is_reversed).count() as f64 / positive.len() as f64;
    (share > 0.5).then(|| {
        format!(
            "the costs look swapped: on {} of the rows the right decision costs more than the wrong \
             one; check --positive, and that a profit is a negative cost",
            percent(share)
        )
    })
}

fn leaky_features(
    rows: &Rows,
    features: &[Feature],
    positive: &[bool],
    outcome: &str,
) -> Option<String> {
    let predicts = predicts_alone(rows.len, |row| positive[row]);
    let leaky = rows.features.par_iter().zip(features).filter(|(column, _)| predicts(column));
    let names: Vec<String> = leaky.map(|(_, feature)| quoted(&feature.name)).collect();
    let subject = match &names[..] {
        [] => return None,
        [name] => name.clone(),
        _ => format!("each of {}", listed(&names)),
    };
    Some(format!(
        "{subject} alone predicts {outcome} almost perfectly; if it is known only after the \
         decision, the savings are false: leave it out with --ignore"
    ))
}

/// Compares the fifths of the table with the least and the most positives.
fn drift(positive: &[bool], outcome: &str) -> Option<String> {
    const STANDARD_ERRORS: f64 = 5.0;
    const ODDS_RATIO: f64 = 1.5;
    let size = positive.len() / 5;
    let share =
        |part: &[bool]| part.iter().filter(|&&positive| positive).count() as f64 / size as f64;
    let shares: Vec<f64> = positive.chunks_exact(size.max(1)).take(5).map(share).collect();
    let (low, high) =
        shares.iter().fold((1.0, 0.0), |(low, high), share| (share.min(low), share.max(high)));
    let mean = (low + high) / 2.0;
    let error = (2.0 * mean * (1.0 - mean) / size as f64).sqrt();
    (size > 0
        && high - low > STANDARD_ERRORS * error
        && high * (1.0 - low) > ODDS_RATIO * low * (1.0 - high))
        .then(|| {
            format!(
                "{outcome} drifts with row order ({} positive, by fifths); if the rows are in time \
             order, --holdout-last 0.2 gives a fairer figure than cross-validation",
                listed(shares.iter().map(|&share| percent(share)))
            )
        })
}
