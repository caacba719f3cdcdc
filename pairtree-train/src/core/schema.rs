//! What a model reads and what it can answer.

use serde::{Deserialize, Serialize};

use super::Policy;

/// The value of a nominal feature whose level is not in the schema.
pub const UNSEEN_LEVEL: f32 = pairtree_infer::UNSEEN;

/// The features and actions that a model and its caller agree on.
///
/// Every feature travels as an `f32`: a number as itself, a level as its index in
/// [`Kind::Nominal`] or else [`UNSEEN_LEVEL`], and a blank as NaN.
#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    /// Every column offered to the learner, in order, whether or not the model uses it.
    pub features: Vec<Feature>,
    /// The actions' names, by index.
    pub actions: Vec<String>,
    /// Where the costs enter.
    pub decide: Decide,
    /// What else a device needs to decide from a raw row.
    pub policy: Policy,
}

impl Schema {
    /// The values of a device's row: the features, and then the inputs of formulas.
    pub fn row(&self) -> impl Iterator<Item = &Feature> {
        self.features.iter().chain(&self.policy.inputs)
    }
}

/// One input of a model.
#[derive(Debug, Clone, PartialEq)]
pub struct Feature {
    /// The column's name.
    pub name: String,
    /// How its cells are read.
    pub kind: Kind,
}

/// How a feature's cells are read.
#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// Finite numbers.
    Numeric,
    /// Levels without an order, coded by first appearance so that renaming them changes nothing.
    Nominal(Vec<String>),
}

/// Where the costs enter a decision.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Decide {
    /// The model holds the action.
    #[default]
    Fixed,
    /// The model holds a probability, and each row's costs pick the action.
    PerRow,
}
