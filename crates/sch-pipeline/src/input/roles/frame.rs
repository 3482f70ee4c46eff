//! A table with a role for each column.

use std::collections::HashMap;

use sch_base::buffers::Footprint;
use sch_base::{Result, invalid_data};
use sch_io::table::{Cell, Table, first_repeat};

use super::rows::Tabulated;
use super::words::{announces_ids, ends_in_id, names_labels};
use crate::input::reading::no_column;

/// What a column is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::input) enum Role {
    /// It says nothing of the objects: it has neither name nor content, or only numbers the rows.
    Blank,
    Ids,
    /// It is called `label` or `class`.
    Labels,
    /// It holds the strings or trees themselves.
    Objects,
    /// An option names it.
    Named,
    Feature,
    /// It would be a feature, but others were picked.
    PassedOver,
    /// Its numbers are the names of something, as those of `plot_id` are.
    Names,
    /// It has more words than numbers, or is declared to be categorical.
    Text,
    /// It has a name, but no content.
    Empty,
}

/// A table whose columns have their roles.
pub(in crate::input) struct Frame {
    /// The name of its file.
    pub name: String,
    pub table: Table,
    pub roles: Vec<Role>,
    /// How the file was read, apart from its header.
    pub dialect: Vec<String>,
    categorical: Vec<bool>,
}

impl Footprint for Frame {
    fn footprint(&self) -> f64 {
        self.table.size
    }
}

/// The role that a column has by its own name and cells, before any option or other column is looked at.
fn initial_role(table: &Table, position: usize, is_categorical: bool) -> Role {
    let column = &table.columns()[position];
    let name = column.name();
    let is_unnamed = name.is_empty() || !table.notation.has_header;
    if column.is_empty() && is_unnamed {
        Role::Blank
    } else if names_labels(name) {
        Role::Labels
    } else if column.is_empty() {
        let is_called_ids = announces_ids(name) || ends_in_id(name);
        if is_called_ids { Role::Blank } else { Role::Empty }
    } else if column.is_numeric() && !is_categorical {
        Role::Feature
    } else {
        Role::Text
    }
}

impl Frame {
    /// A table with no column of ids yet.
    pub fn new(name: &str, Tabulated { table, dialect, categorical }: Tabulated) -> Self {
        let is_categorical = |k: usize| categorical.get(k) == Some(&true);
        let roles = (0..table.columns().len())
            .map(|k| initial_role(&table, k, is_categorical(k)))
            .collect();
        Self { name: name.to_owned(), table, roles, dialect, categorical }
    }

    /// The columns that have one of these roles.
    pub fn with_role(&self, roles: &[Role]) -> Vec<usize> {
        (0..self.roles.len()).filter(|&k| roles.contains(&self.roles[k])).collect()
    }

    /// All but the ids and the blank columns.
    pub fn data_columns(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.roles.len()).filter(|&k| !matches!(self.roles[k], Role::Blank | Role::Ids))
    }

    pub fn names(&self, columns: impl IntoIterator<Item = usize>) -> Vec<String> {
        columns.into_iter().map(|k| self.table.name(k).to_owned()).collect()
    }

    pub fn texts(&self, column: usize) -> Vec<String> {
        self.table.texts(column).map(String::from).collect()
    }

    /// Whether a column holds words, or numbers that are declared to stand for words.
    pub fn is_text(&self, column: usize) -> bool {
        let cells = &self.table.columns()[column];
        let is_categorical = self.categorical.get(column) == Some(&true);
        !cells.is_empty() && (!cells.is_numeric() || is_categorical)
    }

    pub fn is_distinct(&self, column: usize) -> bool {
        first_repeat(self.table.texts(column)).is_none()
    }

    pub fn has_fractions(&self, column: usize) -> bool {
        self.table.texts(column).any(|text| Cell::of(&text).has_fraction())
    }

    pub fn is_called_label(&self, column: usize) -> bool {
        names_labels(self.table.name(column))
    }

    /// How the file was read, in words.
    pub fn format(&self, has_header: bool) -> String {
        let mut parts = Vec::from_iter(self.dialect.iter().map(String::as_str));
        parts.push(if has_header { "with a header" } else { "no header" });
        if self.table.notation.transposed {
            parts.push("transposed");
        }
        parts.join(", ")
    }

    pub fn id_column(&self) -> Option<usize> {
        self.roles.iter().position(|role| *role == Role::Ids)
    }

    /// Whether exactly one column answers to this name.
    pub fn has_column(&self, name: &str) -> bool {
        matches!(self.table.find(name), Ok(Some(_)))
    }

    /// The column of this name.
    pub fn require(&self, name: &str) -> Result<usize> {
        self.table.find(name)?.ok_or_else(|| no_column(name, &self.names(self.data_columns())))
    }

    /// The ids, if a column holds them.
    ///
    /// # Errors
    /// If one is empty or repeated.
    pub fn ids(&self) -> Result<Option<Vec<String>>> {
        let Some(ids) = self.id_column().map(|k| self.texts(k)) else { return Ok(None) };
        if let Some(row) = ids.iter().position(String::is_empty) {
            return Err(invalid_data!("{}: the id is empty", self.table.place(row))
                .or("give the object one"));
        }
        let Some((first, again)) = first_repeat(&ids) else { return Ok(Some(ids)) };
        let [one, other] = [first, again].map(|row| self.table.place(row));
        Err(invalid_data!("the id {:?} is on both {one} and {other}", ids[again])
            .or("rename or remove one"))
    }

    /// The position of each id's column, if every id names one, in its own case or else in any.
    pub fn columns_of_ids(&self, ids: &[String]) -> Option<Vec<usize>> {
        let may_be_square = self.table.notation.has_header && ids.len() <= self.roles.len();
        if !may_be_square {
            return None;
        }
        self.columns_named(ids, str::to_owned)
            .or_else(|| self.columns_named(ids, str::to_lowercase))
    }

    /// A different column for each name, if there is one. Names are compared in the form that `key` gives them.
    fn columns_named(&self, names: &[String], key: fn(&str) -> String) -> Option<Vec<usize>> {
        let by_name: HashMap<String, usize> =
            self.data_columns().map(|k| (key(self.table.name(k)), k)).collect();
        let columns: Vec<usize> =
            names.iter().map(|name| by_name.get(&key(name)).copied()).collect::<Option<_>>()?;
        first_repeat(&columns).is_none().then_some(columns)
    }
}
