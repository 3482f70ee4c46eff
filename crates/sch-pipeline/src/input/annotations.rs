//! Columns that describe the objects without being features, in their own table or in the metadata.

use sch_base::suggestions::Setting;
use sch_base::text::{counted, did_you_mean};
use sch_base::{Error, Result, invalid_data, invalid_parameter};
use sch_io::formats::UNCALCULATED;

use super::reading::no_column;
use super::roles::{Frame, Role};
use crate::dataset::{Column, Labels, Levels};

/// A cell as it is written, and its number if it is one.
type TextAndValue = (String, Option<f64>);

/// Where in a table each object is.
pub(super) enum Rows<'a> {
    /// Each has the row of its own position.
    InOrder,
    /// Each has several, which must agree on what describes the object.
    Gathered(&'a [Vec<usize>]),
    /// Each has the row with its id, if there is one.
    Joined(Vec<Option<usize>>),
}

/// A table that describes the objects.
pub(super) struct Side<'a> {
    pub frame: &'a Frame,
    pub rows: Rows<'a>,
}

impl<'a> Side<'a> {
    pub fn of_input(frame: &'a Frame) -> Self {
        Self { frame, rows: Rows::InOrder }
    }

    pub fn has(&self, name: &str) -> bool {
        !matches!(self.frame.table.find(name), Ok(None))
    }

    fn row(&self, object: usize, column: usize) -> Result<Option<usize>> {
        let (rows, table) = match &self.rows {
            Rows::InOrder => return Ok(Some(object)),
            Rows::Joined(rows) => return Ok(rows[object]),
            Rows::Gathered(sets) => (&sets[object], &self.frame.table),
        };
        match rows.iter().find(|&&row| table.text(row, column) != table.text(rows[0], column)) {
            None => Ok(Some(rows[0])),
            Some(&other) => {
                let one = table.place(rows[0]);
                let other = table.place(other);
                let name = table.name(column);
                Err(invalid_data!("{one} and {other} are of one object, but differ in {name:?}"))
            }
        }
    }

    fn text(&self, object: usize, column: usize) -> Result<Option<String>> {
        Ok(self.row(object, column)?.map(|row| self.frame.table.text(row, column).into_owned()))
    }

    fn labels(&self, column: usize, chosen: &[usize]) -> Result<Labels> {
        let values = chosen.iter().map(|&i| self.text(i, column).map(Option::unwrap_or_default));
        let values: Vec<String> = values.collect::<Result<_>>()?;
        let name = self.frame.table.name(column);
        if values.iter().any(|label| label == UNCALCULATED) {
            let error =
                invalid_data!("the column {name:?} has a formula that was never calculated");
            return Err(error.or("calculate the workbook in a spreadsheet program, and save it"));
        }
        Ok(Labels::new(name, values))
    }

    fn placed(&self, error: Error) -> Error {
        if let Rows::Joined(_) = self.rows {
            error.within(format_args!("in {}", self.frame.name))
        } else {
            error
        }
    }
}

/// Some rows of a column. Ids and classes are names even if they are numbers.
pub(super) fn column_of(frame: &Frame, column: usize, rows: &[usize]) -> Column {
    let table = &frame.table;
    let is_numeric = !frame.is_text(column)
        && frame.roles[column] != Role::Ids
        && !frame.is_called_label(column);
    Column {
        name: table.name(column).to_owned(),
        texts: rows.iter().map(|&row| table.text(row, column).into_owned()).collect(),
        numbers: is_numeric.then(|| {
            rows.iter().map(|&row| table.number(row, column).unwrap_or(f64::NAN)).collect()
        }),
    }
}

/// The input's own table, if it is one, and then the metadata.
pub(super) struct Annotations<'a>(pub Vec<Side<'a>>);

impl Annotations<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|side| side.has(name))
    }

    pub fn no_column(&self, name: &str) -> Error {
        let mut known: Vec<String> =
            self.0.iter().flat_map(|side| side.frame.names(side.frame.data_columns())).collect();
        match self.0.first().map(|side| side.frame) {
            None => invalid_parameter!("it has no column {name:?}")
                .or(Setting::Metadata.after("give a table of columns with")),
            Some(frame) if frame.table.notation.transposed => {
                known.extend(frame.id_column().into_iter().flat_map(|k| frame.texts(k)));
                invalid_parameter!("there is no row or column {name:?}")
                    .or(did_you_mean(name, &known))
            }
            Some(_) => no_column(name, &known),
        }
    }

    fn find(&self, name: &str) -> Result<(&Side<'_>, usize)> {
        let mut found = Vec::new();
        for side in &self.0 {
            found.extend(
                side.frame.table.find(name).map_err(|error| side.placed(error))?.map(|k| (side, k)),
            );
        }
        match found[..] {
            [] => Err(self.no_column(name)),
            [(side, k), (other, _)] if side.frame.roles[k] != Role::Ids => {
                Err(invalid_data!("both it and {} have a column {name:?}", other.frame.name)
                    .or("rename one"))
            }
            [first, ..] => Ok(first),
        }
    }

    /// Checks that the metadata has a row for each of these objects.
    pub fn require_rows(&self, chosen: &[usize], ids: &[String]) -> Result<()> {
        let Some(Side { frame, rows: Rows::Joined(rows) }) = self.0.last() else { return Ok(()) };
        let missing: Vec<&str> =
            chosen.iter().filter(|&&i| rows[i].is_none()).map(|&i| ids[i].as_str()).collect();
        let Some(first) = missing.first() else { return Ok(()) };
        if let Some(name) =
            frame.id_column().map(|k| frame.table.name(k)).filter(|name| missing.contains(name))
        {
            let error = invalid_data!(
                "{} starts with the row of {name:?}, and so has no header",
                frame.name
            );
            return Err(error.or("add a first line that names its columns"));
        }
        let count = counted(missing.len(), "id is", "ids are");
        let error = invalid_data!(
            "{} has no row with the id {first:?} ({count} missing in all)",
            frame.name
        );
        Err(match missing.len() {
            ..=10 if missing.len() < chosen.len() => {
                error.or("add it").or(Setting::Where.to(format!("id!={}", missing.join(","))))
            }
            _ if frame.table.rows() == ids.len() => error
                .or(Setting::Ids.after("name the column of ids with"))
                .or(Setting::Join.to("position").then("if the rows are in the same order")),
            _ => error.or("add the rows").or(Setting::Ids.after("name the column of ids with")),
        })
    }

    /// Like [`Annotations::find`], for a column whose numbers are going to be used.
    fn find_with_clear_marks(&self, name: &str) -> Result<(&Side<'_>, usize)> {
        let (side, column) = self.find(name)?;
        if !side.frame.is_text(column) {
            side.frame.table.check_marks(&[column]).map_err(|error| side.placed(error))?;
        }
        Ok((side, column))
    }

    /// The text and the value of every object's cell, unless the metadata lacks the object.
    pub fn cells(&self, name: &str, count: usize) -> Result<Vec<Option<TextAndValue>>> {
        let (side, column) = self.find_with_clear_marks(name)?;
        let table = &side.frame.table;
        let cell = |row: usize| (table.text(row, column).into_owned(), table.number(row, column));
        (0..count).map(|i| Ok(side.row(i, column)?.map(cell))).collect()
    }

    pub fn numbers(&self, name: &str, chosen: &[usize]) -> Result<Vec<f64>> {
        let (side, column) = self.find_with_clear_marks(name)?;
        let number =
            |&i: &usize| side.frame.table.require_number(side.row(i, column)?.unwrap_or(0), column);
        chosen.iter().map(number).collect::<Result<_>>().map_err(|error| side.placed(error))
    }

    pub fn column(&self, name: &str, chosen: &[usize]) -> Result<Column> {
        let (side, column) = self.find_with_clear_marks(name)?;
        let rows: Vec<usize> =
            chosen.iter().map(|&i| Ok(side.row(i, column)?.unwrap_or(0))).collect::<Result<_>>()?;
        Ok(Column { name: name.to_owned(), ..column_of(side.frame, column, &rows) })
    }

    /// The columns that are no features, and in which the values of these objects repeat. A table's own text is
    /// among its features if the measure `takes_text`.
    pub fn repeating(&self, chosen: &[usize], takes_text: bool) -> Vec<Levels> {
        let mut found = Vec::new();
        for side in &self.0 {
            let describes = |column: &usize| match side.frame.roles[*column] {
                _ if matches!(side.rows, Rows::Joined(_)) => true,
                Role::Text => !takes_text,
                Role::PassedOver => side.frame.is_text(*column),
                role => matches!(role, Role::Labels | Role::Named | Role::Names),
            };
            for column in side.frame.data_columns().filter(describes) {
                // A column that varies within an object does not describe it.
                let rows: Option<Vec<usize>> =
                    chosen.iter().map(|&i| side.row(i, column).ok()?).collect();
                found.extend(
                    rows.and_then(|rows| Levels::of_names(&column_of(side.frame, column, &rows))),
                );
            }
        }
        found
    }

    pub fn labels(&self, name: &str, chosen: &[usize]) -> Result<Labels> {
        let (side, column) = self.find(name)?;
        side.labels(column, chosen)
    }

    /// A table's only column called `label` or `class` or else, if `any_text`, its only column of text.
    pub fn guess_labels(
        &self,
        taken: &[&String],
        chosen: &[usize],
        any_text: bool,
    ) -> Result<Option<Labels>> {
        let only = |side: &Side<'_>, test: &dyn Fn(usize) -> bool| {
            let table = &side.frame.table;
            let is_free =
                |k: usize| !taken.iter().any(|name| name.eq_ignore_ascii_case(table.name(k)));
            let mut columns = side
                .frame
                .data_columns()
                .filter(|&k| !table.columns()[k].is_empty() && is_free(k) && test(k));
            columns.next().filter(|_| columns.next().is_none()).map(|k| side.labels(k, chosen))
        };
        let called = self.0.iter().find_map(|side| only(side, &|k| side.frame.is_called_label(k)));
        let of_text = |side| {
            only(side, &|k| side.frame.is_text(k) && side.frame.roles[k] != Role::Objects)?.ok()
        };
        called.or_else(|| self.0.iter().filter(|_| any_text).find_map(of_text).map(Ok)).transpose()
    }
}
