//! Delimited text: RFC 4180 with any separator, and the output of R's `write.table`.

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use sch_base::{Context, Result, invalid_data};

use crate::source::Text;
use crate::table::{Cell, Cells, Row, RowReader, needs_apostrophe};

/// The separators, from the rarest inside a cell to the commonest.
const SEPARATORS: [(u8, &str); 5] =
    [(b'\t', "tab"), (b';', "semicolon"), (b',', "comma"), (b'|', "bar"), (b' ', "space")];

pub(super) fn read(mut text: Text, separator: Option<u8>, cx: &Context) -> Result<Cells> {
    let separator = separator.map_or_else(|| text.head().map(separator_of), Ok)?;
    let quotes =
        ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build();
    let reader = Delimited { text, separator, quotes, line: String::new(), unquoted: Vec::new() };
    Cells::new(Box::new(reader), Some(separator), cx)
}

/// The separator that splits every line or, failing that, the first that splits most of them.
fn separator_of(head: &str) -> u8 {
    let lines = head.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let lines: Vec<&str> = lines.take(200).collect();
    let last = lines.last().copied().unwrap_or_default();
    let last_cells =
        |separator: u8| last.split(char::from(separator)).map(|cell| Cell::of(cell.trim()));
    let holds_two_numbers =
        |cell: &str| cell.split_whitespace().filter(|part| Cell::of(part).is_number()).count() > 1;
    // Split at its commas, `1,5 2,5` would have the cell `5 2`.
    if !last.contains(['\t', ';', '|'])
        && last.split(',').any(holds_two_numbers)
        && last_cells(b' ').filter(|cell| matches!(cell, Cell::CommaNumber(_))).count() > 1
    {
        return b' ';
    }
    let lines_split_by = |separator: u8| {
        let splits = |line: &&&str| {
            let line = if separator == b' ' { line.trim() } else { line };
            line.split('"').step_by(2).any(|unquoted| unquoted.contains(char::from(separator)))
        };
        lines.iter().filter(splits).count()
    };
    let usual = SEPARATORS.iter().map(|(separator, _)| *separator);
    let usual: Vec<u8> =
        usual.filter(|&separator| 2 * lines_split_by(separator) > lines.len()).collect();
    let first = usual.first().copied().unwrap_or(b',');
    let in_every_line = usual
        .into_iter()
        .find(|&separator| separator != b' ' && lines_split_by(separator) == lines.len());
    // Commas in every line may be decimal marks, if another separator already yields numbers.
    in_every_line
        .filter(|&separator| separator != b',' || !last_cells(first).any(Cell::is_number))
        .unwrap_or(first)
}

struct Delimited {
    text: Text,
    separator: u8,
    /// The parser of cells in quotes. Other cells simply end at the separator.
    quotes: csv_core::Reader,
    line: String,
    unquoted: Vec<u8>,
}

impl Delimited {
    /// Appends the next line. R writes a quote inside a cell as `\"`, which becomes CSV's `""`.
    fn append_line(&mut self) -> Result<bool> {
        let start = self.line.len();
        let found = self.text.append_line(&mut self.line)?;
        if self.line[start..].contains('\\') {
            let line = self.line.split_off(start);
            let separator = char::from(self.separator);
            let ends_cell = |rest: &str| rest.starts_with(['\n', separator]);
            let mut rest = line.as_str();
            while let Some((before, after)) = rest.split_once("\\\"") {
                // In CSV itself, a backslash may come before a closing quote or a doubled one.
                let is_plain =
                    after.strip_prefix('"').map_or(ends_cell(after), |next| !ends_cell(next));
                self.line
                    .extend([before, if is_plain && separator != ' ' { "\\\"" } else { "\"\"" }]);
                rest = after;
            }
            self.line += rest;
        }
        Ok(found)
    }

    /// Reads the cell in quotes at `start`, which may run over several lines. Returns its length in
    /// `unquoted`, and the position of the separator or line end after it.
    fn unquote(&mut self, mut start: usize) -> Result<Option<(usize, usize)>> {
        let mut length = 0;
        self.quotes.reset();
        loop {
            self.unquoted.resize(self.unquoted.len().max(self.line.len()), 0);
            let input = &self.line.as_bytes()[start..];
            let (result, read, written) =
                self.quotes.read_field(input, &mut self.unquoted[length..]);
            start += read;
            length += written;
            match result {
                ReadFieldResult::Field { .. } => return Ok(Some((length, start - 1))),
                _ if self.append_line()? => {}
                _ => return Ok(None),
            }
        }
    }
}

impl RowReader for Delimited {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        self.line.clear();
        row.clear();
        if !self.append_line()? {
            return Ok(false);
        }
        let line = self.text.line;
        let separator = self.separator;
        let mut start = 0;
        let unclosed =
            || invalid_data!("line {line}: a quote is opened but not closed").or("remove it");
        row.line = line;
        row.starts_quoted = self.line.trim_start_matches(' ').starts_with('"');
        while start < self.line.len() {
            let bytes = self.line.as_bytes();
            start += bytes[start..].iter().take_while(|byte| **byte == b' ').count();
            let (cell, end) = match bytes[start] {
                // A run of spaces is one separator, so spaces at the end of a line make no cell.
                b'\n' if separator == b' ' => break,
                b'"' => {
                    let (length, end) = self.unquote(start)?.ok_or_else(unclosed)?;
                    (str::from_utf8(&self.unquoted[..length]).unwrap_or_default(), end)
                }
                _ => {
                    let length = bytes[start..].iter().position(|byte| *byte == separator);
                    let end = length.map_or(bytes.len() - 1, |length| start + length);
                    (&self.line[start..end], end)
                }
            };
            row.push(cell.strip_prefix('\'').filter(|rest| needs_apostrophe(rest)).unwrap_or(cell));
            start = end + 1;
        }
        // A stray quote swallows the rows below it, which would otherwise be lost in silence.
        let is_row = |line: &str| line.split(char::from(separator)).count() >= row.width().max(2);
        if self.text.line > line && row.texts().any(|cell| cell.lines().skip(1).any(is_row)) {
            return Err(unclosed());
        }
        Ok(true)
    }

    fn dialect(&self) -> Vec<String> {
        let name = SEPARATORS.iter().filter(|(separator, _)| *separator == self.separator);
        name.map(|(_, name)| format!("{name}-separated")).chain(self.text.peculiarities()).collect()
    }

    fn progress(&self) -> (u64, u64) {
        self.text.progress
    }
}
