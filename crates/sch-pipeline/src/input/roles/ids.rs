//! Telling the column of ids from the table alone.

use std::collections::HashSet;

use sch_base::notice::Notice;
use sch_base::way_out::Setting;
use sch_base::{Result, invalid_data};
use sch_io::table::{Cell, first_repeat};

use super::frame::{Frame, Role};
use super::words::{announces_ids, names_the_rows, start_of_shared};

/// Why a column is taken for the ids.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// The user or the format says so.
    Stated,
    /// It holds the ids of the metadata, under the same name or under another.
    Metadata { is_named_alike: bool },
    /// Its header is empty or a word for ids, or its cells are distinct text or head a matrix.
    Form,
    /// It has distinct whole numbers, under a header such as `plot`.
    Numbering,
    /// It holds the row numbers of R or pandas.
    RowNumbers,
}

impl Frame {
    /// In mothur's shared file, the ids stand between two columns that say nothing of the samples.
    pub(super) fn ids_of_shared_file(&mut self) -> Result<Option<usize>> {
        let Some(start) = start_of_shared(self.table.columns().iter().map(|own| own.name())) else {
            return Ok(None);
        };
        let first = self.table.text(0, start);
        if let Some(other) = self.table.texts(start).find(|label| *label != first) {
            let error = invalid_data!("the shared file has the labels {first:?} and {other:?}");
            return Err(error.or("keep the rows of one"));
        }
        [0, start, start + 2].into_iter().for_each(|k| self.roles[k] = Role::Blank);
        Ok(Some(start + 1))
    }

    pub(super) fn guess_ids(&self) -> Option<(usize, Evidence)> {
        let (first, called_id) = (self.first_free(), self.column_called_id());
        let by_first = first.and_then(|k| {
            let heads_a_matrix = self.table.notation.has_header
                && self.table.columns()[k + 1..]
                    .iter()
                    .map(|own| own.name())
                    .eq(self.table.texts(k));
            match () {
                () if self.has_row_numbers(k) => {
                    Some(called_id.map_or((k, Evidence::RowNumbers), |k| (k, Evidence::Form)))
                }
                () if self.first_announces_ids() || heads_a_matrix => Some((k, Evidence::Form)),
                () if self.is_text(k) => self.is_distinct(k).then_some((k, Evidence::Form)),
                () => self.numbers_the_rows(k).then_some((k, Evidence::Numbering)),
            }
        });
        // The ids of a matrix give themselves away wherever they stand.
        let of_matrix = || {
            let names: HashSet<&str> = self.table.columns().iter().map(|own| own.name()).collect();
            let lists_names = |&k: &usize| {
                self.table.texts(k).all(|text| names.contains(&*text)) && self.is_distinct(k)
            };
            self.with_role(&[Role::Text]).into_iter().find(lists_names)
        };
        by_first.or_else(|| called_id.or_else(of_matrix).map(|k| (k, Evidence::Form)))
    }

    /// A warning if the column of ids could as well be a feature.
    pub(super) fn doubt_about_ids(&self, k: usize, evidence: Evidence) -> Option<Notice> {
        let mut numbers: Vec<f64> =
            (0..self.table.rows()).filter_map(|row| self.table.number(row, k)).collect();
        let is_sorted = numbers.is_sorted();
        numbers.sort_by(f64::total_cmp);
        let is_in_doubt = match evidence {
            Evidence::Metadata { is_named_alike } => !is_named_alike && !self.is_text(k),
            Evidence::Numbering => {
                !is_sorted && numbers.windows(2).any(|pair| pair[1] != pair[0] + 1.0)
            }
            _ => false,
        };
        let name = self.table.name(k);
        is_in_doubt.then(|| {
            Notice::warning(format!(
                "the numbers of {name:?} are taken for the ids, and so are no feature"
            ))
            .or(Setting::Ids.to(name).then("to say so"))
            .or(Setting::Ids.to("none").after("").then("if they measure something"))
        })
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
    pub(super) fn has_row_numbers(&self, k: usize) -> bool {
        ["", "Unnamed: 0"].contains(&self.table.name(k))
            && self.table.texts(k).all(|text| text.parse::<u64>().is_ok())
    }

    pub(super) fn numbers_the_rows(&self, k: usize) -> bool {
        names_the_rows(self.table.name(k))
            && !self.table.texts(k).any(|text| text.is_empty() || Cell::of(&text).has_fraction())
            && self.is_distinct(k)
    }

    pub(super) fn is_distinct(&self, k: usize) -> bool {
        first_repeat(self.table.texts(k)).is_none()
    }
}
