//! The headline figures of the report.

use crate::core::words::{counted, money, percent};
use crate::export::results::{range, rate_label};
use crate::export::rules::action_name;
use crate::score::{Evaluation, Interval, Verdict};

pub(super) struct Tile {
    pub label: String,
    pub figure: String,
    pub remark: String,
    pub is_bad: bool,
}

/// Money first: against today's policy, and against the best constant action.
pub(super) fn all(found: &Evaluation) -> Vec<Tile> {
    let Evaluation { overall, current, drift, actions, .. } = found;
    let baseline = found.baseline_action.as_deref().filter(|_| found.has_costs);
    let baseline = baseline.filter(|&action| found.campaign.is_none() || action != actions[0]);
    let today = current.as_ref();
    let a_row = |sum: Option<f64>| sum.filter(|_| !found.has_costs).map(|sum| sum / overall.weight);
    let action = if found.lends() { &actions[0] } else { &found.act };
    let rate = Some(*overall.action_rates.get(action).unwrap_or(&0.0))
        .filter(|_| found.lends() || actions.len() == 2);
    let beside = |today: Option<&f64>, otherwise: String| {
        today.map_or(otherwise, |&it| format!("today {}", percent(it)))
    };
    let among = format!(
        "{} among {}",
        found.positive_label(),
        if found.lends() { "approved".into() } else { action_name(action) }
    );
    let tiles = [
        found.campaign.as_ref().map(|it| Tile {
            label: "Gain over the control".into(),
            ..Tile::of_money(it.gain, it.gain_interval, "")
        }),
        today.and_then(|it| Some(Tile::of_money(it.saved?, it.saved_interval, "today"))),
        baseline.zip(overall.saved).map(|(action, saved)| {
            Tile::of_money(saved, found.saved_interval, &format!("always {}", action_name(action)))
        }),
        Tile::new("Cost of tests", a_row(overall.test_cost).map(money), "a row".into()),
        Tile::new("Mistakes", a_row(overall.mistakes).map(percent), "of the rows".into()),
        Tile::new(
            &rate_label(action),
            rate.map(percent),
            beside(
                today.and_then(|it| it.action_rates.get(action)),
                format!("of {}", counted(overall.all.rows, "row")),
            ),
        ),
        Tile::new(
            &among,
            rate.and(overall.positive_rates.get(action)).map(|&it| percent(it)),
            beside(
                today.and_then(|it| it.positive_rates.get(action)),
                format!("all rows {}", percent(overall.positive_rate.unwrap_or(0.0))),
            ),
        ),
        Tile::new(
            "Score drift (PSI)",
            Some(format!("{:.3}", drift.score.psi)),
            drift.score.verdict.words().into(),
        )
        .map(|tile| Tile { is_bad: drift.score.verdict == Verdict::Large, ..tile }),
    ];
    tiles.into_iter().flatten().collect()
}

impl Tile {
    fn new(label: &str, figure: Option<String>, remark: String) -> Option<Self> {
        Some(Self { label: label.into(), figure: figure?, remark, is_bad: false })
    }

    fn of_money(saved: f64, interval: Option<Interval>, against: &str) -> Self {
        Self {
            label: format!("{} against {against}", if saved < 0.0 { "Loss" } else { "Saved" }),
            figure: money(saved),
            remark: interval
                .map_or("no interval".into(), |it| format!("95% interval {}", range(it, money))),
            is_bad: saved < 0.0,
        }
    }
}
