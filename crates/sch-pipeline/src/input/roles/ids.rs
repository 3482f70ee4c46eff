//! Telling the column of ids from the table alone.

use std::collections::HashSet;

use sch_base::{Result, invalid_data};

use super::frame::{Frame, Role};
use super::words::{announces_ids, names_the_objects, start_of_shared};
use crate::input::reading::Reading;

impl Frame {
    /// In mothur's shared file, the ids stand between a label and the number of columns that follow.
    pub(super) fn ids_of_shared_file(&mut self) -> Result<Option<usize>> {
        let table = &self.table;
        let by_header = start_of_shared(table.columns().iter().map(|column| column.name()));
        let counts_the_rest =
            |row: usize| table.number(row, 2) == Some((self.roles.len() - 3) as f64);
        let has_its_form = !table.notation.has_header
            && self.roles.len() > 4
            && table.rows() > 1
            && !self.has_fractions(1)
            && (0..table.rows()).all(counts_the_rest);
        let Some(start) = by_header.or(has_its_form.then_some(0)) else { return Ok(None) };
        let first = table.text(0, start);
        if let Some(other) = table.texts(start).find(|label| *label != first) {
            let error = invalid_data!("the shared file has the labels {first:?} and {other:?}");
            return Err(error.or("keep the rows of one"));
        }
        [0, start, start + 2].into_iter().for_each(|k| self.roles[k] = Role::Blank);
        Ok(Some(start + 1))
    }

    /// The first column, if it has the form of ids. Else a column called `id`, or one that lists the header.
    pub(super) fn guess_ids(&self) -> Option<usize> {
        let first = self.first_free();
        if first.is_some_and(|k| self.has_row_numbers(k)) {
            return self.column_called_id().or(first);
        }
        let has_their_form = |&k: &usize| {
            self.first_announces_ids()
                || self.heads_a_matrix(k)
                || self.numbers_the_objects(k)
                || (self.is_text(k) || self.has_leading_zeros(k)) && self.is_distinct(k)
        };
        first
            .filter(has_their_form)
            .or_else(|| self.column_called_id())
            .or_else(|| self.column_listing_the_header())
    }

    /// No program pads a measurement, as in `007`.
    fn has_leading_zeros(&self, column: usize) -> bool {
        self.table.texts(column).any(|text| matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]))
    }

    fn heads_a_matrix(&self, column: usize) -> bool {
        let names = self.table.columns()[column + 1..].iter().map(|other| other.name());
        self.table.notation.has_header && names.eq(self.table.texts(column))
    }

    fn column_listing_the_header(&self) -> Option<usize> {
        let names: HashSet<&str> =
            self.table.columns().iter().map(|column| column.name()).collect();
        let lists_names = |&k: &usize| {
            self.table.texts(k).all(|text| names.contains(&*text)) && self.is_distinct(k)
        };
        self.with_role(&[Role::Text]).into_iter().find(lists_names)
    }

    /// Distinct text under a header such as `site`, wherever it stands, unless the measure compares text.
    pub(super) fn text_naming_the_objects(&self, reading: &Reading) -> Option<usize> {
        if reading.takes_text {
            return None;
        }
        let names_them = |&k: &usize| names_the_objects(self.table.name(k)) && self.is_distinct(k);
        self.with_role(&[Role::Text]).into_iter().find(names_them)
    }

    /// The first filled column, unless it has another use.
    pub(super) fn first_free(&self) -> Option<usize> {
        let first = self.table.columns().iter().position(|column| !column.is_empty())?;
        let holds_objects =
            ["sequence", "tree"].contains(&self.table.name(first).to_lowercase().as_str());
        (!matches!(self.roles[first], Role::Named | Role::Blank) && !holds_objects).then_some(first)
    }

    pub(super) fn first_announces_ids(&self) -> bool {
        self.first_free()
            .map(|k| self.table.name(k))
            .is_some_and(|name| name.is_empty() || announces_ids(name))
    }

    /// A column such as `id` or `SampleID`, wherever it stands.
    pub(super) fn column_called_id(&self) -> Option<usize> {
        self.with_role(&[Role::Feature, Role::Text]).into_iter().find(|&k| {
            let name = self.table.name(k);
            announces_ids(name) && name.to_lowercase().ends_with("id") && self.is_distinct(k)
        })
    }

    /// Whether it holds the row numbers of R or pandas, which may have been sorted or filtered since.
    pub(super) fn has_row_numbers(&self, column: usize) -> bool {
        ["", "Unnamed: 0"].contains(&self.table.name(column))
            && self.table.texts(column).all(|text| text.parse::<u64>().is_ok())
    }

    /// Whether it has distinct whole numbers under a header such as `plot`.
    pub(super) fn numbers_the_objects(&self, column: usize) -> bool {
        names_the_objects(self.table.name(column))
            && !self.table.texts(column).any(|text| text.is_empty())
            && !self.has_fractions(column)
            && self.is_distinct(column)
    }
}
