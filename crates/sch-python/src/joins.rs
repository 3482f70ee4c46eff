//! Matching values, such as labels or the rows of metadata, with the objects that they describe.
//!
//! The rule is that of the command:
//!
//! 1. If both sides have ids, the values are joined by id.
//! 2. If one side has none, they go by position, unless the other side's index suggests another order.
//!
//! pandas gives everything an index. Its default one, an unnamed 0, 1, 2, …, holds no ids.

use pyo3::prelude::*;
use sch_base::{Error, Result, invalid_data};
use sch_io::table::first_repeat;
use sch_pipeline::dataset::{self, Labels};
use sch_pipeline::input::{match_ids, may_name_no_feature};

use crate::errors::exception;

/// An index or a column that may hold ids. It is an `Axis` of `_frames.py`.
#[derive(FromPyObject)]
pub struct Key {
    #[pyo3(from_py_with = without_decimals)]
    labels: Vec<String>,
    name: Option<String>,
    is_default: bool,
}

/// pandas turns whole numbers into floats at the first gap, and `7.0` is still the id 7.
fn without_decimals(labels: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    let mut labels: Vec<String> = labels.extract()?;
    for label in &mut labels {
        if let Some(whole) = label.strip_suffix(".0")
            && whole.parse::<i64>().is_ok()
        {
            label.truncate(whole.len());
        }
    }
    Ok(labels)
}

impl Key {
    fn is_text(&self) -> bool {
        self.labels.iter().any(|label| !label.is_empty() && label.parse::<f64>().is_err())
    }

    /// Whether it holds rising numbers, as a default index still does after rows were left out.
    fn counts_up(&self) -> bool {
        let numbers = self.labels.iter().map(|label| label.parse().unwrap_or(f64::NAN));
        !self.is_text() && numbers.is_sorted_by(|earlier, later| earlier < later)
    }

    fn is_distinct(&self) -> bool {
        first_repeat(&self.labels).is_none()
    }

    /// Whether it is called as ids are, such as `id` or `plot`, and repeats no value.
    fn looks_like_ids(&self) -> bool {
        self.name.as_deref().is_some_and(may_name_no_feature) && self.is_distinct()
    }
}

/// How messages speak of the values. It is an `Argument` of `_joins.py`.
#[derive(FromPyObject)]
pub struct Argument {
    name: String,
    /// What to give in its place to go by position, such as `y.to_numpy()`.
    unindexed: String,
    /// What to give in its place to go by the index, such as `y.loc[X.index]`.
    reindexed: String,
}

/// The labels that a key of the objects shares with a key of the values.
struct Overlap<'a> {
    objects: &'a Key,
    values: &'a Key,
    /// Each object's row among the values.
    rows: Vec<Option<usize>>,
}

impl<'a> Overlap<'a> {
    fn new(objects: &'a Key, values: &'a Key) -> Self {
        Self { objects, values, rows: match_ids(&objects.labels, &values.labels) }
    }

    fn found(&self) -> usize {
        self.rows.iter().flatten().count()
    }

    fn covers_most_objects(&self) -> bool {
        2 * self.found() > self.rows.len()
    }

    /// Whether a column of the values holds the ids of the objects. Numbers can match by chance, above all
    /// those of an unnamed index, which may only be row numbers.
    fn is_column_of_ids(&self) -> bool {
        let is_named = self.objects.name.is_some();
        if is_named && self.objects.name == self.values.name {
            true
        } else if self.values.is_text() {
            self.covers_most_objects() || self.values.is_distinct()
        } else {
            is_named && self.values.looks_like_ids()
        }
    }

    /// Each object's row, or `None` if that is its own position.
    fn join(&self, argument: &Argument) -> Result<Option<Vec<usize>>> {
        if self.objects.labels == self.values.labels {
            return Ok(None);
        }
        if let Some(id) = repeated_id(&self.values.labels) {
            let name = &argument.name;
            return Err(invalid_data!("{name} has the id {id:?} twice").or("remove one"));
        }
        if let Some(object) = self.rows.iter().position(Option::is_none) {
            return Err(self.missing_id(object, argument));
        }
        let rows = Vec::from_iter(self.rows.iter().flatten().copied());
        let is_in_order = rows.iter().copied().eq(0..self.values.labels.len());
        Ok(if is_in_order { None } else { Some(rows) })
    }

    fn missing_id(&self, object: usize, argument: &Argument) -> Error {
        let Argument { name, unindexed, reindexed } = argument;
        let id = &self.objects.labels[object];
        let count = self.rows.len() - self.found();
        let error = invalid_data!("{name} has no row with the id {id:?} ({count} missing in all)")
            .or("add the missing rows");
        if self.objects.labels.len() != self.values.labels.len() {
            return error;
        }
        error
            .or(format!("give {reindexed} before both are split, as for cross-validation"))
            .or(format!("give {unindexed} to go by position"))
    }
}

/// An id that occurs twice, under any of the spellings that [`match_ids`] takes for one.
fn repeated_id(ids: &[String]) -> Option<&String> {
    let matched_rows = match_ids(ids, ids);
    let is_repeated = |&row: &usize| matched_rows[row] != Some(row) && !ids[row].is_empty();
    (0..ids.len()).find(is_repeated).map(|row| &ids[row])
}

/// The two keys that share ids, if any do. Text beats numbers, and more matches beat fewer.
fn shared_ids<'a>(keys: &'a [Key], index: &'a Key, columns: &'a [Key]) -> Option<Overlap<'a>> {
    let mut overlaps = Vec::new();
    for key in keys.iter().filter(|key| !key.is_default) {
        if !index.is_default {
            overlaps.push(Overlap::new(key, index));
        }
        let with_columns = columns.iter().map(|column| Overlap::new(key, column));
        overlaps.extend(with_columns.filter(Overlap::is_column_of_ids));
    }
    overlaps.retain(|overlap| overlap.found() > 0);
    // Of equal ones, `max_by_key` takes the last.
    overlaps.into_iter().rev().max_by_key(|overlap| (overlap.objects.is_text(), overlap.found()))
}

/// Whether two keys that share no ids give no sign of being in different orders.
fn may_be_in_one_order(objects: &Key, values: &Key) -> bool {
    if objects.is_text() {
        // Cross-validation leaves only some numbers of a default index.
        values.name.is_none() && values.counts_up()
    } else {
        let one_has_no_ids = objects.is_default || values.is_default;
        one_has_no_ids && objects.counts_up() && values.counts_up()
    }
}

fn allows_position(keys: &[Key], values: &Key) -> bool {
    values.labels.is_empty()
        || keys.iter().any(|key| key.labels == values.labels)
        || keys.iter().all(|key| may_be_in_one_order(key, values))
}

/// Refuses values that share no ids with the objects, unless they can go by position.
fn require_one_order(
    keys: &[Key],
    index: &Key,
    columns: &[Key],
    argument: &Argument,
) -> Result<()> {
    let Argument { name, unindexed, reindexed } = argument;
    let objects = keys[0].labels.len();
    let rows = index.labels.len();
    if rows != objects && rows > 0 {
        let error = invalid_data!(
            "{name} has {rows} rows for {objects} objects, and they share no ids to be joined by"
        );
        return Err(error.or("give a row for each object").or(reindexed.as_str()));
    }
    if !allows_position(keys, index) {
        let error = invalid_data!("X and {name} share no ids, and may be in different orders");
        return Err(error
            .or(format!("give {unindexed} to go by position"))
            .or(format!("{reindexed} to go by the index")));
    }
    let repeats_a_key = |column: &Key| {
        let mut keys_with_ids = keys.iter().filter(|key| !key.is_default);
        column.is_distinct()
            && keys_with_ids.any(|key| Overlap::new(key, column).covers_most_objects())
    };
    let ids = columns.iter().find(|column| column.looks_like_ids() || repeats_a_key(column));
    if let Some(ids) = ids.filter(|ids| !allows_position(keys, ids)) {
        let column = ids.name.as_deref().unwrap_or_default();
        let error = invalid_data!(
            "the column {column:?} of {name} seems to hold ids, which may be in another order than X"
        );
        return Err(error
            .or("leave that column out to go by position")
            .or(format!("give X its ids as an index named {column:?}")));
    }
    Ok(())
}

/// Each object's row among the values, or `None` if they go by position.
///
/// The objects have any number of `keys`. The values have an `index`, which may be empty, and `columns`.
#[pyfunction]
pub fn join(
    mut keys: Vec<Key>,
    index: Key,
    columns: Vec<Key>,
    argument: Argument,
) -> PyResult<Option<Vec<usize>>> {
    keys.retain(|key| !key.labels.is_empty());
    if keys.is_empty() {
        return Ok(None);
    }
    let rows = match shared_ids(&keys, &index, &columns) {
        Some(overlap) => overlap.join(&argument),
        None => require_one_order(&keys, &index, &columns, &argument).map(|()| None),
    };
    rows.map_err(exception)
}

/// The position among `names` of each wanted one, by the rule for the features of two inputs.
#[pyfunction]
pub fn match_names(names: Vec<String>, wanted: Vec<String>) -> PyResult<Vec<Option<usize>>> {
    dataset::match_names(&names, &wanted).map_err(exception)
}

/// Whether each label stands for a missing one, as `NA` does in a file.
#[pyfunction]
pub fn are_missing(labels: Vec<String>) -> Vec<bool> {
    Labels::new("label", labels).as_classes(&[]).iter().map(String::is_empty).collect()
}
