//! Charts of one share against another: the ROC curve, and calibration.

use askama::Template;

use super::axis::{ChartAxis, tick};
use crate::score::Statistics;

/// The side of the plotting area within the picture.
const SIDE: f64 = 330.0;

/// A line or some dots beside the diagonal, in the picture's coordinates.
#[derive(Debug, Template)]
#[template(path = "square.html")]
pub(super) struct SquareChart {
    /// What is measured across, and upwards.
    names: [&'static str; 2],
    /// The distance of each tick from the origin.
    ticks: Vec<(f64, String)>,
    line: String,
    /// Each dot's `x` and `y`, and the `y` of each end of its interval.
    dots: Vec<[f64; 4]>,
}

impl SquareChart {
    pub(super) fn roc(Statistics { roc, .. }: &Statistics) -> Option<Self> {
        let point = |[x, y]: &[f64; 2]| format!("{:.1},{:.1} ", SIDE * x, SIDE * (1.0 - y));
        let names = ["Negative rows above the cut-off", "Positive rows above it"];
        let (ticks, line) = (ticks(&ChartAxis::exact(1.0)), roc.iter().map(point).collect());
        (!roc.is_empty()).then(|| Self { names, ticks, line, dots: Vec::new() })
    }

    pub(super) fn calibration(statistics: &Statistics) -> Option<Self> {
        let bands = statistics.calibration.as_ref()?;
        let highest = bands.iter().map(|it| it.predicted.max(it.observed_interval.high));
        let axis = ChartAxis::rounded(0.0, highest.fold(0.0, f64::max));
        let (x, y) = (|it| SIDE * axis.fraction(it), |it| SIDE * (1.0 - axis.fraction(it)));
        let dots = bands.iter().map(|band| {
            let ends = band.observed_interval;
            [x(band.predicted), y(band.observed), y(ends.low), y(ends.high)]
        });
        let names = ["Predicted", "Observed"];
        Some(Self { names, ticks: ticks(&axis), line: String::new(), dots: dots.collect() })
    }
}

fn ticks(axis: &ChartAxis) -> Vec<(f64, String)> {
    axis.ticks().map(|share| (SIDE * axis.fraction(share), tick(100.0 * share) + "%")).collect()
}
