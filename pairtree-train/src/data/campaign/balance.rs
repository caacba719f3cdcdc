//! Checks that the arms look random: within any slice of a feature, each has its usual share.

use rayon::prelude::*;

use crate::core::{ArmSums, Kind, Rows, Schema};

/// The slices of a feature, besides its blanks.
const SLICES: usize = 32;
const MOST_ROWS: usize = 200_000;

/// How often a properly randomised campaign may be refused.
const FALSE_ALARMS: f64 = 1e-4;

/// An arm's share must be off by this fraction of itself, however many rows show it.
const LEAST_IMBALANCE: f64 = 0.05;

/// One row of each group, since a group may have been given its arm as a whole.
struct Unit {
    row: usize,
    arm: usize,
    weight: f64,
    inverse_propensity: f64,
}

/// Weights and squared weights of some units.
#[derive(Clone, Copy, Default)]
struct Mass {
    sum: f64,
    squares: f64,
}

/// The features from which the arm can be predicted, beyond any propensities.
pub(super) fn predictors_of_arm(rows: &Rows, schema: &Schema, sums: &ArmSums) -> Vec<usize> {
    let Some(trial) = &rows.trial else { return Vec::new() };
    let mut seen = vec![false; rows.len];
    let is_first = |&row: &usize| {
        rows.groups
            .as_ref()
            .is_none_or(|groups| !std::mem::replace(&mut seen[groups[row] as usize], true))
    };
    let mut random = fastrand::Rng::with_seed(0);
    let unit = |row| Unit {
        row,
        arm: trial.arms[row].into(),
        weight: rows.weight(row),
        inverse_propensity: sums.inverse_propensity(trial, row),
    };
    let units =
        (0..rows.len).filter(is_first).filter(|_| random.u64(..rows.len as u64) < MOST_ROWS as u64);
    let (units, arms) = (Vec::from_iter(units.map(unit)), schema.actions.len());
    let tests = (2 * SLICES * arms * rows.features.len()) as f64;
    let least_z = (2.0 * libm::log(tests / FALSE_ALARMS)).sqrt();

    let predicts = |&feature: &usize| {
        let (values, is_numeric) =
            (&rows.features[feature], schema.features[feature].kind == Kind::Numeric);
        let slice_of =
            slicer(Vec::from_iter(units.iter().map(|unit| values[unit.row])), is_numeric);
        let mut slices = vec![vec![Mass::default(); arms]; SLICES + 1];
        for unit in &units {
            let weight = unit.weight * unit.inverse_propensity;
            slices[slice_of(values[unit.row])][unit.arm]
                .add(Mass { sum: weight, squares: weight * weight });
        }
        let mut all = vec![Mass::default(); arms];
        let mut lower = Vec::new();
        for slice in &slices {
            all.iter_mut().zip(slice).for_each(|(all, &more)| all.add(more));
            lower.extend(is_numeric.then(|| all.clone()));
        }
        slices.iter().chain(&lower).any(|slice| is_unbalanced(slice, &all, least_z))
    };
    (0..rows.features.len()).into_par_iter().filter(predicts).collect()
}

/// Numbers are sliced at quantiles. The commonest levels each get a slice, and the rest share one.
fn slicer(mut values: Vec<f32>, is_numeric: bool) -> impl Fn(f32) -> usize {
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f32::total_cmp);
    let mut marks: Vec<f32> = if is_numeric {
        (1..SLICES).filter_map(|at| values.get(at * values.len() / SLICES).copied()).collect()
    } else {
        let mut levels = Vec::from_iter(values.chunk_by(|a, b| a == b));
        levels.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        levels.iter().take(SLICES - 1).map(|rows| rows[0]).collect()
    };
    marks.sort_unstable_by(f32::total_cmp);
    move |value| match marks.partition_point(|&mark| mark < value) {
        _ if value.is_nan() => SLICES,
        at if is_numeric || marks.get(at) == Some(&value) => at,
        _ => SLICES - 1,
    }
}

/// Whether the slice holds a larger share of some arm than of the control, or a smaller one.
fn is_unbalanced(slice: &[Mass], all: &[Mass], least_z: f64) -> bool {
    let share = |arm: usize| slice[arm].sum / all[arm].sum;
    // The variance of an arm's share, were the slice's true share `pooled`.
    let variance = |arm: usize, pooled: f64| {
        let inside = slice[arm].squares.max(pooled * all[arm].squares);
        let outside =
            (all[arm].squares - slice[arm].squares).max((1.0 - pooled) * all[arm].squares);
        ((1.0 - pooled).powi(2) * inside + pooled.powi(2) * outside) / all[arm].sum.powi(2)
    };
    (1..all.len()).any(|arm| {
        let [own, control] = [arm, 0].map(|arm| all[arm].sum.powi(2) / all[arm].squares);
        let pooled = (own * share(arm) + control * share(0)) / (own + control);
        let gap = (share(arm) - share(0)).abs();
        let error = (variance(arm, pooled) + variance(0, pooled)).sqrt();
        gap > 1e-9 + (least_z * error).max(2.0 * LEAST_IMBALANCE * pooled.min(1.0 - pooled))
    })
}

impl Mass {
    fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.squares += other.squares;
    }
}
