//! A run of a table's rows, whether it came from a file or from memory.

use std::borrow::Cow;
use std::ops::Range;

use super::grid::Grid;
use super::{Column, Table};
use crate::core::text::{fold, quoted, trim};
use crate::{Error, Result};

/// Consecutive rows. Its own rows are numbered from 0.
#[derive(Debug)]
pub(crate) struct Block<'a> {
    /// How many of the table's rows come before these.
    pub first_row: u64,
    pub len: usize,
    /// How many lines of bare delimiters lay amid them.
    pub skipped: u64,
    pub(super) store: Store<'a>,
}

#[derive(Debug)]
pub(super) enum Store<'a> {
    Text { grid: Grid, first_line: u64, is_last: bool },
    Memory(&'a Table<'a>),
}

/// What a cell holds, before it is typed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cell<'a> {
    Text(&'a str),
    /// The bits of an `f32`.
    Single(u32),
    /// The bits of an `f64`.
    Double(u64),
}

impl<'a> Cell<'a> {
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Single(bits) if !f32::from_bits(bits).is_nan() => {
                f32::from_bits(bits).to_string().into()
            }
            Self::Double(bits) if !f64::from_bits(bits).is_nan() => {
                f64::from_bits(bits).to_string().into()
            }
            Self::Single(_) | Self::Double(_) => "".into(),
        }
    }
}

impl<'a> Block<'a> {
    pub(super) fn of_memory(table: &'a Table<'a>, rows: Range<usize>) -> Self {
        Self {
            first_row: rows.start as u64,
            len: rows.len(),
            skipped: 0,
            store: Store::Memory(table),
        }
    }

    /// Every row's number.
    pub fn rows(&self) -> Vec<u32> {
        (0..self.len as u32).collect()
    }

    #[inline]
    pub(super) fn cell(&self, column: usize, row: u32) -> Cell<'_> {
        match &self.store {
            Store::Text { grid, .. } => Cell::Text(grid.cell(grid.records[row as usize], column)),
            Store::Memory(table) => {
                table.columns[column].cell(self.first_row as usize + row as usize)
            }
        }
    }

    /// A column in memory and the block's place in it, if `rows` are all of the block's.
    pub(super) fn in_memory(
        &self,
        column: usize,
        rows: &[u32],
    ) -> Option<(&Column<'a>, Range<usize>)> {
        let Store::Memory(table) = self.store else { return None };
        let first = self.first_row as usize;
        (rows.len() == self.len).then(|| (&table.columns[column], first..first + self.len))
    }

    /// A cell as it is written.
    pub fn text(&self, column: usize, row: u32) -> Cow<'_, str> {
        self.cell(column, row).text()
    }

    /// A row's line in its file, or its position in memory, counted from 1.
    pub fn line(&self, row: u32) -> u64 {
        match &self.store {
            Store::Text { grid, first_line, .. } => {
                first_line + u64::from(grid.records[row as usize].line)
            }
            Store::Memory(_) => self.first_row + u64::from(row) + 1,
        }
    }

    /// What [`Self::line`] counts.
    pub fn line_noun(&self) -> &'static str {
        match self.store {
            Store::Text { .. } => "line",
            Store::Memory(_) => "row",
        }
    }

    /// Where a row lies, such as `line 12`.
    pub fn place(&self, row: u32) -> String {
        self.position(row).to_string()
    }

    pub fn position(&self, row: u32) -> crate::Place {
        match self.store {
            Store::Text { .. } => crate::Place::Line(self.line(row)),
            Store::Memory(_) => crate::Place::Row(self.line(row)),
        }
    }

    /// Fails if one of `rows` fits the header but is no row of data.
    pub fn check_rows(&self, rows: &[u32], columns: usize) -> Result<()> {
        let Store::Text { grid, is_last, .. } = &self.store else { return Ok(()) };
        let overflow = |&row: &u32| {
            let record = grid.records[row as usize];
            let mut beyond =
                (columns..record.width as usize).map(|column| grid.cell(record, column));
            Some((row, beyond.find(|cell| !trim(cell).is_empty())?))
        };
        if let Some((row, cell)) = rows.iter().find_map(overflow) {
            return Err(Error::data(format!(
                "{}: {} stands past the last named column, so the row's cells look shifted; correct \
                 the row, name the column, or leave the row out with --where",
                self.place(row),
                quoted(cell)
            )));
        }
        let (row, what) = match (rows.first(), rows.last()) {
            (Some(0), _) if self.first_row == 0 && starts_with_units(grid) => (0, "units"),
            (_, Some(&row)) if *is_last && row as usize + 1 == self.len && is_totals(grid) => {
                (row, "totals")
            }
            _ => return Ok(()),
        };
        Err(Error::data(format!(
            "{}: this looks like a row of {what}; remove it, or leave it out with --where",
            self.place(row)
        )))
    }
}

/// Whether the first record holds only dashes and signs of units, above one that holds more.
fn starts_with_units(grid: &Grid) -> bool {
    let [first, second, ..] = grid.records[..] else { return false };
    let signs = grid.cells(first).map(trim).filter(|cell| !cell.is_empty());
    let is_sign = |cell: &str| cell.chars().all(|c| "-=_%$€£#()[]".contains(c));
    let signs: Vec<bool> = signs.map(is_sign).collect();
    signs.len() > 1
        && !signs.contains(&false)
        && grid.cells(second).any(|cell| cell.contains(char::is_alphanumeric))
}

/// Whether the last record starts with a word for a total that is no level of its column.
fn is_totals(grid: &Grid) -> bool {
    const WORDS: [&str; 6] = ["total", "totals", "grand total", "sum", "summe", "gesamt"];
    let [above @ .., last] = &grid.records[..] else { return false };
    let mut cells = grid.cells(*last).map(fold).enumerate();
    cells.find(|(_, cell)| !cell.is_empty()).is_some_and(|(column, word)| {
        above.len() > 1
            && WORDS.contains(&word.trim_end_matches(':'))
            && above.iter().all(|&record| fold(grid.cell(record, column)) != word)
    })
}
