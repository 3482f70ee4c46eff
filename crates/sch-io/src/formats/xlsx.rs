//! One sheet of an Excel workbook.

use std::fmt::Display;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use sch_base::notice::Notice;
use sch_base::resources::budget::reserve;
use sch_base::text::{Exact, suggestion};
use sch_base::way_out::Setting;
use sch_base::{Context, Error, Result, invalid_data, invalid_parameter};
use zip::ZipArchive;

use super::format::Hints;
use crate::table::{Cells, Decimal, Row};

/// The columns of a sheet end at XFD.
const MOST_COLUMNS: u32 = 16_384;

pub(super) fn read(
    bytes: Vec<u8>,
    Hints { sheet: wanted, decimal, .. }: Hints<'_>,
    notices: &mut Vec<Notice>,
    cx: &Context,
) -> Result<Cells> {
    let mut size = check_archive(&bytes, cx)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let shown = sheets.filter(|sheet| wanted.is_some() || sheet.visible == SheetVisible::Visible);
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let name = choose(&names, wanted)?;
    if wanted.is_none() && names.len() > 1 {
        let note = Notice::note(format!("only the first of the sheets {names:?} is read"));
        notices.push(note.or(Setting::Sheet.after("choose another with")));
    }

    let (mut reader, mut rows) = (workbook.worksheet_cells_reader(name).map_err(damaged)?, vec![]);
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let ((line, column), text) = (cell.get_position(), text_of(cell.get_value(), decimal));
        if rows.last().is_none_or(|row: &Row| row.line != u64::from(line) + 1) {
            size += rows.last().map_or(0.0, |row| 2.0 * row.size());
            reserve(cx, size, "reading the sheet", "save it as CSV")?;
            rows.push(Row::new(u64::from(line) + 1, [""; 0]));
        }
        let Some(row) = rows.last_mut().filter(|_| !text.is_empty()) else { continue };
        if column >= MOST_COLUMNS || (column as usize) < row.width() {
            return Err(damaged(format_args!("a cell of row {} is out of place", row.line)));
        }
        (row.width()..column as usize).for_each(|_| row.push(""));
        row.push(&text);
    }
    // A sheet does not store its empty cells, so a row that ends in them is not short.
    let width = rows.iter().map(Row::width).max().unwrap_or(0);
    let rows = rows.into_iter().map(move |mut row| {
        (row.width()..width).for_each(|_| row.push(""));
        row
    });
    Cells::new(Box::new((format!("xlsx, sheet {name:?}"), rows)), None, cx)
}

/// Reads each part of the archive up to its checksum, which the workbook's own reader does not.
/// Returns the memory that the parts other than sheets will take, in units of 8 bytes.
fn check_archive(bytes: &[u8], cx: &Context) -> Result<f64> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        let cause = "this is a zip archive (such as .npz or .ods), which is not read";
        return Err(invalid_data!("{cause}").or("export the table as CSV, .xlsx or .npy"));
    }
    let mut size = bytes.len() as f64 / 8.0;
    for position in 0..archive.len() {
        let part = archive.by_index(position).map_err(damaged)?;
        // A sheet is streamed, and a cell takes far less in memory than in XML.
        let is_sheet = part.name_raw().starts_with(b"xl/worksheets/");
        let (length, share) = (part.size(), if is_sheet { 1.0 / 64.0 } else { 0.5 });
        reserve(cx, size + share * length as f64, "unpacking the workbook", "save it as CSV")?;
        size += if is_sheet { 0.0 } else { share * length as f64 };
        if io::copy(&mut part.take(length + 1), &mut io::sink()).map_err(damaged)? != length {
            return Err(damaged("a part has the wrong length"));
        }
    }
    Ok(size)
}

fn choose<'a>(names: &'a [String], wanted: Option<&str>) -> Result<&'a str> {
    let Some(wanted) = wanted else {
        return names.first().map(String::as_str).ok_or_else(|| damaged("it has no sheet"));
    };
    let by_name = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
    let by_number = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    by_name.or_else(by_number).map(String::as_str).ok_or_else(|| {
        invalid_parameter!("there is no sheet {wanted:?}").or(suggestion(wanted, names))
    })
}

/// A number becomes the shortest text that reads back as it. A date is text, and so no feature.
fn text_of(value: &DataRef<'_>, decimal: Option<Decimal>) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if number.fract() == 0.0 && number.abs() < 1e16 => {
            number.to_string()
        }
        DataRef::Float(number) if decimal == Some(Decimal::Comma) => {
            Exact(*number).to_string().replace('.', ",")
        }
        DataRef::Float(number) => Exact(*number).to_string(),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(error) => error.to_string(),
    }
}

fn damaged(cause: impl Display) -> Error {
    invalid_data!("this is no .xlsx workbook, or a damaged one ({cause})").or("save it again")
}
