//! What comes to light about a model while a table streams past it.

use super::cap::{Capped, Ration};
use super::scored::Scored;
use super::surprises::Surprises;
use crate::Model;
use crate::data::{Batch, Summary};

/// What came to light about one model on a whole table.
pub(super) struct Findings {
    /// How many rows were decided on.
    pub(super) rows: u64,
    /// How many of them the model was trained on.
    pub(super) training_rows: u64,
    pub(super) capped: Option<Capped>,
    /// A sentence for each way in which the rows are unlike the training rows.
    pub(super) surprises: Vec<String>,
    pub(super) summary: Summary,
}

/// What some batches add to the findings.
#[derive(Default)]
pub(super) struct Seen {
    surprises: Surprises,
    /// The weight of the rows that wanted the rationed action, and of those that got it.
    taken: [f64; 2],
    /// The rows that training would have learned from, were this its file.
    trainable: u64,
}

impl Seen {
    /// `used` lists the features that the model reads.
    pub(super) fn of(scored: &Scored, used: &[usize], taken: [f64; 2]) -> Self {
        let batch = &scored.batch;
        let trainable = |&row: &usize| is_usable(batch, row) && !batch.held_out[row];
        let trainable = (0..batch.rows.len).filter(trainable).count() as u64;
        Self { surprises: Surprises::of(scored, used), taken, trainable }
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.surprises.merge(later.surprises);
        self.taken = [0, 1].map(|at| self.taken[at] + later.taken[at]);
        self.trainable += later.trainable;
    }

    pub(super) fn finish(
        &self,
        model: &Model,
        ration: Option<&Ration>,
        summary: Summary,
    ) -> Findings {
        Findings {
            rows: self.surprises.rows,
            training_rows: if summary.is_training_file { self.trainable } else { 0 },
            capped: ration.map(|ration| ration.report(model.schema(), self.taken)),
            surprises: self.surprises.words(model),
            summary,
        }
    }
}

impl Findings {
    /// What the user should know about the reading and the rows.
    pub(super) fn notices(&self) -> Vec<String> {
        [&self.summary.notices, self.summary.left_out.as_slice(), &self.surprises].concat()
    }
}

/// Whether training took a row, to learn from or to hold out, were this its file.
pub(super) fn is_usable(batch: &Batch, row: usize) -> bool {
    batch.labelled[row] && !batch.outside[row]
}
