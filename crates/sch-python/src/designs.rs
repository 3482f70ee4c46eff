//! PERMANOVA, the partition of variation, and relating two inputs.

use pyo3::prelude::*;
use pythonize::pythonize;
use sch_pipeline::analyses::partition::PartitionRequest;
use sch_pipeline::analyses::permanova::{CENTRES, ORDERS, PermanovaRequest};
use sch_pipeline::analyses::relate::{RelateOutcome, RelateRequest};
use sch_pipeline::charts::shares;
use sch_pipeline::dataset::{SamplingColumns, Units};

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::{Steps, chosen};

/// The names of the columns of the units and of the strata.
#[derive(FromPyObject)]
pub struct Sampling(Option<String>, Option<String>);

impl From<Sampling> for SamplingColumns {
    fn from(Sampling(units, strata): Sampling) -> Self {
        Self { units: Units::named(units.as_deref()), strata }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DesignOptions {
    permutations: usize,
    terms: Option<String>,
    by: String,
    sampling: Sampling,
    pairwise: bool,
    centre: String,
}

/// The summary, with the kind of each column under `design`.
#[pyfunction]
pub fn permanova(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: DesignOptions,
    budget: Budget,
) -> Warned<Bound<'_, PyAny>> {
    let outcome = run(py, &budget, move |cx| {
        let dataset = objects.into_dataset(cx)?;
        let request = PermanovaRequest {
            has_labels: dataset.description.labels.is_some(),
            recipe: steps.recipe(cx)?,
            permutations: options.permutations,
            terms: options.terms.as_deref().map(str::parse).transpose()?,
            order: chosen("by", &options.by, ORDERS)?,
            sampling: options.sampling.into(),
            pairwise: options.pairwise,
            about_medians: chosen("centre", &options.centre, CENTRES)?,
        };
        request.run(dataset, cx)
    })?;
    let summary = pythonize(py, &outcome.summary())?;
    summary.set_item("design", &outcome.kinds)?;
    summary.set_item("_table", pythonize(py, &outcome.table())?)?;
    summary.set_item("_table_of_pairs", pythonize(py, &outcome.table_of_pairs())?)?;
    Ok((summary, warnings(&outcome.provenance.notices)))
}

/// The parts, with their table and their chart.
#[pyfunction]
pub fn partition(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    sets: Vec<String>,
    permutations: usize,
    sampling: Sampling,
    budget: Budget,
) -> Warned<Bound<'_, PyAny>> {
    let outcome = run(py, &budget, move |cx| {
        let request = PartitionRequest {
            recipe: steps.recipe(cx)?,
            sets: sets.iter().map(|text| text.parse()).collect::<sch_base::Result<_>>()?,
            permutations,
            sampling: sampling.into(),
        };
        request.run(objects.into_dataset(cx)?, cx)
    })?;
    let summary = pythonize(py, &outcome.parts)?;
    summary.set_item("design", &outcome.kinds)?;
    summary.set_item("guaranteed", outcome.provenance.guaranteed)?;
    summary.set_item("_table", pythonize(py, &outcome.parts.table())?)?;
    summary.set_item("_chart", pythonize(py, &shares::chart(&outcome.parts))?)?;
    Ok((summary, warnings(&outcome.provenance.notices)))
}

#[pyfunction]
pub fn relate(
    py: Python<'_>,
    first: (Given, Steps),
    second: (Given, Steps),
    permutations: usize,
    sampling: Sampling,
    budget: Budget,
) -> Warned<Bound<'_, PyAny>> {
    let (first_objects, first_steps) = first;
    let (second_objects, second_steps) = second;
    let outcome = run(py, &budget, move |cx| {
        let request = RelateRequest {
            recipes: [first_steps.recipe(cx)?, second_steps.recipe(cx)?],
            permutations,
            sampling: sampling.into(),
        };
        request.run(first_objects.into_dataset(cx)?, second_objects.into_dataset(cx)?, cx)
    })?;
    let warned = outcome.provenances.iter().flat_map(|side| warnings(&side.notices));
    let summary = pythonize(py, &outcome.summary())?;
    summary.set_item("_table", pythonize(py, &outcome.table())?)?;
    summary.set_item("_pairs", some_pairs(&outcome))?;
    Ok((summary, warned.collect()))
}

/// A row with the two distances of each pair, or of evenly spaced ones if there are too many to draw.
fn some_pairs(outcome: &RelateOutcome) -> Returned {
    const MOST_PAIRS: usize = 5000;
    let sides = outcome.distances.each_ref().map(|side| side.squared());
    let all = sides[0].rows() * (sides[0].rows() - 1) / 2;
    let count = all.min(MOST_PAIRS);
    let pair = |k: usize| {
        // The pairs below the diagonal, row by row.
        let position = k * all / count;
        let row = (8 * position + 1).isqrt().div_ceil(2);
        sides.map(|squared| squared[(row, position - row * (row - 1) / 2)].sqrt())
    };
    Returned { numbers: (0..count).flat_map(pair).collect(), shape: vec![count, 2] }
}
