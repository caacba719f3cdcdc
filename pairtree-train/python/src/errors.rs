//! The library's errors as Python's.

use std::io;

use pairtree_train::{Error, ErrorKind};
use pyo3::PyErr;
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};

use crate::options::in_python_terms;

pub fn to_python(error: Error) -> PyErr {
    match error.kind() {
        // This picks the subclass of OSError, such as FileNotFoundError.
        ErrorKind::Io(kind) => io::Error::new(kind, error.to_string()).into(),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => PyValueError::new_err(in_python_terms(&error.to_string())),
    }
}
