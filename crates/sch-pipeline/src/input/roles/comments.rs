//! Rows that start with `#`: comments, QIIME 2's directives, and objects whose ids start so.

use sch_base::notice::Notice;
use sch_io::table::Row;

use super::words::announces_ids;

/// The terms for a missing value under QIIME 2's scheme `INSDC:missing`.
const INSDC_MISSING: [&str; 5] =
    ["not applicable", "missing", "not collected", "not provided", "restricted access"];

pub(super) fn skipped_row(line: u64) -> Notice {
    Notice::warning(format!("line {line} is skipped as a comment, but is as wide as the table"))
        .or("remove its # if it is a row")
}

/// Whether it starts with a `#` that is neither part of a quoted id nor of a header such as `#SampleID`.
pub(super) fn is_comment(row: &Row) -> bool {
    row.text(0).starts_with('#')
        && (row.extent() == 1 || !row.starts_quoted && !announces_ids(row.text(0)))
}

/// Whether a row that starts with `#` has the form of a row of data: no space after the `#`, and no
/// more cells than the table.
pub(super) fn has_hashed_id(row: &Row, width: usize) -> bool {
    let is_spaced = row.text(0) == "#" || row.text(0).starts_with("# ");
    !is_spaced
        && (2.min(width)..=width).contains(&row.extent())
        && (row.width() >= width || row.has_number())
}

/// What has been met below the header.
#[derive(Default)]
pub(super) struct Body {
    pub width: usize,
    pub comments: usize,
    /// The first line of a comment that looks like data, and of data that looks like a comment.
    wide_comment: Option<u64>,
    hashed_id: Option<u64>,
    /// QIIME 2's directives, for each column. In a file that has them, no id starts with `#`.
    pub categorical: Vec<bool>,
    has_missing_terms: Vec<bool>,
}

impl Body {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn doubts(&self) -> impl Iterator<Item = Notice> {
        let hashed_id = self.hashed_id.map(|line| {
            Notice::warning(format!("line {line} starts with #, but is read as data"))
                .or("if it is a comment, start it with # and a space, outside any quotes")
        });
        self.wide_comment.map(skipped_row).into_iter().chain(hashed_id)
    }

    pub fn is_data(&mut self, row: &Row) -> bool {
        if !row.text(0).starts_with('#') {
            return true;
        }
        let has = |word: &str| row.texts().map(|text| text.eq_ignore_ascii_case(word)).collect();
        let is_qiime = !self.categorical.is_empty() || !self.has_missing_terms.is_empty();
        match row.text(0).to_lowercase().as_str() {
            "#q2:types" => self.categorical = has("categorical"),
            "#q2:missing" => self.has_missing_terms = has("INSDC:missing"),
            _ if !is_qiime
                && (row.starts_quoted && row.extent() > 1 || has_hashed_id(row, self.width)) =>
            {
                self.hashed_id.get_or_insert(row.line);
                return true;
            }
            _ => {
                self.comments += 1;
                let is_wide = self.width > 1 && row.extent() == self.width;
                self.wide_comment = self.wide_comment.or(is_wide.then_some(row.line));
            }
        }
        false
    }

    pub fn without_missing_terms(&self, row: &Row) -> Option<Row> {
        let is_term = |k: usize, text: &str| {
            self.has_missing_terms.get(k) == Some(&true) && INSDC_MISSING.contains(&text)
        };
        let cells =
            row.texts().enumerate().map(|(k, text)| if is_term(k, text) { "" } else { text });
        (!self.has_missing_terms.is_empty()).then(|| Row::new(row.line, cells))
    }
}
