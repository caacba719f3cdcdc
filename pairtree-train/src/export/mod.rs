//! A model in other forms.

mod campaign;
pub mod device;
mod dot;
mod json;
pub(crate) mod layout;
mod points;
pub(crate) mod results;
pub(crate) mod rules;
pub mod sql;
pub(crate) mod summary;
mod text;
mod validation;

pub use crate::model::rules::Detail;
pub use dot::dot;
pub use json::{json, training_json};
pub use points::points;
pub use text::{text, training_summary};

use crate::core::{Feature, Kind};

/// A feature's levels, by code; none if it is numeric.
pub(crate) fn levels_of(feature: &Feature) -> &[String] {
    match &feature.kind {
        Kind::Nominal(levels) => levels,
        Kind::Numeric => &[],
    }
}
