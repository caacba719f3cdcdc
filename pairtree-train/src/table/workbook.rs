//! Reads a workbook's sheet as typed cells, as the sheet shows them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use chrono::{NaiveDate, NaiveTime};

use super::cell::{Cell, OwnedCell};
use super::records::Records;
use crate::core::text::{fold, listed, quoted, trim};
use crate::{Error, Place, Result};

const SHEET_ROWS: u32 = 1 << 20;
const SECONDS_A_DAY: f64 = 86_400.0;

type Workbook = Xlsx<BufReader<File>>;

/// The cells that hold something, by row and column.
type Sheet = BTreeMap<(u32, u32), OwnedCell>;

/// `recalculates` says that the workbook asks to be calculated when it is opened, as those do that
/// a script wrote with 0 for each formula's result.
pub(super) fn read(file: File, sheet: Option<&str>, recalculates: bool) -> Result<Records> {
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(damaged)?;
    let (name, mut cells) = chosen_sheet(&mut workbook, sheet)?;
    let last_row = cells.last_key_value().map_or(0, |((row, _), _)| *row);
    if last_row >= SHEET_ROWS {
        return Err(Error::data("the sheet is past the limit of 1,048,576 rows"));
    }
    refuse_uncalculated(&mut workbook, &name, recalculates)?;
    let mut columns: Vec<u32> = cells.keys().map(|&(_, column)| column).collect();
    columns.sort_unstable();
    columns.dedup();
    for merged in workbook.merge_cells_by_sheet_name(&name).map_err(damaged)? {
        let Some(cell) = cells.get(&merged.start).cloned() else { continue };
        // A row with nothing else in it is a title, or the lower half of a tall row.
        let others = cells
            .range((merged.start.0, 0)..=(merged.end.0.max(merged.start.0), u32::MAX))
            .map(|it| *it.0);
        let mut rows = Vec::from_iter(
            others.filter(|&(row, column)| !merged.contains(row, column)).map(|it| it.0),
        );
        rows.dedup();
        for row in rows {
            let covered = columns.iter().filter(|&&column| merged.contains(row, column));
            cells.extend(covered.map(|&column| ((row, column), cell.clone())));
        }
    }
    // Empty columns are dropped, so that memory follows the cells and not the sheet's extent.
    let place = |((row, column), cell)| (row, columns.partition_point(|&it| it < column), cell);
    Ok(Records::of_cells(cells.into_iter().map(place)))
}

fn chosen_sheet(workbook: &mut Workbook, wanted: Option<&str>) -> Result<(String, Sheet)> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = listed(sheets.iter().map(|sheet| quoted(&sheet.name)));
    sheets.retain(|sheet| match wanted {
        Some(wanted) => fold(&sheet.name) == fold(wanted),
        None => sheet.visible == SheetVisible::Visible,
    });
    if let (Some(wanted), []) = (wanted, &sheets[..]) {
        let wanted = quoted(wanted);
        return Err(Error::data(format!("there is no sheet {wanted}; the sheets are {names}")));
    }
    let mut chosen = None;
    for sheet in sheets {
        let cells = filled_cells(workbook, &sheet.name).map_err(damaged)?;
        if !cells.is_empty() && chosen.replace((sheet.name, cells)).is_some() {
            let problem = format!("several sheets hold data; pick one of {names} with --sheet");
            return Err(Error::data(problem));
        }
    }
    chosen.ok_or_else(|| Error::data("the sheet is empty"))
}

fn filled_cells(workbook: &mut Workbook, sheet: &str) -> Result<Sheet, XlsxError> {
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let mut cells = Vec::new();
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let shown = shown(cell.get_value(), format.map_or("", |format| &format.format_code));
        cells.extend(shown.map(|shown| (cell.get_position(), shown)));
    }
    Ok(cells.into_iter().collect())
}

/// What a cell means under its number format; `None` if it shows nothing.
fn shown(value: &DataRef<'_>, format: &str) -> Option<OwnedCell> {
    let has = |letters: &str| {
        let codes = format.rsplit(']').next().unwrap_or(format);
        codes.contains(|c: char| letters.contains(c.to_ascii_lowercase()))
    };
    let number = |value: f64| {
        let pads = format.len() > 1 && format.bytes().all(|byte| byte == b'0');
        if pads && value >= 0.0 && value.fract() == 0.0 {
            return Cell::Text(format!("{value:00$}", format.len()).into());
        }
        Cell::of_number(value)
    };
    Some(match value {
        DataRef::Int(value) => number(*value as f64),
        DataRef::Float(value) => number(*value),
        DataRef::Bool(value) => Cell::Truth(*value),
        DataRef::DateTime(time) if time.is_duration() || has("s") && !has("hdy") => {
            Cell::of_number((time.as_f64() * SECONDS_A_DAY * 1e3).round() / 1e3)
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let time = NaiveTime::from_hms_opt(hour.into(), minute.into(), second.into())?;
            match NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()) {
                _ if moment.as_f64() < 1.0 => Cell::Time(time),
                Some(date) => Cell::Date(date.and_time(time)),
                None => Cell::of_number(moment.as_f64()),
            }
        }
        other => {
            let text = calamine::Data::from(other.clone()).to_string();
            return (!trim(&text).is_empty()).then(|| Cell::Text(text.into()));
        }
    })
}

fn refuse_uncalculated(workbook: &mut Workbook, sheet: &str, recalculates: bool) -> Result<()> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut first, mut zeros_are_real) = (None, !recalculates);
    while let Some(cell) = reader.next_cell_with_formula().map_err(damaged)? {
        match cell.value {
            _ if cell.formula.is_none() => {}
            DataRef::Empty => {
                (first, zeros_are_real) = (Some(cell.pos), false);
                break;
            }
            DataRef::Float(0.0) => first = first.or(Some(cell.pos)),
            // One real result shows that the zeros are real too.
            _ => zeros_are_real = true,
        }
    }
    let Some((row, column)) = first.filter(|_| !zeros_are_real) else { return Ok(()) };
    let problem = format!(
        "the formula in column {} was never calculated; open the workbook in a spreadsheet program \
         and save it",
        column + 1
    );
    Err(Error::data(problem).at(Place::Line(u64::from(row) + 1)))
}

fn damaged(cause: XlsxError) -> Error {
    Error::data(format!("this workbook cannot be read ({cause}); save it again, or as CSV"))
        .caused_by(cause)
}
