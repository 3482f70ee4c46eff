//! From cells to a table: the rows of data go to the builder, transposed if the objects are columns.

use std::borrow::Cow;
use std::collections::HashSet;

use sch_base::buffers::Footprint;
use sch_base::resources::budget::{holding, reserve};
use sch_base::text::counted;
use sch_base::{Context, Error, Result, invalid_data};
use sch_io::table::{Builder, Cell, Cells, Notation, Row, Table};

use super::comments::{Body, is_comment};
use super::top::{Purpose, Top};
use super::transpose::transpose;
use super::words::{has_leading_zero, suggests_a_role};
use crate::input::reading::{Log, Reading};

/// The builder needs memory for each cell of a batch, so a transposed table is given to it in parts.
const CELLS_PER_BATCH: usize = 1 << 17;
/// The rows of a transposed table that show which of its columns hold names.
const SAMPLE_ROWS: usize = 200;

/// A table whose rows have their roles.
pub(in crate::input) struct Tabulated {
    pub table: Table,
    /// How the file was read, apart from its header.
    pub dialect: Vec<String>,
    /// The columns whose numbers are names, according to a row of types.
    pub categorical: Vec<bool>,
}

/// Finds the header, skips the titles and comments, and makes a table of the other rows.
pub(in crate::input) fn tabulate(
    cells: Cells,
    reading: &Reading,
    purpose: &Purpose<'_>,
    log: &mut Log,
    cx: &Context,
) -> Result<Tabulated> {
    let Top { skipped, header, start, transposed } = Top::of(&cells, reading, purpose)?;
    let inherited_decimal = reading.inherited.decimal.filter(|mark| cells.may_have(*mark));
    let notation = Notation {
        has_header: header.is_some(),
        transposed,
        decimal: reading.decimal.or(inherited_decimal),
        separator: cells.separator,
    };
    let width = width_of(header.as_ref(), &cells.head()[start..]);
    let body = Body::new(width, header.as_ref());
    let mut reader = DataReader { body, start, notation, reading, purpose, cx };
    let (table, mut dialect) = if transposed {
        reader.read_transposed(cells, header, log)?
    } else {
        reader.read_as_written(cells, header.as_ref())?
    };

    let body = reader.body;
    if table.has_decimal_commas() {
        dialect.push("decimal commas".to_owned());
    }
    if skipped > 0 {
        dialect.push(counted(skipped, "line", "lines") + " skipped at the top");
    }
    if body.comments > 0 {
        dialect.push(counted(body.comments, "comment", "comments") + " skipped");
    }
    Ok(Tabulated { table, dialect, categorical: body.categorical })
}

/// Reads the rows below the header.
struct DataReader<'a> {
    body: Body,
    /// The position of the first of them.
    start: usize,
    notation: Notation,
    reading: &'a Reading,
    purpose: &'a Purpose<'a>,
    cx: &'a Context,
}

impl DataReader<'_> {
    /// The table with a row for each row of data, and how the file was read.
    fn read_as_written(
        &mut self,
        cells: Cells,
        header: Option<&Row>,
    ) -> Result<(Table, Vec<String>)> {
        let cx = self.cx;
        let sample = &cells.head()[self.start..];
        let gaps = Gaps::of(sample, self.reading);
        let specs = columns(header, self.body.width, sample, self.reading, self.purpose);
        let mut builder = Builder::new(specs, self.notation, cx);
        let dialect =
            cells.visit(self.start, &mut |rows| self.add(rows, &gaps, &mut builder), cx)?;
        self.require_clear_ids()?;
        Ok((builder.finish()?, dialect))
    }

    /// Gives the builder those of the rows that hold data, and an empty row for each gap.
    fn add(&mut self, rows: &[&Row], gaps: &Gaps, builder: &mut Builder<'_>) -> Result<()> {
        let mut data = Vec::with_capacity(rows.len());
        for &row in rows {
            if !self.is_data(row)? {
                continue;
            }
            if row.extent() > builder.width() {
                builder.widen(row.extent())?;
            }
            for _ in 0..gaps.above(row) {
                data.push(Cow::Owned(Row::new(row.line - 1, [""])));
            }
            data.push(self.body.without_missing_terms(row));
        }
        builder.extend(&Vec::from_iter(data.iter().map(Cow::as_ref)))
    }

    /// The table with a row for each column of the file that is an object, and how the file was read.
    fn read_transposed(
        &mut self,
        cells: Cells,
        header: Option<Row>,
        log: &mut Log,
    ) -> Result<(Table, Vec<String>)> {
        let cx = self.cx;
        let mut held = HeldRows::default();
        let dialect = cells.visit(self.start, &mut |rows| self.hold(rows, &mut held), cx)?;
        self.require_clear_ids()?;
        // A row of types describes the columns of the file, which are no longer columns.
        self.body.categorical.clear();

        let cx = &holding(cx, 2.0 * held.size);
        let (header, rows) =
            transpose(header, held.rows, self.reading, self.purpose.is_ragged, log, cx)?;
        let width = rows.iter().map(Row::width).max().unwrap_or(0);
        let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
        let specs = columns(header.as_ref(), width, sample, self.reading, self.purpose);
        let notation = Notation { has_header: header.is_some(), ..self.notation };
        let mut builder = Builder::new(specs, notation, cx);
        for batch in rows.chunks(CELLS_PER_BATCH.div_ceil(width.max(1))) {
            builder.extend(&Vec::from_iter(batch))?;
        }
        Ok((builder.finish()?, dialect))
    }

    /// Keeps a copy of those of the rows that hold data.
    fn hold(&mut self, rows: &[&Row], held: &mut HeldRows) -> Result<()> {
        for &row in rows {
            if self.is_data(row)? {
                held.size += row.footprint();
                let what = format_args!("transposing up to line {}", row.line);
                reserve(self.cx, held.size, what, "use .npy")?;
                held.rows.push(row.clone());
            }
        }
        Ok(())
    }

    /// Whether the next row holds data. If it does, it must fit the table.
    fn is_data(&mut self, row: &Row) -> Result<bool> {
        if !self.purpose.is_fixed && !self.body.is_data(row) {
            return Ok(false);
        }
        let may_grow = self.purpose.is_ragged && !self.notation.has_header;
        if row.extent() > self.body.width && !may_grow {
            return Err(too_many_cells(row, self.body.width));
        }
        Ok(true)
    }

    /// A `#` is part of an id without any doubt once the user has named the column of ids.
    fn require_clear_ids(&self) -> Result<()> {
        if self.reading.ids.is_some() { Ok(()) } else { self.body.require_clear_ids() }
    }
}

/// The rows of a file that is to be transposed.
#[derive(Default)]
struct HeldRows {
    rows: Vec<Row>,
    /// Their memory, in units of 8 bytes.
    size: f64,
}

/// The width of the header, or else of the widest row that may hold data.
fn width_of(header: Option<&Row>, sample: &[Row]) -> usize {
    if let Some(header) = header {
        return header.width();
    }
    let data = sample.iter().filter(|row| !is_comment(row) || row.has_number());
    data.map(Row::extent).max().unwrap_or(0)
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
        let first_line = rows.first().map_or(0, |row| row.line);
        let has_row_names = rows.iter().any(|row| !is_comment(row) && row.cell(0) == Cell::Text);
        let are_times = reading.rows_are_times && reading.long.is_empty() && !has_row_names;
        if !are_times {
            return Self { first_line, spacing: None };
        }
        Self { first_line, spacing: rows.iter().skip(1).map(|row| row.empty_above).min() }
    }

    /// The number of times without a value just above this row.
    fn above(&self, row: &Row) -> usize {
        match self.spacing {
            Some(spacing) if row.line > self.first_line => row.empty_above / (spacing + 1),
            _ => 0,
        }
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
    let named = names_in_use(reading, purpose);
    let is_name = |text: &str| has_leading_zero(text) || Cell::of(text) == Cell::Text;
    let holds_names = |k: usize| sample.iter().any(|row| !is_comment(row) && is_name(row.text(k)));
    let mut columns = Vec::with_capacity(width);
    for k in 0..width {
        let name = header.map_or_else(|| (k + 1).to_string(), |names| names.text(k).to_owned());
        let keeps_text = purpose.keeps_all_text
            || k <= first_used.unwrap_or(0)
            || named.contains(&name.to_lowercase())
            || suggests_a_role(&name)
            || holds_names(k);
        columns.push((name, keeps_text));
    }
    columns
}

/// The names that an option, the metadata or a convention gives a meaning, in lower case.
fn names_in_use(reading: &Reading, purpose: &Purpose<'_>) -> HashSet<String> {
    let tested = reading.tests.iter().map(|test| &test.column);
    let in_options = reading.named().chain(&reading.ids).chain(&reading.shown).chain(tested);
    let in_metadata = purpose.known_columns.iter().copied();
    let by_convention = ["sequence", "tree", "group"];
    in_options
        .map(String::as_str)
        .chain(in_metadata)
        .chain(by_convention)
        .map(str::to_lowercase)
        .collect()
}
