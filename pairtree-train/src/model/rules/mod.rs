//! The tests on the way to a leaf, merged into one condition a feature and put in words.

mod condition;
mod phrase;
#[cfg(test)]
pub(crate) mod tests;
mod walk;

pub use condition::{Condition, Path};
pub use phrase::{Detail, Phrase, bound, decimal, printable};
pub use walk::{Branch, branches, leaf_numbers, leaves};
