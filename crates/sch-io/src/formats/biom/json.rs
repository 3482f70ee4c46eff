//! BIOM 1. Its rows are the features, and its columns the samples.

use std::fmt;

use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, SparseMatrix};
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::Value;

use super::{Counts, checked, damaged, position};
use crate::formats::unread::other_json;

#[derive(Deserialize)]
struct File {
    matrix_type: Value,
    rows: Vec<Entry>,
    columns: Vec<Entry>,
    data: Lists,
}

#[derive(Deserialize)]
struct Entry {
    id: Value,
    #[serde(default)]
    metadata: Value,
}

/// Lists of numbers that are equally long, one after the other.
#[derive(Default)]
struct Lists {
    numbers: Vec<f64>,
    length: usize,
}

impl<'de> Deserialize<'de> for Lists {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Lists {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("lists of numbers")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut lists: A) -> Result<Self, A::Error> {
        while let Some(list) = lists.next_element::<Vec<f64>>()? {
            if !self.numbers.is_empty() && list.len() != self.length {
                return Err(serde::de::Error::custom("the lists of its data differ in length"));
            }
            self.length = list.len();
            self.numbers.extend(list);
        }
        Ok(self)
    }
}

pub(in crate::formats) fn read(text: &str, cx: &Context) -> Result<Counts> {
    if !["\"matrix_type\"", "Biological Observation Matrix"].iter().any(|sign| text.contains(sign))
    {
        return Err(other_json());
    }
    let commas = text.bytes().filter(|byte| *byte == b',').count();
    reserve(
        cx,
        text.len() as f64 / 4.0 + 3.0 * commas as f64,
        "reading the table",
        "convert it to HDF5",
    )?;
    let File { matrix_type, rows, columns, data } = serde_json::from_str(text).map_err(damaged)?;
    let [features, samples] =
        [&rows, &columns].map(|all| Vec::from_iter(all.iter().map(|own| text_of(&own.id))));
    let (n, p) = (samples.len(), features.len());
    let table = match text_of(&matrix_type).to_lowercase().as_str() {
        "sparse" if data.length == 3 || data.numbers.is_empty() => {
            let cells = data
                .numbers
                .chunks_exact(3)
                .map(|own| (position(own[1]), position(own[0]), own[2]));
            SparseMatrix::gathered(n, p, cells)
        }
        "dense" if data.length == n && data.numbers.len() == n * p => {
            let cells = data.numbers.iter().enumerate().filter(|(_, value)| **value != 0.0);
            SparseMatrix::gathered(n, p, cells.map(|(cell, value)| (cell % n, cell / n, *value)))
        }
        _ => Err(damaged("its data do not fit its matrix_type, rows and columns")),
    };
    let table = checked(&samples, &features, table)?;
    // R's biomformat writes the ranks as the whole metadata.
    let lineage = |own: &Entry| {
        text_of(if own.metadata.is_array() { &own.metadata } else { &own.metadata["taxonomy"] })
    };
    let taxonomy = Some(Vec::from_iter(rows.iter().map(lineage)))
        .filter(|all| all.iter().any(|own| !own.is_empty()));
    let names = columns
        .iter()
        .find_map(|own| own.metadata.as_object())
        .into_iter()
        .flat_map(|all| all.keys());
    let column = |name: &String| {
        (name.clone(), columns.iter().map(|own| text_of(&own.metadata[name])).collect())
    };
    Ok(Counts {
        notation: "BIOM, as JSON",
        samples,
        features,
        table,
        taxonomy,
        columns: names.map(column).collect(),
    })
}

/// A list is joined by semicolons. R writes even a single value as a list.
fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(all) => Vec::from_iter(all.iter().map(text_of)).join("; "),
        other => other.to_string(),
    }
}
