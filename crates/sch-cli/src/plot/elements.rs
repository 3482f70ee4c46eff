//! The SVG elements of a figure, as text. Those of a large figure wait in a temporary file, and are read
//! back in batches, so that no figure is ever whole in memory.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use svg::Node;
use tempfile::SpooledTempFile;

/// The bytes that stay in memory. Most figures have fewer.
const MOST_HELD: usize = 2 << 20;
/// The weight at which a batch is closed, in bytes of markup. Parsed, it takes about 3 MiB.
const BATCH_WEIGHT: usize = 160 << 10;
/// The outline of a letter takes about as much memory as this many bytes of markup do.
const LETTER_WEIGHT: usize = 60;

/// Elements in the order in which they are drawn.
pub struct Elements {
    file: SpooledTempFile,
    /// Where each closed batch is in the file.
    batches: Vec<Range<u64>>,
    open_batch: String,
    open_weight: usize,
    /// Drawing goes on after a failure to write, which [`Elements::close`] reports.
    failure: Option<io::Error>,
}

impl Elements {
    pub fn new() -> Self {
        Self {
            file: SpooledTempFile::new(MOST_HELD),
            batches: Vec::new(),
            open_batch: String::new(),
            open_weight: 0,
            failure: None,
        }
    }

    pub fn push(&mut self, element: &dyn Node) {
        let markup = format!("{element}\n");
        self.open_weight += markup.len() + LETTER_WEIGHT * letters(element);
        self.open_batch += &markup;
        if self.open_weight >= BATCH_WEIGHT {
            self.close_batch();
        }
    }

    fn close_batch(&mut self) {
        let start = self.batches.last().map_or(0, |batch| batch.end);
        self.batches.push(start..start + self.open_batch.len() as u64);
        if self.failure.is_none() {
            self.failure = self.file.write_all(self.open_batch.as_bytes()).err();
        }
        self.open_batch.clear();
        self.open_weight = 0;
    }

    /// Ends the writing, and returns the number of batches.
    pub fn close(&mut self) -> io::Result<usize> {
        if !self.open_batch.is_empty() {
            self.close_batch();
        }
        match self.failure.take() {
            Some(cause) => Err(io::Error::other(format!(
                "a large figure needs a temporary file in {} ({cause})",
                std::env::temp_dir().display()
            ))),
            None => Ok(self.batches.len()),
        }
    }

    /// The markup of a closed batch, which consists of whole elements.
    pub fn batch(&mut self, index: usize) -> io::Result<String> {
        let Range { start, end } = self.batches[index];
        self.file.seek(SeekFrom::Start(start))?;
        io::read_to_string((&mut self.file).take(end - start))
    }
}

/// The number of letters that an element draws.
fn letters(element: &dyn Node) -> usize {
    match element.get_children() {
        Some(children) if element.get_name() == "text" => {
            children.iter().map(|child| child.to_string().chars().count()).sum()
        }
        _ => 0,
    }
}
