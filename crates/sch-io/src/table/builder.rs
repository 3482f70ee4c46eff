//! The one way to make a table: from batches of rows.
//!
//! The threads first parse the cells, with a range of rows for each. Then each takes a range of columns,
//! and notes what those hold. So a column meets its cells in order, however many threads there are.

use foldhash::HashMap;
use sch_base::resources::budget::reserve;
use sch_base::resources::parallel;
use sch_base::{Context, Matrix, Result, invalid_data};

use super::column::Column;
use super::entry::{Kind, entry_of};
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
/// With a few jobs for each thread, a slow one holds up less.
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
        if cells > 0 {
            let kinds = self.parse(rows, jobs)?;
            self.note(rows, &kinds, jobs)?;
        }
        self.places.extend(rows.iter().map(|row| row.line));
        Ok(())
    }

    /// Appends the values of these rows, and returns the kind of each cell.
    fn parse(&mut self, rows: &[&Row], jobs: usize) -> Result<Vec<Kind>> {
        let width = self.width();
        let start = self.values.len();
        let decimal = self.notation.decimal;
        self.values.resize(start + rows.len() * width, 0.0);
        let mut kinds = vec![Kind::Empty; rows.len() * width];
        let height = rows.len().div_ceil(jobs);
        let places =
            self.values[start..].chunks_mut(height * width).zip(kinds.chunks_mut(height * width));
        parallel::for_each(self.cx, rows.chunks(height).zip(places), |(rows, (values, kinds))| {
            for (i, row) in rows.iter().enumerate() {
                for k in 0..width {
                    let (kind, value) = entry_of(row.text(k), decimal);
                    kinds[i * width + k] = kind;
                    values[i * width + k] = value.unwrap_or(nan_for(0));
                }
            }
            Ok(())
        })?;
        Ok(kinds)
    }

    /// Tells the columns of the cells that have just been parsed, and keeps the texts that are needed.
    fn note(&mut self, rows: &[&Row], kinds: &[Kind], jobs: usize) -> Result<()> {
        let width = self.width();
        let first_row = self.places.len();
        let values = &self.values[first_row * width..];
        let decimal = self.notation.decimal;
        // Each job fetches every row, so there are no more jobs than threads.
        let span = width.div_ceil(jobs.min(self.cx.threads()));
        let ranges = self.columns.chunks_mut(span).zip(parallel::blocks(width, span));
        let texts = parallel::map(self.cx, ranges, |(columns, range)| {
            let mut texts = Texts::default();
            for (i, row) in rows.iter().enumerate() {
                for (k, column) in range.clone().zip(&mut *columns) {
                    let (kind, value) = (kinds[i * width + k], values[i * width + k]);
                    column.add((kind, value), || row.text(k), first_row + i, decimal);
                    if column.written.is_some() {
                        texts.size += 1.0 + row.text(k).len() as f64 / 4.0;
                    } else if value.is_nan() && kind != Kind::Empty {
                        texts.others.push((i, k));
                    }
                }
            }
            Ok(texts)
        })?;
        for Texts { size, others } in texts {
            self.overhead += size;
            for (i, k) in others {
                self.values[(first_row + i) * width + k] = self.keep_other(rows[i].text(k));
            }
        }
        Ok(())
    }

    /// Keeps a text that is no number, and returns the NaN that stands for it.
    fn keep_other(&mut self, text: &str) -> f64 {
        let position = self.others.get(text).copied().unwrap_or_else(|| {
            self.overhead += 14.0 + text.len() as f64 / 8.0;
            self.others.insert(text.to_owned(), self.others.len());
            self.others.len() - 1
        });
        nan_for(position)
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

/// The texts of a batch in a range of columns.
#[derive(Default)]
struct Texts {
    /// The memory of those that the columns have kept, in units of 8 bytes.
    size: f64,
    /// The row and the column of each other cell that is filled, but has no value.
    others: Vec<(usize, usize)>,
}
