//! The chart of profit against volume.

use askama::Template;

use super::axis::{ChartAxis, tick};
use crate::core::words;
use crate::export::rules::action_name;
use crate::score::{CampaignFigures, CurvePoint, QiniPoint};

/// The plotting area within the picture.
const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 330.0;

/// What acting on the best rows first saves, in the picture's coordinates.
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
    /// Where the model stops acting, and what it has saved there.
    stop: (f64, f64, String),
}

impl ProfitChart {
    /// The Qini curve.
    pub(super) fn of_campaign(campaign: &CampaignFigures) -> Option<Self> {
        let point =
            |it: &QiniPoint| CurvePoint { rows: it.rows, earned: it.gain, expected: it.expected };
        let treatment = match &campaign.arms[1..] {
            [only] => action_name(&only.action),
            _ => "their best treatment".into(),
        };
        Self::new(&Vec::from_iter(campaign.qini.iter().map(point)), treatment)
    }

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
