//! The ways in which the rows of a PHYLIP matrix can be written. A file does not say which it takes.

use std::collections::HashSet;
use std::ops::Range;

use sch_base::text::counted;

use crate::table::{Cell, Row};

/// The characters of a name in the strict form, which may have spaces in it and none after it.
const NAME_WIDTH: usize = 10;

/// Which part of the matrix is written.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Square,
    Lower { diagonal: bool },
    Upper { diagonal: bool },
}

/// Where a name ends.
#[derive(Clone, Copy, PartialEq)]
enum Naming {
    AtSeparator(char),
    AtSpace,
    /// Before as many words as the row has distances.
    BeforeDistances,
    /// After [`NAME_WIDTH`] characters.
    Strict,
}

/// One way to read the rows of a matrix of `count` objects.
#[derive(Clone, Copy)]
pub(super) struct Form {
    count: usize,
    separator: Option<char>,
    extent: Extent,
    naming: Naming,
}

/// The number and the text of a line.
pub(super) type Line<'a> = (usize, &'a str);

pub(super) fn cells(line: &str, separator: Option<char>) -> impl Iterator<Item = &str> {
    line.split(move |c: char| c.is_whitespace() || Some(c) == separator)
        .filter(|cell| !cell.is_empty())
}

pub(super) fn is_number(cell: &str) -> bool {
    Cell::of(cell.trim()).is_number()
}

/// Why a form does not fit. The form that read furthest most likely has the true fault.
#[derive(Default)]
pub(super) struct Fault {
    pub line: usize,
    pub fits_first_row: bool,
    pub cause: String,
}

fn fault(line: usize, cause: String) -> Fault {
    Fault { line, fits_first_row: false, cause }
}

impl Form {
    /// Forms with more numbers come first, so that a distance is never taken for part of a name.
    pub fn all(count: usize, separator: Option<char>) -> impl Iterator<Item = Self> {
        let namings = match separator {
            Some('\t') => vec![Naming::AtSeparator('\t'), Naming::AtSpace],
            Some(mark) => vec![Naming::AtSeparator(mark)],
            None => vec![Naming::AtSpace, Naming::BeforeDistances, Naming::Strict],
        };
        let extents = [
            Extent::Square,
            Extent::Lower { diagonal: true },
            Extent::Upper { diagonal: true },
            Extent::Lower { diagonal: false },
            Extent::Upper { diagonal: false },
        ];
        let mut forms = Vec::new();
        for extent in extents {
            for &naming in &namings {
                forms.push(Self { count, separator, extent, naming });
            }
        }
        forms.into_iter()
    }

    pub fn name(self) -> &'static str {
        match self.extent {
            Extent::Square => "PHYLIP, square",
            Extent::Lower { .. } => "PHYLIP, lower triangle",
            Extent::Upper { .. } => "PHYLIP, upper triangle",
        }
    }

    /// The columns that a row gives.
    fn columns(self, row: usize) -> Range<usize> {
        match self.extent {
            Extent::Square => 0..self.count,
            Extent::Lower { diagonal } => 0..row + usize::from(diagonal),
            Extent::Upper { diagonal } => row + usize::from(!diagonal)..self.count,
        }
    }

    /// The rows of the matrix as a table: a name, and a cell for each column.
    pub fn rows(self, lines: &[Line<'_>]) -> Result<Vec<Row>, Fault> {
        let last_line = lines.last().map_or(1, |(number, _)| *number);
        let mut lines = lines.iter().copied();
        let mut rows = Vec::new();
        for row in 0..self.count {
            let ended = || fault(last_line + 1, format!("the file ends after {row} objects"));
            let first = lines.next().ok_or_else(ended);
            match first.and_then(|first| self.row(row, first, &mut lines)) {
                Ok(found) => rows.push(found),
                // These namings fit the start of almost any file, so their faults say little.
                Err(_) if self.naming == Naming::BeforeDistances => return Err(Fault::default()),
                Err(_) if self.naming == Naming::Strict && row < 2 => return Err(Fault::default()),
                Err(fault) => return Err(fault),
            }
        }
        if self.naming == Naming::BeforeDistances && !are_whole_names(&rows) {
            return Err(Fault::default());
        }
        match lines.next() {
            Some((number, _)) => Err(fault(number, "there are more objects".into())),
            None => Ok(rows),
        }
    }

    /// Reads the row that starts on this line, and takes from `lines` any that it runs on over.
    fn row<'a>(
        self,
        row: usize,
        (number, line): Line<'a>,
        lines: &mut impl Iterator<Item = Line<'a>>,
    ) -> Result<Row, Fault> {
        let columns = self.columns(row);
        let (name, rest) = self.split_name(line, columns.len()).ok_or_else(Fault::default)?;
        let miscount = |found: usize| {
            let found = counted(found, "distance", "distances");
            fault(number, format!("{name:?} has {found}, not {}", columns.len()))
        };
        if self.has_gap(rest) {
            return Err(fault(number, format!("{name:?} has a gap among its distances")));
        }
        let mut distances = Vec::new();
        let mut part = Some((number, rest));
        while let Some((number_of_part, text)) = part {
            for cell in cells(text, self.separator) {
                match Cell::of(cell) {
                    Cell::Text if number_of_part > number => return Err(miscount(distances.len())),
                    Cell::Text => return Err(fault(number, format!("{cell:?} is no distance"))),
                    _ => distances.push(cell),
                }
            }
            // A long row may run on over the next lines.
            part = if distances.len() < columns.len() { lines.next() } else { None };
        }
        if distances.len() != columns.len() {
            return Err(miscount(distances.len()));
        }
        // Only its zeros tell a triangle with a diagonal from one whose names end in numbers.
        if self.extent != Extent::Square && columns.contains(&row) {
            let diagonal = distances[row - columns.start];
            if !matches!(Cell::of(diagonal), Cell::Number(0.0) | Cell::CommaNumber(0.0)) {
                let cause = format!("{name:?} is {diagonal} from itself, not 0");
                return Err(Fault { fits_first_row: row == 0, ..fault(number, cause) });
            }
        }
        let unwritten = |column: usize| if column == row { "0" } else { "" };
        let before = (0..columns.start).map(unwritten);
        let after = (columns.end..=row).map(unwritten);
        let cells =
            [name.trim_matches('"')].into_iter().chain(before).chain(distances).chain(after);
        Ok(Row::new(number as u64, cells))
    }

    /// Whether a cell is empty before the last distance. Only an upper triangle starts with empty cells.
    fn has_gap(self, distances: &str) -> bool {
        let Some(mark @ (',' | ';')) = self.separator else { return false };
        let cells = distances.trim_end_matches([mark, ' ']).split(mark);
        !matches!(self.extent, Extent::Upper { .. }) && cells.rev().skip(1).any(str::is_empty)
    }

    /// The name at the start of a line, and the rest of it.
    fn split_name(self, line: &str, distances: usize) -> Option<(&str, &str)> {
        let (name, rest) = match self.naming {
            Naming::AtSeparator(mark) => line.trim_start().split_once(mark).unwrap_or((line, "")),
            Naming::AtSpace => {
                line.trim_start().split_once(char::is_whitespace).unwrap_or((line, ""))
            }
            Naming::BeforeDistances => {
                let mut name = line.trim_end();
                for _ in 0..distances {
                    let (before_last_word, _) = name.rsplit_once(char::is_whitespace)?;
                    name = before_last_word.trim_end();
                }
                line.split_at(name.len())
            }
            Naming::Strict => {
                let cut = line.char_indices().nth(NAME_WIDTH).map_or(line.len(), |(cut, _)| cut);
                let (name, rest) = line.split_at(cut);
                if ends_in_a_distance(name, rest) {
                    return None;
                }
                (name, rest)
            }
        };
        Some((name.trim(), rest))
    }
}

/// Whether the last of several words is a decimal, or a number that runs on into `rest`.
fn ends_in_a_distance(name: &str, rest: &str) -> bool {
    let Some((_, last_word)) = name.trim().rsplit_once(char::is_whitespace) else { return false };
    let is_filled = |c: char| !c.is_whitespace();
    let runs_on = name.ends_with(is_filled) && rest.starts_with(is_filled);
    is_number(last_word) && (runs_on || last_word.contains(['.', ',']))
}

/// Names may end in a number only if they all do and need it, as `Strain 1` and `Strain 2` do.
/// Otherwise it could be a spare distance.
fn are_whole_names(rows: &[Row]) -> bool {
    fn stem(name: &str) -> Option<&str> {
        let (stem, last) = name.rsplit_once(char::is_whitespace)?;
        is_number(last).then_some(stem.trim_end())
    }
    let stems: Vec<&str> = rows.iter().filter_map(|row| stem(row.text(0))).collect();
    let need_their_numbers = stems.iter().collect::<HashSet<_>>().len() < stems.len();
    let ends_in_two_numbers = stems.iter().any(|name| stem(name).is_some());
    let are_numbered = need_their_numbers && stems.len() == rows.len() && !ends_in_two_numbers;
    rows.iter().all(|row| !row.text(0).is_empty()) && (stems.is_empty() || are_numbered)
}
