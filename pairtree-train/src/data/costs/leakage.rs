//! Tells a cost that was worked out from the label from one that only goes along with it.
//!
//! A loan's size may differ between the classes on average, but the classes still share its range,
//! and rows that are otherwise alike have like sizes whatever their labels. A cost that was zeroed
//! or halved on one class breaks the one property or the other.

use rayon::prelude::*;

use super::{Amounts, Pricing};
use crate::core::text::{fold, shell_word};
use crate::core::{Kind, Rows, Schema};
use crate::data::{Field, balanced_sample};
use crate::{Error, Result};

/// The rows of each class that are compared in pairs.
const SAMPLE: usize = 2_000;

impl Pricing {
    /// The features that a cost reads and that give the label away, unless they are `known`.
    pub(crate) fn leaky_features(
        &self,
        schema: &Schema,
        rows: &Rows,
        known: &[String],
    ) -> Vec<usize> {
        let read =
            self.formulas.iter().flat_map(|formula| &formula.fields).map(|field| &field.name);
        let read =
            Vec::from_iter(read.filter(|name| known.iter().all(|known| fold(known) != fold(name))));
        let Some(labels) = rows.labels.as_ref().filter(|_| !read.is_empty()) else {
            return Vec::new();
        };
        let is_numeric = |at: &usize| schema.features[*at].kind == Kind::Numeric;
        let leaks = |&at: &usize| {
            let column = &rows.features[at];
            // A blank counts as the lowest value.
            let values = Vec::from_iter(column.iter().map(|value| f64::from(value.max(f32::MIN))));
            let others = (0..rows.features.len()).filter(|other| *other != at && is_numeric(other));
            predicts_alone(rows.len, |row| labels[row] == 1)(column)
                || is_numeric(&at)
                    && leaks_label(
                        &values,
                        labels,
                        &Vec::from_iter(others.map(|it| &rows.features[it][..])),
                    )
        };
        (0..rows.features.len())
            .filter(|&at| read.contains(&&schema.features[at].name))
            .filter(leaks)
            .collect()
    }

    /// A per-row model sees each row's costs, so through them it must not see the label.
    /// `known` holds the columns that `--known` names.
    pub(crate) fn refuse_leakage(
        &self,
        amounts: &Amounts,
        (label, labels): (&Field, &[u16]),
        schema: &Schema,
        features: &[Vec<f32>],
        known: &[String],
    ) -> Result<()> {
        let numeric = schema
            .features
            .iter()
            .zip(features)
            .filter(|(feature, column)| feature.kind == Kind::Numeric && !column.is_empty());
        let numeric: Vec<&[f32]> = numeric.map(|(_, column)| &column[..]).collect();
        let is_known = |name: &str| known.iter().any(|known| fold(known) == fold(name));
        for (formula, cost) in self.formulas.iter().zip(&amounts.0) {
            let names = formula.fields.iter().map(|field| field.name.as_str());
            let unknown: Vec<&str> = names.filter(|name| !is_known(name)).collect();
            let remedy = if formula.fields.iter().any(|field| field.index == label.index) {
                "it reads the label itself".into()
            } else if !unknown.is_empty() && leaks_label(cost, labels, &numeric) {
                format!(
                    "if it really is known in time, train with --known {}",
                    shell_word(&unknown.join(","))
                )
            } else {
                continue;
            };
            return Err(Error::data(format!(
                "{} gives the label away, so --decide per-row would fake the savings ({remedy}); give \
                 what the mistake would cost on every row, whatever its outcome, or use --decide fixed. \
                 `evaluate` takes realised amounts as --cost0 and --cost1",
                formula.option
            )));
        }
        Ok(())
    }
}

/// A test that sorts a sample by a column, and sees whether neighbours then nearly always share a
/// class. That holds for a threshold, a set of levels or a blank alike, and many levels cannot fake it.
pub(crate) fn predicts_alone(
    rows: usize,
    is_positive: impl Fn(usize) -> bool,
) -> impl Fn(&[f32]) -> bool {
    const EACH_CLASS: std::ops::RangeInclusive<usize> = 20..=400;
    const MOST_CHANGES: f64 = 0.06;
    let sample = balanced_sample(rows, &is_positive, *EACH_CLASS.end());
    let sample = Vec::from_iter(sample.into_iter().map(|row| (row, is_positive(row))));
    move |column| {
        let mut cells = Vec::from_iter(sample.iter().map(|&(row, class)| (column[row], class)));
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        let changes = cells.array_windows().filter(|[a, b]| a.1 != b.1).count();
        cells.len() >= 2 * EACH_CLASS.start() && changes as f64 <= MOST_CHANGES * cells.len() as f64
    }
}

/// Whether a cost gives the label away, alone or beside one of `others`, which are known in time.
fn leaks_label(cost: &[f64], labels: &[u16], others: &[&[f32]]) -> bool {
    if cost.iter().all(|&value| value == cost[0]) {
        return false;
    }
    let sample = balanced_sample(labels.len(), |row| labels[row] == 1, SAMPLE);
    let beside = |other: &&[f32]| {
        let mut alike = sample.clone();
        alike.sort_by(|&a, &b| other[a].total_cmp(&other[b]));
        neighbours_differ(cost, labels, &alike)
    };
    ranges_differ(cost, labels)
        || neighbours_differ(cost, labels, &sample)
        || others.par_iter().any(beside)
}

/// Whether much of one class lies wholly beyond the other, more than chance would leave there, or
/// the classes each have one cost of their own.
fn ranges_differ(cost: &[f64], labels: &[u16]) -> bool {
    // Shares of a class, each with how many rows of the other class such a stretch would have to
    // hold, were the classes alike, for its emptiness to be significant.
    const SIGNIFICANT: [(f64, f64); 2] = [(0.25, 50.0), (0.4, 20.0)];
    let of = |class| {
        cost.iter().zip(labels).filter(move |(_, label)| **label == class).map(|(&value, _)| value)
    };
    let ranges = [0, 1].map(|class| {
        of(class).fold((0.0, f64::MAX, f64::MIN), |(rows, low, high), value| {
            (rows + 1.0, low.min(value), high.max(value))
        })
    });
    [0, 1].into_iter().any(|class: u16| {
        let ((rows, ..), (other_rows, low, high)) =
            (ranges[usize::from(class)], ranges[usize::from(1 - class)]);
        let beyond = [
            of(class).filter(|&value| value < low).count(),
            of(class).filter(|&value| value > high).count(),
        ];
        let share = beyond[0].max(beyond[1]) as f64 / rows;
        let is_flat_and_apart = low == high && share == 1.0 && other_rows >= 3.0;
        is_flat_and_apart
            || SIGNIFICANT.iter().any(|&(least, expected)| {
                share >= least && share * other_rows.min(rows) >= expected
            })
    })
}

/// Whether, of neighbours in `order` with opposite labels, the same class nearly always costs more.
fn neighbours_differ(cost: &[f64], labels: &[u16], order: &[usize]) -> bool {
    const LEAST_PAIRS: usize = 20;
    const SHARE: f64 = 0.95;
    let opposite = order.array_windows().filter(|&&[a, b]| labels[a] != labels[b]);
    let (mut pairs, mut dearer) = (0, [0, 0]);
    for &[a, b] in opposite {
        pairs += 1;
        if cost[a] != cost[b] {
            dearer[usize::from(labels[if cost[a] > cost[b] { a } else { b }])] += 1;
        }
    }
    pairs >= LEAST_PAIRS && f64::from(dearer[0].max(dearer[1])) >= SHARE * pairs as f64
}
