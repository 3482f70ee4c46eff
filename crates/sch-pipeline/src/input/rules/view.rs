//! The numbers of a dataset as the table that they came from.

use sch_base::suggestions::Suggestion;

use crate::dataset::{Dataset, Description, Objects};
use crate::settings;

/// The rules look at no more rows than this, so their cost does not grow with the table.
pub(super) const MOST_ROWS: usize = 20_000;

/// Points, sparse rows, series or sets, seen as one table of numbers.
pub(super) struct View<'a> {
    pub about: &'a Description,
    pub rows: usize,
    pub columns: usize,
    pub are_series: bool,
    /// The number in a row and a column. It is 0 after the end of a short series.
    entry: Box<dyn Fn(usize, usize) -> f64 + 'a>,
}

impl<'a> View<'a> {
    /// Nothing if the objects are no table of numbers. The rows of sets are their points.
    pub fn of(Dataset { description: about, objects }: &'a Dataset) -> Option<Self> {
        let are_series = matches!(objects, Objects::Series(_));
        let view = |(rows, columns), entry| Some(Self { about, rows, columns, are_series, entry });
        match objects {
            Objects::Points(table) => view(table.shape(), Box::new(|i, k| table[(i, k)])),
            Objects::Sparse(table) => view(table.shape(), Box::new(|i, k| table.get(i, k))),
            Objects::Series(all) if all.iter().all(|series| series.columns() == 1) => {
                let longest = all.iter().map(|series| series.rows()).max()?;
                let entry = |i: usize, k: usize| all[i].as_slice().get(k).copied().unwrap_or(0.0);
                view((all.len(), longest), Box::new(entry))
            }
            Objects::Sets(all) => {
                let points =
                    Vec::from_iter(all.iter().flat_map(|set| set.iter_rows()).take(MOST_ROWS));
                view((points.len(), points.first()?.len()), Box::new(move |i, k| points[i][k]))
            }
            _ => None,
        }
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        (self.entry)(row, column)
    }

    /// The first numbers of a column.
    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        (0..self.rows.min(MOST_ROWS)).map(move |row| self.get(row, column))
    }

    /// The first numbers of a row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> + Clone {
        (0..self.columns.min(MOST_ROWS)).map(move |column| self.get(row, column))
    }

    /// Whether a column holds the codes that stand for the levels of a category.
    pub fn is_category(&self, column: usize) -> bool {
        self.about.levels.get(column).is_some_and(Option::is_some)
    }
}

pub(super) fn is_whole(number: f64) -> bool {
    number.fract() == 0.0
}

/// Whether each number is larger than the one before.
pub(super) fn rises(numbers: impl Iterator<Item = f64>) -> bool {
    numbers.is_sorted_by(|a, b| a < b)
}

/// The suggestion that switches the rules off.
pub(super) fn as_it_is() -> Suggestion {
    settings::INPUT.to("points").after("").then("to read the table as it is")
}
