//! Rows of cells that lie one after another, as in delimited text and in a sheet.

use std::borrow::Cow;

use super::cell::{Cell, OwnedCell};
use crate::core::limits::CELL_BYTES;
use crate::core::text::trim;
use crate::{Error, Result};

/// Consecutive lines of a file or rows of a sheet, before or after the header.
#[derive(Debug, Default)]
pub(super) struct Records {
    pub rows: Vec<Record>,
    /// The first line with a cell that is past the limit.
    pub long_cell: Option<u64>,
    /// The text of all cells, and where each starts and the last ends.
    text: String,
    bounds: Vec<u32>,
    /// A sheet's cells, in place of those two.
    typed: Option<Vec<OwnedCell>>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Record {
    first_cell: u32,
    /// How many cells it has; 0 for an empty line.
    pub width: u32,
    pub line: u64,
    /// Whether every cell is empty.
    pub is_empty: bool,
}

impl Records {
    /// Parses whole records. With a space for the delimiter, a run of spaces is one.
    pub fn parse(source: &str, delimiter: u8, first_line: u64) -> Result<Self> {
        let source = source.as_bytes();
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter);
        let (mut reader, mut record) = (builder.from_reader(source), csv::ByteRecord::new());
        let (mut text, mut rows) = (Vec::with_capacity(source.len()), Vec::new());
        let mut bounds = Vec::with_capacity(source.len() / 3);
        bounds.push(0);
        let mut long_cell = None;
        loop {
            let mut at = reader.position().byte() as usize;
            let mut line = first_line + reader.position().line() - 1;
            let first_cell = bounds.len() as u32 - 1;
            // `csv` skips empty lines, and leaves the LF of a CRLF to the next record.
            let mut is_pending = at > 0 && source[at - 1] == b'\r';
            while let Some(&end @ (b'\r' | b'\n')) = source.get(at) {
                if end == b'\n' && !std::mem::take(&mut is_pending) {
                    rows.push(Record { first_cell, width: 0, line, is_empty: true });
                }
                (at, line) = (at + 1, line + u64::from(end == b'\n'));
            }
            if !reader
                .read_byte_record(&mut record)
                .map_err(|cause| Error::data(cause.to_string()))?
            {
                break;
            }
            let (cells, start) = (record.as_slice(), text.len() as u32);
            if cells.len() > CELL_BYTES && record.iter().any(|cell| cell.len() > CELL_BYTES) {
                long_cell.get_or_insert(line);
            }
            text.extend_from_slice(cells);
            let ends = (0..record.len()).map(|cell| record.range(cell).unwrap_or_default());
            let bound = |cell: std::ops::Range<usize>| start + cell.end as u32;
            match delimiter {
                b' ' => bounds.extend(ends.filter(|cell| !cell.is_empty()).map(bound)),
                _ => bounds.extend(ends.map(bound)),
            }
            let is_empty = !cells.iter().any(u8::is_ascii_graphic)
                && trim(&String::from_utf8_lossy(cells)).is_empty();
            // A lone "" is how a row of one blank cell is written, to tell it from an empty line.
            let is_spaces = is_empty && record.len() == 1 && source.get(at) != Some(&b'"');
            let width = if is_spaces { 0 } else { bounds.len() as u32 - 1 - first_cell };
            rows.push(Record { first_cell, width, line, is_empty });
        }
        let text = String::from_utf8(text).map_err(|cause| Error::data(cause.to_string()))?;
        Ok(Self { rows, long_cell, text, bounds, typed: None })
    }

    /// A sheet, from the row, the column and the value of each cell that is not blank, in order.
    pub fn of_cells(filled: impl Iterator<Item = (u32, usize, OwnedCell)>) -> Self {
        let (mut rows, mut cells) = (Vec::<Record>::new(), Vec::new());
        for (row, column, cell) in filled {
            let first_cell = cells.len() as u32;
            let empty = |line| Record { first_cell, width: 0, line, is_empty: true };
            rows.extend((rows.len() as u64 + 1..=u64::from(row) + 1).map(empty));
            let record = &mut rows[row as usize];
            (record.width, record.is_empty) = (column as u32 + 1, false);
            cells.resize(record.first_cell as usize + column, Cell::blank());
            cells.push(cell);
        }
        Self { rows, typed: Some(cells), ..Self::default() }
    }

    /// Whether these are a sheet's rows, which end at their last filled cell.
    pub fn is_sheet(&self) -> bool {
        self.typed.is_some()
    }

    /// A cell; past the record's end it is empty.
    #[inline]
    pub fn cell(&self, record: &Record, column: usize) -> Cell<&str> {
        let at = record.first_cell as usize + column;
        match &self.typed {
            _ if column >= record.width as usize => Cell::Text(""),
            None => Cell::Text(&self.text[self.bounds[at] as usize..self.bounds[at + 1] as usize]),
            Some(cells) => cells[at].borrow(),
        }
    }

    /// For a row's index, the bytes of its cell in a column of delimited text.
    #[inline]
    pub fn bytes<'a>(&'a self, column: usize) -> Option<impl Fn(u32) -> &'a [u8]> {
        let (text, rows, bounds) = (self.text.as_bytes(), &self.rows[..], &self.bounds[..]);
        self.typed.is_none().then_some(move |row: u32| {
            let record = &rows[row as usize];
            let at = record.first_cell as usize + column;
            if column >= record.width as usize {
                return &[][..];
            }
            &text[bounds[at] as usize..bounds[at + 1] as usize]
        })
    }

    /// A cell's text without the spaces around it.
    pub fn text(&self, record: &Record, column: usize) -> Cow<'_, str> {
        match self.cell(record, column) {
            Cell::Text(text) => trim(text).into(),
            typed => typed.text(),
        }
    }

    pub fn texts(&self, record: &Record) -> impl Iterator<Item = Cow<'_, str>> {
        (0..record.width as usize).map(|column| self.text(record, column))
    }
}
