//! Matrices and tables as the commands give them out.

use std::path::{Path, PathBuf};

use sch_base::{Context, Matrix, Result};
use sch_io::write::{Labelled, Output, PendingFile, TextRows, write_matrix, write_rows};
pub(super) use sch_pipeline::analyses::rows::Rows;
use sch_pipeline::dataset::Description;
use sch_pipeline::table::Table;

/// Coordinates with their ids and groups.
pub(super) fn write_coordinates(
    path: &Path,
    format: Output,
    values: &Matrix,
    about: &Description,
    cx: &Context,
) -> Result<PendingFile> {
    let columns: Vec<String> = (1..=values.columns()).map(|axis| format!("axis{axis}")).collect();
    // Under this name the groups are found again, and are not taken for a feature if numeric.
    let labels = about.labels.as_ref().map(|labels| ("label", &labels.values[..]));
    // An array has no ids, and row numbers are only written out when they are read.
    let rows = if format == Output::Npy { &[][..] } else { &about.ids };
    let table = Labelled { corner: "id", rows, columns: &columns, values, labels };
    PendingFile::write(path, |out| write_matrix(out, format, table, cx))
}

/// Writes a table, if there is a path for it. That ends in .csv or .tsv.
pub(super) fn write_table<'a>(
    path: &'a Option<PathBuf>,
    table: impl FnOnce() -> Table,
    cx: &Context,
) -> Result<Option<(&'a Path, PendingFile)>> {
    let Some(path) = path.as_deref() else { return Ok(None) };
    let format = Output::of(path).expect("its extension was checked");
    let table = table();
    let rows =
        TextRows { header: &table.header(), count: table.rows(), cells: &|row| table.row(row) };
    let file = PendingFile::write(path, |out| write_rows(out, format, rows, table.words(), cx))?;
    Ok(Some((path, file)))
}
