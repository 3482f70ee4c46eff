//! PHYLIP's distance matrices, which mothur writes too: a count, and then a name and distances for each
//! object.

mod forms;

use forms::{Fault, Form, Line, cells, is_number};
use sch_base::way_out::Setting;
use sch_base::{Context, Result, invalid_data};

use crate::table::{Cells, Row};

const SEPARATORS: [char; 3] = ['\t', ',', ';'];
/// The lines of a title that may stand above the count.
const TITLE_LINES: usize = 3;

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
        let lines: Vec<&str> =
            filled_lines(head).map(|(_, line)| line).take(TITLE_LINES + 4).collect();
        let opening = |(title_lines, line): (usize, &&str)| {
            let digits = line.trim().trim_end_matches([',', ';']);
            let count = digits.parse().ok().filter(|count| *count > 1)?;
            Some(Self { title_lines, count, padding: line.trim()[digits.len()..].chars().next() })
        };
        let opening = lines.iter().enumerate().take(TITLE_LINES + 1).find_map(opening)?;
        let (title, rows) = (&lines[..opening.title_lines], &lines[opening.title_lines + 1..]);
        let is_title = |line: &&str| {
            let words = line.trim_end().trim_end_matches(SEPARATORS);
            !words.contains('\t') && opening.padding.is_none_or(|mark| !words.contains(mark))
        };
        let is_header = |line: &&str| {
            let names = || line.split(SEPARATORS).filter(|name| !name.trim().is_empty());
            // A first row of a lower triangle is a name alone, which may have a space in it.
            let words = |line: &str| cells(line, None).count();
            let heads_words = words(line) > 2 && rows.iter().all(|row| words(row) == words(line));
            !line.split(['\t', ',', ';', ' ']).any(is_number)
                && (names().count() > 1 || heads_words)
        };
        let has_several = |line: &&str| cells(line, opening.padding).nth(1).is_some();
        (title.iter().all(is_title) && !is_header(rows.first()?) && rows.iter().any(has_several))
            .then_some(opening)
    }

    /// The rows, and the name of their form.
    fn rows(self, text: &str) -> Result<(Vec<Row>, &'static str)> {
        let lines: Vec<Line<'_>> = filled_lines(text).skip(self.title_lines + 1).collect();
        let has_tabs = lines.iter().any(|(_, line)| line.trim().contains('\t'));
        let forms = |count| Form::all(count, self.padding.or(has_tabs.then_some('\t')));
        let (mut furthest, reach) =
            (Fault::default(), |own: &Fault| (own.line, own.fits_first_row));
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
        let Fault { line, cause, .. } = furthest;
        let counts_again =
            lines.iter().skip(self.count).any(|(_, text)| text.trim().parse() == Ok(self.count));
        let way_out = match lines.iter().position(|(number, _)| *number == line) {
            _ if counts_again => "keep one matrix in a file",
            None => "add the missing rows, even if they have only a name",
            Some(0) => {
                "remove that line if it is a title, or put a tab after each name if names have spaces"
            }
            Some(_) => "correct the row, or put a tab after each name if names have spaces",
        };
        Err(invalid_data!(
            "line {line}: {cause}; the first line announces a PHYLIP matrix of {} objects, so {way_out}",
            self.count
        )
        .or(Setting::Format.to("table").then("if it is a table")))
    }
}

/// Without names, a triangle with its diagonal passes for one without, whose names are its first column.
fn lacks_names(rows: &[Row]) -> bool {
    let is_zero = |row: &Row, column: usize| row.cell(column).number() == Some(0.0);
    rows[0].extent() == 2 && rows.iter().enumerate().all(|(k, row)| is_zero(row, k))
}
