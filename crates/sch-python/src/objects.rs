//! Python's objects as a dataset.

use pyo3::prelude::*;
use sch_base::invalid_data;
use sch_combinatorial::Tree;
use sch_core::{Context, Result};
use sch_pipeline::{Dataset, Given, Labels};

use crate::arrays::Lent;

/// What `_objects.py` has made of an argument.
#[derive(FromPyObject)]
pub struct Objects {
    name: String,
    kind: String,
    values: Values,
    ids: Vec<String>,
    first: usize,
    count: usize,
    features: Option<Vec<String>>,
    labels: Option<Vec<String>>,
    precision: f64,
}

#[derive(FromPyObject)]
enum Values {
    Array(Lent),
    Texts(Vec<String>),
    Arrays(Vec<Lent>),
    /// Each tree's nodes in postorder, with their numbers of children.
    Nodes(Vec<Vec<(String, usize)>>),
}

impl Objects {
    pub fn into_dataset(self, cx: &Context) -> Result<Dataset> {
        let ids = match self.ids.is_empty() {
            true => (self.first..self.first + self.count).map(|k| k.to_string()).collect(),
            false => self.ids,
        };
        let given = given(&self.kind, self.values);
        let given = given.map_err(|error| error.with_ids(&ids).within(&self.name))?;
        let mut dataset = Dataset::of(&self.name, given, ids, cx)?;
        let about = &mut dataset.description;
        if let Some(labels) = self.labels.as_ref().filter(|labels| labels.len() != self.count) {
            let (labels, count) = (labels.len(), self.count);
            return Err(about.explain(invalid_data!("{count} objects have {labels} labels")));
        }
        about.labels = self.labels.map(|values| Labels { column: "label".to_owned(), values });
        (about.features, about.precision) = (self.features, self.precision);
        Ok(dataset)
    }
}

fn given(kind: &str, values: Values) -> Result<Given> {
    Ok(match (kind, values) {
        ("points", Values::Array(array)) => Given::Points(array.into_matrix()?),
        ("distances", Values::Array(array)) => Given::Distances(array.into_matrix()?),
        ("squared", Values::Array(array)) => Given::Squared(array.into_matrix()?),
        ("kernel", Values::Array(array)) => Given::Kernel(array.into_matrix()?),
        ("series" | "sets", Values::Array(array)) => given(kind, Values::Arrays(array.split()))?,
        ("series", Values::Arrays(all)) => Given::Series(each(all, Lent::into_points)?),
        ("sets", Values::Arrays(all)) => Given::Sets(each(all, Lent::into_points)?),
        ("strings", Values::Texts(texts)) => Given::Strings(texts),
        ("trees", Values::Texts(texts)) => Given::Trees(each(texts, |text| text.parse())?),
        ("trees", Values::Nodes(all)) => Given::Trees(each(all, Tree::from_postorder)?),
        _ => return Err(invalid_data!("these are no {kind}")),
    })
}

fn each<T, U>(all: Vec<T>, convert: impl Fn(T) -> Result<U>) -> Result<Vec<U>> {
    let one = |(i, object)| convert(object).map_err(|error| error.at_object(i));
    all.into_iter().enumerate().map(one).collect()
}
