//! Columns that describe the objects without being features: labels, weights and the like.

use std::collections::HashMap;

use sch_base::text::{counted, suggestion};
use sch_base::{invalid_data, invalid_parameter};
use sch_core::{Context, Result};
use sch_io::{Content, Table, TableOptions};

use crate::dataset::origin;

/// Each object's group.
#[derive(Clone, Debug)]
pub struct Labels {
    /// The column that they come from.
    pub column: String,
    /// Each object's label, which is empty if it has none.
    pub values: Vec<String>,
}

impl Labels {
    /// The distinct labels in order of appearance, and each object's position among them.
    pub fn groups(&self) -> (Vec<&str>, Vec<usize>) {
        let (mut names, mut known) = (Vec::new(), HashMap::new());
        let mut position = |label| {
            *known.entry(label).or_insert_with(|| {
                names.push(label);
                names.len() - 1
            })
        };
        let groups = self.values.iter().map(String::as_str).map(&mut position).collect();
        (names, groups)
    }
}

/// A table, with the row in it of each object.
pub(crate) struct Sheet<'a> {
    name: &'a str,
    table: &'a Table,
    rows: Vec<usize>,
    /// All the rows of each object, if it has several. They must agree.
    sets: &'a [Vec<usize>],
}

impl<'a> Sheet<'a> {
    /// The table that the objects themselves come from.
    pub fn own(name: &'a str, table: &'a Table, sets: Option<&'a [Vec<usize>]>) -> Self {
        let rows = sets.map_or_else(
            || (0..table.rows()).collect(),
            |sets| sets.iter().map(|rows| rows[0]).collect(),
        );
        Self { name, table, rows, sets: sets.unwrap_or_default() }
    }

    pub fn has(&self, column: &str) -> bool {
        !matches!(self.table.find(column), Ok(None))
    }

    /// Checks that a column has one value in each set.
    fn require_one_value(&self, column: usize) -> Result<()> {
        for (first, other) in
            self.sets.iter().flat_map(|rows| rows.iter().map(|row| (rows[0], *row)))
        {
            let cells = self.table.text(column)?;
            if cells[first] != cells[other] {
                let (name, first, other) = (
                    self.table.column(column).name(),
                    self.table.place(first),
                    self.table.place(other),
                );
                return Err(invalid_data!(
                    "{}: {first} and {other} are of one set, but differ in {name:?}",
                    self.name
                ));
            }
        }
        Ok(())
    }

    /// Matches the rows of a metadata table with the objects.
    pub fn joined(name: &'a str, table: &'a Table, ids: &[String]) -> Result<Self> {
        let own = table.ids().unwrap_or_default();
        let rows: HashMap<&String, usize> = own.iter().zip(0..).collect();
        let missing: Vec<&String> = ids.iter().filter(|id| !rows.contains_key(id)).collect();
        if let Some(first) = missing.first() {
            return Err(invalid_data!(
                "{name}: there is no row with the id {first:?} ({} missing in all); \
                 the first column must hold the id of every object",
                counted(missing.len(), "id is", "ids are")
            ));
        }
        Ok(Self { name, table, rows: ids.iter().map(|id| rows[id]).collect(), sets: &[] })
    }

    fn labels(&self, column: usize) -> Result<Labels> {
        self.require_one_value(column)?;
        let cells = self.table.text(column).map_err(|error| error.within(self.name))?;
        let values = self.rows.iter().map(|&row| cells[row].clone()).collect();
        Ok(Labels { column: self.table.column(column).name().to_owned(), values })
    }
}

pub(crate) fn read_metadata(name: &str, options: &TableOptions, cx: &Context) -> Result<Table> {
    let options = TableOptions {
        keep_all_text: true,
        expected: sch_io::Expected::Numbers,
        header: None,
        transpose: false,
        ..options.clone()
    };
    match sch_io::read(&origin(name, 0)?, &options, cx)? {
        Content::Table(mut table) => table.insist_on_ids(&options).map(|()| *table),
        _ => Err(invalid_data!("metadata must be a table with ids, such as a CSV file")),
    }
}

/// The input's own table, if it is one, and then the metadata.
pub(crate) struct Sheets<'a>(pub Vec<Sheet<'a>>);

impl Sheets<'_> {
    pub fn find(&self, column: &str) -> Result<(&Sheet<'_>, usize)> {
        let mut found = Vec::new();
        for sheet in &self.0 {
            let position = sheet.table.find(column).map_err(|error| error.within(sheet.name))?;
            found.extend(position.map(|position| (sheet, position)));
        }
        match found[..] {
            [only] => Ok(only),
            [(one, _), (other, _), ..] => Err(invalid_data!(
                "both {} and {} have a column {column:?}; rename one",
                one.name,
                other.name
            )),
            [] if self.0.is_empty() => Err(invalid_parameter!(
                "the input has no column {column:?}; give it in a table, with --metadata"
            )),
            [] => {
                let columns = self.0.iter().flat_map(|sheet| sheet.table.data_columns());
                let mut names: Vec<&str> = columns.map(|(_, column)| column.name()).collect();
                let turned = Some(self.0[0].table).filter(|table| table.is_transposed());
                names.extend(
                    turned.and_then(Table::ids).unwrap_or_default().iter().map(String::as_str),
                );
                let what = if turned.is_some() { "row or column" } else { "column" };
                Err(invalid_parameter!(
                    "there is no {what} {column:?}; {}",
                    suggestion(column, &names)
                ))
            }
        }
    }

    pub fn has(&self, column: &str) -> bool {
        self.0.iter().any(|sheet| sheet.has(column))
    }

    pub fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        let (sheet, position) = self.find(column)?;
        sheet.require_one_value(position)?;
        sheet
            .table
            .numbers(position, sheet.rows.iter().copied())
            .map_err(|error| error.within(sheet.name))
    }

    /// The named column, else one called `label` or `class`, else a table's only column of text.
    pub fn labels(&self, column: Option<&str>, dropped: &[String]) -> Result<Option<Labels>> {
        if let Some(column) = column {
            let (sheet, position) = self.find(column)?;
            return sheet.labels(position).map(Some);
        }
        let only = |test: fn(&sch_io::Column) -> bool| {
            self.0.iter().find_map(|sheet| {
                let mut columns = sheet.table.data_columns().filter(|(_, column)| {
                    !column.is_empty()
                        && test(column)
                        && !dropped.iter().any(|name| name.eq_ignore_ascii_case(column.name()))
                });
                columns
                    .next()
                    .filter(|(k, column)| {
                        columns.next().is_none()
                            && (column.is_called_label() || sheet.require_one_value(*k).is_ok())
                    })
                    .map(|(k, _)| sheet.labels(k))
            })
        };
        only(sch_io::Column::is_called_label)
            .or_else(|| only(|column| !column.is_numeric()))
            .transpose()
    }
}
