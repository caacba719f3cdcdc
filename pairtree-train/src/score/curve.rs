//! Profit against volume: what acting on the best rows first would earn.

use foldhash::HashMap;

/// Gains that agree in this many leading bits of the mantissa count as equal.
const PRECISION: u32 = 8;
const MOST_POINTS: f64 = 400.0;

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

/// Sums rows by their rounded gain, in memory that their number does not change.
#[derive(Debug, Default)]
pub(super) struct Curve(HashMap<i32, CurvePoint>);

impl Curve {
    /// Adds a row, each of whose cases is expected to gain `gain`.
    pub(super) fn add(&mut self, gain: f64, row: CurvePoint) {
        let size = (gain.abs() as f32).to_bits() >> (f32::MANTISSA_DIGITS - 1 - PRECISION);
        let step = if gain > 0.0 { size as i32 } else { -(size as i32) };
        self.0.entry(step).or_default().add(row);
    }

    /// Running totals from no row to all of them, with a point where the gain turns to a loss.
    /// Empty if there are no rows.
    pub(super) fn points(self) -> Vec<CurvePoint> {
        let mut steps: Vec<_> = self.0.into_iter().collect();
        steps.sort_unstable_by_key(|&(step, _)| -step);
        let spacing = steps.iter().map(|(_, step)| step.rows).sum::<f64>() / MOST_POINTS;
        let mut total = CurvePoint::default();
        let mut points = Vec::from_iter(steps.first().map(|_| total));
        for (at, &(step, sums)) in steps.iter().enumerate() {
            total.add(sums);
            let turns = steps.get(at + 1).is_none_or(|&(next, _)| (next > 0) != (step > 0));
            if turns || total.rows - points[points.len() - 1].rows >= spacing {
                points.push(total);
            }
        }
        points
    }
}

impl CurvePoint {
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
            curve.add(expected, CurvePoint { rows: 2.0, earned, expected });
        }
        let points = curve.points();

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
