//! Formulas over a row's cells.

mod expr;

pub use expr::{Comparison, Expr, Operator};
