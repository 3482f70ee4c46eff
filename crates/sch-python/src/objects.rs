//! Python's objects as a dataset.

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;
use sch_base::{Context, Result, invalid_data};
use sch_pipeline::dataset::{
    Column, Conventions, Dataset, Description, Foreign, Ids, InputKind, Labels, Levels, Objects,
};
use sch_pipeline::input::add_taxonomy;

use crate::arrays::{Compressed, Lent, NarrowTable};
use crate::function::foreign_of;

/// A column's name, its cells, and whether those are numbers.
pub type ColumnParts = (String, Vec<String>, bool);

/// A column's name, each object's level in it, and whether it holds numbers.
pub type LevelsParts = (String, Vec<usize>, bool);

/// What `_objects.py` has made of an argument.
#[derive(Clone, FromPyObject)]
pub struct Given {
    pub name: String,
    kind: String,
    values: Values,
    rows: Rows,
    first: usize,
    features: Option<Vec<String>>,
    labels: Option<Vec<String>>,
    name_of_labels: String,
    precision: f64,
    levels: Vec<Option<Vec<String>>>,
    ordered: Vec<String>,
    taxonomy: Option<Vec<String>>,
    taxonomy_file: Option<String>,
    columns: Vec<ColumnParts>,
    columns_at_hand: Vec<LevelsParts>,
    holds_reads: bool,
    /// How their file was read, as JSON. It is empty if there was none.
    conventions: String,
    absent_is_zero: bool,
    has_masses: bool,
    labels_are_targets: bool,
    /// Each further view, with the position there of each object, unless they are in one order.
    views: Vec<(Given, Option<Vec<usize>>)>,
}

/// An `Axis` of `_frames.py`.
#[derive(Clone, FromPyObject)]
struct Rows {
    /// Empty if the objects go by their positions.
    #[pyo3(attribute("own_ids"))]
    ids: Vec<String>,
    is_numbered: bool,
}

#[derive(Clone)]
enum Values {
    Array(Lent),
    Narrow(NarrowTable),
    Sparse(Compressed),
    Texts(Vec<String>),
    Arrays(Vec<Lent>),
    Foreign(Foreign),
}

/// The first object tells the variant. Deriving this would build an exception for each one tried.
impl<'py> FromPyObject<'_, 'py> for Values {
    type Error = PyErr;

    fn extract(values: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = values.cast::<PyUntypedArray>()
            && matches!(array.dtype().kind(), b'f' | b'u')
        {
            let is_narrow = array.dtype().itemsize() < size_of::<f64>();
            let narrow = if is_narrow { NarrowTable::of(values)? } else { None };
            return narrow.map_or_else(
                || values.extract().map(Self::Array),
                |table| Ok(Self::Narrow(table)),
            );
        }
        if !values.is_exact_instance_of::<PyList>() {
            if values.hasattr("indptr")? {
                return values.extract().map(Self::Sparse);
            }
            if values.hasattr("function")? {
                return Ok(Self::Foreign(foreign_of((
                    values.getattr("function")?.unbind(),
                    values.extract()?,
                ))));
            }
        }
        match values.try_iter()?.next().transpose()? {
            Some(first) if first.is_instance_of::<PyUntypedArray>() => {
                values.extract().map(Self::Arrays)
            }
            _ => values.extract().map(Self::Texts),
        }
    }
}

impl Given {
    pub fn count(&self) -> usize {
        match &self.values {
            Values::Array(array) => array.shape.first().copied().unwrap_or(0),
            Values::Narrow(table) => table.shape.0,
            Values::Sparse(table) => table.rows(),
            Values::Arrays(all) => all.len(),
            Values::Texts(texts) => texts.len(),
            Values::Foreign(foreign) => foreign.items.len(),
        }
    }

    /// Whether they are the rows of a table.
    pub fn are_rows(&self) -> bool {
        self.kind == "points" && self.views.is_empty()
    }

    /// Whether they are short strings, such as words or names.
    pub fn are_words(&self) -> bool {
        const LONGEST_ON_AVERAGE: usize = 32;
        self.kind == "strings" && self.size() <= LONGEST_ON_AVERAGE * self.count()
    }

    /// The numbers, letters or nodes of all the objects together.
    pub fn size(&self) -> usize {
        let numbers = |array: &Lent| array.numbers.as_ref().len();
        let of_views: usize = self.views.iter().map(|(view, _)| view.size()).sum();
        of_views
            + match &self.values {
                // Nothing is known of how long a function takes, so its calls are never small.
                Values::Foreign(_) => 1 << 30,
                Values::Array(array) => numbers(array),
                Values::Narrow(table) => table.shape.0 * table.shape.1,
                Values::Sparse(table) => table.size(),
                Values::Arrays(all) => all.iter().map(numbers).sum(),
                Values::Texts(texts) => texts.iter().map(String::len).sum(),
            }
    }

    pub fn into_dataset(self, cx: &Context) -> Result<Dataset> {
        let count = self.count();
        let mut about = Description::default();
        about.name = self.name;
        about.ids = if self.rows.ids.is_empty() {
            Ids::numbered(self.first..self.first + count)
        } else {
            self.rows.ids.into()
        };
        about.is_numbered = self.rows.is_numbered;
        let named_kind = InputKind::NAMED.iter().find(|(name, _)| *name == self.kind);
        about.kind = named_kind.map(|(_, kind)| *kind).unwrap_or_default();
        about.labels = self.labels.map(|values| Labels {
            are_targets: self.labels_are_targets,
            ..Labels::new(&self.name_of_labels, values)
        });
        about.features = self.features;
        about.precision = self.precision;
        about.levels = self.levels;
        about.ordered = self.ordered;
        about.taxonomy = self.taxonomy;
        if let Some(file) = &self.taxonomy_file {
            add_taxonomy(&mut about, file, cx)?;
        }
        about.takes_absent_as_zero = self.absent_is_zero;
        about.has_masses = self.has_masses;
        about.holds_reads = self.holds_reads;
        about.conventions = conventions_from_json(&self.conventions);
        about.columns = self.columns.into_iter().map(column_of).collect();
        for (name, of_each, is_numeric) in self.columns_at_hand {
            // They describe the objects as they were read, and say nothing of a part of those.
            if of_each.len() == count {
                about.columns_at_hand.push(Levels { name, of_each, is_numeric });
            }
        }
        let objects = objects_of(&self.kind, about.kind, self.values, cx)
            .and_then(|objects| require_counts(objects.count(), &about).map(|()| objects))
            .map_err(|error| about.explain(error))?;
        let mut dataset = Dataset { objects, description: about };
        for (view, positions) in self.views {
            let positions = Vec::from_iter(
                (0..count).map(|i| Some(positions.as_ref().map_or(i, |all| all[i]))),
            );
            dataset = dataset.with_view(view.into_dataset(cx)?, &positions, cx)?;
        }
        Ok(dataset)
    }
}

/// How a file was read, in the form that a Python `Dataset` carries. The layout of an array of series
/// stands beside the other conventions, since those are serialised without it.
pub fn conventions_to_json(conventions: &Conventions) -> String {
    serde_json::to_string(&(conventions, conventions.has_channels_first)).unwrap_or_default()
}

fn conventions_from_json(json: &str) -> Conventions {
    let (mut conventions, has_channels_first): (Conventions, bool) =
        serde_json::from_str(json).unwrap_or_default();
    conventions.has_channels_first = has_channels_first;
    conventions
}

pub fn column_of((name, texts, is_numeric): ColumnParts) -> Column {
    if is_numeric { Column::of_texts(&name, texts) } else { Column { name, texts, numbers: None } }
}

/// Checks that there are objects, and that each has one id and at most one label.
fn require_counts(objects: usize, about: &Description) -> Result<()> {
    let ids = about.ids.len();
    let labels = about.labels.as_ref().map_or(objects, |labels| labels.values.len());
    if objects == 0 {
        Err(invalid_data!("there are no objects"))
    } else if ids != objects {
        Err(invalid_data!("{ids} ids name {objects} objects"))
    } else if labels != objects {
        Err(invalid_data!("{objects} objects have {labels} labels"))
    } else {
        Ok(())
    }
}

/// `kind` is a `Kind` of `_types.py`, and `input` says what the numbers of a matrix are.
fn objects_of(kind: &str, input: InputKind, values: Values, cx: &Context) -> Result<Objects> {
    Ok(match (kind, values) {
        ("series" | "sets", Values::Array(array)) => {
            objects_of(kind, input, Values::Arrays(array.split()), cx)?
        }
        ("series", Values::Arrays(all)) => Objects::Series(convert_each(all, Lent::into_points)?),
        ("sets", Values::Arrays(all)) => Objects::Sets(convert_each(all, Lent::into_points)?),
        ("strings", Values::Texts(texts)) => Objects::Strings(texts),
        ("trees", Values::Texts(texts)) => {
            Objects::Trees(convert_each(texts, |text| text.parse())?)
        }
        (_, Values::Foreign(foreign)) => Objects::Foreign(foreign),
        ("points", Values::Sparse(table)) => Objects::Sparse(table.into_table()?),
        (_, Values::Narrow(table)) => Objects::of_matrix(table.into_matrix()?, input, cx)?,
        (_, Values::Array(array)) => Objects::of_matrix(array.into_matrix()?, input, cx)?,
        _ => return Err(invalid_data!("these are no {kind}")),
    })
}

/// An error names the object that it is about.
fn convert_each<T, U>(objects: Vec<T>, convert: impl Fn(T) -> Result<U>) -> Result<Vec<U>> {
    let convert_at =
        |(position, object)| convert(object).map_err(|error| error.at_object(position));
    objects.into_iter().enumerate().map(convert_at).collect()
}
