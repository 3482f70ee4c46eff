//! The rows of a file. Every format of tables gives these.

use sch_base::buffers::Footprint;
use sch_base::resources::budget::reserve;
use sch_base::resources::task::Task;
use sch_base::{Context, Result};

use super::builder::COLUMN_SIZE;
use super::cell::{Cell, Decimal, ungrouped};
use super::row::Row;

/// Rows that are read one by one are passed on once they take this many values of memory.
const BATCH_SIZE: f64 = 1e5;
/// The rows that are read ahead, besides comments.
const HEAD_ROWS: usize = 200;
/// Of long rows fewer are read: at least this many, and then as many as fit in [`HEAD_SIZE`] values of memory.
const FEWEST_HEAD_ROWS: usize = 8;
const HEAD_SIZE: f64 = 2e5;
/// After this many rows, those that start with `#` count too, so that reading ahead comes to an end.
const MOST_COMMENTS: usize = 10_000;

/// Consecutive rows, whose memory serves the next ones once they are cleared.
#[derive(Default)]
pub struct Chunk {
    rows: Vec<Row>,
    filled: usize,
}

impl Chunk {
    /// Adds the row that `read` writes, and returns whether there was one.
    pub(crate) fn read(&mut self, read: impl FnOnce(&mut Row) -> Result<bool>) -> Result<bool> {
        if self.filled == self.rows.len() {
            self.rows.push(Row::default());
        }
        let is_found = read(&mut self.rows[self.filled])?;
        self.filled += usize::from(is_found);
        Ok(is_found)
    }

    pub(crate) fn rows(&mut self) -> &mut [Row] {
        &mut self.rows[..self.filled]
    }

    pub(crate) fn clear(&mut self) {
        self.filled = 0;
    }
}

/// A format's own way to the next row.
pub trait RowReader {
    /// Overwrites `row` with the next one, and returns whether there was one.
    ///
    /// # Errors
    /// If the file is malformed.
    fn read(&mut self, row: &mut Row) -> Result<bool>;

    /// Fills empty chunks with many further rows, in order, and leaves them empty at the end of the
    /// file. A format that can share that work among threads does so here.
    ///
    /// # Errors
    /// If the file is malformed. The chunks then hold the rows before the fault.
    fn read_batch(&mut self, chunks: &mut Vec<Chunk>, _: &Context) -> Result<()> {
        read_one_by_one(self, chunks)
    }

    /// How the file was read, in words such as `tab-separated`.
    fn dialect(&self) -> Vec<String> {
        Vec::new()
    }

    /// The units of work done so far, and in all or else 0.
    fn progress(&self) -> (u64, u64) {
        (0, 0)
    }
}

/// [`RowReader::read_batch`] on the calling thread.
pub(crate) fn read_one_by_one(
    reader: &mut (impl RowReader + ?Sized),
    chunks: &mut Vec<Chunk>,
) -> Result<()> {
    chunks.resize_with(1, Chunk::default);
    let chunk = &mut chunks[0];
    let mut size = 0.0;
    while size < BATCH_SIZE && chunk.read(|row| reader.read(row))? {
        size += chunk.rows().last().map_or(0.0, Row::footprint);
    }
    Ok(())
}

/// Rows that are in memory, under the name of their format.
impl<I: Iterator<Item = Row>> RowReader for (String, I) {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let (_, rows) = self;
        let Some(next) = rows.next() else { return Ok(false) };
        *row = next;
        Ok(true)
    }

    fn dialect(&self) -> Vec<String> {
        let (format, _) = self;
        vec![format.clone()]
    }
}

/// The rows of a file that have something in them. The first ones can be looked at beforehand.
pub struct Cells {
    head: Vec<Row>,
    reader: Box<dyn RowReader>,
    /// What separates the cells, or `None` if the format keeps numbers as numbers.
    pub separator: Option<u8>,
}

impl Cells {
    /// Reads ahead: 200 rows besides comments, or at least eight if they are long.
    ///
    /// # Errors
    /// If the file is malformed, or is beyond the memory budget.
    pub fn new(
        mut reader: Box<dyn RowReader>,
        separator: Option<u8>,
        cx: &Context,
    ) -> Result<Self> {
        let mut head = Vec::new();
        let mut row = Row::default();
        let mut uncommented = 0;
        let mut size = 0.0;
        while uncommented < HEAD_ROWS {
            let is_large_enough = uncommented >= FEWEST_HEAD_ROWS && size >= HEAD_SIZE;
            if is_large_enough || !read_filled(&mut *reader, &mut row)? {
                break;
            }
            if !row.starts_hashed() || head.len() > MOST_COMMENTS {
                uncommented += 1;
            }
            size += row.footprint();
            let width = row.width();
            let what = format_args!("a table of {width} columns");
            reserve(cx, size + COLUMN_SIZE * width as f64, what, "use .npy")?;
            head.push(row.clone());
        }
        Ok(Self { head, reader, separator })
    }

    /// The first rows.
    pub fn head(&self) -> &[Row] {
        &self.head
    }

    /// Whether the first rows allow for this decimal mark: it separates no cells, and no number clearly has the other.
    pub fn may_have(&self, decimal: Decimal) -> bool {
        let [mark, other] = if decimal == Decimal::Comma { [',', '.'] } else { ['.', ','] };
        let has_the_other = |text: &str| {
            text.contains(other) && Cell::of(text).is_number() && ungrouped(text, other).is_none()
        };
        self.separator.is_some_and(|separator| char::from(separator) != mark)
            && !self.head.iter().flat_map(Row::texts).any(has_the_other)
    }

    /// Visits every row but the first `skipped`, many at a time, and returns how the file was read.
    ///
    /// # Errors
    /// If the file is malformed, `visit` fails, or the work is cancelled.
    pub fn visit(
        mut self,
        skipped: usize,
        visit: &mut dyn FnMut(&[&Row]) -> Result<()>,
        cx: &Context,
    ) -> Result<Vec<String>> {
        let (_, total) = self.reader.progress();
        let task = Task::start(cx, "reading", total)?;
        visit(&Vec::from_iter(std::mem::take(&mut self.head).iter().skip(skipped)))?;
        let mut chunks = Vec::new();
        let mut empty_rows = 0;
        let mut reported = 0;
        loop {
            let reading = self.reader.read_batch(&mut chunks, cx);
            let is_at_end = chunks.iter().all(|chunk| chunk.filled == 0);
            // The rows before a fault are visited, so that the first fault in the file is the one told.
            visit(&filled_rows(&mut chunks, &mut empty_rows))?;
            reading?;
            if is_at_end {
                return Ok(self.reader.dialect());
            }
            for chunk in &mut chunks {
                chunk.clear();
            }
            let (done, _) = self.reader.progress();
            task.advance(done - reported)?;
            reported = done;
        }
    }
}

/// The rows that have something in them. `empty_rows` counts those since the last that had.
fn filled_rows<'a>(chunks: &'a mut [Chunk], empty_rows: &mut usize) -> Vec<&'a Row> {
    let mut filled = Vec::new();
    for row in chunks.iter_mut().flat_map(Chunk::rows) {
        if row.extent() == 0 {
            *empty_rows += 1;
        } else {
            row.empty_above = std::mem::take(empty_rows);
            filled.push(&*row);
        }
    }
    filled
}

/// Overwrites `row` with the next one that has something in it, and returns whether there was one.
fn read_filled(reader: &mut dyn RowReader, row: &mut Row) -> Result<bool> {
    let mut empty_rows = 0;
    while reader.read(row)? {
        if row.extent() > 0 {
            row.empty_above = empty_rows;
            return Ok(true);
        }
        empty_rows += 1;
    }
    Ok(false)
}
