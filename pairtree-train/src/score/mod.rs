//! Decides on rows through `pairtree-infer`, and measures the decisions.
//!
//! [`predict`], [`evaluate`] and [`compare`] each stream a table through one shared loop, which
//! applies any cap and watches for rows unlike the training rows.

mod cap;
mod compare;
mod curve;
mod decide;
mod drift;
mod evaluate;
mod findings;
mod groups;
mod interval;
mod json;
mod listing;
mod matrix;
mod options;
mod predict;
mod ranking;
mod reasons;
mod scan;
mod scored;
mod sheet;
mod summary;
mod surprises;
mod tally;
mod trail;

pub use cap::Capped;
pub use compare::{Change, Comparison, GroupChange, compare, compare_listing};
pub use curve::CurvePoint;
pub use drift::{Drift, FeatureDrift, Shift, Verdict};
pub use evaluate::{CapEarnings, Evaluation, Group, evaluate, money};
pub use interval::Interval;
pub use listing::inert;
pub use matrix::{MATRIX_TASK, estimate, score_matrix};
pub use options::{CapOptions, MeasureOptions, PredictOptions, ScoreOptions};
pub use predict::{Predictions, estimates, predict, predict_csv};
pub use ranking::Tie;
pub use sheet::Sheet;
pub use tally::{Cell, Figures, Outcome};
