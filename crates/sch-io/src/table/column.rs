//! What is known of a column, besides its numbers.

use std::borrow::Cow;

use sch_base::text::composed;

use super::cell::{Decimal, ungrouped};
use super::entry::{Kind, without_groups};
use super::precision::{Digits, SAMPLED_NUMBERS};

/// One column of a table.
#[derive(Debug, Default)]
// Threads count in neighbouring columns, which must therefore share no cache line.
#[repr(align(64))]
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
    /// Whether a number other than 0 has no mark.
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

    /// Takes note of a cell. Most need no look at their `text`, which is far from the cache by now.
    #[inline]
    pub(super) fn add<'a>(
        &mut self,
        (kind, value): (Kind, f64),
        text: impl Fn() -> &'a str,
        row: usize,
        decimal: Option<Decimal>,
    ) {
        if let Some((written, ends)) = &mut self.written {
            *written += text();
            ends.push(written.len());
        }
        if value.abs() > self.largest {
            self.largest = value.abs();
        }
        match kind {
            Kind::Number(mark) => {
                let plain = || without_groups(text(), decimal);
                self.numbers += 1;
                if self.numbers <= SAMPLED_NUMBERS && value != 0.0 {
                    self.digits = self.digits.with(Digits::of(plain().as_bytes()));
                }
                match mark {
                    Some(Decimal::Point) => note_mark(&mut self.point, '.', plain, row),
                    Some(Decimal::Comma) => note_mark(&mut self.comma, ',', plain, row),
                    None => self.has_unmarked |= value != 0.0,
                }
            }
            Kind::Empty => {}
            Kind::Missing => self.missing += 1,
            Kind::Formatted => self.formatted += 1,
            Kind::Truth => {
                self.words += 1;
                self.truths += 1;
            }
            Kind::Word => self.words += 1,
        }
    }
}

/// Records the decimal mark of a number, until that mark has been seen where it cannot group thousands.
#[inline]
fn note_mark<'a>(
    mark: &mut Option<Mark>,
    symbol: char,
    text: impl Fn() -> Cow<'a, str>,
    row: usize,
) {
    let mark = mark.get_or_insert(Mark { row, certain: false, is_padded: false });
    if !mark.certain {
        let text = text();
        mark.certain = ungrouped(&text, symbol).is_none();
        mark.is_padded |= text.ends_with('0');
    }
}
