//! The CSV that lists decisions, in which users' text stays text.

use std::borrow::Cow;

use crate::data::Batch;

const IN_MEMORY: &str = "a vector takes any write";

/// Some lines of a CSV file.
pub(super) struct Listing(csv::Writer<Vec<u8>>);

impl Listing {
    pub(super) fn new() -> Self {
        Self(csv::Writer::from_writer(Vec::new()))
    }

    /// The line that names the `kept` columns of the input and then our own. A kept column that has
    /// the name of one of ours gets a prefix.
    pub(super) fn header(kept: &[String], own: &[&str]) -> Vec<u8> {
        let mut listing = Self::new();
        for name in kept {
            let clashes = own.iter().any(|own| own.eq_ignore_ascii_case(name));
            listing.text(&format!("{}{name}", if clashes { "input_" } else { "" }));
        }
        own.iter().for_each(|name| listing.text(name));
        listing.end_line();
        listing.into_bytes()
    }

    /// A line for each of `chosen`, with that one of `texts`. Each text is escaped only once.
    pub(super) fn of_choices(texts: &[String], chosen: &[u16]) -> Vec<u8> {
        let (mut lines, mut bytes) = (vec![None; texts.len()], Vec::new());
        for at in chosen.iter().copied().map(usize::from) {
            bytes.extend_from_slice(lines[at].get_or_insert_with(|| {
                let mut listing = Self::new();
                listing.text(&texts[at]);
                listing.end_line();
                listing.into_bytes()
            }));
        }
        bytes
    }

    /// Copies the first `count` text columns of a batch's covered row.
    pub(super) fn kept(&mut self, batch: &Batch, count: usize, position: usize) {
        (0..count).for_each(|column| self.text(&batch.text(column, position)));
    }

    pub(super) fn text(&mut self, cell: &str) {
        self.0.write_field(inert(cell).as_bytes()).expect(IN_MEMORY);
    }

    pub(super) fn integer(&mut self, number: u64) {
        self.0.write_field(itoa::Buffer::new().format(number)).expect(IN_MEMORY);
    }

    /// Writes the shortest decimal of the nearest `f32`, since a score holds no more than that.
    pub(super) fn figure(&mut self, number: f64) {
        let mut buffer = [0; 32];
        let mut rest = &mut buffer[..];
        match number as f32 {
            single if single.is_normal() => serde_json::to_writer(&mut rest, &single),
            _ => serde_json::to_writer(&mut rest, &(number + 0.0)),
        }
        .expect("a float fits the buffer");
        let unused = rest.len();
        self.0.write_field(&buffer[..buffer.len() - unused]).expect(IN_MEMORY);
    }

    pub(super) fn blanks(&mut self, count: usize) {
        (0..count).for_each(|_| self.text(""));
    }

    pub(super) fn end_line(&mut self) {
        self.0.write_record(None::<&[u8]>).expect(IN_MEMORY);
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.0.into_inner().expect(IN_MEMORY)
    }
}

/// A cell for a CSV file. Text that a spreadsheet would run gets an apostrophe in front; numbers,
/// in any dialect, stay as they are.
pub(crate) fn inert(cell: &str) -> Cow<'_, str> {
    let runs = match cell.trim_start().as_bytes() {
        [b'=' | b'@', ..] => true,
        [b'+' | b'-', _, ..] => !is_amount(&cell.trim()[1..]),
        _ => false,
    };
    if runs { format!("'{cell}").into() } else { cell.into() }
}

/// Whether what follows a sign is digits, with only the marks that go with them.
fn is_amount(text: &str) -> bool {
    let belongs = |c: char| c.is_ascii_digit() || ".,'% $".contains(c) || is_symbol(c);
    text.chars().all(belongs) || text.parse::<f64>().is_ok_and(f64::is_finite)
}

/// Currency signs and narrow spaces, which no formula gives a meaning.
fn is_symbol(c: char) -> bool {
    matches!(c, '\u{a0}'..='¥' | '\u{2009}' | '\u{202f}' | '₠'..='₿')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text() {
        for cell in ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " -x", "-inf", "="] {
            assert_eq!(inert(cell), format!("'{cell}"));
        }
    }

    #[test]
    fn numbers_and_plain_text_are_untouched() {
        for cell in ["-5", "+1", "-1e-9", "-1.234,5", "-12 %", "-$3", "-3 €", "-", "", "a=b", "é"]
        {
            assert_eq!(inert(cell), cell);
        }
    }
}
