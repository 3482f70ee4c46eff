//! The rows above the data: titles, comments and the header.

use std::collections::HashSet;

use sch_base::Result;
use sch_base::text::composed;
use sch_io::table::{Cell, Cells, Row, first_repeat};

use super::comments::{has_hashed_id, is_comment};
use super::header::FirstRow;
use super::words::{announces_ids, suggests_a_role};
use crate::input::reading::Reading;

/// What a table is read for.
#[derive(Default)]
pub(in crate::input) struct Purpose<'a> {
    /// Whether rows may differ in length, as series do.
    pub is_ragged: bool,
    /// Whether the numbers of every column may be names, and so are kept as they were written.
    pub keeps_all_text: bool,
    /// Whether the format has fixed the layout: a header, and then only data.
    pub is_fixed: bool,
    /// The ids in the metadata, and the names of its columns.
    pub known_ids: HashSet<String>,
    pub known_columns: Vec<&'a str>,
}

/// The rows above the data.
#[derive(Default)]
pub(super) struct Top {
    /// The number of titles and comments.
    pub skipped: usize,
    pub header: Option<Row>,
    /// The position of the first row of data.
    pub start: usize,
    pub transposed: bool,
}

impl Top {
    pub fn of(cells: &Cells, reading: &Reading, purpose: &Purpose<'_>) -> Result<Self> {
        let rows = cells.head();
        if purpose.is_fixed {
            return Ok(Self { header: rows.first().cloned(), start: 1, ..Self::default() });
        }
        let (skipped, width) = preamble(rows);
        let mut top = Self { skipped, header: None, start: skipped, transposed: reading.transpose };
        let Some((row, below)) = rows[skipped..].split_first() else { return Ok(top) };
        let first =
            FirstRow { row, below, is_ragged: purpose.is_ragged, is_transposed: reading.transpose };
        let known = &purpose.known_ids;
        let may_transpose = reading.transpose
            || names_other_things(below, known) && !reading.gathers_rows() && reading.ids.is_none();

        let has_its_own =
            first.is_short() || first.has_a_corner() || first.has_text_above_numbers();
        let commented = commented_header(cells, skipped, width)
            .filter(|_| !has_its_own && reading.header != Some(false));
        let is_header = match reading.header {
            _ if commented.is_some() => false,
            Some(answer) => answer,
            None => may_transpose && holds_ids(row, known) || first.is_header()?,
        };
        if is_header {
            let corner = first.is_short().then_some("");
            top.header = Some(Row::new(row.line, corner.into_iter().chain(row.texts())));
            top.start += 1;
        } else if commented.is_some() {
            top.header = commented;
            top.skipped -= 1;
        }
        // If the ids of the metadata head the columns, those are the objects.
        top.transposed |=
            may_transpose && top.header.as_ref().is_some_and(|names| holds_ids(names, known));
        Ok(top)
    }
}

/// The cells of a comment that stands just above the table, and is as wide.
fn commented_header(cells: &Cells, start: usize, width: usize) -> Option<Row> {
    let (above, table) = cells.head().split_at(start);
    let comment = above.last().filter(|row| is_comment(row))?;
    // Between spaces, the `#` is a cell of its own.
    let is_spaced = cells.separator == Some(b' ');
    let first =
        Some(comment.text(0).trim_start_matches('#')).filter(|rest| !rest.is_empty() || !is_spaced);
    let names = Row::new(comment.line, first.into_iter().chain(comment.texts().skip(1)));
    // There any remark has cells, and its words must not make ids or labels of decimals.
    let heads_decimals = |k: usize| table.iter().any(|row| row.cell(k).has_fraction());
    let is_prose = is_spaced
        && (0..names.width()).any(|k| suggests_a_role(names.text(k)) && heads_decimals(k));
    (width > 1 && names.extent() == width && !is_prose).then_some(names)
}

/// The number of comments and titles at the top, and the width of the table below them.
fn preamble(rows: &[Row]) -> (usize, usize) {
    let uncommented = || rows.iter().filter(|row| !is_comment(row));
    let width = uncommented().skip(uncommented().count() / 2).map(Row::extent).max();
    let width = width.or(rows.last().map(Row::extent)).unwrap_or(0);
    let is_data =
        |row: &Row| has_hashed_id(row, width) && row.has_number() && !row.text(0).contains(' ');
    let is_skipped =
        |&k: &usize| is_comment(&rows[k]) && !is_data(&rows[k]) || is_title(rows, k, width);
    ((0..rows.len()).take_while(is_skipped).count(), width)
}

/// Whether the cells after the first all differ, and most of them are ids of the metadata.
fn holds_ids(row: &Row, known: &HashSet<String>) -> bool {
    let names = || row.texts().skip(1).filter(|name| !name.is_empty());
    let met = names().filter(|name| known.contains(&*composed(name))).count();
    met > 1 && 2 * met > names().count() && first_repeat(names()).is_none()
}

/// Whether these rows start with distinct names, none of which is an id of the metadata.
fn names_other_things(rows: &[Row], known: &HashSet<String>) -> bool {
    rows.iter().all(|row| row.cell(0) == Cell::Text && !known.contains(row.text(0)))
        && first_repeat(rows.iter().map(|row| row.text(0))).is_none()
}

/// A title is a lone text or year above wider rows, or any short line of text above a header.
fn is_title(rows: &[Row], position: usize, width: usize) -> bool {
    let row = &rows[position];
    let below = &rows[position + 1..];
    let mut filled = row.texts().filter(|text| !text.is_empty());
    let is_text = filled.next().map(Cell::of) == Some(Cell::Text);
    let is_alone = filled.next().is_none();
    let is_year = row.cell(0).is_year()
        && below.first().is_some_and(|next| {
            next.cell(0) == Cell::Text
                || next.cell(0).has_fraction() && row.width() == 1 && width == 2
        });
    // Above two columns it could be R's short header, but row names have no fractions.
    let is_far_short =
        width > 2 || width == 2 && below.iter().any(|next| next.cell(0).has_fraction());
    let above_wider = is_far_short && below.iter().take(3).any(|next| next.extent() >= width);
    let ends_in_numbers = rows.iter().rfind(|row| !is_comment(row)).is_some_and(Row::has_number);
    let next_full = below.iter().find(|row| row.extent() + 1 >= width && !is_comment(row));
    let above_header = next_full.is_some_and(|next| {
        next.text(0).is_empty()
            || announces_ids(next.text(0))
            || ends_in_numbers && !next.has_number()
    });
    is_alone && (is_text || is_year) && above_wider
        || (is_text || is_alone) && above_header && row.extent() < width
}
