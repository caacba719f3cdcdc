//! The learners against their definitions, on seeded random tables.

mod boosting;
mod ensembles;
mod exact;
mod naive;
mod policy;
mod pruning;
pub(super) mod tables;
mod thesis;
mod tuning;
