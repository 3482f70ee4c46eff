//! Giving each column of the input its role.

use std::collections::HashSet;

use sch_base::{Result, invalid_parameter};

use super::frame::{Frame, Role};
use super::words::{announces_ids, ends_in_id};
use crate::dataset::Missing;
use crate::input::reading::{Join, Log, Reading, no_column};
use crate::settings;

impl Frame {
    /// Gives the input's own table all its roles. The metadata may get another column of ids.
    pub fn assign(
        &mut self,
        reading: &Reading,
        metadata: Option<&mut Self>,
        log: &mut Log,
    ) -> Result<()> {
        let of_shared_file = self.ids_of_shared_file()?;
        self.mark_named(reading)?;
        let guess = of_shared_file
            .or_else(|| self.guess_ids())
            .or_else(|| self.text_naming_the_objects(reading))
            .filter(|&k| !reading.declares_category(self.table.name(k)));
        let ids = self.choose_ids(guess, reading, metadata, log)?;
        let first_is_unnamed_index = guess == Some(0) && self.table.name(0).is_empty();
        if self.has_row_numbers(0) || first_is_unnamed_index {
            self.roles[0] = Role::Blank;
        }
        if let Some(k) = ids {
            self.roles[k] = Role::Ids;
            if k > 0 {
                log.remarks.push(format!("ids from {:?}", self.table.name(k)));
            }
        }
        self.assign_features(reading, log)
    }

    /// The column of ids: the one that the user names, else the one that matches the metadata, else the guess.
    fn choose_ids(
        &self,
        guess: Option<usize>,
        reading: &Reading,
        metadata: Option<&mut Self>,
        log: &mut Log,
    ) -> Result<Option<usize>> {
        if let Some(name) = &reading.ids
            && !log.acted.contains(name)
        {
            return self.stated_ids(name, guess, metadata.as_deref(), log);
        }
        let joins_by_id = reading.join == Join::Id && !reading.gathers_rows();
        match metadata {
            Some(metadata) if joins_by_id => Ok(self.ids_shared_with(metadata, guess).or(guess)),
            _ => Ok(guess),
        }
    }

    fn assign_features(&mut self, reading: &Reading, log: &mut Log) -> Result<()> {
        // A pattern to search for may lack the names of its recording's channels.
        let lacks_names = reading.rows_are_times && !self.table.notation.has_header;
        if lacks_names && reading.picked.iter().any(|name| self.require(name).is_err()) {
            log.cannot_act(settings::FEATURES, "it has no header to name its channels");
        } else if reading.picked.is_empty() {
            self.guess_features(reading);
        } else if reading.long.is_empty() {
            self.pick_features(reading)?;
        }
        Ok(())
    }

    /// The user may give a column's name or its number, `none`, or a column of the metadata.
    fn stated_ids(
        &self,
        name: &str,
        guess: Option<usize>,
        metadata: Option<&Self>,
        log: &mut Log,
    ) -> Result<Option<usize>> {
        let by_number =
            name.parse::<usize>().ok().filter(|place| (1..=self.roles.len()).contains(place));
        let found = self.table.find(name)?.or(by_number.map(|place| place - 1));
        if found.is_some() || name.eq_ignore_ascii_case("none") {
            return Ok(found);
        }
        if !metadata.is_some_and(|frame| frame.has_column(name)) {
            log.refuse(settings::IDS, "", no_column(name, &self.names(self.data_columns())));
        }
        Ok(guess)
    }

    /// Keeps the columns that an option names from being ids or features.
    pub(super) fn mark_named(&mut self, reading: &Reading) -> Result<()> {
        for name in reading.named() {
            if let Some(k) = self.table.find(name)?
                && self.roles[k] != Role::Blank
            {
                self.roles[k] = Role::Named;
            }
        }
        Ok(())
    }

    fn pick_features(&mut self, reading: &Reading) -> Result<()> {
        let picked: HashSet<usize> =
            reading.picked.iter().map(|name| self.require(name)).collect::<Result<_>>()?;
        for k in 0..self.roles.len() {
            let may_be_feature = match self.roles[k] {
                Role::Text => reading.takes_text || self.table.columns()[k].is_logical(),
                Role::Empty => reading.missing.is_some(),
                role => role == Role::Feature,
            };
            match (picked.contains(&k), may_be_feature) {
                (true, true) => self.roles[k] = Role::Feature,
                (false, true) => self.roles[k] = Role::PassedOver,
                (false, false) => {}
                (true, false) => {
                    let name = self.table.name(k);
                    return Err(invalid_parameter!(
                        "the column {name:?} holds text, or has another role, so it cannot be a feature"
                    ));
                }
            }
        }
        Ok(())
    }

    /// Whether the numbers of a column name something, as whole numbers under `plot_id` do.
    fn holds_names(&self, column: usize, reading: &Reading) -> bool {
        let name = self.table.name(column);
        let may_have_ids = reading.ids.as_deref() != Some("none");
        let is_called_ids = ends_in_id(name) || (may_have_ids && announces_ids(name));
        if is_called_ids && !self.has_fractions(column) {
            return true;
        }
        reading.ids.is_none() && self.numbers_the_objects(column)
    }

    fn guess_features(&mut self, reading: &Reading) {
        for k in self.with_role(&[Role::Feature]) {
            if self.holds_names(k, reading) {
                self.roles[k] = Role::Names;
            }
        }
        // Where there are no numbers, TRUE and FALSE are what was recorded.
        let has_numbers = self.roles.contains(&Role::Feature);
        let blanks_are_zeros = reading.missing == Some(Missing::Zero);
        for (role, column) in self.roles.iter_mut().zip(self.table.columns()) {
            let holds_presences = *role == Role::Text && column.is_logical() && !has_numbers;
            let holds_zeros = *role == Role::Empty && blanks_are_zeros;
            if holds_presences || holds_zeros {
                *role = Role::Feature;
            }
        }
    }
}
