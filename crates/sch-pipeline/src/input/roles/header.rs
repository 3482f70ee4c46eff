//! Telling a header from a first row of data.

use sch_base::suggestions::Setting;
use sch_base::{Error, Result, invalid_data};
use sch_io::table::{Cell, Row, first_repeat};

use super::words::{announces_ids, names_the_rows};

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
            return self.require_no_mistyped_number().map(|()| true);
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
        let are_most_wider = 2 * below.iter().filter(is_wider).count() >= below.len();
        below.iter().map(Row::extent).max() == Some(row.extent() + 1)
            && below.last().iter().all(is_wider)
            && !(self.is_ragged && row.has_number())
            && (are_most_wider || below[0].text(0) == row.text(0))
    }

    /// Whether it starts with an empty cell, or with a word for ids or for the rows.
    pub fn has_a_corner(&self) -> bool {
        let is_used =
            |&k: &usize| self.below.iter().chain([self.row]).any(|row| !row.text(k).is_empty());
        let corner = self.row.text((0..self.row.width()).find(is_used).unwrap_or(0));
        corner.is_empty() || announces_ids(corner) || names_the_rows(corner)
    }

    pub fn has_text_above_numbers(&self) -> bool {
        self.cells_above_numbers().any(|text| Cell::of(text) == Cell::Text)
    }

    fn cells_above_numbers(&self) -> impl Iterator<Item = &str> {
        let numbers_below =
            |k: usize| self.below.iter().filter(|row| row.cell(k).is_number()).count();
        let is_numeric =
            move |&k: &usize| !self.below.is_empty() && 2 * numbers_below(k) >= self.below.len();
        (0..self.row.width()).filter(is_numeric).map(|k| self.row.text(k))
    }

    /// Names that are numbers run in order, or are a few whole ones among words. Others are data beside a slip.
    fn require_no_mistyped_number(&self) -> Result<()> {
        let numbers =
            Vec::from_iter(self.cells_above_numbers().filter_map(|text| Cell::of(text).number()));
        let words =
            Vec::from_iter(self.cells_above_numbers().filter(|text| Cell::of(text) == Cell::Text));
        let run_in_order = numbers.len() > 2 && is_steady(&numbers);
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

    /// Whether the numbers count in a way that the rows below do not.
    fn counts_the_columns(&self, numbers: &[f64]) -> bool {
        let cells_below =
            || self.below.iter().flat_map(Row::texts).filter(|text| Cell::of(text).is_number());
        let with_decimals = cells_below().filter(|text| text.contains(['.', ','])).count();
        let alone_lack_decimals = with_decimals == cells_below().count()
            && !self.row.texts().any(|text| text.contains(['.', ',']));
        // A matrix of distances has its first row as a column too.
        let is_mirrored = numbers.len() > 1
            && self
                .below
                .iter()
                .zip(&numbers[1..])
                .all(|(row, number)| row.numbers().next() == Some(*number));
        if self.below.len() < 2 || is_mirrored {
            return false;
        }
        let are_pandas_labels = numbers.len() == self.row.extent()
            && numbers.iter().zip(0..).all(|(number, k)| *number == f64::from(k));
        let are_years = numbers.iter().all(|number| Cell::Number(*number).is_year());
        let has_even_steps = |row: &Row| is_evenly_stepped(&Vec::from_iter(row.numbers()));
        let step_alone =
            !self.is_ragged && is_evenly_stepped(numbers) && !self.below.iter().any(has_even_steps);
        match numbers.len() {
            ..=2 => are_pandas_labels && alone_lack_decimals,
            3 | 4 if !are_pandas_labels && !are_years => is_steady(numbers) && alone_lack_decimals,
            _ => step_alone || is_steady(numbers) && (are_years || alone_lack_decimals),
        }
    }

    /// Whether the numbers are of another kind or size than all those below, as the ids of samples are above counts.
    fn stands_apart(&self, numbers: &[f64]) -> bool {
        if numbers.len() < 2 || self.below.len() < 2 {
            return false;
        }
        let numbers_below = || self.below.iter().flat_map(Row::numbers);
        let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
        let least = numbers.iter().copied().fold(f64::MAX, f64::min);
        let largest_below = numbers_below().map(f64::abs).fold(0.0, f64::max);
        let is_large_table = numbers.len().min(self.below.len()) >= 3;
        let top_all = least > largest_below * if is_large_table { 1.0 } else { 10.0 };
        if self.row.cell(0) != Cell::Text {
            return top_all && (are_whole || is_steady(numbers));
        }
        let alone_have_decimals =
            !are_whole && is_large_table && numbers_below().all(|number| number.fract() == 0.0);
        top_all || alone_have_decimals || self.is_transposed
    }
}

fn in_doubt(cause: &str) -> Error {
    invalid_data!("{cause}")
        .or(Setting::Header.to("yes").then("if it is a header"))
        .or(Setting::Header.to("no").after("").then("if it is data"))
}

pub(super) fn is_evenly_stepped(numbers: &[f64]) -> bool {
    let is_even =
        |run: &[f64]| (run[2] - 2.0 * run[1] + run[0]).abs() <= 1e-6 * (run[1] - run[0]).abs();
    is_steady(numbers) && numbers.windows(3).all(is_even)
}

fn is_steady(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}
