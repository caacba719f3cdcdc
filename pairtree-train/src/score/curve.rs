//! What every cut-off of the score would earn: profit against volume, and the cut-off table.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::interval::Rate;

/// Gains that agree in this many leading bits of the mantissa count as equal.
const PRECISION: u32 = 8;
const MOST_POINTS: f64 = 400.0;
/// The table has the cut-offs nearest to each twentieth of the rows.
const CUTOFFS: u32 = 20;

/// What taking an action on the rows of greatest expected gain earns, against taking it on none.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize)]
pub struct CurvePoint {
    /// How many rows get the action, each counted by its weight.
    pub rows: f64,
    /// The money that they earn.
    pub earned: f64,
    /// The money that the model expects of them.
    pub expected: f64,
}

/// What would follow if rows got action 0 up to some score, and action 1 above it.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Cutoff {
    /// The highest score that gets action 0, as `predict --score` gives it.
    pub cutoff: f64,
    /// The share of the rows that get action 0.
    pub approval_rate: f64,
    /// The share of those that is positive.
    pub bad_rate: Option<f64>,
    /// The share of the other rows that is positive.
    pub positive_rate_above: Option<f64>,
    /// What the actions would cost.
    pub cost: f64,
    /// The baseline's cost less that.
    pub saved: f64,
    /// Whether this is the model's own cut-off.
    pub chosen: bool,
}

/// Sums rows by their rounded gain from action 1, in memory that their number does not change.
#[derive(Debug, Default)]
pub(super) struct Curve(HashMap<i32, Step>);

#[derive(Debug, Clone, Copy)]
struct Step {
    sums: CurvePoint,
    positives: Rate,
    highest_gain: f64,
}

impl Curve {
    /// Adds a row, each of whose cases is expected to gain `gain` from action 1. The gain of a row
    /// whose action is forced is infinite.
    pub(super) fn add(&mut self, gain: f64, row: CurvePoint, positive: Option<bool>) {
        let size = (gain.abs() as f32).to_bits() >> (f32::MANTISSA_DIGITS - 1 - PRECISION);
        let key = if gain > 0.0 { size.max(1) as i32 } else { -(size as i32) };
        let empty = Step { sums: <_>::default(), positives: <_>::default(), highest_gain: gain };
        let step = self.0.entry(key).or_insert(empty);
        step.sums.add(row);
        step.highest_gain = step.highest_gain.max(gain);
        positive.inspect(|&positive| step.positives.add(row.rows, positive));
    }

    fn rising(&self) -> Vec<Step> {
        BTreeMap::from_iter(&self.0).into_values().copied().collect()
    }

    /// Running totals of giving `action` to no row and then to all of them, with a point where the
    /// gain turns to a loss. Empty if there are no rows.
    pub(super) fn points(&self, action: u16) -> Vec<CurvePoint> {
        let mut steps = self.rising();
        if action == 1 {
            steps.reverse();
        }
        let spacing = steps.iter().map(|step| step.sums.rows).sum::<f64>() / MOST_POINTS;
        let mut total = CurvePoint::default();
        let mut points = Vec::from_iter(steps.first().map(|_| total));
        for (at, step) in steps.iter().enumerate() {
            total.add(step.sums.of_action(action));
            let turns = steps.get(at + 1).is_none_or(|next| next.acts() != step.acts());
            if turns || total.rows - points[points.len() - 1].rows >= spacing {
                points.push(total);
            }
        }
        points
    }

    /// Some cut-offs, the model's own among them. `constant` has the cost of each constant action.
    pub(super) fn cutoffs(&self, constant: &[f64]) -> Vec<Cutoff> {
        let (steps, mut all) = (self.rising(), Rate::default());
        steps.iter().for_each(|step| all += step.positives);
        let whole: f64 = steps.iter().map(|step| step.sums.rows).sum();
        let (mut below, mut positives) = (CurvePoint::default(), Rate::default());
        let cutoff = |(at, step): (usize, &Step)| {
            below.add(step.sums);
            positives += step.positives;
            let (cost, is_last) = (constant[1] + below.earned, at + 1 == steps.len());
            let above = (all.part - positives.part) / (all.whole - positives.whole);
            Cutoff {
                cutoff: step.highest_gain,
                approval_rate: below.rows / whole,
                bad_rate: positives.value(),
                positive_rate_above: Some(above).filter(|it| !is_last && it.is_finite()),
                cost,
                saved: constant[0].min(constant[1]) - cost,
                chosen: !step.acts() && steps.get(at + 1).is_none_or(Step::acts),
            }
        };
        let every =
            Vec::from_iter(steps.iter().enumerate().map(cutoff).filter(|it| it.cutoff.is_finite()));
        let nearest = |step: u32| {
            let miss =
                |it: &Cutoff| (it.approval_rate - f64::from(step) / f64::from(CUTOFFS)).abs();
            every.iter().min_by(|a, b| miss(a).total_cmp(&miss(b))).map(|it| it.cutoff)
        };
        let listed = Vec::from_iter((1..=CUTOFFS).filter_map(nearest));
        every.into_iter().filter(|it| it.chosen || listed.contains(&it.cutoff)).collect()
    }
}

impl Step {
    fn acts(&self) -> bool {
        self.highest_gain > 0.0
    }
}

impl CurvePoint {
    /// What `action` earns against the other, given what action 1 does.
    pub(super) fn of_action(self, action: u16) -> Self {
        if action == 1 {
            self
        } else {
            Self { earned: -self.earned, expected: -self.expected, ..self }
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.earned += other.earned;
        self.expected += other.expected;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_point_is_a_running_total_of_the_sorted_rows() {
        let mut rng = fastrand::Rng::with_seed(4);
        let row = |_| (rng.f64() * 200.0 - 50.0, f64::from(rng.i8(..)));
        let mut rows: Vec<(f64, f64)> = (0..5000).map(row).collect();
        let mut curve = Curve::default();
        for &(expected, earned) in &rows {
            curve.add(expected, CurvePoint { rows: 2.0, earned, expected }, None);
        }
        let points = curve.points(1);

        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        for point in &points {
            let best = &rows[..point.rows as usize / 2];
            assert_eq!(point.earned, best.iter().map(|row| row.1).sum::<f64>());
        }
        let gaining = rows.iter().filter(|row| row.0 > 0.0).count();
        for volume in [0, gaining, rows.len()] {
            assert!(points.iter().any(|point| point.rows == 2.0 * volume as f64));
        }
        assert!((200..=403).contains(&points.len()));
    }
}
