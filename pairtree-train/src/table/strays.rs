//! Lines among the rows that hold no data: units, totals and notes.

use super::records::{Record, Records};
use crate::core::number::{Decimal, Notation, Numeral};
use crate::core::text::{fold, quoted};
use crate::{Error, Place, Result};

const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "summe", "gesamt"];

pub(super) fn check_footers(records: &Records, rows: &[u32], columns: usize) -> Result<()> {
    let mut rows = rows.iter().map(|&row| &records.rows[row as usize]);
    match rows.find(|row| row.width == 1 && columns > 1 && !records.is_sheet()) {
        Some(row) => Err(refusal(row, "this line has 1 cell, like a line of totals or a note")),
        None => Ok(()),
    }
}

/// The records may be the table's first, and its last.
pub(super) fn check_rows(
    records: &Records,
    rows: &[u32],
    columns: usize,
    [are_first, are_last]: [bool; 2],
) -> Result<()> {
    for record in rows.iter().map(|&row| &records.rows[row as usize]) {
        if record.width as usize > columns
            && let Some(cell) = records.texts(record).skip(columns).find(|cell| !cell.is_empty())
        {
            let problem = format!(
                "{} stands past the last named column, so the row's cells look shifted; correct \
                 the row, name the column, or leave the row out with --where",
                quoted(&cell)
            );
            return Err(Error::data(problem).at(Place::Line(record.line)));
        }
    }
    if are_first && rows.first() == Some(&0) && starts_with_units(records) {
        return Err(refusal(&records.rows[0], "this looks like a row of units"));
    }
    let last = records.rows.iter().rposition(|record| !record.is_empty).filter(|_| are_last);
    match last.filter(|&last| rows.binary_search(&(last as u32)).is_ok()) {
        Some(last) if is_totals(records, &records.rows[..last], &records.rows[last]) => {
            Err(refusal(&records.rows[last], "this looks like a row of totals"))
        }
        _ => Ok(()),
    }
}

fn refusal(record: &Record, problem: &str) -> Error {
    let remedy = "remove it, or leave it out with --where";
    Error::data(format!("{problem}; {remedy}")).at(Place::Line(record.line))
}

/// Whether the first record holds only dashes and signs of units, above one that holds more.
fn starts_with_units(records: &Records) -> bool {
    let [first, second, ..] = &records.rows[..] else { return false };
    let signs: Vec<_> = records.texts(first).filter(|cell| !cell.is_empty()).collect();
    signs.len() > 1
        && signs.iter().all(|cell| cell.chars().all(|c| "-=_%$€£#()[]".contains(c)))
        && records.texts(second).any(|cell| cell.contains(char::is_alphanumeric))
}

/// Whether a record starts with a word for a total that is no level of its column, and its other
/// cells bear that out: `Sum` is a surname too.
fn is_totals(records: &Records, above: &[Record], last: &Record) -> bool {
    let above =
        |column| above.iter().filter(|it| !it.is_empty).map(move |it| records.text(it, column));
    let Some(first) = records.texts(last).position(|cell| !cell.is_empty()) else { return false };
    let word = fold(&records.text(last, first)).into_owned();
    if !TOTALS.contains(&word.trim_end_matches(':')) || above(first).any(|cell| fold(&cell) == word)
    {
        return false;
    }
    // The rows above may be only the table's last, so a total may exceed their sum.
    let is_sum = |column: usize, mark: Decimal| {
        let number = |cell: &str| Notation::Known(mark).read(Numeral::of(cell)?);
        let Some(total) = number(&records.text(last, column)) else { return false };
        let values: Vec<f64> = above(column).filter_map(|cell| number(&cell)).collect();
        let sum: f64 = values.iter().sum();
        // The cells may be shown rounded.
        let is_close = (total - sum).abs() <= 0.01 * sum.abs();
        values.iter().filter(|&&value| value != 0.0).count() > 1
            && (is_close
                || total > sum && values.len() > 30 && values.iter().all(|&value| value >= 0.0))
    };
    let width = records.rows[0].width.max(last.width) as usize;
    (0..width).any(|column| match &*records.text(last, column) {
        "" => above(column).count() > 1 && above(column).all(|cell| !cell.is_empty()),
        _ if column == first => {
            above(column).count() > 1 && above(column).all(|cell| Numeral::of(&cell).is_some())
        }
        _ => is_sum(column, Decimal::Point) || is_sum(column, Decimal::Comma),
    })
}
