//! PHYLIP's distance matrices, which mothur writes too: a count, and then a name and distances for each
//! object. They are rewritten as a table with a header, so that the rules for matrices apply.

mod forms;

use forms::{Fault, Form, Row};
use sch_base::{Result, invalid_data};

use crate::cell::Cell;
use crate::words::{is_corner_word, is_id_word};

const SEPARATORS: [char; 3] = ['\t', ',', ';'];
/// The lines of a title that may stand above the count.
const TITLE_LINES: usize = 3;

/// The number and the text of a line.
type Line<'a> = (usize, &'a str);

/// The start of a file that looks like PHYLIP's.
#[derive(Clone, Copy)]
pub(crate) struct Opening {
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

fn cells(line: &str, separator: Option<char>) -> impl Iterator<Item = &str> {
    line.split(move |c: char| c.is_whitespace() || Some(c) == separator)
        .filter(|cell| !cell.is_empty())
}

fn is_number(cell: &str) -> bool {
    Cell::of(cell.trim().as_bytes()).is_number()
}

impl Opening {
    /// Nothing for a column of numbers, or for a table whose title is a number.
    pub fn of(head: &str) -> Option<Self> {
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
            let first = line.split(['\t', ',', ';', ' ']).next().unwrap_or_default();
            let first = first.trim_matches('"').as_bytes();
            let announced = is_id_word(first) || is_corner_word(first);
            !line.split(['\t', ',', ';', ' ']).any(is_number)
                && (names().count() > 1 || announced && cells(line, None).count() > 2)
        };
        let has_several = |line: &&str| cells(line, opening.padding).nth(1).is_some();
        (title.iter().all(is_title) && !is_header(rows.first()?) && rows.iter().any(has_several))
            .then_some(opening)
    }

    /// Whether a fault is more likely to mean that the file is something else.
    pub fn is_doubtful(self) -> bool {
        self.title_lines > 0
    }

    /// The matrix as tab-separated text, and its form in words.
    pub fn as_table(self, text: &str) -> Result<(Vec<u8>, &'static str)> {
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
                Ok(rows) => return Ok((write(&rows, form), form.name())),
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
        ))
    }
}

/// Without names, a triangle with its diagonal passes for one without, whose names are its first column.
fn lacks_names(rows: &[Row<'_>]) -> bool {
    let is_zero = |cell: &str| Cell::of(cell.as_bytes()).number() == Some(0.0);
    let ends_in_zero =
        |(_, distances): &Row<'_>| distances.rsplit('\t').next().is_some_and(is_zero);
    let (first, distances) = &rows[0];
    is_zero(first) && distances.is_empty() && rows[1..].iter().all(ends_in_zero)
}

fn write(rows: &[Row<'_>], form: Form) -> Vec<u8> {
    let quoted = |name: &str| format!("\"{}\"", name.trim_matches('"').replace('"', "\"\""));
    let mut table: String = rows.iter().map(|(name, _)| format!("\t{}", quoted(name))).collect();
    for (row, (name, distances)) in rows.iter().enumerate() {
        let columns = form.columns(row);
        let zero = |is_beside: bool| if is_beside { "\t0" } else { "" };
        let gaps = "\t".repeat(columns.start.min(row));
        let (before, after) = (zero(columns.start > row), zero(columns.end == row));
        table.extend(["\n", &quoted(name), &gaps, before, distances, after]);
    }
    (table + "\n").into_bytes()
}
