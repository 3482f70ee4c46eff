//! PHYLIP's distance matrices, which mothur writes too: a count, and then a name and distances for each
//! object. They are rewritten as a table with a header, so that the rules for matrices apply.

use sch_core::{Result, invalid_data};

use crate::cell::Cell;

/// The characters of a name in the strict form, which may have spaces in it and none after it.
const NAME_WIDTH: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Square,
    Lower,
    LowerWithDiagonal,
}

fn filled_lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines()).filter(|(_, line)| {
        !line.trim_matches([' ', '\t', ',', ';']).is_empty() && !line.starts_with("# ")
    })
}

/// The count, and the separator that a spreadsheet has padded its line with.
fn count(text: &str) -> Option<(usize, Option<char>)> {
    let first = filled_lines(text).next()?.1.trim();
    let digits = first.trim_end_matches([',', ';']);
    Some((digits.parse().ok().filter(|count| *count > 1)?, first[digits.len()..].chars().next()))
}

/// Whether these first lines are those of such a file, and not of a column of numbers.
pub(crate) fn is_phylip(head: &str) -> bool {
    count(head).is_some_and(|(_, separator)| {
        let has_several = |(_, line): (usize, &str)| {
            line.split(|c: char| c.is_whitespace() || Some(c) == separator)
                .filter(|cell| !cell.is_empty())
                .nth(1)
                .is_some()
        };
        filled_lines(head).take(4).any(has_several)
    })
}

/// The matrix as tab-separated text, and its form in words.
pub(crate) fn as_table(text: &str) -> Result<(Vec<u8>, &'static str)> {
    let (count, separator) = count(text).unwrap_or_default();
    let mut furthest = (0, String::new());
    let may_be_strict = separator.is_none() && !text.contains('\t');
    for (strict, shape) in
        [false].into_iter().chain(may_be_strict.then_some(true)).flat_map(|strict| {
            [Shape::Square, Shape::Lower, Shape::LowerWithDiagonal].map(|shape| (strict, shape))
        })
    {
        match (Parser { count, separator, strict, shape }).rows(text) {
            Ok(rows) => {
                return Ok((
                    write(&rows, shape),
                    if shape == Shape::Square {
                        "PHYLIP, square"
                    } else {
                        "PHYLIP, lower triangle"
                    },
                ));
            }
            Err(fault) if fault.0 > furthest.0 => furthest = fault,
            Err(_) => {}
        }
    }
    Err(invalid_data!(
        "line {}: {}; the first line announces a square or lower PHYLIP matrix of {count} objects, so remove it if it is a title",
        furthest.0,
        furthest.1
    ))
}

struct Parser {
    count: usize,
    separator: Option<char>,
    strict: bool,
    shape: Shape,
}

/// A name, and its distances with tabs before them.
type Row<'a> = (&'a str, String);

impl Parser {
    /// A fault comes with its line.
    fn rows<'a>(&self, text: &'a str) -> Result<Vec<Row<'a>>, (usize, String)> {
        let (mut lines, mut rows, mut last) = (filled_lines(text).skip(1), Vec::new(), 1);
        for row in 0..self.count {
            let (number, line) = lines
                .next()
                .ok_or_else(|| (last + 1, format!("the file ends after {row} objects")))?;
            let wanted = match self.shape {
                Shape::Square => self.count,
                Shape::Lower => row,
                Shape::LowerWithDiagonal => row + 1,
            };
            let (name, mut rest) = self.split_name(line);
            let (mut cells, mut found, mut is_zero) = (String::new(), 0, false);
            last = number;
            loop {
                for cell in rest
                    .split(|c: char| c.is_whitespace() || Some(c) == self.separator)
                    .filter(|cell| !cell.is_empty())
                {
                    match Cell::of(cell.as_bytes()) {
                        Cell::Text if found < wanted && last > number => {
                            return Err((
                                number,
                                format!("{name:?} has {found} distances, not {wanted}"),
                            ));
                        }
                        Cell::Text => return Err((last, format!("{cell:?} is no distance"))),
                        value => {
                            is_zero = matches!(value, Cell::Number(0.0) | Cell::CommaNumber(0.0))
                        }
                    }
                    cells.extend(["\t", cell]);
                    found += 1;
                }
                // A long row may run on over the next lines.
                let Some(next) = (found < wanted).then(|| lines.next()).flatten() else { break };
                (last, rest) = next;
            }
            if found != wanted || self.shape == Shape::LowerWithDiagonal && !is_zero {
                return Err((
                    number,
                    format!(
                        "{name:?} has {found} distances, not {}",
                        if found == wanted { row } else { wanted }
                    ),
                ));
            }
            rows.push((name, cells));
        }
        lines
            .next()
            .map_or(Ok(rows), |(number, _)| Err((number, "there are more objects".to_owned())))
    }

    fn split_name<'a>(&self, line: &'a str) -> (&'a str, &'a str) {
        let separator = self.separator.or(line.trim().contains('\t').then_some('\t'));
        let (name, rest) = match separator {
            _ if self.strict => line.split_at(
                line.char_indices().nth(NAME_WIDTH).map_or(line.len(), |(place, _)| place),
            ),
            Some(separator) => line.trim_start().split_once(separator).unwrap_or((line, "")),
            None => line.trim_start().split_once(char::is_whitespace).unwrap_or((line, "")),
        };
        (name.trim(), rest)
    }
}

fn write(rows: &[Row<'_>], shape: Shape) -> Vec<u8> {
    let quoted = |name: &str| format!("\"{}\"", name.trim_matches('"').replace('"', "\"\""));
    let mut table: String = rows.iter().map(|(name, _)| format!("\t{}", quoted(name))).collect();
    for (name, cells) in rows {
        table.extend(["\n", &quoted(name), cells, if shape == Shape::Lower { "\t0" } else { "" }]);
    }
    (table + "\n").into_bytes()
}
