//! Reading a file or a data frame as the command does.

use pyo3::prelude::*;
use sch_base::suggestions::Spelling;
use sch_base::{Context, Result};
use sch_combinatorial::Tree;
use sch_io::formats::Format;
use sch_io::table::Decimal;
use sch_pipeline::analyses::matrix;
use sch_pipeline::dataset::{Column, Dataset, InputKind, Objects};
use sch_pipeline::input::{self, Join, Missing, Ordered, Reading, Repeats, load};
use sch_pipeline::measures::Measure;

use crate::arrays::{Compressed, Returned};
use crate::errors::{exception_in, spell_for_reading, spell_for_text, warnings};
use crate::frames::Frame;
use crate::matrices::is_soon_read;
use crate::objects::{ColumnParts, Given, LevelsParts, conventions_to_json};
use crate::run::{Budget, Warned, run, run_small};
use crate::steps::{Steps, chosen, kind};

/// The keyword arguments of `schoenberg.read`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ReadOptions {
    measure: Option<String>,
    input: Option<String>,
    format: Option<String>,
    encoding: Option<String>,
    sheet: Option<String>,
    header: Option<bool>,
    decimal: Option<String>,
    transpose: bool,
    ids: Option<String>,
    labels: Option<String>,
    group: Option<String>,
    long: Vec<String>,
    repeats: Option<String>,
    missing: Option<String>,
    features: Vec<String>,
    drop: Vec<String>,
    categories: Vec<String>,
    ordered: Vec<OrderedParts>,
    taxonomy: Option<String>,
    tests: Vec<String>,
    metadata: Option<String>,
    metadata_sheet: Option<String>,
    join: Option<String>,
}

impl ReadOptions {
    fn into_reading(self) -> Result<Reading> {
        let marks = [("point", Decimal::Point), ("comma", Decimal::Comma)];
        Ok(Reading {
            kind: optional_choice("input", self.input, InputKind::NAMED)?,
            format: optional_choice("format", self.format, Format::NAMED)?,
            encoding: self.encoding,
            sheet: self.sheet,
            header: self.header,
            decimal: optional_choice("decimal", self.decimal, &marks)?,
            transpose: self.transpose,
            ids: self.ids,
            labels: self.labels,
            group: self.group,
            long: self.long,
            repeats: optional_choice("repeats", self.repeats, Repeats::NAMED)?,
            missing: optional_choice("missing", self.missing, Missing::NAMED)?,
            picked: self.features,
            dropped: self.drop,
            categories: self.categories,
            ordered: orders_of(self.ordered),
            taxonomy: self.taxonomy,
            tests: self.tests.iter().map(|test| test.parse()).collect::<Result<_>>()?,
            metadata: self.metadata,
            metadata_sheet: self.metadata_sheet,
            join: optional_choice("join", self.join, Join::NAMED)?.unwrap_or_default(),
            ..reading_for(self.measure.as_deref())?
        })
    }
}

/// A column, and its levels from the lowest.
type OrderedParts = (String, Vec<String>);

fn orders_of(parts: Vec<OrderedParts>) -> Vec<Ordered> {
    parts.into_iter().map(|(column, levels)| Ordered { column, levels }).collect()
}

fn optional_choice<T: Copy>(
    argument: &str,
    name: Option<String>,
    choices: &[(&str, T)],
) -> Result<Option<T>> {
    name.map(|name| chosen(argument, &name, choices)).transpose()
}

/// What a measure says about how to read its objects.
fn reading_for(measure: Option<&str>) -> Result<Reading> {
    let measure = measure.map(str::parse::<Measure>).transpose()?;
    Ok(Reading {
        expected: measure.as_ref().map(Measure::expected).unwrap_or_default(),
        takes_text: measure.as_ref().is_some_and(Measure::takes_text),
        ..Reading::default()
    })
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
    _ordered: Vec<String>,
    _columns_at_hand: Vec<LevelsParts>,
    _holds_reads: bool,
    /// As JSON.
    _conventions: String,
    _is_numbered: bool,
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
            Objects::Trees(trees) => Contents::Texts(trees.iter().map(Tree::to_text).collect()),
            Objects::Foreign(_) | Objects::Views(_) => {
                return Err(sch_base::invalid_parameter!("only plain objects can be returned")
                    .or("give one view at a time"));
            }
        })
    }
}

impl Read {
    /// The result of reading, with its notices in words.
    fn with_warnings(
        dataset: Dataset,
        spelling: Spelling<'_>,
        cx: &Context,
    ) -> Result<(Self, Vec<String>)> {
        let notices = &dataset.description.notices;
        let warnings = notices.iter().map(|notice| notice.worded(spelling)).collect();
        Ok((Self::of(dataset, cx)?, warnings))
    }

    fn of(Dataset { description: about, objects }: Dataset, cx: &Context) -> Result<Self> {
        let kind = kind(about.kind, objects.expected());
        let summary = format!("{} ({}): {}", about.name, about.format, about.contents);
        Ok(Self {
            kind,
            values: Contents::of(objects, about.kind, cx)?,
            ids: about.ids.into_vec(),
            labels: about.labels.map(|labels| labels.values.to_vec()),
            features: about.features,
            precision: about.precision,
            summary,
            levels: about.levels,
            taxonomy: about.taxonomy,
            _ordered: about.ordered,
            _columns_at_hand: about
                .columns_at_hand
                .into_iter()
                .map(|column| (column.name, column.of_each, column.is_numeric))
                .collect(),
            _holds_reads: about.holds_reads,
            _conventions: conventions_to_json(&about.conventions),
            _is_numbered: about.is_numbered,
        })
    }
}

/// The ids and the other columns of a file of metadata.
#[pyfunction]
pub fn read_columns(
    py: Python<'_>,
    name: String,
    budget: Budget,
) -> PyResult<(Vec<String>, Vec<ColumnParts>)> {
    run(py, &budget, move |cx| {
        let (ids, columns) = input::read_columns(&name, cx)?;
        Ok((ids, columns.into_iter().map(parts_of).collect()))
    })
}

/// Its numbers get a decimal point, whatever mark the file had.
fn parts_of(Column { name, mut texts, numbers }: Column) -> ColumnParts {
    for (number, text) in numbers.iter().flatten().zip(&mut texts) {
        if !number.is_nan() {
            *text = number.to_string();
        }
    }
    (name, texts, numbers.is_some())
}

/// The objects after the steps of preparation.
#[pyfunction]
pub fn prepare(py: Python<'_>, objects: Given, steps: Steps, budget: Budget) -> Warned<Read> {
    let is_small = is_soon_read(objects.size(), &objects, &steps);
    let work = move |cx: &Context| {
        let prepared = matrix::prepare(objects.into_dataset(cx)?, &steps.recipe(cx)?, cx)?;
        let warnings = warnings(&prepared.description.notices);
        Ok((Read::of(prepared, cx)?, warnings))
    };
    if is_small { run_small(py, &budget, work) } else { run(py, &budget, work) }
}

/// Reads the frame if there is one, and else the file of this name.
#[pyfunction]
pub fn read(
    py: Python<'_>,
    name: String,
    frame: Option<Frame>,
    options: ReadOptions,
    budget: Budget,
) -> Warned<Read> {
    let read = move |cx: &Context| {
        let reading = options.into_reading()?;
        let dataset = match frame {
            Some(frame) => frame.load(&name, &reading, cx)?,
            None => load(&name, &reading, cx)?,
        };
        Read::with_warnings(dataset, &spell_for_reading, cx)
    };
    run(py, &budget, move |cx| Ok(read(cx)))?
        .map_err(|error| exception_in(&error, &spell_for_reading))
}

/// Reads a frame with columns of text that is the argument `name` of an analysis. If it `is_matched` to
/// features that are known, it is not judged. The frame comes with its ordered categories.
#[pyfunction]
pub fn read_argument(
    py: Python<'_>,
    name: String,
    frame: (Frame, Vec<OrderedParts>),
    measure: Option<String>,
    input: Option<String>,
    is_matched: bool,
    budget: Budget,
) -> Warned<Read> {
    let spell = {
        let name = name.clone();
        move |setting, value: &str| spell_for_text(&name, setting, value)
    };
    let spell_notice = spell.clone();
    let read = move |cx: &Context| {
        let (frame, ordered) = frame;
        let mut reading =
            Reading { ordered: orders_of(ordered), ..reading_for(measure.as_deref())? };
        reading.kind = optional_choice("input", input, InputKind::NAMED)?;
        if is_matched {
            reading.kind = Some(InputKind::Points);
        }
        if is_matched && reading.takes_text {
            // In a few rows, any category may be distinct, as ids are.
            reading.ids = Some("none".to_owned());
            reading.picked = frame.names();
        }
        Read::with_warnings(frame.load(&name, &reading, cx)?, &spell_notice, cx)
    };
    run(py, &budget, move |cx| Ok(read(cx)))?.map_err(|error| exception_in(&error, &spell))
}
