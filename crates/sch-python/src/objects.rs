//! Python's objects as a dataset.

use pyo3::prelude::*;
use sch_base::{Context, Result, invalid_data};
use sch_combinatorial::Tree;
use sch_pipeline::dataset::{Dataset, Description, InputKind, Labels, Objects};

use crate::arrays::Lent;
use crate::steps::chosen;

/// What `_objects.py` has made of an argument.
#[derive(FromPyObject)]
pub struct Given {
    name: String,
    kind: String,
    values: Held,
    ids: Vec<String>,
    first: usize,
    count: usize,
    features: Option<Vec<String>>,
    labels: Option<Vec<String>>,
    precision: f64,
}

#[derive(FromPyObject)]
enum Held {
    Array(Lent),
    Texts(Vec<String>),
    Arrays(Vec<Lent>),
    /// Each tree's nodes in postorder, with their numbers of children.
    Nodes(Vec<Vec<(String, usize)>>),
}

impl Given {
    pub fn into_dataset(self, cx: &Context) -> Result<Dataset> {
        let positions = || (self.first..self.first + self.count).map(|k| k.to_string()).collect();
        let mut about = Description::default();
        (about.name, about.ids) =
            (self.name, if self.ids.is_empty() { positions() } else { self.ids.into() });
        about.kind = chosen("the kind", &self.kind, InputKind::NAMED).unwrap_or_default();
        about.labels = self.labels.map(|values| Labels::new("label", values));
        (about.features, about.precision) = (self.features, self.precision);
        let labels = about.labels.as_ref().map_or(self.count, |labels| labels.values.len());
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
        ("trees", Held::Nodes(all)) => Objects::Trees(each(all, Tree::from_postorder)?),
        (_, Held::Array(array)) => Objects::of_matrix(array.into_matrix()?, numbers, cx)?,
        _ => return Err(invalid_data!("these are no {kind}")),
    })
}

fn each<T, U>(all: Vec<T>, convert: impl Fn(T) -> Result<U>) -> Result<Vec<U>> {
    let one = |(i, object)| convert(object).map_err(|error| error.at_object(i));
    all.into_iter().enumerate().map(one).collect()
}
