//! The best mapping between two objects, or the expected one.

use sch_base::buffers::Footprint;
use sch_base::notice::Notice;
use sch_base::resources::budget::{holding, reserve};
use sch_base::{Context, Error, Result, invalid_data, invalid_parameter};
use sch_combinatorial::ExpectedMapping;
use serde::{Serialize, Serializer};

use crate::dataset::{Dataset, Description, Objects};
use crate::measures::{Bound, Measure};
use crate::settings;
use crate::space::Recipe;

/// A summary has the table of weights only up to this many cells, which are some 100 MB of JSON.
const MOST_CELLS: f64 = 25e6;

/// Which mapping to find.
#[derive(Clone, Debug, Default)]
pub struct MappingRequest {
    /// The steps, which end with the measure.
    pub recipe: Recipe,
    /// The ids of the two objects, if they are not the first two.
    pub pair: Option<[String; 2]>,
}

/// What a [`MappingRequest`] gives.
#[derive(Debug)]
pub struct MappingOutcome {
    /// All the objects, to which the measure is fitted.
    pub description: Description,
    /// The fitted measure.
    pub measure: Measure,
    /// The steps in words.
    pub steps: String,
    /// The two objects after any preparation. Histograms are rows.
    pub pair: Dataset,
    /// Whether it is the mean of many mappings, and not the best one.
    pub is_expected: bool,
    /// Its rows are the items of the first object.
    pub mapping: ExpectedMapping,
    /// Every note and warning.
    pub notices: Vec<Notice>,
}

/// The results of a [`MappingOutcome`] by name. An expected mapping has the pairs only in place of its table.
#[derive(Debug, Serialize)]
pub struct MappingSummary<'a> {
    ids: &'a [String],
    cost: f64,
    weights: Option<Table<'a>>,
    pairs: Option<Pairs<'a>>,
}

impl MappingSummary<'_> {
    /// Whether the table of weights is small enough to be in it.
    pub fn has_table(&self) -> bool {
        self.weights.is_some()
    }
}

#[derive(Debug)]
struct Table<'a>(&'a ExpectedMapping);

impl Serialize for Table<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(rows_of_weights(self.0))
    }
}

#[derive(Debug)]
struct Pairs<'a>(&'a ExpectedMapping);

impl Serialize for Pairs<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.pairs())
    }
}

/// The rows of the table of weights, made one at a time.
pub fn rows_of_weights(mapping: &ExpectedMapping) -> impl Iterator<Item = Vec<f64>> {
    let (rows, columns) = mapping.shape();
    let mut pairs = mapping.pairs().peekable();
    (0..rows).map(move |i| {
        let mut row = vec![0.0; columns];
        while let Some((_, j, weight)) = pairs.next_if(|&(first, _, _)| first == i) {
            row[j] = weight;
        }
        row
    })
}

impl MappingOutcome {
    /// The results by name.
    pub fn summary(&self) -> MappingSummary<'_> {
        let (rows, columns) = self.mapping.shape();
        let has_table = rows as f64 * columns as f64 <= MOST_CELLS;
        let has_pairs = !self.is_expected || !has_table;
        MappingSummary {
            ids: &self.pair.description.ids,
            cost: self.mapping.cost(),
            weights: has_table.then_some(Table(&self.mapping)),
            pairs: has_pairs.then_some(Pairs(&self.mapping)),
        }
    }

    /// What an item of the objects is.
    pub fn item(&self) -> &'static str {
        match self.pair.objects {
            Objects::Series(_) => "time",
            Objects::Strings(_) => "letter",
            Objects::Trees(_) => "node",
            Objects::Sets(_) => "point",
            _ => "bin",
        }
    }

    /// The names of the items of one of the two, or nothing if they have only positions.
    pub fn names(&self, side: usize) -> Vec<String> {
        match &self.pair.objects {
            Objects::Strings(both) => both[side].chars().map(String::from).collect(),
            Objects::Trees(both) => both[side].labels().to_vec(),
            Objects::Points(rows) => self
                .pair
                .description
                .features
                .clone()
                .filter(|names| names.len() == rows.columns())
                .unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}

/// The form in which the caller needs the weights.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Any,
    Table,
}

impl MappingRequest {
    /// Finds the mapping.
    ///
    /// # Errors
    /// If there is no such pair, the measure has no mappings, or the work is beyond a budget.
    pub fn run(&self, dataset: Dataset, cx: &Context) -> Result<MappingOutcome> {
        self.find(dataset, Form::Any, cx)
    }

    /// The same, for a caller that spreads the mapping over a table with a cell for each pair of items.
    ///
    /// # Errors
    /// As for [`MappingRequest::run`], and before any work if that table is beyond the memory budget.
    pub fn run_for_table(&self, dataset: Dataset, cx: &Context) -> Result<MappingOutcome> {
        self.find(dataset, Form::Table, cx)
    }

    fn find(&self, dataset: Dataset, form: Form, cx: &Context) -> Result<MappingOutcome> {
        if !self.recipe.ends_with_measure() || self.recipe.steps.repeats().is_some() {
            return Err(invalid_parameter!(
                "a mapping comes before any geometry, repair, transformation or mean over draws"
            )
            .or("leave that out"));
        }
        let dataset = self.recipe.steps.without_shallow_objects(dataset, None, cx)?;
        let about = dataset.description.clone();
        self.of_dataset(dataset, form, cx).map_err(|error| about.explain(error))
    }

    fn of_dataset(&self, dataset: Dataset, form: Form, cx: &Context) -> Result<MappingOutcome> {
        let positions = match &self.pair {
            Some([x, y]) => [dataset.description.position(x)?, dataset.description.position(y)?],
            None if dataset.objects.count() < 2 => {
                return Err(invalid_data!("it holds one object, but a mapping is between two"));
            }
            None => [0, 1],
        };
        let size = dataset.footprint();
        let recipe = &self.recipe;
        let mut pair = if recipe.steps.is_empty() {
            dataset.select(&positions, cx)?
        } else {
            recipe.steps.applied_to(&dataset, recipe.seed, cx)?.select(&positions, cx)?
        };
        let Dataset { description, objects } = dataset;
        let fit = recipe.fit(objects, &description, cx)?;
        let (Some(measure), Bound::Costs(costs)) = (fit.measure, &fit.bound) else {
            return Err(no_mapping(&fit.words, &pair.objects));
        };
        pair.objects = measure.as_compared(pair.objects)?;
        if form == Form::Table {
            let [n, m] = [0, 1].map(|side| count_items(&pair.objects, side));
            let what = format_args!("a table of {n} × {m} weights");
            reserve(cx, n as f64 * m as f64, what, "write the pairs to a .csv")?;
        }
        let mapping = costs
            .mapping(positions, &holding(cx, size))
            .ok_or_else(|| no_mapping(&fit.words, &pair.objects))??;
        let is_expected = costs.temperature() > 0.0 || measure.descriptor.is_entropic;
        let notices = description.notices.iter().cloned().chain(fit.notices).collect();
        Ok(MappingOutcome {
            description,
            measure,
            steps: fit.words,
            pair,
            is_expected,
            mapping,
            notices,
        })
    }
}

fn count_items(pair: &Objects, side: usize) -> usize {
    match pair {
        Objects::Series(both) | Objects::Sets(both) => both[side].rows(),
        Objects::Strings(both) => both[side].chars().count(),
        Objects::Trees(both) => both[side].labels().len(),
        Objects::Points(rows) => rows.columns(),
        Objects::Sparse(rows) => rows.shape().1,
        Objects::Distances(_) | Objects::Kernel(_) | Objects::Foreign(_) | Objects::Views(_) => 0,
    }
}

fn no_mapping(measure: &str, objects: &Objects) -> Error {
    let error = invalid_parameter!("{measure} maps no items of one object to those of another");
    match objects {
        Objects::Distances(_) | Objects::Kernel(_) => {
            invalid_parameter!("a matrix holds no objects to map").or("give the objects")
        }
        Objects::Series(_) => error.or(settings::MEASURE.to("dtw")),
        Objects::Sets(_) => error.or(settings::MEASURE.to("transport")),
        _ => error
            .or(settings::MEASURE.to("dtw").then("if the rows are series"))
            .or(settings::MEASURE.to("transport").then("if they are histograms")),
    }
}
