//! Lends NumPy arrays to the library as a table. Numbers and codes are not copied.

use std::borrow::Cow;

use foldhash::HashMap;
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pairtree_train::table::{Column, Table};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

/// An `f64` holds every whole number up to this.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Runs of columns, each with their names. Every array is contiguous and in C order.
#[derive(FromPyObject)]
pub struct Columns<'py>(Vec<(Vec<String>, Cells<'py>)>);

#[derive(FromPyObject)]
enum Cells<'py> {
    Doubles(PyReadonlyArray1<'py, f64>),
    Singles(PyReadonlyArray1<'py, f32>),
    Coded(PyReadonlyArray1<'py, i32>, Vec<String>),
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
            Self::Coded(codes, levels) => Column::coded(codes.as_slice()?, levels.clone()),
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

/// A cell as a CSV would hold it. The library knows `nan` and `<NA>` for blanks, but not `NaT`.
fn text<'a>(cell: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, str>> {
    if let Ok(text) = cell.cast::<PyString>() {
        return text.to_cow();
    }
    let shown = if cell.is_none() { String::new() } else { cell.str()?.to_cow()?.into_owned() };
    Ok(if shown == "NaT" { "".into() } else { shown.into() })
}
