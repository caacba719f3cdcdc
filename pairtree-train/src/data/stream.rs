//! Reads a table for scoring, a batch at a time, in memory that does not grow with it.

use std::borrow::Cow;

use super::binding::Binding;
use super::gather::Tally;
use super::select;
use super::{Rows, notices};
use crate::core::Progress;
use crate::data::Formula;
use crate::data::costs::{CostOptions, Outside, PriceList, Prices};
use crate::formula::names_in;
use crate::table::{Block, ReadOptions, Reader, Source};
use crate::{Model, Result};

/// What a caller needs from a table beyond the features that the model uses.
#[derive(Debug, Clone, Copy, Default)]
pub struct Needs<'a> {
    /// Also reads the model's unused features, where the table has them.
    pub all_features: bool,
    /// Labels, costs, weights and test prices.
    pub outcomes: Outcomes,
    /// Reads the weights, where the table has them, even if outcomes are unwanted.
    pub weights: bool,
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
}

/// A table opened for scoring by `N` models.
pub struct Stream<'a, const N: usize> {
    source: Source<'a>,
    reader: Reader<'a>,
    layout: Layout<'a, N>,
}

/// What is read from each block.
struct Layout<'a, const N: usize> {
    bindings: [Binding<'a>; N],
    width: usize,
    filter: Option<Formula>,
    text_columns: Vec<usize>,
    formulas: Vec<Formula>,
}

/// What one block gives.
struct Outcome<T, const N: usize> {
    /// `None` if some rows cannot be priced.
    mapped: Option<T>,
    tally: Tally,
    outside: [Outside; N],
}

/// Consecutive rows of the table, as one model reads them.
pub struct Batch<'a> {
    /// How many of the table's rows come before these.
    pub first_row: u64,
    /// How many of the table's rows the batch covers, whether or not they pass `--where`.
    pub covered: usize,
    /// For each of `rows`, its position among the covered rows; rising.
    pub picked: Vec<u32>,
    /// The rows that pass `--where` and, where weights are read, weigh more than 0. One without a label has label 0 and costs of 0.
    pub rows: Rows,
    /// For each of `rows`, whether its outcome is known.
    pub labelled: Vec<bool>,
    /// For each of `rows`, whether it fails the `--where` of training.
    pub outside: Vec<bool>,
    /// For each of `rows`, whether training held it out, supposing that this is the training file.
    pub held_out: Vec<bool>,
    /// For each of [`Needs::formulas`], its value on each of `rows`.
    pub values: Vec<Vec<f64>>,
    block: &'a Block<'a>,
    text_columns: &'a [usize],
}

/// What a whole table turned out to hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    /// All its rows.
    pub rows: u64,
    /// The rows that pass `--where`.
    pub picked: u64,
    /// Whether this is the file that the model was trained on.
    pub is_training_file: bool,
    /// How many rows were not picked and why, as a sentence, if any were not.
    pub left_out: Option<String>,
    /// What else the user should know about the reading, a sentence each.
    pub notices: Vec<String>,
}

impl<'a, const N: usize> Stream<'a, N> {
    /// Opens a table and binds its columns by name. Whatever `costs` gives overrides the models'.
    pub fn open(
        source: Source<'a>,
        models: [&'a Model; N],
        read: &ReadOptions,
        costs: &CostOptions,
        needs: Needs<'_>,
    ) -> Result<Self> {
        let mut expected: Vec<String> =
            costs.texts().chain(read.filter.as_deref()).flat_map(names_in).collect();
        for model in models {
            expected.extend(model.schema().features.iter().map(|feature| feature.name.clone()));
            expected.extend(model.recipe().outcome_columns());
        }
        let mut reader =
            Reader::open(source, read, &expected).map_err(|error| source.blame(error))?;
        let features = models.iter().flat_map(|model| &model.schema().features);
        let prices = Prices::read(&costs.case, &reader.header, features)?;
        let layout = Layout::new(&reader, models, read, costs, prices.as_ref(), needs)
            .map_err(|error| source.blame(error))?;
        if needs.outcomes == Outcomes::Unwanted {
            reader.skip_hash();
        }
        Ok(Self { source, reader, layout })
    }

    /// The names of the columns in [`Needs::text`], as the table spells them.
    pub fn text_names(&self) -> Vec<String> {
        self.layout
            .text_columns
            .iter()
            .map(|&index| self.reader.header.names[index].clone())
            .collect()
    }

    /// Runs `map` on every batch, in parallel, and hands its results to `sink` in the table's
    /// order, on the calling thread. Batches do not depend on the number of threads.
    pub fn run<T: Send>(
        self,
        progress: &dyn Progress,
        map: impl Fn([Batch<'_>; N]) -> Result<T> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<[Summary; N]> {
        let Self { source, mut reader, layout } = self;
        let reading = std::mem::take(&mut reader.notices);
        let mut tally = Tally::default();
        let mut outside: [Outside; N] = std::array::from_fn(|_| Outside::default());
        // After a row that cannot be priced, the rest are read only to count its like.
        let take = |outcome: Outcome<T, N>| {
            tally += outcome.tally;

            outside.iter_mut().zip(outcome.outside).for_each(|(all, more)| all.add(more));
            outcome
                .mapped
                .filter(|_| outside.iter().all(Outside::is_empty))
                .map_or(Ok(()), &mut sink)
        };
        let hash = reader
            .run(progress, |block| layout.read(block, &map), take)
            .map_err(|error| source.blame(error))?;
        for (binding, outside) in layout.bindings.iter().zip(&outside) {
            binding
                .pricing
                .iter()
                .try_for_each(|pricing| pricing.refuse(outside))
                .map_err(|error| source.blame(error))?;
        }
        Ok(std::array::from_fn(|at| {
            let binding = &layout.bindings[at];

            Summary {
                rows: tally.rows,
                picked: tally.rows - tally.filtered - tally.weightless,

                is_training_file: hash.is_some() && hash == binding.model.recipe().hash,
                left_out: notices::rows_left_out(tally),
                notices: reading
                    .iter()
                    .chain(&binding.notices)
                    .cloned()
                    .chain(notices::empty_rows(tally))
                    .collect(),
            }
        }))
    }
}

impl<'a, const N: usize> Layout<'a, N> {
    fn new(
        reader: &Reader<'_>,
        models: [&'a Model; N],
        read: &ReadOptions,
        costs: &CostOptions,
        prices: Option<&PriceList>,
        needs: Needs<'_>,
    ) -> Result<Self> {
        let given = reader.missing(read)?;
        let missing = models.map(|model| [&model.recipe().missing[..], &given].concat());
        let bind = |at: usize| {
            Binding::new(models[at], &reader.columns(&missing[at]), costs, prices, needs)
        };
        let bindings: Vec<_> = (0..N).map(bind).collect::<Result<_>>()?;
        let missing = missing.concat();
        let columns = reader.columns(&missing);
        let formulas =
            needs.formulas.iter().map(|(option, text)| Formula::parse(text, option, &columns));
        Ok(Self {
            bindings: bindings.try_into().unwrap_or_else(|_| unreachable!("one binding a model")),
            width: reader.header.names.len(),
            filter: read
                .filter
                .as_ref()
                .map(|text| Formula::parse(text, "--where", &columns))
                .transpose()?,
            text_columns: reader.header.find_all(needs.text, "the output")?,
            formulas: formulas.collect::<Result<_>>()?,
        })
    }

    fn read<T>(
        &self,
        block: &Block<'_>,
        map: impl Fn([Batch<'_>; N]) -> Result<T>,
    ) -> Result<Outcome<T, N>> {
        let mut picked = block.rows();
        if let Some(filter) = &self.filter {
            picked = select(&picked, &filter.truths(block, &picked)?);
        }
        let (rows, passed) = (block.len as u64, picked.len() as u64);
        block.check_rows(&picked, self.width)?;
        let picked =
            self.bindings.iter().try_fold(picked, |rows, binding| binding.weighty(block, rows))?;
        let tally = Tally {
            filtered: rows - passed,
            weightless: passed - picked.len() as u64,
            ..Tally::of(block)
        };
        let values: Vec<_> = self
            .formulas
            .iter()
            .map(|formula| formula.amounts(block, &picked))
            .collect::<Result<_>>()?;
        let mut batches: [Batch; N] = std::array::from_fn(|_| Batch {
            first_row: block.first_row,
            covered: block.len,
            picked: picked.clone(),
            rows: Rows::default(),
            labelled: Vec::new(),
            outside: Vec::new(),
            held_out: Vec::new(),
            values: values.clone(),
            block,
            text_columns: &self.text_columns,
        });
        let mut outside = std::array::from_fn(|_| Outside::default());
        for (at, binding) in self.bindings.iter().enumerate() {
            outside[at] = binding.fill(&mut batches[at], block)?;
        }
        let mapped = outside.iter().all(Outside::is_empty).then(|| map(batches)).transpose()?;
        Ok(Outcome { mapped, tally, outside })
    }
}

impl Batch<'_> {
    /// The text in the `column`th of [`Stream::text_names`], on the covered row at `position`.
    pub fn text(&self, column: usize, position: usize) -> Cow<'_, str> {
        self.block.text(self.text_columns[column], position as u32)
    }

    /// Where the covered row at `position` lies, such as `line 12`.
    pub fn place(&self, position: usize) -> String {
        self.block.place(position as u32)
    }
}
