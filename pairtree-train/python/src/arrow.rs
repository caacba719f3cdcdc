//! Takes frames through the Arrow C stream interface, which copies nothing.

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, RecordBatchReader, new_empty_array};
use arrow_schema::{ArrowError, FieldRef};
use arrow_select::concat::concat;
use pairtree_train::table::Column;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// One column of a frame. It is converted only if it is read.
#[pyclass(frozen, module = "pairtree_ml._core")]
pub struct ArrowColumn {
    field: FieldRef,
    chunks: Vec<ArrayRef>,
}

/// The columns of anything that has `__arrow_c_stream__`.
#[pyfunction]
pub fn arrow_columns(frame: &Bound<'_, PyAny>) -> PyResult<Vec<ArrowColumn>> {
    let capsule = frame.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of this name holds an `ArrowArrayStream`. The call moves it out, and leaves
    // it marked as released for the capsule's destructor.
    #[allow(unsafe_code)]
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
    let reader = reader.map_err(unreadable)?;
    let schema = reader.schema();
    let batches = reader.collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
    let column = |(at, field): (usize, &FieldRef)| ArrowColumn {
        field: field.clone(),
        chunks: batches.iter().map(|batch| batch.column(at).clone()).collect(),
    };
    Ok(schema.fields().iter().enumerate().map(column).collect())
}

fn unreadable(cause: ArrowError) -> PyErr {
    PyValueError::new_err(format!("cannot read the frame through Arrow: {cause}"))
}

#[pymethods]
impl ArrowColumn {
    #[getter]
    fn name(&self) -> &str {
        self.field.name()
    }

    #[getter]
    fn is_numeric(&self) -> bool {
        self.field.data_type().is_numeric()
    }

    fn __len__(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }
}

impl ArrowColumn {
    /// Floats that lie in one piece, with no nulls, are borrowed.
    pub fn column(&self) -> PyResult<Column<'_>> {
        if let [only] = &self.chunks[..]
            && only.null_count() == 0
        {
            if let Some(doubles) = only.as_primitive_opt::<Float64Type>() {
                return Ok(Column::f64(&doubles.values()[..]));
            }
            if let Some(singles) = only.as_primitive_opt::<Float32Type>() {
                return Ok(Column::f32(&singles.values()[..]));
            }
        }
        self.convert(&self.whole()?)
    }

    /// The categories of a dictionary, and whether they have an order.
    pub fn categories(&self) -> PyResult<Option<(Vec<String>, bool)>> {
        let Some(is_ordered) = self.field.dict_is_ordered() else { return Ok(None) };
        // Polars marks every `Enum` as ordered, though most are only a fixed set of names.
        let is_enum = self.field.metadata().keys().any(|key| key.starts_with("_PL_ENUM"));
        let values = self.convert(self.whole()?.as_any_dictionary().values())?;
        Ok(Some((values.texts().map(String::from).collect(), is_ordered && !is_enum)))
    }

    fn whole(&self) -> PyResult<ArrayRef> {
        match &self.chunks[..] {
            [] => Ok(new_empty_array(self.field.data_type())),
            chunks => concat(&Vec::from_iter(chunks.iter().map(|it| &**it))).map_err(unreadable),
        }
    }

    fn convert(&self, array: &dyn Array) -> PyResult<Column<'static>> {
        Column::from_arrow(array).ok_or_else(|| {
            let (name, kind) = (self.name(), array.data_type());
            PyTypeError::new_err(format!("column {name:?} holds {kind}; give numbers or text"))
        })
    }
}
