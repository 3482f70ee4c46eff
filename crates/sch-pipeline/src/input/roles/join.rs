//! Joining the metadata to the objects, and telling which columns hold the ids that join them.

use sch_base::suggestions::Suggestion;
use sch_base::text::counted;
use sch_base::{Result, invalid_data};

use super::frame::{Frame, Role};
use super::words::{announces_ids, names_the_rows};
use crate::dataset::{Description, are_row_numbers};
use crate::input::ids::match_ids;
use crate::input::reading::{Join, Reading};
use crate::settings;

impl Frame {
    /// Gives a table of metadata its ids: the column that the user names, else the usual one, else the first.
    pub fn assign_key(&mut self, reading: &Reading) -> Result<()> {
        self.mark_named(reading)?;
        if let Some(key) = self.key_column(reading)? {
            self.roles[key] = Role::Ids;
        }
        Ok(())
    }

    fn key_column(&self, reading: &Reading) -> Result<Option<usize>> {
        if let Some(name) = &reading.ids
            && let Some(stated) = self.table.find(name)?
        {
            return Ok(Some(stated));
        }
        let first_is_called_ids = self.first_announces_ids() && !self.has_row_numbers(0);
        if !first_is_called_ids && let Some(called_id) = self.column_called_id() {
            return Ok(Some(called_id));
        }
        // A table that is joined by position need not have ids.
        let may_be_key = |&k: &usize| reading.join == Join::Id || self.guess_ids() == Some(k);
        Ok(self.first_free().filter(may_be_key))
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
        let mut candidates = self.with_role(&[Role::Feature, Role::Text]);
        if let Some(guess) = guess {
            candidates.retain(|&k| k != guess);
            // The guess comes first, unless it is row numbers: real ids on both sides beat those.
            if !self.has_row_numbers(guess) {
                candidates.insert(0, guess);
            }
        }
        for column in candidates {
            let is_guess = guess == Some(column);
            for partner in self.partners(column, is_guess, metadata, key) {
                if self.joins(column, is_guess, metadata, partner) {
                    metadata.move_key(partner);
                    return Some(column);
                }
            }
        }
        None
    }

    /// The columns of the metadata that may hold the same ids as `column`, the likeliest first.
    fn partners(&self, column: usize, is_guess: bool, metadata: &Self, key: usize) -> Vec<usize> {
        let mut partners = Vec::new();
        let name = self.table.name(column);
        let has_name = self.table.notation.has_header && !name.is_empty();
        if has_name && let Ok(Some(namesake)) = metadata.table.find(name) {
            partners.push(namesake);
        }
        if is_guess || column == 0 {
            partners.push(key);
        }
        if self.is_text(column) {
            partners.extend(metadata.data_columns().chain([key]).filter(|&k| metadata.is_text(k)));
        }
        partners
    }

    /// Whether `column` holds ids, and enough of them are in the metadata's column `partner`.
    fn joins(&self, column: usize, is_guess: bool, metadata: &Self, partner: usize) -> bool {
        let may_hold_ids = is_guess || (self.is_distinct(column) && !self.has_fractions(column));
        if !may_hold_ids || !metadata.is_distinct(partner) {
            return false;
        }
        // With other evidence, it is enough that most ids are known. The join's own error will name the rest.
        let have_one_name = self.table.name(column) == metadata.table.name(partner);
        let has_other_evidence = is_guess || have_one_name || self.is_text(column);
        let needed = if has_other_evidence { self.table.rows() / 2 + 1 } else { self.table.rows() };
        count_found(&metadata.rows_of(&self.texts(column), partner)) >= needed
    }

    /// The row of each object, if the metadata is in the order of the objects.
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
        let usual = self
            .id_column()
            .or_else(|| self.with_role(&[Role::Text]).into_iter().find(|&k| self.is_distinct(k)));
        let Some(usual) = usual else {
            return Err(invalid_data!("{} has no ids", self.name).or(by_position().after("give")));
        };
        if objects.is_numbered && stated.is_none() && self.texts(usual) != *objects.ids {
            return Err(invalid_data!("the objects have no ids by which to join {}", self.name)
                .or(settings::IDS.after("name their column with"))
                .or(by_position())
                .or(settings::IDS.to("none").after("").then("if its ids are their row numbers")));
        }
        let (key, rows) = self.best_key(&objects.ids, usual);
        if stated.is_none() && are_row_numbers(&self.texts(key)) {
            self.require_no_other_join(&objects.ids, &rows)?;
        }
        self.move_key(key);
        self.ids().map_err(|error| {
            error.within(format_args!("in {}", self.name)).or(by_position().after("give"))
        })?;
        Ok(rows)
    }

    /// The column that has most of these ids, and the row of each id in it. `usual` wins a tie.
    fn best_key(&self, ids: &[String], usual: usize) -> (usize, Vec<Option<usize>>) {
        let mut key = usual;
        let mut rows = self.rows_of(ids, usual);
        if !rows.contains(&None) && self.is_distinct(usual) {
            return (key, rows);
        }
        for other in self.other_keys() {
            let other_rows = self.rows_of(ids, other);
            if count_found(&other_rows) > count_found(&rows) {
                key = other;
                rows = other_rows;
            }
        }
        (key, rows)
    }

    /// Row numbers match any numbers, so a join by them is refused if real ids would give other `rows`.
    fn require_no_other_join(&self, ids: &[String], rows: &[Option<usize>]) -> Result<()> {
        for other in self.other_keys() {
            let other_rows = self.rows_of(ids, other);
            if !other_rows.contains(&None) && other_rows != rows {
                let name = self.table.name(other);
                let error = invalid_data!(
                    "the ids match both the row numbers of {} and, in another order, its column {name:?}",
                    self.name
                );
                return Err(error.or(settings::IDS.to(name)).or(by_position()));
            }
        }
        Ok(())
    }

    /// The other columns that could hold ids: their cells are distinct, and are text or have a header for ids.
    fn other_keys(&self) -> impl Iterator<Item = usize> {
        self.data_columns().filter(|&k| {
            let name = self.table.name(k);
            let is_called_ids = name.is_empty() || announces_ids(name) || names_the_rows(name);
            (self.is_text(k) || is_called_ids) && self.is_distinct(k)
        })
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

fn by_position() -> Suggestion {
    settings::JOIN.to("position").after("").then("if their rows are in the same order")
}

fn count_found(rows: &[Option<usize>]) -> usize {
    rows.iter().flatten().count()
}
