//! A table in memory, and the text of its cells.

use std::borrow::Cow;
use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};
use sch_base::text::composed;
use sch_base::{Matrix, Result, invalid_data};

use super::cell::Decimal;
use super::column::Column;

/// How a table was written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Notation {
    /// Whether the columns have names of their own.
    pub has_header: bool,
    /// Whether the rows of the table are the columns of the file.
    pub transposed: bool,
    /// The decimal mark, if the user has given it.
    pub decimal: Option<Decimal>,
    /// What separated the cells, or `None` if the format keeps numbers as numbers.
    pub separator: Option<u8>,
}

/// Columns of cells, with no roles yet. Numbers are kept as numbers.
#[derive(Debug)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    /// A cell that is no finite number is a NaN, whose payload is its position in `others`.
    pub(super) values: Matrix,
    /// The distinct texts of those cells. The first is the empty text.
    pub(super) others: Vec<String>,
    /// The line of each row or, in a transposed table, its column.
    pub(super) places: Vec<u64>,
    /// How it was written.
    pub notation: Notation,
    /// The memory that it and its ids take, in units of 8 bytes.
    pub size: f64,
}

const QUIET_NAN: u64 = 0x7ff8 << 48;

/// The NaN that stands for this position in [`Table::others`].
pub(super) fn nan_for(position: usize) -> f64 {
    f64::from_bits(QUIET_NAN | position as u64)
}

impl Table {
    /// The number of rows of data.
    pub fn rows(&self) -> usize {
        self.places.len()
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The name of a column.
    pub fn name(&self, column: usize) -> &str {
        &self.columns[column].name
    }

    /// Where a row is in the file: `line 7` or, if the table was transposed, `column 7`.
    pub fn place(&self, row: usize) -> String {
        format!("{} {}", if self.notation.transposed { "column" } else { "line" }, self.places[row])
    }

    /// The position of the column with this name or, failing that, with it in another case.
    ///
    /// # Errors
    /// If several columns have it.
    pub fn find(&self, name: &str) -> Result<Option<usize>> {
        let name = &*composed(name);
        let lower = name.to_lowercase();
        let columns = || 0..self.columns.len();
        match at_most_one(columns().filter(|&k| self.name(k) == name), name)? {
            Some(position) => Ok(Some(position)),
            None => at_most_one(columns().filter(|&k| self.name(k).to_lowercase() == lower), name),
        }
    }

    /// The value of a cell, if it is a finite number.
    pub fn number(&self, row: usize, column: usize) -> Option<f64> {
        Some(self.values[(row, column)]).filter(|value| !value.is_nan())
    }

    /// The text of a cell as a name, which is in Unicode's composed form.
    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        match self.written(row, column) {
            Cow::Borrowed(text) => composed(text),
            number => number,
        }
    }

    /// The text of a cell. In a column whose text was not kept, a number has its shortest form.
    pub fn written(&self, row: usize, column: usize) -> Cow<'_, str> {
        match (&self.columns[column].written, self.values[(row, column)]) {
            (Some((written, ends)), _) => {
                let start = if row == 0 { 0 } else { ends[row - 1] };
                written[start..ends[row]].into()
            }
            (None, nan) if nan.is_nan() => {
                let position = (nan.to_bits() ^ QUIET_NAN) as usize;
                self.others[position].as_str().into()
            }
            (None, value) => value.to_string().into(),
        }
    }

    /// The text of each cell of a column.
    pub fn texts(&self, column: usize) -> impl Iterator<Item = Cow<'_, str>> + Clone {
        (0..self.rows()).map(move |row| self.text(row, column))
    }

    /// Whether any column of numbers has decimal commas.
    pub fn has_decimal_commas(&self) -> bool {
        self.notation.decimal != Some(Decimal::Point)
            && self.columns.iter().any(|column| column.is_numeric() && column.comma.is_some())
    }

    /// The step to which the largest numbers of these columns were rounded, or 0 if they seem exact.
    pub fn precision(&self, columns: &[usize]) -> f64 {
        let digits = columns.iter().map(|&k| self.columns[k].digits).reduce(|a, b| a.with(b));
        let largest = columns.iter().map(|&k| self.columns[k].largest).fold(0.0, f64::max);
        digits.unwrap_or_default().step(largest)
    }

    /// Whether every cell of these columns holds a number.
    pub(super) fn are_full(&self, columns: &[usize]) -> bool {
        columns.iter().all(|&k| self.columns[k].numbers == self.rows())
    }
}

/// The only one of the columns that are called `name`, if there is any.
fn at_most_one(mut columns: impl Iterator<Item = usize>, name: &str) -> Result<Option<usize>> {
    let first = columns.next();
    if columns.next().is_some() {
        return Err(invalid_data!("two columns are called {name:?}").or("rename one"));
    }
    Ok(first)
}

/// The positions of the first item that occurs twice.
pub fn first_repeat<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> Option<(usize, usize)> {
    let items = items.into_iter();
    let mut seen = HashMap::with_capacity(items.size_hint().0);
    for (position, item) in items.enumerate() {
        if let Some(first) = seen.insert(item, position) {
            return Some((first, position));
        }
    }
    None
}
