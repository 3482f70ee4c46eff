//! Turning a table whose objects are its columns.

use std::collections::HashSet;
use std::io::{Cursor, Read};

use csv::{ByteRecord, Terminator, WriterBuilder};
use sch_core::internal::budget::reserve;
use sch_core::{Context, Result, invalid_data, invalid_parameter};

use super::dialect::{Layout, Rows};
use super::header::is_evenly_stepped;
use super::ids::start_of_shared;
use super::scan::{Source, is_remark, read};
use super::{Table, TableOptions};
use crate::cell::Cell;
use crate::stream::unreadable;
use crate::words::{ends_in_id, is_axis_word, is_corner_word, is_id_word};

fn heads_names(name: &[u8]) -> bool {
    is_id_word(name) || is_corner_word(name) || is_axis_word(name)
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
    let width = layout.width();
    let mut rows: Vec<ByteRecord> = layout.header.iter().map(ByteRecord::from_iter).collect();
    let (mut reader, mut held) = (Rows::new(Cursor::new(head).chain(text), layout.separator), 0);
    let mut skipped = 0..layout.preamble + rows.len();
    while let Some(line) = reader.advance()? {
        if skipped.next().is_some() || is_remark(&reader, layout.separator, width) {
            continue;
        }
        reader.require_width(line, width)?;
        rows.push(reader.cells().collect());
        held += 30 + 3 * width + rows[rows.len() - 1].as_slice().len() / 2;
        reserve(cx, held as f64, format_args!("transposing up to line {line}"), "use .npy")?;
    }

    let has_header = layout.header.is_some();
    let column = |k: usize| rows.iter().map(move |row| row.get(k).unwrap_or(b""));
    let has_numbers =
        |k: usize| column(k).skip(usize::from(has_header)).any(|cell| Cell::of(cell).is_number());
    let first = (0..width).find(|&k| column(k).any(|cell| !cell.is_empty()));
    let first = first
        .ok_or_else(|| invalid_data!("the file is empty; it needs a column for each object"))?;
    let name_of = |k: usize| column(k).next().filter(|_| has_header);
    let body = |k: usize| column(k).skip(usize::from(has_header)).map(Cell::of);
    // R and pandas put their row numbers in front of the names.
    let is_numbered = name_of(first) == Some(b"") && body(first).all(Cell::is_number);
    let has_names = name_of(first + 1).is_some_and(heads_names)
        || body(first + 1).all(|cell| cell == Cell::Text);
    let differ = || column(first + 1).collect::<HashSet<_>>().len() == rows.len();
    let first = first + usize::from(is_numbered && first + 2 < width && has_names && differ());
    let steps: Vec<f64> = body(first).filter_map(Cell::number).collect();
    let has_ids = steps.is_empty()
        || name_of(first).is_some_and(|name| name.is_empty() || heads_names(name))
        || has_header && steps.len() >= 5 && is_evenly_stepped(&steps);

    let mut out = WriterBuilder::new()
        .delimiter(layout.separator)
        .terminator(Terminator::Any(b'\n'))
        .flexible(true)
        .from_writer(Vec::new());
    let mut write = |cells: &mut dyn Iterator<Item = &[u8]>| {
        out.write_record(cells).map_err(|cause| unreadable(cause.into()))
    };
    let numbers: Vec<String> = (1..rows.len()).map(|number| number.to_string()).collect();
    let corner = has_header.then_some(&b"id"[..]).into_iter();
    if has_ids {
        write(&mut corner.chain(column(first).skip(usize::from(has_header))))?;
    } else if has_header {
        write(&mut corner.chain(numbers.iter().map(String::as_bytes)))?;
    }
    let (mut left_out, mut dropped, mut follows_text) = (Vec::new(), Vec::new(), false);
    for k in first + usize::from(has_ids)..width {
        let name = column(k).find(|cell| !cell.is_empty()).unwrap_or_default();
        let is_named = |own: &&String| has_header && own.as_bytes().eq_ignore_ascii_case(name);
        let has_text =
            column(k).skip(usize::from(has_header)).any(|cell| Cell::of(cell) == Cell::Text);
        // A taxonomy describes the features, and so do its empty ranks and QIIME 2's confidence in it.
        follows_text = match has_numbers(k) {
            true => follows_text && name.eq_ignore_ascii_case(b"confidence"),
            false => follows_text || has_text,
        };
        let named = options.dropped.iter().find(is_named);
        if let Some(name) = named.filter(|_| {
            has_ids && Cell::of(name).is_number() && column(first).any(|own| own == name)
        }) {
            return Err(invalid_parameter!(
                "both a row and a column are called {name:?}, so it is unclear which to drop; rename one"
            ));
        }
        dropped.extend(named.cloned());
        let is_id = has_header && (name.eq_ignore_ascii_case(b"id") || ends_in_id(name));
        if named.is_none() && !follows_text && !is_id {
            write(&mut column(k))?;
        } else if !name.is_empty() {
            left_out.push(format!("{:?}", String::from_utf8_lossy(name)));
        }
    }
    let head = out.into_inner().map_err(|cause| unreadable(cause.into_error()))?;
    drop(rows);

    let options =
        TableOptions { transpose: false, header: Some(has_ids || has_header), ..options.clone() };
    let turned =
        read(Source { head, text: std::io::empty(), length: 0, gzip, utf16 }, &options, cx);
    let mut table = turned.map_err(|error| error.within("transposed"))?;
    (table.transposed, table.dropped) = (true, dropped);
    table.dialect += ", transposed";
    if !left_out.is_empty() {
        let more = if left_out.len() > 8 { " and more" } else { "" };
        table.dialect +=
            &format!(" without {}{more}", left_out[..left_out.len().min(8)].join(", "));
    }
    Ok(table)
}
