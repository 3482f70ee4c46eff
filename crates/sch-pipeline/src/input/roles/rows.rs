//! From cells to a table: the rows of data go to the builder, transposed if the objects are columns.

use std::borrow::Cow;
use std::collections::HashSet;

use sch_base::resources::budget::{holding, reserve};
use sch_base::resources::buffers::Footprint;
use sch_base::text::counted;
use sch_base::{Context, Error, Result, invalid_data};
use sch_io::table::{Builder, Cell, Cells, Notation, Row, Table};

use super::comments::{Body, is_comment};
use super::top::{Purpose, Top};
use super::transpose::transpose;
use super::words::suggests_a_role;
use crate::input::reading::{Log, Reading};

/// The builder holds the numbers of a batch twice, so a transposed table is given to it in parts.
const CELLS_PER_BATCH: usize = 1 << 17;

/// A table whose rows have their roles.
pub(in crate::input) struct Tabulated {
    pub table: Table,
    /// How the file was read, apart from its header.
    pub dialect: Vec<String>,
    /// The columns whose numbers are names, according to a row of types.
    pub categorical: Vec<bool>,
}

pub(in crate::input) fn tabulate(
    cells: Cells,
    reading: &Reading,
    purpose: &Purpose<'_>,
    log: &mut Log,
    cx: &Context,
) -> Result<Tabulated> {
    let Top { skipped, header, start, transposed } = Top::of(&cells, reading, purpose)?;
    let sample = &cells.head()[start..];
    let widest =
        sample.iter().filter(|row| !is_comment(row) || row.has_number()).map(Row::extent).max();
    let mut body =
        Body::new(header.as_ref().map_or(widest.unwrap_or(0), Row::width), header.as_ref());
    let notation = Notation {
        has_header: header.is_some(),
        transposed,
        decimal: reading.decimal.or(reading.inherited.decimal.filter(|mark| cells.may_have(*mark))),
        separator: cells.separator,
    };
    let may_grow = purpose.is_ragged && header.is_none();
    let gaps = Gaps::of(sample, reading);

    let columns = if transposed {
        Vec::new()
    } else {
        columns(header.as_ref(), body.width, sample, reading, purpose)
    };
    let mut builder = Builder::new(columns, notation, cx);
    let mut to_transpose = Vec::new();
    let mut size = 0.0;
    let mut add = |rows: &[&Row]| {
        let mut data = Vec::with_capacity(rows.len());
        for &row in rows {
            if !purpose.is_fixed && !body.is_data(row) {
                continue;
            }
            if row.extent() > body.width && !may_grow {
                return Err(too_many_cells(row, body.width));
            }
            if transposed {
                size += row.footprint();
                reserve(cx, size, format_args!("transposing up to line {}", row.line), "use .npy")?;
                to_transpose.push(row.clone());
                continue;
            }
            if row.extent() > builder.width() {
                builder.widen(row.extent())?;
            }
            for _ in 0..gaps.above(row) {
                data.push(Cow::Owned(Row::new(row.line - 1, [""])));
            }
            data.push(body.without_missing_terms(row).map_or(Cow::Borrowed(row), Cow::Owned));
        }
        builder.extend(&Vec::from_iter(data.iter().map(Cow::as_ref)))
    };
    let mut dialect = cells.visit(start, &mut add, cx)?;
    if reading.ids.is_none() {
        body.require_clear_ids()?;
    }
    let table = if transposed {
        body.categorical.clear();
        let cx = &holding(cx, 2.0 * size);
        let (header, rows) = transpose(header, to_transpose, reading, purpose.is_ragged, log, cx)?;
        let width = rows.iter().map(Row::width).max().unwrap_or(0);
        let columns =
            self::columns(header.as_ref(), width, &rows[..rows.len().min(200)], reading, purpose);
        let mut builder =
            Builder::new(columns, Notation { has_header: header.is_some(), ..notation }, cx);
        for batch in rows.chunks(CELLS_PER_BATCH.div_ceil(width.max(1))) {
            builder.extend(&Vec::from_iter(batch))?;
        }
        builder.finish()?
    } else {
        builder.finish()?
    };

    dialect.extend(table.has_decimal_commas().then(|| "decimal commas".to_owned()));
    dialect
        .extend((skipped > 0).then(|| counted(skipped, "line", "lines") + " skipped at the top"));
    dialect.extend(
        (body.comments > 0).then(|| counted(body.comments, "comment", "comments") + " skipped"),
    );
    Ok(Tabulated { table, dialect, categorical: body.categorical })
}

fn too_many_cells(row: &Row, width: usize) -> Error {
    let width = counted(width, "column", "columns");
    invalid_data!("line {} has {} cells, but the table has {width}", row.line, row.width())
        .or("quote any cell that contains the separator")
}

/// In a recording with a row for each time, an empty row is a time without a value.
struct Gaps {
    first_line: u64,
    /// The empty rows that stand between any two, as in a file with double line ends. None if rows are no times.
    spacing: Option<usize>,
}

impl Gaps {
    fn of(rows: &[Row], reading: &Reading) -> Self {
        let are_times = reading.rows_are_times
            && reading.long.is_empty()
            && rows.iter().all(|row| is_comment(row) || row.cell(0) != Cell::Text);
        let spacing = rows.iter().skip(1).map(|row| row.empty_above).min().filter(|_| are_times);
        Self { first_line: rows.first().map_or(0, |row| row.line), spacing }
    }

    fn above(&self, row: &Row) -> usize {
        let spacing = self.spacing.filter(|_| row.line > self.first_line);
        spacing.map_or(0, |spacing| row.empty_above / (spacing + 1))
    }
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
    let named =
        reading.named().chain(&reading.ids).chain(&reading.shown).chain(tested).map(String::as_str);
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
