//! Python's objects as a dataset.

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;
use sch_base::{Context, Result, invalid_data};
use sch_pipeline::dataset::{Column, Dataset, Description, InputKind, Labels, Levels, Objects};

use crate::arrays::{Compressed, Lent};

/// What `_objects.py` has made of an argument.
#[derive(Clone, FromPyObject)]
pub struct Given {
    pub name: String,
    kind: String,
    values: Held,
    rows: Rows,
    first: usize,
    features: Option<Vec<String>>,
    labels: Option<Vec<String>>,
    precision: f64,
    levels: Vec<Option<Vec<String>>>,
    taxonomy: Option<Vec<String>>,
    /// Each one's name, its cells, and whether those are numbers.
    columns: Vec<(String, Vec<String>, bool)>,
    /// Each one's name, each object's level in it, and whether it holds numbers.
    columns_at_hand: Vec<(String, Vec<usize>, bool)>,
    holds_reads: bool,
    /// How their file was read, as JSON. It is empty if there was none.
    conventions: String,
    absent_is_zero: bool,
    has_masses: bool,
}

/// An `Axis` of `_frames.py`.
#[derive(Clone, FromPyObject)]
struct Rows {
    /// Empty if the objects go by their positions.
    ids: Vec<String>,
    is_numbered: bool,
}

#[derive(Clone)]
enum Held {
    Array(Lent),
    Sparse(Compressed),
    Texts(Vec<String>),
    Arrays(Vec<Lent>),
}

/// The first object tells the variant. Deriving this would build an exception for each one tried.
impl<'py> FromPyObject<'_, 'py> for Held {
    type Error = PyErr;

    fn extract(values: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = values.cast::<PyUntypedArray>()
            && array.dtype().kind() == b'f'
        {
            return values.extract().map(Self::Array);
        }
        if !values.is_instance_of::<PyList>() && values.hasattr("indptr")? {
            return values.extract().map(Self::Sparse);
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
            Held::Array(array) => array.shape.first().copied().unwrap_or(0),
            Held::Sparse(table) => table.rows(),
            Held::Arrays(all) => all.len(),
            Held::Texts(texts) => texts.len(),
        }
    }

    /// The numbers, letters or nodes of all the objects together.
    pub fn size(&self) -> usize {
        let numbers = |array: &Lent| array.numbers.as_ref().len();
        match &self.values {
            Held::Array(array) => numbers(array),
            // Its rows may be written out in full.
            Held::Sparse(_) => usize::MAX / 4,
            Held::Arrays(all) => all.iter().map(numbers).sum(),
            Held::Texts(texts) => texts.iter().map(String::len).sum(),
        }
    }

    pub fn into_dataset(self, cx: &Context) -> Result<Dataset> {
        let given = self.count();
        let positions = || (self.first..self.first + given).map(|k| k.to_string()).collect();
        let mut about = Description::default();
        about.name = self.name;
        about.ids = if self.rows.ids.is_empty() { positions() } else { self.rows.ids.into() };
        let numbers = InputKind::NAMED.iter().find(|(name, _)| *name == self.kind);
        about.kind = numbers.map(|(_, kind)| *kind).unwrap_or_default();
        about.labels = self.labels.map(|values| Labels::new("label", values));
        (about.features, about.precision) = (self.features, self.precision);
        (about.levels, about.taxonomy) = (self.levels, self.taxonomy);
        (about.takes_absent_as_zero, about.has_masses) = (self.absent_is_zero, self.has_masses);
        let column = |(name, texts, is_numeric): (String, Vec<String>, bool)| match is_numeric {
            true => Column::of_texts(&name, texts),
            false => Column { name, texts, numbers: None },
        };
        about.columns = self.columns.into_iter().map(column).collect();
        let levels = |(name, of_each, is_numeric)| Levels { name, of_each, is_numeric };
        about.columns_at_hand = self.columns_at_hand.into_iter().map(levels).collect();
        // They describe the objects as they were read, and say nothing of any others.
        about.columns_at_hand.retain(|column| column.of_each.len() == given);
        about.holds_reads = self.holds_reads;
        about.conventions = serde_json::from_str(&self.conventions).unwrap_or_default();
        about.is_numbered = self.rows.is_numbered;
        let labels = about.labels.as_ref().map_or(given, |labels| labels.values.len());
        let objects = objects(&self.kind, about.kind, self.values, cx).and_then(|objects| {
            match objects.count() {
                0 => Err(invalid_data!("there are no objects")),
                count if count != about.ids.len() => {
                    Err(invalid_data!("{} ids name {count} objects", about.ids.len()))
                }
                count if count != labels => {
                    Err(invalid_data!("{count} objects have {labels} labels"))
                }
                _ => Ok(objects),
            }
        });
        Ok(Dataset { objects: objects.map_err(|error| about.explain(error))?, description: about })
    }
}

fn objects(kind: &str, numbers: InputKind, values: Held, cx: &Context) -> Result<Objects> {
    Ok(match (kind, values) {
        ("series" | "sets", Held::Array(array)) => {
            objects(kind, numbers, Held::Arrays(array.split()), cx)?
        }
        ("series", Held::Arrays(all)) => Objects::Series(each(all, Lent::into_points)?),
        ("sets", Held::Arrays(all)) => Objects::Sets(each(all, Lent::into_points)?),
        ("strings", Held::Texts(texts)) => Objects::Strings(texts),
        ("trees", Held::Texts(texts)) => Objects::Trees(each(texts, |text| text.parse())?),
        ("points", Held::Sparse(table)) => Objects::Sparse(table.into_table()?),
        (_, Held::Array(array)) => Objects::of_matrix(array.into_matrix()?, numbers, cx)?,
        _ => return Err(invalid_data!("these are no {kind}")),
    })
}

fn each<T, U>(all: Vec<T>, convert: impl Fn(T) -> Result<U>) -> Result<Vec<U>> {
    let one = |(i, object)| convert(object).map_err(|error| error.at_object(i));
    all.into_iter().enumerate().map(one).collect()
}
