//! The library's errors as Python's.

use std::io;

use pairtree_train::{Error, ErrorKind, Place, Position};
use pyo3::create_exception;
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use crate::options::in_python_terms;

create_exception!(
    pairtree_ml,
    PairTreeError,
    PyValueError,
    "Bad data, a bad option or a damaged model. `file`, `row` (from 1) and `column` say where, or are None."
);

pub fn to_python(error: Error) -> PyErr {
    match error.kind() {
        // This picks the subclass of OSError, such as FileNotFoundError.
        ErrorKind::Io(kind) => io::Error::new(kind, error.to_string()).into(),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => Python::attach(|py| {
            let raised = PairTreeError::new_err(in_python_terms(&error.to_string()));
            locate(raised.value(py), error.position()).err().unwrap_or(raised)
        }),
    }
}

fn locate(raised: &Bound<'_, PyAny>, position: &Position) -> PyResult<()> {
    raised.setattr("file", &position.file)?;
    raised.setattr("row", position.place.map(|(Place::Line(row) | Place::Row(row))| row))?;
    raised.setattr("column", &position.column)
}
