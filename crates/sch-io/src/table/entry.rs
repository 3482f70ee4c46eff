//! A cell as a table takes it: a value, and the kind of text that it came from.

use std::borrow::Cow;

use super::cell::{Cell, Decimal, truth_value, ungrouped};

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A finite number, with its decimal mark if it has one.
    Number(Option<Decimal>),
    Empty,
    /// `NA`, an infinity or a spreadsheet's error.
    Missing,
    /// A number with formatting, such as `12%`.
    Formatted,
    /// `TRUE` or `FALSE`.
    Truth,
    Word,
}

/// The kind of a cell, and its value if it is a number or a truth value.
#[inline]
pub(super) fn entry_of(text: &str, decimal: Option<Decimal>) -> (Kind, Option<f64>) {
    let text = &*without_groups(text, decimal);
    match Cell::of(text) {
        Cell::Number(value) => {
            let has_point = text.bytes().any(|byte| byte == b'.');
            (Kind::Number(has_point.then_some(Decimal::Point)), Some(value))
        }
        Cell::CommaNumber(value) => (Kind::Number(Some(Decimal::Comma)), Some(value)),
        Cell::Empty => (Kind::Empty, None),
        Cell::Missing | Cell::Invalid => (Kind::Missing, None),
        Cell::Formatted => (Kind::Formatted, None),
        Cell::Text => match truth_value(text) {
            Some(value) => (Kind::Truth, Some(value)),
            None => (Kind::Word, None),
        },
    }
}

/// Once the decimal mark is known, the other one can only be grouping thousands, and is removed.
#[inline]
pub(super) fn without_groups(text: &str, decimal: Option<Decimal>) -> Cow<'_, str> {
    let plain = match decimal {
        Some(Decimal::Point) => ungrouped(text, ','),
        Some(Decimal::Comma) => ungrouped(text, '.'),
        None => None,
    };
    plain.map_or(text.into(), Cow::Owned)
}
