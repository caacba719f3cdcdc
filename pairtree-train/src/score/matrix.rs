//! The fast path for rows that are already plain numbers: no table, no names and no notices.

use multiversion::multiversion;
use pairtree_infer::Features;
use pairtree_infer::batch::{Lockstep, Step};
use rayon::prelude::*;

use super::decide::{self, ROWS_FIT};
use crate::core::{Kind, Progress, Rows};
use crate::{Model, Result};

/// The rows that a thread takes at a time: few enough to stay in cache between check and score.
/// No more than this are scored on the calling thread.
pub const MATRIX_TASK: usize = 1024;

/// Fewer rows than this are quicker to walk one by one than to score as a block.
const FEW_ROWS: usize = 8;

/// A walk down one tree takes about as long as a look at this many cells. Rows wider than their
/// walks are walked, and then only the cells on their paths are checked.
const CELLS_PER_WALK: usize = 100;

/// Fills `answers` with what `answer` makes of each row's score. The rows lie one after another in
/// `values`, each with a number for every feature of the schema.
///
/// Returns `false`, with `answers` unfinished, if the rows need [`predict`](super::predict): to
/// read levels or `--missing` codes, to refuse a number, or to tell of blanks that training never saw.
pub fn score_matrix<T: Copy + Sync + Into<f64>, A: Copy + Send>(
    model: &Model,
    values: &[T],
    answers: &mut [A],
    answer: impl Fn(i32) -> A + Sync,
    progress: &dyn Progress,
) -> Result<bool> {
    let width = model.schema().features.len();
    if width == 0 || values.len() != width * answers.len() || !reads_plain_numbers(model) {
        return Ok(false);
    }
    let had_blanks = &model.profile().had_blanks[..];
    let is_wide = width > CELLS_PER_WALK * model.ensemble().trees.len();
    let device = model.blob().device();
    let in_lockstep = answers.len() >= FEW_ROWS && model.ensemble().trees.len() == 1;
    let nodes = if in_lockstep { 2 * device.header().splits as usize + 1 } else { 0 };
    let mut steps = vec![Step::default(); nodes];
    let lockstep = Lockstep::new(device, &mut steps);
    let task = |(values, answers): (&[T], &mut [A])| {
        progress.check()?;
        if !is_wide && !are_ordinary(had_blanks, values) {
            return Ok(false);
        }
        let (scores, mut ordinary) = (&mut [0; MATRIX_TASK][..answers.len()], true);
        match &lockstep {
            Some(tree) if is_wide => {
                let read = |feature: usize, value| {
                    ordinary &= is_ordinary(single(value), had_blanks[feature]);
                    single(value)
                };
                tree.score(values, scores, read).expect(ROWS_FIT);
            }
            Some(tree) => tree.score(values, scores, |_, value| single(value)).expect(ROWS_FIT),
            None if is_wide || scores.len() < FEW_ROWS => {
                for (score, row) in scores.iter_mut().zip(values.chunks(width)) {
                    let walked = device.score(Numbers { row, had_blanks });
                    ordinary &= walked.map(|walked| *score = walked).is_ok();
                }
            }
            None => model.blob().score_rows(values, scores),
        }
        answer_each(scores, answers, &answer);
        Ok(ordinary)
    };
    if answers.len() <= MATRIX_TASK {
        return task((values, answers));
    }
    let tasks = values.par_chunks(width * MATRIX_TASK).zip(answers.par_chunks_mut(MATRIX_TASK));
    tasks.map(task).find_any(|done| *done != Ok(true)).unwrap_or(Ok(true))
}

/// What a score means without any costs: the probability of label 1 from a per-row model, and
/// otherwise the money that action 1 is expected to save.
pub fn estimate(model: &Model, score: i32) -> f64 {
    decide::probability(model, score)
        .unwrap_or_else(|| decide::gain(model, &Rows::default(), 0, score))
}

/// A tree has few scores and an answer may take an exponential, so recent answers are kept.
fn answer_each<A: Copy>(scores: &[i32], answers: &mut [A], answer: impl Fn(i32) -> A) {
    if scores.len() < FEW_ROWS {
        return answers.iter_mut().zip(scores).for_each(|(slot, &score)| *slot = answer(score));
    }
    let mut recent = [(0, answer(0)); 256];
    for (slot, &score) in answers.iter_mut().zip(scores) {
        let known = &mut recent[usize::from(score as u8)];
        if known.0 != score {
            *known = (score, answer(score));
        }
        *slot = known.1;
    }
}

fn reads_plain_numbers(model: &Model) -> bool {
    let recipe = model.recipe();
    let features = || model.schema().features.iter();
    let has_codes = || features().any(|feature| !recipe.missing_codes(&feature.name).is_empty());
    recipe.filter.is_none()
        && recipe.derived.is_empty()
        && recipe.forced.is_empty()
        && features().all(|feature| matches!(feature.kind, Kind::Numeric))
        && (recipe.missing.is_empty() || !has_codes())
}

#[multiversion(targets("x86_64+avx2"))]
fn are_ordinary<T: Copy + Into<f64>>(had_blanks: &[bool], values: &[T]) -> bool {
    // The bits of a float's size order as the sizes do, with blanks above infinity. These folds
    // never stop early, and take many rows at a time, so that they vectorise.
    let size = |&value: &T| single(value).abs().to_bits();
    if values.iter().map(size).fold(0, u32::max) < f32::INFINITY.to_bits() {
        return true;
    }
    let had_blanks = had_blanks.repeat(32);
    values.chunks(had_blanks.len()).all(|rows| {
        let cells = rows.iter().zip(&had_blanks);
        cells.fold(true, |all, (&value, &had_blanks)| all & is_ordinary(single(value), had_blanks))
    })
}

/// Whether a value is finite, or a blank in a feature that had blanks in training.
#[inline]
fn is_ordinary(value: f32, had_blanks: bool) -> bool {
    value.is_finite() | value.is_nan() & had_blanks
}

fn single<T: Into<f64>>(value: T) -> f32 {
    value.into() as f32
}

/// A row that withholds any value that is not ordinary, which stops a walk.
struct Numbers<'a, T> {
    row: &'a [T],
    had_blanks: &'a [bool],
}

impl<T: Copy + Into<f64>> Features for Numbers<'_, T> {
    fn count(&self) -> usize {
        self.row.len()
    }

    fn value(&mut self, feature: usize) -> Option<f32> {
        let value = single(*self.row.get(feature)?);
        is_ordinary(value, *self.had_blanks.get(feature)?).then_some(value)
    }
}
