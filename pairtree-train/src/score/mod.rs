//! Decides on rows through `pairtree-infer`, and measures the decisions.

use serde::{Deserialize, Serialize};

use crate::Model;
use crate::data::{Dataset, Rows};
use crate::model::{Blob, Money};

/// The training data's distributions, from which drift is measured.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {}

impl Profile {
    /// Profiles the training rows and their scores.
    pub fn of(_data: &Dataset, _blob: &Blob) -> Self {
        Self {}
    }
}

/// What a model's decisions cost on rows with known costs, tests included.
pub fn money(_model: &Model, _rows: &Rows) -> Money {
    todo!()
}
