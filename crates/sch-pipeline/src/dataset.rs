//! Loading objects with their ids and annotations.

use sch_core::{Context, Error, Result};
use sch_io::{Content, Decimal, Origin, TableOptions};

use crate::annotations::{Sheet, Sheets, read_metadata};
use crate::objects::{Objects, Shape};
use crate::{Example, InputKind, Labels};

/// How to read an input.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// What the numbers are, if the file should not be left to tell.
    pub kind: Option<InputKind>,
    /// The column of groups.
    pub labels: Option<String>,
    /// Columns of numbers that are no features, such as weights.
    pub numbers: Vec<String>,
    /// Columns to leave out.
    pub dropped: Vec<String>,
    /// A table of more columns, joined by id.
    pub metadata: Option<String>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The seed of a generated example.
    pub seed: u64,
}

/// Objects, and all that is known about them.
#[derive(Debug)]
pub struct Dataset {
    /// Everything but the objects.
    pub description: Description,
    pub(crate) objects: Objects,
}

/// The names and annotations of a [`Dataset`].
#[derive(Clone, Debug)]
pub struct Description {
    /// The input, as it was given.
    pub name: String,
    /// How the file was read.
    pub format: String,
    /// What was found in it.
    pub contents: String,
    /// The objects' ids.
    pub ids: Vec<String>,
    /// The names of the features, if the input names them.
    pub features: Option<Vec<String>>,
    /// The objects' groups.
    pub labels: Option<Labels>,
    width: usize,
    numbers: Vec<(String, Vec<f64>)>,
}

impl Description {
    /// One of the columns asked for in [`Reading::numbers`].
    pub fn numbers(&self, column: &str) -> Option<&[f64]> {
        self.numbers.iter().find(|(name, _)| name == column).map(|(_, values)| values.as_slice())
    }

    /// Puts the input's name, ids and feature names into an error about its objects.
    pub fn explain(&self, error: Error) -> Error {
        let numbered = || (1..=self.width).map(|k| k.to_string()).collect();
        let features: Vec<String> = self.features.clone().unwrap_or_else(numbered);
        error.with_ids(&self.ids).with_feature_names(&features).within(&self.name)
    }
}

impl Dataset {
    /// Reads a path, `-` for standard input, or `example:NAME`.
    ///
    /// # Errors
    /// If a file cannot be read or makes no sense, or a named column or an id is missing.
    pub fn load(input: &str, reading: &Reading, cx: &Context) -> Result<Self> {
        let name = if input == "-" { "standard input" } else { input };
        let named = reading.labels.iter().chain(&reading.numbers).chain(&reading.dropped);
        let options = TableOptions {
            named: named.cloned().collect(),
            decimal: reading.decimal,
            ..Default::default()
        };
        let in_file = |error: Error| error.within(name);
        let content = sch_io::read(&origin(input, reading.seed)?, &options, cx).map_err(in_file)?;
        let shape = Shape::of(&content, reading, &options).map_err(in_file)?;

        let metadata = reading.metadata.as_deref().map(|file| {
            read_metadata(file, &options, cx)
                .map(|table| (file, table))
                .map_err(|error| error.within(file))
        });
        let (metadata, mut sheets) = (metadata.transpose()?, Sheets(Vec::new()));
        if let Content::Table(table) = &content {
            sheets.0.push(Sheet { name, table, rows: (0..table.rows()).collect() });
        }
        if let Some((file, table)) = &metadata {
            sheets.0.push(Sheet::joined(file, table, &shape.ids)?);
        }
        reading.dropped.iter().try_for_each(|column| sheets.find(column).map(drop))?;
        let labels = sheets.labels(reading.labels.as_deref(), &reading.dropped)?;
        let numbers =
            reading.numbers.iter().map(|column| Ok((column.clone(), sheets.numbers(column)?)));
        let numbers = numbers.collect::<Result<_>>()?;

        let description = Description {
            name: name.to_owned(),
            format: match &content {
                Content::Table(table) => table.dialect().to_owned(),
                Content::Array(array) => format!("NumPy array of {}", array.dtype),
            },
            contents: shape.describe(labels.as_ref()),
            features: shape.features.clone(),
            width: shape.columns.len(),
            ids: Vec::new(),
            labels,
            numbers,
        };
        let objects = shape.extract(content, cx);
        let description = Description { ids: shape.ids, ..description };
        Ok(Self { objects: objects.map_err(|error| description.explain(error))?, description })
    }
}

pub(crate) fn origin(input: &str, seed: u64) -> Result<Origin> {
    Ok(match input.strip_prefix("example:") {
        Some(name) => Origin::Bytes(Example::named(name)?.text(seed).into_bytes()),
        None if input == "-" => Origin::StandardInput,
        None => Origin::Path(input.into()),
    })
}
