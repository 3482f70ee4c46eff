//! The rows above the data: titles, comments and the header.

use std::collections::HashSet;

use sch_base::Result;
use sch_base::text::composed;
use sch_io::table::{Cell, Cells, Row, first_repeat};

use super::comments::{has_hashed_id, is_comment};
use super::header::FirstRow;
use super::words::{announces_ids, suggests_a_role};
use crate::input::reading::Reading;

/// One of this many rows below a lone title is as wide as the table.
const ROWS_BELOW_A_TITLE: usize = 3;

/// What a table is read for.
#[derive(Default)]
pub(in crate::input) struct Purpose<'a> {
    /// Whether rows may differ in length, as series do.
    pub is_ragged: bool,
    /// Whether the numbers of every column may be names, and so are kept as they were written.
    pub keeps_all_text: bool,
    /// Whether the format has fixed the layout: a header, and then only data.
    pub is_fixed: bool,
    /// The ids in the metadata.
    pub known_ids: HashSet<String>,
    /// The names of the metadata's columns.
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
        let options_fix_the_rows = reading.gathers_rows() || reading.ids.is_some();
        let may_transpose =
            reading.transpose || (!options_fix_the_rows && names_other_things(below, known));

        let looks_like_a_header =
            first.is_short() || first.has_a_corner() || first.has_text_above_numbers();
        let may_be_commented = !looks_like_a_header && reading.header != Some(false);
        if may_be_commented && let Some(names) = commented_header(cells, skipped, width) {
            top.header = Some(names);
            top.skipped -= 1;
        } else {
            let is_header = match reading.header {
                Some(answer) => answer,
                None => (may_transpose && holds_ids(row, known)) || first.is_header()?,
            };
            if is_header {
                let corner = first.is_short().then_some("");
                top.header = Some(Row::new(row.line, corner.into_iter().chain(row.texts())));
                top.start += 1;
            }
        }
        // If the ids of the metadata head the columns, those are the objects.
        if may_transpose && top.header.as_ref().is_some_and(|names| holds_ids(names, known)) {
            top.transposed = true;
        }
        Ok(top)
    }
}

/// The cells of a comment that stands just above the table, and is as wide.
fn commented_header(cells: &Cells, start: usize, width: usize) -> Option<Row> {
    let (above, table) = cells.head().split_at(start);
    let comment = above.last().filter(|row| is_comment(row))?;
    let is_spaced = cells.separator == Some(b' ');
    let mut texts = Vec::from_iter(comment.texts());
    texts[0] = texts[0].trim_start_matches('#');
    // Where spaces separate the cells, the `#` may be a cell of its own.
    if is_spaced && texts[0].is_empty() {
        texts.remove(0);
    }
    let names = Row::new(comment.line, texts);
    // Spaces also split any remark into cells. It is no header if it would make ids or labels of decimals.
    let heads_decimals = |k: usize| table.iter().any(|row| row.cell(k).has_fraction());
    let is_prose = is_spaced
        && (0..names.width()).any(|k| suggests_a_role(names.text(k)) && heads_decimals(k));
    (width > 1 && names.extent() == width && !is_prose).then_some(names)
}

/// The number of comments and titles at the top, and the width of the table below them.
fn preamble(rows: &[Row]) -> (usize, usize) {
    let uncommented = || rows.iter().filter(|row| !is_comment(row));
    let later_half = uncommented().skip(uncommented().count() / 2);
    let widest = later_half.map(Row::extent).max();
    let width = widest.or(rows.last().map(Row::extent)).unwrap_or(0);
    let is_data =
        |row: &Row| has_hashed_id(row, width) && row.has_number() && !row.text(0).contains(' ');
    let is_remark = |row: &Row| is_comment(row) && !is_data(row);
    let skipped = (0..rows.len()).take_while(|&k| is_remark(&rows[k]) || is_title(rows, k, width));
    (skipped.count(), width)
}

/// Whether the cells after the first all differ, and most of them are ids of the metadata.
fn holds_ids(row: &Row, known: &HashSet<String>) -> bool {
    let names = || row.texts().skip(1).filter(|name| !name.is_empty());
    let ids = names().filter(|name| known.contains(&*composed(name))).count();
    let most_are_ids = ids > 1 && 2 * ids > names().count();
    most_are_ids && first_repeat(names()).is_none()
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
    let may_stand_alone = is_alone && (is_text || is_year_as_title(row, below, width));
    if may_stand_alone && is_above_wider_rows(below, width) {
        return true;
    }
    let is_short_line = (is_text || is_alone) && row.extent() < width;
    let ends_in_numbers = rows.iter().rfind(|row| !is_comment(row)).is_some_and(Row::has_number);
    is_short_line && is_above_a_header(below, width, ends_in_numbers)
}

/// Whether a row starts with a year that does not belong to the column below, which has text or decimals.
fn is_year_as_title(row: &Row, below: &[Row], width: usize) -> bool {
    let Some(next) = below.first() else { return false };
    let is_above_text = next.cell(0) == Cell::Text;
    let is_above_two_columns = row.width() == 1 && width == 2;
    let is_above_decimals = is_above_two_columns && next.cell(0).has_fraction();
    row.cell(0).is_year() && (is_above_text || is_above_decimals)
}

/// Whether a single cell is too short to be the header of the rows below it.
fn is_above_wider_rows(below: &[Row], width: usize) -> bool {
    let is_too_short = match width {
        ..=1 => false,
        // Above two columns it could be R's short header, but row names have no fractions.
        2 => below.iter().any(|next| next.cell(0).has_fraction()),
        _ => true,
    };
    is_too_short && below.iter().take(ROWS_BELOW_A_TITLE).any(|next| next.extent() >= width)
}

/// Whether the next row that is about as wide as the table looks like its header.
fn is_above_a_header(below: &[Row], width: usize, ends_in_numbers: bool) -> bool {
    let next_full = below.iter().find(|row| row.extent() + 1 >= width && !is_comment(row));
    let Some(next) = next_full else { return false };
    let has_a_corner = next.text(0).is_empty() || announces_ids(next.text(0));
    has_a_corner || (ends_in_numbers && !next.has_number())
}
