//! A table that is already in memory.

use std::borrow::Cow;
use std::ops::Range;

use super::Coded;
use super::cell::{Cell, OwnedCell};
use crate::core::text::quoted;
use crate::core::words::counted;
use crate::{Error, Result};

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
    Typed(Vec<OwnedCell>),
    Coded { codes: Cow<'a, [i32]>, levels: Vec<String> },
}

/// Every `step`th value, starting with the first.
#[derive(Debug, Clone)]
pub(super) struct Strided<'a, T: Clone> {
    values: Cow<'a, [T]>,
    step: usize,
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

    pub(super) fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::len)
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.columns.iter().position(|column| column.len() != self.rows()) {
            None => Ok(()),
            Some(odd) => Err(Error::data(format!(
                "column {} has {} but column {} has {}",
                quoted(&self.names[odd]),
                counted(self.columns[odd].len() as u64, "row"),
                quoted(&self.names[0]),
                counted(self.rows() as u64, "row")
            ))),
        }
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

    /// Each cell as a level's name.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|row| self.cell(row).text())
    }

    /// Whether two columns hold the same numbers, or the same words.
    pub fn is_copy_of(&self, other: &Column<'_>) -> bool {
        let is_same = |row| match [self.cell(row), other.cell(row)] {
            [a, b] if a.number().is_some() => a.number() == b.number() || a.text() == b.text(),
            [a, b] => a.text().eq_ignore_ascii_case(&b.text()),
        };
        self.len() == other.len() && (0..self.len()).all(is_same)
    }

    fn len(&self) -> usize {
        match &self.0 {
            Cells::F32(values) => values.len(),
            Cells::F64(values) => values.len(),
            Cells::Text(cells) => cells.len(),
            Cells::Typed(cells) => cells.len(),
            Cells::Coded { codes, .. } => codes.len(),
        }
    }

    /// Whether it holds nothing but typed numbers.
    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self.0, Cells::F32(_) | Cells::F64(_))
    }

    /// What `convert` makes of each number in a run of rows; `None` for any other column.
    pub(crate) fn map_numbers<T>(
        &self,
        rows: Range<usize>,
        convert: impl Fn(f64) -> T,
    ) -> Option<Vec<T>> {
        match &self.0 {
            Cells::F32(values) => Some(values.map(rows, |value| convert(value.into()))),
            Cells::F64(values) => Some(values.map(rows, convert)),
            _ => None,
        }
    }

    /// Some rows of a coded column, counted from `first`, with levels in order of appearance. `None` for any other
    /// column, and where the levels far outnumber the rows.
    pub(super) fn recode(&self, first: usize, rows: &[u32]) -> Option<Coded> {
        let Cells::Coded { codes, levels } = &self.0 else { return None };
        if levels.len() > 16 * rows.len() {
            return None;
        }
        let (mut texts, mut known) = (Vec::new(), vec![None; levels.len() + 1]);
        let recode = |&row: &u32| {
            let level = (codes[first + row as usize] as usize).min(levels.len());
            *known[level].get_or_insert_with(|| {
                texts.push(levels.get(level).cloned().unwrap_or_default());
                texts.len() as u32 - 1
            })
        };
        Some(Coded { codes: rows.iter().map(recode).collect(), texts })
    }

    /// The cells at some rows, with a blank for each `None`.
    pub(super) fn take(&self, rows: impl Iterator<Item = Option<usize>>) -> Column<'static> {
        let owned = |row: Option<usize>| {
            row.map_or_else(Cell::blank, |row| self.cell(row).map_text(|&text| text.into()))
        };
        match &self.0 {
            Cells::Coded { codes, levels } => Column::coded(
                Vec::from_iter(rows.map(|row| row.map_or(-1, |row| codes[row]))),
                levels.clone(),
            ),
            _ => Column(Cells::Typed(rows.map(owned).collect())),
        }
    }

    #[inline]
    pub(super) fn cell(&self, row: usize) -> Cell<&str> {
        match &self.0 {
            Cells::F32(values) => Cell::Single(values.get(row).to_bits()),
            Cells::F64(values) => Cell::Double(values.get(row).to_bits()),
            Cells::Text(cells) => Cell::Text(&cells[row]),
            Cells::Typed(cells) => cells[row].borrow(),
            Cells::Coded { codes, levels } => {
                let level = usize::try_from(codes[row]).ok().and_then(|code| levels.get(code));
                Cell::Text(level.map_or("", String::as_str))
            }
        }
    }
}

impl<'a, T: Copy> Strided<'a, T> {
    fn len(&self) -> usize {
        self.values.len().div_ceil(self.step)
    }

    #[inline]
    pub fn get(&self, row: usize) -> T {
        self.values[row * self.step]
    }

    fn map<U>(&self, rows: Range<usize>, convert: impl Fn(T) -> U) -> Vec<U> {
        match self.step {
            1 => self.values[rows].iter().map(|&value| convert(value)).collect(),
            _ => rows.map(|row| convert(self.get(row))).collect(),
        }
    }

    fn of_matrix(matrix: &'a [T], width: usize, index: usize) -> Self {
        Self { values: matrix.get(index..).unwrap_or_default().into(), step: width.max(1) }
    }
}
