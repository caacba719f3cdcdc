//! Formulas over a row's cells: their syntax, and the parser.

mod compile;
mod expr;
mod parse;
mod tokens;

pub use expr::{Comparison, Expr, Operator};

#[cfg(test)]
pub(crate) use compile::compile_numbered;
pub(crate) use compile::{Places, compile, difference};
pub(crate) use parse::{COMPARISONS, names_in};
pub(crate) use tokens::{as_formula, spell_column};
