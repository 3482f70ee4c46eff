//! Telling the column of ids from the table alone.

use std::collections::HashSet;

use sch_base::{Result, invalid_data};

use super::frame::{Frame, Role};
use super::words::{announces_ids, has_leading_zero, names_the_objects, start_of_shared};
use crate::input::reading::Reading;

impl Frame {
    /// In mothur's shared file, the ids stand between a label and the number of columns that follow.
    pub(super) fn ids_of_shared_file(&mut self) -> Result<Option<usize>> {
        let table = &self.table;
        let by_header = start_of_shared(table.columns().iter().map(|column| column.name()));
        let start = match by_header {
            Some(start) => start,
            None if self.is_shared_file_without_header() => 0,
            None => return Ok(None),
        };
        let first = table.text(0, start);
        if let Some(other) = table.texts(start).find(|label| *label != first) {
            let error = invalid_data!("the shared file has the labels {first:?} and {other:?}");
            return Err(error.or("keep the rows of one"));
        }
        for k in [0, start, start + 2] {
            self.roles[k] = Role::Blank;
        }
        Ok(Some(start + 1))
    }

    /// Whether each row has a label, an id, and then the number of its further cells, as `0.03 A 2 17 4` has.
    fn is_shared_file_without_header(&self) -> bool {
        const LEADING_COLUMNS: usize = 3;
        let table = &self.table;
        let otus = self.roles.len().saturating_sub(LEADING_COLUMNS);
        let is_large_enough = otus > 1 && table.rows() > 1;
        if table.notation.has_header || !is_large_enough {
            return false;
        }
        let counts_the_otus = |row: usize| table.number(row, 2) == Some(otus as f64);
        !self.has_fractions(1) && (0..table.rows()).all(counts_the_otus)
    }

    /// The first column, if it has the form of ids. Else a column called `id`, or one that lists the header.
    pub(super) fn guess_ids(&self) -> Option<usize> {
        let first = self.first_free();
        if first.is_some_and(|k| self.has_row_numbers(k)) {
            return self.column_called_id().or(first);
        }
        if first.is_some_and(|k| self.first_announces_ids() || self.looks_like_ids(k)) {
            return first;
        }
        self.column_called_id().or_else(|| self.column_listing_the_header())
    }

    fn looks_like_ids(&self, column: usize) -> bool {
        if self.heads_a_matrix(column) || self.numbers_the_objects(column) {
            return true;
        }
        let holds_names =
            self.is_text(column) || self.table.texts(column).any(|text| has_leading_zero(&text));
        holds_names && self.is_distinct(column)
    }

    /// Whether its cells are the names of the columns after it, in their order.
    fn heads_a_matrix(&self, column: usize) -> bool {
        let names = self.table.columns()[column + 1..].iter().map(|other| other.name());
        self.table.notation.has_header && names.eq(self.table.texts(column))
    }

    /// A column of distinct text in which each cell is the name of a column.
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
        let is_taken = matches!(self.roles[first], Role::Named | Role::Blank);
        if is_taken || holds_objects { None } else { Some(first) }
    }

    /// Whether the header of the first free column is empty, or a word such as `id`.
    pub(super) fn first_announces_ids(&self) -> bool {
        let Some(first) = self.first_free() else { return false };
        let name = self.table.name(first);
        name.is_empty() || announces_ids(name)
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
