//! Learns trees from rows.

use serde::{Deserialize, Serialize};

/// Every option that says how a model is learned.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
pub struct LearnOptions {}
