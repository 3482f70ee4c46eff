//! One pass over the rows of a table, keeping numbers as numbers and little else.

use std::io::{Cursor, Read};

use encoding_rs::WINDOWS_1252;
use sch_base::resources::budget::reserve;
use sch_base::resources::task::Task;
use sch_base::text::counted;
use sch_base::{Context, Matrix, Result, invalid_data};

use super::dialect::{Layout, Rows};
use super::precision::{Digits, SAMPLED_NUMBERS};
use super::{Column, Decimal, Marks, Table, TableOptions};
use crate::cell::{Cell, could_be_thousands, needs_apostrophe};
use crate::words::{is_corner_word, is_id_word};

/// Text whose first lines have been read.
pub(crate) struct Source<R> {
    pub head: Vec<u8>,
    pub text: R,
    /// The bytes in all, or 0 if unknown.
    pub length: u64,
    pub gzip: bool,
    pub utf16: bool,
}

/// A column while it is read. Its text is still bytes, as the encoding is known only at the end.
#[derive(Default)]
struct Tally {
    name: Vec<u8>,
    cells: Option<Vec<Vec<u8>>>,
    text_bytes: usize,
    /// Whether QIIME 2's row of types says that its numbers are names.
    categorical: bool,
    numbers: usize,
    words: usize,
    missing: usize,
    fault: Option<(usize, Vec<u8>)>,
    junk: Option<(usize, Vec<u8>)>,
    marks: Marks,
    digits: Digits,
}

impl Tally {
    /// Takes note of a cell, and returns its value or NaN.
    #[inline]
    fn add(&mut self, bytes: &[u8], row: usize) -> f64 {
        if let Some(cells) = &mut self.cells {
            cells.push(bytes.to_vec());
            self.text_bytes += bytes.len();
        }
        let cell = Cell::of(bytes);
        match cell {
            Cell::Number(value) | Cell::CommaNumber(value) => {
                self.numbers += 1;
                if self.numbers <= SAMPLED_NUMBERS {
                    self.digits = self.digits.with(Digits::of(bytes));
                }
                let mark = match cell {
                    Cell::CommaNumber(_) => &mut self.marks.comma,
                    _ => &mut self.marks.point,
                };
                if !mark.is_some_and(|mark| mark.certain) && bytes.iter().any(|b| b".,".contains(b))
                {
                    let first = mark.get_or_insert(super::Mark { row, certain: false });
                    first.certain = !could_be_thousands(bytes);
                }
                return value;
            }
            Cell::Empty => return f64::NAN,
            Cell::Missing => self.missing += 1,
            Cell::Formatted => self.numbers += 1,
            Cell::Text => self.words += 1,
        }
        if cell != Cell::Missing || bytes.iter().any(|byte| b"fF!".contains(byte)) {
            self.junk.get_or_insert_with(|| (row, bytes.to_vec()));
        }
        self.fault.get_or_insert_with(|| (row, bytes.to_vec()));
        f64::NAN
    }

    fn texts(&self) -> impl Iterator<Item = &Vec<u8>> {
        self.cells.iter().flatten().chain([&self.name])
    }

    fn finish(self, decode: &impl Fn(&[u8]) -> String) -> Column {
        Column {
            name: decode(&self.name),
            cells: self.cells.map(|cells| cells.into_iter().map(|cell| decode(&cell)).collect()),
            empty: self.numbers + self.words + self.missing == 0,
            numeric: self.numbers >= self.words && !self.categorical,
            fault: self.fault.map(|(row, cell)| (row, decode(&cell))),
            junk: self.junk.map(|(row, cell)| (row, decode(&cell))),
            marks: self.marks,
            digits: self.digits,
        }
    }
}

/// What a table that was turned has to keep of its file.
pub(super) struct Turned<'a> {
    pub layout: &'a Layout,
    pub comments: usize,
    /// The file's column for each row of data, from 1.
    pub columns: Vec<u64>,
}

pub(super) fn read(
    source: Source<impl Read>,
    layout: &Layout,
    turned: Option<Turned<'_>>,
    options: &TableOptions,
    cx: &Context,
) -> Result<Table> {
    let Source { head, text, length, gzip, utf16 } = source;
    let mut tallies = tallies(layout, options);
    let (transposed, mut comments) = (turned.is_some(), 0);
    let width = tallies.len();

    let task = Task::start(cx, "reading", length)?;
    let mut rows = Rows::new(Cursor::new(head).chain(text), layout.separator);
    let (mut values, mut lines, mut reported, mut checked) = (Vec::new(), Vec::new(), 0, 0);
    let mut skipped = 0..layout.preamble + usize::from(layout.header.is_some());
    let text_columns = tallies.iter().filter(|tally| tally.cells.is_some()).count();
    while let Some(line) = rows.advance()? {
        if skipped.next().is_some() {
            continue;
        }
        if !transposed && rows.is_types() {
            let types = tallies.iter_mut().zip(rows.cells());
            types.for_each(|(tally, kind)| {
                tally.categorical = kind.eq_ignore_ascii_case(b"categorical")
            });
            continue;
        }
        if !transposed && rows.is_remark(width) {
            comments += 1;
            continue;
        }
        rows.require_width(line, width)?;
        let (mut cells, row) = (rows.cells(), lines.len());
        values.extend(tallies.iter_mut().map(|tally| tally.add(cells.next().unwrap_or(b""), row)));
        lines.push(line);
        if rows.bytes_read() > reported + (1 << 18) || values.len() > checked + (1 << 18) {
            let text: usize = tallies.iter().map(|tally| tally.text_bytes).sum();
            let held = values.len() + lines.len() * (1 + 14 * text_columns) + text / 4;
            reserve(cx, held as f64, format_args!("reading up to line {line}"), "take a sample")?;
            checked = values.len();
            task.advance(rows.bytes_read() - std::mem::replace(&mut reported, rows.bytes_read()))?;
        }
    }
    if lines.is_empty() {
        let what = if layout.header.is_some() { "has a header but no rows" } else { "is empty" };
        return Err(invalid_data!("the file {what}; it needs a row for each object"));
    }

    let utf8 = tallies.iter().flat_map(Tally::texts).all(|text| str::from_utf8(text).is_ok());
    let decode = |bytes: &[u8]| {
        let text = match utf8 {
            true => String::from_utf8_lossy(bytes),
            false => WINDOWS_1252.decode_without_bom_handling(bytes).0,
        };
        text.strip_prefix('\'').filter(|rest| needs_apostrophe(rest)).unwrap_or(&text).to_owned()
    };
    let encoding = if utf16 { Some("UTF-16") } else { (!utf8).then_some("Windows-1252") };
    let (file, comments, places) = match turned {
        Some(Turned { layout, comments, columns }) => (layout, comments, columns),
        None => (layout, comments, lines),
    };
    let mut table = Table {
        numbers: Matrix::from_vec(places.len(), width, values)?,
        columns: tallies.into_iter().map(|tally| tally.finish(&decode)).collect(),
        places,
        has_header: layout.header.is_some(),
        id_column: None,
        decimal: options.decimal,
        separator: file.separator,
        dialect: String::new(),
        transposed,
        dropped: Vec::new(),
    };
    if !options.anonymous && !table.take_as_shared(options)? {
        table.find_ids(options)?;
    }
    table.dialect = describe(&table, file, comments, gzip, encoding);
    Ok(table)
}

/// The columns. Text is kept for those that could be ids or labels, which must never be altered.
fn tallies(layout: &Layout, options: &TableOptions) -> Vec<Tally> {
    let width = layout.width();
    let sample = |k: usize| layout.sample.iter().filter_map(move |row| row.get(k));
    let first_used = (0..width).find(|&k| sample(k).any(|cell| !cell.is_empty())).unwrap_or(0);
    let tally = |k: usize| {
        let name =
            layout.header.as_ref().map_or((k + 1).to_string().into(), |names| names[k].clone());
        let text = String::from_utf8_lossy(&name);
        let keep = options.keep_all_text
            || k <= first_used
            || is_id_word(&name)
            || is_corner_word(&name)
            || !name.is_ascii() && !options.named.is_empty()
            || options.named.iter().any(|named| named.eq_ignore_ascii_case(&text))
            || super::LABEL_WORDS
                .iter()
                .chain(&["sequence", "tree", "group"])
                .any(|word| word.eq_ignore_ascii_case(&text))
            || sample(k).any(|cell| Cell::of(cell) == Cell::Text);
        Tally { name, cells: keep.then(Vec::new), ..Tally::default() }
    };
    (0..width).map(tally).collect()
}

fn describe(
    table: &Table,
    layout: &Layout,
    comments: usize,
    gzip: bool,
    encoding: Option<&str>,
) -> String {
    let separator = match layout.separator {
        b'\t' => "tab",
        b';' => "semicolon",
        b'|' => "bar",
        b' ' => "space",
        _ => "comma",
    };
    let commas =
        table.data_columns().any(|(_, column)| column.numeric && column.marks.comma.is_some());
    let skipped = counted(layout.preamble, "line", "lines") + " skipped at the top";
    let parts = [
        Some(format!("{separator}-separated")),
        gzip.then(|| "gzip".to_owned()),
        encoding.map(str::to_owned),
        (commas && table.decimal != Some(Decimal::Point)).then(|| "decimal commas".to_owned()),
        (layout.preamble > 0).then_some(skipped),
        (comments > 0).then(|| counted(comments, "comment", "comments") + " skipped"),
        Some(if layout.header.is_some() { "with a header" } else { "no header" }.to_owned()),
        table.transposed.then(|| "transposed".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
