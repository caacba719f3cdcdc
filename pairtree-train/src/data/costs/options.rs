//! The options that say what a row's outcome is and what it is worth.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::core::loose;

/// What each row is, with or without costs: its label, its weight and the price of its tests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Label and costs"))]
#[serde(default, rename_all = "kebab-case")]
pub struct CaseOptions {
    /// The column that holds the outcome
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL"))]
    #[serde(deserialize_with = "loose::text")]
    pub label: Option<String>,
    /// The column that says how many rows each row stands for
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL"))]
    #[serde(deserialize_with = "loose::text")]
    pub weight: Option<String>,
    /// A CSV with columns test and cost: what reading each feature costs
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub test_costs: Option<PathBuf>,
}

/// What each decision costs. Every `F` is a number, a column or a formula.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Label and costs"))]
#[serde(default, rename_all = "kebab-case")]
pub struct CostOptions {
    /// The label, the weight and the test prices.
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub case: CaseOptions,
    /// The label's value that calls for action 1 (default: 1, true or yes)
    #[cfg_attr(feature = "cli", arg(long, value_name = "VALUE", allow_negative_numbers = true))]
    #[serde(deserialize_with = "loose::text")]
    pub positive: Option<String>,
    /// What action 1 costs on a negative row: a number, a column or a formula
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub cost_fp: Option<String>,
    /// What action 0 costs on a positive row, as in '0.75 * amount'
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub cost_fn: Option<String>,
    /// What action 1 costs on a positive row; a profit is negative (default: 0)
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub cost_tp: Option<String>,
    /// What action 0 costs on a negative row (default: 0)
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub cost_tn: Option<String>,
    /// What action 0 costs on the row, in place of a label and the four costs above
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub cost0: Option<String>,
    /// What action 1 costs on the row
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub cost1: Option<String>,
    /// What a named action cost on the row, in place of a label. Give it for each of up to 32 actions
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=F"))]
    #[serde(deserialize_with = "loose::list")]
    pub action_cost: Vec<String>,
    /// What one of --actions costs on a negative row (default: 0). Repeatable
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=F"))]
    #[serde(deserialize_with = "loose::list")]
    pub cost_if_negative: Vec<String>,
    /// What one of --actions costs on a positive row (default: 0). Repeatable
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=F"))]
    #[serde(deserialize_with = "loose::list")]
    pub cost_if_positive: Vec<String>,
    /// Build the costs from columns and rates, given with --cost-param
    #[cfg_attr(feature = "cli", arg(long, value_name = "PRESET"))]
    pub costs: Option<Preset>,
    /// A parameter of the preset, as in income=MonthlyIncome or rate=0.0479. Repeatable
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=F"))]
    #[serde(deserialize_with = "loose::list")]
    pub cost_param: Vec<String>,
    /// A campaign, in place of a label and costs.
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub campaign: CampaignOptions,
}

/// A campaign in which each row got an arm at random. The arms are the actions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Campaigns"))]
#[serde(default, rename_all = "kebab-case")]
pub struct CampaignOptions {
    /// The column that holds the arm that each row was given at random
    #[cfg_attr(feature = "cli", arg(long, value_name = "COL"))]
    #[serde(deserialize_with = "loose::text")]
    pub treatment: Option<String>,
    /// The arm that was left alone
    #[cfg_attr(feature = "cli", arg(long, value_name = "VALUE", allow_negative_numbers = true))]
    #[serde(deserialize_with = "loose::text")]
    pub control: Option<String>,
    /// The money that the row then brought, as in '0.3 * spend'
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub outcome: Option<String>,
    /// What an arm costs a row, as in mail=0.6. Repeatable
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=F"))]
    #[serde(deserialize_with = "loose::list")]
    pub treatment_cost: Vec<String>,
    /// The chance that the row had of the arm that it got, if that varied from row to row
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_hyphen_values = true))]
    #[serde(deserialize_with = "loose::text")]
    pub propensity: Option<String>,
}

/// A ready-made set of cost formulas.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// Loans; action 1 declines. Needs rate, funding, and income or amount. Takes debt-ratio, cap,
    /// multiple, months, lgd, default-rate and mean-line
    Credit,
    /// Offers; action 1 makes contact. Needs balance and rate. Takes share and contact
    Marketing,
}
