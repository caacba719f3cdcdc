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
mod groups;
mod input;
mod interval;
mod listing;
mod matrix;
mod options;
mod path;
mod predict;
mod ranking;
mod reasons;
mod scan;
mod scored;
mod totals;

pub use cap::{CapEarnings, Capped};
pub use compare::{Change, Compared, Comparison, SwapSet, compare, compare_listing};
pub use curve::CurvePoint;
pub use drift::{Drift, FeatureDrift, Shift, Verdict};
pub use evaluate::{Evaluation, evaluate};
pub use groups::Group;
pub use interval::Interval;
pub use matrix::{MATRIX_TASK, estimate, score_matrix};
pub use options::{CapOptions, MeasureOptions, PredictOptions, ScoreOptions};
pub use predict::{Predictions, estimates, predict, predict_csv};
pub use ranking::Tie;
pub use totals::{ConfusionCell, Figures};
pub(crate) use {evaluate::money, listing::inert};
