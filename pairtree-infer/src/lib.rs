//! Loads a PairTree model and decides with it.
#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(
    not(test),
    warn(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)
)]

#[cfg(feature = "batch")]
pub mod batch;
mod check;
mod costs;
mod error;
mod features;
pub mod format;
mod model;
mod owned;
mod reasons;
pub mod slot;
mod trees;

pub use costs::{Cut, Stakes};
pub use error::{Error, Part};
pub use features::{BLANK, Features, Lazy, UNSEEN};
pub use model::{Aligned, ModelRef};
pub use owned::Model;
pub use reasons::{MAX_REASONS, Reason, Reasons};
