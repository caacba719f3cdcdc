//! A campaign's columns: the arm that each row got, and the money that it then brought.

mod balance;
mod reader;

pub(super) use reader::{TrialReader, TrialValues};

use super::costs::{CampaignOptions, named_formulas};
use super::levels::Dictionary;
use crate::core::levels::value_key;
use crate::core::text::{fold, listed, quoted, shell_word};
use crate::core::words::{counted, percent};
use crate::core::{ArmSums, Header, Rows, Schema, limits};
use crate::formula::{Expr, as_formula};
use crate::{Error, Result};

/// With less chance than this, a few rows would stand for too many.
const LEAST_PROPENSITY: f64 = 0.01;

/// An arm of this many rows is large enough, whatever its share.
const AMPLE_ROWS: usize = 1000;

/// How a campaign is read from a table. Formulas are kept as text.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Campaign {
    /// The column of arms.
    pub treatment: String,
    /// The arms, the control first, each with its cost a row if one was given. Until the training
    /// table has been read, these are only the arms that options name.
    pub arms: Vec<(String, Option<String>)>,
    pub outcome: String,
    pub propensity: Option<String>,
}

/// Whether two spellings name one arm.
fn same_arm(a: &str, b: &str) -> bool {
    let (a, b) = (fold(a), fold(b));
    a == b || value_key(&a).is_some_and(|key| Some(key) == value_key(&b))
}

impl Campaign {
    /// The campaign that options give, or their changes to an `earlier` one. `actions` are those of
    /// a model or of `--actions`, if there are any.
    pub(super) fn new(
        options: &CampaignOptions,
        earlier: Option<&Self>,
        header: &Header,
        actions: &[String],
    ) -> Result<Self> {
        let formula = |text: &Option<String>| text.as_ref().map(|text| as_formula(text, header));
        let control = options.control.as_ref().or(earlier.and(actions.first()));
        let (Some(treatment), Some(control), Some(outcome)) = (
            options.treatment.clone().or(earlier.map(|it| it.treatment.clone())),
            control.filter(|name| !name.trim().is_empty()),
            formula(&options.outcome).or(earlier.map(|it| it.outcome.clone())),
        ) else {
            return Err(Error::usage(
                "a campaign needs --treatment COL, the arm that each row got; --control VALUE, the \
                 arm that was left alone; and --outcome F, the money that the row then brought",
            ));
        };
        if let Some(first) = actions.first().filter(|first| !same_arm(first, control)) {
            return Err(Error::usage(format!(
                "--control is {}, but the first action is {}; the control must be the first action",
                quoted(control),
                quoted(first)
            )));
        }
        let names = if actions.is_empty() { std::slice::from_ref(control) } else { actions };
        let kept = |name: &String| earlier?.arms.iter().find(|arm| arm.0 == *name)?.1.clone();
        let mut arms = Vec::from_iter(names.iter().map(|name| (name.clone(), kept(name))));
        for (name, cost) in named_formulas(&options.treatment_cost, "--treatment-cost", header)? {
            match arms.iter_mut().find(|arm| same_arm(&arm.0, &name)) {
                Some(arm) => arm.1 = Some(cost),
                None if actions.is_empty() => arms.push((name, Some(cost))),
                None => {
                    return Err(super::costs::not_an_action("--treatment-cost", &name, actions));
                }
            }
        }
        let propensity =
            formula(&options.propensity).or(earlier.and_then(|it| it.propensity.clone()));
        Ok(Self { treatment, arms, outcome, propensity })
    }

    pub fn actions(&self) -> Vec<String> {
        self.arms.iter().map(|(name, _)| name.clone()).collect()
    }

    /// The columns without which a table holds no outcomes.
    pub(super) fn columns(&self) -> Vec<String> {
        let outcome = Expr::parse(&self.outcome, "--outcome");
        let read = outcome.iter().flat_map(Expr::columns).map(String::from);
        [self.treatment.clone()].into_iter().chain(read).collect()
    }

    /// Names and values, for people to read.
    pub(super) fn describe(&self) -> Vec<(String, String)> {
        let mut lines = vec![("treatment".into(), self.treatment.clone())];
        lines.extend(self.arms.first().map(|(name, _)| ("control".into(), name.clone())));
        lines.push(("outcome".into(), self.outcome.clone()));
        let cost = |(name, cost): &(String, Option<String>)| {
            Some((format!("treatment-cost {name}"), cost.clone()?))
        };
        lines.extend(self.arms.iter().filter_map(cost));
        lines.extend(self.propensity.clone().map(|text| ("propensity".into(), text)));
        lines
    }

    /// Takes the arms from the training rows' cells: the control, and then the others by name. With
    /// `is_fixed`, the arms are already all named.
    pub(super) fn settle_arms(&mut self, cells: &Dictionary, is_fixed: bool) -> Result<()> {
        let column = quoted(&self.treatment);
        let mut found: Vec<(String, usize)> = Vec::new();
        for value in cells.values(None) {
            match found.iter_mut().find(|(name, _)| same_arm(name, &value.text)) {
                Some((_, rows)) => *rows += value.count,
                None => found.push((value.text, value.count)),
            }
            if found.len() > limits::ACTIONS {
                return Err(Error::data(format!(
                    "the treatment {column} has over {} arms; check --treatment, or keep fewer with --where",
                    limits::ACTIONS
                )));
            }
        }
        found.sort();
        let holds = format!(
            "the treatment {column} holds {}",
            listed(found.iter().map(|it| quoted(&it.0)))
        );
        for (at, (name, _)) in self.arms.iter().enumerate() {
            if !found.iter().any(|(own, _)| same_arm(own, name)) {
                let remedy = if at == 0 {
                    "give one of them as --control"
                } else {
                    "correct the name, or leave that arm out of the options"
                };
                return Err(Error::data(format!(
                    "the arm {} has no rows: {holds}; {remedy}",
                    quoted(name)
                )));
            }
        }
        if found.len() < 2 {
            return Err(Error::data(format!(
                "{holds} and no other arm; a campaign needs rows that were treated, too"
            )));
        }
        let total = cells.coded.codes.len();
        let is_rare =
            |rows: usize| rows < AMPLE_ROWS && (rows as f64) < LEAST_PROPENSITY * total as f64;
        if let Some((name, rows)) = found.iter().find(|(_, rows)| is_rare(*rows)) {
            return Err(Error::data(format!(
                "the arm {} has only {} ({}), too few to measure; correct them, or leave them out with --where {}",
                quoted(name),
                counted(*rows as u64, "row"),
                percent(*rows as f64 / total as f64),
                reader::without_arm(&self.treatment, name)
            )));
        }
        if !is_fixed {
            let cost = |name: &str| self.arms.iter().find(|arm| same_arm(&arm.0, name))?.1.clone();
            found.sort_by_key(|(name, _)| !same_arm(name, &self.arms[0].0));
            self.arms = found.iter().map(|(name, _)| (name.clone(), cost(name))).collect();
        }
        match self.arms[1..].iter().find(|(_, cost)| cost.is_none()).filter(|_| self.has_costs()) {
            None => Ok(()),
            Some((name, _)) => Err(Error::usage(format!(
                "the arm {} has no cost, though others do; add --treatment-cost {}, with 0 if it is free",
                quoted(name),
                shell_word(&format!("{name}=F"))
            ))),
        }
    }

    /// The index and cost of each arm that has one, unless some cost depends on what happened.
    pub fn costs_known_in_time(&self) -> Option<Vec<(usize, String)>> {
        let later = self.columns();
        let is_later = |name: &&str| later.iter().any(|it| fold(it) == fold(name));
        let known = |(at, text): (usize, &String)| {
            let expr = Expr::parse(text, "--treatment-cost").ok()?;
            (!expr.columns().iter().any(is_later)).then(|| (at, text.clone()))
        };
        self.arms
            .iter()
            .enumerate()
            .filter_map(|(at, (_, cost))| Some((at, cost.as_ref()?)))
            .map(known)
            .collect()
    }

    fn has_costs(&self) -> bool {
        self.arms.iter().any(|(_, cost)| cost.is_some())
    }

    /// Checks that the arms can be compared, and gives the rows their costs. Returns notices.
    pub(super) fn price(
        &self,
        schema: &Schema,
        rows: &mut Rows,
        holdout: Option<&mut Rows>,
    ) -> Result<Vec<String>> {
        let price = |rows: &mut Rows, which: &str| {
            let sums = ArmSums::of(rows, self.arms.len());
            sums.check(&schema.actions, which)?;
            sums.price(rows);
            Ok::<_, Error>(sums)
        };
        let sums = price(rows, "the training rows")?;
        holdout.map(|rows| price(rows, "the held-out rows")).transpose()?;
        let free = "no --treatment-cost is given, so every arm counts as free; give each one's cost, unless --outcome has it taken off";
        let mut notices = Vec::from_iter((!self.has_costs()).then(|| free.to_owned()));
        let unbalanced = balance::predictors_of_arm(rows, schema, &sums);
        if !unbalanced.is_empty() {
            let names =
                Vec::from_iter(unbalanced.iter().map(|&at| schema.features[at].name.as_str()));
            let shown = listed(names.iter().map(|name| quoted(name)));
            let ignore = format!(
                "If a column comes from after the treatment, leave it out: --ignore {}",
                shell_word(&names.join(","))
            );
            if rows.trial.as_ref().is_some_and(|trial| trial.propensities.is_none()) {
                return Err(Error::data(format!(
                    "the arm that a row got can be predicted from {shown}, which random arms would \
                     not allow. {ignore}. If the chance of an arm varied by design, give it with \
                     --propensity. If the arms were not drawn at random, their effects cannot be measured"
                )));
            }
            notices.push(format!(
                "the arm can be predicted from {shown} beyond what --propensity explains, so the gains may be false. {ignore}"
            ));
        }
        Ok(notices)
    }
}
