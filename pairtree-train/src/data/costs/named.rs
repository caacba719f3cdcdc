//! Costs that are given action by action, as `NAME=F`.

use super::{CostOptions, Costs};
use crate::core::text::{fold, listed, quoted, shell_word};
use crate::core::{Header, limits};
use crate::formula::as_formula;
use crate::{Error, Result};

pub(super) const LABEL_OPTIONS: [&str; 2] = ["--cost-if-negative", "--cost-if-positive"];

/// The names and formulas of a repeated `NAME=F` option.
pub(crate) fn named_formulas(
    items: &[String],
    option: &str,
    header: &Header,
) -> Result<Vec<(String, String)>> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    for item in items {
        let parts = item.split_once('=').map(|(name, text)| (name.trim(), text.trim()));
        let Some((name, text)) = parts.filter(|(name, text)| !name.is_empty() && !text.is_empty())
        else {
            return Err(Error::usage(format!(
                "{option} is {}; give an action's name, = and a value, as in {option} refer=25",
                quoted(item)
            )));
        };
        if pairs.iter().any(|(other, _)| fold(other) == fold(name)) {
            return Err(Error::usage(format!("{option} names {} twice; keep one", quoted(name))));
        }
        pairs.push((name.into(), as_formula(text, header)));
    }
    Ok(pairs)
}

pub(crate) fn not_an_action(option: &str, name: &str, actions: &[String]) -> Error {
    let actions = listed(actions.iter().map(|action| quoted(action)));
    Error::usage(format!(
        "{option} names {}, which is not an action; use one of {actions}",
        quoted(name)
    ))
}

/// Fails unless these can be a model's actions.
pub(crate) fn check_actions(names: &[String], option: &str) -> Result<()> {
    let is_repeated = |(at, name): (usize, &String)| name.is_empty() || names[..at].contains(name);
    if names.len() > limits::ACTIONS {
        Err(Error::usage(format!(
            "{option} gives {} actions, past the limit of {}; give fewer",
            names.len(),
            limits::ACTIONS
        )))
    } else if names.len() < 2 || names.iter().enumerate().any(is_repeated) {
        Err(Error::usage(format!(
            "{option} needs at least two different names, such as approve and decline"
        )))
    } else {
        Ok(())
    }
}

/// For each of `actions`, the formula that an option gives it.
fn by_action(
    items: &[String],
    option: &str,
    header: &Header,
    actions: &[String],
) -> Result<Vec<Option<String>>> {
    let mut formulas = vec![None; actions.len()];
    for (name, formula) in named_formulas(items, option, header)? {
        let exact = actions.iter().position(|action| *action == name);
        let at = exact.or_else(|| actions.iter().position(|action| fold(action) == fold(&name)));
        formulas[at.ok_or_else(|| not_an_action(option, &name, actions))?] = Some(formula);
    }
    Ok(formulas)
}

impl Costs {
    /// With no `actions`, they come in the order in which their costs are given.
    pub(super) fn of_named(
        options: &CostOptions,
        earlier: Option<&Self>,
        header: &Header,
        actions: &[String],
    ) -> Result<Self> {
        const OPTION: &str = "--action-cost";
        if actions.is_empty() {
            let given = named_formulas(&options.action_cost, OPTION, header)?;
            check_actions(&Vec::from_iter(given.iter().map(|(name, _)| name.clone())), OPTION)?;
            return Ok(Self::Named(given));
        }
        let kept = |at: usize| match earlier? {
            Self::Named(formulas) => Some(formulas.get(at)?.1.clone()),
            Self::Actions(formulas) => formulas.get(at).cloned(),
            _ => None,
        };
        let cost = |(at, (name, given)): (usize, (&String, Option<String>))| match given
            .or_else(|| kept(at))
        {
            Some(formula) => Ok((name.clone(), formula)),
            None => Err(Error::usage(format!(
                "the action {} has no cost; add {OPTION} {}, with 0 if it is free",
                quoted(name),
                shell_word(&format!("{name}=F"))
            ))),
        };
        let given = by_action(&options.action_cost, OPTION, header, actions)?;
        actions.iter().zip(given).enumerate().map(cost).collect::<Result<_>>().map(Self::Named)
    }

    pub(super) fn of_labels(
        options: &CostOptions,
        earlier: Option<&Self>,
        header: &Header,
        actions: &[String],
    ) -> Result<Self> {
        if actions.is_empty() {
            return Err(Error::usage(
                "--cost-if-negative and --cost-if-positive need the actions' names, as in --actions approve,refer,decline",
            ));
        }
        let mut costs = match earlier {
            Some(Self::ByLabel(costs)) if costs.len() == actions.len() => costs.clone(),
            _ => actions.iter().map(|name| (name.clone(), ["0"; 2].map(String::from))).collect(),
        };
        for (label, items) in
            [&options.cost_if_negative, &options.cost_if_positive].into_iter().enumerate()
        {
            for ((_, formulas), given) in
                costs.iter_mut().zip(by_action(items, LABEL_OPTIONS[label], header, actions)?)
            {
                formulas[label] = given.unwrap_or(std::mem::take(&mut formulas[label]));
            }
        }
        Ok(Self::ByLabel(costs))
    }
}
