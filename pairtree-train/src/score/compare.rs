//! Which rows change side between two models, and what that is worth.

use std::collections::BTreeMap;

use super::cap::Capped;
use super::decide;
use super::findings::Findings;
use super::groups::{self, GroupColumn, Groups};
use super::interval::{Bootstrap, Interval};
use super::listing::Listing;
use super::options::MeasureOptions;
use super::scan::{Request, Scan};
use super::scored::Scored;
use super::tally::{Entry, Figures, Pricing, Tally};
use crate::core::Progress;
use crate::core::output::Output;
use crate::data::costs::CostOptions;
use crate::data::{Needs, Outcomes};
use crate::table::Source;
use crate::{Error, Model, Result};

/// Two models on one table. Both are valued by the new model's label and costs, and each pair of
/// values is the old model's and then the new one's.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// The new model's names for the actions, by index.
    pub actions: Vec<String>,
    /// What each model does and costs.
    pub figures: [Figures; 2],
    /// Whether actions have costs. If not, each mistake counts 1.
    pub has_costs: bool,
    /// The rows that change side.
    pub changes: Vec<Change>,
    /// The old model's cost less the new one's, where outcomes are known.
    pub saved: Option<f64>,
    /// The bootstrap interval of `saved`.
    pub interval: Option<Interval>,
    /// How many of the rows each model was trained on.
    pub training_rows: [u64; 2],
    /// What a cap did to each model.
    pub caps: [Option<Capped>; 2],
    /// The `--by` column.
    pub by: Option<String>,
    /// Its values.
    pub groups: Vec<GroupChange>,
    /// What the user should know, a sentence each.
    pub notices: Vec<String>,
}

/// The rows that go from one action to another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    /// The old model's action.
    pub from: u16,
    /// The new model's action.
    pub to: u16,
    /// The rows, by weight.
    pub rows: f64,
    /// What the new model saves on them, where outcomes are known.
    pub saved: Option<f64>,
    /// What the new model expects its action to save on them.
    pub expected: f64,
}

/// The changes among the rows that share a value of the `--by` column.
#[derive(Debug, Clone, PartialEq)]
pub struct GroupChange {
    /// The value; empty for a blank.
    pub name: String,
    /// All its rows, by weight.
    pub rows: f64,
    /// Those that change side.
    pub changes: Vec<Change>,
    /// What the new model saves on all of them, where outcomes are known.
    pub saved: Option<f64>,
}

/// Compares an old model with a new one on a table, with or without outcomes.
pub fn compare(
    models: [&Model; 2],
    source: Source<'_>,
    options: &MeasureOptions,
    progress: &dyn Progress,
) -> Result<Comparison> {
    run(models, source, options, None, progress)
}

/// As [`compare`], and streams a line of CSV to `output` for each row that changes side: the `--by`
/// column, the columns to `keep`, the row's number and both actions.
pub fn compare_listing(
    models: [&Model; 2],
    source: Source<'_>,
    options: &MeasureOptions,
    keep: &[String],
    output: &mut Output,
    progress: &dyn Progress,
) -> Result<Comparison> {
    run(models, source, options, Some((keep, output)), progress)
}

fn run(
    models @ [old, new]: [&Model; 2],
    source: Source<'_>,
    MeasureOptions { by, holdout, scoring }: &MeasureOptions,
    listing: Option<(&[String], &mut Output)>,
    progress: &dyn Progress,
) -> Result<Comparison> {
    let (keep, mut output) = listing.unzip();
    let new_index = match_actions(&old.schema().actions, &new.schema().actions)?;
    let rationed = scoring.cap.action(new.schema())?;
    let rationed_by_old = new_index.iter().position(|&at| at == rationed).unwrap_or(1) as u16;
    let request = Request::new(models, [rationed_by_old, rationed], scoring, progress);
    let scan = Scan::prepare(source, Request { holdout: *holdout, ..request })?;

    let text = [by.as_slice(), keep.unwrap_or_default()].concat();
    let needs = Needs { outcomes: Outcomes::IfPresent, text: &text, ..Needs::default() };
    let stream = scan.open(needs)?;
    let kept = stream.text_names();
    let by = groups::column_name(by.as_deref(), &kept)?;
    let mut put = |lines: &[u8]| output.as_mut().map_or(Ok(()), |output| output.put(lines));
    put(&Listing::header(&kept, &["row", "old_action", "new_action"]))?;

    let read = |both: [Scored; 2]| {
        let pairs = pair_up(&both, &new_index);
        let lines = keep.map(|_| changed_lines(&both[1], &pairs, kept.len())).unwrap_or_default();
        let mut pricing = Pricing::of(&both[1].batch.rows);
        pricing.tests |= both[0].batch.rows.prices.is_some();
        Ok((pairs, pricing, GroupColumn::of(&both[1], by.is_some()), lines))
    };
    let mut meter = Meter::default();
    let findings = scan.run(stream, read, |(pairs, pricing, groups, lines)| {
        meter.add(&pairs, pricing, groups)?;
        put(&lines)
    })?;
    let notices = notices(models, &findings, &scoring.costs);
    scan.need_rows(&findings[1])?;
    Ok(meter.finish(new, findings, by, notices))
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

/// Both decisions on one row.
struct Pair {
    entries: [Entry; 2],
    expected: f64,
}

fn pair_up([old, new]: &[Scored; 2], new_index: &[u16]) -> Vec<Pair> {
    let (rows, labelled) = (&new.batch.rows, &new.batch.labelled);
    let old_tests: Vec<f64> = decide::test_costs(old.model, &old.batch.rows).collect();
    let pair = |(row, entry): (usize, Entry)| {
        let before = new_index[usize::from(old.actions[row])];
        let expected = entry.sums.weight * new.gain_of(entry.action, row);
        Pair {
            entries: [Entry::of(rows, row, labelled[row], before, old_tests[row]), entry],
            expected,
        }
    };
    new.entries().into_iter().enumerate().map(pair).collect()
}

fn changed_lines(new: &Scored, pairs: &[Pair], kept: usize) -> Vec<u8> {
    let mut listing = Listing::new();
    for (row, pair) in pairs.iter().enumerate() {
        let actions = pair.entries.map(|entry| usize::from(entry.action));
        if actions[0] != actions[1] {
            listing.kept(&new.batch, kept, new.batch.picked[row] as usize);
            listing.integer(new.position(row) + 1);
            actions.iter().for_each(|&action| listing.text(&new.model.schema().actions[action]));
            listing.end_line();
        }
    }
    listing.into_bytes()
}

fn notices([old, new]: [&Model; 2], findings: &[Findings; 2], costs: &CostOptions) -> Vec<String> {
    let [of_old, of_new] = findings.each_ref().map(Findings::notices);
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

/// Sums by old and new action, of the rows that change side and of those that stay.
#[derive(Default)]
struct Moves(BTreeMap<[u16; 2], Change>);

impl Moves {
    fn add(&mut self, Pair { entries: [old, new], expected }: &Pair) {
        let (from, to) = (old.action, new.action);
        let none = Change { from, to, rows: 0.0, saved: None, expected: 0.0 };
        let change = self.0.entry([from, to]).or_insert(none);
        change.rows += new.sums.weight;
        change.expected += expected;
        if new.label.is_some() {
            *change.saved.get_or_insert(0.0) += old.sums.total() - new.sums.total();
        }
    }

    fn changes(&self) -> Vec<Change> {
        self.0.values().filter(|change| change.from != change.to).copied().collect()
    }

    fn saved(&self) -> Option<f64> {
        self.0.values().filter_map(|change| change.saved).reduce(|sum, saved| sum + saved)
    }
}

#[derive(Default)]
struct Meter {
    pricing: Pricing,
    tallies: [Tally; 2],
    moves: Moves,
    groups: Groups<Moves>,
    /// The money saved, and the weight.
    bootstrap: Bootstrap<2>,
}

impl Meter {
    fn add(&mut self, pairs: &[Pair], pricing: Pricing, groups: GroupColumn) -> Result<()> {
        self.pricing = pricing;
        for pair @ Pair { entries: [old, new], .. } in pairs {
            self.tallies[0].add(old);
            self.tallies[1].add(new);
            self.moves.add(pair);
            if new.label.is_some() {
                self.bootstrap.add([old.sums.total() - new.sums.total(), new.sums.weight]);
            }
        }
        self.groups.add(groups, |moves, row| moves.add(&pairs[row]))
    }

    fn finish(
        self,
        new: &Model,
        findings: [Findings; 2],
        by: Option<String>,
        notices: Vec<String>,
    ) -> Comparison {
        let baseline_action = self.tallies[1].baseline_action(self.pricing);
        let figures = self.tallies.map(|tally| tally.figures(self.pricing, baseline_action));
        let weight = figures[1].outcome.as_ref().map_or(0.0, |outcome| outcome.weight);
        let group = |(name, moves): (String, Moves)| GroupChange {
            name,
            rows: moves.0.values().map(|change| change.rows).sum(),
            changes: moves.changes(),
            saved: moves.saved(),
        };
        Comparison {
            actions: new.schema().actions.clone(),
            figures,
            has_costs: self.pricing.costs,
            changes: self.moves.changes(),
            saved: self.moves.saved(),
            interval: self.bootstrap.interval(|[saved, drawn]| Some(saved * weight / drawn)),
            training_rows: findings.each_ref().map(|found| found.training_rows),
            caps: findings.map(|found| found.capped),
            by,
            groups: self.groups.sorted().map(group).collect(),
            notices,
        }
    }
}
