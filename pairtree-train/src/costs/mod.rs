//! What each decision costs on each row.

mod options;

pub use options::{CaseOptions, CostOptions, Preset};
