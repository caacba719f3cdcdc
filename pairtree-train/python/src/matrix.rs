//! Scores an array of plain numbers straight into a new array.

use numpy::{
    Element, PyArray2, PyArrayDyn, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pairtree_train::Model;
use pairtree_train::progress::{Progress, Silent};
use pairtree_train::score::{MATRIX_TASK, score_matrix};
use pyo3::prelude::*;

use crate::errors::to_python;
use crate::work;

/// An array, or `None` if the rows must go through a table.
pub type Answers<'py, A> = Option<Bound<'py, PyArrayDyn<A>>>;

/// What `answer` makes of each row's score: one value, or a row of `N`.
pub fn answers<'py, A: Element + Copy, const N: usize>(
    model: &Model,
    rows: &Bound<'py, PyAny>,
    jobs: Option<isize>,
    answer: impl Fn(i32) -> [A; N] + Sync,
) -> PyResult<Answers<'py, A>> {
    if let Ok(rows) = rows.cast::<PyArray2<f64>>() {
        of_rows(model, &rows.try_readonly()?, jobs, answer)
    } else if let Ok(rows) = rows.cast::<PyArray2<f32>>() {
        of_rows(model, &rows.try_readonly()?, jobs, answer)
    } else {
        Ok(None)
    }
}

fn of_rows<'py, T: Element + Copy + Into<f64>, A: Element + Copy, const N: usize>(
    model: &Model,
    rows: &PyReadonlyArray2<'py, T>,
    jobs: Option<isize>,
    answer: impl Fn(i32) -> [A; N] + Sync,
) -> PyResult<Answers<'py, A>> {
    let (py, len) = (rows.py(), rows.shape()[0]);
    let Some(values) = rows.as_slice().ok().filter(|_| rows.is_c_contiguous() && len > 0) else {
        return Ok(None);
    };
    let array = PyArrayDyn::zeros(py, &[len, N][..N.min(2)], false);
    let mut writable = array.readwrite();
    let slots = writable.as_slice_mut()?.as_chunks_mut().0;
    let mut score = |progress: &dyn Progress| score_matrix(model, values, slots, &answer, progress);
    let done = if len <= MATRIX_TASK {
        py.detach(|| score(&Silent)).map_err(to_python)?
    } else {
        work::run(py, jobs, score)?
    };
    Ok(done.then_some(array))
}
