//! The cells of a file, a row at a time. Every format of tables gives these.

use sch_base::resources::budget::reserve;
use sch_base::resources::task::Task;
use sch_base::{Context, Result};

use super::cell::{Cell, Decimal, ungrouped};

/// The trimmed cells of one row.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Whether its first cell was in quotes, which makes a leading `#` part of the text.
    pub starts_quoted: bool,
    /// The number of empty rows just above it.
    pub empty_above: usize,
    text: String,
    ends: Vec<u32>,
}

impl Row {
    /// A row of these cells.
    pub fn new(line: u64, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut row = Self { line, ..Self::default() };
        cells.into_iter().for_each(|cell| row.push(cell.as_ref()));
        row
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }

    pub(crate) fn push(&mut self, cell: &str) {
        self.text += cell.trim();
        self.ends.push(self.text.len() as u32);
    }

    /// The number of cells, empty ones included.
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells up to the last filled one.
    pub fn extent(&self) -> usize {
        let end = self.text.len() as u32;
        if end == 0 { 0 } else { self.ends.partition_point(|other| *other < end) + 1 }
    }

    /// The text of a cell, which is empty beyond the end of the row.
    pub fn text(&self, position: usize) -> &str {
        let Some(&end) = self.ends.get(position) else { return "" };
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..end as usize]
    }

    /// The text of each cell.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.width()).map(|position| self.text(position))
    }

    /// The meaning of a cell.
    pub fn cell(&self, position: usize) -> Cell {
        Cell::of(self.text(position))
    }

    /// The cells that are numbers.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.texts().filter_map(|text| Cell::of(text).number())
    }

    /// Whether any cell is a number.
    pub fn has_number(&self) -> bool {
        self.numbers().next().is_some()
    }

    /// The memory that it takes, in units of 8 bytes.
    pub fn size(&self) -> f64 {
        12.0 + self.text.len() as f64 / 8.0 + self.ends.len() as f64 / 2.0
    }
}

/// A format's own way to the next row.
pub trait RowReader {
    /// Overwrites `row` with the next one, and returns whether there was one.
    ///
    /// # Errors
    /// If the file is malformed.
    fn read(&mut self, row: &mut Row) -> Result<bool>;

    /// How the file was read, in words such as `tab-separated`.
    fn dialect(&self) -> Vec<String> {
        Vec::new()
    }

    /// The units of work done so far, and in all or else 0.
    fn progress(&self) -> (u64, u64) {
        (0, 0)
    }
}

/// Rows that are in memory, under the name of their format.
impl<I: Iterator<Item = Row>> RowReader for (String, I) {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        Ok(self.1.next().map(|next| *row = next).is_some())
    }

    fn dialect(&self) -> Vec<String> {
        vec![self.0.clone()]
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
        while uncommented < 200
            && (uncommented < 8 || size < 2e5)
            && read_filled(&mut *reader, &mut row)?
        {
            uncommented += usize::from(!row.text(0).starts_with('#') || head.len() > 10_000);
            size += row.size();
            let width = row.width();
            reserve(
                cx,
                size + 40.0 * width as f64,
                format_args!("a table of {width} columns"),
                "use .npy",
            )?;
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

    /// Visits every row but the first `skipped`, and returns how the file was read.
    ///
    /// # Errors
    /// If the file is malformed, `visit` fails, or the work is cancelled.
    pub fn visit(
        mut self,
        skipped: usize,
        visit: &mut dyn FnMut(&Row) -> Result<()>,
        cx: &Context,
    ) -> Result<Vec<String>> {
        let task = Task::start(cx, "reading", self.reader.progress().1)?;
        self.head.drain(..).skip(skipped).try_for_each(|row| visit(&row))?;
        let mut row = Row::default();
        let mut reported = 0;
        while read_filled(&mut *self.reader, &mut row)? {
            visit(&row)?;
            let done = self.reader.progress().0;
            if done > reported {
                task.advance(done - std::mem::replace(&mut reported, done))?;
            }
        }
        Ok(self.reader.dialect())
    }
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
