//! A model in other forms.

pub mod device;
mod dot;
mod json;
pub(crate) mod outcome;
pub use crate::rules;
pub mod sql;
pub(crate) mod strongest;
pub(crate) mod summary;
mod text;
pub(crate) mod trained;

pub use dot::dot;
pub use json::json;
pub use text::text;
pub use trained::training_summary;

use crate::schema::{Feature, Kind};

/// The names of some of a nominal feature's levels.
pub(crate) fn level_names<'a>(
    feature: &'a Feature,
    codes: &'a [u16],
) -> impl Iterator<Item = &'a str> {
    let levels = match &feature.kind {
        Kind::Nominal(levels) => levels.as_slice(),
        Kind::Numeric => &[],
    };
    codes.iter().filter_map(|&code| levels.get(usize::from(code))).map(String::as_str)
}
