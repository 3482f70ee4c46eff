//! Files to plain data, and back. There is no mathematics here.
//!
//! [`read`] takes a table in any common dialect, or a `.npy` array, with or without gzip. Every
//! writer goes through [`PendingFile`], so a failed run never harms an earlier file.

mod cell;
mod npy;
mod pending;
mod stream;
mod table;
mod write;

pub use npy::Array;
pub use pending::PendingFile;
use sch_core::{Context, Result};
pub use stream::Origin;
pub use table::{Column, Decimal, Table, TableOptions};
pub use write::{Format, Labelled, write_matrix, write_ordination};

/// What a file holds.
#[derive(Debug)]
pub enum Content {
    /// Delimited text.
    Table(Box<Table>),
    /// A NumPy array.
    Array(Array),
}

/// Reads a file, telling its format from its first bytes.
///
/// # Errors
/// If it cannot be read, is empty or malformed, or is beyond the memory budget. The caller adds
/// the name of the file.
pub fn read(origin: &Origin, options: &TableOptions, cx: &Context) -> Result<Content> {
    let stream = stream::Stream::open(origin)?;
    if stream.starts_with(npy::MAGIC) {
        npy::read(stream, cx).map(Content::Array)
    } else {
        table::read(stream, options, cx).map(|table| Content::Table(Box::new(table)))
    }
}
