//! The loop that every kind of scoring runs: read a batch, decide on it, apply the cap.

use std::array;

use super::cap::{Allocation, Cap};
use super::decide;
use super::input::{InputStats, ScanSummary, is_usable};
use super::limits::{Demand, SharedAllocation, SharedCap};
use super::options::ScoreOptions;
use super::ranking::Ranking;
use super::scored::Scored;
use crate::core::{ArmSums, Progress, select};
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
    shares: [Option<SharedAllocation>; N],
    /// The arms of the rows, if they are a campaign's and have outcomes.
    pub(super) arms: [Option<ArmSums>; N],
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
    /// Reads the table a first time if a cap must rank its rows, they must pass a check, or a
    /// campaign's arms must be counted.
    pub(super) fn prepare(source: Source<'a>, request: Request<'a, N>) -> Result<Self> {
        let Request { models, options, .. } = request;
        let is_shared = models.iter().any(|model| options.cap.are_shared(model));
        let cap = if is_shared { None } else { options.cap.checked()? };
        let is_campaign = !request.every_row
            && (options.costs.campaign != Default::default()
                || models.iter().any(|model| model.recipe().campaign().is_some()));
        for model in request.models {
            if options.cap.is_set() {
                decide::need_scores(model, "a cap")?;
            }
            if request.holdout && model.recipe().describe_holdout().is_none() {
                return Err(Error::model(
                    "the model was trained on every row; train it with --holdout, \
                     --holdout-last or --holdout-where, or evaluate it on other rows",
                ));
            }
        }
        let mut scan = Self {
            request,
            source,
            replay: None,
            allocations: array::from_fn(|_| None),
            shares: array::from_fn(|_| None),
            arms: array::from_fn(|_| None),
        };
        // A filter's columns may have to be read whole, to be typed.
        if options.cap.is_set() || is_campaign || request.strict || options.read.filter.is_some() {
            scan.replay = Some(Replay::new(source)?);
        }
        if cap.is_some() || request.strict {
            scan.allocations = scan.survey(cap)?;
        }
        if is_campaign {
            scan.arms = scan.count_arms()?;
        }
        for at in (0..N).filter(|_| is_shared) {
            scan.shares[at] = Some(scan.share(at)?);
        }
        Ok(scan)
    }

    /// Arms are weighed by their shares among the very rows that are measured.
    fn count_arms(&self) -> Result<[Option<ArmSums>; N]> {
        let models = self.request.models;
        let mut sums = models.map(|model| ArmSums::new(model.schema().actions.len()));
        let stream = self.open(Needs { outcomes: Outcomes::IfPresent, ..Needs::default() })?;
        self.run(
            stream,
            |all| Ok(all.map(|scored| scored.batch.rows)),
            |all| {
                sums.iter_mut().zip(&all).for_each(|(sums, rows)| sums.add(rows));
                Ok(())
            },
        )?;
        for (sums, model) in sums.iter().zip(models).filter(|(sums, _)| !sums.is_empty()) {
            sums.check(&model.schema().actions, "these rows")
                .map_err(|error| self.source.blame(error))?;
        }
        Ok(sums.map(|sums| Some(sums).filter(|sums| !sums.is_empty())))
    }

    /// Shares the limits among one model's actions.
    fn share(&self, at: usize) -> Result<SharedAllocation> {
        let model = self.request.models[at];
        let (cap, mut demand) = (SharedCap::new(self.request.options, model)?, Demand::default());
        let stream = self.open(Needs {
            formulas: &cap.formulas(),
            outcomes: self.outcomes_to_pick_rows(),
            ..Needs::default()
        })?;
        self.run(
            stream,
            |all| cap.demand(&all[at]),
            |more| {
                demand.append(more);
                Ok(())
            },
        )?;
        Ok(cap.allocate(demand, model.schema()))
    }

    /// Only a pass that reads outcomes knows the training file and its held-out rows.
    fn outcomes_to_pick_rows(&self) -> Outcomes {
        if self.request.holdout { Outcomes::IfPresent } else { Outcomes::Unwanted }
    }

    fn survey(&self, cap: Option<Cap<'_>>) -> Result<[Option<Allocation>; N]> {
        let spend = cap.and_then(|cap| cap.spend).map(|formula| ("--spend", formula));
        let outcomes = self.outcomes_to_pick_rows();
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
        let Self { allocations, shares, arms, .. } = self;
        let used = models.map(|model| model.ensemble().used_features());
        let decide = |mut batches: [Batch<'_>; N]| {
            if holdout {
                keep_held_out(&mut batches);
            }
            for (batch, arms) in batches.iter_mut().zip(arms) {
                arms.iter().for_each(|arms| arms.price(&mut batch.rows));
            }
            let mut all = indexed(batches).map(|(at, batch)| Scored::new(models[at], batch));
            let seen: [_; N] = array::from_fn(|at| {
                shares[at].iter().for_each(|shares| shares.apply(&mut all[at]));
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
            let found = totals[at].finish(models[at], allocations[at].as_ref(), summary);
            ScanSummary {
                capped: found.capped.or(shares[at].as_ref().map(|it| it.report.clone())),
                ..found
            }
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
