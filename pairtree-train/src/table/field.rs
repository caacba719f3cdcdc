//! Reads one column of a block as numbers or as texts.

use std::borrow::Cow;

use foldhash::HashMap;

use super::block::{Block, Store};
use super::memory::Cells;
use super::number::{Notation, Numeral, currency_of, is_padded};
use super::plain::{BATCH, Batch, UNREADABLE, is_unreadable, last_words, long, plain};
use crate::Error;
use crate::core::text::{BLANKS, fold, is_number_blank, quoted, shell_word, trim};

/// A column, with all that is needed to read its cells.
#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub index: usize,
    pub name: String,
    notation: Notation,
    /// The currency of the column's first amounts. One in another cannot be compared with them.
    pub(super) currency: Option<&'static str>,
    /// The `--missing` codes, folded.
    blank_texts: Vec<String>,
    /// Those of them that are numbers.
    blank_numbers: Vec<f64>,
}

/// Some rows of a column, as indices into its distinct texts.
#[derive(Debug, Default)]
pub(crate) struct Coded {
    pub codes: Vec<u32>,
    /// As they are written, in order of appearance.
    pub texts: Vec<String>,
}

impl Field {
    pub(super) fn new(index: usize, name: &str, notation: Notation, missing: &[&str]) -> Self {
        let blank_texts = missing.iter().map(|code| fold(code).into()).collect();
        let blank_numbers =
            missing.iter().filter_map(|code| Notation::LikelyPoint.read(code)).collect();
        Self { index, currency: None, name: name.into(), notation, blank_texts, blank_numbers }
    }

    /// Whether folded text is a blank, even among words.
    pub fn is_blank(&self, folded: &str) -> bool {
        BLANKS.contains(&folded) || self.blank_texts.iter().any(|code| code == folded)
    }

    /// A text as a number: NaN for a blank, else perhaps [`UNREADABLE`].
    pub fn number(&self, text: &str) -> f64 {
        let text = trim(text);
        let value = plain(text, self.notation.plain_mark())
            .or_else(|| self.notation.read(text).filter(|_| self.other_currency(text).is_none()));
        if let Some(value) = value.filter(|_| self.blank_texts.is_empty()) {
            return self.screen(value);
        }
        let folded = fold(text);
        if self.is_blank(&folded) || is_number_blank(&folded) {
            return f64::NAN;
        }
        value.map_or(UNREADABLE, |value| self.screen(value))
    }

    /// Blanks a `--missing` code, and makes the two zeros one.
    #[inline]
    fn screen(&self, value: f64) -> f64 {
        if self.blank_numbers.contains(&value) { f64::NAN } else { value + 0.0 }
    }

    /// Each row's [number](Self::number).
    pub fn numbers(&self, block: &Block<'_>, rows: &[u32]) -> Vec<f64> {
        if let Some(values) = self.in_bulk(block, rows, |value| value + 0.0, f64::is_infinite) {
            return values;
        }
        let values = self.convert(block, rows, |text| self.number(text), |it| it + 0.0, |_| true);
        values.unwrap_or_default()
    }

    /// Each row's value as a feature, or the first row that has none. A column that is still being
    /// typed stops at a code such as `01234`.
    pub fn features(&self, block: &Block<'_>, rows: &[u32], typing: bool) -> Result<Vec<f32>, u32> {
        let single = |value: f64| value as f32 + 0.0;
        if let Some(values) = self.in_bulk(block, rows, single, f32::is_infinite) {
            return Ok(values);
        }
        let number =
            |text: &str| if typing && is_padded(text) { UNREADABLE } else { self.number(text) };
        let fits = |value: f64| !single(value).is_infinite() && !is_unreadable(value);
        self.convert(block, rows, number, single, fits)
    }

    /// A whole block of numbers in memory, in loops that vectorise. `None` if some cell needs care.
    fn in_bulk<T: Copy>(
        &self,
        block: &Block<'_>,
        rows: &[u32],
        convert: impl Fn(f64) -> T,
        is_infinite: impl Fn(T) -> bool,
    ) -> Option<Vec<T>> {
        let (column, rows) =
            block.in_memory(self.index, rows).filter(|_| self.blank_numbers.is_empty())?;
        let blank = convert(f64::NAN);
        let values =
            column.map_numbers(rows, |it| if it.is_nan() { blank } else { convert(it) })?;
        (!values.iter().fold(false, |any, &value| any | is_infinite(value))).then_some(values)
    }

    /// Reads plain numbers itself and all other text with `number`, until a value does not fit.
    fn convert<T>(
        &self,
        block: &Block<'_>,
        rows: &[u32],
        number: impl Fn(&str) -> f64,
        narrow: impl Fn(f64) -> T,
        fits: impl Fn(f64) -> bool,
    ) -> Result<Vec<T>, u32> {
        let finish = |row: u32, value: f64| if fits(value) { Ok(narrow(value)) } else { Err(row) };
        let grid = match &block.store {
            Store::Text { grid, .. } => grid,
            Store::Memory(table) => {
                let stored = |value: f64| match value {
                    _ if value.is_finite() => self.screen(value),
                    _ if value.is_nan() => f64::NAN,
                    _ => self.number(&value.to_string()),
                };
                let first = block.first_row as usize;
                let value = |row: u32| match &table.columns[self.index].0 {
                    Cells::F32(values) => stored(values.get(first + row as usize).into()),
                    Cells::F64(values) => stored(values.get(first + row as usize)),
                    _ => number(&self.text(block, row)),
                };
                return rows.iter().map(|&row| finish(row, value(row))).collect();
            }
        };
        let (ending, mark) = (grid.endings(self.index), self.notation.plain_mark());
        let (mut values, mut batch) = (Vec::with_capacity(rows.len()), Batch::new());
        // A column tends to spell all its blanks one way, so the last odd text is remembered.
        let mut odd: (&[u8], f64) = (b"", f64::NAN);
        let mut read_odd = |row: u32| {
            let (text, len) = ending(row);
            let cell = &text[text.len() - len..];
            if cell.len() != odd.0.len() || cell.last() != odd.0.last() || cell != odd.0 {
                let value = long(cell, mark).map(|value| self.screen(value));
                odd = (cell, value.unwrap_or_else(|| number(&self.text(block, row))));
            }
            odd.1
        };
        for rows in rows.chunks(BATCH) {
            let read = batch.read(rows.iter().map(|&row| ending(row)), mark);
            let any_odd = read.iter().fold(false, |any, &value| any | is_unreadable(value));
            if !any_odd && self.blank_numbers.is_empty() {
                values.extend(read.iter().map(|&value| narrow(value)));
                continue;
            }
            for (&row, &value) in rows.iter().zip(read) {
                let value = if is_unreadable(value) { read_odd(row) } else { self.screen(value) };
                values.push(finish(row, value)?);
            }
        }
        Ok(values)
    }

    /// Each row's text.
    pub fn texts(&self, block: &Block<'_>, rows: &[u32]) -> Coded {
        let in_memory = block.in_memory(self.index, rows);
        if let Some(coded) = in_memory.and_then(|(column, rows)| column.recode(rows)) {
            return coded;
        }
        let mut texts = Vec::new();
        let mut add = |row: u32| {
            texts.push(self.text(block, row).into_owned());
            texts.len() as u32 - 1
        };
        let (mut short, mut long) = (HashMap::default(), HashMap::default());
        let ending = match &block.store {
            Store::Text { grid, .. } => Some(grid.endings(self.index)),
            Store::Memory(_) => None,
        };
        let code = |&row: &u32| match ending.as_ref().and_then(|ending| packed(ending(row))) {
            Some(key) => *short.entry(key).or_insert_with(|| add(row)),
            None => *long.entry(block.cell(self.index, row)).or_insert_with(|| add(row)),
        };
        Coded { codes: rows.iter().map(code).collect(), texts }
    }

    /// A cell as it is written.
    pub fn text<'b>(&self, block: &'b Block<'_>, row: u32) -> Cow<'b, str> {
        block.text(self.index, row)
    }

    /// An error about one cell.
    pub fn error(&self, block: &Block<'_>, row: u32, problem: &str) -> Error {
        Error::data(problem).at_cell(block.position(row), &self.name)
    }

    /// The column's currency, if the text names another.
    fn other_currency(&self, text: &str) -> Option<&'static str> {
        self.currency.filter(|&usual| currency_of(text).is_some_and(|own| own != usual))
    }

    /// Why a cell could not be read as a number. `remedy` continues the list of what to do.
    pub fn not_a_number(&self, block: &Block<'_>, row: u32, remedy: &str) -> Error {
        let text = self.text(block, row);
        let (text, shown) = (trim(&text), quoted(trim(&text)));
        let problem = match Numeral::of(text) {
            Some(_) if let Some(usual) = self.other_currency(text) => format!(
                "{shown} is not in {usual} like the amounts above it; convert the column to one currency"
            ),
            Some(_) if self.notation.read(text).is_some() => {
                format!(
                    "{shown} is too large for a feature, whose limit is 3.4e38; rescale the column"
                )
            }
            Some(numeral) if numeral.is_ambiguous() => format!(
                "{shown} reads one way with a decimal point and another with a decimal comma; say \
                 which the file has with --decimal point or --decimal comma"
            ),
            Some(_) => format!(
                "{shown} does not have the decimal mark of the other numbers; correct it, or say \
                 which the file has with --decimal point or --decimal comma"
            ),
            None if text.len() > 40 => format!("{shown} is not a number; correct it{remedy}"),
            None => format!(
                "{shown} is not a number; correct it, or read it as a blank with --missing {}{remedy}",
                shell_word(&format!("{}={text}", self.name))
            ),
        };
        self.error(block, row, &problem)
    }
}

/// A short cell and its length as one integer, which is quick to hash and to compare.
#[inline(always)]
fn packed((text, len): (&[u8], usize)) -> Option<u128> {
    let unused = 8 * (15 - len.min(15));
    (len < 16).then(|| (last_words(text) >> 8 >> unused) << 8 | len as u128)
}

impl Coded {
    /// Applies `meaning` once to each distinct text, and gives each row's result.
    pub fn map<T: Copy>(&self, meaning: impl FnMut(&str) -> T) -> Vec<T> {
        let meanings: Vec<T> = self.texts.iter().map(String::as_str).map(meaning).collect();
        self.codes.iter().map(|&code| meanings[code as usize]).collect()
    }
}
