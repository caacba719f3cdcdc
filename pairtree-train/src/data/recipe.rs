//! What a model remembers of how its rows were made.

use serde::{Deserialize, Serialize};

/// All that scoring needs to take rows, labels and costs from a table as training did.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The training file's name, without its folder; empty for columns in memory.
    pub file: String,
    /// The columns that are not features, with why.
    pub left_out: Vec<super::LeftOut>,
    /// The `--where` formula of training.
    pub filter: Option<String>,
    /// The column of weights.
    pub weight: Option<String>,
    /// The column that groups rows.
    pub group: Option<String>,
    /// Each priced feature with the formula of its price; `None` if tests are free.
    pub prices: Option<Vec<(String, String)>>,
    /// The SHA-256 of the training file's text, in hex; `None` for columns in memory.
    pub hash: Option<String>,
}

impl Recipe {
    /// The label and the costs as names and formulas, for people to read.
    pub fn describe_costs(&self) -> Vec<(String, String)> {
        todo!()
    }

    /// The formulas of fp, fn, tp and tn, presets expanded; `None` without a cost matrix.
    pub fn cost_matrix(&self) -> crate::Result<Option<[crate::formula::Expr; 4]>> {
        todo!()
    }

    /// How rows were held out, in words, if any were.
    pub fn describe_holdout(&self) -> Option<String> {
        todo!()
    }

    /// The `--missing` codes of a column.
    pub fn missing_codes(&self, _column: &str) -> Vec<&str> {
        todo!()
    }

    /// The training file's other spellings of a level, which differ from the schema's only in
    /// case, spacing or Unicode form. With no level, its spellings of a blank.
    pub fn spellings(&self, _feature: usize, _level: Option<usize>) -> Vec<&str> {
        todo!()
    }
}
