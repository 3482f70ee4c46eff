//! Columns that describe the objects without being features, in their own table or in the metadata.

use sch_base::text::{counted, did_you_mean};
use sch_base::{Error, Result, invalid_data, invalid_parameter};
use sch_io::formats::UNCALCULATED;

use super::reading::no_column;
use super::roles::{Frame, Role};
use crate::dataset::{Column, Ids, Labels, Levels};
use crate::settings;

/// The most missing ids that a suggestion lists.
const MOST_LISTED_IDS: usize = 10;

/// A cell as it is written, and its number if it is one.
pub(super) type TextAndValue = (String, Option<f64>);

/// Where in a table each object is.
pub(super) enum Rows<'a> {
    /// Each has the row of its own position.
    InOrder,
    /// Each has several, which must agree on what describes the object.
    Gathered(&'a [Vec<usize>]),
    /// Each has the row with its id, if there is one.
    Joined(Vec<Option<usize>>),
}

/// A table that describes the objects: the input's own, or the metadata.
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

    fn is_metadata(&self) -> bool {
        matches!(self.rows, Rows::Joined(_))
    }

    /// The row that has an object's cell in this column. None if the metadata lacks the object.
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

    /// Names the file of the metadata in an error that arose there.
    fn placed(&self, error: Error) -> Error {
        if self.is_metadata() {
            error.within(format_args!("in {}", self.frame.name))
        } else {
            error
        }
    }

    /// Whether a column says something about the objects, and is no feature.
    fn describes(&self, column: usize, takes_text: bool) -> bool {
        if self.is_metadata() {
            return true;
        }
        match self.frame.roles[column] {
            Role::Text => !takes_text,
            Role::PassedOver => self.frame.is_text(column),
            role => matches!(role, Role::Labels | Role::Named | Role::Names),
        }
    }

    /// The one column that passes a test, among those that are neither empty nor `taken`.
    fn only_column(&self, taken: &[&String], test: impl Fn(usize) -> bool) -> Option<usize> {
        let table = &self.frame.table;
        let is_taken = |k: usize| taken.iter().any(|name| name.eq_ignore_ascii_case(table.name(k)));
        let is_free = |k: usize| !table.columns()[k].is_empty() && !is_taken(k);
        let mut passing = self.frame.data_columns().filter(|&k| is_free(k) && test(k));
        match (passing.next(), passing.next()) {
            (Some(only), None) => Some(only),
            _ => None,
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

    /// The error for a name that no column has, with the closest names.
    pub fn no_column(&self, name: &str) -> Error {
        let mut known: Vec<String> =
            self.0.iter().flat_map(|side| side.frame.names(side.frame.data_columns())).collect();
        match self.0.first().map(|side| side.frame) {
            None => invalid_parameter!("it has no column {name:?}")
                .or(settings::METADATA.after("give a table of columns with")),
            Some(frame) if frame.table.notation.transposed => {
                if let Some(ids) = frame.id_column() {
                    known.extend(frame.texts(ids));
                }
                invalid_parameter!("there is no row or column {name:?}")
                    .or(did_you_mean(name, &known))
            }
            Some(_) => no_column(name, &known),
        }
    }

    /// The table that has this column, and its position there. Only the ids may be in both.
    fn find(&self, name: &str) -> Result<(&Side<'_>, usize)> {
        let mut found = Vec::new();
        for side in &self.0 {
            if let Some(k) = side.frame.table.find(name).map_err(|error| side.placed(error))? {
                found.push((side, k));
            }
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
    pub fn require_rows(&self, chosen: &[usize], ids: &Ids) -> Result<()> {
        let Some(Side { frame, rows: Rows::Joined(rows) }) = self.0.last() else { return Ok(()) };
        let missing: Vec<&str> =
            chosen.iter().filter(|&&i| rows[i].is_none()).map(|&i| ids[i].as_str()).collect();
        let Some(first) = missing.first() else { return Ok(()) };
        let header_of_ids = frame.id_column().map(|k| frame.table.name(k));
        if let Some(name) = header_of_ids
            && missing.contains(&name)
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
        let are_few = missing.len() <= MOST_LISTED_IDS && missing.len() < chosen.len();
        if are_few {
            let without_them = settings::WHERE.to(format!("id!={}", missing.join(",")));
            return Err(error.or("add it").or(without_them));
        }
        let name_the_ids = settings::IDS.after("name the column of ids with");
        if frame.table.rows() == ids.len() {
            let by_position =
                settings::JOIN.to("position").then("if the rows are in the same order");
            return Err(error.or(name_the_ids).or(by_position));
        }
        Err(error.or("add the rows").or(name_the_ids))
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
            for column in side.frame.data_columns().filter(|&k| side.describes(k, takes_text)) {
                // A column that varies within an object does not describe it.
                let rows: Option<Vec<usize>> =
                    chosen.iter().map(|&i| side.row(i, column).ok()?).collect();
                let Some(rows) = rows else { continue };
                if let Some(levels) = Levels::of_names(&column_of(side.frame, column, &rows)) {
                    found.push(levels);
                }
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
        for side in &self.0 {
            if let Some(k) = side.only_column(taken, |k| side.frame.is_called_label(k)) {
                return side.labels(k, chosen).map(Some);
            }
        }
        if !any_text {
            return Ok(None);
        }
        for side in &self.0 {
            let is_text = |k: usize| side.frame.is_text(k) && side.frame.roles[k] != Role::Objects;
            // This is only a guess, so a column that cannot be read as labels is no error.
            if let Some(k) = side.only_column(taken, is_text)
                && let Ok(labels) = side.labels(k, chosen)
            {
                return Ok(Some(labels));
            }
        }
        Ok(None)
    }
}
