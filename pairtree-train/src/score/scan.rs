//! The loop that every kind of scoring runs: read a batch, decide on it, apply the cap.

use std::array;

use super::cap::{Allocation, Cap};
use super::decide;
use super::input::{InputStats, ScanSummary, is_usable};
use super::options::ScoreOptions;
use super::ranking::Ranking;
use super::scored::Scored;
use crate::core::{Progress, select};
use crate::data::{Batch, Needs, Outcomes, Stream};
use crate::table::{Replay, Source};
use crate::{Error, Model, Result};

/// What is to be scored, and how.
#[derive(Clone, Copy)]
pub(super) struct Request<'a, const N: usize> {
    pub(super) models: [&'a Model; N],
    /// The capped action of each model.
    pub(super) capped: [u16; N],
    pub(super) options: &'a ScoreOptions,
    /// Takes only the rows that every model held out.
    pub(super) holdout: bool,
    /// Fails on any input warning, before a row is handed out.
    pub(super) strict: bool,
    /// Gives a result for every row, whatever its cells or weight.
    pub(super) every_row: bool,
    pub(super) progress: &'a dyn Progress,
}

/// A table ready to be scored by `N` models.
pub(super) struct Scan<'a, const N: usize> {
    request: Request<'a, N>,
    source: Source<'a>,
    /// Stands in for the source where it is read twice.
    replay: Option<Replay<'a>>,
    allocations: [Option<Allocation>; N],
}

impl<'a, const N: usize> Request<'a, N> {
    pub(super) fn new(
        models: [&'a Model; N],
        capped: [u16; N],
        options: &'a ScoreOptions,
        progress: &'a dyn Progress,
    ) -> Self {
        Self { models, capped, options, holdout: false, strict: false, every_row: false, progress }
    }
}

impl<'a, const N: usize> Scan<'a, N> {
    /// Reads the table a first time if a cap must rank its rows, or they must pass a check.
    pub(super) fn prepare(source: Source<'a>, request: Request<'a, N>) -> Result<Self> {
        let cap = request.options.cap.checked()?;
        for model in request.models {
            if cap.is_some() {
                decide::need_scores(model, "a cap")?;
            }
            if request.holdout && model.recipe().describe_holdout().is_none() {
                return Err(Error::model(
                    "the model was trained on every row; train it with --holdout, \
                     --holdout-last or --holdout-where, or evaluate it on other rows",
                ));
            }
        }
        let mut scan =
            Self { request, source, replay: None, allocations: array::from_fn(|_| None) };
        // A filter's columns may have to be read whole, to be typed.
        if cap.is_some() || request.strict || request.options.read.filter.is_some() {
            scan.replay = Some(Replay::new(source)?);
        }
        if cap.is_some() || request.strict {
            scan.allocations = scan.survey(cap)?;
        }
        Ok(scan)
    }

    fn survey(&self, cap: Option<Cap<'_>>) -> Result<[Option<Allocation>; N]> {
        let spend = cap.and_then(|cap| cap.spend).map(|formula| ("--spend", formula));
        // Only a pass that reads outcomes knows the training file and its held-out rows.
        let outcomes = if self.request.holdout { Outcomes::IfPresent } else { Outcomes::Unwanted };
        let stream =
            self.open(Needs { formulas: spend.as_slice(), outcomes, ..Needs::default() })?;
        let mut rankings: [Ranking; N] = array::from_fn(|_| Ranking::default());
        let mut weight = 0.0;
        let candidates = |all: [Scored; N]| {
            let (Some(cap), rows) = (cap, &all[0].batch.rows) else { return Ok((Vec::new(), 0.0)) };
            let each = all.iter().zip(self.request.capped).map(|(one, at)| cap.candidates(one, at));
            Ok((each.collect::<Result<_>>()?, (0..rows.len).map(|row| rows.weight(row)).sum()))
        };
        let scanned = self.run(stream, candidates, |(candidates, more): (Vec<Vec<_>>, f64)| {
            weight += more;
            for (ranking, candidates) in rankings.iter_mut().zip(candidates) {
                candidates.into_iter().for_each(|candidate| ranking.push(candidate));
            }
            Ok(())
        })?;
        let warnings = scanned.map(|found| found.warnings).concat();
        if self.request.strict && !warnings.is_empty() {
            let list = warnings.join("\n  ");
            return Err(self.refuse(&format!("--strict refuses these rows:\n  {list}")));
        }
        let allocation = |(at, ranking): (usize, _)| {
            cap.map(|cap| cap.allocate(ranking, self.request.capped[at], weight))
        };
        Ok(indexed(rankings).map(allocation))
    }

    pub(super) fn open(&self, needs: Needs<'_>) -> Result<Stream<'_, N>> {
        let Request { models, options, holdout, every_row, .. } = self.request;
        let source = self.replay.as_ref().map_or(self.source, Replay::source);
        let needs = Needs { weights: options.cap.is_set(), every_row, ..needs };
        let mut read = options.read.clone();
        if holdout && read.filter.is_none() {
            // No row outside it was held out, and such rows may be impossible to price.
            read.filter.clone_from(&models[0].recipe().filter);
        }
        Stream::open(source, models, &read, &options.costs, needs)
    }

    /// Runs `map` on the batches in parallel, and `sink` on its results in order.
    pub(super) fn run<T: Send>(
        &self,
        stream: Stream<'_, N>,
        map: impl Fn([Scored; N]) -> Result<T> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<[ScanSummary; N]> {
        let Request { models, holdout, progress, .. } = self.request;
        let allocations = &self.allocations;
        let used = models.map(|model| model.ensemble().used_features());
        let decide = |mut batches: [Batch<'_>; N]| {
            if holdout {
                keep_held_out(&mut batches);
            }
            let mut all = indexed(batches).map(|(at, batch)| Scored::new(models[at], batch));
            let seen: [_; N] = array::from_fn(|at| {
                let taken = allocations[at].as_ref().map(|it| it.apply(&mut all[at]));
                InputStats::of(&all[at], &used[at], taken.unwrap_or_default())
            });
            Ok((seen, map(all)?))
        };
        let mut totals: [InputStats; N] = array::from_fn(|_| InputStats::default());
        let summaries = stream.run(progress, decide, |(seen, result)| {
            totals.iter_mut().zip(seen).for_each(|(total, seen)| total.merge(seen));
            sink(result)
        })?;
        self.replay.iter().try_for_each(Replay::check_unchanged)?;
        if holdout && summaries.iter().any(|summary| !summary.is_training_file) {
            return Err(self.refuse(
                "--holdout needs the very file that the model was trained on; leave the option out \
                 to take every row of this one",
            ));
        }
        let finish = |(at, summary): (usize, _)| {
            totals[at].finish(models[at], allocations[at].as_ref(), summary)
        };
        Ok(indexed(summaries).map(finish))
    }

    /// Refuses a table that leaves nothing to measure.
    pub(super) fn need_rows(&self, ScanSummary { rows, summary, .. }: &ScanSummary) -> Result<()> {
        Err(self.refuse(match (summary.rows, summary.picked, rows) {
            (0, ..) => "there are no rows to measure",
            (_, 0, _) => "no row passes --where and has a weight above 0",
            (.., 0) => "none of the rows picked was held out; loosen --where, or drop --holdout",
            _ => return Ok(()),
        }))
    }

    fn refuse(&self, problem: &str) -> Error {
        self.source.blame(Error::data(problem))
    }
}

fn keep_held_out(batches: &mut [Batch<'_>]) {
    let held_out = |row| batches.iter().all(|batch| batch.held_out[row] && is_usable(batch, row));
    let keep: Vec<bool> = (0..batches[0].rows.len).map(held_out).collect();
    for batch in batches {
        batch.rows = batch.rows.select(&keep);
        batch.picked = select(&batch.picked, &keep);
        for flags in [&mut batch.labelled, &mut batch.outside, &mut batch.held_out] {
            *flags = select(flags, &keep);
        }
        batch.group_keys = select(&batch.group_keys, &keep);
        batch.current = select(&batch.current, &keep);
        batch.values.iter_mut().for_each(|values| *values = select(values, &keep));
    }
}

fn indexed<T, const N: usize>(items: [T; N]) -> [(usize, T); N] {
    let mut next = 0;
    items.map(|item| {
        next += 1;
        (next - 1, item)
    })
}
