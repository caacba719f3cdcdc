//! Finds how a file is laid out: its delimiter, and the header beneath any titles.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::grid::{Grid, Record};
use super::{Delimiter, Numeral};
use crate::core::limits::COLUMNS;
use crate::core::text::{fold, trim};
use crate::core::words::{count, counted};
use crate::{Error, Result};

/// How many of a file's first lines show its layout.
const SAMPLE_LINES: usize = 100;

/// The shape that the rows of a file must have.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Shape {
    /// The number of columns up to the last that has a name.
    pub named: u32,
    /// How many cells the header has, and how many the first row has. Either may end in empty ones.
    widths: [u32; 2],
}

impl Delimiter {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Bar => b'|',
        }
    }

    /// The delimiter that cuts the most lines into equally many cells, `wanted` names among them.
    pub(super) fn of(head: &str, wanted: &HashSet<String>) -> Self {
        let end = memchr::memchr2_iter(b'\n', b'\r', head.as_bytes()).nth(SAMPLE_LINES);
        let sample = &head[..end.map_or(head.len(), |end| end + 1)];
        let merit = |delimiter: &Self| {
            let grid = Grid::split(sample.into(), delimiter.byte());
            let (lines, width) = usual_width(&grid.records);
            let names = grid.records.iter().map(|&record| names_found(&grid, record, wanted)).max();
            (names.unwrap_or(0), if width > 1 { lines } else { 0 }, width)
        };
        // The last of equals wins.
        [Self::Bar, Self::Tab, Self::Semicolon, Self::Comma]
            .into_iter()
            .max_by_key(merit)
            .unwrap_or(Self::Comma)
    }
}

/// How many records have the most common width, and that width.
fn usual_width(records: &[Record]) -> (usize, u32) {
    let mut widths: Vec<u32> = records.iter().map(|record| record.width).collect();
    widths.sort_unstable();
    widths.chunk_by(u32::eq).map(|run| (run.len(), run[0])).max().unwrap_or_default()
}

fn names_found(grid: &Grid, record: Record, wanted: &HashSet<String>) -> usize {
    let cells = grid.cells(record).take(COLUMNS).map(fold);
    cells.filter(|cell| wanted.contains(&**cell)).collect::<HashSet<_>>().len()
}

/// The index of the header among a file's first records: the first that holds the most `wanted`
/// names or, failing that, the first that is about as full as a row.
pub(super) fn find_header(grid: &Grid, wanted: &HashSet<String>) -> Option<usize> {
    let sample = &grid.records[..grid.records.len().min(SAMPLE_LINES)];
    let filled = |record| grid.cells(record).filter(|cell| !trim(cell).is_empty()).count();
    let fullest = sample.iter().map(|&record| filled(record)).max()?;
    let fullest = fullest.min(usual_width(sample).1 as usize);
    // A header may leave its first column unnamed, as pandas does.
    let is_full = |record| {
        let unnamed = usize::from(filled(record) > 0 && grid.cell(record, 0).is_empty());
        2 * (filled(record) + unnamed) > fullest
    };
    let merit = |&index: &usize| {
        let record = sample[index];
        // Columns named 0, 1, 2 must not make a header of a row that holds those values.
        let is_numbers = index > 0
            && grid.cells(record).all(|cell| trim(cell).is_empty() || Numeral::of(cell).is_some());
        (
            if is_numbers { 0 } else { names_found(grid, record, wanted) },
            is_full(record),
            Reverse(index),
        )
    };
    (0..sample.len()).max_by_key(merit)
}

impl Shape {
    /// The shape that a header and the row beneath it set.
    pub fn new(names: &[String], first_row: Option<&Record>) -> Result<Self> {
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        check_columns(named)?;
        let header = names.len() as u32;
        Ok(Self {
            named: named as u32,
            widths: [header, first_row.map_or(header, |row| row.width)],
        })
    }

    /// In a file of one column, an empty line amid the rows is a row with a blank. In any other it
    /// is nothing; this returns how many such lines had delimiters, and so might be taken for rows.
    pub fn settle_empty_rows(self, grid: &mut Grid, is_last: bool) -> u64 {
        let end =
            if is_last { grid.records.last().map_or(0, |record| record.line) } else { u32::MAX };
        let amid = std::mem::take(&mut grid.empty).into_iter().filter(|record| record.line < end);
        if self.named > 1 {
            return amid.filter(|record| record.width > 1).count() as u64;
        }
        grid.records.extend(amid);
        grid.records.sort_by_key(|record| record.line);
        0
    }

    /// Fails if a record's cells cannot be matched to the header's names.
    pub fn check(self, grid: &Grid, record: Record) -> Result<()> {
        let [header, first_row] = self.widths;
        let fits = record.width == header
            || record.width == self.named
            || record.width == first_row
                && record.width > self.named
                && grid.cells(record).skip(self.named as usize).all(|cell| trim(cell).is_empty());
        if fits {
            return Ok(());
        }
        let remedy = if record.width > self.named {
            "put quotes around any cell that holds the delimiter"
        } else {
            "complete the row or remove it"
        };
        Err(Error::data(format!(
            "the row has {} but the header has {}; {remedy} (--delimiter and --header-line say how \
             the file is laid out)",
            counted(record.width.into(), "cell"),
            count(self.named.into())
        )))
    }
}

pub(super) fn check_columns(columns: usize) -> Result<()> {
    if columns <= COLUMNS {
        return Ok(());
    }
    let [columns, limit] = [columns, COLUMNS].map(|n| count(n as u64));
    Err(Error::data(format!("there are {columns} columns, past the limit of {limit}")))
}
