//! The native half of `pairtree_ml`. It lends Python's arrays to `pairtree-train`, and holds no
//! logic of its own. `pairtree_ml/_core.pyi` gives the Python types.
#![cfg(feature = "extension")]

mod arrow;
mod columns;
mod errors;
mod matrix;
mod model;
mod options;
mod work;

use pairtree_train::data::{Dataset, Purpose};
use pairtree_train::model::CostSums;
use pairtree_train::table::{BLANKS, Source, fold};
use pairtree_train::{TrainOptions, Trained};
use pyo3::prelude::*;

use columns::Columns;
use model::Model;

// Arrays are read where they lie, and pools are kept safe across a fork, under the GIL.
#[pymodule(name = "_core", gil_used = true)]
mod core {
    #[pymodule_export]
    use super::arrow::{ArrowColumn, arrow_columns};
    #[pymodule_export]
    use super::columns::{declared, is_copy, texts_of};
    #[pymodule_export]
    use super::errors::PairTreeError;
    #[pymodule_export]
    use super::options::{in_python_terms, python_name, renamed};
    #[pymodule_export]
    use super::{Model, default_options, fold_label, savings, train};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

/// Learns a model, and gives it with the notices.
#[pyfunction]
fn train(
    py: Python<'_>,
    columns: Columns<'_>,
    options: &str,
    jobs: Option<isize>,
) -> PyResult<(Model, Vec<String>)> {
    let (table, options) = (columns.table()?, options::parse(options)?);
    let Trained { model, notices, .. } = work::run(py, jobs, |progress| {
        pairtree_train::train(Source::Memory(&table), &options, progress)
    })?;
    Ok((Model(model), notices))
}

/// The savings of decisions that were made elsewhere. The one feature is 1 where they were wrong.
#[pyfunction]
fn savings(py: Python<'_>, columns: Columns<'_>, options: &str) -> PyResult<Option<f64>> {
    let (table, options) = (columns.table()?, options::parse::<TrainOptions>(options)?);
    let Dataset { rows, .. } = work::run(py, None, |progress| {
        Dataset::load(Source::Memory(&table), &options.data, Purpose::default(), progress)
    })?;
    let (Some(labels), [wrong]) = (&rows.labels, &rows.features[..]) else { return Ok(None) };
    let decision = |row: usize| (row, usize::from((labels[row] == 1) != (wrong[row] == 1.0)));
    Ok(CostSums::of(&rows, (0..rows.len).map(decision)).money().savings())
}

/// A label in the form in which the library compares it; `None` if it reads as a blank.
#[pyfunction]
fn fold_label(text: &str) -> Option<String> {
    Some(fold(text).into_owned()).filter(|folded| folded != "na" && !BLANKS.contains(&&**folded))
}

/// Every option of training at its default, as JSON.
#[pyfunction]
fn default_options() -> String {
    serde_json::json!(TrainOptions::default()).to_string()
}
