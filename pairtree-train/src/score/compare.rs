//! The swap set: the rows whose action differs between two models, and what that is worth.

use std::collections::BTreeMap;

use serde::Serialize;

use super::cap::Capped;
use super::groups::{self, Group, GroupColumn, Groups};
use super::input::ScanSummary;
use super::interval::{Bootstrap, Interval};
use super::listing::Listing;
use super::options::MeasureOptions;
use super::scan::{Request, Scan};
use super::scored::Scored;
use super::totals::{Decision, Figures, Totals};
use crate::core::Progress;
use crate::core::output::Output;
use crate::data::costs::CostOptions;
use crate::data::{Needs, Outcomes};
use crate::table::Source;
use crate::{Error, Model, Result};

/// Two models on one table, both valued by the new model's label and costs, and with its names for
/// the actions. It serialises to what `compare --json` prints.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    /// The swap set among all the rows.
    #[serde(flatten)]
    pub overall: SwapSet<u64>,
    /// The bootstrap interval of the money saved.
    pub saved_interval: Option<Interval>,
    /// The model in use.
    pub old: Compared,
    /// The model that would replace it.
    pub new: Compared,
    /// The `--by` column.
    pub by: Option<String>,
    /// Its values.
    pub groups: Vec<Group<SwapSet>>,
    /// What the user should know, a sentence each.
    #[serde(skip)]
    pub notices: Vec<String>,
    #[serde(skip)]
    pub(crate) has_costs: bool,
}

/// One of the two models.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Compared {
    /// What it does and costs.
    #[serde(flatten)]
    pub figures: Figures,
    /// How many of the rows it was trained on.
    pub training_rows: u64,
    /// What a cap did to it.
    pub cap: Option<Capped>,
}

/// Among some rows, those whose action changes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SwapSet<Rows = f64> {
    /// All the rows: their weight in a group, and their number in a whole table.
    pub rows: Rows,
    /// The rows whose action changes, by weight.
    pub changed: f64,
    /// Those rows, by old and new action.
    pub changes: Vec<Change>,
    /// The old model's cost less the new one's, where outcomes are known.
    pub saved: Option<f64>,
}

/// The rows that go from one action to another.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    /// The old model's action.
    pub from: String,
    /// The new model's action.
    pub to: String,
    /// The rows, by weight.
    pub rows: f64,
    /// What the new model saves on them, where outcomes are known.
    pub saved: Option<f64>,
    /// What the new model expects its action to save on them.
    pub expected: f64,
}

/// Compares an old model with a new one on a table, with or without outcomes.
pub fn compare(
    models: [&Model; 2],
    source: Source<'_>,
    options: &MeasureOptions,
    progress: &dyn Progress,
) -> Result<Comparison> {
    compare_listing(models, source, options, None, progress)
}

/// As [`compare`]. With `listing`, it also streams a line of CSV for each row of the swap set: the
/// `--by` column, the columns to keep, the row's number and both actions.
pub fn compare_listing(
    models @ [old, new]: [&Model; 2],
    source: Source<'_>,
    MeasureOptions { by, holdout, scoring }: &MeasureOptions,
    listing: Option<(&[String], &mut Output)>,
    progress: &dyn Progress,
) -> Result<Comparison> {
    let (keep, mut output) = listing.unzip();
    let new_index = match_actions(&old.schema().actions, &new.schema().actions)?;
    let capped = scoring.cap.action(new.schema())?;
    let capped_by_old = new_index.iter().position(|&at| at == capped).unwrap_or(1) as u16;
    let request = Request::new(models, [capped_by_old, capped], scoring, progress);
    let scan = Scan::prepare(source, Request { holdout: *holdout, ..request })?;

    let text = [by.as_slice(), keep.unwrap_or_default()].concat();
    let needs = Needs { outcomes: Outcomes::IfPresent, text: &text, ..Needs::default() };
    let stream = scan.open(needs)?;
    let kept = stream.text_names();
    let by = groups::column_name(by.as_deref(), &kept)?;
    let mut put = |lines: &[u8]| output.as_mut().map_or(Ok(()), |output| output.put(lines));
    put(&Listing::header(&kept, &["row", "old_action", "new_action"]))?;

    let (mut totals, mut swaps) = (<[Totals; 2]>::default(), SwapSums::default());
    let (mut groups, mut bootstrap) = (Groups::<SwapSums>::default(), Bootstrap::default());
    let read = |[old, new]: [Scored; 2]| {
        let before = old.decisions(&new.batch, |action| new_index[usize::from(action)]);
        let after = new.decisions(&new.batch, |action| action);
        let lines = keep.map(|_| changed_lines(&new, &before, kept.len())).unwrap_or_default();
        let (column, priced) =
            (GroupColumn::of(&new, by.is_some()), old.batch.rows.prices.is_some());
        Ok((before, after, column, lines, priced, new.batch.rows))
    };
    let scanned = scan.run(stream, read, |(before, after, column, lines, priced, rows)| {
        totals.iter_mut().for_each(|totals| totals.prices_tests |= priced);
        for (row, (old, new)) in before.iter().zip(&after).enumerate() {
            totals[0].add(&rows, row, old);
            totals[1].add(&rows, row, new);
            swaps.add(old, new);
            saved(old, new).inspect(|&saved| bootstrap.add([saved, new.weight]));
        }
        groups.add(column, |swaps, row| swaps.add(&before[row], &after[row]))?;
        put(&lines)
    })?;
    scan.need_rows(&scanned[1])?;

    let (actions, notices) = (&new.schema().actions, notices(models, &scanned, &scoring.costs));
    let [old, new] = [0, 1].map(|at| Compared {
        figures: totals[at].figures(actions, totals[1].baseline(actions)),
        training_rows: scanned[at].training_rows,
        cap: scanned[at].capped.clone(),
    });
    let SwapSet { changed, changes, saved, .. } = swaps.finish(actions);
    Ok(Comparison {
        overall: SwapSet { rows: new.figures.all.rows, changed, changes, saved },
        saved_interval: bootstrap.interval(|sums| Some(sums[0] * new.figures.weight / sums[1])),
        groups: groups.finish(|swaps| swaps.finish(actions)),
        has_costs: totals[1].has_costs(),
        old,
        new,
        by,
        notices,
    })
}

/// For each old action, its index among the new ones: by name, or failing that by position.
fn match_actions(old: &[String], new: &[String]) -> Result<Vec<u16>> {
    let by_name = |name| new.iter().position(|other| other == name).map(|at| at as u16);
    match old.iter().map(by_name).collect() {
        Some(indices) => Ok(indices),
        None if old.len() == 2 && new.len() == 2 => {
            let crossed = old[0] == new[1] || old[1] == new[0];
            Ok(vec![crossed.into(), (!crossed).into()])
        }
        None => Err(Error::model(
            "the old model has actions that the new one lacks; compare two models of the same job",
        )),
    }
}

/// What the new decision saves on a row, if the row's outcome is known.
fn saved(old: &Decision, new: &Decision) -> Option<f64> {
    new.label.map(|_| (old.cost + old.tests) - (new.cost + new.tests))
}

fn changed_lines(new: &Scored, before: &[Decision], kept: usize) -> Vec<u8> {
    let mut listing = Listing::new();
    for (row, old) in before.iter().enumerate() {
        let actions = [old.action, new.actions[row]].map(usize::from);
        if actions[0] != actions[1] {
            listing.kept(&new.batch, kept, new.batch.picked[row] as usize);
            listing.integer(new.position(row) + 1);
            actions.iter().for_each(|&action| listing.text(&new.model.schema().actions[action]));
            listing.end_line();
        }
    }
    listing.into_bytes()
}

fn notices(
    [old, new]: [&Model; 2],
    scanned: &[ScanSummary; 2],
    costs: &CostOptions,
) -> Vec<String> {
    let [of_old, of_new] = scanned.each_ref().map(ScanSummary::notices);
    let mut notices: Vec<_> = of_new.iter().filter(|it| of_old.contains(it)).cloned().collect();
    for (side, own, other) in [("old", &of_old, &of_new), ("new", &of_new, &of_old)] {
        let alone = own.iter().filter(|notice| !other.contains(notice));
        notices.extend(alone.map(|notice| format!("{side} model: {notice}")));
    }
    if old.recipe().describe_costs() != new.recipe().describe_costs()
        && *costs == Default::default()
    {
        notices.push("the models' costs differ; both are valued by the new model's".into());
    }
    if old.recipe().prices != new.recipe().prices && costs.case.test_costs.is_none() {
        notices.push("each model pays its own prices for tests; --test-costs sets one list".into());
    }
    if old.schema().actions.iter().any(|action| !new.schema().actions.contains(action)) {
        notices.push("the models name their actions differently; the new names are used".into());
    }
    notices
}

/// By old and new action, be they the same or not: the weight, the money saved and that expected.
#[derive(Default)]
struct SwapSums(BTreeMap<[u16; 2], (f64, Option<f64>, f64)>);

impl SwapSums {
    fn add(&mut self, old: &Decision, new: &Decision) {
        let (weight, sum, expected) = self.0.entry([old.action, new.action]).or_default();
        *weight += new.weight;
        *expected += new.weight * new.gain;
        saved(old, new).inspect(|saved| *sum.get_or_insert(0.0) += saved);
    }

    fn finish(self, actions: &[String]) -> SwapSet {
        let change = |(pair, (rows, saved, expected)): ([u16; 2], _)| {
            let [from, to] = pair.map(|action| actions[usize::from(action)].clone());
            Change { from, to, rows, saved, expected }
        };
        let mut changes: Vec<Change> = self.0.into_iter().map(change).collect();
        let weight = |changes: &[Change]| changes.iter().fold(0.0, |sum, change| sum + change.rows);
        let rows = weight(&changes);
        let saved = changes.iter().filter_map(|change| change.saved).reduce(|a, b| a + b);
        changes.retain(|change| change.from != change.to);
        SwapSet { rows, changed: weight(&changes), changes, saved }
    }
}
