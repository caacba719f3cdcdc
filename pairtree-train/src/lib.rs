//! Learns cost-sensitive decision trees and writes them as compact models.
//!
//! [`train`] takes a table and [`TrainOptions`], whose fields are the flags of `pairtree train`.
//! From columns in memory:
//!
//! ```
//! use pairtree_train::table::{Column, Source, Table};
//! use pairtree_train::{TrainOptions, progress::Silent, score, train};
//!
//! let loans = Table::new()
//!     .with("debt", Column::f32([0.2, 0.9, 0.3, 0.8].repeat(50)))
//!     .with("amount", Column::f64([900.0, 900.0, 200.0, 200.0].repeat(50)))
//!     .with("defaulted", Column::text(["no", "yes"].repeat(100)));
//! let mut options = TrainOptions::default();
//! options.data.costs.case.label = Some("defaulted".into());
//! options.data.costs.cost_fp = Some("0.1 * amount".into());
//! options.data.costs.cost_fn = Some("0.75 * amount".into());
//! let model = train(Source::Memory(&loans), &options, &Silent)?.model;
//!
//! let applicants = Table::new().with("debt", Column::f32(vec![0.1, 0.95]));
//! let decided = score::predict(&model, Source::Memory(&applicants), &Default::default(), &Silent)?;
//! assert_eq!(decided.actions, [0, 1]);
//! # Ok::<(), pairtree_train::Error>(())
//! ```
//!
//! [`Model::save`] writes the model file, and [`Model::blob`] holds the bytes that a device loads
//! with [`pairtree_infer`]. The default features, `cli` and `mimalloc`, add only the command and its
//! allocator.

#[cfg(feature = "cli")]
pub mod cli;
mod core;
pub mod data;
pub mod diagnose;
pub mod export;
pub mod formula;
mod job;
pub mod learn;
pub mod model;
pub mod report;
pub mod score;
pub mod table;

pub use crate::core::{
    Error, ErrorKind, Place, Position, Result, output, progress, schema, spell_settings,
};
pub use job::{Trained, TrainingSet, train};
pub use model::{Model, TrainOptions};
