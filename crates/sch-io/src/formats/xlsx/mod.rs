//! One sheet of an Excel workbook (ECMA-376, SpreadsheetML), as the cells that it shows.

mod archive;
mod formulas;
mod merges;
mod values;

use std::io::Cursor;

use archive::{Survey, damaged};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use formulas::Formulas;
pub use formulas::UNCALCULATED;
use sch_base::buffers::Footprint;
use sch_base::resources::budget::reserve;
use sch_base::text::{composed, did_you_mean};
use sch_base::{Context, Result, invalid_parameter};
use values::Values;

use super::format::Hints;
use crate::table::{Cells, Row};

/// The columns of a sheet end at XFD.
const MOST_COLUMNS: u32 = 16_384;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

pub(super) fn read(bytes: Vec<u8>, hints: Hints<'_>, cx: &Context) -> Result<Cells> {
    let survey = Survey::of(&bytes, cx)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let names = sheet_names(&workbook, hints.sheet.is_some());
    let name = choose(&names, hints.sheet)?;
    let mut rows = read_rows(&mut workbook, name, &survey, hints, cx)?;
    let width = rows.iter().map(Row::width).max().unwrap_or(0);
    if survey.has_merges {
        let merges = workbook.merge_cells_by_sheet_name(name).map_err(damaged)?;
        merges::fill(&mut rows, merges, width, survey.size, cx)?;
    }
    // A sheet does not store its empty cells, so a row that ends in them is not short.
    let rows = rows.into_iter().map(move |mut row| {
        pad(&mut row, width);
        row
    });
    let mut notation = format!("xlsx, sheet {name:?}");
    if names.len() > 1 && hints.sheet.is_none() {
        notation += &format!(", the first of {}", names.len());
    }
    Cells::new(Box::new((notation, rows)), None, cx)
}

/// Adds empty cells up to this width.
fn pad(row: &mut Row, width: usize) {
    while row.width() < width {
        row.push("");
    }
}

fn sheet_names(workbook: &Workbook, includes_hidden: bool) -> Vec<String> {
    let sheets = workbook.sheets_metadata().iter();
    let sheets = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| includes_hidden || sheet.visible == SheetVisible::Visible);
    sheets.map(|sheet| sheet.name.clone()).collect()
}

/// The sheet with the wanted name or number, or else the first.
fn choose<'a>(names: &'a [String], wanted: Option<&str>) -> Result<&'a str> {
    let Some(wanted) = wanted else {
        return names.first().map(String::as_str).ok_or_else(|| damaged("it has no sheet"));
    };
    let folded = |name: &str| composed(name).to_lowercase();
    let by_name = names.iter().find(|name| folded(name) == folded(wanted));
    let by_number = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    by_name.or_else(by_number).map(String::as_str).ok_or_else(|| {
        invalid_parameter!("there is no sheet {wanted:?}").or(did_you_mean(wanted, names))
    })
}

fn read_rows(
    workbook: &mut Workbook,
    sheet: &str,
    survey: &Survey,
    hints: Hints<'_>,
    cx: &Context,
) -> Result<Vec<Row>> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut values = Values::new(hints);
    let mut formulas = Formulas::new(survey.is_out_of_date, hints.columns);
    let mut rows: Vec<Row> = Vec::new();
    let mut size = survey.size;
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
        let line = u64::from(cell.pos.0) + 1;
        let column = cell.pos.1 as usize;
        if rows.last().is_none_or(|row| row.line != line) {
            size += rows.last().map_or(0.0, |row| 2.0 * row.footprint());
            reserve(cx, size, "reading the sheet", "save it as CSV")?;
            rows.push(Row::new(line, [""; 0]));
        }
        let position = rows.len() - 1;
        let above = &rows[..position];
        let text = if cell.formula.is_some() && formulas.is_placeholder(&cell.value) {
            formulas.require_unused(above, line, column)?;
            UNCALCULATED.to_owned()
        } else {
            values.text(&cell.value, above, column)?
        };
        if text.is_empty() {
            continue;
        }
        let row = &mut rows[position];
        if cell.pos.1 >= MOST_COLUMNS || column < row.width() {
            return Err(damaged(format_args!("a cell of row {line} is out of place")));
        }
        // An error such as #REF! starts no comment.
        let is_error = matches!(cell.value, DataRef::Error(_)) || text == UNCALCULATED;
        row.starts_quoted |= column == 0 && is_error;
        pad(row, column);
        row.push(&text);
    }
    Ok(rows)
}
