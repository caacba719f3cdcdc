//! Two models on one table: whose action changes, and what that is worth.

use serde::Serialize;

use super::bands::Grouping;
use super::cap::Capped;
use super::groups::{self, Group, GroupColumn, Groups};
use super::input::ScanSummary;
use super::interval::Interval;
use super::listing::Listing;
use super::options::MeasureOptions;
use super::overlap::{Overlap, Recogniser};
use super::scan::{Request, Scan};
use super::scored::Scored;
use super::swaps::{SwapMeter, SwapSet, SwapSums};
use super::totals::{Decision, Figures, Totals};
use crate::core::output::Output;
use crate::core::{Progress, Rows};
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
    /// Why that money has no interval.
    pub no_interval: Option<&'static str>,
    /// The rows that are left out of the money, since one of the models may have trained on them.
    pub kept_out: u64,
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
    MeasureOptions { by, holdout, scoring, current, favourable }: &MeasureOptions,
    listing: Option<(&[String], &mut Output)>,
    progress: &dyn Progress,
) -> Result<Comparison> {
    if current.is_some() || favourable.is_some() {
        return Err(Error::usage("--current and --favourable belong to `evaluate` and `report`"));
    }
    let (keep, mut output) = listing.unzip();
    let new_index = match_actions(&old.schema().actions, &new.schema().actions)?;
    let capped = scoring.cap.action(new.schema())?;
    let capped_by_old = new_index.iter().position(|&at| at == capped).unwrap_or(1) as u16;
    let request = Request::new(models, [capped_by_old, capped], scoring, progress);
    let scan = Scan::prepare(source, Request { holdout: *holdout, ..request })?;

    let (by, grouping) = Grouping::parse(by.as_deref());
    let text = [by.as_slice(), keep.unwrap_or_default()].concat();
    let recognisers = models.map(|model| Recogniser::new(model, *holdout));
    let recognises = recognisers.iter().any(Recogniser::is_active);
    let stream = scan.open(Needs {
        all_features: recognises,
        outcomes: Outcomes::IfPresent,
        text: &text,
        first_as_numbers: by.is_some(),
        ..Needs::default()
    })?;
    let kept = stream.text_names();
    let by = groups::column_name(by.as_deref(), &kept)?;
    let mut put = |lines: &[u8]| output.as_mut().map_or(Ok(()), |output| output.put(lines));
    put(&Listing::header(&kept, &["row", "old_action", "new_action"]))?;

    // Only the whole table shows whether its matches are training rows, so both sums are kept.
    let ([mut all, mut fresh], mut overlaps) =
        ([&grouping; 2].map(Meter::new), [Overlap::default(); 2]);
    let read = |[old, new]: [Scored; 2]| {
        let before = old.decisions(&new.batch, |action| new_index[usize::from(action)]);
        let after = new.decisions(&new.batch, |action| action);
        let lines = keep.map(|_| changed_lines(&new, &before, kept.len())).unwrap_or_default();
        let suspects = [recognisers[0].suspects(&old), recognisers[1].suspects(&new)];
        let (column, priced) =
            (GroupColumn::of(&new, by.is_some()), old.batch.rows.prices.is_some());
        Ok(([before, after], suspects, column, lines, priced, new.batch.rows))
    };
    let scanned =
        scan.run(stream, read, |(mut decisions, suspects, column, lines, priced, rows)| {
            all.totals.iter_mut().chain(&mut fresh.totals).for_each(|it| it.prices_tests |= priced);
            all.add(&rows, &decisions, &column)?;
            if recognises {
                for ((suspects, more), overlap) in suspects.into_iter().zip(&mut overlaps) {
                    *overlap += more;
                    for row in (0..rows.len).filter(|&row| suspects[row]) {
                        decisions.iter_mut().for_each(|it| it[row] = it[row].unmeasured());
                    }
                }
                fresh.add(&rows, &decisions, &column)?;
            }
            put(&lines)
        })?;
    scan.need_rows(&scanned[1])?;

    let (actions, notices) = (&new.schema().actions, notices(models, &scanned, &scoring.costs));
    let trained = [0, 1].map(|at| recognisers[at].count(overlaps[at], &scanned[at]));
    let [of_all, of_fresh] = [&all, &fresh].map(|it| it.totals[1].figures(actions, 0));
    let can_tell = (0..2).all(|at| trained[at] == 0 || recognisers[at].is_active());
    let keeps_out = trained != [0; 2] && can_tell && of_fresh.cost.is_some();
    let kept_out = if keeps_out { of_all.rows - of_fresh.rows } else { 0 };
    let Meter { totals, swaps, groups } = if keeps_out { fresh } else { all };
    let [old, new] = [0, 1].map(|at| Compared {
        figures: Figures {
            unlabelled_rows: of_all.unlabelled_rows,
            ..totals[at].figures(actions, totals[1].baseline(actions))
        },
        training_rows: trained[at],
        cap: scanned[at].capped.clone(),
    });
    let (SwapSet { changed, changes, saved, .. }, interval) = swaps.finish(actions);
    let group = |(name, sums): (String, SwapSums)| Group { name, figures: sums.finish(actions) };
    Ok(Comparison {
        overall: SwapSet { rows: new.figures.all.rows, changed, changes, saved },
        saved_interval: interval.ok(),
        no_interval: saved.and(interval.err()),
        kept_out,
        groups: groups.finish()?.into_iter().map(group).collect(),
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

/// The sums of a comparison.
struct Meter {
    totals: [Totals; 2],
    swaps: SwapMeter,
    groups: Groups<SwapSums>,
}

impl Meter {
    fn new(grouping: &Grouping) -> Self {
        Self { totals: <_>::default(), swaps: <_>::default(), groups: Groups::new(grouping) }
    }

    fn add(
        &mut self,
        rows: &Rows,
        [before, after]: &[Vec<Decision>; 2],
        column: &GroupColumn,
    ) -> Result<()> {
        for (row, (old, new)) in before.iter().zip(after).enumerate() {
            self.totals[0].add(rows, row, old);
            self.totals[1].add(rows, row, new);
            self.swaps.add(old, new);
        }
        self.groups.add(column, |swaps, row| swaps.add(&before[row], &after[row]))
    }
}
