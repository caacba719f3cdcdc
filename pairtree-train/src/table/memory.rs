//! A table that is already in memory.

use std::borrow::Cow;

/// Named columns of equal length. They are typed and priced just as a file's are.
#[derive(Debug, Clone, Default)]
pub struct Table<'a> {
    pub(super) names: Vec<String>,
    pub(super) columns: Vec<Column<'a>>,
}

/// The cells of one column. Among numbers NaN is a blank; among texts, the empty one.
#[derive(Debug, Clone)]
pub struct Column<'a>(pub(super) Cells<'a>);

#[derive(Debug, Clone)]
pub(super) enum Cells<'a> {
    F32(Strided<'a, f32>),
    F64(Strided<'a, f64>),
    Text(Vec<Cow<'a, str>>),
    Coded { codes: Cow<'a, [i32]>, levels: Vec<String> },
}

/// Every `step`th value, starting with the first.
#[derive(Debug, Clone)]
pub(super) struct Strided<'a, T: Clone> {
    pub values: Cow<'a, [T]>,
    pub step: usize,
}

impl<'a> Table<'a> {
    /// A table with no columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, column: Column<'a>) -> Self {
        self.names.push(name.into());
        self.columns.push(column);
        self
    }
}

impl<'a> Column<'a> {
    /// Single-precision numbers, owned or borrowed.
    pub fn f32(values: impl Into<Cow<'a, [f32]>>) -> Self {
        Self(Cells::F32(Strided { values: values.into(), step: 1 }))
    }

    /// Double-precision numbers, owned or borrowed.
    pub fn f64(values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self(Cells::F64(Strided { values: values.into(), step: 1 }))
    }

    /// Column `index` of a matrix that lies row after row, `width` values to a row.
    pub fn of_f32_matrix(matrix: &'a [f32], width: usize, index: usize) -> Self {
        Self(Cells::F32(Strided::of_matrix(matrix, width, index)))
    }

    /// As [`Self::of_f32_matrix`], in double precision.
    pub fn of_f64_matrix(matrix: &'a [f64], width: usize, index: usize) -> Self {
        Self(Cells::F64(Strided::of_matrix(matrix, width, index)))
    }

    /// Texts, read as a file's cells would be.
    pub fn text<T: Into<Cow<'a, str>>>(cells: impl IntoIterator<Item = T>) -> Self {
        Self(Cells::Text(cells.into_iter().map(Into::into).collect()))
    }

    /// Texts given as indices into `levels`. A code that is no index, such as -1, is a blank.
    pub fn coded(codes: impl Into<Cow<'a, [i32]>>, levels: Vec<String>) -> Self {
        Self(Cells::Coded { codes: codes.into(), levels })
    }
}

impl<'a, T: Clone> Strided<'a, T> {
    fn of_matrix(matrix: &'a [T], width: usize, index: usize) -> Self {
        Self { values: matrix.get(index..).unwrap_or_default().into(), step: width.max(1) }
    }
}
