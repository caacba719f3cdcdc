//! The options of scoring, declared once for the command line and the library.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    /// Act on at most this many rows, or this share such as 20%: those of the greatest expected gain
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", allow_negative_numbers = true))]
    pub top: Option<Top>,
    /// Spend at most this much, on the rows of the greatest expected gain for the money
    #[cfg_attr(feature = "cli", arg(long, value_name = "MONEY", allow_negative_numbers = true))]
    pub budget: Option<f64>,
    /// What acting on a row takes from the budget: a number, a column or a formula
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub spend: Option<String>,
    /// What a named action takes from the budget (default in a campaign: its cost). Repeatable
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=F"))]
    #[serde(rename = "action-spend", deserialize_with = "loose::list")]
    pub action_spend: Vec<String>,
    /// Give a named action to at most this many rows. Repeatable
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=N"))]
    #[serde(deserialize_with = "loose::list")]
    pub cap: Vec<String>,
    /// The action that --top or --spend is about (default: all but the first)
    #[cfg_attr(feature = "cli", arg(long, value_name = "ACTION", allow_negative_numbers = true))]
    #[serde(deserialize_with = "loose::text")]
    pub act: Option<String>,
    /// Seeds the draw among rows that tie at the cap
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t))]
    pub seed: u64,
}

/// How many rows a cap allows. As text it is `2000` or `20%`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub enum Top {
    /// So many rows.
    Rows(u64),
    /// This percentage of the rows that are decided on.
    Percent(f64),
}

impl FromStr for Top {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let top = match text.trim().strip_suffix('%') {
            Some(percent) => percent
                .trim()
                .parse()
                .ok()
                .filter(|it| (0.0..=100.0).contains(it))
                .map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Rows),
        };
        top.ok_or("expected a whole number of rows, or a share from 0% to 100%")
    }
}

impl TryFrom<Value> for Top {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<Top> for Value {
    fn from(top: Top) -> Self {
        match top {
            Top::Rows(rows) => rows.into(),
            Top::Percent(percent) => format!("{percent}%").into(),
        }
    }
}

/// The options of [`predict`](super::predict).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct PredictOptions {
    /// Add the expected saving of each action over the first, and a per-row model's probability
    #[cfg_attr(feature = "cli", arg(long))]
    pub score: bool,
    /// Add the number of the row's leaf, as `show` gives it; for an ensemble, one for each tree
    #[cfg_attr(feature = "cli", arg(long))]
    pub leaf: bool,
    /// Add up to four features that pushed the row towards its action, the strongest first
    #[cfg_attr(feature = "cli", arg(long))]
    pub reasons: bool,
    /// Give reasons in your own words, from a CSV with columns feature, wording, when and action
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
    /// Give the figures for each value of this column, too. Many numbers go in bands, and many dates
    /// in periods; to choose, write COL=25,40,60 or COL=each, bands, month, quarter or year
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL"))]
    #[serde(deserialize_with = "loose::text")]
    pub by: Option<String>,
    /// The action whose rates the groups' adverse-impact ratios compare (default: approve, or the first)
    #[cfg_attr(feature = "cli", arg(long, value_name = "ACTION", allow_negative_numbers = true))]
    #[serde(deserialize_with = "loose::text")]
    pub favourable: Option<String>,
    /// Today's action, to measure against: a column of action names, or a condition that is true for
    /// the second action, such as 'bureau_score < 600'
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub current: Option<String>,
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
