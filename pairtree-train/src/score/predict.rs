//! A decision for each row, with whatever else is asked about it.

use pairtree_infer::MAX_REASONS;

use super::decide;
use super::input::ScanSummary;
use super::listing::Listing;
use super::matrix::estimate;
use super::options::{PredictOptions, ScoreOptions};
use super::reasons::{Explainer, Reasons};
use super::scan::{Request, Scan};
use super::scored::Scored;
use crate::core::output::Output;
use crate::core::{Decide, Progress, words};
use crate::data::costs::CostOptions;
use crate::data::{Batch, Needs, Stream, Summary};
use crate::model::points::PointsTable;
use crate::model::rules::leaf_numbers;
use crate::table::{ReadOptions, Source};
use crate::{Error, Model, Result};

pub(crate) const REASON_COLUMNS: [&str; MAX_REASONS] =
    ["reason_1", "reason_2", "reason_3", "reason_4"];

/// The decisions on the rows that pass `--where`, in order. What was not asked for is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Predictions {
    /// Each row's action, as an index into the schema's actions.
    pub actions: Vec<u16>,
    /// For each row, the money that each action after the first is expected to save over it.
    pub scores: Vec<f64>,
    /// The probability of label 1 on each row, which comes with the scores of a per-row model.
    pub probabilities: Vec<f64>,
    /// Each row's points, which come with the scores of a scorecard.
    pub points: Vec<i32>,
    /// For each row, the leaf that it reaches in each tree, numbered from 1 and from the left.
    pub leaves: Vec<u32>,
    /// Each row's reasons, the strongest first.
    pub reasons: Reasons,
    /// What the user should know, a sentence each.
    pub notices: Vec<String>,
}

/// Decides on a table, and keeps the results in memory.
pub fn predict(
    model: &Model,
    source: Source<'_>,
    options: &PredictOptions,
    progress: &dyn Progress,
) -> Result<Predictions> {
    let (predictor, scan) = Predictor::prepare(model, source, options, progress)?;
    let mut all = Predictions::default();
    let predict = |[scored]: [Scored; 1]| Ok(predictor.predict(&scored));
    let [scanned] = scan.run(scan.open(Needs::default())?, predict, |batch| {
        all.actions.extend(batch.actions);
        all.scores.extend(batch.scores);
        all.probabilities.extend(batch.probabilities);
        all.points.extend(batch.points);
        all.leaves.extend(batch.leaves);
        all.reasons.append(batch.reasons);
        Ok(())
    })?;
    Ok(Predictions { notices: predictor.notices(&scanned), ..all })
}

/// Streams a line of CSV to `output` for each row of a table: the columns to `keep`, the action,
/// and whatever `options` add. Returns what the user should know, a sentence each.
pub fn predict_csv(
    model: &Model,
    source: Source<'_>,
    options: &PredictOptions,
    keep: &[String],
    output: &mut Output,
    progress: &dyn Progress,
) -> Result<Vec<String>> {
    let (predictor, scan) = Predictor::prepare(model, source, options, progress)?;
    let stream = scan.open(Needs { text: keep, ..Needs::default() })?;
    let kept = stream.text_names();
    // Held back so that a table which fails at once leaves nothing on standard output.
    let mut header =
        Listing::header(&kept, &Vec::from_iter(predictor.columns().iter().map(String::as_str)));
    let lines = |[scored]: [Scored; 1]| Ok(predictor.lines(&scored, kept.len()));
    let [mut scanned] = scan.run(stream, lines, |lines| {
        output.put(&std::mem::take(&mut header))?;
        output.put(&lines)
    })?;
    output.put(&header)?;
    let Summary { rows, picked, left_out, .. } = &mut scanned.summary;
    if let Some(notice) = left_out {
        let (blank, rows) = (words::count(*rows - *picked), words::counted(*rows, "row"));
        *notice = format!(
            "the action is blank on {blank} of {rows}, for --where or for want of any cell"
        );
    }
    Ok(predictor.notices(&scanned))
}

/// What each row's score means, which needs no costs: the probability of
/// label 1 from a per-row model, and otherwise the money that action 1 is expected to save.
pub fn estimates(
    model: &Model,
    source: Source<'_>,
    read: &ReadOptions,
    progress: &dyn Progress,
) -> Result<Vec<f64>> {
    decide::need_scores(model, "an estimate")?;
    if model.ensemble().picks_action() {
        return Err(Error::model("this model has a score for each action; predict with --score"));
    }
    let needs = Needs { scores_only: true, every_row: true, ..Needs::default() };
    let mut all = Vec::new();
    let stream = Stream::open(source, [model], read, &CostOptions::default(), needs)?;
    let estimates = |[batch]: [Batch; 1]| {
        Ok(decide::scores(model, &batch.rows).iter().map(|&score| estimate(model, score)).collect())
    };
    stream.run(progress, estimates, |more: Vec<f64>| {
        all.extend(more);
        Ok(())
    })?;
    Ok(all)
}

struct Predictor<'a> {
    model: &'a Model,
    options: &'a PredictOptions,
    explainer: Option<Explainer<'a>>,
    /// A scorecard's table, if scores are wanted.
    points: Option<PointsTable>,
    /// For each tree, the number of each node among its leaves; empty unless leaves are wanted.
    leaf_numbers: Vec<Vec<u32>>,
}

impl<'a> Predictor<'a> {
    fn prepare(
        model: &'a Model,
        source: Source<'a>,
        options: &'a PredictOptions,
        progress: &'a dyn Progress,
    ) -> Result<(Self, Scan<'a, 1>)> {
        let PredictOptions { score, leaf, reasons, wording, strict, scoring } = options;
        if *score {
            decide::need_scores(model, "--score")?;
        }
        let explains = *reasons || wording.is_some();
        let explainer = explains.then(|| Explainer::new(model, wording.as_deref())).transpose()?;
        let trees = model.ensemble().trees.iter().filter(|_| *leaf);
        let leaf_numbers = trees.map(leaf_numbers).collect();
        let request =
            Request::new([model], [scoring.cap.action(model.schema())?], scoring, progress);
        let scan = Scan::prepare(source, Request { strict: *strict, every_row: true, ..request })?;
        let points = model.points_table().filter(|_| *score);
        Ok((Self { model, options, explainer, points, leaf_numbers }, scan))
    }

    fn predict(&self, scored: &Scored) -> Predictions {
        let rows = &scored.batch.rows;
        let to_score = || (0..rows.len).filter(|_| self.options.score);
        let probability = |row: usize| decide::probability(self.model, scored.scores[row]);
        let trees = self.model.ensemble().trees.iter().zip(&self.leaf_numbers);
        let leaves = |row: usize| {
            trees
                .clone()
                .map(move |(tree, numbers)| numbers[tree.leaf(|at| rows.features[at][row])])
        };
        Predictions {
            actions: scored.actions.clone(),
            scores: to_score().flat_map(|row| scored.gains(row).over_first()).collect(),
            probabilities: to_score().filter_map(probability).collect(),
            points: to_score()
                .filter_map(|row| Some(self.points.as_ref()?.points(scored.scores[row])))
                .collect(),
            leaves: (0..rows.len).flat_map(leaves).collect(),
            reasons: self.explainer.as_ref().map(|it| it.explain(scored)).unwrap_or_default(),
            notices: Vec::new(),
        }
    }

    /// Whether to add the `capped` column. Without it, an overruled row's reasons would mislead.
    fn marks_cap(&self) -> bool {
        self.explainer.is_some() && self.options.scoring.cap.is_set()
    }

    fn columns(&self) -> Vec<String> {
        let PredictOptions { score, leaf, .. } = *self.options;
        let per_row = self.model.schema().decide == Decide::PerRow;
        let scores = match &self.model.schema().actions[1..] {
            [_] => vec!["score".into()],
            several => Vec::from_iter(several.iter().map(|action| format!("score_{action}"))),
        };
        let scores = Vec::from_iter(scores.iter().map(String::as_str));
        let groups: [(bool, &[&str]); _] = [
            (true, &["action"]),
            (score, &scores),
            (score && per_row, &["probability"]),
            (self.points.is_some(), &["points"]),
            (leaf, &["leaf"]),
            (self.explainer.is_some(), &REASON_COLUMNS),
            (self.marks_cap(), &["capped"]),
        ];
        groups
            .iter()
            .filter(|group| group.0)
            .flat_map(|group| group.1)
            .map(|&it| it.into())
            .collect()
    }

    fn lines(&self, scored: &Scored, kept: usize) -> Vec<u8> {
        let (batch, width) = (&scored.batch, self.columns().len());
        if kept + width == 1 && batch.picked.len() == batch.covered {
            return Listing::of_choices(&self.model.schema().actions, &scored.actions);
        }
        let predictions = self.predict(scored);
        let mut listing = Listing::new();
        let mut picked = batch.picked.iter().enumerate().peekable();
        for position in 0..batch.covered {
            listing.kept(batch, kept, position);
            match picked.next_if(|&(_, &at)| at as usize == position) {
                Some((row, _)) => {
                    self.cells(&predictions, row, scored.overruled[row], &mut listing)
                }
                None => listing.blanks(width),
            }
            listing.end_line();
        }
        listing.into_bytes()
    }

    fn cells(&self, all: &Predictions, row: usize, overruled: bool, listing: &mut Listing) {
        listing.text(&self.model.schema().actions[usize::from(all.actions[row])]);
        let each = self.model.schema().actions.len() - 1;
        let scores = all.scores.get(row * each..(row + 1) * each).unwrap_or_default();
        scores.iter().chain(all.probabilities.get(row)).for_each(|&figure| listing.figure(figure));
        all.points.get(row).into_iter().for_each(|points| listing.text(&points.to_string()));
        match self.leaf_numbers.len() {
            0 => {}
            1 => listing.integer(all.leaves[row].into()),
            trees => {
                let leaves = all.leaves[row * trees..][..trees].iter().map(u32::to_string);
                listing.text(&leaves.collect::<Vec<_>>().join(" "));
            }
        }
        if self.explainer.is_some() {
            let reasons = all.reasons.of(row).chain([""; MAX_REASONS]);
            reasons.take(MAX_REASONS).for_each(|reason| listing.text(reason));
        }
        if self.marks_cap() {
            listing.text(if overruled { "yes" } else { "no" });
        }
    }

    fn notices(&self, scanned: &ScanSummary) -> Vec<String> {
        let ScoreOptions { costs, .. } = &self.options.scoring;
        let priced =
            CostOptions { case: Default::default(), ..costs.clone() } != Default::default();
        let mut notices = scanned.notices();
        if priced && self.model.schema().decide == Decide::Fixed {
            let notice = "this model's actions are fixed, so the costs given change none of them; \
                          train with these costs, or with --decide per-row";
            notices.push(notice.into());
        }
        notices.extend(scanned.capped.iter().map(|capped| capped.words()));
        notices
    }
}
