//! Rows that start with `#`: comments, declarations of types, and objects whose ids start so.

use std::borrow::Cow;

use sch_base::{Result, invalid_data};
use sch_io::table::{Cell, Row};

use super::words::announces_ids;
use crate::settings;

/// The terms for a missing value under QIIME 2's scheme `INSDC:missing`.
const INSDC_MISSING: [&str; 5] =
    ["not applicable", "missing", "not collected", "not provided", "restricted access"];

/// Whether it starts with a `#` that is neither part of a quoted id nor of a header such as `#SampleID`.
pub(super) fn is_comment(row: &Row) -> bool {
    let first = row.text(0);
    if !first.starts_with('#') {
        return false;
    }
    row.extent() == 1 || !(row.starts_quoted || announces_ids(first))
}

/// Whether a row that starts with `#` has the form of a row of data: no space after the `#`, and no
/// more cells than the table.
pub(super) fn has_hashed_id(row: &Row, width: usize) -> bool {
    let is_spaced = row.text(0) == "#" || row.text(0).starts_with("# ");
    let fits_the_table = (2.min(width)..=width).contains(&row.extent());
    let is_full = row.width() >= width;
    !is_spaced && fits_the_table && (is_full || row.has_number())
}

/// Tells the rows of data below the header from the others, and keeps what those declare.
#[derive(Default)]
pub(super) struct Body {
    pub width: usize,
    /// The number of comments so far.
    pub comments: usize,
    /// Whether each column is declared to be categorical.
    pub categorical: Vec<bool>,
    /// Whether each column is declared to have INSDC's terms for missing values.
    has_missing_terms: Vec<bool>,
    /// In QIIME's files every `#` starts a comment.
    is_qiime: bool,
    /// The first line whose id starts with an unquoted `#`.
    hashed_id: Option<u64>,
    /// Whether any id starts without a `#`.
    has_plain_ids: bool,
}

impl Body {
    pub fn new(width: usize, header: Option<&Row>) -> Self {
        let is_qiime = header.is_some_and(|names| names.text(0).starts_with('#'));
        Self { width, is_qiime, ..Self::default() }
    }

    /// Whether the next row holds data. A comment is counted, and a declaration is recorded.
    pub fn is_data(&mut self, row: &Row) -> bool {
        // `#N/A` and `#DIV/0!` are values.
        let is_hashed = row.starts_hashed() && row.cell(0) == Cell::Text;
        if (is_hashed || !self.has_plain_ids) && declares_types(row) {
            self.categorical = cells_equal_to("categorical", row);
            self.is_qiime = true;
            return false;
        }
        if !is_hashed {
            self.has_plain_ids = true;
            return true;
        }
        if row.text(0).eq_ignore_ascii_case("#q2:missing") {
            self.has_missing_terms = cells_equal_to("INSDC:missing", row);
            self.is_qiime = true;
            return false;
        }
        let is_quoted_id = row.starts_quoted && row.extent() > 1;
        let may_be_data = is_quoted_id || has_hashed_id(row, self.width);
        if self.is_qiime || !may_be_data {
            self.comments += 1;
            return false;
        }
        if !is_quoted_id {
            self.hashed_id.get_or_insert(row.line);
        }
        true
    }

    /// Refuses a row that may as well have been commented out, because other ids lack its `#`.
    pub fn require_clear_ids(&self) -> Result<()> {
        match self.hashed_id {
            Some(line) if self.has_plain_ids => {
                Err(invalid_data!("line {line} starts with #, and could be a comment or an object")
                    .or("put a space after the # of a comment")
                    .or(settings::IDS.to("1").then("if it is part of an id")))
            }
            _ => Ok(()),
        }
    }

    /// The row with an empty cell for each declared term for a missing value.
    pub fn without_missing_terms<'a>(&self, row: &'a Row) -> Cow<'a, Row> {
        if self.has_missing_terms.is_empty() {
            return Cow::Borrowed(row);
        }
        let is_term = |k: usize, text: &str| {
            self.has_missing_terms.get(k) == Some(&true) && INSDC_MISSING.contains(&text)
        };
        let cells =
            row.texts().enumerate().map(|(k, text)| if is_term(k, text) { "" } else { text });
        Cow::Owned(Row::new(row.line, cells))
    }
}

/// Whether each cell after the first is the type of its column, or is empty.
fn declares_types(row: &Row) -> bool {
    let is_type = |text: &str| {
        ["categorical", "numeric", ""].iter().any(|word| word.eq_ignore_ascii_case(text))
    };
    row.extent() > 1 && row.texts().skip(1).all(is_type)
}

fn cells_equal_to(word: &str, row: &Row) -> Vec<bool> {
    row.texts().map(|text| text.eq_ignore_ascii_case(word)).collect()
}
