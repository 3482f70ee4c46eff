//! Matching values, such as labels or the rows of metadata, with the objects that they describe.
//!
//! What has ids is joined by id. The difficulty is that pandas gives everything an index, and that its
//! default one, 0, 1, 2, …, may hold ids or may mean that there are none.

use pyo3::prelude::*;
use sch_base::{Error, Result, invalid_data};
use sch_io::table::first_repeat;
use sch_pipeline::dataset;
use sch_pipeline::input::match_ids;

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
        if label.strip_suffix(".0").is_some_and(is_whole_number) {
            label.truncate(label.len() - 2);
        }
    }
    Ok(labels)
}

fn is_whole_number(label: &str) -> bool {
    label.parse::<i64>().is_ok()
}

impl Key {
    fn holds_numbers(&self) -> bool {
        self.labels.iter().all(|label| label.is_empty() || label.parse::<f64>().is_ok())
    }

    /// Whether it may be what is left of a default index after rows were picked or shuffled.
    fn may_be_row_numbers(&self) -> bool {
        self.name.is_none() && self.labels.iter().all(|label| is_whole_number(label))
    }

    fn is_distinct(&self) -> bool {
        first_repeat(&self.labels).is_none()
    }
}

/// A key of the objects, and one of the values.
struct Pairing<'a> {
    objects: &'a Key,
    values: &'a Key,
    /// Whether that of the values is a column, and not their index.
    is_column: bool,
    /// Each object's row among the values.
    rows: Vec<Option<usize>>,
}

impl<'a> Pairing<'a> {
    fn new(objects: &'a Key, values: &'a Key, is_column: bool) -> Self {
        Self { objects, values, is_column, rows: match_ids(&objects.labels, &values.labels) }
    }

    fn found(&self) -> usize {
        self.rows.iter().flatten().count()
    }

    fn has_default_index(&self) -> bool {
        self.objects.is_default || self.values.is_default
    }

    fn has_equal_lengths(&self) -> bool {
        self.objects.labels.len() == self.values.labels.len()
    }

    fn is_named_alike(&self) -> bool {
        self.objects.name.is_some() && self.objects.name == self.values.name
    }

    /// Whether a column shows itself to be one of ids. Numbers and groups can equal some ids by chance.
    fn column_holds_ids(&self) -> bool {
        let has_most = 2 * self.found() > self.rows.len();
        if self.is_named_alike() {
            true
        } else if self.values.holds_numbers() {
            has_most && self.values.is_distinct()
        } else {
            has_most || self.found() > 0 && self.values.is_distinct()
        }
    }

    /// Ids on both sides beat a default index, text beats numbers, and more matches beat fewer.
    fn evidence(&self) -> (bool, bool, usize) {
        let shares_ids = self.found() > 0 && !self.has_default_index();
        (shares_ids, shares_ids && !self.objects.holds_numbers(), self.found())
    }

    fn is_in_order(&self) -> bool {
        let is_in_place = |(object, row): (usize, &Option<usize>)| *row == Some(object);
        self.objects.labels == self.values.labels
            || self.has_equal_lengths() && self.rows.iter().enumerate().all(is_in_place)
    }

    /// Whether one side is the other, shuffled.
    fn is_permutation(&self) -> bool {
        self.has_equal_lengths() && self.found() == self.rows.len() && self.objects.is_distinct()
    }

    /// Whether one side has no ids. Cross-validation slices a default index, which then only has numbers
    /// where the other side has text.
    fn lacks_ids(&self) -> bool {
        let sides = [(self.objects, self.values), (self.values, self.objects)];
        let only_numbers_rows =
            |(one, other): (&Key, &Key)| one.may_be_row_numbers() && !other.holds_numbers();
        self.has_default_index() || self.found() == 0 && sides.into_iter().any(only_numbers_rows)
    }

    /// Whether the objects are some rows of the frame that the values come from, as in `X[mask]`.
    fn is_selection(&self) -> bool {
        self.values.is_default && !self.objects.is_default && self.objects.may_be_row_numbers()
    }

    /// Each object's row, or `None` if they go by position.
    fn join(&self, name: &str) -> Result<Option<Vec<usize>>> {
        if self.is_in_order() {
            return Ok(None);
        }
        if self.has_default_index() && self.is_permutation() {
            return Err(invalid_data!(
                "X and {name} have the same index in different orders, and one is only the default"
            )
            .or(format!("give {name}.loc[X.index] to join them by it")));
        }
        if self.lacks_ids() && self.has_equal_lengths() {
            return Ok(None);
        }
        if self.lacks_ids() && !self.is_selection() {
            let objects = self.objects.labels.len();
            let rows = self.values.labels.len();
            return Err(invalid_data!(
                "{name} has {rows} rows for {objects} objects, and there are no ids to join them by"
            )
            .or("give both the same index"));
        }
        if self.is_column && self.values.holds_numbers() && !self.is_named_alike() {
            let column = self.values.name.as_deref().unwrap_or_default();
            return Err(invalid_data!("the numbers of {column:?} in {name} may be the ids of X")
                .or(format!("give {name}.set_index({column:?}) if they are"))
                .or(format!("give {name} the index of X")));
        }
        self.rows_by_id(name).map(Some)
    }

    fn rows_by_id(&self, name: &str) -> Result<Vec<usize>> {
        let known = &self.values.labels;
        // An id that occurs twice is matched to one row both times.
        let rows_of_known = match_ids(known, known);
        let is_repeated =
            |row: &usize| rows_of_known[*row] != Some(*row) && !known[*row].is_empty();
        if let Some(row) = (0..known.len()).find(is_repeated) {
            return Err(invalid_data!("{name} has the id {:?} twice", known[row]).or("remove one"));
        }
        match self.rows.iter().position(Option::is_none) {
            Some(object) => Err(self.missing(object, name)),
            None => Ok(self.rows.iter().flatten().copied().collect()),
        }
    }

    fn missing(&self, object: usize, name: &str) -> Error {
        let id = &self.objects.labels[object];
        let count = self.rows.len() - self.found();
        invalid_data!("{name} has no row with the id {id:?} ({count} missing in all)")
            .or("add it")
            .or(format!(
                "if rows were picked from both by position, first give {name}.loc[X.index]"
            ))
    }
}

/// Each object's row among the values of the argument `name`, or `None` if they go by position.
///
/// The objects have any number of `keys`. The values have an `index`, which may be empty, and `columns`.
/// `unindexed` says how to give them without that index.
#[pyfunction]
pub fn join(
    keys: Vec<Key>,
    index: Key,
    columns: Vec<Key>,
    name: &str,
    unindexed: &str,
) -> PyResult<Option<Vec<usize>>> {
    let mut pairings = Vec::new();
    for key in keys.iter().filter(|key| !key.labels.is_empty()) {
        if !index.labels.is_empty() {
            pairings.push(Pairing::new(key, &index, false));
        }
        if !key.is_default {
            let with_columns = columns.iter().map(|column| Pairing::new(key, column, true));
            pairings.extend(with_columns.filter(Pairing::column_holds_ids));
        }
    }
    // Of equal ones, `max_by_key` takes the last.
    let Some(best) = pairings.iter().rev().max_by_key(|pairing| pairing.evidence()) else {
        return Ok(None);
    };
    best.join(name).map_err(|error| match best.has_equal_lengths() && !best.is_column {
        true => exception(error.or(format!("give {unindexed} to go by position"))),
        false => exception(error),
    })
}

/// The position among `names` of each wanted one, by the rule for the features of two inputs.
#[pyfunction]
pub fn match_names(names: Vec<String>, wanted: Vec<String>) -> PyResult<Vec<Option<usize>>> {
    dataset::match_names(&names, &wanted).map_err(exception)
}
