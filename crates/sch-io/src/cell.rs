//! What one cell of a table says.

/// The meaning of a trimmed cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Empty,
    Number(f64),
    /// A number with a decimal comma.
    CommaNumber(f64),
    /// `NA`, an infinity and their like.
    Missing,
    /// A number dressed as `1,234.5`, `12%` or `$3`. It must not pass for text, or a whole column
    /// of them would be left out.
    Formatted,
    Text,
}

const MISSING_WORDS: [&str; 9] = ["NA", "N/A", "#N/A", "#DIV/0!", "#VALUE!", "NULL", "?", "-", "."];

impl Cell {
    pub fn of(bytes: &[u8]) -> Self {
        match fast_float2::parse::<f64, _>(bytes) {
            Ok(value) if value.is_finite() => Self::Number(value),
            Ok(_) => Self::Missing,
            Err(_) if bytes.is_empty() => Self::Empty,
            Err(_) => Self::of_unusual(bytes),
        }
    }

    fn of_unusual(bytes: &[u8]) -> Self {
        if MISSING_WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(bytes)) {
            return Self::Missing;
        }
        let pointed: Vec<u8> = bytes.iter().map(|&b| if b == b',' { b'.' } else { b }).collect();
        if let Ok(value) = fast_float2::parse::<f64, _>(&pointed) {
            return if value.is_finite() { Self::CommaNumber(value) } else { Self::Missing };
        }
        let text = String::from_utf8_lossy(bytes);
        let dress = |c: char| ",%$€£¥'’()<>−\u{fffd}".contains(c) || c.is_whitespace();
        let bare: String = text.chars().filter(|c| !dress(*c)).collect();
        let digits = bare.trim_start_matches(['-', '+']);
        let is_numeral = digits.bytes().all(|b| b.is_ascii_digit() || b == b'.');
        let has_digit = digits.bytes().any(|b| b.is_ascii_digit());
        if bare != text && is_numeral && has_digit { Self::Formatted } else { Self::Text }
    }

    pub fn number(self) -> Option<f64> {
        if let Self::Number(value) | Self::CommaNumber(value) = self { Some(value) } else { None }
    }

    pub fn is_number(self) -> bool {
        self.number().is_some()
    }

    pub fn has_fraction(self) -> bool {
        self.number().is_some_and(|value| value.fract() != 0.0)
    }

    pub fn is_year(self) -> bool {
        !self.has_fraction() && self.number().is_some_and(|value| (1800.0..2200.0).contains(&value))
    }
}

/// Removes the spaces around a cell, and quotes that spaces hid from the CSV parser.
pub(crate) fn trim(bytes: &[u8]) -> &[u8] {
    let mut trimmed = bytes.trim_ascii();
    while let [0xc2, 0xa0, rest @ ..] | [rest @ .., 0xc2, 0xa0] = trimmed {
        trimmed = rest.trim_ascii();
    }
    match trimmed {
        [b'"', inner @ .., b'"'] if bytes[0] == b' ' => inner,
        _ => trimmed,
    }
}

/// Whether the mark in a number such as `1,234` or `1.234` could be grouping thousands.
pub(crate) fn could_be_thousands(bytes: &[u8]) -> bool {
    let digits = bytes.strip_prefix(b"-").unwrap_or(bytes);
    let mark = digits.iter().take_while(|b| b.is_ascii_digit()).count();
    (1..=3).contains(&mark)
        && digits[0] != b'0'
        && digits.len() == mark + 4
        && digits[mark + 1..].iter().all(u8::is_ascii_digit)
}

/// Whether a spreadsheet would run this text, or it could be taken for such text once quoted.
pub(crate) fn needs_apostrophe(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !matches!(Cell::of(bare.as_bytes()), Cell::Number(_))
}
