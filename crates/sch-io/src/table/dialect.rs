//! Guessing how a table is laid out from its first lines.

use std::io::Read;

use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};
use sch_base::resources::budget::reserve;
use sch_base::text::counted;
use sch_base::{Context, Result, invalid_data};

use super::TableOptions;
use super::header::{self, Row, extent, has_number};
use crate::Expected;
use crate::cell::{Cell, trim};
use crate::stream::unreadable;
use crate::words::is_id_word;

/// The rows looked at to find the separator and the header.
const SAMPLE_ROWS: usize = 200;

/// The longest row, enough for a million columns.
const LONGEST_ROW: u64 = 1 << 25;

/// The rows of delimited text that have something in them.
pub(super) struct Rows<R> {
    reader: Reader<Watched<R>>,
    record: ByteRecord,
    separator: u8,
}

/// Text ends with a line break, so only a row with an open quote makes the parser read past it.
struct Watched<R> {
    text: R,
    ended: bool,
    /// The bytes since the last row ended.
    pending: u64,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.pending > LONGEST_ROW {
            return Err(std::io::Error::other(
                "a row is over 32 MiB long; look for a quote that is not closed, or use .npy",
            ));
        }
        self.text.read(buffer).inspect(|count| {
            (self.ended, self.pending) = (*count == 0, self.pending + *count as u64)
        })
    }
}

impl<R: Read> Rows<R> {
    pub fn new(text: R, separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).terminator(Terminator::Any(b'\n')).buffer_capacity(1 << 16);
        let reader = builder.has_headers(false).flexible(true).from_reader(Watched {
            text,
            ended: false,
            pending: 0,
        });
        Self { reader, record: ByteRecord::new(), separator }
    }

    /// Moves to the next row, and returns the line on which it starts.
    pub fn advance(&mut self) -> Result<Option<u64>> {
        while self.reader.read_byte_record(&mut self.record).map_err(|e| unreadable(e.into()))? {
            self.reader.get_mut().pending = 0;
            if self.cells().all(<[u8]>::is_empty) {
                continue;
            }
            let (bytes, end) = (self.record.as_slice(), self.reader.position().line());
            if !bytes.contains(&b'\n') {
                return Ok(Some(end - 1));
            }
            // A stray quote swallows the rows below it, which would otherwise vanish in silence.
            let count = |wanted: u8| bytes.iter().filter(|byte| **byte == wanted).count();
            let unclosed = self.reader.get_ref().ended;
            let line = end.saturating_sub(count(b'\n') as u64 + u64::from(!unclosed)).max(1);
            let swallowed = |cell: &[u8]| {
                let mut lines = cell.split(|byte| *byte == b'\n').skip(1);
                lines.any(|line| {
                    line.split(|byte| *byte == self.separator).count() >= self.record.len().max(2)
                })
            };
            if unclosed || self.record.iter().any(swallowed) {
                return Err(invalid_data!(
                    "line {line}: a quote is opened but not closed; remove it"
                ));
            }
            return Ok(Some(line));
        }
        Ok(None)
    }

    /// The trimmed cells of the current row. A run of spaces is one separator.
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        self.record.iter().filter(|cell| self.separator != b' ' || !cell.is_empty()).map(trim)
    }

    /// Whether a row below the header is a comment, and not an object whose id starts with `#`.
    pub fn is_remark(&self, width: usize) -> bool {
        self.cells().next().is_some_and(|first| {
            let alone = || width > 1 && self.cells().skip(1).all(<[u8]>::is_empty);
            first.starts_with(b"# ")
                || first.starts_with(b"#q2:")
                || first.starts_with(b"#") && (alone() || self.separator == b' ' && first == b"#")
        })
    }

    /// Whether it is QIIME 2's row of types.
    pub fn is_types(&self) -> bool {
        self.cells().next().is_some_and(|first| first.eq_ignore_ascii_case(b"#q2:types"))
    }

    /// Refuses a row with anything beyond the table's last column.
    pub fn require_width(&self, line: u64, width: usize) -> Result<()> {
        if self.record.len() <= width || self.cells().skip(width).all(<[u8]>::is_empty) {
            return Ok(());
        }
        Err(invalid_data!(
            "line {line} has {} cells, but the table has {}; quote any cell that contains the separator",
            self.cells().count(),
            counted(width, "column", "columns")
        ))
    }

    pub fn bytes_read(&self) -> u64 {
        self.reader.position().byte()
    }
}

/// What the first lines say about the rest.
pub(super) struct Layout {
    pub separator: u8,
    /// Rows of title or comments at the top.
    pub preamble: usize,
    /// The column names, with an empty one in front if the header is one field short.
    pub header: Option<Row>,
    /// The first rows of data.
    pub sample: Vec<Row>,
}

impl Layout {
    pub fn detect(head: &[u8], options: &TableOptions, cx: &Context) -> Result<Self> {
        let separator = separator(head);
        let mut rows = first_rows(head, separator, options, cx)?;
        let preamble = preamble(&rows);
        let mut sample = rows.split_off(preamble);
        let header = sample.split_first().map(|(first, below)| header::find(first, below, options));
        let header = header.transpose()?.flatten();
        sample.drain(..usize::from(header.is_some()));
        Ok(Self { separator, preamble, header, sample })
    }

    /// That of tab-separated text which was written here, and so leaves nothing to guess.
    pub fn plain(
        head: &[u8],
        has_header: bool,
        options: &TableOptions,
        cx: &Context,
    ) -> Result<Self> {
        let mut rows = first_rows(head, b'\t', options, cx)?.into_iter();
        let header = has_header.then(|| rows.next()).flatten();
        Ok(Self { separator: b'\t', preamble: 0, header, sample: rows.collect() })
    }

    pub fn width(&self) -> usize {
        self.header
            .as_ref()
            .map_or_else(|| self.sample.iter().map(extent).max().unwrap_or(0), Vec::len)
    }
}

fn first_rows(
    head: &[u8],
    separator: u8,
    options: &TableOptions,
    cx: &Context,
) -> Result<Vec<Row>> {
    let ragged = options.expected == Expected::Series;
    let cells = |text: &[u8]| text.iter().filter(|byte| **byte == separator).count() as f64;
    let widest = head.split(|byte| *byte == b'\n').map(cells).fold(0.0, f64::max);
    let sampled = if ragged { cells(head) } else { cells(head).min(SAMPLE_ROWS as f64 * widest) };
    reserve(
        cx,
        8.0 * sampled + 60.0 * widest,
        format_args!("a table of {} columns", widest + 1.0),
        "use .npy",
    )?;
    let mut reader = Rows::new(head, separator);
    let mut rows: Vec<Row> = Vec::new();
    let mut uncommented = 0;
    // The sample may end inside a quote. A true fault comes up again when all is read.
    while (ragged || uncommented < SAMPLE_ROWS) && matches!(reader.advance(), Ok(Some(_))) {
        rows.push(reader.cells().map(<[u8]>::to_vec).collect());
        uncommented += usize::from(!is_comment(&rows[rows.len() - 1]));
    }
    Ok(rows)
}

/// The separator that splits every line or, failing that, the rarest kind that splits most.
fn separator(head: &[u8]) -> u8 {
    let lines = head.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty());
    let lines: Vec<&[u8]> = lines.filter(|line| line[0] != b'#').take(SAMPLE_ROWS).collect();
    let splits = |separator: u8, line: &[u8]| {
        let line = if separator == b' ' { line.trim_ascii() } else { line };
        line.split(|byte| *byte == b'"').step_by(2).any(|unquoted| unquoted.contains(&separator))
    };
    // Split at its commas, `1,5 2,5` would have the cell `5 2`.
    let last_line_has = |separator: u8, test: fn(Cell) -> bool| {
        lines.last().map_or(0, |line| {
            line.split(|byte| *byte == separator).filter(|cell| test(Cell::of(trim(cell)))).count()
        })
    };
    let bare = lines.last().is_some_and(|line| !line.iter().any(|byte| b"\t;|".contains(byte)));
    if bare
        && last_line_has(b',', |cell| cell == Cell::Formatted) > 0
        && last_line_has(b' ', |cell| matches!(cell, Cell::CommaNumber(_))) > 1
    {
        return b' ';
    }
    let split_lines = |separator: u8| lines.iter().filter(|line| splits(separator, line)).count();
    let usual =
        b"\t;,| ".iter().copied().filter(|&separator| 2 * split_lines(separator) > lines.len());
    let in_every_line = usual.clone().find(|&s| s != b' ' && split_lines(s) == lines.len());
    let first = usual.clone().next().unwrap_or(b',');
    in_every_line
        .filter(|&s| s != b',' || last_line_has(first, Cell::is_number) == 0)
        .unwrap_or(first)
}

fn is_comment(row: &Row) -> bool {
    row[0].starts_with(b"#") && !(is_id_word(&row[0]) && extent(row) > 1)
}

/// Counts the comments and titles above the table.
fn preamble(rows: &[Row]) -> usize {
    let body = || rows.iter().filter(|row| !is_comment(row));
    let width = body().skip(body().count() / 2).map(extent).max().unwrap_or(0);
    let numeric = body().next_back().is_some_and(has_number);
    let is_title = |k: usize| {
        let (row, below) = (&rows[k], &rows[k + 1..]);
        let mut filled = row.iter().filter(|cell| !cell.is_empty());
        let starts_with_text = filled.next().is_some_and(|cell| Cell::of(cell) == Cell::Text);
        let alone = filled.next().is_none();
        // Only a header can follow a title that has separators in it, or data could be lost.
        let mut full_rows = below.iter().filter(|row| extent(row) + 1 >= width && !is_comment(row));
        let above_header = full_rows.next().is_some_and(|next| {
            next[0].is_empty() || is_id_word(&next[0]) || numeric && !has_number(next)
        });
        // Above two columns it could be a header that is one short, but decimals are no row names.
        let is_far_short = width > 2 || below.iter().any(|next| Cell::of(&next[0]).has_fraction());
        let is_year = Cell::of(&row[0]).is_year()
            && below.first().is_some_and(|next| {
                let start = Cell::of(&next[0]);
                start == Cell::Text || start.has_fraction() && row.len() == 1 && width == 2
            });
        let narrow = alone
            && width > 1
            && is_far_short
            && below.iter().take(3).any(|next| extent(next) >= width);
        (starts_with_text || is_year) && narrow
            || (starts_with_text || alone) && above_header && extent(row) < width
    };
    let is_remark = |k: usize| {
        // An id may start with `#` too, if its row is as wide as the table and holds numbers.
        let data = extent(&rows[k]) == width
            && width > 1
            && !rows[k][0].contains(&b' ')
            && rows[k][0].len() > 1;
        is_comment(&rows[k]) && !(data && has_number(&rows[k]))
    };
    (0..rows.len()).take_while(|&k| is_remark(k) || is_title(k)).count()
}
