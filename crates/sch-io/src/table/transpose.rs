//! Turning a table whose objects are its columns.

use std::collections::HashSet;
use std::io::{Cursor, Read};

use csv::{ByteRecord, Terminator, WriterBuilder};
use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, invalid_data, invalid_parameter};

use super::dialect::{Layout, Rows};
use super::header::is_evenly_stepped;
use super::ids::start_of_shared;
use super::scan::{Source, Turned, read};
use super::{Table, TableOptions};
use crate::Expected;
use crate::cell::Cell;
use crate::stream::unreadable;
use crate::words::{ends_in_id, is_axis_word, is_corner_word, is_id_word};

fn heads_names(name: &[u8]) -> bool {
    is_id_word(name) || is_corner_word(name) || is_axis_word(name)
}

/// The cells of a file, before they are turned.
struct Sheet {
    /// The header, if there is one, and the rows of data.
    rows: Vec<ByteRecord>,
    /// The line of each row of data.
    lines: Vec<u64>,
    has_header: bool,
    width: usize,
    comments: usize,
}

/// The columns of a sheet, sorted into objects and others.
#[derive(Default)]
struct Choice {
    objects: Vec<usize>,
    left_out: Vec<String>,
    /// Those of the options' `dropped` that are columns.
    dropped: Vec<String>,
}

impl Sheet {
    fn read(text: impl Read, layout: &Layout, cx: &Context) -> Result<Self> {
        let width = layout.width();
        let mut rows: Vec<ByteRecord> = layout.header.iter().map(ByteRecord::from_iter).collect();
        let mut reader = Rows::new(text, layout.separator);
        let mut skipped = 0..layout.preamble + rows.len();
        let (mut lines, mut comments, mut held) = (Vec::new(), 0, 0);
        while let Some(line) = reader.advance()? {
            if skipped.next().is_some() || reader.is_types() {
                continue;
            }
            if reader.is_remark(width) {
                comments += 1;
                continue;
            }
            reader.require_width(line, width)?;
            rows.push(reader.cells().collect());
            lines.push(line);
            held += 30 + 3 * width + rows[rows.len() - 1].as_slice().len() / 2;
            reserve(cx, held as f64, format_args!("transposing up to line {line}"), "use .npy")?;
        }
        Ok(Self { rows, lines, has_header: layout.header.is_some(), width, comments })
    }

    fn column(&self, k: usize) -> impl Iterator<Item = &[u8]> {
        self.rows.iter().map(move |row| row.get(k).unwrap_or(b""))
    }

    fn name(&self, k: usize) -> Option<&[u8]> {
        self.column(k).next().filter(|_| self.has_header)
    }

    fn body(&self, k: usize) -> impl Iterator<Item = Cell> {
        self.column(k).skip(usize::from(self.has_header)).map(Cell::of)
    }

    fn first_filled(&self, k: usize) -> Option<&[u8]> {
        self.column(k).find(|cell| !cell.is_empty())
    }

    /// The first column that matters, and whether it is meant for the names of the rows.
    fn start(&self) -> Result<(usize, bool)> {
        let first = (0..self.width)
            .find(|&k| self.first_filled(k).is_some())
            .ok_or_else(|| invalid_data!("the file is empty; it needs a column for each object"))?;
        // R and pandas put their row numbers in front of the names.
        let is_numbered = self.name(first) == Some(b"") && self.body(first).all(Cell::is_number);
        let has_names = self.name(first + 1).is_some_and(heads_names)
            || self.body(first + 1).all(|cell| cell == Cell::Text);
        let differ = || self.column(first + 1).collect::<HashSet<_>>().len() == self.rows.len();
        let first =
            first + usize::from(is_numbered && first + 2 < self.width && has_names && differ());
        let steps: Vec<f64> = self.body(first).filter_map(Cell::number).collect();
        let is_for_names = steps.is_empty()
            || self.name(first).is_some_and(|name| name.is_empty() || heads_names(name))
            || self.has_header && steps.len() >= 5 && is_evenly_stepped(&steps);
        Ok((first, is_for_names))
    }

    fn require_names(&self, names: usize) -> Result<()> {
        let lacks_name = |(row, _): &(&ByteRecord, &u64)| {
            row.get(names).is_none_or(<[u8]>::is_empty)
                && row.iter().skip(names).any(|cell| Cell::of(cell).is_number())
        };
        match self.rows[usize::from(self.has_header)..].iter().zip(&self.lines).find(lacks_name) {
            Some((_, line)) => {
                Err(invalid_data!("line {line}: the row has numbers but no name; give it one"))
            }
            None => Ok(()),
        }
    }

    fn choose(&self, start: usize, names: Option<usize>, to_drop: &[String]) -> Result<Choice> {
        let (mut choice, mut follows_text) = (Choice::default(), false);
        for (k, name) in (start..self.width).filter_map(|k| Some((k, self.first_filled(k)?))) {
            // A taxonomy describes the features, and so do its empty ranks and QIIME 2's confidence in it.
            follows_text = match self.body(k).any(Cell::is_number) {
                true => follows_text && name.eq_ignore_ascii_case(b"confidence"),
                false => follows_text || self.body(k).any(|cell| cell == Cell::Text),
            };
            let is_named = |own: &&String| own.as_bytes().eq_ignore_ascii_case(name);
            let named = to_drop.iter().find(is_named).filter(|_| self.has_header);
            let names_a_row = || names.is_some_and(|k| self.column(k).any(|own| own == name));
            if let Some(name) = named.filter(|_| Cell::of(name).is_number() && names_a_row()) {
                return Err(invalid_parameter!(
                    "both a row and a column are called {name:?}, so it is unclear which to drop; rename one"
                ));
            }
            choice.dropped.extend(named.cloned());
            let is_id = self.has_header && (name.eq_ignore_ascii_case(b"id") || ends_in_id(name));
            if named.is_none() && !follows_text && !is_id {
                choice.objects.push(k);
            } else {
                choice.left_out.push(format!("{:?}", String::from_utf8_lossy(name)));
            }
        }
        if choice.objects.is_empty() {
            return Err(invalid_data!(
                "no column of numbers is left; it needs one for each object"
            ));
        }
        Ok(choice)
    }

    /// Tab-separated text with a row for each of these columns, under the names or numbers of the rows.
    fn turn(self, names: Option<usize>, objects: &[usize]) -> Result<Vec<u8>> {
        let mut out = WriterBuilder::new()
            .delimiter(b'\t')
            .terminator(Terminator::Any(b'\n'))
            .from_writer(Vec::new());
        let mut write = |cells: &mut dyn Iterator<Item = &[u8]>| {
            out.write_record(cells).map_err(|cause| unreadable(cause.into()))
        };
        let corner = self.has_header.then_some(&b"id"[..]).into_iter();
        if let Some(k) = names {
            write(&mut corner.chain(self.column(k).skip(usize::from(self.has_header))))?;
        } else if self.has_header {
            let numbers: Vec<String> = (1..self.rows.len()).map(|row| row.to_string()).collect();
            write(&mut corner.chain(numbers.iter().map(String::as_bytes)))?;
        }
        objects.iter().try_for_each(|&k| write(&mut self.column(k)))?;
        out.into_inner().map_err(|cause| unreadable(cause.into_error()))
    }
}

/// Writes the table out turned, and reads that, so that every rule holds as for any other table.
pub(super) fn read_transposed(
    source: Source<impl Read>,
    options: &TableOptions,
    cx: &Context,
) -> Result<Table> {
    let Source { head, text, gzip, utf16, .. } = source;
    let layout = Layout::detect(&head, options, cx)?;
    if start_of_shared(layout.header.iter().flatten()).is_some() {
        return Err(invalid_parameter!(
            "a shared file has its samples in rows already; leave out --transpose"
        ));
    }
    let sheet = Sheet::read(Cursor::new(head).chain(text), &layout, cx)?;
    let (first, is_for_names) = sheet.start()?;
    let has_names = is_for_names && sheet.body(first).any(|cell| cell != Cell::Empty);
    // The times of a series need no names.
    if has_names && options.expected != Expected::Series {
        sheet.require_names(first)?;
    }
    let names = has_names.then_some(first);
    let Choice { objects, left_out, dropped } =
        sheet.choose(first + usize::from(is_for_names), names, &options.dropped)?;

    let columns = objects.iter().map(|&k| k as u64 + 1).collect();
    let turned = Turned { layout: &layout, comments: sheet.comments, columns };
    let head = sheet.turn(names, &objects)?;
    let plain = Layout::plain(&head, has_names || layout.header.is_some(), options, cx)?;
    let source = Source { head, text: std::io::empty(), length: 0, gzip, utf16 };
    let mut table = read(source, &plain, Some(turned), options, cx)?;
    table.dropped = dropped;
    if !left_out.is_empty() {
        let more = if left_out.len() > 8 { " and more" } else { "" };
        table.dialect +=
            &format!(" without {}{more}", left_out[..left_out.len().min(8)].join(", "));
    }
    Ok(table)
}
