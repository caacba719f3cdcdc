//! `predict`, `evaluate` and `compare`, checked against sums worked out from the rows themselves.

mod caps;
mod compare;
mod customers;
mod drift;
mod evaluate;
#[cfg(unix)]
mod guides;
mod predict;
mod reasons;
mod synthetic_loans;
