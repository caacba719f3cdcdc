//! From a table to a training set: read, judge the columns, and read again if that calls for it.

use std::time::Instant;

use rayon::prelude::*;

use super::gather::{Gathered, gather};
use super::label::Label;
use super::plan::{Plan, expected_names};
use super::typing::{second_thoughts, settle};
use super::{DataOptions, Dataset, Goal, Price, Rows, notices};
use crate::core::number_groups;
use crate::core::text::{fold, listed, quoted, shell_word};
use crate::core::words::counted;
use crate::core::{Decide, Progress, Schema};
use crate::data::costs::{Amounts, Costs, Prices};
use crate::table::{Reader, Replay, Source};
use crate::{Error, Result};

/// A table that has been read as its plan says.
struct Loaded {
    plan: Plan,
    table: Gathered,
    labels: Option<Vec<u16>>,
    held_out: Option<Vec<bool>>,
}

pub(super) fn load(
    source: Source<'_>,
    options: &DataOptions,
    goal: Goal<'_>,
    progress: &dyn Progress,
) -> Result<Dataset> {
    let started = Instant::now();
    let blame = |error| source.blame(error);
    let replay = Replay::new(source)?;
    let expected = expected_names(options, goal);
    let open = || Reader::open(replay.source(), &options.read, &expected);
    let mut reader = open().map_err(blame)?;
    let notices = std::mem::take(&mut reader.notices);
    let prices = Prices::read(&options.costs.case, &reader.header, [].iter())?;
    let mut plan = Plan::new(&reader, options, prices, goal).map_err(blame)?;
    plan.recipe.file = source.file_name();
    // This ends: estimates are made once, and a mode only moves from Guess to Text to Numbers.
    let loaded = loop {
        progress.begin("reading", None);
        let table = gather(reader, &plan, progress).map_err(blame)?;
        let mut loaded = Loaded::new(plan, table, options, goal).map_err(blame)?;
        if !loaded.estimate() && !loaded.retype() {
            break loaded;
        }
        (plan, reader) = (loaded.plan, open().map_err(blame)?);
        plan.bind_costs(&reader.columns(&plan.recipe.missing.clone()))?;
    };
    let parse_time = started.elapsed();
    let dataset = loaded.finish(options, goal, notices).map_err(blame)?;
    Ok(Dataset { parse_time, ..dataset })
}

impl Loaded {
    fn new(
        mut plan: Plan,
        mut table: Gathered,
        options: &DataOptions,
        goal: Goal<'_>,
    ) -> Result<Self> {
        if table.len() == 0 {
            let why =
                notices::rows_left_out(table.tally).unwrap_or("there is only a header".into());
            return Err(Error::data(format!("there are no rows to train on; {why}")));
        }
        plan.recipe.hash = table.hash.take();
        plan.recipe.label = plan
            .label
            .as_ref()
            .map(|field| label(&field.name, &table, options, goal))
            .transpose()?;
        table.fault.take().map_or(Ok(()), Err)?;
        plan.pricing.iter().try_for_each(|pricing| pricing.refuse(&table.outside))?;
        let labels = plan.recipe.label.as_ref().map(|label| {
            let class_of = label.classifier();
            // A text with no class is on no row that was kept.
            table.labels.coded.map(|text| class_of(&fold(text)).unwrap_or_default())
        });
        let held_out = hold_out(&mut plan, &mut table)?;
        Ok(Self { plan, table, labels, held_out })
    }

    /// Gives the credit preset its figures from the training rows, if it awaits them.
    fn estimate(&mut self) -> bool {
        let (Some(Costs::Preset(filled)), Some(labels), Some(_)) =
            (&mut self.plan.recipe.costs, &self.labels, &self.plan.line)
        else {
            return false;
        };
        let numbers = &self.table.numbers;
        let (mut rows, mut defaults, mut lent) = (0.0, 0.0, 0.0);
        for row in
            (0..labels.len()).filter(|&row| self.held_out.as_ref().is_none_or(|held| !held[row]))
        {
            let weight = numbers.weights.get(row).copied().unwrap_or(1.0);
            rows += weight;
            defaults += weight * f64::from(labels[row]);
            lent += weight * numbers.lines_of_credit[row];
        }
        filled.estimates = Some([defaults / rows, lent / rows]);
        true
    }

    /// Changes the mode of each column that was read in the wrong one.
    fn retype(&mut self) -> bool {
        let columns = self.plan.candidates.par_iter_mut().zip(&self.table.columns);
        let changed = columns.filter_map(|(candidate, cells)| {
            second_thoughts(candidate, cells).map(|mode| candidate.mode = mode)
        });
        changed.count() > 0
    }

    fn finish(
        mut self,
        options: &DataOptions,
        goal: Goal<'_>,
        mut notices: Vec<String>,
    ) -> Result<Dataset> {
        let decide = goal.purpose().decide;
        let mut schema =
            Schema { features: Vec::new(), actions: self.actions(options, goal)?, decide };
        let mut rows =
            Rows { len: self.table.len(), labels: self.labels.take(), ..Rows::default() };
        notices.extend(notices::empty_rows(self.table.tally));
        notices.extend(notices::rows_left_out(self.table.tally));
        self.add_features(&mut schema, &mut rows, &mut notices)?;
        self.add_costs(&schema, &mut rows)?;
        self.add_prices(&schema, &mut rows, goal);
        let numbers = std::mem::take(&mut self.table.numbers);
        rows.weights = self.plan.weight.as_ref().map(|_| numbers.weights);
        rows.groups = self.plan.group.as_ref().map(|_| number_groups(&numbers.groups));
        drop(self.table);

        let mut holdout = None;
        if let Some(held) = self.held_out {
            notices.extend(rows.groups.as_ref().and_then(|groups| straddling(groups, &held)));
            holdout = Some(rows.select(&held));
            rows = rows.select(&held.iter().map(|held| !held).collect::<Vec<_>>());
        }
        let recipe = self.plan.recipe;
        if let Some(Costs::Preset(filled)) = &recipe.costs {
            notices.extend(filled.notice());
        }
        notices.extend(notices::about(&rows, &schema.features));

        Ok(Dataset { schema, rows, holdout, recipe, notices, parse_time: Default::default() })
    }

    fn actions(&self, options: &DataOptions, goal: Goal<'_>) -> Result<Vec<String>> {
        let given = match &options.actions[..] {
            [both] => both.split(',').collect(),
            names => names.iter().map(String::as_str).collect::<Vec<_>>(),
        };
        let given: Vec<String> = given.into_iter().map(|name| name.trim().into()).collect();
        let pinned = goal.pinned().map(|model| &model.schema().actions);
        match (&given[..], pinned) {
            ([], Some(pinned)) if pinned.len() == 2 => Ok(pinned.clone()),
            ([], None) => Ok(self
                .plan
                .recipe
                .label
                .clone()
                .unwrap_or_else(|| Label::conventional(""))
                .classes),
            (_, Some(pinned)) if given != *pinned => {
                let actions = listed(pinned.iter().map(|name| quoted(name)));
                Err(Error::usage(format!(
                    "the two actions must be those of the --schema model, which has {actions}"
                )))
            }
            ([first, second], _) if first != second && !first.is_empty() && !second.is_empty() => {
                Ok(given)
            }
            _ => Err(Error::usage(
                "--actions needs two different names, as in --actions approve,decline",
            )),
        }
    }

    fn add_features(
        &mut self,
        schema: &mut Schema,
        rows: &mut Rows,
        notices: &mut Vec<String>,
    ) -> Result<()> {
        let columns = self.plan.candidates.par_iter().zip(std::mem::take(&mut self.table.columns));
        let settled: Vec<_> = columns
            .map(|(candidate, cells)| settle(candidate, cells, self.held_out.as_deref()))
            .collect();
        for column in settled {
            match column? {
                Ok(typed) => {
                    schema.features.push(typed.feature);
                    rows.features.push(typed.values);
                    self.plan.recipe.spellings.push(typed.spellings);
                    notices.extend(typed.notice);
                }
                Err(left_out) => self.plan.recipe.left_out.push(left_out),
            }
        }
        Ok(())
    }

    fn add_costs(&mut self, schema: &Schema, rows: &mut Rows) -> Result<()> {
        let amounts = std::mem::take(&mut self.table.numbers.amounts);
        if schema.decide == Decide::PerRow {
            self.refuse_giveaways(&amounts, schema, rows)?;
            rows.stakes = Some(amounts.stakes(|row| self.table.places(&[row]))?);
        }
        rows.costs =
            self.plan.pricing.as_ref().map(|_| amounts.into_costs(rows.labels.as_deref()).into());
        Ok(())
    }

    fn refuse_giveaways(&self, amounts: &Amounts, schema: &Schema, rows: &Rows) -> Result<()> {
        let (Some(pricing), Some(label), Some(labels)) =
            (&self.plan.pricing, &self.plan.label, &rows.labels)
        else {
            return Ok(());
        };
        pricing.refuse_giveaways(
            amounts,
            (label, labels),
            schema,
            &rows.features,
            &self.plan.recipe.known,
        )
    }

    fn add_prices(&mut self, schema: &Schema, rows: &mut Rows, goal: Goal<'_>) {
        if let (Some(prices), Some(list)) = (&self.plan.prices, &mut self.plan.recipe.prices) {
            rows.prices = Some(prices.of(&schema.features, &self.table.numbers.prices));
            *list = Prices::of_features(list, &schema.features);
        } else if let Goal::Classes = goal {
            rows.prices = Some(vec![Price::Flat(1.0); schema.features.len()]);
            let unit = schema.features.iter().map(|feature| (feature.name.clone(), "1".into()));
            self.plan.recipe.prices = Some(unit.collect());
        }
    }
}

fn label(column: &str, table: &Gathered, options: &DataOptions, goal: Goal<'_>) -> Result<Label> {
    if let Goal::Classes = goal {
        return Label::of_classes(column, &table.labels);
    }
    let earlier = goal.pinned().and_then(|model| model.recipe().label.as_ref());
    let given = options.costs.positive.as_deref();
    let binary =
        |positive| Label::binary(column, &table.labels, positive, |rows| table.places(&rows));
    let Some(earlier) = earlier else { return binary(given) };
    let class_of = earlier.classifier();
    let values = table.labels.values(None);
    let same = values
        .iter()
        .find(|value| class_of(&value.folded) == Some(1))
        .map(|value| value.text.as_str());
    match given {
        Some(given) if class_of(&fold(given)) == Some(0) && same.is_some() => {
            Err(Error::usage(format!(
                "--positive {} would swap the actions of the --schema model",
                shell_word(given)
            )))
        }
        _ => binary(given.or(same).or(earlier.classes.get(1).map(String::as_str))),
    }
}

/// Fits the holdout's rule to the rows, and applies it.
fn hold_out(plan: &mut Plan, table: &mut Gathered) -> Result<Option<Vec<bool>>> {
    let Some(rule) = &mut plan.recipe.holdout else { return Ok(None) };
    let numbers = &mut table.numbers;
    let positions = std::mem::take(&mut numbers.positions);
    let groups = plan.group.as_ref().map(|_| &numbers.groups[..]);
    rule.fit(&positions, groups);
    let held =
        rule.holds(&positions, groups).unwrap_or_else(|| std::mem::take(&mut numbers.held_out));
    match (held.contains(&true), held.contains(&false)) {
        (true, true) => Ok(Some(held)),
        (true, false) => {
            Err(Error::data(format!("holding out {} leaves none to train on", rule.describe())))
        }
        (false, _) => {
            Err(Error::data(format!("holding out {} holds out no row at all", rule.describe())))
        }
    }
}

/// Only a random holdout can keep every group whole.
fn straddling(groups: &[u32], held: &[bool]) -> Option<String> {
    let mut sides = vec![[false; 2]; groups.len()];
    groups
        .iter()
        .zip(held)
        .for_each(|(&group, &held)| sides[group as usize][usize::from(held)] = true);
    let both = sides.iter().filter(|&&sides| sides == [true; 2]).count() as u64;
    (both > 0).then(|| {
        format!(
            "the holdout cuts through {} of --group, which may flatter its savings",
            counted(both, "group")
        )
    })
}
