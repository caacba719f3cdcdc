//! Formulas over a row's cells: parsed from text, bound to columns, and worked a block at a time.

mod eval;
mod expr;
mod parse;
mod tokens;

pub use expr::{Comparison, Expr, Operator};

pub(crate) use eval::Formula;
pub(crate) use parse::names_in;
pub(crate) use tokens::{as_formula, spell_column};
