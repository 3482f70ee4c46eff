//! What one cell of a table says.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The meaning of a trimmed cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    /// Nothing.
    Empty,
    /// A finite number.
    Number(f64),
    /// A number with a decimal comma.
    CommaNumber(f64),
    /// `NA`, `NaN` and their like.
    Missing,
    /// An infinity, or a spreadsheet's error such as `#DIV/0!`.
    Invalid,
    /// A number with formatting, as in `1,234.5`, `12%` or `$3`. If these counted as text, a whole
    /// column of them would be left out.
    Formatted,
    /// Anything else.
    Text,
}

const MISSING_WORDS: [&str; 8] = ["NA", "<NA>", "N/A", "#N/A", "NULL", "?", "-", "."];

/// The whole numbers that may be years.
const YEARS: Range<f64> = 1800.0..2200.0;

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// `1.5`.
    Point,
    /// `1,5`.
    Comma,
}

impl Cell {
    /// What this text says.
    #[inline]
    pub fn of(text: &str) -> Self {
        match fast_float2::parse::<f64, _>(text) {
            Ok(value) if value.is_finite() => Self::Number(value),
            Ok(value) if value.is_nan() => Self::Missing,
            Ok(_) => Self::Invalid,
            Err(_) if text.is_empty() => Self::Empty,
            Err(_) => Self::of_unusual(text),
        }
    }

    fn of_unusual(text: &str) -> Self {
        if MISSING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            return Self::Missing;
        }
        // Most ids and labels start with a letter, as no number does.
        if text.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return Self::Text;
        }
        if is_spreadsheet_error(text) {
            return Self::Invalid;
        }
        if let Some(magnitude) = text.strip_prefix('−') {
            return Self::of(&format!("-{magnitude}"));
        }
        if let Ok(value) = fast_float2::parse::<f64, _>(text.replace(',', ".")) {
            return if value.is_finite() { Self::CommaNumber(value) } else { Self::Invalid };
        }
        if is_formatted_number(text) { Self::Formatted } else { Self::Text }
    }

    /// Whether it stands for a value that is not known: it is empty, or `NA`.
    pub fn is_gap(self) -> bool {
        matches!(self, Self::Empty | Self::Missing)
    }

    /// Its value, if it is a number.
    pub fn number(self) -> Option<f64> {
        if let Self::Number(value) | Self::CommaNumber(value) = self { Some(value) } else { None }
    }

    /// Whether it is a number.
    pub fn is_number(self) -> bool {
        self.number().is_some()
    }

    /// Whether it is a number that is not whole.
    pub fn has_fraction(self) -> bool {
        self.number().is_some_and(|value| value.fract() != 0.0)
    }

    /// Whether it is a whole number that could be a year.
    pub fn is_year(self) -> bool {
        !self.has_fraction() && self.number().is_some_and(|value| YEARS.contains(&value))
    }
}

/// As in `#DIV/0!` and `#NAME?`.
fn is_spreadsheet_error(text: &str) -> bool {
    let has_its_marks = text.starts_with('#') && text.ends_with(['!', '?']);
    has_its_marks && !text.contains(|c: char| c.is_lowercase() || c == ' ')
}

/// Whether it is one number with a symbol beside it, or with its thousands grouped. `(0, 1)` and `1.2.3` are not.
fn is_formatted_number(text: &str) -> bool {
    let is_symbol = |c: char| "%$€£¥<>≤≥+-".contains(c) || c.is_whitespace();
    let numeral = text.trim_matches(is_symbol);
    let groups = Vec::from_iter(numeral.split(|c: char| ",.'’".contains(c) || c.is_whitespace()));
    let is_digits = |group: &&str| !group.is_empty() && group.bytes().all(|b| b.is_ascii_digit());
    // The last group may hold decimals, and in India the inner ones have two digits.
    let inner_groups = groups.get(1..groups.len() - 1).unwrap_or_default();
    let is_grouped = inner_groups.iter().all(|group| (2..=3).contains(&group.len()))
        && groups.iter().skip(1).any(|group| group.len() == 3)
        && groups[0].len() <= 3;
    let has_symbol = numeral.len() < text.len();
    let is_number_with_symbol = has_symbol && groups.len() <= 2;
    groups.iter().all(is_digits) && (is_grouped || is_number_with_symbol)
}

/// 1 for `TRUE` and 0 for `FALSE`, in any case.
pub(super) fn truth_value(text: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)).map(|k| k as f64)
}

/// A number such as `1,234` or `1,234,567.8` without the marks between its thousands, if it has any.
pub(crate) fn ungrouped(text: &str, mark: char) -> Option<String> {
    let decimal_mark = if mark == ',' { '.' } else { ',' };
    let whole = text.split(decimal_mark).next()?;
    let (first, others) = whole.strip_prefix('-').unwrap_or(whole).split_once(mark)?;
    let is_digits = |group: &str| group.bytes().all(|b| b.is_ascii_digit());
    let is_first_group =
        (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
    let is_later_group = |group: &str| group.len() == 3 && is_digits(group);
    let is_grouped = is_first_group && others.split(mark).all(is_later_group);
    is_grouped.then(|| text.replace(mark, ""))
}

/// Whether a spreadsheet would run this text as a formula, or would once an apostrophe is removed.
pub(crate) fn needs_apostrophe(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !matches!(Cell::of(bare), Cell::Number(_))
}
