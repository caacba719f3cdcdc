//! The table of rules: a tree's leaves, or an ensemble's strongest rules.

use askama::Template;

use super::drawing::tone;
use crate::core::{Ensemble, Schema, words};
use crate::export::listing::{self, Listed};
use crate::model::rules::Detail;

#[derive(Debug, Template)]
#[template(path = "rules.html")]
pub(super) struct Rules {
    rules: Vec<Listed>,
    numbered_by: &'static str,
}

impl Rules {
    pub(super) fn new(schema: &Schema, ensemble: &Ensemble) -> Self {
        let (rules, numbered_by) = match &ensemble.trees[..] {
            [tree] => (listing::of_leaves(schema, ensemble, tree, Detail::Short), "Leaf"),
            _ => (listing::strongest(schema, ensemble), "Rank"),
        };
        Self { rules, numbered_by }
    }
}
