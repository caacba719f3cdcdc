//! Writes a workbook's sheet as CSV, a row to a line, so that one reader serves both.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use crate::core::limits::COLUMNS;
use crate::core::text::{fold, listed, quoted};
use crate::{Error, Result};

const SHEET_ROWS: u32 = 1 << 20;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// A cell that holds something: its row, its column and its text.
type Filled = (u32, u32, String);

pub(super) fn to_csv(zipped: Vec<u8>, sheet: Option<&str>) -> Result<Vec<u8>> {
    let mut workbook = Xlsx::new(Cursor::new(zipped)).map_err(damaged)?;
    let mut cells = chosen_sheet(&mut workbook, sheet)?;
    cells.sort_by_key(|&(row, column, _)| (row, column));
    let width = cells.iter().map(|&(_, column, _)| column as usize + 1).max().unwrap_or(0);
    if width > COLUMNS || cells.last().is_some_and(|&(row, ..)| row >= SHEET_ROWS) {
        return Err(Error::data(
            "the sheet is past the limit of 10,000 columns or 1,048,576 rows; clear its far cells",
        ));
    }
    let (mut text, mut lines) = (String::new(), 0);
    for row in cells.chunk_by(|a, b| a.0 == b.0) {
        text.push_str(&"\n".repeat((row[0].0 - lines) as usize));
        lines = row[0].0;
        let mut commas = 0;
        for (_, column, cell) in row {
            text.push_str(&",".repeat(*column as usize - commas));
            commas = *column as usize;
            text.extend(["\"", &cell.replace('"', "\"\"").replace(['\r', '\n'], " "), "\""]);
        }
        text.push_str(&",".repeat(width - 1 - commas));
    }
    Ok(text.into_bytes())
}

fn chosen_sheet(workbook: &mut Workbook, wanted: Option<&str>) -> Result<Vec<Filled>> {
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets: Vec<_> = sheets.cloned().collect();
    let names = listed(sheets.iter().map(|sheet| quoted(&sheet.name)));
    if let Some(wanted) = wanted {
        let sheet =
            sheets.iter().find(|sheet| fold(&sheet.name) == fold(wanted)).ok_or_else(|| {
                Error::data(format!("there is no sheet {}; the sheets are {names}", quoted(wanted)))
            })?;
        return filled_cells(workbook, &sheet.name);
    }
    let mut chosen = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let cells = filled_cells(workbook, &sheet.name)?;
        if chosen.is_empty() {
            chosen = cells;
        } else if !cells.is_empty() {
            return Err(Error::data(format!(
                "several sheets hold data; pick one of {names} with --sheet"
            )));
        }
    }
    Ok(chosen)
}

fn filled_cells(workbook: &mut Workbook, sheet: &str) -> Result<Vec<Filled>> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut cells = Vec::new();
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let ((row, column), text) = (cell.get_position(), cell_text(cell.get_value()));
        if !text.is_empty() {
            cells.push((row, column, text));
        }
    }
    Ok(cells)
}

fn cell_text(value: &DataRef<'_>) -> String {
    match value {
        DataRef::DateTime(moment) if moment.is_datetime() => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            match (hour, minute, second) {
                (0, 0, 0) => date,
                _ => format!("{date} {hour:02}:{minute:02}:{second:02}"),
            }
        }
        other => calamine::Data::from(other.clone()).to_string(),
    }
}

fn damaged(cause: XlsxError) -> Error {
    Error::data(format!(
        "this zip file is not a sound .xlsx workbook ({cause}); unzip it, or save it as CSV"
    ))
}
