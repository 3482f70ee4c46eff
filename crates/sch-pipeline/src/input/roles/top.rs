//! The rows above the data: titles, comments and the header.

use std::collections::HashSet;

use sch_base::Result;
use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_io::table::{Cell, Cells, Row, first_repeat};

use super::comments::{has_hashed_id, is_comment, skipped_row};
use super::header::{self, Sign};
use super::words::{announces_ids, names_the_rows, suggests_a_role};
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
    pub fn of(
        cells: &Cells,
        reading: &Reading,
        purpose: &Purpose<'_>,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        let rows = cells.head();
        if purpose.is_fixed {
            return Ok(Self { header: rows.first().cloned(), start: 1, ..Self::default() });
        }
        let (skipped, width) = preamble(rows);
        let mut top = Self { skipped, header: None, start: skipped, transposed: reading.transpose };
        let Some((first, below)) = rows[skipped..].split_first() else { return Ok(top) };
        let (sign, known) = (header::sign(first, below, purpose.is_ragged), &purpose.known_ids);
        let may_turn = reading.transpose
            || names_other_things(below, known) && !reading.gathers_rows() && reading.ids.is_none();

        // A comment as wide as the table, just above it, is its header, unless it has one of its own.
        let above = rows[..skipped].last().filter(|row| is_comment(row));
        let above = above
            .map(|row| without_hash(row, cells.separator))
            .filter(|row| width > 1 && row.extent() == width);
        let has_own =
            sign.is_some_and(|sign| sign != Sign::AllText) || names_the_rows(first.text(0));
        // Between spaces any remark has cells. Its words must not make ids or labels of decimals.
        let role_words = above
            .iter()
            .filter(|_| cells.separator == Some(b' '))
            .flat_map(|row| row.texts().enumerate());
        let roles: Vec<usize> =
            role_words.filter(|(_, word)| suggests_a_role(word)).map(|(k, _)| k).collect();
        let is_prose =
            roles.iter().any(|&k| rows[skipped..].iter().any(|row| row.cell(k).has_fraction()));
        if reading.header != Some(false) && !has_own && !is_prose && above.is_some() {
            notices.extend(
                above
                    .iter()
                    .filter(|_| {
                        reading.header.is_none() && roles.iter().any(|&k| first.cell(k).is_number())
                    })
                    .map(|row| {
                        Notice::warning(format!(
                            "the comment on line {} is taken for the header",
                            row.line
                        ))
                        .or(Setting::Header.to("yes").then("if it is one"))
                        .or(Setting::Header.to("no").after("").then("if not"))
                    }),
            );
            (top.skipped, top.header) = (skipped - 1, above);
        } else {
            notices.extend(above.filter(Row::has_number).map(|row| skipped_row(row.line)));
            let is_header = match (reading.header, sign) {
                (Some(answer), _) => answer,
                _ if may_turn && holds_ids(first, known) => true,
                (_, Some(Sign::TextAboveNumbers | Sign::Corner)) => {
                    notices.extend(header::mistyped(first, below));
                    true
                }
                (_, Some(_)) => true,
                (_, None) => header::has_numbers_as_names(
                    first,
                    below,
                    (purpose.is_ragged, reading.transpose),
                    notices,
                )?,
            };
            let corner = (sign == Some(Sign::Short)).then_some("");
            top.header =
                is_header.then(|| Row::new(first.line, corner.into_iter().chain(first.texts())));
            top.start += usize::from(is_header);
        }
        if !top.transposed
            && may_turn
            && top.header.as_ref().is_some_and(|row| holds_ids(row, known))
        {
            let cause =
                "the ids of the metadata head the columns, so those are taken for the objects";
            notices.push(Notice::warning(cause).or(Setting::Transpose.to("").then("to say so")));
            top.transposed = true;
        }
        Ok(top)
    }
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
    let met = names().filter(|name| known.contains(*name)).count();
    met > 1 && 2 * met > names().count() && first_repeat(names()).is_none()
}

/// Whether these rows start with distinct names, none of which is an id of the metadata.
fn names_other_things(rows: &[Row], known: &HashSet<String>) -> bool {
    rows.iter().all(|row| row.cell(0) == Cell::Text && !known.contains(row.text(0)))
        && first_repeat(rows.iter().map(|row| row.text(0))).is_none()
}

/// A comment's cells. Between spaces, the `#` is a cell of its own.
fn without_hash(row: &Row, separator: Option<u8>) -> Row {
    let first = row.text(0).trim_start_matches('#');
    let first = Some(first).filter(|rest| !rest.is_empty() || separator != Some(b' '));
    Row::new(row.line, first.into_iter().chain(row.texts().skip(1)))
}

/// A title is a lone text or year above wider rows, or any short line of text above a header.
fn is_title(rows: &[Row], position: usize, width: usize) -> bool {
    let (row, below) = (&rows[position], &rows[position + 1..]);
    let mut filled = row.texts().filter(|text| !text.is_empty());
    let (is_text, is_alone) =
        (filled.next().map(Cell::of) == Some(Cell::Text), filled.next().is_none());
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
