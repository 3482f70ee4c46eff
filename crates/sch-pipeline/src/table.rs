//! The table of a result, which the command writes to a file and Python turns into a data frame.

use sch_base::text::Exact;
use serde::Serialize;

/// Named columns of equal length.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Table(Vec<(String, Cells)>);

/// A cell may be empty.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Cells {
    Texts(Vec<String>),
    Numbers(Vec<Option<f64>>),
    Counts(Vec<Option<usize>>),
}

impl Table {
    /// Adds a column of text.
    pub fn texts(self, name: &str, cells: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(name, Cells::Texts(cells.into_iter().map(Into::into).collect()))
    }

    /// Adds a column of numbers.
    pub fn numbers(self, name: &str, cells: impl IntoIterator<Item: Into<Option<f64>>>) -> Self {
        self.with(name, Cells::Numbers(cells.into_iter().map(Into::into).collect()))
    }

    /// Adds a column of whole numbers.
    pub fn counts(self, name: &str, cells: impl IntoIterator<Item: Into<Option<usize>>>) -> Self {
        self.with(name, Cells::Counts(cells.into_iter().map(Into::into).collect()))
    }

    /// Adds the columns of another table.
    pub fn beside(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    fn with(mut self, name: &str, cells: Cells) -> Self {
        self.0.push((name.to_owned(), cells));
        self
    }

    /// The names of the columns.
    pub fn header(&self) -> Vec<&str> {
        self.0.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.first().map_or(0, |(_, cells)| match cells {
            Cells::Texts(texts) => texts.len(),
            Cells::Numbers(numbers) => numbers.len(),
            Cells::Counts(counts) => counts.len(),
        })
    }

    /// The cells of a row, with all their digits.
    pub fn row(&self, row: usize) -> Vec<String> {
        let written = |(_, cells): &(String, Cells)| match cells {
            Cells::Texts(texts) => Some(texts[row].clone()),
            Cells::Numbers(numbers) => numbers[row].map(|number| Exact(number).to_string()),
            Cells::Counts(counts) => counts[row].map(|count| count.to_string()),
        };
        self.0.iter().map(written).map(Option::unwrap_or_default).collect()
    }

    /// The names of the columns, and every cell of text.
    pub fn words(&self) -> impl Iterator<Item = &String> {
        self.0.iter().flat_map(|(name, cells)| {
            let texts = if let Cells::Texts(texts) = cells { &texts[..] } else { &[] };
            [name].into_iter().chain(texts)
        })
    }
}
