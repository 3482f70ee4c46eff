//! Matrices of distances, costs and kernel values.

use pyo3::prelude::*;
use sch_base::Context;
use sch_pipeline::analyses::matrix::{self, MatrixOutcome, MatrixRequest, Values};

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::kept::Asked;
use crate::objects::Given;
use crate::run::{Budget, Warned, run, run_small};
use crate::steps::{Steps, chosen};

/// Reading the objects and estimating their pairs is in no step's estimate of its work, so these
/// limits keep that short for a call that is tried as a small one.
pub const MOST_SMALL_SIZE: usize = 8192;
const MOST_SMALL_ENTRIES: usize = 4096;

#[pyfunction]
pub fn pairwise(
    py: Python<'_>,
    rows: Option<Given>,
    columns: Given,
    steps: Steps,
    values: String,
    budget: Budget,
) -> Warned<Returned> {
    let entries = rows.as_ref().unwrap_or(&columns).count().saturating_mul(columns.count());
    let is_small = entries <= MOST_SMALL_ENTRIES
        && rows.as_ref().map_or(0, Given::size) + columns.size() + steps.size() <= MOST_SMALL_SIZE;
    let work = move |cx: &Context| {
        let request = MatrixRequest {
            recipe: steps.recipe(cx)?,
            values: chosen("values", &values, Values::NAMED)?,
            rows: None,
        };
        let rows = rows.map(|rows| rows.into_dataset(cx)).transpose()?;
        let columns = columns.into_dataset(cx)?;
        let (down, across) = (Asked::of(rows.as_ref().unwrap_or(&columns)), Asked::of(&columns));
        let MatrixOutcome { provenance, rows, values } = request.run(columns, rows, cx)?;
        let values = across.columns(down.rows(values, &rows), &provenance.description.ids);
        Ok((values.into(), warnings(&provenance.notices)))
    };
    if is_small { run_small(py, &budget, work) } else { run(py, &budget, work) }
}

/// Also returns whether it took anything from the objects.
#[pyfunction]
pub fn fit_measure(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    budget: Budget,
) -> PyResult<(String, bool)> {
    run(py, &budget, move |cx| {
        let recipe = steps.recipe(cx)?;
        let fitted = matrix::fit_measure(objects.into_dataset(cx)?, &recipe, cx)?;
        let given = recipe.measure.map_or_else(|| fitted.name().parse(), Ok)?;
        Ok((fitted.to_portable()?, fitted.depends_on_objects(&given)))
    })
}
