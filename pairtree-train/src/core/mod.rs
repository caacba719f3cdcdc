//! Plain types that every layer shares: the schema, rows, trees, the blob and errors.

pub mod blob;
pub mod date;
mod ensemble;
mod error;
mod header;
pub mod limits;
pub mod loose;
mod money;
pub mod number;
pub mod output;
pub mod progress;
mod read_rules;
mod record;
mod rows;
pub mod schema;
pub mod text;
mod threshold;
mod tree;
mod trial;
pub mod words;

pub use blob::{Blob, Parts};
pub use ensemble::{Ensemble, Scale, logit, sigmoid};
pub use error::{Error, ErrorKind, Place, Position, Result, spell_settings};
pub use header::{Header, find_columns};
pub use money::{CostSums, Money, cheapest};
pub use progress::{Progress, Silent};
pub use read_rules::{ColumnRule, ReadRules};
pub use record::{Axis, Grid, Training, Tuned};
pub use rows::{Price, Rows, Stakes, content_keys, mix, number_groups, select};
pub use schema::{Decide, Feature, Kind, Schema, UNSEEN_LEVEL};
pub use threshold::between;
pub use tree::{Node, Rule, Split, Test, Totals, Tree};
pub(crate) use trial::ArmSums;
pub use trial::Trial;
