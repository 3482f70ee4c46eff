//! What one cell of a table says.

/// The meaning of a trimmed cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    /// Nothing.
    Empty,
    /// A finite number.
    Number(f64),
    /// A number with a decimal comma.
    CommaNumber(f64),
    /// `NA`, an infinity and their like.
    Missing,
    /// A number with formatting, as in `1,234.5`, `12%` or `$3`. If these counted as text, a whole
    /// column of them would be left out.
    Formatted,
    /// Anything else.
    Text,
}

const MISSING_WORDS: [&str; 9] = ["NA", "N/A", "#N/A", "#DIV/0!", "#VALUE!", "NULL", "?", "-", "."];

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1.5`.
    Point,
    /// `1,5`.
    Comma,
}

impl Cell {
    /// What this text says.
    pub fn of(text: &str) -> Self {
        match fast_float2::parse::<f64, _>(text) {
            Ok(value) if value.is_finite() => Self::Number(value),
            Ok(_) => Self::Missing,
            Err(_) if text.is_empty() => Self::Empty,
            Err(_) => Self::of_unusual(text),
        }
    }

    fn of_unusual(text: &str) -> Self {
        if MISSING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            return Self::Missing;
        }
        if let Ok(value) = fast_float2::parse::<f64, _>(text.replace(',', ".")) {
            return if value.is_finite() { Self::CommaNumber(value) } else { Self::Missing };
        }
        let is_formatting = |c: char| ",%$€£¥'’()<>−".contains(c) || c.is_whitespace();
        let bare = text.replace(is_formatting, "");
        let digits = bare.trim_start_matches(['-', '+']);
        let is_numeral = digits.bytes().all(|b| b.is_ascii_digit() || b == b'.');
        let has_digit = digits.bytes().any(|b| b.is_ascii_digit());
        if bare != text && is_numeral && has_digit { Self::Formatted } else { Self::Text }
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
        !self.has_fraction() && self.number().is_some_and(|value| (1800.0..2200.0).contains(&value))
    }
}

/// A number such as `1,234` or `1,234,567.8` without the marks between its thousands, if it has any.
pub(crate) fn ungrouped(text: &str, mark: char) -> Option<String> {
    let whole = text.split(if mark == ',' { '.' } else { ',' }).next()?;
    let (first, others) = whole.strip_prefix('-').unwrap_or(whole).split_once(mark)?;
    let is_digits = |group: &str| group.bytes().all(|b| b.is_ascii_digit());
    let leads = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
    let follow = || others.split(mark).all(|group| group.len() == 3 && is_digits(group));
    (leads && follow()).then(|| text.replace(mark, ""))
}

/// Whether a spreadsheet would run this text as a formula, or would once an apostrophe is removed.
pub(crate) fn needs_apostrophe(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !matches!(Cell::of(bare), Cell::Number(_))
}
