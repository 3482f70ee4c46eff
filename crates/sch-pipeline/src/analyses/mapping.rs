//! The best mapping between two objects, or the expected one.

use sch_base::notice::Notice;
use sch_base::resources::budget::{holding, reserve};
use sch_base::way_out::Setting;
use sch_base::{Context, Error, Result, invalid_data, invalid_parameter};
use sch_combinatorial::ExpectedMapping;

use crate::dataset::{Dataset, Description, Objects};
use crate::measures::{Bound, Measure};
use crate::space::Recipe;

/// Which mapping to find.
#[derive(Clone, Debug)]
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

impl MappingOutcome {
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
                .filter(|own| own.len() == rows.columns())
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
        let dataset = self.recipe.steps.deep_enough(dataset, None, cx)?;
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
        let (size, recipe) = (dataset.working_size(), &self.recipe);
        let mut pair = match recipe.steps.is_empty() {
            true => dataset.select(&positions, cx)?,
            false => recipe.steps.applied_to(&dataset, recipe.seed, cx)?.select(&positions, cx)?,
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
        Objects::Distances(_) | Objects::Kernel(_) => 0,
    }
}

fn no_mapping(measure: &str, objects: &Objects) -> Error {
    let error = invalid_parameter!("{measure} maps no items of one object to those of another");
    match objects {
        Objects::Distances(_) | Objects::Kernel(_) => {
            invalid_parameter!("a matrix holds no objects to map").or("give the objects")
        }
        Objects::Series(_) => error.or(Setting::Measure.to("dtw")),
        Objects::Sets(_) => error.or(Setting::Measure.to("transport")),
        _ => error
            .or(Setting::Measure.to("dtw").then("if the rows are series"))
            .or(Setting::Measure.to("transport").then("if they are histograms")),
    }
}
