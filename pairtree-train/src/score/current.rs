//! The model against today's decisions, which `--current` gives.

use std::collections::BTreeMap;

use serde::Serialize;

use super::interval::Interval;
use super::scored::Scored;
use super::swaps::{Change, SwapMeter};
use super::totals::{Decision, Totals};
use crate::core::Rows;
use crate::{Error, Result};

/// Today's policy on the same rows, and what the model changes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Current {
    /// What today's decisions cost, where outcomes are known.
    pub cost: Option<f64>,
    /// That cost less the model's.
    pub saved: Option<f64>,
    /// The 95% interval of `saved`.
    pub saved_interval: Option<Interval>,
    /// Each of today's actions, with its share of all the rows.
    pub action_rates: BTreeMap<String, f64>,
    /// Each of today's actions, with the share of its rows that is positive.
    pub positive_rates: BTreeMap<String, f64>,
    /// The rows whose action the model changes, by weight.
    pub changed: f64,
    /// Those rows, by today's action and the model's.
    pub changes: Vec<Change>,
}

#[derive(Debug, Default)]
pub(super) struct CurrentMeter {
    totals: Totals,
    swaps: SwapMeter,
}

/// Today's action on each of a batch's rows; empty without `--current`.
pub(super) fn actions(scored: &Scored) -> Result<Vec<u16>> {
    let known = |(row, action): (usize, &Option<u16>)| {
        action.ok_or_else(|| {
            let problem = "--current is blank; fill it in, or leave such rows out with --where";
            Error::data(format!("{}: {problem}", scored.place(row)))
        })
    };
    scored.batch.current.iter().enumerate().map(known).collect()
}

impl CurrentMeter {
    /// Adds a row on which today's policy takes `action`. That policy pays for no tests.
    pub(super) fn add(&mut self, rows: &Rows, row: usize, decision: &Decision, action: u16) {
        let cost = Decision::cost_of(rows, row, decision.label, action);
        let today = Decision { action, cost, tests: 0.0, ..*decision };
        self.totals.add(rows, row, &today);
        self.swaps.add(&today, decision);
    }

    pub(super) fn finish(self, actions: &[String]) -> Current {
        let (figures, (swaps, interval)) =
            (self.totals.figures(actions, 0), self.swaps.finish(actions));
        Current {
            cost: figures.cost,
            saved: swaps.saved,
            saved_interval: interval.ok(),
            action_rates: figures.action_rates,
            positive_rates: figures.positive_rates,
            changed: swaps.changed,
            changes: swaps.changes,
        }
    }
}
