//! The main job: from a table and options to a model.

use serde::{Deserialize, Serialize};

use crate::data::{DataOptions, Dataset};
use crate::learn::LearnOptions;
use crate::progress::Progress;
use crate::table::Source;
use crate::{Model, Result};

/// Every option of training. As JSON or TOML they form one flat object, keyed by the long flags.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct TrainOptions {
    /// How rows come from the table.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub data: DataOptions,
    /// How the model is learned.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub learn: LearnOptions,
}

/// A model, and what came to light while training it.
#[derive(Debug, Clone)]
pub struct Trained {
    /// The model.
    pub model: Model,
    /// What the user should know, a sentence each.
    pub notices: Vec<String>,
}

/// Reads a table and learns a model from it.
pub fn train(
    source: Source<'_>,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<Trained> {
    let _data = Dataset::load(source, &options.data, Default::default(), progress)?;
    todo!()
}
