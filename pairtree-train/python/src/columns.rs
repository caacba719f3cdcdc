//! Lends NumPy arrays and Arrow columns to the library as a table. Numbers and codes are not copied.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, DurationMicrosecondArray, DurationNanosecondArray, TimestampMicrosecondArray,
    TimestampNanosecondArray,
};
use foldhash::HashMap;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pairtree_train::table::{Column, Table};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

use crate::arrow::ArrowColumn;

/// An `f64` holds every whole number up to this.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Runs of columns, each with their names. Every array is contiguous and in C order.
#[derive(FromPyObject)]
pub struct Columns<'py>(Vec<(Vec<String>, Cells<'py>)>);

#[derive(FromPyObject)]
pub enum Cells<'py> {
    Doubles(PyReadonlyArray1<'py, f64>),
    Singles(PyReadonlyArray1<'py, f32>),
    Coded(PyReadonlyArray1<'py, i32>, Vec<String>),
    Arrow(PyRef<'py, ArrowColumn>),
    /// The last says whether the levels have an order.
    Categorical(PyReadonlyArray1<'py, i32>, Vec<String>, bool),
    /// Moments or durations, with NumPy's name for their type.
    Ticks(PyReadonlyArray1<'py, i64>, String),
    DoubleRows(PyReadonlyArray2<'py, f64>),
    SingleRows(PyReadonlyArray2<'py, f32>),
    Objects(PyReadonlyArray1<'py, Py<PyAny>>),
}

impl Columns<'_> {
    pub fn table(&self) -> PyResult<Table<'_>> {
        let mut table = Table::new();
        for (names, cells) in &self.0 {
            for (index, name) in names.iter().enumerate() {
                table = table.with(name, cells.column(index)?);
            }
        }
        Ok(table)
    }
}

impl Cells<'_> {
    fn column(&self, index: usize) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Doubles(values) => Column::f64(values.as_slice()?),
            Self::Singles(values) => Column::f32(values.as_slice()?),
            Self::Coded(codes, levels) | Self::Categorical(codes, levels, _) => {
                Column::coded(codes.as_slice()?, levels.clone())
            }
            Self::Arrow(column) => column.column()?,
            Self::Ticks(ticks, kind) => of_ticks(ticks.as_slice()?, kind)?,
            Self::DoubleRows(rows) => {
                Column::of_f64_matrix(rows.as_slice()?, rows.shape()[1], index)
            }
            Self::SingleRows(rows) => {
                Column::of_f32_matrix(rows.as_slice()?, rows.shape()[1], index)
            }
            Self::Objects(cells) => of_objects(cells.py(), cells.as_slice()?)?,
        })
    }
}

/// What a categorical type says of a column: that it is nominal though its levels look like
/// numbers, or the order of its words.
#[pyfunction]
pub fn declared(cells: Cells<'_>) -> PyResult<(bool, Vec<String>)> {
    let categories = match cells {
        Cells::Categorical(_, levels, is_ordered) => Some((levels, is_ordered)),
        Cells::Arrow(column) => column.categories()?,
        _ => None,
    };
    let (levels, is_ordered) = categories.unwrap_or_default();
    let numbers = levels.iter().filter(|it| it.parse::<f64>().is_ok_and(f64::is_finite)).count();
    let order = if is_ordered && numbers < levels.len() { levels } else { Vec::new() };
    Ok((!is_ordered && numbers > 0, order))
}

#[pyfunction]
pub fn texts_of(cells: Cells<'_>) -> PyResult<Vec<String>> {
    Ok(cells.column(0)?.texts().map(String::from).collect())
}

#[pyfunction]
pub fn is_copy(a: Cells<'_>, b: Cells<'_>) -> PyResult<bool> {
    Ok(a.column(0)?.is_copy_of(&b.column(0)?))
}

fn of_ticks(ticks: &[i64], kind: &str) -> PyResult<Column<'static>> {
    // The least tick is NaT.
    let ticks = ticks.iter().map(|&tick| (tick != i64::MIN).then_some(tick));
    let array: Option<ArrayRef> = match kind {
        "m8[ns]" => Some(Arc::new(DurationNanosecondArray::from_iter(ticks))),
        "m8[us]" => Some(Arc::new(DurationMicrosecondArray::from_iter(ticks))),
        "M8[ns]" => Some(Arc::new(TimestampNanosecondArray::from_iter(ticks))),
        "M8[us]" => Some(Arc::new(TimestampMicrosecondArray::from_iter(ticks))),
        _ => None,
    };
    let column = array.and_then(|array| Column::from_arrow(&array));
    column.ok_or_else(|| PyTypeError::new_err(format!("{kind} is no type of time")))
}

/// Numbers if every cell is a number or `None`, and otherwise text.
fn of_objects(py: Python<'_>, cells: &[Py<PyAny>]) -> PyResult<Column<'static>> {
    let cells = cells.iter().map(|cell| cell.bind(py));
    if let Some(numbers) = cells.clone().map(number).collect::<Option<Vec<f64>>>() {
        return Ok(Column::f64(numbers));
    }
    let (mut known, mut levels) = (HashMap::default(), Vec::new());
    let mut codes = Vec::with_capacity(cells.len());
    for cell in cells {
        codes.push(*known.entry(text(cell)?).or_insert_with_key(|text| {
            levels.push(text.to_string());
            levels.len() as i32 - 1
        }));
    }
    Ok(Column::coded(codes, levels))
}

fn number(cell: &Bound<'_, PyAny>) -> Option<f64> {
    if cell.is_none() {
        Some(f64::NAN)
    } else if cell.is_instance_of::<PyFloat>() {
        cell.extract().ok()
    } else if cell.is_instance_of::<PyInt>() && !cell.is_instance_of::<PyBool>() {
        cell.extract().ok().filter(|whole: &f64| whole.abs() < EXACT)
    } else {
        None
    }
}

/// A cell as a CSV would hold it. The library knows `<NA>` for a blank, but not `NaT`.
fn text<'a>(cell: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, str>> {
    if let Ok(text) = cell.cast::<PyString>() {
        return text.to_cow();
    }
    let is_blank = number(cell).is_some_and(f64::is_nan);
    let shown = if is_blank { String::new() } else { cell.str()?.to_cow()?.into_owned() };
    Ok(if shown == "NaT" { "".into() } else { shown.into() })
}
