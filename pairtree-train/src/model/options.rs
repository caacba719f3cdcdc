//! The options that made a model.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::data::DataOptions;
use crate::diagnose::DiagnoseOptions;
use crate::learn::LearnOptions;
use crate::{Error, Result};

/// Every option of training. As JSON or TOML they form one flat object, keyed by the long flags.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct TrainOptions {
    /// Keep this model's columns, levels, actions and limits, so that its firmware takes the new one
    #[cfg_attr(feature = "cli", arg(long, value_name = "OLD_MODEL"))]
    pub schema: Option<PathBuf>,
    /// How rows come from the table.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub data: DataOptions,
    /// How the model is learned.
    #[serde(flatten)]
    #[cfg_attr(feature = "cli", command(flatten))]
    pub learn: LearnOptions,
}

/// The command that made a model, with the options that it was given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Options {
    /// The file does not say.
    #[default]
    Unknown,
    /// `train`.
    Train(Box<TrainOptions>),
    /// `diagnose`.
    Diagnose(Box<DiagnoseOptions>),
}

impl Options {
    /// The options of learning; the defaults, unless `train` made the model.
    pub fn learn(&self) -> LearnOptions {
        if let Self::Train(options) = self { options.learn.clone() } else { Default::default() }
    }

    /// One flat object, keyed by the long flags. It fails on a path that is not Unicode.
    pub fn flags(&self) -> Result<Map<String, Value>> {
        let flags = match self {
            Self::Unknown => return Ok(Map::new()),
            Self::Train(options) => serde_json::to_value(options),
            Self::Diagnose(options) => serde_json::to_value(options),
        };
        (flags.and_then(serde_json::from_value))
            .map_err(|cause| Error::usage(format!("cannot store the options: {cause}")))
    }
}
