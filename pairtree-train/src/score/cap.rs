//! A cap on one action: its options, checked, and what it does to a batch's decisions.

use serde::Serialize;

use super::options::{CapOptions, Top};
use super::ranking::{Candidate, Ranking, Selection, Tie};
use super::scored::Scored;
use crate::core::text::{fold, listed, quoted};
use crate::core::{Schema, words};
use crate::model::rules::printable;
use crate::{Error, Result};

/// What a cap did. Rows count by their weight.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Capped {
    /// The name of the capped action; of several, with commas between.
    pub action: String,
    /// The rows that would get it without the cap.
    pub wanted: f64,
    /// The rows that get it.
    pub chosen: f64,
    /// What they take from the budget, if the cap is one.
    pub spent: Option<f64>,
    /// The tie in which the cap ran out, if it did so in one.
    pub tie: Option<Tie>,
    /// What the action earns, in an evaluation with outcomes.
    #[serde(flatten)]
    pub earnings: Option<CapEarnings>,
    /// Each limited action, where limits are shared among several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<CappedAction>,
}

/// What shared limits did to one action. Rows count by their weight.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CappedAction {
    /// Its name.
    pub action: String,
    /// The rows that would get it without the limits.
    pub wanted: f64,
    /// The rows that get it.
    pub chosen: f64,
}

/// The money that a capped action earns, against taking it on no row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct CapEarnings {
    /// On the rows chosen.
    pub earned: f64,
    /// On as many rows drawn at random, on average.
    pub at_random: f64,
    /// On all the rows that would get it without the cap.
    pub uncapped: f64,
}

/// The most that may be used, and what a row uses.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cap<'a> {
    limit: f64,
    /// Whether the limit is a percentage of all the rows.
    is_percent: bool,
    /// The formula of a row's share of a budget. Without it the limit is a number of rows.
    pub(super) spend: Option<&'a str>,
    seed: u64,
}

/// The rows of a whole table that get the capped action.
#[derive(Debug)]
pub(super) struct Allocation {
    action: u16,
    selection: Selection,
    is_budget: bool,
}

impl CapOptions {
    pub(super) fn is_set(&self) -> bool {
        self.top.is_some() || self.budget.is_some() || !self.cap.is_empty()
    }

    pub(super) fn checked(&self) -> Result<Option<Cap<'_>>> {
        let (spend, seed) = (self.spend.as_deref(), self.seed);
        let cap = |limit, is_percent| Ok(Some(Cap { limit, is_percent, spend, seed }));
        let problem = match (self.top, self.budget, spend) {
            (None, None, None) => return Ok(None),
            (Some(Top::Rows(rows)), None, None) => return cap(rows as f64, false),
            (Some(Top::Percent(percent)), None, None) => return cap(percent, true),
            (None, Some(limit @ 0.0..=f64::MAX), Some(_)) => return cap(limit, false),
            (Some(_), Some(_), _) => "give --top or --budget, not both",
            (_, None, _) => "--spend needs --budget, the most that may be spent",
            (_, _, None) => "--budget needs --spend, what acting on one row takes from it",
            _ => "--budget must be a finite amount, 0 or more",
        };
        Err(Error::usage(problem))
    }

    /// The index of the capped action, which is given by name or by index.
    pub(super) fn action(&self, schema: &Schema) -> Result<u16> {
        self.act.as_deref().map_or(Ok(1), |act| {
            action_named(schema, act).map_err(|problem| Error::usage(format!("--act: {problem}")))
        })
    }
}

/// The index of an action that a user has named, or what is wrong with the name.
pub(super) fn action_named(schema: &Schema, name: &str) -> Result<u16, String> {
    let actions = &schema.actions;
    let found = (actions.iter().position(|action| action == name))
        .or_else(|| actions.iter().position(|action| fold(action) == fold(name)))
        .or_else(|| name.parse().ok().filter(|&index| index < actions.len()));
    found.map(|index| index as u16).ok_or_else(|| {
        format!(
            "{} is not one of the model's actions: {}",
            quoted(name),
            printable(&listed(actions))
        )
    })
}

impl Cap<'_> {
    /// The rows of a batch on which the model would take `action`.
    pub(super) fn candidates(&self, scored: &Scored, action: u16) -> Result<Vec<Candidate>> {
        let Scored { batch, actions, .. } = scored;
        let spend = |row: usize| self.spend.map_or(1.0, |_| batch.values[0][row]);
        if let Some(row) = (0..batch.rows.len).find(|&row| spend(row) < 0.0) {
            let (place, spend) = (scored.place(row), spend(row));
            return Err(Error::data(format!("{place}: --spend is {spend}; it must be 0 or more")));
        }
        let candidate = |row| {
            let position = u32::try_from(scored.position(row))
                .map_err(|_| Error::data("a cap can rank at most 4,294,967,296 rows"))?;
            // A forced row takes its share of the cap first.
            let is_forced = batch.rows.forced_by(row).is_some();
            let gain = if is_forced { f32::MAX.into() } else { scored.gain_of(action, row) };
            Ok(Candidate { position, gain, spend: spend(row), weight: batch.rows.weight(row) })
        };
        (0..batch.rows.len).filter(|&row| actions[row] == action).map(candidate).collect()
    }

    /// `weight` is that of all the rows.
    pub(super) fn allocate(&self, ranking: Ranking, action: u16, weight: f64) -> Allocation {
        let limit = if self.is_percent { self.limit * weight / 100.0 } else { self.limit };
        let selection = ranking.select(limit, self.seed);
        Allocation { action, selection, is_budget: self.spend.is_some() }
    }
}

impl Allocation {
    /// Gives the other action to the rows that wanted this one and were not chosen. Returns the
    /// weight of the rows that wanted it, and of those that keep it.
    pub(super) fn apply(&self, scored: &mut Scored) -> [f64; 2] {
        let [mut wanted, mut kept] = [0.0; 2];
        for row in 0..scored.batch.rows.len {
            if scored.actions[row] != self.action {
                continue;
            }
            let weight = scored.batch.rows.weight(row);
            wanted += weight;
            let is_chosen = self.selection.chosen.get(scored.position(row) as usize) == Some(&true);
            if is_chosen || scored.batch.rows.forced_by(row).is_some() {
                kept += weight;
            } else {
                (scored.actions[row], scored.overruled[row]) = (1 - self.action, true);
            }
        }
        [wanted, kept]
    }

    pub(super) fn report(&self, schema: &Schema, [wanted, chosen]: [f64; 2]) -> Capped {
        let action = schema.actions[usize::from(self.action)].clone();
        let Selection { used, tie, .. } = self.selection;
        Capped {
            action,
            wanted,
            chosen,
            spent: self.is_budget.then_some(used),
            tie,
            earnings: None,
            actions: Vec::new(),
        }
    }
}

impl Capped {
    /// What the cap did, in a sentence.
    pub(crate) fn words(&self) -> String {
        let (wanted, action) = (words::rows(self.wanted), printable(&self.action));
        let each = |it: &CappedAction| {
            let [chosen, wanted] = [it.chosen, it.wanted].map(words::amount);
            format!("`{}` goes to {chosen} rows ({wanted} with no limit)", printable(&it.action))
        };
        let mut text = if !self.actions.is_empty() {
            Vec::from_iter(self.actions.iter().map(each)).join(", ")
        } else if self.chosen < self.wanted {
            let chosen = words::amount(self.chosen);
            format!("`{action}` goes to {chosen} of the {wanted} expected to gain from it")
        } else {
            format!("the cap is not reached: `{action}` is expected to gain on only {wanted}")
        };
        if let Some(spent) = self.spent {
            text += &format!(", for {} of the budget", words::money(spent));
        }
        if let Some(Tie { rows, chosen }) = self.tie {
            let (rows, chosen) = (words::count(rows), words::count(chosen));
            text += &format!("; {rows} rows tie at the cut, and --seed draws {chosen} of them");
        }
        text
    }
}
