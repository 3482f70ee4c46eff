//! A first pass over the parts of a workbook, for what its cell reader neither checks nor tells.

use std::fmt::Display;
use std::io::{Cursor, Read};

use memchr::memmem;
use sch_base::resources::budget::reserve;
use sch_base::{Context, Error, Result, invalid_data};
use zip::ZipArchive;

const MERGES: [&str; 1] = ["mergeCells"];
/// The workbook is to be calculated when it is loaded, or was not calculated when it was saved.
const OUT_OF_DATE: [&str; 4] =
    ["fullCalcOnLoad=\"1", "fullCalcOnLoad=\"true", "calcOnSave=\"0", "calcOnSave=\"false"];

pub(super) struct Survey {
    /// The memory that the file and its parts other than sheets take, in units of 8 bytes.
    pub size: f64,
    /// Whether any sheet has merged cells. Finding them takes a second parse of the sheet.
    pub has_merges: bool,
    /// Whether it says that the stored results of its formulas are out of date.
    pub is_out_of_date: bool,
}

impl Survey {
    /// Reads each part up to its checksum.
    pub fn of(bytes: &[u8], cx: &Context) -> Result<Self> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        if archive.index_for_name("[Content_Types].xml").is_none() {
            let cause = "this is a zip archive (such as .npz or .ods), which is not read";
            return Err(invalid_data!("{cause}").or("export the table as CSV, .xlsx or .npy"));
        }
        let size = bytes.len() as f64 / 8.0;
        let mut survey = Self { size, has_merges: false, is_out_of_date: false };
        for position in 0..archive.len() {
            let part = archive.by_index(position).map_err(damaged)?;
            let length = part.size();
            if part.name_raw().starts_with(b"xl/worksheets/") {
                // A sheet is streamed, and a cell takes far less in memory than in XML.
                reserve_for_unpacking(survey.size + length as f64 / 64.0, cx)?;
                survey.has_merges |= contains_any(part, length, &MERGES)?;
            } else {
                survey.size += length as f64 / 2.0;
                reserve_for_unpacking(survey.size, cx)?;
                survey.is_out_of_date |= contains_any(part, length, &OUT_OF_DATE)?;
            }
        }
        Ok(survey)
    }
}

fn reserve_for_unpacking(size: f64, cx: &Context) -> Result<f64> {
    reserve(cx, size, "unpacking the workbook", "save it as CSV")
}

/// Reads all of a part, which must have its stated length.
fn contains_any(part: impl Read, length: u64, needles: &[&str]) -> Result<bool> {
    const CHUNK: u64 = 1 << 16;
    /// Longer than any needle, which may lie across two chunks.
    const OVERLAP: usize = 32;
    // One byte more than the stated length is asked for, and must be left over.
    let mut part = part.take(length.saturating_add(1));
    let mut window = Vec::new();
    let mut found = false;
    while part.by_ref().take(CHUNK).read_to_end(&mut window).map_err(damaged)? > 0 {
        found |= needles.iter().any(|needle| memmem::find(&window, needle.as_bytes()).is_some());
        window.drain(..window.len().saturating_sub(OVERLAP));
    }
    if part.limit() == 1 { Ok(found) } else { Err(damaged("a part has the wrong length")) }
}

pub(super) fn damaged(cause: impl Display) -> Error {
    invalid_data!("this is no .xlsx workbook, or a damaged one ({cause})").or("save it again")
}
