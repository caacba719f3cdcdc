//! Lays out labelled values and tables, for a terminal or a page.

use std::fmt;

use crate::core::words;
use crate::model::rules::printable;

/// A terminal gets no more lines of one table than this.
const MOST_LINES: usize = 60;

/// A label and its value, each on one line.
pub(crate) type Fact = (String, String);

pub(crate) fn fact(label: &str, value: impl AsRef<str>) -> Fact {
    (printable(label).into_owned(), printable(value.as_ref()).into_owned())
}

/// The facts that have a value.
pub(crate) fn facts<const N: usize>(all: [(&str, Option<String>); N]) -> Vec<Fact> {
    all.into_iter().filter_map(|(label, value)| Some(fact(label, value?))).collect()
}

/// Labels and values in two columns. A label too long for its column has its value beneath it.
pub(crate) fn aligned(facts: &[Fact]) -> String {
    const LONGEST: usize = 44;
    let lengths = facts.iter().map(|(label, _)| label.chars().count());
    let width = lengths.filter(|&length| length <= LONGEST).max().unwrap_or(2);
    let line = |(label, value): &Fact| match label.chars().count() {
        ..=LONGEST => format!("{label:width$}  {value}\n"),
        _ => format!("{label}\n{:width$}  {value}\n", ""),
    };
    facts.iter().map(line).collect()
}

/// Facts indented under a heading, unless there are none.
pub(crate) fn headed(heading: &str, facts: impl IntoIterator<Item = Fact>) -> Option<String> {
    let facts: Vec<Fact> = facts.into_iter().map(|(k, v)| (format!("  {k}"), v)).collect();
    (!facts.is_empty()).then(|| format!("{heading}\n{}", aligned(&facts)))
}

/// A table for people to read. It prints with its columns aligned.
#[derive(Debug)]
pub(crate) struct TextTable {
    pub title: String,
    pub header: Vec<String>,
    /// How many columns, from the first, hold words. The rest hold figures.
    pub text_columns: usize,
    pub rows: Vec<Vec<String>>,
}

impl TextTable {
    /// Each row has the same labels, which name the columns. `None` if there are no rows.
    pub fn new(
        title: &str,
        text_columns: usize,
        rows: impl Iterator<Item = Vec<Fact>>,
    ) -> Option<Self> {
        let mut rows = rows.peekable();
        let header = rows.peek()?.iter().map(|(label, _)| label.clone()).collect();
        let rows = rows.map(|row| row.into_iter().map(|(_, cell)| cell).collect()).collect();
        Some(Self { title: printable(title).into(), header, text_columns, rows })
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = std::iter::once(&self.header).chain(self.rows.iter().take(MOST_LINES));
        let width = |at: usize| shown.clone().map(|row| row[at].chars().count()).max().unwrap_or(0);
        let pad = |(at, cell): (usize, &String)| match at < self.text_columns {
            true => format!("  {cell:<0$}", width(at)),
            false => format!("  {cell:>0$}", width(at)),
        };
        writeln!(f, "{}", self.title)?;
        for row in shown.clone() {
            writeln!(f, "{}", row.iter().enumerate().map(pad).collect::<String>().trim_end())?;
        }
        match self.rows.len().saturating_sub(MOST_LINES) {
            0 => Ok(()),
            more => writeln!(f, "  and {} more, which --json lists", words::count(more as u64)),
        }
    }
}
