//! The roles of the columns of a file whose objects are its columns.

use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, invalid_data, invalid_parameter};
use sch_io::table::{Cell, Row, first_repeat};

use super::header::is_evenly_stepped;
use super::words::{announces_ids, ends_in_id, names_an_axis, names_the_rows, start_of_shared};
use crate::input::reading::{Log, Reading};
use crate::settings;

/// From this many numbers in equal steps, a first column is an axis such as time, and no object.
const FEWEST_STEPS: usize = 5;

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
        return Err(error.or(settings::TRANSPOSE.after("leave out")));
    }
    let width = header.iter().chain(&rows).map(Row::extent).max().unwrap_or(0);
    let size = (width as f64 / 2.0 + 40.0) * rows.len() as f64;
    reserve(cx, size, "the transposed table", "use .npy")?;
    let file = File { header, rows, width };

    let stated = reading.ids.as_deref().and_then(|name| file.column_called(name));
    let (first, is_for_names) = match stated {
        Some(k) => {
            log.acted.extend(reading.ids.clone());
            (k, true)
        }
        None => file.first_column()?,
    };
    let has_names = is_for_names && file.body(first).any(|cell| cell != Cell::Empty);
    // The times of a series need no names.
    if has_names && !are_series {
        file.require_names(first)?;
    }
    let names = has_names.then_some(first);

    let start = if stated.is_some() { 0 } else { first + usize::from(is_for_names) };
    let candidates = (start..width).filter(|&k| Some(k) != stated);
    let objects = file.objects(candidates, names, reading, log)?;
    let rows = objects.into_iter().map(|k| Row::new(k as u64 + 1, file.column(k))).collect();
    Ok((file.transposed_header(names), rows))
}

/// Whether a header such as `id`, `gene` or `time` stands above the names of the rows.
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

    fn column_called(&self, name: &str) -> Option<usize> {
        (0..self.width)
            .find(|&k| self.name(k).is_some_and(|header| header.eq_ignore_ascii_case(name)))
    }

    /// The cells of a column below the header.
    fn body(&self, k: usize) -> impl Iterator<Item = Cell> {
        self.rows.iter().map(move |row| row.cell(k))
    }

    fn first_filled(&self, k: usize) -> Option<&str> {
        self.column(k).find(|text| !text.is_empty())
    }

    /// Refuses a row that has numbers, but nothing in the column of names.
    fn require_names(&self, names: usize) -> Result<()> {
        let has_numbers = |row: &Row| (names..self.width).any(|k| row.cell(k).is_number());
        match self.rows.iter().find(|row| row.text(names).is_empty() && has_numbers(row)) {
            Some(row) => Err(invalid_data!("line {}: the row has numbers but no name", row.line)
                .or("give it one")),
            None => Ok(()),
        }
    }

    /// `id` for the file's header, and then the name or else the number of each row. None if the file has
    /// neither a header nor a column of names.
    fn transposed_header(&self, names: Option<usize>) -> Option<Row> {
        if names.is_none() && self.header.is_none() {
            return None;
        }
        let corner = self.header.iter().map(|_| "id".to_owned());
        let features = self.rows.iter().enumerate().map(|(i, row)| match names {
            Some(k) => row.text(k).to_owned(),
            None => (i + 1).to_string(),
        });
        Some(Row::new(0, corner.chain(features)))
    }

    /// The first column that matters, and whether it holds the names of the features.
    fn first_column(&self) -> Result<(usize, bool)> {
        let first = (0..self.width).find(|&k| self.first_filled(k).is_some());
        let first = first.ok_or_else(|| {
            invalid_data!("the file is empty").or("it needs a column for each object")
        })?;
        let first = if self.has_row_numbers_before_names(first) { first + 1 } else { first };
        Ok((first, self.holds_names(first)))
    }

    /// R and pandas put their row numbers in front of the names, under an empty header.
    fn has_row_numbers_before_names(&self, k: usize) -> bool {
        let has_row_numbers = self.name(k) == Some("") && self.body(k).all(Cell::is_number);
        let next = k + 1;
        let has_room_for_objects = next + 1 < self.width;
        if !has_row_numbers || !has_room_for_objects {
            return false;
        }
        let names_follow = self.name(next).is_some_and(heads_names)
            || self.body(next).all(|cell| cell == Cell::Text);
        names_follow && first_repeat(self.column(next)).is_none()
    }

    /// Whether a column names the rows: it is mostly text, its header says so, or it is an axis such as 0, 5, 10.
    fn holds_names(&self, k: usize) -> bool {
        let numbers: Vec<f64> = self.body(k).filter_map(Cell::number).collect();
        let words = self.body(k).filter(|cell| *cell == Cell::Text).count();
        let is_text = numbers.is_empty() || numbers.len() < words;
        let is_called_names = self.name(k).is_some_and(|name| name.is_empty() || heads_names(name));
        let is_axis =
            self.header.is_some() && numbers.len() >= FEWEST_STEPS && is_evenly_stepped(&numbers);
        is_text || is_called_names || is_axis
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
        let has_header = self.header.is_some();
        for k in columns {
            let Some(name) = self.first_filled(k) else { continue };
            let follows_annotation = is_annotation;
            is_annotation = if self.body(k).any(Cell::is_number) {
                follows_annotation && name.eq_ignore_ascii_case("confidence")
            } else {
                follows_annotation || self.body(k).any(|cell| cell == Cell::Text)
            };
            let dropped =
                reading.dropped.iter().find(|other| has_header && other.eq_ignore_ascii_case(name));
            let names_a_row = || names.is_some_and(|k| self.column(k).any(|other| other == name));
            if dropped.is_some() && Cell::of(name).is_number() && names_a_row() {
                let error = invalid_parameter!(
                    "both a row and a column are called {name:?}, so it is unclear which to drop"
                );
                return Err(error.or("rename one"));
            }
            let holds_ids = has_header && (name.eq_ignore_ascii_case("id") || ends_in_id(name));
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
