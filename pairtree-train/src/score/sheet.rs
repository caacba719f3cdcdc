//! Small tables of figures, already in words.

use std::fmt;

use crate::core::words;
use crate::model::rules::printable;

/// A terminal gets no more lines of one table than this.
const MOST_LINES: usize = 60;

/// A table for people to read. It prints with its columns aligned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sheet {
    /// What it shows.
    pub title: String,
    /// The columns' names.
    pub header: Vec<String>,
    /// How many columns, from the first, hold words. The rest hold figures.
    pub text_columns: usize,
    /// The cells, row by row.
    pub rows: Vec<Vec<String>>,
}

impl fmt::Display for Sheet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = std::iter::once(&self.header).chain(self.rows.iter().take(MOST_LINES));
        let width = |at: usize| shown.clone().map(|row| printable(&row[at]).chars().count()).max();
        let widths: Vec<usize> = (0..self.header.len()).filter_map(width).collect();
        writeln!(f, "{}", printable(&self.title))?;
        for row in shown {
            let pad = |(at, (cell, &width)): (usize, (&String, &usize))| match printable(cell) {
                cell if at < self.text_columns => format!("  {cell:<width$}"),
                cell => format!("  {cell:>width$}"),
            };
            let line: String = row.iter().zip(&widths).enumerate().map(pad).collect();
            writeln!(f, "{}", line.trim_end())?;
        }
        match self.rows.len().saturating_sub(MOST_LINES) {
            0 => Ok(()),
            more => writeln!(f, "  and {} more, which --json lists", words::count(more as u64)),
        }
    }
}
