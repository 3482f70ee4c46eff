//! Telling which column of the input, and which of the metadata, hold the ids that join them.

use std::collections::HashSet;

use sch_base::Result;
use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_io::table::Cell;

use super::frame::{Frame, Role};
use super::ids::Evidence;
use super::words::{announces_ids, names_the_rows};
use crate::input::reading::Reading;

impl Frame {
    /// Gives a table of metadata its ids: the column that the user names, else the usual one, else the first.
    pub fn assign_key(&mut self, reading: &Reading) -> Result<()> {
        self.mark_named(reading)?;
        let stated =
            reading.ids.as_deref().map(|name| self.table.find(name)).transpose()?.flatten();
        let usual = self.guess_ids().map(|(k, _)| k).filter(|&k| announces_ids(self.table.name(k)));
        let key = stated
            .or(usual)
            .or(self.column_called_id().filter(|_| !self.first_announces_ids()))
            .or(self.first_free());
        key.into_iter().for_each(|k| self.roles[k] = Role::Ids);
        Ok(())
    }

    /// Moves the ids of a table of metadata to a column that has all of these, if its own lacks some.
    /// Numbers can match by chance, so a column of them must also be called like ids, or be unnamed.
    /// Returns a warning if its ids are row numbers, and another column would join differently.
    pub fn match_key(&mut self, ids: &[String], is_stated: bool) -> Option<Notice> {
        let covers = |&k: &usize| {
            let known: HashSet<_> = self.table.texts(k).collect();
            known.len() == self.table.rows() && ids.iter().all(|id| known.contains(id.as_str()))
        };
        let may_be_ids = |&k: &usize| {
            let name = self.table.name(k);
            self.is_text(k) || name.is_empty() || announces_ids(name) || names_the_rows(name)
        };
        let key = self
            .id_column()
            .into_iter()
            .chain(self.data_columns().filter(may_be_ids))
            .find(covers)?;
        let counts_rows =
            self.table.texts(key).zip(1_usize..).all(|(id, row)| id.parse() == Ok(row));
        let mut rivals = self
            .data_columns()
            .filter(|k| !is_stated && (self.has_row_numbers(key) || counts_rows && may_be_ids(k)));
        let rival = rivals.find(|k| covers(k) && self.table.texts(*k).ne(self.table.texts(key)));
        drop(rivals);
        self.move_key(key);
        rival.map(|k| self.table.name(k)).map(|name| {
            let cause = format!("the ids are joined to the row numbers of {}, but its column {name:?} has them too, in another order", self.name);
            Notice::warning(cause).or(Setting::Ids.to(name).then("to join by that"))
        })
    }

    /// The column that the join shows to hold the ids. Real ids on both sides beat row numbers.
    pub(super) fn ids_shared_with(
        &self,
        metadata: &mut Self,
        guess: Option<(usize, Evidence)>,
    ) -> Option<(usize, Evidence)> {
        let (key, rows) = (metadata.id_column()?, self.table.rows());
        let met = |own: usize, theirs: usize| {
            let known: HashSet<_> = metadata.table.texts(theirs).collect();
            self.table.texts(own).filter(|id| known.contains(id)).count()
        };
        let covers = |own: usize, theirs: usize| {
            met(own, theirs) == rows && self.is_distinct(own) && metadata.is_distinct(theirs)
        };
        let is_key_in_doubt = metadata.has_row_numbers(key) || !metadata.is_distinct(key);
        let is_their_key =
            |theirs: usize| theirs == key || is_key_in_doubt && metadata.is_distinct(theirs);
        let by_name = |own: usize| {
            let name = Some(self.table.name(own))
                .filter(|name| !name.is_empty() && self.table.notation.has_header)?;
            let theirs = metadata.table.find(name).ok()??;
            let measures = !self.is_text(own)
                && (!is_their_key(theirs)
                    || theirs != key
                        && self.table.texts(own).any(|text| Cell::of(&text).has_fraction()));
            // If most of the ids are known, the join's own error will name the others.
            let joins = covers(own, theirs) || is_their_key(theirs) && 2 * met(own, theirs) > rows;
            (joins && (!measures || guess.is_some_and(|(k, _)| k == own))).then_some((own, theirs))
        };
        let by_text = |own: usize| {
            let mut columns = metadata
                .data_columns()
                .chain([key])
                .filter(|&theirs| self.is_text(own) && metadata.is_text(theirs));
            columns.find(|&theirs| covers(own, theirs)).map(|theirs| (own, theirs))
        };
        let by_key = |own: usize| covers(own, key).then_some((own, key));
        let firm = guess.filter(|(_, evidence)| *evidence != Evidence::RowNumbers).map(|(k, _)| k);
        let candidates = || self.with_role(&[Role::Feature, Role::Text]).into_iter();
        let (own, theirs) = firm
            .and_then(|k| by_name(k).or_else(|| by_key(k)))
            .or_else(|| candidates().find_map(by_name))
            .or_else(|| candidates().filter(|&k| self.is_text(k)).find_map(by_text))
            .or_else(|| {
                candidates().find_map(by_key).filter(|_| guess.is_none_or(|(k, _)| !covers(k, key)))
            })?;
        let is_named_alike = self.table.name(own).eq_ignore_ascii_case(metadata.table.name(theirs))
            || firm == Some(own);
        metadata.move_key(theirs);
        Some((own, Evidence::Metadata { is_named_alike }))
    }

    fn move_key(&mut self, column: usize) {
        if let Some(old) = self.id_column() {
            self.roles[old] = if self.has_row_numbers(old) { Role::Blank } else { Role::Names };
        }
        self.roles[column] = Role::Ids;
    }
}
