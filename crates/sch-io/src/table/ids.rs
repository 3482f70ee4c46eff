//! Finding the column of ids.

use std::collections::{HashMap, HashSet};

use sch_base::{Result, invalid_data};

use super::{Column, Table, TableOptions};
use crate::cell::Cell;
use crate::words::{ends_in_id, is_corner_word, is_id_word};

/// Where `label`, `Group` and `numOtus` start in the header of mothur's shared file. R puts its row
/// names in front.
pub(super) fn start_of_shared(names: impl Iterator<Item = impl AsRef<[u8]>>) -> Option<usize> {
    let names: Vec<Vec<u8>> =
        names.take(5).map(|name| name.as_ref().to_ascii_lowercase()).collect();
    let start = usize::from(names.first()?.is_empty());
    let [label, group, count, _, ..] = &names[start..] else { return None };
    (label == b"label" && group == b"group" && count.starts_with(b"num")).then_some(start)
}

impl Column {
    fn blank_out(&mut self) {
        (self.name, self.empty) = (String::new(), true);
    }

    fn is_called_id(&self) -> bool {
        is_id_word(self.name.as_bytes())
    }

    /// Whether it holds the row numbers of R or pandas, which may have been sorted or filtered since.
    fn has_row_numbers(&self) -> bool {
        (self.name.is_empty() || self.name == "Unnamed: 0")
            && self.cells.iter().flatten().all(|cell| cell.parse::<u64>().is_ok())
    }

    /// Whether it gives each row a number of its own, under a header such as `plot`.
    fn numbers_the_rows(&self) -> bool {
        let are_names = |cells: &Vec<String>| {
            !cells.iter().any(|cell| cell.is_empty() || Cell::of(cell.as_bytes()).has_fraction())
                && first_repeat(cells).is_none()
        };
        is_corner_word(self.name.as_bytes()) && self.cells.as_ref().is_some_and(are_names)
    }

    /// Whether any numbers in it are names, and measure nothing.
    pub fn holds_names(&self) -> bool {
        self.is_called_id() || ends_in_id(self.name.as_bytes()) || self.numbers_the_rows()
    }
}

impl Table {
    /// In a shared file, the ids stand between two columns that say nothing of the samples.
    pub(super) fn take_as_shared(&mut self, options: &TableOptions) -> Result<bool> {
        let Some(start) = start_of_shared(self.columns.iter().map(Column::name)) else {
            return Ok(false);
        };
        let is_gone = |name: &&String| {
            [start, start + 2].iter().any(|&k| self.columns[k].name.eq_ignore_ascii_case(name))
        };
        self.dropped = options.dropped.iter().filter(is_gone).cloned().collect();
        if let Some([one, other]) = self.text(start)?.windows(2).find(|pair| pair[0] != pair[1]) {
            return Err(invalid_data!(
                "the shared file has the labels {one:?} and {other:?}; keep the rows of one"
            ));
        }
        [0, start, start + 2].into_iter().for_each(|k| self.columns[k].blank_out());
        self.id_column = Some(start + 1);
        self.check_ids().map(|()| true)
    }

    /// Takes the column called `id` for the ids or, failing that, the first, whatever it looks like.
    ///
    /// # Errors
    /// If an id is empty or repeated.
    pub fn insist_on_ids(&mut self, options: &TableOptions) -> Result<()> {
        self.id_column = self.column_called_id(options).or(self.id_candidate(options));
        self.check_ids()
    }

    fn id_candidate(&self, options: &TableOptions) -> Option<usize> {
        let position = self.columns.iter().position(|column| !column.empty)?;
        let column = &self.columns[position];
        let mut reserved = options.named.iter().map(String::as_str).chain(["sequence", "tree"]);
        (!reserved.any(|name| name.eq_ignore_ascii_case(&column.name))).then_some(position)
    }

    /// A column such as `id` or `SampleID`, wherever it stands, unless the first one announces ids too.
    fn column_called_id(&self, options: &TableOptions) -> Option<usize> {
        let announces =
            |k: usize| self.columns[k].name.is_empty() || self.columns[k].is_called_id();
        self.first_called_id(options).filter(|_| !self.id_candidate(options).is_some_and(announces))
    }

    fn first_called_id(&self, options: &TableOptions) -> Option<usize> {
        self.columns.iter().position(|column| {
            column.is_called_id()
                && column.name.to_lowercase().ends_with("id")
                && !options.named.iter().any(|name| name.eq_ignore_ascii_case(&column.name))
                && column.cells.as_ref().is_some_and(|cells| first_repeat(cells).is_none())
        })
    }

    pub(super) fn find_ids(&mut self, options: &TableOptions) -> Result<()> {
        if self.columns[0].has_row_numbers() && self.first_called_id(options).is_some() {
            self.columns[0].blank_out();
            self.id_column = self.first_called_id(options);
            return self.check_ids();
        }
        self.id_column = self.id_candidate(options).filter(|&position| {
            let column = &self.columns[position];
            let Some(cells) = &column.cells else { return false };
            let names = &self.columns[position + 1..];
            let heads_a_matrix = self.has_header && names.iter().map(|c| &c.name).eq(cells);
            let announced = column.name.is_empty() || column.is_called_id();
            announced
                || heads_a_matrix
                || column.numbers_the_rows()
                || !column.numeric && first_repeat(cells).is_none()
        });
        self.id_column = self.id_column.or(self.column_called_id(options));
        if self.id_column.is_none() && self.has_header {
            // The ids of a matrix give themselves away wherever they stand.
            let names: HashSet<&String> = self.columns.iter().map(|column| &column.name).collect();
            self.id_column = self.columns.iter().position(|column| {
                let cells = column.cells.as_ref().filter(|_| !column.numeric);
                cells.is_some_and(|cells| {
                    cells.iter().all(|cell| names.contains(cell)) && first_repeat(cells).is_none()
                })
            });
        }
        self.check_ids()
    }

    fn check_ids(&self) -> Result<()> {
        let ids = self.ids().unwrap_or_default();
        if let Some(row) = ids.iter().position(String::is_empty) {
            return Err(invalid_data!("{}: the id is empty; give the object one", self.place(row)));
        }
        match first_repeat(ids) {
            None => Ok(()),
            Some((first, again)) => Err(invalid_data!(
                "the id {:?} is on both {} and {}; rename or remove one",
                ids[again],
                self.place(first),
                self.place(again)
            )),
        }
    }
}

pub(crate) fn first_repeat(cells: &[String]) -> Option<(usize, usize)> {
    let mut seen = HashMap::new();
    cells.iter().enumerate().find_map(|(row, cell)| Some((seen.insert(cell, row)?, row)))
}
