//! The roles of the columns of a file whose objects are its columns.

use sch_base::resources::budget::reserve;
use sch_base::suggestions::Setting;
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_io::table::{Cell, Row, first_repeat};

use super::header::is_evenly_stepped;
use super::words::{announces_ids, ends_in_id, names_an_axis, names_the_rows, start_of_shared};
use crate::input::reading::{Log, Reading};

/// The header and the rows of the transposed table. The file's header becomes the column `id`.
pub(super) fn transpose(
    header: Option<Row>,
    rows: Vec<Row>,
    reading: &Reading,
    are_series: bool,
    log: &mut Log,
    cx: &Context,
) -> Result<(Option<Row>, Vec<Row>)> {
    if start_of_shared(header.iter().flat_map(Row::texts)).is_some() {
        let error = invalid_parameter!("a shared file has its samples in rows already");
        return Err(error.or(Setting::Transpose.after("leave out")));
    }
    let width = header.iter().chain(&rows).map(Row::extent).max().unwrap_or(0);
    reserve(
        cx,
        (width as f64 / 2.0 + 40.0) * rows.len() as f64,
        "the transposed table",
        "use .npy",
    )?;
    let file = File { header, rows, width };
    let stated = reading.ids.as_deref().and_then(|name| {
        (0..width).find(|&k| file.name(k).is_some_and(|header| header.eq_ignore_ascii_case(name)))
    });
    log.acted.extend(reading.ids.clone().filter(|_| stated.is_some()));
    let (first, is_for_names) = stated.map_or_else(|| file.first_column(), |k| Ok((k, true)))?;
    let has_names = is_for_names && file.body(first).any(|cell| cell != Cell::Empty);
    let lacks_name =
        |row: &&Row| row.text(first).is_empty() && (first..width).any(|k| row.cell(k).is_number());
    // The times of a series need no names.
    if let Some(row) = file.rows.iter().find(lacks_name).filter(|_| has_names && !are_series) {
        return Err(
            invalid_data!("line {}: the row has numbers but no name", row.line).or("give it one")
        );
    }
    let candidates =
        if stated.is_some() { 0..width } else { first + usize::from(is_for_names)..width };
    let objects = file.objects(
        candidates.filter(|&k| Some(k) != stated),
        has_names.then_some(first),
        reading,
        log,
    )?;

    let name = |(k, row): (usize, &Row)| {
        if has_names { row.text(first).to_owned() } else { (k + 1).to_string() }
    };
    let names =
        file.header.iter().map(|_| "id".to_owned()).chain(file.rows.iter().enumerate().map(name));
    let header = (has_names || file.header.is_some()).then(|| Row::new(0, names));
    Ok((header, objects.into_iter().map(|k| Row::new(k as u64 + 1, file.column(k))).collect()))
}

fn heads_names(name: &str) -> bool {
    announces_ids(name) || names_the_rows(name) || names_an_axis(name)
}

/// The cells as they stand in the file.
struct File {
    header: Option<Row>,
    rows: Vec<Row>,
    width: usize,
}

impl File {
    fn column(&self, k: usize) -> impl Iterator<Item = &str> {
        self.header.iter().chain(&self.rows).map(move |row| row.text(k))
    }

    fn name(&self, k: usize) -> Option<&str> {
        self.header.as_ref().map(|names| names.text(k))
    }

    fn body(&self, k: usize) -> impl Iterator<Item = Cell> {
        self.rows.iter().map(move |row| row.cell(k))
    }

    fn first_filled(&self, k: usize) -> Option<&str> {
        self.column(k).find(|text| !text.is_empty())
    }

    /// The first column that matters, and whether it holds the names of the features.
    fn first_column(&self) -> Result<(usize, bool)> {
        let first = (0..self.width).find(|&k| self.first_filled(k).is_some());
        let first = first.ok_or_else(|| {
            invalid_data!("the file is empty").or("it needs a column for each object")
        })?;
        // R and pandas put their row numbers in front of the names.
        let is_numbered = self.name(first) == Some("")
            && self.body(first).all(Cell::is_number)
            && first + 2 < self.width
            && (self.name(first + 1).is_some_and(heads_names)
                || self.body(first + 1).all(|cell| cell == Cell::Text))
            && first_repeat(self.column(first + 1)).is_none();
        let first = first + usize::from(is_numbered);
        let steps: Vec<f64> = self.body(first).filter_map(Cell::number).collect();
        let is_for_names = steps.len()
            < self.body(first).filter(|cell| *cell == Cell::Text).count().max(1)
            || self.name(first).is_some_and(|name| name.is_empty() || heads_names(name))
            || self.header.is_some() && steps.len() >= 5 && is_evenly_stepped(&steps);
        Ok((first, is_for_names))
    }

    /// Those of the columns that are objects. A taxonomy describes the features, and so do its
    /// empty ranks and QIIME 2's confidence in it.
    fn objects(
        &self,
        columns: impl Iterator<Item = usize>,
        names: Option<usize>,
        reading: &Reading,
        log: &mut Log,
    ) -> Result<Vec<usize>> {
        let mut objects = Vec::new();
        let mut left_out = Vec::new();
        let mut is_annotation = false;
        for (k, name) in columns.filter_map(|k| Some((k, self.first_filled(k)?))) {
            is_annotation = match self.body(k).any(Cell::is_number) {
                true => is_annotation && name.eq_ignore_ascii_case("confidence"),
                false => is_annotation || self.body(k).any(|cell| cell == Cell::Text),
            };
            let dropped = reading
                .dropped
                .iter()
                .find(|other| self.header.is_some() && other.eq_ignore_ascii_case(name));
            let names_a_row = || names.is_some_and(|k| self.column(k).any(|other| other == name));
            if dropped.is_some() && Cell::of(name).is_number() && names_a_row() {
                let error = invalid_parameter!(
                    "both a row and a column are called {name:?}, so it is unclear which to drop"
                );
                return Err(error.or("rename one"));
            }
            let holds_ids =
                self.header.is_some() && (name.eq_ignore_ascii_case("id") || ends_in_id(name));
            if dropped.is_some() || is_annotation || holds_ids {
                log.acted.extend(dropped.cloned());
                left_out.push(name.to_owned());
            } else {
                objects.push(k);
            }
        }
        log.not_used(&left_out);
        if objects.is_empty() {
            return Err(
                invalid_data!("no column of numbers is left").or("it needs one for each object")
            );
        }
        Ok(objects)
    }
}
