//! Giving each column of the input its role.

use std::collections::HashSet;

use sch_base::way_out::Setting;
use sch_base::{Result, invalid_parameter};

use super::frame::{Frame, Role};
use super::ids::Evidence;
use super::words::{announces_ids, ends_in_id};
use crate::input::reading::{Log, Reading, no_column};

impl Frame {
    /// Gives the input's own table all its roles. The metadata may get another column of ids.
    pub fn assign(
        &mut self,
        reading: &Reading,
        metadata: Option<&mut Self>,
        log: &mut Log,
    ) -> Result<()> {
        let shared = self.ids_of_shared_file()?;
        self.mark_named(reading)?;
        let guess = shared.map(|k| (k, Evidence::Stated)).or_else(|| self.guess_ids());
        let ids = match reading.ids.as_ref().filter(|name| !log.acted.contains(name)) {
            Some(name) => match (self.table.find(name)?, name.parse::<usize>()) {
                (Some(k), _) => Some((k, Evidence::Stated)),
                _ if name.eq_ignore_ascii_case("none") => None,
                (_, Ok(place)) if (1..=self.roles.len()).contains(&place) => {
                    Some((place - 1, Evidence::Stated))
                }
                _ if metadata
                    .is_some_and(|frame| matches!(frame.table.find(name), Ok(Some(_)))) =>
                {
                    guess
                }
                _ => {
                    let error = no_column(name, &self.names(self.data_columns()));
                    log.idle.push(((Setting::Ids, String::new()), error));
                    guess
                }
            },
            None if reading.gathers_rows() => guess,
            None => metadata.and_then(|metadata| self.ids_shared_with(metadata, guess)).or(guess),
        };
        if self.has_row_numbers(0)
            || guess.is_some_and(|(k, _)| k == 0 && self.table.name(0).is_empty())
        {
            self.roles[0] = Role::Blank;
        }
        if let Some((k, evidence)) = ids {
            self.roles[k] = Role::Ids;
            log.notices.extend(self.doubt_about_ids(k, evidence));
        }
        self.mark_features(reading, log)
    }

    pub(super) fn mark_named(&mut self, reading: &Reading) -> Result<()> {
        for name in reading.named() {
            let column = self.table.find(name)?.filter(|&k| self.roles[k] != Role::Blank);
            column.into_iter().for_each(|k| self.roles[k] = Role::Named);
        }
        Ok(())
    }

    fn mark_features(&mut self, reading: &Reading, log: &mut Log) -> Result<()> {
        let mut picked = HashSet::new();
        for name in reading.picked.iter().filter(|_| reading.long.is_empty()) {
            let k = self.require(name)?;
            if reading.takes_text && self.roles[k] == Role::Text {
                self.roles[k] = Role::Feature;
            }
            if self.roles[k] != Role::Feature {
                let cause = "holds text, or has another role, so it cannot be a feature";
                return Err(invalid_parameter!("the column {name:?} {cause}"));
            }
            picked.insert(k);
        }
        for k in self.with_role(&[Role::Feature]) {
            let name = self.table.name(k);
            let is_called_ids =
                announces_ids(name) && reading.ids.as_deref() != Some("none") || ends_in_id(name);
            if !picked.is_empty() && !picked.contains(&k) {
                self.roles[k] = Role::PassedOver;
            } else if picked.is_empty()
                && (is_called_ids || reading.ids.is_none() && self.numbers_the_rows(k))
            {
                self.roles[k] = Role::Names;
            }
        }
        log.remarks.extend(
            self.id_column()
                .filter(|&k| k > 0)
                .map(|k| format!("ids from {:?}", self.table.name(k))),
        );
        Ok(())
    }
}
