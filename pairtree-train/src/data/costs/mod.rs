//! What each decision costs on each row.

mod giveaway;
mod options;
mod preset;
mod prices;
mod pricing;
mod rule;

pub use options::{CaseOptions, CostOptions, Preset};

pub(crate) use preset::Filled;
pub(crate) use prices::{PriceList, Prices};
pub(crate) use pricing::{Amounts, Outside, Pricing};
pub(crate) use rule::Costs;
