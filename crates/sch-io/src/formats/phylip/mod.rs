//! PHYLIP's distance matrices, which mothur writes too: a count, and then a name and distances for each
//! object.

mod forms;

use forms::{Fault, Form, Line, cells, is_number};
use sch_base::{Context, Error, Result, invalid_data};

use crate::settings;
use crate::table::{Cells, Row};

const SEPARATORS: [char; 3] = ['\t', ',', ';'];
/// The lines of a title that may stand above the count.
const TITLE_LINES: usize = 3;
/// The rows below the count that are looked at, at least, to tell a matrix from a table.
const SAMPLE_ROWS: usize = 3;

/// Whether the text starts with the count of a PHYLIP matrix.
pub(super) fn is_announced(head: &str) -> bool {
    Opening::of(head).is_some()
}

/// The matrix as a table, with the names as its header and in its first column. Unless the format
/// `is_given`, a faulty matrix below a title is more likely to be something else, and gives `None`.
pub(super) fn read(text: &str, is_given: bool, cx: &Context) -> Result<Option<Cells>> {
    let uncounted = || invalid_data!("a PHYLIP matrix starts with the number of its objects");
    let opening = Opening::of(text).ok_or_else(uncounted)?;
    let (rows, form) = match opening.rows(text) {
        Err(_) if opening.title_lines > 0 && !is_given => return Ok(None),
        parsed => parsed?,
    };
    let header = Row::new(0, [""].into_iter().chain(rows.iter().map(|row| row.text(0))));
    let rows = [header].into_iter().chain(rows);
    Cells::new(Box::new((form.to_owned(), rows)), Some(b'\t'), cx).map(Some)
}

/// The start of a file that looks like PHYLIP's.
#[derive(Clone, Copy)]
struct Opening {
    title_lines: usize,
    count: usize,
    /// The separator that a spreadsheet has padded the count with.
    padding: Option<char>,
}

fn filled_lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    (1..).zip(text.lines()).filter(|(_, line)| {
        !line.trim_matches([' ', '\t', ',', ';']).is_empty() && !line.starts_with("# ")
    })
}

impl Opening {
    /// Nothing for a column of numbers, or for a table whose title is a number.
    fn of(head: &str) -> Option<Self> {
        let lines = filled_lines(head).map(|(_, line)| line);
        let lines = Vec::from_iter(lines.take(TITLE_LINES + 1 + SAMPLE_ROWS));
        let mut candidates = lines.iter().take(TITLE_LINES + 1).enumerate();
        let opening = candidates.find_map(|(position, line)| Self::of_count(line, position))?;
        let title = &lines[..opening.title_lines];
        let rows = &lines[opening.title_lines + 1..];
        let has_title_alone = title.iter().all(|line| opening.is_title(line));
        let has_distances = rows.iter().any(|line| cells(line, opening.padding).nth(1).is_some());
        (has_title_alone && has_distances && !starts_with_header(rows)).then_some(opening)
    }

    /// Nothing unless the line holds a count of several objects, and nothing else.
    fn of_count(line: &str, title_lines: usize) -> Option<Self> {
        let line = line.trim();
        let digits = line.trim_end_matches([',', ';']);
        let count = digits.parse().ok().filter(|count| *count > 1)?;
        Some(Self { title_lines, count, padding: line[digits.len()..].chars().next() })
    }

    /// Whether a line has only one cell.
    fn is_title(self, line: &str) -> bool {
        let words = line.trim_end().trim_end_matches(SEPARATORS);
        !words.contains('\t') && self.padding.is_none_or(|mark| !words.contains(mark))
    }

    /// The rows, and the name of their form.
    fn rows(self, text: &str) -> Result<(Vec<Row>, &'static str)> {
        let lines: Vec<Line<'_>> = filled_lines(text).skip(self.title_lines + 1).collect();
        let has_tabs = lines.iter().any(|(_, line)| line.trim().contains('\t'));
        let separator = self.padding.or(has_tabs.then_some('\t'));
        let forms = |count| Form::all(count, separator);
        let reach = |fault: &Fault| (fault.line, fault.fits_first_row);
        let mut furthest = Fault::default();
        for form in forms(self.count) {
            match form.rows(&lines) {
                Ok(rows) if lacks_names(&rows) => {
                    return Err(invalid_data!(
                        "the rows of the PHYLIP matrix start with distances; put a name in front of each"
                    ));
                }
                Ok(rows) => return Ok((rows, form.name())),
                Err(fault) if reach(&fault) > reach(&furthest) => furthest = fault,
                Err(_) => {}
            }
        }
        if forms(lines.len()).any(|form| form.rows(&lines).is_ok()) {
            return Err(invalid_data!(
                "the PHYLIP matrix announces {} objects, but has {}; correct the count",
                self.count,
                lines.len()
            ));
        }
        Err(self.error_for(furthest, &lines))
    }

    fn error_for(self, Fault { line, cause, .. }: Fault, lines: &[Line<'_>]) -> Error {
        let counts_again =
            lines.iter().skip(self.count).any(|(_, text)| text.trim().parse() == Ok(self.count));
        let suggestion = match lines.iter().position(|(number, _)| *number == line) {
            _ if counts_again => "keep one matrix in a file",
            None => "add the missing rows, even if they have only a name",
            Some(0) => {
                "remove that line if it is a title, or put a tab after each name if names have spaces"
            }
            Some(_) => "correct the row, or put a tab after each name if names have spaces",
        };
        invalid_data!(
            "line {line}: {cause}; the first line announces a PHYLIP matrix of {} objects, so {suggestion}",
            self.count
        )
        .or(settings::FORMAT.to("table").then("if it is a table"))
    }
}

/// Whether the first row holds several names and no number.
fn starts_with_header(rows: &[&str]) -> bool {
    let Some(first) = rows.first() else { return false };
    let names = first.split(SEPARATORS).filter(|name| !name.trim().is_empty()).count();
    // The first row of a lower triangle is a name alone, which may have a space in it.
    let words = |line: &str| cells(line, None).count();
    let names_columns_of_words =
        words(first) > 2 && rows.iter().all(|row| words(row) == words(first));
    let has_number = first.split(['\t', ',', ';', ' ']).any(is_number);
    !has_number && (names > 1 || names_columns_of_words)
}

/// Without names, a triangle with its diagonal passes for one without, whose names are its first column.
fn lacks_names(rows: &[Row]) -> bool {
    let is_zero = |row: &Row, column: usize| row.cell(column).number() == Some(0.0);
    rows[0].extent() == 2 && rows.iter().enumerate().all(|(k, row)| is_zero(row, k))
}
