//! A campaign bound to a table's columns.

use std::sync::Arc;

use super::{Campaign, LEAST_PROPENSITY, same_arm};
use crate::Result;
use crate::core::Trial;
use crate::core::text::{fold, listed, quoted, shell_word};
use crate::data::levels::Dictionary;
use crate::data::{Columns, Field, Formula, Usage};
use crate::formula::spell_column;
use crate::table::Block;

pub(in crate::data) struct TrialReader {
    treatment: Arc<Field>,
    outcome: Formula,
    /// The arms that are known, each with its cost.
    arms: Vec<(String, Option<Formula>)>,
    /// Whether rows may hold other arms, as in the first reading of a training table.
    pub is_open: bool,
    propensity: Option<Formula>,
}

/// A trial whose arms are still text.
#[derive(Default)]
pub(in crate::data) struct TrialValues {
    pub arms: Dictionary,
    outcomes: Vec<f64>,
    propensities: Option<Vec<f64>>,
}

/// The filter that leaves an arm's rows out, as a shell takes it.
pub(super) fn without_arm(column: &str, arm: &str) -> String {
    shell_word(&format!("{} != \"{}\"", spell_column(column), arm.replace('"', "\"\"")))
}

impl TrialReader {
    pub fn bind(campaign: &Campaign, columns: &Columns) -> Result<Self> {
        let formula = |text: &Option<String>, option: &str| {
            text.as_ref().map(|text| Formula::parse(text, option, columns)).transpose()
        };
        let arm = |(name, cost): &(String, _)| {
            Ok((name.clone(), formula(cost, &format!("--treatment-cost for {}", quoted(name)))?))
        };
        Ok(Self {
            treatment: columns.field(&campaign.treatment, "--treatment", Usage::Text)?,
            outcome: Formula::parse(&campaign.outcome, "--outcome", columns)?,
            arms: campaign.arms.iter().map(arm).collect::<Result<_>>()?,
            is_open: false,
            propensity: formula(&campaign.propensity, "--propensity")?,
        })
    }

    /// Takes the arms of a campaign that has been settled since.
    pub fn rename_arms(&mut self, campaign: &Campaign) {
        self.arms = campaign.arms.iter().map(|(name, _)| (name.clone(), None)).collect();
    }

    /// The columns that are never features, each with why.
    pub fn outcome_columns(&self) -> impl Iterator<Item = (usize, &'static str)> {
        let outcome = self.outcome.fields.iter().map(|field| (field.index, "--outcome reads it"));
        outcome.chain([(self.treatment.index, "it is the treatment")])
    }

    /// The columns that hold the chance of the arm given, and so tell which arm that was.
    pub fn propensity_columns(&self) -> Vec<usize> {
        let read = Vec::from_iter(
            self.propensity.iter().flat_map(|it| &it.fields).map(|field| field.index),
        );
        if read.contains(&self.treatment.index) { Vec::new() } else { read }
    }

    fn arm_of(&self, text: &str) -> Option<usize> {
        self.arms.iter().position(|(name, _)| same_arm(name, text))
    }

    pub fn read(&self, block: &Block<'_>, rows: &[u32]) -> Result<TrialValues> {
        let cells = self.treatment.texts(block, rows);
        let arms = cells.map(|text| match self.arm_of(text) {
            None if !self.is_open || self.treatment.is_blank(&fold(text)) => Err(()),
            arm => Ok(arm),
        });
        if let Some(at) = arms.iter().position(Result::is_err) {
            return Err(self.treatment.error(
                block,
                rows[at],
                &self.unknown_arm(&self.treatment.text(block, rows[at])),
            ));
        }
        let mut outcomes = self.outcomes(block, rows)?;
        // Only the given arm's cost is read, so a cost may follow the outcome, as a discount does.
        for (arm, (_, cost)) in self.arms.iter().enumerate() {
            let Some(cost) = cost else { continue };
            let given = Vec::from_iter((0..rows.len()).filter(|&at| arms[at] == Ok(Some(arm))));
            let costs = cost.amounts(block, &Vec::from_iter(given.iter().map(|&at| rows[at])))?;
            given.iter().zip(costs).for_each(|(&at, cost)| outcomes[at] -= cost);
        }
        let mut values = TrialValues {
            outcomes,
            propensities: self.propensities(block, rows)?,
            ..TrialValues::default()
        };
        values.arms.append(&cells);
        Ok(values)
    }

    fn unknown_arm(&self, text: &str) -> String {
        let column = &self.treatment.name;
        if self.treatment.is_blank(&fold(text)) {
            let filter = shell_word(&format!("not blank({})", spell_column(column)));
            return format!(
                "the arm is blank; fill it in, or leave such rows out with --where {filter}"
            );
        }
        format!(
            "{} is not one of the arms, {}; correct it, or leave such rows out with --where {}",
            quoted(text),
            listed(self.arms.iter().map(|(name, _)| quoted(name))),
            without_arm(column, text.trim())
        )
    }

    /// A blank gets advice of its own: to drop the rows that bought nothing would bias every effect.
    fn outcomes(&self, block: &Block<'_>, rows: &[u32]) -> Result<Vec<f64>> {
        self.outcome.amounts(block, rows).map_err(|error| {
            let Some(row) =
                rows.iter().copied().find(|&row| self.outcome.amounts(block, &[row]).is_err())
            else {
                return error;
            };
            let is_blank = |field: &&Arc<Field>| field.is_blank(&fold(&field.text(block, row)));
            let Some(field) = self.outcome.fields.iter().find(is_blank) else { return error };
            let name = spell_column(&field.name);
            let problem = format!(
                "the cell is blank, but --outcome needs a number; if a blank means no sale, write \
                 if(blank({name}), 0, {name}) for {name} in --outcome. Only if the outcome is \
                 unknown, leave such rows out with --where {}",
                shell_word(&format!("not blank({name})"))
            );
            field.error(block, row, &problem)
        })
    }

    fn propensities(&self, block: &Block<'_>, rows: &[u32]) -> Result<Option<Vec<f64>>> {
        let Some(formula) = &self.propensity else { return Ok(None) };
        let chances = formula.amounts(block, rows)?;
        let allowed = LEAST_PROPENSITY..=1.0 - LEAST_PROPENSITY;
        let Some(at) = chances.iter().position(|chance| !allowed.contains(chance)) else {
            // One chance for all says nothing that the arms' sizes do not.
            return Ok(Some(chances).filter(|_| !formula.fields.is_empty()));
        };
        let problem = format!(
            "is {}, but it must be from {} to {}: where an arm has almost no chance, its effect \
             cannot be measured. Leave out all rows of that kind, in every arm, with --where",
            chances[at],
            allowed.start(),
            allowed.end()
        );
        Err(formula.error(block, rows[at], &problem))
    }

    /// The trial, once every arm is known.
    pub fn trial(&self, TrialValues { arms, outcomes, propensities }: TrialValues) -> Trial {
        let arms = arms.coded.map(|text| self.arm_of(text).unwrap_or_default() as u16);
        Trial { arms, outcomes, propensities }
    }
}

impl TrialValues {
    /// Whether two rows got the same arm and brought the same money, as they do outside a campaign.
    pub fn agree(&self, a: usize, b: usize) -> bool {
        let arms = &self.arms.coded.codes;
        arms.get(a) == arms.get(b) && self.outcomes.get(a) == self.outcomes.get(b)
    }

    /// Adds later rows.
    pub fn append(&mut self, later: Self) {
        self.arms.append(&later.arms.coded);
        self.outcomes.extend(later.outcomes);
        if let Some(later) = later.propensities {
            self.propensities.get_or_insert_default().extend(later);
        }
    }
}
