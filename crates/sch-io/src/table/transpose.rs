//! Turning a table whose objects are its columns.

use std::io::{Cursor, Read};

use csv::{ByteRecord, Terminator, WriterBuilder};
use sch_core::internal::budget::reserve;
use sch_core::{Context, Result, invalid_data};

use super::dialect::{Layout, Rows};
use super::scan::{Source, is_remark, read};
use super::{Table, TableOptions};
use crate::cell::{Cell, is_id_word};
use crate::stream::unreadable;

/// Headers of a first column that numbers the features, and is no object.
const FEATURE_WORDS: [&str; 7] = ["otu", "#otu", "asv", "taxon", "species", "feature", "gene"];

/// Writes the table out turned, and reads that, so that every rule holds as for any other table.
pub(super) fn read_transposed(
    source: Source<impl Read>,
    options: &TableOptions,
    cx: &Context,
) -> Result<Table> {
    let Source { head, text, gzip, utf16, .. } = source;
    let layout = Layout::detect(&head, options, cx)?;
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
    let heads_ids = |name: &[u8]| {
        name.is_empty()
            || is_id_word(name)
            || FEATURE_WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(name))
    };
    let has_ids = !has_numbers(first) || has_header && column(first).next().is_some_and(heads_ids);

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
    // A column of text alone, such as a taxonomy, describes the features and is no object.
    let mut left_out = Vec::new();
    for k in first + usize::from(has_ids)..width {
        let has_text =
            column(k).skip(usize::from(has_header)).any(|cell| Cell::of(cell) == Cell::Text);
        if has_numbers(k) || !has_text {
            write(&mut column(k))?;
        } else {
            left_out.extend(
                column(k)
                    .find(|cell| !cell.is_empty())
                    .map(|name| format!("{:?}", String::from_utf8_lossy(name))),
            );
        }
    }
    let head = out.into_inner().map_err(|cause| unreadable(cause.into_error()))?;
    drop(rows);

    let options =
        TableOptions { transpose: false, header: Some(has_ids || has_header), ..options.clone() };
    let turned =
        read(Source { head, text: std::io::empty(), length: 0, gzip, utf16 }, &options, cx);
    let mut table = turned.map_err(|error| error.within("transposed"))?;
    table.transposed = true;
    table.dialect += ", transposed";
    if !left_out.is_empty() {
        table.dialect +=
            &format!(" without the text in {}", left_out[..left_out.len().min(5)].join(", "));
    }
    Ok(table)
}
