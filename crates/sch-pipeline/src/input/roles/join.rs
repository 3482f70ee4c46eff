//! Joining the metadata to the objects, and telling which columns hold the ids that join them.

use sch_base::suggestions::Setting;
use sch_base::text::counted;
use sch_base::{Result, invalid_data};

use super::frame::{Frame, Role};
use super::words::{announces_ids, names_the_rows};
use crate::dataset::{Description, are_row_numbers};
use crate::input::ids::match_ids;
use crate::input::reading::{Join, Reading};

impl Frame {
    /// Gives a table of metadata its ids: the column that the user names, else the usual one, else the first.
    pub fn assign_key(&mut self, reading: &Reading) -> Result<()> {
        self.mark_named(reading)?;
        let stated =
            reading.ids.as_deref().map(|name| self.table.find(name)).transpose()?.flatten();
        let called_id = self
            .column_called_id()
            .filter(|_| self.has_row_numbers(0) || !self.first_announces_ids());
        let first =
            self.first_free().filter(|&k| reading.join == Join::Id || self.guess_ids() == Some(k));
        if let Some(key) = stated.or(called_id).or(first) {
            self.roles[key] = Role::Ids;
        }
        Ok(())
    }

    /// The input's column that holds the ids of the metadata, which gets the matching column as its ids.
    ///
    /// Numbers can match by chance. So a column of them must be the first, or have its name in both tables.
    pub(super) fn ids_shared_with(
        &self,
        metadata: &mut Self,
        guess: Option<usize>,
    ) -> Option<usize> {
        let key = metadata.id_column()?;
        let partners = |column: usize| {
            let name = Some(self.table.name(column))
                .filter(|name| !name.is_empty() && self.table.notation.has_header);
            let namesake = name.and_then(|name| metadata.table.find(name).ok()?);
            let usual = (guess == Some(column) || column == 0).then_some(key);
            let texts = metadata
                .data_columns()
                .chain([key])
                .filter(|&k| self.is_text(column) && metadata.is_text(k));
            Vec::from_iter(namesake.into_iter().chain(usual).chain(texts))
        };
        // If most of the ids are known, the join's own error will name the others.
        let joins = |column: usize, partner: usize| {
            let needed = if self.is_text(column)
                || guess == Some(column)
                || self.table.name(column) == metadata.table.name(partner)
            {
                self.table.rows() / 2 + 1
            } else {
                self.table.rows()
            };
            metadata.is_distinct(partner)
                && count_found(&metadata.rows_of(&self.texts(column), partner)) >= needed
        };
        let others =
            self.with_role(&[Role::Feature, Role::Text]).into_iter().filter(|&k| guess != Some(k));
        // Real ids on both sides beat row numbers.
        let candidates = guess.filter(|&k| !self.has_row_numbers(k)).into_iter().chain(others);
        let (column, partner) = candidates
            .flat_map(|column| partners(column).into_iter().map(move |partner| (column, partner)))
            .find(|&(column, partner)| {
                (guess == Some(column) || self.is_distinct(column) && !self.has_fractions(column))
                    && joins(column, partner)
            })?;
        metadata.move_key(partner);
        Some(column)
    }

    pub fn rows_by_position(&self, objects: usize) -> Result<Vec<Option<usize>>> {
        if self.table.rows() != objects {
            let rows = counted(self.table.rows(), "row", "rows");
            let error = invalid_data!(
                "it has {objects} objects, but {} has {rows} to join by position",
                self.name
            );
            return Err(error.or("give the metadata a row for each object"));
        }
        Ok((0..objects).map(Some).collect())
    }

    /// The row of each object. The ids move to another column if that has more of them. `stated` is what the
    /// user has said about the column of ids.
    pub fn rows_by_id(
        &mut self,
        objects: &Description,
        stated: Option<&str>,
    ) -> Result<Vec<Option<usize>>> {
        let by_position =
            || Setting::Join.to("position").after("").then("if their rows are in the same order");
        let usual = self
            .id_column()
            .or_else(|| self.with_role(&[Role::Text]).into_iter().find(|&k| self.is_distinct(k)));
        let Some(usual) = usual else {
            return Err(invalid_data!("{} has no ids", self.name).or(by_position().after("give")));
        };
        if objects.is_numbered && stated.is_none() && self.texts(usual) != *objects.ids {
            return Err(invalid_data!("the objects have no ids by which to join {}", self.name)
                .or(Setting::Ids.after("name their column with"))
                .or(by_position())
                .or(Setting::Ids.to("none").after("").then("if its ids are their row numbers")));
        }
        let may_hold_ids = |&k: &usize| {
            let name = self.table.name(k);
            let is_called_ids = name.is_empty() || announces_ids(name) || names_the_rows(name);
            (self.is_text(k) || is_called_ids) && self.is_distinct(k)
        };
        let mut key = usual;
        let mut rows = self.rows_of(&objects.ids, key);
        let lacks_some = rows.contains(&None) || !self.is_distinct(key);
        for other in self.data_columns().filter(|_| lacks_some).filter(may_hold_ids) {
            let other_rows = self.rows_of(&objects.ids, other);
            if count_found(&other_rows) > count_found(&rows) {
                key = other;
                rows = other_rows;
            }
        }
        // Row numbers join to any numbers, so they lose their claim if real ids would join differently.
        let is_in_doubt = stated.is_none() && are_row_numbers(&self.texts(key));
        let joins_differently = |&k: &usize| {
            let other_rows = self.rows_of(&objects.ids, k);
            !other_rows.contains(&None) && other_rows != rows
        };
        let rival = self
            .data_columns()
            .filter(|_| is_in_doubt)
            .filter(may_hold_ids)
            .find(joins_differently);
        if let Some(name) = rival.map(|k| self.table.name(k)) {
            let error = invalid_data!(
                "the ids match both the row numbers of {} and, in another order, its column {name:?}",
                self.name
            );
            return Err(error.or(Setting::Ids.to(name)).or(by_position()));
        }
        self.move_key(key);
        self.ids().map_err(|error| {
            error.within(format_args!("in {}", self.name)).or(by_position().after("give"))
        })?;
        Ok(rows)
    }

    fn rows_of(&self, ids: &[String], column: usize) -> Vec<Option<usize>> {
        match_ids(ids, &Vec::from_iter(self.table.texts(column)))
    }

    fn move_key(&mut self, column: usize) {
        if let Some(old) = self.id_column() {
            self.roles[old] = if self.has_row_numbers(old) { Role::Blank } else { Role::Names };
        }
        self.roles[column] = Role::Ids;
    }
}

fn count_found(rows: &[Option<usize>]) -> usize {
    rows.iter().flatten().count()
}
