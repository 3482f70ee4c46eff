//! The one way to make a table: a row of cells at a time.

use std::collections::HashMap;

use sch_base::resources::budget::reserve;
use sch_base::{Context, Matrix, Result, invalid_data};

use super::column::Column;
use super::rows::Row;
use super::store::{Notation, Table, nan_for};

/// The memory of a row, in units of 8 bytes, for its place and for the id that it will get.
const ROW_SIZE: f64 = 14.0;
/// The same for a cell of text that is taken out as a label or a term. Few columns of a table are.
const LABEL_SIZE: f64 = 10.0;
const MOST_COLUMNS_OF_LABELS: usize = 3;

/// A table in the making.
pub struct Builder<'a> {
    columns: Vec<Column>,
    values: Vec<f64>,
    others: HashMap<String, usize>,
    places: Vec<u64>,
    notation: Notation,
    /// The memory of everything but the values, in units of 8 bytes, and the total at the last check.
    overhead: f64,
    checked: f64,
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
            overhead: 40.0 * columns.len() as f64,
            columns: columns.into_iter().map(|(name, keeps)| Column::new(name, keeps)).collect(),
            values: Vec::new(),
            others: HashMap::from([(String::new(), 0)]),
            places: Vec::new(),
            notation,
            checked: 0.0,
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
        let size = (rows + 40) as f64 * (old + new) as f64;
        reserve(self.cx, size, format_args!("a table of {new} columns"), "use a .ts file")?;
        let mut values = vec![nan_for(0); rows * new];
        for (wide, narrow) in values.chunks_mut(new).zip(self.values.chunks(old.max(1))) {
            wide[..old].copy_from_slice(narrow);
        }
        self.values = values;
        self.columns.extend((old..new).map(|k| Column::new((k + 1).to_string(), false)));
        Ok(())
    }

    /// Adds a row. A short one ends in empty cells, and cells beyond the last column are ignored.
    ///
    /// # Errors
    /// If that is beyond the memory budget.
    pub fn push(&mut self, row: &Row) -> Result<()> {
        let position = self.places.len();
        let decimal = self.notation.decimal;
        for (k, column) in self.columns.iter_mut().enumerate() {
            let text = row.text(k);
            let is_kept = column.written.is_some();
            if is_kept {
                self.overhead += 1.0 + text.len() as f64 / 4.0;
            }
            self.values.push(match column.add(text, position, decimal) {
                Some(value) => value,
                None if is_kept || text.is_empty() => nan_for(0),
                None => nan_for(self.others.get(text).copied().unwrap_or_else(|| {
                    self.overhead += 14.0 + text.len() as f64 / 8.0;
                    self.others.insert(text.to_owned(), self.others.len());
                    self.others.len() - 1
                })),
            });
        }
        self.places.push(row.line);
        self.overhead += self.row_size;
        let size = self.values.len() as f64 + self.overhead;
        if size > self.checked + 1e5 {
            reserve(self.cx, size, format_args!("reading {position} rows"), "take a sample")?;
            self.checked = size;
        }
        Ok(())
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
        self.others.into_iter().for_each(|(text, position)| others[position] = text);
        let values = Matrix::from_vec(places.len(), columns.len(), values)?;
        Ok(Table { columns, values, others, places, notation, size })
    }
}
