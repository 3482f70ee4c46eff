//! Splitting lines into cells.

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use sch_base::{Result, invalid_data};

use crate::source::Text;
use crate::table::{Row, needs_apostrophe};

/// Lines of text, each of which ends with `\n`.
pub(super) trait Lines {
    /// Appends the next line to `row`, and returns whether there was one.
    fn append_line(&mut self, row: &mut String) -> Result<bool>;

    /// The number of the last line that was handed out.
    fn last_line(&self) -> u64;
}

impl Lines for Text {
    fn append_line(&mut self, row: &mut String) -> Result<bool> {
        Text::append_line(self, row)
    }

    fn last_line(&self) -> u64 {
        self.line
    }
}

/// Lines in memory, which are numbered from 1.
#[derive(Clone, Copy)]
pub(super) struct LinesInMemory<'a> {
    pub rest: &'a str,
    pub last_line: u64,
}

impl Lines for LinesInMemory<'_> {
    fn append_line(&mut self, row: &mut String) -> Result<bool> {
        let Some(end) = memchr::memchr(b'\n', self.rest.as_bytes()) else { return Ok(false) };
        let (line, rest) = self.rest.split_at(end + 1);
        row.push_str(line);
        self.rest = rest;
        self.last_line += 1;
        Ok(true)
    }

    fn last_line(&self) -> u64 {
        self.last_line
    }
}

pub(super) struct Splitter {
    pub separator: u8,
    /// The parser of cells in quotes. Other cells simply end at the separator.
    quotes: csv_core::Reader,
    line: String,
    unquoted: Vec<u8>,
    /// Room for the ends of a line's cells.
    ends: Vec<u32>,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        let quotes =
            ReaderBuilder::new().delimiter(separator).terminator(Terminator::Any(b'\n')).build();
        Self { separator, quotes, line: String::new(), unquoted: Vec::new(), ends: Vec::new() }
    }

    /// Appends the next line. R writes a quote inside a cell as `\"`, which becomes CSV's `""`.
    fn append_line(&mut self, lines: &mut dyn Lines) -> Result<bool> {
        let start = self.line.len();
        let found = lines.append_line(&mut self.line)?;
        if memchr::memchr(b'\\', &self.line.as_bytes()[start..]).is_some() {
            let line = self.line.split_off(start);
            self.append_with_doubled_quotes(&line);
        }
        Ok(found)
    }

    fn append_with_doubled_quotes(&mut self, line: &str) {
        let separator = char::from(self.separator);
        let ends_cell = |rest: &str| rest.starts_with(['\n', separator]);
        let mut rest = line;
        while let Some((before, after)) = rest.split_once("\\\"") {
            // In CSV itself, a backslash may come before a closing quote or a doubled one.
            let may_be_csv = match after.strip_prefix('"') {
                Some(after_doubled) => !ends_cell(after_doubled),
                None => ends_cell(after),
            };
            let is_escape = !may_be_csv || separator == ' ';
            self.line += before;
            self.line += if is_escape { "\"\"" } else { "\\\"" };
            rest = after;
        }
        self.line += rest;
    }

    /// Reads the cell in quotes at `start`, which may run over several lines. Returns its length in
    /// `unquoted`, and the position of the separator or line end after it. None if the quote is never closed.
    fn unquote(
        &mut self,
        mut start: usize,
        lines: &mut dyn Lines,
    ) -> Result<Option<(usize, usize)>> {
        let mut length = 0;
        self.quotes.reset();
        loop {
            self.unquoted.resize(self.unquoted.len().max(self.line.len()), 0);
            let input = &self.line.as_bytes()[start..];
            let (result, read, written) =
                self.quotes.read_field(input, &mut self.unquoted[length..]);
            start += read;
            length += written;
            if let ReadFieldResult::Field { .. } = result {
                return Ok(Some((length, start - 1)));
            }
            if !self.append_line(lines)? {
                return Ok(None);
            }
        }
    }

    /// Overwrites `row` with the next one, and returns whether there was one.
    pub fn read(&mut self, lines: &mut dyn Lines, row: &mut Row) -> Result<bool> {
        self.line.clear();
        row.clear();
        if !self.append_line(lines)? {
            return Ok(false);
        }
        let line = lines.last_line();
        let separator = self.separator;
        let mut start = 0;
        let unclosed =
            || invalid_data!("line {line}: a quote is opened but not closed").or("remove it");
        row.line = line;
        row.starts_quoted = self.line.trim_start_matches(' ').starts_with('"');
        if is_plain(&self.line, separator) {
            row.set(&self.line, ends_of_cells(&self.line, separator, &mut self.ends));
            return Ok(true);
        }
        while start < self.line.len() {
            let bytes = self.line.as_bytes();
            start += bytes[start..].iter().take_while(|byte| **byte == b' ').count();
            let (cell, end) = match bytes[start] {
                // A run of spaces is one separator, so spaces at the end of a line make no cell.
                b'\n' if separator == b' ' => break,
                b'"' => {
                    let (length, end) = self.unquote(start, lines)?.ok_or_else(unclosed)?;
                    (str::from_utf8(&self.unquoted[..length]).unwrap_or_default(), end)
                }
                _ => {
                    let length = cell_length(&bytes[start..], separator);
                    let end = length.map_or(bytes.len() - 1, |length| start + length);
                    (&self.line[start..end], end)
                }
            };
            // A writer's apostrophe, which keeps a spreadsheet from running the cell, is removed again.
            row.push(cell.strip_prefix('\'').filter(|rest| needs_apostrophe(rest)).unwrap_or(cell));
            start = end + 1;
        }
        // A stray quote swallows the rows below it, which would otherwise be lost in silence.
        let is_row = |line: &str| line.split(char::from(separator)).count() >= row.width().max(2);
        if lines.last_line() > line && row.texts().any(|cell| cell.lines().skip(1).any(is_row)) {
            return Err(unclosed());
        }
        Ok(true)
    }
}

/// Whether the cells of a line are just what stands between its separators: it has no quote, no
/// apostrophe and nothing to trim.
fn is_plain(line: &str, separator: u8) -> bool {
    let is_as_written = |byte: u8| byte.is_ascii_graphic() & (byte != b'"') & (byte != b'\'');
    let is_plain = |byte: u8| is_as_written(byte) | (byte == separator) | (byte == b'\n');
    // Without an early exit, this is a vector loop.
    separator != b' ' && line.bytes().fold(true, |so_far, byte| so_far & is_plain(byte))
}

/// The positions of the separators, and of the line's end. The loop has no branch, since the length
/// of a number cannot be predicted.
fn ends_of_cells<'a>(line: &str, separator: u8, ends: &'a mut Vec<u32>) -> &'a [u32] {
    ends.resize(ends.len().max(line.len()), 0);
    let mut cell = 0;
    for (position, byte) in (0..).zip(line.bytes()) {
        ends[cell] = position;
        cell += usize::from(byte == separator);
    }
    &ends[..=cell]
}

/// The position of the next separator. A vector search pays only beyond a short cell, such as a count.
#[inline]
fn cell_length(bytes: &[u8], separator: u8) -> Option<usize> {
    const SHORT_CELL: usize = 4;
    let (start, rest) = bytes.split_at(SHORT_CELL.min(bytes.len()));
    let in_start = start.iter().position(|byte| *byte == separator);
    in_start.or_else(|| Some(start.len() + memchr::memchr(separator, rest)?))
}
