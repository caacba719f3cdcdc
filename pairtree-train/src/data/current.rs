//! Today's action on each row, as `--current` gives it.

use std::sync::Arc;

use super::{Columns, Field, Formula, Usage};
use crate::core::levels::value_key;
use crate::core::text::{fold, listed, quoted};
use crate::table::Block;
use crate::{Error, Result};

const OPTION: &str = "--current";

pub(super) enum CurrentAction {
    /// The actions' names, or their numbers.
    Column(Arc<Field>),
    /// True for action 1.
    Condition(Formula),
}

impl CurrentAction {
    pub fn bind(text: &str, columns: &Columns) -> Result<Self> {
        if columns.header.has(text) {
            return columns.field(text, OPTION, Usage::Text).map(Self::Column);
        }
        Formula::parse(text, OPTION, columns).map(Self::Condition)
    }

    /// The index of each row's action, or `None` for a blank.
    pub fn read(
        &self,
        block: &Block<'_>,
        rows: &[u32],
        actions: &[String],
    ) -> Result<Vec<Option<u16>>> {
        let field = match self {
            Self::Column(field) => field,
            Self::Condition(formula) => {
                let index = |value: f64| {
                    let is_action =
                        value.fract() == 0.0 && (0.0..actions.len() as f64).contains(&value);
                    is_action.then_some(Some(value as u16)).ok_or_else(|| {
                        Error::usage(format!(
                            "{OPTION} comes to {value}, which is no action; give a condition, such as 'score < 600'"
                        ))
                    })
                };
                return formula.amounts(block, rows)?.into_iter().map(index).collect();
            }
        };
        let action = |text: &str| {
            let folded = fold(text);
            let number = || match &*folded {
                "no" | "yes" => Some(usize::from(folded == "yes")).filter(|_| actions.len() == 2),
                _ => value_key(&folded)?.parse().ok().filter(|&at| at < actions.len()),
            };
            match actions.iter().position(|name| fold(name) == folded).or_else(number) {
                Some(at) => Some(Some(at as u16)),
                None => field.is_blank(&folded).then_some(None),
            }
        };
        let known = |(action, &row): (Option<_>, &u32)| {
            action.ok_or_else(|| {
                let problem = format!(
                    "{} is not one of the model's actions ({}); correct it, or give {OPTION} a \
                     condition that is true for the second action",
                    quoted(&field.text(block, row)),
                    listed(actions)
                );
                field.error(block, row, &problem)
            })
        };
        field.texts(block, rows).map(action).into_iter().zip(rows).map(known).collect()
    }
}
