//! Files to plain data, and back. There is no mathematics here.
//!
//! [`read`] takes a table in any common dialect, a `.npy` array, or a file of series, strings or
//! trees, with or without gzip. Every
//! writer goes through [`PendingFile`], so a failed run never harms an earlier file.

mod cell;
mod npy;
mod pending;
mod phylip;
mod records;
mod stream;
mod table;
mod text;
mod words;
mod write;

pub use npy::Array;
pub use pending::PendingFile;
pub use records::{Records, without_padding};
use sch_base::{Context, Matrix, Result};
pub use stream::Origin;
pub use table::{Column, Decimal, Table, TableOptions};
pub use write::{Format, Labelled, write_gzip, write_lsmat, write_matrix, write_ordination};

/// What a file holds.
#[derive(Debug)]
pub enum Content {
    /// Delimited text.
    Table(Box<Table>),
    /// A NumPy array.
    Array(Array),
    /// Time series, with a row for each time.
    Series(Records<Matrix>),
    /// Strings.
    Strings(Records<String>),
    /// Trees, as they were written.
    Trees(Records<String>),
}

/// What the caller is looking for, which settles what a file's first lines leave open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expected {
    /// Whatever is there.
    #[default]
    Anything,
    /// Rows of numbers, or a matrix.
    Numbers,
    /// An edge list.
    Edges,
    /// Time series, whose rows may differ in length.
    Series,
    /// Sets of points.
    Sets,
    /// Strings.
    Strings,
    /// Trees.
    Trees,
}

/// Reads a whole file of text, in any of the encodings.
///
/// # Errors
/// If it cannot be read, or is beyond the memory budget.
pub fn read_text(origin: &Origin, cx: &Context) -> Result<String> {
    text::read_whole(stream::Stream::open(origin)?, cx)
}

/// Reads a file, telling its format from its first bytes.
///
/// # Errors
/// If it cannot be read, is empty or malformed, or is beyond the memory budget. The caller adds
/// the name of the file.
pub fn read(origin: &Origin, options: &TableOptions, cx: &Context) -> Result<Content> {
    let stream = stream::Stream::open(origin)?;
    if stream.starts_with(npy::MAGIC) {
        let array = npy::read(stream, cx)?;
        Ok(Content::Array(if options.transpose { array.transposed(cx)? } else { array }))
    } else {
        text::read(stream, options, cx)
    }
}
