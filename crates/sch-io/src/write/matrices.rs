//! Writing tables and matrices. Numbers read back exactly, and text stays text in a spreadsheet.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use csv_core::{QuoteStyle, WriterBuilder};
use flate2::Compression;
use flate2::write::GzEncoder;
use sch_base::{Context, Matrix};

use super::lines::write_lines;
use crate::formats::npy;
use crate::table::needs_apostrophe;

/// A format for a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Comma-separated, with ids.
    Csv,
    /// Tab-separated, with ids.
    Tsv,
    /// A NumPy array of `f64`, without ids.
    Npy,
}

impl Output {
    /// The format that the path's extension names.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "tsv" => Some(Self::Tsv),
            "npy" => Some(Self::Npy),
            _ => None,
        }
    }
}

/// A matrix with names for its rows and columns.
#[derive(Clone, Copy, Debug)]
pub struct Labelled<'a> {
    /// The header of the column of ids.
    pub corner: &'a str,
    /// The ids of the rows.
    pub rows: &'a [String],
    /// The names of the columns.
    pub columns: &'a [String],
    /// The numbers.
    pub values: &'a Matrix,
    /// A last column of text, with its name.
    pub labels: Option<(&'a str, &'a [String])>,
}

/// Writes a matrix.
///
/// # Errors
/// If `out` fails.
pub fn write_matrix(
    out: &mut dyn Write,
    format: Output,
    table: Labelled<'_>,
    cx: &Context,
) -> io::Result<()> {
    if format == Output::Npy {
        return npy::write(out, &table.values.shape(), table.values.as_slice());
    }
    let labels = table.labels.map(|(_, labels)| labels).unwrap_or_default();
    let fields = Fields::new(format, table.rows.iter().chain(table.columns).chain(labels));
    let names = table.columns.iter().map(String::as_str).chain(table.labels.map(|(name, _)| name));
    out.write_all(&fields.line([table.corner].into_iter().chain(names)))?;
    write_lines(out, table.values.shape(), cx, &|i, line| {
        fields.push_text(line, &table.rows[i]);
        push_numbers(line, fields.delimiter, table.values.row(i));
        if let Some(label) = labels.get(i) {
            line.push(fields.delimiter);
            fields.push_text(line, label);
        }
    })
}

/// Rows of any cells, each of which is made when it is written.
#[derive(Clone, Copy)]
pub struct TextRows<'a> {
    /// The names of the columns.
    pub header: &'a [&'a str],
    /// The number of rows.
    pub count: usize,
    /// The cells of the row at a position.
    pub cells: &'a (dyn Fn(usize) -> Vec<String> + Sync),
}

/// Writes rows under their header, with tabs or else with commas. They are never all in memory, so the
/// `names`, which are all the cells that may be no numbers, decide on quotes beforehand.
///
/// # Errors
/// If `out` fails.
pub fn write_rows<'a>(
    out: &mut dyn Write,
    format: Output,
    rows: TextRows<'_>,
    names: impl IntoIterator<Item = &'a String>,
    cx: &Context,
) -> io::Result<()> {
    let fields = Fields::new(format, names.into_iter());
    out.write_all(&fields.line(rows.header.iter().copied()))?;
    write_lines(out, (rows.count, rows.header.len()), cx, &|i, line| {
        fields.push_texts(line, (rows.cells)(i).iter().map(String::as_str));
    })
}

/// How the cells of one file are separated and quoted.
struct Fields {
    delimiter: u8,
    quoting: csv_core::Writer,
}

impl Fields {
    /// Quotes keep a reader from taking a name's `;` for the separator, or its `#` for a comment.
    fn new<'a>(format: Output, mut texts: impl Iterator<Item = &'a String>) -> Self {
        let style = if texts.any(|text| text.contains([';', '|', '\t', ',', '#'])) {
            QuoteStyle::NonNumeric
        } else {
            QuoteStyle::Necessary
        };
        let delimiter = if format == Output::Tsv { b'\t' } else { b',' };
        let quoting = WriterBuilder::new().delimiter(delimiter).quote_style(style).build();
        Self { delimiter, quoting }
    }

    fn push_text(&self, line: &mut Vec<u8>, text: &str) {
        let text = escaped(text);
        if self.quoting.should_quote(text.as_bytes()) {
            line.extend(format!("\"{}\"", text.replace('"', "\"\"")).bytes());
        } else {
            line.extend_from_slice(text.as_bytes());
        }
    }

    fn push_texts<'a>(&self, line: &mut Vec<u8>, texts: impl Iterator<Item = &'a str>) {
        for (position, text) in texts.enumerate() {
            if position > 0 {
                line.push(self.delimiter);
            }
            self.push_text(line, text);
        }
    }

    fn line<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Vec<u8> {
        let mut line = Vec::new();
        self.push_texts(&mut line, texts);
        line.push(b'\n');
        line
    }
}

/// Each number after a delimiter, in the fewest digits that read back as it.
fn push_numbers(line: &mut Vec<u8>, delimiter: u8, values: &[f64]) {
    let mut digits = zmij::Buffer::new();
    for value in values {
        line.push(delimiter);
        line.extend_from_slice(digits.format(*value).as_bytes());
    }
}

/// The text, with an apostrophe in front if a spreadsheet would run it as a formula.
fn escaped(text: &str) -> Cow<'_, str> {
    if needs_apostrophe(text) { format!("'{text}").into() } else { text.into() }
}

/// Writes a square matrix in scikit-bio's format for distances, which has no quotes.
///
/// # Errors
/// If `out` fails, or an id has a tab or a line break, which the format cannot hold.
pub fn write_lsmat(
    out: &mut dyn Write,
    ids: &[String],
    distances: &Matrix,
    cx: &Context,
) -> io::Result<()> {
    for id in ids {
        write!(out, "\t{}", unquoted(id)?)?;
    }
    writeln!(out)?;
    write_lines(out, distances.shape(), cx, &|i, line| {
        line.extend_from_slice(ids[i].as_bytes());
        push_numbers(line, b'\t', distances.row(i));
    })
}

/// The id itself, if it can stand in a format that has tabs and no quotes.
fn unquoted(id: &str) -> io::Result<&str> {
    if id.contains(['\t', '\n']) {
        return Err(io::Error::other(format!("the id {id:?} has a tab or a line break; use .csv")));
    }
    Ok(id)
}

/// Writes a map in scikit-bio's ordination format.
///
/// # Errors
/// If `out` fails, or an id has a tab or a line break, which the format cannot hold.
pub fn write_ordination(
    out: &mut dyn Write,
    ids: &[String],
    coordinates: &Matrix,
    eigenvalues: &[f64],
    explained: &[f64],
) -> io::Result<()> {
    let line = |values: &[f64]| {
        let numbers = values.iter().map(|value| zmij::Buffer::new().format(*value).to_owned());
        numbers.collect::<Vec<_>>().join("\t")
    };
    let (objects, axes) = coordinates.shape();
    writeln!(out, "Eigvals\t{axes}\n{}\n", line(eigenvalues))?;
    writeln!(out, "Proportion explained\t{axes}\n{}\n", line(explained))?;
    writeln!(out, "Species\t0\t0\n\nSite\t{objects}\t{axes}")?;
    for (id, row) in ids.iter().zip(coordinates.iter_rows()) {
        writeln!(out, "{}\t{}", unquoted(id)?, line(row))?;
    }
    writeln!(out, "\nBiplot\t0\t0\n\nSite constraints\t0\t0")
}

/// Writes the contents in gzip.
///
/// # Errors
/// If `out` or `contents` fails.
pub fn write_gzip(
    out: &mut dyn Write,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 16, GzEncoder::new(out, Compression::fast()));
    contents(&mut buffered)?;
    buffered.into_inner()?.finish().map(drop)
}
