//! The loop that every kind of scoring runs: read a batch, decide on it, apply the cap.

use std::array;

use super::cap::{Cap, Capped, Ration};
use super::decide;
use super::options::ScoreOptions;
use super::ranking::Ranking;
use super::surprises::Surprises;
use super::tally::{Entry, Figures};
use crate::data::{Batch, Needs, Outcomes, Stream, Summary};
use crate::progress::Progress;
use crate::table::{Replay, Source};
use crate::{Error, Model, Result};

/// What is to be scored, and how.
#[derive(Clone, Copy)]
pub(super) struct Request<'a, const N: usize> {
    pub(super) models: [&'a Model; N],
    /// The rationed action of each model.
    pub(super) rationed: [u16; N],
    pub(super) options: &'a ScoreOptions,
    /// Takes only the rows that every model held out.
    pub(super) holdout: bool,
    /// Fails on any surprise, before a row is handed out.
    pub(super) strict: bool,
    pub(super) progress: &'a dyn Progress,
}

/// A table ready to be scored by `N` models.
pub(super) struct Scan<'a, const N: usize> {
    request: Request<'a, N>,
    source: Source<'a>,
    /// Stands in for the source where it is read twice.
    replay: Option<Replay<'a>>,
    rations: [Option<Ration>; N],
}

/// A batch with one model's decisions, one for each of its `rows`.
pub(super) struct Scored<'b> {
    pub(super) model: &'b Model,
    pub(super) batch: Batch<'b>,
    pub(super) scores: Vec<i32>,
    pub(super) actions: Vec<u16>,
    /// Whether a cap changed the action.
    pub(super) overruled: Vec<bool>,
}

/// What came to light about one model on the whole table.
pub(super) struct Findings {
    summary: Summary,
    pub(super) capped: Option<Capped>,
    surprises: Surprises,
    /// How many of the rows the model was trained on.
    pub(super) training_rows: u64,
}

/// What some batches add to the findings.
#[derive(Default)]
struct Seen {
    surprises: Surprises,
    /// The weight of the rows that wanted the rationed action, and of those that got it.
    taken: [f64; 2],
    /// The rows that training would have used, were this its file.
    trainable: u64,
}

impl<'a, const N: usize> Request<'a, N> {
    pub(super) fn new(
        models: [&'a Model; N],
        rationed: [u16; N],
        options: &'a ScoreOptions,
        progress: &'a dyn Progress,
    ) -> Self {
        Self { models, rationed, options, holdout: false, strict: false, progress }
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
        let mut scan = Self { request, source, replay: None, rations: array::from_fn(|_| None) };
        if cap.is_some() || request.strict {
            scan.replay = Some(Replay::new(source)?);
            scan.rations = scan.survey(cap)?;
        }
        Ok(scan)
    }

    fn survey(&self, cap: Option<Cap<'_>>) -> Result<[Option<Ration>; N]> {
        let spend = cap.and_then(|cap| cap.spend).map(|formula| ("--spend", formula));
        // Only a pass that reads outcomes knows the training file and its held-out rows.
        let outcomes = if self.request.holdout { Outcomes::IfPresent } else { Outcomes::Unwanted };
        let stream =
            self.open(Needs { formulas: spend.as_slice(), outcomes, ..Needs::default() })?;
        let mut rankings: [Ranking; N] = array::from_fn(|_| Ranking::default());
        let candidates = |all: [Scored; N]| {
            let Some(cap) = cap else { return Ok(Vec::new()) };
            all.iter().zip(self.request.rationed).map(|(one, at)| cap.candidates(one, at)).collect()
        };
        let findings = self.run(stream, candidates, |candidates: Vec<Vec<_>>| {
            for (ranking, candidates) in rankings.iter_mut().zip(candidates) {
                candidates.into_iter().for_each(|candidate| ranking.push(candidate));
            }
            Ok(())
        })?;
        for (found, model) in findings.iter().zip(self.request.models) {
            let surprises = found.surprises.words(model);
            if self.request.strict && !surprises.is_empty() {
                let list = surprises.join("\n  ");
                return Err(Error::data(format!("--strict refuses these rows:\n  {list}")));
            }
        }
        Ok(rankings.map(|ranking| cap.map(|cap| cap.ration(ranking))))
    }

    pub(super) fn open(&self, needs: Needs<'_>) -> Result<Stream<'_, N>> {
        let Request { models, options, holdout, .. } = self.request;
        let source = self.replay.as_ref().map_or(self.source, Replay::source);
        let needs = Needs { weights: options.cap.is_set(), ..needs };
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
    ) -> Result<[Findings; N]> {
        let Request { models, rationed, holdout, progress, .. } = self.request;
        let rations = &self.rations;
        let used = models.map(|model| model.ensemble().used_features());
        let decide = |mut batches: [Batch<'_>; N]| {
            if holdout {
                keep_held_out(&mut batches);
            }
            let mut all = indexed(batches).map(|(at, batch)| Scored::new(models[at], batch));
            let seen: [_; N] = array::from_fn(|at| {
                let taken = rations[at].as_ref().map(|it| it.apply(&mut all[at], rationed[at]));
                Seen::of(&all[at], &used[at], taken.unwrap_or_default())
            });
            Ok((seen, map(all)?))
        };
        let mut totals: [Seen; N] = array::from_fn(|_| Seen::default());
        let summaries = stream.run(progress, decide, |(seen, result)| {
            totals.iter_mut().zip(seen).for_each(|(total, seen)| total.merge(seen));
            sink(result)
        })?;
        if holdout && summaries.iter().any(|summary| !summary.is_training_file) {
            return Err(Error::data(
                "--holdout needs the very file that the model was trained on; leave the option out \
                 to take every row of this one",
            ));
        }
        Ok(indexed(summaries).map(|(at, summary)| {
            let Seen { surprises, taken, trainable } = std::mem::take(&mut totals[at]);
            let action = || models[at].schema().actions[usize::from(rationed[at])].clone();
            let capped = rations[at].as_ref().map(|ration| ration.report(action(), taken));
            let training_rows = if summary.is_training_file { trainable } else { 0 };
            Findings { summary, capped, surprises, training_rows }
        }))
    }
}

impl<'b> Scored<'b> {
    fn new(model: &'b Model, batch: Batch<'b>) -> Self {
        let scores = decide::scores(model, &batch.rows);
        let actions = decide::actions(model, &batch.rows, &scores);
        Self { model, overruled: vec![false; scores.len()], batch, scores, actions }
    }

    /// The row's position in the whole table, from 0.
    pub(super) fn position(&self, row: usize) -> u64 {
        self.batch.first_row + u64::from(self.batch.picked[row])
    }

    /// Where the row lies, such as `line 12`.
    pub(super) fn place(&self, row: usize) -> String {
        self.batch.place(self.batch.picked[row] as usize)
    }

    /// Each decision with what it costs.
    pub(super) fn entries(&self) -> Vec<Entry> {
        let Batch { rows, labelled, .. } = &self.batch;
        let entry = |(row, tests)| Entry::of(rows, row, labelled[row], self.actions[row], tests);
        decide::tests(self.model, rows).into_iter().enumerate().map(entry).collect()
    }

    /// The money that `action` is expected to save on the row, against the other action.
    pub(super) fn gain_of(&self, action: u16, row: usize) -> f64 {
        let gain = decide::gain(self.model, &self.batch.rows, row, self.scores[row]);
        if action == 1 { gain } else { -gain }
    }
}

impl Seen {
    fn of(scored: &Scored, used: &[usize], taken: [f64; 2]) -> Self {
        let batch = &scored.batch;
        let trainable = |&row: &usize| is_usable(batch, row) && !batch.held_out[row];
        let trainable = (0..batch.rows.len).filter(trainable).count() as u64;
        Self { surprises: Surprises::of(scored, used), taken, trainable }
    }

    fn merge(&mut self, later: Self) {
        self.surprises.merge(later.surprises);
        self.taken = [0, 1].map(|at| self.taken[at] + later.taken[at]);
        self.trainable += later.trainable;
    }
}

impl Findings {
    /// Refuses figures that mean nothing.
    pub(super) fn check(&self, figures: &Figures) -> Result<()> {
        let problem = match (self.summary.rows, self.summary.picked, &figures.outcome) {
            (0, _, _) => "the table has no rows to measure",
            (_, 0, _) => "no row passes --where",
            _ if figures.rows == 0 => "no row is both held out and picked by --where",
            (.., Some(known)) if !known.money.saved().is_finite() => {
                "the costs are too large to add up; give them in a larger unit"
            }
            _ => return Ok(()),
        };
        Err(Error::data(problem))
    }

    /// What the user should know about the reading and the rows.
    pub(super) fn notices(&self, model: &Model) -> Vec<String> {
        [
            self.summary.notices.clone(),
            Vec::from_iter(self.summary.left_out.clone()),
            self.surprises.words(model),
        ]
        .concat()
    }
}

/// Whether training could have learned from a row, had it not held it out.
fn is_usable(batch: &Batch, row: usize) -> bool {
    batch.labelled[row] && !batch.outside[row]
}

fn keep_held_out(batches: &mut [Batch<'_>]) {
    let held_out = |row| batches.iter().all(|batch| batch.held_out[row] && is_usable(batch, row));
    let keep: Vec<bool> = (0..batches[0].rows.len).map(held_out).collect();
    for batch in batches {
        batch.rows = batch.rows.select(&keep);
        retain(&mut batch.picked, &keep);
        for flags in [&mut batch.labelled, &mut batch.outside, &mut batch.held_out] {
            retain(flags, &keep);
        }
        batch.values.iter_mut().for_each(|values| retain(values, &keep));
    }
}

fn retain<T>(values: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    values.retain(|_| keep.next() == Some(&true));
}

fn indexed<T, const N: usize>(items: [T; N]) -> [(usize, T); N] {
    let mut next = 0;
    items.map(|item| {
        next += 1;
        (next - 1, item)
    })
}
