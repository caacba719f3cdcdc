//! `predict`, `evaluate` and `compare`, checked against sums worked out from the rows themselves.

mod actions;
mod campaigns;
mod caps;
mod compare;
mod current;
mod customers;
mod drift;
mod evaluate;
mod groups;
#[cfg(unix)]
mod guides;
mod overlap;
mod predict;
mod reasons;
mod statistics;
mod synthetic_campaign;
mod synthetic_loans;
mod wording;
