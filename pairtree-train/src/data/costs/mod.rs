//! What each decision costs on each row.

mod leakage;
mod named;
mod options;
mod preset;
mod prices;
mod pricing;
mod rule;

pub use options::{CampaignOptions, CaseOptions, CostOptions, Preset};

pub(crate) use leakage::predicts_alone;
pub(crate) use named::{check_actions, named_formulas, not_an_action};
pub(crate) use preset::Filled;
pub(crate) use prices::{PriceList, Prices};
pub(crate) use pricing::{Amounts, Pricing, Unpriced};
pub(crate) use rule::Costs;
