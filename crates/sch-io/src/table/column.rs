//! What is known of a column, besides its numbers.

use sch_base::text::composed;

use super::cell::{Cell, Decimal, truth_value, ungrouped};
use super::precision::{Digits, SAMPLED_NUMBERS};

/// One column of a table.
#[derive(Debug, Default)]
pub struct Column {
    pub(super) name: String,
    /// The cells as they were written, one after another, and where each ends.
    pub(super) written: Option<(String, Vec<usize>)>,
    pub(super) numbers: usize,
    /// The largest magnitude of a value.
    pub(super) largest: f64,
    /// Numbers with formatting, such as `12%`.
    formatted: usize,
    words: usize,
    /// How many of the words are `TRUE` or `FALSE`.
    truths: usize,
    missing: usize,
    pub(super) point: Option<Mark>,
    pub(super) comma: Option<Mark>,
    /// Whether a number other than 0 has no mark. It is not kept up once a mark is certain.
    pub(super) has_unmarked: bool,
    pub(super) digits: Digits,
}

/// A decimal mark that was met in a column.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    /// The row in which it first appears.
    pub row: usize,
    /// Whether it appears somewhere where it cannot be grouping thousands.
    pub certain: bool,
    /// Whether a number with it ends in 0, as no shortest form of a decimal does.
    pub is_padded: bool,
}

impl Column {
    pub(super) fn new(name: String, keeps_text: bool) -> Self {
        let name = composed(&name).into_owned();
        Self { name, written: keeps_text.then(Default::default), ..Self::default() }
    }

    /// Its header, or its position from 1 if the table has none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether no cell is filled.
    pub fn is_empty(&self) -> bool {
        self.numbers + self.formatted + self.words + self.missing == 0
    }

    /// Whether it is filled, and has at least as many numbers as words. Beside words alone, `<25` is a word too.
    pub fn is_numeric(&self) -> bool {
        let formatted = if self.numbers > 0 { self.formatted } else { 0 };
        self.numbers + formatted >= self.words && !self.is_empty()
    }

    /// The share of numbers among its numbers and words.
    pub fn share_of_numbers(&self) -> f64 {
        self.numbers as f64 / (self.numbers + self.words).max(1) as f64
    }

    /// Whether it holds `TRUE` and `FALSE` alone. They count as words, but have the values 1 and 0.
    pub fn is_logical(&self) -> bool {
        self.truths > 0 && self.truths == self.words + self.numbers
    }

    /// Takes note of a cell, and returns its value if it is a number.
    #[inline]
    pub(super) fn add(&mut self, text: &str, row: usize, decimal: Option<Decimal>) -> Option<f64> {
        if let Some((written, ends)) = &mut self.written {
            *written += text;
            ends.push(written.len());
        }
        // Once the decimal mark is known, the other one can only be grouping thousands.
        let plain = match decimal {
            Some(Decimal::Point) => ungrouped(text, ','),
            Some(Decimal::Comma) => ungrouped(text, '.'),
            None => None,
        };
        let text = plain.as_deref().unwrap_or(text);
        let cell = Cell::of(text);
        match cell {
            Cell::Number(value) | Cell::CommaNumber(value) => {
                self.numbers += 1;
                self.largest = self.largest.max(value.abs());
                if self.numbers <= SAMPLED_NUMBERS {
                    self.digits = self.digits.with(Digits::of(text.as_bytes()));
                }
                self.note_mark(cell, text, row);
            }
            Cell::Empty => {}
            Cell::Missing | Cell::Invalid => self.missing += 1,
            Cell::Formatted => self.formatted += 1,
            Cell::Text => {
                let value = truth_value(text);
                self.words += 1;
                self.truths += usize::from(value.is_some());
                self.largest = self.largest.max(value.unwrap_or(0.0));
                return value;
            }
        }
        cell.number()
    }

    /// Records the decimal mark of a number, until that mark has been seen where it cannot group thousands.
    #[inline]
    fn note_mark(&mut self, number: Cell, text: &str, row: usize) {
        let (mark, symbol) = match number {
            Cell::CommaNumber(_) => (&mut self.comma, b','),
            _ => (&mut self.point, b'.'),
        };
        if mark.is_some_and(|mark| mark.certain) {
            return;
        }
        if !text.bytes().any(|byte| byte == symbol) {
            self.has_unmarked |= number.number() != Some(0.0);
            return;
        }
        let certain = ungrouped(text, symbol.into()).is_none();
        let mark = mark.get_or_insert(Mark { row, certain, is_padded: false });
        mark.certain = certain;
        mark.is_padded |= text.ends_with('0');
    }
}
