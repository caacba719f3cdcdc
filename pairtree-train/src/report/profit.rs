//! The chart of profit against volume.

use askama::Template;

use crate::core::words;
use crate::score::CurvePoint;

/// The plotting area within the picture.
const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 330.0;

/// What acting on the best rows first earns, in the picture's coordinates.
#[derive(Debug, Template)]
#[template(path = "profit.html")]
pub(super) struct ProfitChart {
    action: String,
    earned: String,
    expected: String,
    /// The height at which acting on every row ends.
    end: f64,
    zero: f64,
    rows: Vec<(f64, String)>,
    money: Vec<(f64, String)>,
    /// Where the model stops acting, and what it has earned there.
    stop: (f64, f64, String),
}

impl ProfitChart {
    /// Charts a curve that starts at no rows.
    pub(super) fn new(points: &[CurvePoint], action: String) -> Option<Self> {
        let all = points.last().filter(|all| all.rows > 0.0)?;
        let amounts = || points.iter().flat_map(|point| [point.earned, point.expected]);
        let (low, high) = (amounts().fold(0.0, f64::min), amounts().fold(0.0, f64::max));
        let (rows, money) = (ChartAxis::exact(all.rows), ChartAxis::rounded(low, high));
        let x = |value| WIDTH * rows.fraction(value);
        let y = |value| HEIGHT * (1.0 - money.fraction(value));
        let line = |amount: fn(&CurvePoint) -> f64| {
            points.iter().map(|it| format!("{:.1},{:.1} ", x(it.rows), y(amount(it)))).collect()
        };
        let stop = points.iter().rev().max_by(|a, b| a.expected.total_cmp(&b.expected))?;
        let size = words::rows(stop.rows);
        Some(Self {
            action,
            earned: line(|point| point.earned),
            expected: line(|point| point.expected),
            end: y(all.earned),
            zero: y(0.0),
            rows: rows.ticks().map(|value| (x(value), tick(value))).collect(),
            money: money.ticks().map(|value| (y(value), tick(value))).collect(),
            stop: (
                x(stop.rows),
                y(stop.earned),
                format!("{} on {size}", words::money(stop.earned)),
            ),
        })
    }
}

/// An axis with ticks at round numbers.
struct ChartAxis {
    low: f64,
    high: f64,
    step: f64,
}

impl ChartAxis {
    fn exact(high: f64) -> Self {
        Self { high, ..Self::rounded(0.0, high) }
    }

    fn rounded(low: f64, high: f64) -> Self {
        let high = if high > low { high } else { low + 1.0 };
        let least = (high - low) / 6.0;
        let power = libm::pow(10.0, libm::log10(least).floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|n| n * power >= least).unwrap_or(10.0);
        Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, step }
    }

    fn fraction(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        let [first, last] =
            [self.low, self.high].map(|end| (end / self.step + 1e-9).floor() as i32);
        (first..=last).map(|count| f64::from(count) * self.step)
    }
}

/// A round number, briefly: `250`, `20k`, `1.5M`.
fn tick(value: f64) -> String {
    let (unit, suffix) = match value.abs() {
        1e3..1e6 => (1e3, "k"),
        1e6..1e9 => (1e6, "M"),
        1e9..1e12 => (1e9, "bn"),
        1e12.. => return format!("{:e}", value as f32),
        _ => (1.0, ""),
    };
    crate::model::rules::decimal((value / unit) as f32) + suffix
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_range() {
        let ticks = |scale: ChartAxis| scale.ticks().map(tick).collect::<Vec<_>>().join(" ");
        assert_eq!(ticks(ChartAxis::rounded(-400.0, 2100.0)), "-500 0 500 1k 1.5k 2k 2.5k");
        assert_eq!(ticks(ChartAxis::rounded(0.0, 0.0)), "0 0.2 0.4 0.6 0.8 1");
        assert_eq!(ticks(ChartAxis::rounded(-3e-9, 0.0)).split(' ').next_back(), Some("0"));
        assert_eq!(ticks(ChartAxis::exact(37_931.0)), "0 10k 20k 30k");
    }
}
