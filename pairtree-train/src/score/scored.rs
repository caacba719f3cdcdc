//! One model's decisions on one batch.

use super::decide;
use super::tally::Entry;
use crate::Model;
use crate::data::Batch;

/// A batch with one model's decisions, one for each of its `rows`.
pub(super) struct Scored<'b> {
    pub(super) model: &'b Model,
    pub(super) batch: Batch<'b>,
    pub(super) scores: Vec<i32>,
    pub(super) actions: Vec<u16>,
    /// Whether a cap changed the action.
    pub(super) overruled: Vec<bool>,
}

impl<'b> Scored<'b> {
    pub(super) fn new(model: &'b Model, batch: Batch<'b>) -> Self {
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
        decide::test_costs(self.model, rows).enumerate().map(entry).collect()
    }

    /// The money that `action` is expected to save on the row, against the other action.
    pub(super) fn gain_of(&self, action: u16, row: usize) -> f64 {
        let gain = decide::gain(self.model, &self.batch.rows, row, self.scores[row]);
        if action == 1 { gain } else { -gain }
    }
}
