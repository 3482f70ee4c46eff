//! Telling a header from a first row of data.

use sch_base::{Error, Result, invalid_data};
use sch_io::table::{Cell, Row, first_repeat};

use super::words::{announces_ids, names_the_rows};
use crate::settings;

/// Numbers are compared with those below them only if there are this many rows to compare with.
const FEWEST_ROWS_BELOW: usize = 2;
/// A table is small if it has fewer numbers in its first row than this, or fewer rows below that.
const SMALL_TABLE: usize = 3;
/// In a small table, a first row stands apart only if its numbers are this many times all those below.
const FAR_ABOVE: f64 = 10.0;
/// Two steps are equal if they differ by at most this share of the first.
const STEP_TOLERANCE: f64 = 1e-6;

/// The first row of a table, and some of those below it.
pub(super) struct FirstRow<'a> {
    pub row: &'a Row,
    pub below: &'a [Row],
    /// Whether rows may differ in length, as series do.
    pub is_ragged: bool,
    pub is_transposed: bool,
}

impl FirstRow<'_> {
    /// # Errors
    /// If it is as likely to be a header as not.
    pub fn is_header(&self) -> Result<bool> {
        if self.is_short() || self.has_a_corner() {
            return Ok(true);
        }
        if self.has_text_above_numbers() {
            self.require_no_mistyped_number()?;
            return Ok(true);
        }
        if self.row.texts().all(|text| matches!(Cell::of(text), Cell::Text | Cell::Empty)) {
            return Ok(true);
        }
        let numbers = Vec::from_iter(self.row.numbers());
        let are_distinct = first_repeat(numbers.iter().map(|number| number.to_bits())).is_none();
        if are_distinct && (self.counts_the_columns(&numbers) || self.stands_apart(&numbers)) {
            return Err(in_doubt(
                "the first row could be a header whose names are numbers, such as years or ids",
            ));
        }
        Ok(false)
    }

    /// Whether it is one cell short, as R writes a header.
    pub fn is_short(&self) -> bool {
        let Self { row, below, .. } = *self;
        let is_wider = |other: &&Row| other.width() > row.width() && other.extent() > row.extent();
        let widest_below = below.iter().map(Row::extent).max();
        if widest_below != Some(row.extent() + 1) {
            return false;
        }
        let may_be_a_short_series = self.is_ragged && row.has_number();
        let is_last_wider = below.last().iter().all(is_wider);
        let are_most_wider = 2 * below.iter().filter(is_wider).count() >= below.len();
        // The header of a matrix starts with the id of its first row.
        let starts_like_the_next = below[0].text(0) == row.text(0);
        !may_be_a_short_series && is_last_wider && (are_most_wider || starts_like_the_next)
    }

    /// Whether it starts with an empty cell, or with a word for ids or for the rows.
    pub fn has_a_corner(&self) -> bool {
        let is_used =
            |&k: &usize| self.below.iter().chain([self.row]).any(|row| !row.text(k).is_empty());
        let first_used = (0..self.row.width()).find(is_used).unwrap_or(0);
        let corner = self.row.text(first_used);
        corner.is_empty() || announces_ids(corner) || names_the_rows(corner)
    }

    pub fn has_text_above_numbers(&self) -> bool {
        self.cells_above_numbers().any(|text| Cell::of(text) == Cell::Text)
    }

    /// Its cells in the columns that hold numbers in at least half of the rows below.
    fn cells_above_numbers(&self) -> impl Iterator<Item = &str> {
        let numbers_below =
            |k: usize| self.below.iter().filter(|row| row.cell(k).is_number()).count();
        let is_numeric =
            move |&k: &usize| !self.below.is_empty() && 2 * numbers_below(k) >= self.below.len();
        (0..self.row.width()).filter(is_numeric).map(|k| self.row.text(k))
    }

    /// Refuses a row such as `5.1, 3.5, 1.x4`, which may be data with a typing error. In a real header, names that
    /// are numbers run in order, or are a few whole ones among words.
    fn require_no_mistyped_number(&self) -> Result<()> {
        let numbers =
            Vec::from_iter(self.cells_above_numbers().filter_map(|text| Cell::of(text).number()));
        let words =
            Vec::from_iter(self.cells_above_numbers().filter(|text| Cell::of(text) == Cell::Text));
        let run_in_order = numbers.len() > 2 && is_monotonic(&numbers);
        let look_like_data =
            numbers.len() >= words.len() || numbers.iter().any(|number| number.fract() != 0.0);
        if look_like_data && !run_in_order {
            let line = self.row.line;
            return Err(in_doubt(&format!(
                "line {line} could be a header, or a row of data in which {:?} is no number",
                words[0]
            )));
        }
        Ok(())
    }

    /// Whether the numbers count in a way that the rows below do not, as in `0, 1, 2` or `2019, 2020, 2021`.
    fn counts_the_columns(&self, numbers: &[f64]) -> bool {
        if self.below.len() < FEWEST_ROWS_BELOW || self.is_mirrored(numbers) {
            return false;
        }
        let alone_lack_decimals = self.alone_lacks_decimals();
        let count_from_zero = numbers.iter().zip(0..).all(|(number, k)| *number == f64::from(k));
        let are_pandas_labels = count_from_zero && numbers.len() == self.row.extent();
        let are_years = numbers.iter().all(|number| Cell::Number(*number).is_year());
        let run_in_order = is_monotonic(numbers);
        // The fewer the numbers, the more evidence is needed.
        match numbers.len() {
            ..=2 => are_pandas_labels && alone_lack_decimals,
            3 | 4 if !are_pandas_labels && !are_years => run_in_order && alone_lack_decimals,
            _ => {
                let are_unlike_the_data = are_years || alone_lack_decimals;
                self.alone_has_even_steps(numbers) || (run_in_order && are_unlike_the_data)
            }
        }
    }

    /// Whether its numbers are those of the first column too, as in a matrix of distances.
    fn is_mirrored(&self, numbers: &[f64]) -> bool {
        let starts_with = |(row, number): (&Row, &f64)| row.numbers().next() == Some(*number);
        numbers.len() > 1 && self.below.iter().zip(&numbers[1..]).all(starts_with)
    }

    /// Whether every number below is written with a decimal mark, and no cell of this row is.
    fn alone_lacks_decimals(&self) -> bool {
        let has_mark = |text: &str| text.contains(['.', ',']);
        let mut numbers_below =
            self.below.iter().flat_map(Row::texts).filter(|text| Cell::of(text).is_number());
        numbers_below.all(has_mark) && !self.row.texts().any(has_mark)
    }

    fn alone_has_even_steps(&self, numbers: &[f64]) -> bool {
        let has_even_steps = |row: &Row| is_evenly_stepped(&Vec::from_iter(row.numbers()));
        !self.is_ragged && is_evenly_stepped(numbers) && !self.below.iter().any(has_even_steps)
    }

    /// Whether the numbers are of another kind or size than all those below, as the ids of samples are above counts.
    fn stands_apart(&self, numbers: &[f64]) -> bool {
        if numbers.len() < 2 || self.below.len() < FEWEST_ROWS_BELOW {
            return false;
        }
        let numbers_below = || self.below.iter().flat_map(Row::numbers);
        let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
        let least = numbers.iter().copied().fold(f64::MAX, f64::min);
        let largest_below = numbers_below().map(f64::abs).fold(0.0, f64::max);
        let is_small_table = numbers.len().min(self.below.len()) < SMALL_TABLE;
        let factor = if is_small_table { FAR_ABOVE } else { 1.0 };
        let exceed_all_below = least > factor * largest_below;
        if self.row.cell(0) != Cell::Text {
            return exceed_all_below && (are_whole || is_monotonic(numbers));
        }
        let alone_have_decimals =
            !are_whole && !is_small_table && numbers_below().all(|number| number.fract() == 0.0);
        exceed_all_below || alone_have_decimals || self.is_transposed
    }
}

fn in_doubt(cause: &str) -> Error {
    invalid_data!("{cause}")
        .or(settings::HEADER.to("yes").then("if it is a header"))
        .or(settings::HEADER.to("no").after("").then("if it is data"))
}

/// Whether the numbers rise or fall in equal steps, as in 400, 410, 420.
pub(super) fn is_evenly_stepped(numbers: &[f64]) -> bool {
    let is_even = |run: &[f64]| {
        let change_of_step = run[2] - 2.0 * run[1] + run[0];
        change_of_step.abs() <= STEP_TOLERANCE * (run[1] - run[0]).abs()
    };
    is_monotonic(numbers) && numbers.windows(3).all(is_even)
}

/// Whether the numbers strictly rise, or strictly fall.
fn is_monotonic(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}
