//! The options of the SQL export.

use std::path::PathBuf;

use serde::Deserialize;

use super::Dialect;
use crate::{Error, Result};

/// What the SQL gives, and for which engine.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "SQL"))]
#[serde(default, deny_unknown_fields)]
pub struct SqlOptions {
    /// The engine that will run the SQL (default: portable)
    #[cfg_attr(feature = "cli", arg(long))]
    pub dialect: Option<Dialect>,
    /// Write a whole SELECT from this table, given in SQL, and not one expression
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub table: Option<String>,
    /// Make that SELECT a view of this name
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub view: Option<String>,
    /// Columns of the table for that SELECT to pass on
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLS"))]
    pub keep: Vec<String>,
    /// The table's names were written without quotes, so PostgreSQL or Snowflake changed their case
    #[cfg_attr(feature = "cli", arg(long))]
    pub unquoted: bool,
    /// Give the expected saving of the second action, or a per-row model's probability
    #[cfg_attr(feature = "cli", arg(long))]
    pub score: bool,
    /// Give a per-row model's probability of the positive label
    #[cfg_attr(feature = "cli", arg(long))]
    pub probability: bool,
    /// Give a scorecard's points
    #[cfg_attr(feature = "cli", arg(long))]
    pub points: bool,
    /// Give the number of the row's leaf, as `show` gives it; for an ensemble, one for each tree
    #[cfg_attr(feature = "cli", arg(long))]
    pub leaf: bool,
    /// Give the reasons of `predict --reasons`. The command shares this flag with a device's blob.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub reasons: bool,
    /// Give reasons in your own words, from the CSV that `predict --wording` takes
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub wording: Option<PathBuf>,
}

impl SqlOptions {
    pub(super) fn explains(&self) -> bool {
        self.reasons || self.wording.is_some()
    }

    pub(super) fn check(&self) -> Result<()> {
        let results = [self.score, self.probability, self.points, self.leaf, self.explains()];
        Err(Error::usage(match self.table {
            None if self.view.is_some() || !self.keep.is_empty() => {
                "--view and --keep need --table"
            }
            None if results.iter().filter(|&&it| it).count() > 1 => {
                "an expression gives one value; add --table for a SELECT that gives several"
            }
            _ => return Ok(()),
        }))
    }
}
