//! Reads a table for scoring, a batch at a time, in memory that does not grow with it.

use std::borrow::Cow;

use super::Rows;
use crate::costs::CostOptions;
use crate::progress::Progress;
use crate::table::{ReadOptions, Source};
use crate::{Model, Result};

/// What a caller needs from a table beyond the features that the model uses.
#[derive(Debug, Clone, Copy, Default)]
pub struct Needs<'a> {
    /// Also reads the model's unused features, where the table has them.
    pub all_features: bool,
    /// Labels, costs, weights and test prices.
    pub outcomes: Outcomes,
    /// Leaves out a per-row model's stakes, for a caller who wants scores but no actions.
    pub scores_only: bool,
    /// Columns whose text is wanted. Each item is a name, or several with commas between.
    pub text: &'a [String],
    /// The option's name and the formula of each further number wanted, finite on every row.
    pub formulas: &'a [(&'a str, &'a str)],
}

/// Whether rows come with their outcomes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Outcomes {
    /// They are not read.
    #[default]
    Unwanted,
    /// They are read if the table has their columns.
    IfPresent,
    /// A table without their columns is an error.
    Required,
}

/// A table opened for scoring by `N` models.
pub struct Stream<'a, const N: usize> {
    _models: [&'a Model; N],
}

/// Consecutive rows of the table, as one model reads them.
pub struct Batch<'a> {
    /// How many of the table's rows come before these.
    pub first_row: u64,
    /// How many of the table's rows the batch covers, whether or not they pass `--where`.
    pub covered: usize,
    /// For each of `rows`, its position among the covered rows; rising.
    pub picked: Vec<u32>,
    /// The rows that pass `--where`. One without a label has label 0 and costs of 0.
    pub rows: Rows,
    /// For each of `rows`, whether its outcome is known.
    pub labelled: Vec<bool>,
    /// For each of `rows`, whether it fails the `--where` of training.
    pub outside: Vec<bool>,
    /// For each of `rows`, whether training held it out, supposing that this is the training file.
    pub held_out: Vec<bool>,
    /// For each of [`Needs::formulas`], its value on each of `rows`.
    pub values: Vec<Vec<f64>>,
    _text: &'a str,
}

/// What a whole table turned out to hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    /// All its rows.
    pub rows: u64,
    /// The rows that pass `--where`.
    pub picked: u64,
    /// Picked rows left without an outcome, where outcomes were read.
    pub unlabelled: u64,
    /// Picked rows that fail the `--where` of training.
    pub outside: u64,
    /// For each of the schema's features, how many cells held a level that training never saw.
    pub unseen: Vec<u64>,
    /// The SHA-256 of the file's text, in hex.
    pub hash: Option<String>,
    /// Whether this is the file that the model was trained on.
    pub is_training_file: bool,
    /// What the user should know about the reading, such as rows left out, a sentence each.
    pub notices: Vec<String>,
}

impl<'a, const N: usize> Stream<'a, N> {
    /// Opens a table and binds its columns by name. Whatever `costs` gives overrides the models'.
    pub fn open(
        _source: Source<'a>,
        _models: [&'a Model; N],
        _read: &ReadOptions,
        _costs: &CostOptions,
        _needs: Needs<'_>,
    ) -> Result<Self> {
        todo!()
    }

    /// Whether every model's rows will come with outcomes.
    pub fn has_outcomes(&self) -> bool {
        todo!()
    }

    /// The names of the columns in [`Needs::text`], as the table spells them.
    pub fn text_names(&self) -> Vec<String> {
        todo!()
    }

    /// Runs `map` on every batch, in parallel, and hands its results to `sink` in the table's
    /// order, on the calling thread. Batches do not depend on the number of threads.
    pub fn run<T: Send>(
        self,
        _progress: &dyn Progress,
        _map: impl Fn([Batch<'_>; N]) -> Result<T> + Sync,
        _sink: impl FnMut(T) -> Result<()>,
    ) -> Result<[Summary; N]> {
        todo!()
    }
}

impl Batch<'_> {
    /// The text in the `column`th of [`Stream::text_names`], on the covered row at `position`.
    pub fn text(&self, _column: usize, _position: usize) -> Cow<'_, str> {
        todo!()
    }

    /// Where the covered row at `position` lies, such as `line 12`.
    pub fn place(&self, _position: usize) -> String {
        todo!()
    }
}
