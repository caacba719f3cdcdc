//! Formulas over a row's cells: their syntax, and the parser.

mod expr;
mod parse;
mod tokens;

pub use expr::{Comparison, Expr, Operator};

pub(crate) use parse::names_in;
pub(crate) use tokens::{as_formula, spell_column};
