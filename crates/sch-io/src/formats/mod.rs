//! Telling the format of a file, and reading it. Each format has a module.

mod biom;
mod delimited;
mod detect;
mod format;
pub(crate) mod npy;
mod phylip;
mod qiime;
mod records;
mod sequences;
mod trees;
mod ts;
mod unread;
mod xlsx;

pub use biom::Counts;
pub use format::{ColumnChoice, Expected, Format, Hints};
pub use npy::Array;
pub use records::Records;
use sch_base::{Context, Matrix, Result};
pub use xlsx::UNCALCULATED;

use crate::source::{Origin, Stream, Text, encoding_named};
use crate::table::Cells;

/// What a file holds.
pub enum Content {
    /// The cells of a table.
    Cells(Cells),
    /// A sparse table of counts.
    Counts(Counts),
    /// A NumPy array.
    Array(Array),
    /// Time series, with a row for each time. A missing value is NaN.
    Series(Records<Matrix>),
    /// Strings.
    Strings(Records<String>),
    /// Trees, as they were written.
    Trees(Records<String>),
}

/// An open file.
pub struct Opened {
    /// Its format.
    pub format: Format,
    /// What it holds.
    pub content: Content,
}

impl Opened {
    /// Whether the file is text, and so has an encoding.
    pub fn is_text(&self) -> bool {
        match &self.content {
            Content::Cells(cells) => cells.separator.is_some(),
            Content::Counts(counts) => counts.is_text,
            Content::Array(_) => false,
            Content::Series(_) | Content::Strings(_) | Content::Trees(_) => true,
        }
    }
}

/// Opens a file. Unless the hints give its format, that is told from its first bytes.
///
/// # Errors
/// If it cannot be read, is malformed or of a format that is not read, or is beyond the memory
/// budget. The caller adds the name of the file.
pub fn open(origin: &Origin, hints: Hints<'_>, cx: &Context) -> Result<Opened> {
    let encoding = hints.encoding.map(encoding_named).transpose()?;
    let stream = Stream::open(origin)?;
    let (format, content) = match detect::of_bytes(&stream.head, hints.format)? {
        Some(Format::Npy) => (Format::Npy, Content::Array(npy::read(stream, cx)?)),
        Some(Format::Biom) => {
            (Format::Biom, Content::Counts(biom::hdf5::read(stream.into_vec(cx)?, cx)?))
        }
        Some(format) => {
            let archive = stream.into_vec(cx)?;
            if format == Format::Qza || qiime::is_artifact(&archive) {
                let (format, payload) = qiime::unpack(&archive, hints, cx)?;
                drop(archive);
                return open(&Origin::Bytes(payload), Hints { format: Some(format), ..hints }, cx);
            }
            (format, Content::Cells(xlsx::read(archive, hints, cx)?))
        }
        None => {
            let usual = hints.usual_encoding.map(encoding_named).transpose()?;
            read_text(Text::new(stream, encoding, cx).unless_utf8(usual), hints, cx)?
        }
    };
    Ok(Opened { format, content })
}

fn read_text(mut text: Text, hints: Hints<'_>, cx: &Context) -> Result<(Format, Content)> {
    let format = detect::of_text(text.head()?, hints)?;
    let content = match format {
        Format::Biom => Content::Counts(biom::json::read(text.whole()?, cx)?),
        Format::Ts => Content::Series(ts::read(text.whole()?, cx)?),
        Format::Fasta => Content::Strings(sequences::fasta(text.whole()?)?),
        Format::Fastq => Content::Strings(sequences::fastq(text.whole()?)?),
        Format::Lines => Content::Strings(records::lines(text.whole()?, hints.header)?),
        Format::Trees => Content::Trees(trees::read(text.whole()?)?),
        Format::Phylip => match phylip::read(text.whole()?, hints.format.is_some(), cx)? {
            Some(cells) => Content::Cells(cells),
            None => {
                return read_text(text, Hints { format: Some(Format::Table(None)), ..hints }, cx);
            }
        },
        Format::Table(separator) => Content::Cells(delimited::read(text, separator, cx)?),
        _ => Content::Cells(delimited::read(text, None, cx)?),
    };
    Ok((format, content))
}
