//! Which rows are kept out of training, by a rule that scoring can apply again.

use super::{Field, HoldoutOptions};
use crate::core::mix;
use crate::core::text::fold;
use crate::core::words::percent;
use crate::table::Block;
use crate::{Error, Result};

/// The rule that picked the rows held out.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Holdout {
    /// Rows whose position, or whose group, draws a number below a bound.
    Random { share: f64, seed: u64, below: u64 },
    /// Rows from a position on.
    Last { share: f64, from: u64 },
    /// Rows where a formula holds.
    Where(String),
}

impl HoldoutOptions {
    /// The rule asked for, with its bound yet to be [set](Holdout::split).
    pub(super) fn rule(&self, seed: u64) -> Result<Option<Holdout>> {
        let share = |option: &str, share: f64| {
            let message =
                format!("{option} is {share}, but it must be above 0 and below 1, such as 0.2");
            if share > 0.0 && share < 1.0 { Ok(share) } else { Err(Error::usage(message)) }
        };
        Ok(Some(match (self.holdout, self.holdout_last, &self.holdout_where) {
            (None, None, None) => return Ok(None),
            (Some(given), None, None) => {
                Holdout::Random { share: share("--holdout", given)?, seed, below: 0 }
            }
            (None, Some(given), None) => {
                Holdout::Last { share: share("--holdout-last", given)?, from: 0 }
            }
            (None, None, Some(formula)) => Holdout::Where(formula.clone()),
            _ => {
                return Err(Error::usage(
                    "give only one of --holdout, --holdout-last and --holdout-where",
                ));
            }
        }))
    }
}

impl Holdout {
    /// Sets the bound so that the share is held out, as nearly as groups allow, and applies it.
    /// A row's key is its position or its group, or else whether the formula holds on it.
    pub(super) fn split(&mut self, keys: &[u64]) -> Result<Vec<bool>> {
        let rows = keys.len();
        let held = |share: f64| ((share * rows as f64).round() as usize).max(1).min(rows - 1);
        match self {
            Self::Random { share, seed, below } => {
                let mut draws: Vec<u64> = keys.iter().map(|&key| draw(*seed, key)).collect();
                let (lower, &mut bound, _) = draws.select_nth_unstable(held(*share));
                // A first group that is larger than the share is held out whole.
                *below = bound.saturating_add(lower.iter().all(|&lower| lower == bound).into());
            }
            Self::Last { share, from } => *from = keys[rows - held(*share).max(1)],
            Self::Where(_) => {}
        }
        let held = self.holds(keys);
        let problem = match (held.contains(&true), held.contains(&false)) {
            (true, true) => return Ok(held),
            (true, false) => "leaves none to train on",
            (false, _) => "holds out no row at all",
        };
        Err(Error::data(format!("holding out {} {problem}", self.describe())))
    }

    /// Whether each row is held out.
    pub(super) fn holds(&self, keys: &[u64]) -> Vec<bool> {
        let holds = |&key: &u64| match *self {
            Self::Random { seed, below, .. } => draw(seed, key) < below,
            Self::Last { from, .. } => key >= from,
            Self::Where(_) => key == 1,
        };
        keys.iter().map(holds).collect()
    }

    pub(super) fn formula(&self) -> Option<&str> {
        if let Self::Where(formula) = self { Some(formula) } else { None }
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Random { share, .. } => format!("a random {} of the rows", percent(*share)),
            Self::Last { share, .. } => format!("the last {} of the rows", percent(*share)),
            Self::Where(formula) => format!("the rows where {formula}"),
        }
    }
}

fn draw(seed: u64, key: u64) -> u64 {
    mix(mix(seed) ^ key)
}

/// Each row's position in the whole table.
pub(super) fn positions(block: &Block<'_>, rows: &[u32]) -> Vec<u64> {
    rows.iter().map(|&row| block.first_row + u64::from(row)).collect()
}

/// A number for each row's group. A row with a blank is a group by itself.
pub(super) fn group_keys(field: &Field, block: &Block<'_>, rows: &[u32]) -> Vec<u64> {
    let keys = field.texts(block, rows).map(|text| {
        let folded = fold(text);
        (!field.is_blank(&folded))
            .then(|| folded.bytes().fold(0, |key, byte| mix(key ^ u64::from(byte))))
    });
    keys.into_iter()
        .zip(positions(block, rows))
        .map(|(key, position)| key.unwrap_or(position))
        .collect()
}
