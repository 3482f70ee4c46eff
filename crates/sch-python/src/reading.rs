//! Reading a file or a data frame as the command does.

use pyo3::prelude::*;
use sch_base::{Context, Result};
use sch_io::formats::Format;
use sch_io::table::{Cells, Decimal, Row};
use sch_pipeline::analyses::matrix;
use sch_pipeline::dataset::{Column, Dataset, InputKind, Objects};
use sch_pipeline::input::{self, Reading, load, load_cells};
use sch_pipeline::measures::Measure;

use crate::arrays::{Compressed, Returned};
use crate::errors::{exception_in, spell_for_reading, warnings};
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::{Steps, chosen, kind};

/// The keyword arguments of `schoenberg.read`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ReadOptions {
    measure: Option<String>,
    input: Option<String>,
    format: Option<String>,
    sheet: Option<String>,
    header: Option<bool>,
    decimal: Option<String>,
    transpose: bool,
    ids: Option<String>,
    labels: Option<String>,
    group: Option<String>,
    long: Vec<String>,
    features: Vec<String>,
    drop: Vec<String>,
    tests: Vec<String>,
    metadata: Option<String>,
    metadata_sheet: Option<String>,
}

impl ReadOptions {
    fn into_reading(self) -> Result<Reading> {
        let Self {
            sheet,
            header,
            transpose,
            ids,
            labels,
            group,
            long,
            metadata,
            metadata_sheet,
            ..
        } = self;
        let marks = [("point", Decimal::Point), ("comma", Decimal::Comma)];
        let measure = self.measure.map(|spec| spec.parse::<Measure>()).transpose()?;
        Ok(Reading {
            expected: measure.as_ref().map(Measure::expected).unwrap_or_default(),
            takes_text: measure.as_ref().is_some_and(Measure::takes_text),
            kind: self.input.map(|name| chosen("input", &name, InputKind::NAMED)).transpose()?,
            format: self.format.map(|name| chosen("format", &name, Format::NAMED)).transpose()?,
            decimal: self.decimal.map(|name| chosen("decimal", &name, &marks)).transpose()?,
            tests: self.tests.iter().map(|test| test.parse()).collect::<Result<_>>()?,
            picked: self.features,
            dropped: self.drop,
            sheet,
            header,
            transpose,
            ids,
            labels,
            group,
            long,
            metadata,
            metadata_sheet,
            ..Reading::default()
        })
    }
}

/// The fields are those of `Dataset` in `_dataset.py`.
#[derive(IntoPyObject)]
pub struct Read {
    kind: &'static str,
    values: Contents,
    ids: Vec<String>,
    labels: Option<Vec<String>>,
    features: Option<Vec<String>>,
    precision: f64,
    summary: String,
    levels: Vec<Option<Vec<String>>>,
    taxonomy: Option<Vec<String>>,
    _columns_at_hand: Vec<(String, Vec<usize>, bool)>,
    _holds_reads: bool,
}

#[derive(IntoPyObject)]
pub enum Contents {
    Array(Returned),
    Sparse(Compressed),
    Arrays(Vec<Returned>),
    Texts(Vec<String>),
}

impl Contents {
    pub fn of(objects: Objects, kind: InputKind, cx: &Context) -> Result<Self> {
        Ok(match objects {
            Objects::Points(points) => Contents::Array(points.into()),
            Objects::Sparse(table) => Contents::Sparse(Compressed::of(&table)),
            Objects::Kernel(kernel) => Contents::Array(kernel.into_values().into()),
            Objects::Distances(stored) if kind == InputKind::Squared => {
                Contents::Array(stored.distances(cx)?.squared().clone().into())
            }
            Objects::Distances(stored) => {
                Contents::Array(stored.distances(cx)?.into_owned().into_distances().into())
            }
            Objects::Series(all) | Objects::Sets(all) => {
                Contents::Arrays(all.into_iter().map(Returned::from).collect())
            }
            Objects::Strings(strings) => Contents::Texts(strings),
            Objects::Trees(trees) => {
                Contents::Texts(trees.iter().map(ToString::to_string).collect())
            }
        })
    }
}

impl Read {
    fn of(Dataset { description: about, objects }: Dataset, cx: &Context) -> Result<Self> {
        let kind = kind(about.kind, objects.expected());
        let values = Contents::of(objects, about.kind, cx)?;
        let (ids, labels) = (about.ids.to_vec(), about.labels.map(|labels| labels.values.to_vec()));
        let summary = format!("{} ({}): {}", about.name, about.format, about.contents);
        Ok(Self {
            kind,
            values,
            ids,
            labels,
            features: about.features,
            precision: about.precision,
            summary,
            levels: about.levels,
            taxonomy: about.taxonomy,
            _columns_at_hand: about
                .columns_at_hand
                .into_iter()
                .map(|column| (column.name, column.of_each, column.is_numeric))
                .collect(),
            _holds_reads: about.holds_reads,
        })
    }
}

/// A column's name, its cells, and whether those are numbers.
type Cellwise = (String, Vec<String>, bool);

/// The ids and the other columns of a file of metadata.
#[pyfunction]
pub fn read_columns(
    py: Python<'_>,
    name: String,
    budget: Budget,
) -> PyResult<(Vec<String>, Vec<Cellwise>)> {
    run(py, &budget, move |cx| {
        let (ids, columns) = input::read_columns(&name, cx)?;
        // Python's cells have a decimal point, whatever the file's had.
        let cellwise = |Column { name, mut texts, numbers }| {
            let values =
                numbers.iter().flatten().zip(&mut texts).filter(|(value, _)| !f64::is_nan(**value));
            values.for_each(|(value, text)| *text = value.to_string());
            (name, texts, numbers.is_some())
        };
        Ok((ids, columns.into_iter().map(cellwise).collect()))
    })
}

/// The objects after the steps of preparation.
#[pyfunction]
pub fn prepare(py: Python<'_>, objects: Given, steps: Steps, budget: Budget) -> Warned<Read> {
    run(py, &budget, move |cx| {
        let prepared = matrix::prepare(objects.into_dataset(cx)?, &steps.recipe(cx)?, cx)?;
        let warnings = warnings(&prepared.description.notices);
        Ok((Read::of(prepared, cx)?, warnings))
    })
}

/// Reads the file of this name or, if they are given, the rows of a frame, whose first is its header.
#[pyfunction]
pub fn read(
    py: Python<'_>,
    name: String,
    rows: Option<Vec<Vec<String>>>,
    options: ReadOptions,
    budget: Budget,
) -> Warned<Read> {
    let read = move |cx: &Context| {
        let reading = options.into_reading()?;
        let dataset = match rows {
            None => load(&name, &reading, cx)?,
            Some(rows) => {
                let rows = rows.into_iter().zip(1..).map(|(cells, line)| {
                    let mut row = Row::new(line, cells);
                    // A frame has no comments, so a leading # is part of the text.
                    row.starts_quoted = true;
                    row
                });
                load_cells(
                    &name,
                    Cells::new(Box::new(("data frame".to_owned(), rows)), None, cx)?,
                    &reading,
                    cx,
                )?
            }
        };
        let warnings =
            dataset.description.notices.iter().map(|own| own.worded(&spell_for_reading)).collect();
        Ok((Read::of(dataset, cx)?, warnings))
    };
    run(py, &budget, move |cx| Ok(read(cx)))?
        .map_err(|error| exception_in(&error, &spell_for_reading))
}
