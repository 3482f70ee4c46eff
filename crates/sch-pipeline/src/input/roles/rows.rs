//! From cells to a table: the rows of data go to the builder, transposed if the objects are columns.

use std::collections::HashSet;

use sch_base::resources::budget::{holding, reserve};
use sch_base::text::counted;
use sch_base::{Context, Result, invalid_data};
use sch_io::table::{Builder, Cell, Cells, Notation, Row, Table};

use super::comments::{Body, is_comment};
use super::top::{Purpose, Top};
use super::transpose::transpose;
use super::words::suggests_a_role;
use crate::input::reading::{Log, Reading};

/// A table whose rows have their roles.
pub(in crate::input) struct Tabulated {
    pub table: Table,
    /// How the file was read, apart from its header.
    pub dialect: Vec<String>,
    /// The columns whose numbers are names, according to QIIME 2's row of types.
    pub categorical: Vec<bool>,
}

pub(in crate::input) fn tabulate(
    cells: Cells,
    reading: &Reading,
    purpose: &Purpose<'_>,
    log: &mut Log,
    cx: &Context,
) -> Result<Tabulated> {
    let Top { skipped, header, start, transposed } =
        Top::of(&cells, reading, purpose, &mut log.notices)?;
    let sample = &cells.head()[start..];
    let widest =
        sample.iter().filter(|row| !is_comment(row) || row.has_number()).map(Row::extent).max();
    let mut body = Body::new(header.as_ref().map_or(widest.unwrap_or(0), Row::width));
    let notation = Notation {
        has_header: header.is_some(),
        transposed,
        decimal: reading.decimal,
        separator: cells.separator,
    };
    let grows = purpose.is_ragged && header.is_none();

    let (mut rows, mut size) = (Vec::new(), 0.0);
    let columns = if transposed {
        Vec::new()
    } else {
        columns(header.as_ref(), body.width, sample, reading, purpose)
    };
    let mut builder = Builder::new(columns, notation, cx);
    let mut add = |row: &Row| {
        if !purpose.is_fixed && !body.is_data(row) {
            return Ok(());
        }
        if row.extent() > body.width && !grows {
            let (line, width) = (row.line, counted(body.width, "column", "columns"));
            let error =
                invalid_data!("line {line} has {} cells, but the table has {width}", row.width());
            return Err(error.or("quote any cell that contains the separator"));
        }
        if transposed {
            size += row.size();
            rows.push(row.clone());
            return reserve(
                cx,
                size,
                format_args!("transposing up to line {}", row.line),
                "use .npy",
            )
            .map(drop);
        }
        if row.extent() > builder.width() {
            builder.widen(row.extent())?;
        }
        builder.push(body.without_missing_terms(row).as_ref().unwrap_or(row))
    };
    let mut dialect = cells.visit(start, &mut add, cx)?;
    let table = if transposed {
        let cx = &holding(cx, 2.0 * size);
        let (header, turned) = transpose(header, rows, reading, purpose.is_ragged, log, cx)?;
        let width = turned.iter().map(Row::width).max().unwrap_or(0);
        let columns = self::columns(
            header.as_ref(),
            width,
            &turned[..turned.len().min(200)],
            reading,
            purpose,
        );
        let mut builder =
            Builder::new(columns, Notation { has_header: header.is_some(), ..notation }, cx);
        turned.iter().try_for_each(|row| builder.push(row))?;
        builder.finish()?
    } else {
        builder.finish()?
    };

    let words = [
        (table.has_decimal_commas(), "decimal commas".to_owned()),
        (skipped > 0, counted(skipped, "line", "lines") + " skipped at the top"),
        (body.comments > 0, counted(body.comments, "comment", "comments") + " skipped"),
    ];
    dialect.extend(words.into_iter().filter_map(|(holds, words)| holds.then_some(words)));
    log.notices.extend(body.doubts());
    Ok(Tabulated {
        table,
        dialect,
        categorical: if transposed { Vec::new() } else { body.categorical },
    })
}

/// The name of each column, and whether its numbers may be ids or labels, which are never altered.
fn columns(
    header: Option<&Row>,
    width: usize,
    sample: &[Row],
    reading: &Reading,
    purpose: &Purpose<'_>,
) -> Vec<(String, bool)> {
    let first_used = (0..width).find(|&k| sample.iter().any(|row| !row.text(k).is_empty()));
    let tested = reading.tests.iter().map(|test| &test.column);
    let named = reading.named().chain(&reading.ids).chain(tested).map(String::as_str);
    let named =
        named.chain(purpose.known_columns.iter().copied()).chain(["sequence", "tree", "group"]);
    let named: HashSet<String> = named.map(str::to_lowercase).collect();
    let is_name = |text: &str| {
        matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) || Cell::of(text) == Cell::Text
    };
    let column = |k: usize| {
        let name = header.map_or((k + 1).to_string(), |names| names.text(k).to_owned());
        let keeps_text = purpose.keeps_all_text
            || k <= first_used.unwrap_or(0)
            || named.contains(&name.to_lowercase())
            || suggests_a_role(&name)
            || sample.iter().any(|row| !is_comment(row) && is_name(row.text(k)));
        (name, keeps_text)
    };
    (0..width).map(column).collect()
}
