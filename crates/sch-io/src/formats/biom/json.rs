//! BIOM 1. Its rows are the features, and its columns the samples.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;

use sch_base::resources::budget::reserve;
use sch_base::{Context, Result, SparseMatrix};
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_json::{Number, Value};

use super::{Counts, Ids, count_of_integer, damaged, joined, position, text_of_integer};
use crate::formats::unread::other_json;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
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

/// Lists of numbers that are equally long, one after the other. A null is NaN.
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
        while let Some(list) = lists.next_element::<Vec<Option<Number>>>()? {
            if !self.numbers.is_empty() && list.len() != self.length {
                return Err(de::Error::custom("the lists of its data differ in length"));
            }
            self.length = list.len();
            for number in list {
                self.numbers.push(match number.as_ref().and_then(Number::as_i128) {
                    Some(integer) => count_of_integer(integer).map_err(de::Error::custom)?,
                    None => number.and_then(|real| real.as_f64()).unwrap_or(f64::NAN),
                });
            }
        }
        Ok(self)
    }
}

impl Lists {
    /// The table, if each list is a feature, a sample and a count.
    fn as_sparse(&self, ids: &Ids) -> Result<SparseMatrix> {
        if self.length != 3 && !self.numbers.is_empty() {
            return Err(misfit());
        }
        let entry = |list: &[f64]| (position(list[1]), position(list[0]), list[2]);
        ids.table(self.numbers.chunks_exact(3).map(entry))
    }

    /// The table, if each list has the counts of a feature.
    fn as_dense(&self, ids: &Ids) -> Result<SparseMatrix> {
        let samples = ids.samples.len();
        if self.length != samples || self.numbers.len() != samples * ids.features.len() {
            return Err(misfit());
        }
        let cells = self.numbers.iter().enumerate().filter(|(_, count)| **count != 0.0);
        let entries = cells.map(|(cell, count)| (cell % samples, cell / samples, *count));
        ids.table(entries)
    }

    /// Without a `matrix_type`, the data must fit only one of the two.
    fn as_table(&self, matrix_type: &str, ids: &Ids) -> Result<SparseMatrix> {
        let sparse = || self.as_sparse(ids);
        let dense = || self.as_dense(ids);
        match matrix_type {
            "sparse" => sparse(),
            "dense" => dense(),
            "" => match (sparse(), dense()) {
                (Ok(_), Ok(_)) => Err(damaged("it has no matrix_type, and its data fit both")),
                (Ok(table), _) | (_, Ok(table)) => Ok(table),
                (Err(error), _) => Err(error),
            },
            _ => Err(misfit()),
        }
    }
}

fn misfit() -> sch_base::Error {
    damaged("its data do not fit its matrix_type, rows and columns")
}

pub(in crate::formats) fn read(text: &str, cx: &Context) -> Result<Counts> {
    let has_key = |key: &str| text.contains(&format!("\"{key}\""));
    let is_biom = has_key("matrix_type")
        || text.contains("Biological Observation Matrix")
        || ["rows", "columns", "data", "id"].into_iter().all(has_key);
    if !is_biom {
        return Err(other_json());
    }
    // In units of 8 bytes: two copies of the text, and three numbers for each one that it lists.
    let commas = text.bytes().filter(|byte| *byte == b',').count();
    let size = text.len() as f64 / 4.0 + 3.0 * commas as f64;
    reserve(cx, size, "reading the table", "convert it to HDF5")?;
    let file: File = serde_json::from_str(&with_nulls(text)).map_err(damaged)?;

    let ids_of = |entries: &[Entry]| Vec::from_iter(entries.iter().map(|entry| text_of(&entry.id)));
    let ids = Ids::new(ids_of(&file.columns), ids_of(&file.rows))?;
    let matrix_type = text_of(&file.matrix_type).to_lowercase();
    let table = file.data.as_table(&matrix_type, &ids)?;
    let lineages = Vec::from_iter(file.rows.iter().map(lineage));
    Ok(Counts {
        is_text: true,
        samples: ids.samples,
        features: ids.features,
        table,
        taxonomy: lineages.iter().any(|lineage| !lineage.is_empty()).then_some(lineages),
        columns: categories(&file.columns),
    })
}

/// Python writes `NaN` and `Infinity`, which are no JSON. Outside strings, they become `null`.
fn with_nulls(text: &str) -> Cow<'_, str> {
    const WORDS: [&str; 3] = ["NaN", "-Infinity", "Infinity"];
    if !WORDS.iter().any(|word| text.contains(word)) {
        return text.into();
    }
    let mut json = String::with_capacity(text.len());
    let mut is_in_string = false;
    for part in text.split_inclusive('"') {
        if is_in_string {
            json += part;
        } else {
            let mut outside = part.to_owned();
            for word in WORDS {
                outside = outside.replace(word, "null");
            }
            json += &outside;
        }
        let backslashes = part.bytes().rev().skip(1).take_while(|byte| *byte == b'\\').count();
        let is_quote_escaped = backslashes % 2 == 1;
        if !is_quote_escaped {
            is_in_string = !is_in_string;
        }
    }
    json.into()
}

/// R's biomformat writes the ranks as the whole metadata.
fn lineage(feature: &Entry) -> String {
    let Value::Object(categories) = &feature.metadata else { return text_of(&feature.metadata) };
    let taxonomy = categories.iter().find(|(name, _)| name.eq_ignore_ascii_case("taxonomy"));
    taxonomy.map_or(String::new(), |(_, ranks)| text_of(ranks))
}

/// Each category that any sample has.
fn categories(samples: &[Entry]) -> Vec<(String, Vec<String>)> {
    let described = samples.iter().filter_map(|sample| sample.metadata.as_object());
    let names = BTreeSet::from_iter(described.flat_map(|categories| categories.keys()));
    let texts = |name: &str| samples.iter().map(|sample| text_of(&sample.metadata[name])).collect();
    names.into_iter().map(|name| (name.clone(), texts(name))).collect()
}

/// R writes even a single value as a list.
fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(list) => joined(&Vec::from_iter(list.iter().map(text_of))),
        other => other.as_i64().map_or_else(|| other.to_string(), text_of_integer),
    }
}
