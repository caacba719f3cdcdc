//! Learns cost-sensitive decision trees and writes them as compact models.

#[cfg(feature = "cli")]
pub mod cli;
pub mod costs;
pub mod data;
pub mod diagnose;
mod error;
pub mod export;
pub mod formula;
mod job;
pub mod learn;
pub mod model;
pub mod output;
pub mod progress;
pub mod report;
pub mod rules;
pub mod schema;
pub mod score;
pub mod table;
pub mod words;

pub use error::{Error, ErrorKind, Result};
pub use job::{TrainOptions, Trained, train};
pub use model::Model;
