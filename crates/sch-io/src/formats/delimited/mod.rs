//! Delimited text: RFC 4180 with any separator, and the output of R's `write.table`.
//!
//! The threads split chunks of lines into cells, each on the assumption that its chunk starts with a
//! row. That holds unless a cell in quotes runs on from the chunk before, which then ends in a fault.
//! From any fault on, the text is read by one thread, so that neither rows nor errors depend on chunks.

mod separator;
mod splitter;

use sch_base::resources::budget::room;
use sch_base::resources::parallel;
use sch_base::{Context, Result};

use self::separator::{SEPARATORS, separator_of};
use self::splitter::{LinesInMemory, Splitter};
use crate::source::Text;
use crate::table::{Cells, Chunk, Row, RowReader, read_one_by_one};

/// With this many chunks in a batch, the threads seldom wait for the last.
const CHUNKS_PER_THREAD: usize = 16;
/// A batch has at most one chunk for this many values of free memory. The rows of a chunk take up to a
/// tenth of that, if its lines are very short.
const ROOM_PER_CHUNK: f64 = 4e6;

pub(super) fn read(mut text: Text, separator: Option<u8>, cx: &Context) -> Result<Cells> {
    let separator = match separator {
        Some(given) => given,
        None => separator_of(text.head()?),
    };
    let reader = Delimited {
        text,
        splitter: Splitter::new(separator),
        splitters: Vec::new(),
        is_serial: false,
    };
    Cells::new(Box::new(reader), Some(separator), cx)
}

struct Delimited {
    text: Text,
    splitter: Splitter,
    /// A splitter for each chunk of a batch. They are kept, as their parsers take long to make.
    splitters: Vec<Splitter>,
    /// Whether a chunk has ended in a fault, so that one thread reads the rest.
    is_serial: bool,
}

/// A chunk of text, and how far it could be split into rows.
struct Split {
    text: String,
    /// The bytes and the lines up to the end of the last whole row.
    bytes: usize,
    lines: u64,
}

impl Split {
    fn of(text: String, splitter: &mut Splitter, chunk: &mut Chunk) -> Self {
        let mut lines = LinesInMemory { rest: &text, last_line: 0 };
        let mut after_rows = lines;
        while let Ok(true) = chunk.read(|row| splitter.read(&mut lines, row)) {
            after_rows = lines;
        }
        Self { bytes: text.len() - after_rows.rest.len(), lines: after_rows.last_line, text }
    }
}

impl Delimited {
    /// Numbers the rows up to the first fault, and takes back the text from there on.
    fn accept(&mut self, splits: &[Split], chunks: &mut [Chunk]) {
        let mut unread = String::new();
        for (split, chunk) in splits.iter().zip(chunks) {
            if unread.is_empty() {
                for row in chunk.rows() {
                    row.line += self.text.line;
                }
                self.text.line += split.lines;
                unread += &split.text[split.bytes..];
            } else {
                chunk.clear();
                unread += &split.text;
            }
        }
        self.is_serial = !unread.is_empty();
        self.text.put_back(&unread);
    }
}

impl RowReader for Delimited {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        self.splitter.read(&mut self.text, row)
    }

    fn read_batch(&mut self, chunks: &mut Vec<Chunk>, cx: &Context) -> Result<()> {
        // The first chunk tells whether the file is long enough for threads.
        let is_first = self.splitters.is_empty();
        let most_chunks = if is_first { 1 } else { CHUNKS_PER_THREAD * cx.threads() };
        let count = most_chunks.min((room(cx) / ROOM_PER_CHUNK) as usize);
        if self.is_serial || count == 0 || self.text.is_at_end() {
            return read_one_by_one(self, chunks);
        }
        chunks.resize_with(count, Chunk::default);
        self.splitters.resize_with(count, || Splitter::new(self.splitter.separator));

        let mut reading = Ok(());
        let texts = std::iter::from_fn(|| match self.text.next_lines() {
            Ok(lines) => Some(lines).filter(|lines| !lines.is_empty()),
            Err(error) => {
                reading = Err(error);
                None
            }
        });
        let jobs = self.splitters.iter_mut().zip(chunks.iter_mut()).zip(texts);
        let splits = parallel::map(cx, jobs, |((splitter, chunk), text)| {
            Ok(Split::of(text, splitter, chunk))
        });
        let splits = splits.inspect_err(|_| chunks.clear())?;
        self.accept(&splits, chunks);
        reading?;
        if chunks[0].rows().is_empty() { read_one_by_one(self, chunks) } else { Ok(()) }
    }

    fn dialect(&self) -> Vec<String> {
        let mut dialect = Vec::new();
        if let Some((_, name)) =
            SEPARATORS.iter().find(|(separator, _)| *separator == self.splitter.separator)
        {
            dialect.push(format!("{name}-separated"));
        }
        dialect.extend(self.text.peculiarities());
        dialect
    }

    fn progress(&self) -> (u64, u64) {
        self.text.progress
    }
}
