//! Splits delimited text into records and cells.
//!
//! A general CSV parser takes any quoting, so that one unclosed quote swallows rows in silence.
//! This one is strict, counts lines as an editor does, and can start at any line, which lets
//! chunks of a file be split in parallel.

use super::marks::{self, Marks};
use crate::core::limits::{CELL_BYTES, ROW_BYTES};
use crate::core::text::trim;

/// The records of a piece of text.
#[derive(Debug, Default)]
pub(super) struct Grid {
    /// The text, then the cells that had to be rewritten because they held doubled quotes.
    text: String,
    source_len: usize,
    spans: Vec<Span>,
    /// The records that hold anything.
    pub records: Vec<Record>,
    /// The records whose cells are all empty, which include empty lines.
    pub empty: Vec<Record>,
    /// How many lines the complete records take.
    pub lines: u32,
    /// Where the complete records end.
    consumed: usize,
    /// Why the text after the complete records could not be split, and on which line, from 0.
    pub fault: Option<(Fault, u32)>,
}

#[derive(Debug, Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Record {
    first_span: u32,
    /// How many cells it has.
    pub width: u32,
    /// The line on which it starts, from 0.
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    /// The text ends inside quotes, which more text may yet close.
    OpenQuote,
    /// A quote is closed in the middle of a cell, or not within the limits.
    BadQuote,
    LongCell,
}

impl Grid {
    /// Splits text that ends with a line end.
    pub fn split(mut text: String, delimiter: u8) -> Self {
        let Marks { all, special } = marks::find(text.as_bytes(), delimiter);
        let mut splitter = Splitter::new(&text, delimiter, &all);
        let fault = splitter.run(&special).err();
        let Splitter { grid, rewritten, .. } = splitter;
        let source_len = text.len();
        text.push_str(&rewritten);
        Self { text, source_len, fault, ..grid }
    }

    /// The text that was split.
    pub fn source(&self) -> &str {
        &self.text[..self.source_len]
    }

    /// The text after the complete records.
    pub fn rest(&self) -> &str {
        &self.source()[self.consumed..]
    }

    /// For a row's index, the text up to the end of its cell in a column, and the cell's length.
    /// The column must be within every record's width.
    #[inline]
    pub fn endings<'a>(&'a self, column: usize) -> impl Fn(u32) -> (&'a [u8], usize) {
        let (text, records) = (self.text.as_bytes(), &self.records[..]);
        let spans = self.spans.get(column..).unwrap_or_default();
        move |row| {
            let span = spans[records[row as usize].first_span as usize];
            (&text[..span.end as usize], (span.end - span.start) as usize)
        }
    }

    /// A cell; past the record's end it is empty.
    #[inline]
    pub fn cell(&self, record: Record, column: usize) -> &str {
        if column >= record.width as usize {
            return "";
        }
        let span = self.spans[record.first_span as usize + column];
        &self.text[span.start as usize..span.end as usize]
    }

    pub fn cells(&self, record: Record) -> impl Iterator<Item = &str> {
        (0..record.width as usize).map(move |column| self.cell(record, column))
    }
}

struct Splitter<'a> {
    text: &'a str,
    delimiter: u8,
    /// The marks not yet taken.
    marks: &'a [u32],
    grid: Grid,
    rewritten: String,
    line: u32,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, delimiter: u8, marks: &'a [u32]) -> Self {
        let grid = Grid { spans: Vec::with_capacity(marks.len()), ..Grid::default() };
        Self { text, delimiter, marks, grid, rewritten: String::new(), line: 0 }
    }

    #[inline]
    fn next_mark(&mut self) -> Option<usize> {
        self.marks.split_off_first().map(|&at| at as usize)
    }

    /// Goes from one quote or line end to the next, and takes the cells between in one stride.
    fn run(&mut self, special: &[u32]) -> Result<(), (Fault, u32)> {
        let (bytes, mark_count) = (self.text.as_bytes(), self.marks.len());
        let (mut start, mut first_span) = (0, 0);
        for &mark in special {
            let taken = mark_count - self.marks.len();
            let Some(skipped) = (mark as usize).checked_sub(taken) else { continue };
            let (delimiters, mut at) = (&self.marks[..skipped], self.marks[skipped] as usize);
            self.marks = &self.marks[skipped + 1..];
            if let (Some(&first), Some(&last)) = (delimiters.first(), delimiters.last()) {
                self.grid.spans.push(Span { start: start as u32, end: first });
                let between = delimiters.iter().zip(&delimiters[1..]);
                self.grid
                    .spans
                    .extend(between.map(|(before, &end)| Span { start: before + 1, end }));
                start = last as usize + 1;
            }
            let mut span = Span { start: start as u32, end: at as u32 };
            if bytes[at] == b'"' {
                if !is_spaces(&bytes[start..at]) {
                    continue;
                }
                (span, at) = self.quoted(at)?;
            }
            self.grid.spans.push(span);
            start = at + 1;
            if bytes[at] != self.delimiter {
                if is_crlf(bytes, at) {
                    self.next_mark();
                    start += 1;
                }
                self.end_record(first_span, start)?;
                first_span = self.grid.spans.len();
            }
        }
        Ok(())
    }

    /// Reads the cell whose quote opens at `open`, and finds the mark that ends it.
    fn quoted(&mut self, open: usize) -> Result<(Span, usize), (Fault, u32)> {
        let (bytes, line) = (self.text.as_bytes(), self.line);
        let mut doubled = false;
        let close = loop {
            let Some(at) = self.next_mark() else {
                let hopeless =
                    bytes.len() - open > CELL_BYTES || bytes.len() - self.grid.consumed > ROW_BYTES;
                return Err((if hopeless { Fault::BadQuote } else { Fault::OpenQuote }, line));
            };
            match bytes[at] {
                b'"' if bytes.get(at + 1) == Some(&b'"') => doubled = self.next_mark().is_some(),
                b'"' => break at,
                b'\n' | b'\r' if !is_crlf(bytes, at) => self.line += 1,
                _ => {}
            }
        };
        let ends_cell = |&end: &usize| bytes[end] != b'"' && is_spaces(&bytes[close + 1..end]);
        let end = self.next_mark().filter(ends_cell).ok_or((Fault::BadQuote, line))?;
        if !doubled {
            return Ok((Span { start: open as u32 + 1, end: close as u32 }, end));
        }
        let start = (bytes.len() + self.rewritten.len()) as u32;
        self.rewritten.push_str(&self.text[open + 1..close].replace("\"\"", "\""));
        Ok((Span { start, end: (bytes.len() + self.rewritten.len()) as u32 }, end))
    }

    fn end_record(&mut self, first_span: usize, end: usize) -> Result<(), (Fault, u32)> {
        let grid = &mut self.grid;
        let spans = &grid.spans[first_span..];
        if end - grid.consumed > CELL_BYTES
            && spans.iter().any(|span| (span.end - span.start) as usize > CELL_BYTES)
        {
            return Err((Fault::LongCell, grid.lines));
        }
        let is_filled = |span: &Span| {
            let cell = self.text.get(span.start as usize..span.end as usize);
            cell.is_none_or(|cell| !trim(cell).is_empty())
        };
        let shows_ink = |span: &Span| {
            let first = self.text.as_bytes().get(span.start as usize);
            span.start < span.end && first.is_some_and(u8::is_ascii_graphic)
        };
        // A lone "" is how a row of one blank cell is written, to tell it from an empty line.
        let is_lone_blank = spans.len() == 1 && self.text.as_bytes()[grid.consumed] == b'"';
        let list =
            if is_lone_blank || spans.iter().rev().any(shows_ink) || spans.iter().any(is_filled) {
                &mut grid.records
            } else {
                &mut grid.empty
            };
        list.push(Record {
            first_span: first_span as u32,
            width: spans.len() as u32,
            line: grid.lines,
        });
        self.line += 1;
        (grid.lines, grid.consumed) = (self.line, end);
        Ok(())
    }
}

fn is_spaces(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, b' ' | b'\t'))
}

fn is_crlf(bytes: &[u8], at: usize) -> bool {
    bytes[at] == b'\r' && bytes.get(at + 1) == Some(&b'\n')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rows(grid: &Grid) -> Vec<Vec<String>> {
        grid.records.iter().map(|&record| grid.cells(record).map(String::from).collect()).collect()
    }

    #[test]
    fn lines_are_counted_as_an_editor_does() {
        let grid = Grid::split("a\r\n\r\n\"b\r\nb\"\r , \nc\n".into(), b',');
        assert_eq!(grid.records.iter().map(|record| record.line).collect::<Vec<_>>(), [0, 2, 5]);
    }

    #[test]
    fn quotes_open_a_cell_only_at_its_start() {
        let grid = Grid::split("5\" disk, \"a,b\" \n".into(), b',');
        assert_eq!(rows(&grid), [["5\" disk", "a,b"]]);
    }

    #[test]
    fn an_unclosed_quote_is_a_fault_on_its_own_line() {
        let fault = |text: &str| Grid::split(text.into(), b',').fault;
        assert_eq!(fault("a\n\"b\nc\n"), Some((Fault::OpenQuote, 1)));
        assert_eq!(fault("a\n\"b\n\"c\"\n"), Some((Fault::BadQuote, 1)));
    }

    proptest! {
        #[test]
        fn whatever_the_csv_crate_writes_is_read_back(
            table in prop::collection::vec(prop::collection::vec("[aé][a;\",\r\n ]{0,30}", 1..5), 0..9),
            crlf: bool,
        ) {
            let end = if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
            let mut writer =
                csv::WriterBuilder::new().delimiter(b';').flexible(true).terminator(end).from_writer(vec![]);
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let grid = Grid::split(String::from_utf8(writer.into_inner().unwrap()).unwrap(), b';');
            prop_assert_eq!((rows(&grid), grid.fault), (table, None));
        }
    }
}
