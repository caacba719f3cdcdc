//! The options of scoring, declared once for the command line and the library.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::core::loose;
use crate::data::costs::CostOptions;
use crate::table::ReadOptions;

/// How rows are read, priced and capped. Label and costs default to the model's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct ScoreOptions {
    /// A limit on one action.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub cap: CapOptions,
    /// How the table is read.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub read: ReadOptions,
    /// Whatever differs from the model's label and costs.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub costs: CostOptions,
}

/// A limit on how often one action is taken.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Caps"))]
#[serde(default)]
pub struct CapOptions {
    /// Act on at most this many rows, those of the greatest expected gain
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", allow_negative_numbers = true))]
    pub top: Option<u64>,
    /// Spend at most this much, on the rows of the greatest expected gain for the money
    #[cfg_attr(feature = "cli", arg(long, value_name = "MONEY", allow_negative_numbers = true))]
    pub budget: Option<f64>,
    /// What acting on a row takes from the budget: a number, a column or a formula
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub spend: Option<String>,
    /// The action that is capped (default: the second)
    #[cfg_attr(feature = "cli", arg(long, value_name = "ACTION", allow_negative_numbers = true))]
    #[serde(deserialize_with = "loose::text")]
    pub act: Option<String>,
    /// Seeds the draw among rows that tie at the cap
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t))]
    pub seed: u64,
}

/// The options of [`predict`](super::predict).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct PredictOptions {
    /// Add the expected saving of the second action, and a per-row model's probability
    #[cfg_attr(feature = "cli", arg(long))]
    pub score: bool,
    /// Add the number of the row's leaf, as `show` gives it; for an ensemble, one for each tree
    #[cfg_attr(feature = "cli", arg(long))]
    pub leaf: bool,
    /// Add up to four features that pushed the row towards its action, the strongest first
    #[cfg_attr(feature = "cli", arg(long))]
    pub reasons: bool,
    /// Give reasons in your own words, from a CSV with columns feature, wording and maybe action
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub wording: Option<PathBuf>,
    /// Fail on unseen levels, new blanks, constant features and rows outside training's --where
    #[cfg_attr(feature = "cli", arg(long))]
    pub strict: bool,
    /// How rows are read, priced and capped.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub scoring: ScoreOptions,
}

/// The options of [`evaluate`](super::evaluate) and [`compare`](super::compare).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct MeasureOptions {
    /// Give the figures for each value of this column, too
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL"))]
    #[serde(deserialize_with = "loose::text")]
    pub by: Option<String>,
    /// Take only the rows that training held out of this file
    #[cfg_attr(feature = "cli", arg(long))]
    pub holdout: bool,
    /// How rows are read, priced and capped.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub scoring: ScoreOptions,
}

impl ScoreOptions {
    /// The files that these options read, which no output may replace.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.costs.case.test_costs.as_deref().into_iter()
    }
}
