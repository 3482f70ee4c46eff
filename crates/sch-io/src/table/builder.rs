//! The one way to make a table: from rows of cells, with a range of columns for each thread.

use foldhash::HashMap;
use sch_base::resources::budget::reserve;
use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Result, invalid_data};

use super::cell::Decimal;
use super::column::Column;
use super::row::Row;
use super::store::{Notation, Table, nan_for};

/// The memory of a row, in units of 8 bytes, for its place and for the id that it will get.
const ROW_SIZE: f64 = 14.0;
/// The same for a column, besides its cells.
pub(super) const COLUMN_SIZE: f64 = 40.0;
/// The same for a cell of text that is taken out as a label or a term. Few columns of a table are.
const LABEL_SIZE: f64 = 10.0;
const MOST_COLUMNS_OF_LABELS: usize = 3;
/// Fewer cells than this are read sooner than a thread wakes up.
const CELLS_PER_JOB: usize = 1 << 13;
/// With a few jobs for each thread, a slow column holds up less.
const JOBS_PER_THREAD: usize = 4;

/// Makes a table from batches of rows.
pub struct Builder<'a> {
    columns: Vec<Column>,
    values: Vec<f64>,
    /// The position of each distinct text that is no number, as in [`Table::others`].
    others: HashMap<String, usize>,
    /// The line of each row so far.
    places: Vec<u64>,
    notation: Notation,
    /// The memory of everything but the values, in units of 8 bytes.
    overhead: f64,
    row_size: f64,
    cx: &'a Context,
}

impl<'a> Builder<'a> {
    /// Each column has a name, and says whether to keep its numbers as they were written, as an id
    /// such as `007` needs.
    pub fn new(columns: Vec<(String, bool)>, notation: Notation, cx: &'a Context) -> Self {
        let beside_the_ids = columns.iter().filter(|(_, keeps)| *keeps).skip(1).count();
        Self {
            row_size: ROW_SIZE + LABEL_SIZE * beside_the_ids.min(MOST_COLUMNS_OF_LABELS) as f64,
            overhead: COLUMN_SIZE * columns.len() as f64,
            columns: columns.into_iter().map(|(name, keeps)| Column::new(name, keeps)).collect(),
            values: Vec::new(),
            others: HashMap::from_iter([(String::new(), 0)]),
            places: Vec::new(),
            notation,
            cx,
        }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Adds empty columns, up to at least this many, for rows that differ in length.
    ///
    /// # Errors
    /// If that is beyond the memory budget.
    pub fn widen(&mut self, least: usize) -> Result<()> {
        // Growing by a share keeps the copying linear.
        let old = self.width();
        let rows = self.places.len();
        let new = least.max(old + old / 4);
        let size = (rows as f64 + COLUMN_SIZE) * (old + new) as f64;
        reserve(self.cx, size, format_args!("a table of {new} columns"), "use a .ts file")?;
        let mut values = vec![nan_for(0); rows * new];
        for (wide, narrow) in values.chunks_mut(new).zip(self.values.chunks(old.max(1))) {
            wide[..old].copy_from_slice(narrow);
        }
        self.values = values;
        self.columns.extend((old..new).map(|k| Column::new((k + 1).to_string(), false)));
        Ok(())
    }

    /// Adds rows. A short one ends in empty cells, and cells beyond the last column are ignored.
    ///
    /// # Errors
    /// If that is beyond the memory budget.
    pub fn extend(&mut self, rows: &[&Row]) -> Result<()> {
        let first_row = self.places.len();
        let cells = rows.len() * self.width();
        self.overhead += rows.len() as f64 * self.row_size;
        let size = (self.values.len() + cells) as f64 + self.overhead;
        let total = first_row + rows.len();
        let what = format_args!("reading {total} rows");
        reserve(self.cx, size, what, "take a sample")?;

        let jobs = (cells / CELLS_PER_JOB).clamp(1, JOBS_PER_THREAD * self.cx.threads());
        let width = self.width().div_ceil(jobs).max(1);
        let decimal = self.notation.decimal;
        let ranges = self.columns.chunks_mut(width).enumerate();
        let strips = parallel::map(self.cx, ranges, |(job, columns)| {
            Ok(Strip::read(columns, job * width, rows, first_row, decimal))
        })?;

        let has_others = strips.iter().any(|strip| strip.has_others);
        for (i, row) in rows.iter().enumerate() {
            for strip in &strips {
                self.values.extend_from_slice(&strip.values[i * strip.width..][..strip.width]);
            }
            if has_others {
                self.keep_others(row);
            }
            self.places.push(row.line);
        }
        self.overhead += strips.iter().map(|strip| strip.size_of_text).sum::<f64>();
        Ok(())
    }

    /// Keeps the texts of the last row that are no numbers, unless their column does.
    fn keep_others(&mut self, row: &Row) {
        let start = self.values.len() - self.width();
        for (k, (value, column)) in self.values[start..].iter_mut().zip(&self.columns).enumerate() {
            if !value.is_nan() || column.written.is_some() {
                continue;
            }
            let text = row.text(k);
            let position = self.others.get(text).copied().unwrap_or_else(|| {
                self.overhead += 14.0 + text.len() as f64 / 8.0;
                self.others.insert(text.to_owned(), self.others.len());
                self.others.len() - 1
            });
            *value = nan_for(position);
        }
    }

    /// The table.
    ///
    /// # Errors
    /// If it has no rows.
    pub fn finish(self) -> Result<Table> {
        let Self { columns, values, places, notation, .. } = self;
        let size = values.len() as f64 + self.overhead;
        if places.is_empty() {
            let what = if notation.has_header { "has a header but no rows" } else { "is empty" };
            return Err(invalid_data!("the file {what}").or("it needs a row for each object"));
        }
        let mut others = vec![String::new(); self.others.len()];
        for (text, position) in self.others {
            others[position] = text;
        }
        let values = Matrix::from_vec(places.len(), columns.len(), values)?;
        Ok(Table { columns, values, others, places, notation, size })
    }
}

/// The values of some rows in a range of columns.
struct Strip {
    width: usize,
    /// Row after row. A cell that is no number counts as empty here.
    values: Vec<f64>,
    /// Whether such a cell has a text that its column does not keep.
    has_others: bool,
    /// The memory of the texts that the columns have kept, in units of 8 bytes.
    size_of_text: f64,
}

impl Strip {
    fn read(
        columns: &mut [Column],
        first_column: usize,
        rows: &[&Row],
        first_row: usize,
        decimal: Option<Decimal>,
    ) -> Self {
        let width = columns.len();
        let values = Vec::with_capacity(rows.len() * width);
        let mut strip = Self { width, values, has_others: false, size_of_text: 0.0 };
        for (position, row) in (first_row..).zip(rows) {
            for (k, column) in (first_column..).zip(&mut *columns) {
                let text = row.text(k);
                let value = column.add(text, position, decimal);
                if column.written.is_some() {
                    strip.size_of_text += 1.0 + text.len() as f64 / 4.0;
                } else if value.is_none() && !text.is_empty() {
                    strip.has_others = true;
                }
                strip.values.push(value.unwrap_or(nan_for(0)));
            }
        }
        strip
    }
}
