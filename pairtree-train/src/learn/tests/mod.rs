//! The learners against their definitions, on seeded random tables.

mod ensembles;
mod exact;
mod naive;
mod pruning;
mod tables;
mod thesis;
mod tuning;
