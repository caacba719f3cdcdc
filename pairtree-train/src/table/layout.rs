//! Finds how a file is laid out: its delimiter, the header beneath any titles, and its rows.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::chunks::wrong_encoding;
use super::records::{Record, Records};
use super::{Delimiter, ReadOptions};
use crate::core::Header;
use crate::core::limits::COLUMNS;
use crate::core::number::Numeral;
use crate::core::text::fold;
use crate::core::words::{count, counted};
use crate::{Error, Place, Result};

/// How many of a file's first lines show its layout.
pub(super) const SAMPLE_LINES: usize = 100;

/// Stands for the delimiter in a file of one column, where a comma is part of a cell.
pub(super) const NO_DELIMITER: u8 = 0x1f;

/// The folded names that the caller will ask for. They tell the delimiter and the header.
pub(super) type Wanted = HashSet<String>;

/// The columns, and the shape that the rows must have.
#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    /// Up to the last column that has a name.
    pub names: Vec<String>,
    /// The header's line, if any text stands above it.
    pub line_below_titles: Option<u64>,
    /// How many cells the header has, and how many the first row has. Either may end in empty ones.
    widths: [u32; 2],
}

/// The delimiter under which a line holds the most wanted names, and then the lines are most even.
pub(super) fn find_delimiter(head: &[u8], options: &ReadOptions, wanted: &Wanted) -> Result<u8> {
    if let Some(given) = options.delimiter {
        return Ok(given.byte());
    }
    let end = memchr::memchr_iter(b'\n', head).nth(SAMPLE_LINES).unwrap_or(head.len());
    let sample = String::from_utf8_lossy(&head[..end]);
    if sample.lines().any(|line| fold(line).starts_with("@relation ")) {
        return Err(Error::data("this is an ARFF file; save it as CSV"));
    }
    // The last of equals wins.
    let present = [Delimiter::Bar, Delimiter::Tab, Delimiter::Semicolon, Delimiter::Comma]
        .map(Delimiter::byte)
        .into_iter()
        .filter(|&byte| sample.as_bytes().contains(&byte));
    let fit = |byte: u8| {
        let records = Records::parse(&sample, byte, 1).ok()?;
        let rows = filled(&records);
        let (lines, width) = usual_width(&rows);
        let (names, header_width) = if options.columns.is_empty() {
            let header = find_header(&records, wanted)?;
            (names_found(&records, header, wanted), header.width)
        } else {
            (usize::from(width as usize == given_names(options).len()), width)
        };
        let is_split =
            header_width > 1 && (options.columns.is_empty() || given_names(options).len() > 1);
        is_split.then_some(((names, lines, width), byte))
    };
    Ok(present.filter_map(fit).max_by_key(|it| it.0).map_or(NO_DELIMITER, |(_, byte)| byte))
}

fn given_names(options: &ReadOptions) -> Vec<String> {
    Header::new(Vec::new()).split(&options.columns)
}

fn filled(records: &Records) -> Vec<&Record> {
    records.rows.iter().filter(|record| !record.is_empty).take(SAMPLE_LINES).collect()
}

/// How many records have the most common width, and that width.
fn usual_width(records: &[&Record]) -> (usize, u32) {
    let mut widths: Vec<u32> = records.iter().map(|record| record.width).collect();
    widths.sort_unstable();
    widths.chunk_by(u32::eq).map(|run| (run.len(), run[0])).max().unwrap_or_default()
}

fn names_found(records: &Records, record: &Record, wanted: &Wanted) -> usize {
    let cells = records.texts(record).take(COLUMNS);
    cells.filter_map(|cell| wanted.get(&*fold(&cell))).collect::<HashSet<_>>().len()
}

/// The first record that holds the most wanted names or, failing that, is about as full as a row.
fn find_header<'r>(records: &'r Records, wanted: &Wanted) -> Option<&'r Record> {
    let sample = filled(records);
    let fullness = |record| records.texts(record).filter(|cell| !cell.is_empty()).count();
    let fullest = sample.iter().map(|record| fullness(record)).max()?;
    let fullest = fullest.min(usual_width(&sample).1 as usize);
    let fit = |record: &&'r Record| {
        // Columns named 0, 1, 2 must not make a header of a row that holds those values.
        let names = names_found(records, record, wanted);
        let is_numbers = names > 0
            && record.line > sample[0].line
            && records.texts(record).all(|cell| cell.is_empty() || Numeral::of(&cell).is_some());
        // A header may leave its first column unnamed, as pandas does.
        let unnamed = usize::from(records.text(record, 0).is_empty());
        let is_full = 2 * (fullness(record) + unnamed) > fullest;
        (if is_numbers { 0 } else { names }, is_full, Reverse(record.line))
    };
    sample.iter().copied().max_by_key(fit)
}

impl Layout {
    /// Takes the titles and the header off a file's first records.
    pub fn take(records: &mut Records, options: &ReadOptions, wanted: &Wanted) -> Result<Self> {
        let (mut names, mut line_below_titles) = (given_names(options), None);
        if names.is_empty() || options.header_line.is_some() {
            let header = *match options.header_line {
                Some(line) => (records.rows.iter().find(|it| it.line == line && !it.is_empty))
                    .ok_or_else(|| {
                        Error::data(format!("--header-line {line} holds no column names"))
                    })?,
                None => {
                    find_header(records, wanted).ok_or_else(|| Error::data("the file is empty"))?
                }
            };
            let has_titles = filled(records)[0].line < header.line && options.header_line.is_none();
            line_below_titles = has_titles.then_some(header.line);
            records.rows.retain(|record| record.line > header.line);
            if names.is_empty() {
                names = records.texts(&header).map(String::from).collect();
                let checked = check_names(&names, records, options.header_line.is_some(), wanted);
                checked.map_err(|error| error.at(Place::Line(header.line)))?;
            }
        }
        let header = names.len() as u32;
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        check_columns(names.len())?;
        let widths = [header, filled(records).first().map_or(header, |row| row.width)];
        Ok(Self { names, line_below_titles, widths })
    }

    /// Keeps the records that are rows, and counts the lines of bare delimiters that it drops amid
    /// them; with `every_row` those are rows. So is an empty line amid the rows of a lone column.
    pub fn keep_rows(&self, records: &mut Records, is_last: bool, every_row: bool) -> Result<u64> {
        if let Some(line) = records.long_cell {
            return Err(Error::data("a cell is past the limit of 1 MiB").at(Place::Line(line)));
        }
        let is_sheet = records.is_sheet();
        for record in records.rows.iter().filter(|record| !record.is_empty && !is_sheet) {
            self.check_width(records, record)?;
        }
        let last = records
            .rows
            .iter()
            .rfind(|record| !record.is_empty || self.names.len() == 1 && record.width > 0);
        let end = if is_last { last.map_or(0, |record| record.line + 1) } else { u64::MAX };
        let mut skipped = 0;
        records.rows.retain(|record| {
            if !record.is_empty || self.names.len() == 1 {
                return record.line < end;
            }
            let has_cells = is_sheet || record.width > 1;
            skipped += u64::from(has_cells && !every_row && record.line < end);
            has_cells && every_row
        });
        Ok(skipped)
    }

    /// A line of one cell may be a footer, so it is refused only if no filter leaves it out.
    fn check_width(&self, records: &Records, record: &Record) -> Result<()> {
        let ([header, first_row], named, width) = (self.widths, self.names.len(), record.width);
        let fits = [header, named as u32, 1].contains(&width)
            || width == first_row
                && width as usize > named
                && records.texts(record).skip(named).all(|cell| cell.is_empty());
        if fits {
            return Ok(());
        }
        let remedy = if width as usize > named {
            "put quotes around any cell that holds the delimiter"
        } else {
            "complete the row or remove it"
        };
        let problem = format!(
            "the row has {} but the header has {}; {remedy} (--delimiter and --header-line say how \
             the file is laid out)",
            counted(width.into(), "cell"),
            count(named as u64)
        );
        Err(Error::data(problem).at(Place::Line(record.line)))
    }
}

/// Fails if what was taken for the header shows that the file is laid out in another way.
fn check_names(names: &[String], rows: &Records, is_given: bool, wanted: &Wanted) -> Result<()> {
    let is_wanted = |name: &str| wanted.contains(&*fold(name));
    let joins = |name: &str, by: &[char]| {
        !is_wanted(name) && name.split(by).any(|part| is_wanted(part.trim_matches('"')))
    };
    Err(Error::data(match names {
        _ if names.iter().any(|name| name.matches('\0').count() > 1) => {
            return Err(wrong_encoding());
        }
        [name] if joins(name, &[',', ';', '\t', '|']) => {
            "the whole row is in one cell, as when a spreadsheet saves a file that it opened with \
             another delimiter; use the original file or its --delimiter, or split the cells with \
             Text to Columns and save it again"
        }
        [name] if joins(name, &[' ']) => {
            "spaces seem to separate the cells; pass --delimiter space"
        }
        _ if !is_given && looks_like_data(names, rows) => {
            "this line looks like data, not column names; give the names with --columns A,B,..., \
             or take these with --header-line"
        }
        _ => return Ok(()),
    }))
}

/// Whether each name is like the cells beneath it: a number above a number, or a word that recurs.
fn looks_like_data(names: &[String], records: &Records) -> bool {
    let (rows, is_number) = (filled(records), |text: &str| Numeral::of(text).is_some());
    let is_like = |(column, name): (usize, &String)| {
        let mut cells = rows.iter().map(|row| records.text(row, column));
        cells.any(|cell| cell == *name || is_number(name) && is_number(&cell))
    };
    let is_numbered =
        |from: usize| names.iter().zip(from..).all(|(name, at)| *name == at.to_string());
    // A header that stands again among the rows comes from joining files.
    let is_repeated = || {
        !names.iter().any(|name| is_number(name))
            && rows.iter().any(|row| records.texts(row).eq(names.iter().map(String::as_str)))
    };
    names.iter().enumerate().all(is_like) && !is_numbered(0) && !is_numbered(1) && !is_repeated()
}

pub(super) fn check_columns(columns: usize) -> Result<()> {
    if columns <= COLUMNS {
        return Ok(());
    }
    let [columns, limit] = [columns, COLUMNS].map(|n| count(n as u64));
    Err(Error::data(format!("there are {columns} columns, past the limit of {limit}")))
}
