//! Matrices of distances, costs and kernel values.

use pyo3::prelude::*;
use sch_base::{Context, Result};
use sch_pipeline::analyses::matrix::{self, MatrixOutcome, MatrixRequest, Values};

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::kept::Asked;
use crate::objects::Given;
use crate::run::{Budget, Warned, run, run_small};
use crate::steps::{Steps, chosen};

/// A call is tried as a small one only within these limits on its input and its entries. No step
/// estimates the work of reading the objects and of going over their pairs, so that must be short.
pub const MOST_SMALL_SIZE: usize = 8192;
const MOST_SMALL_ENTRIES: usize = 4096;
/// Rows of numbers are read and paired so many times faster than other objects.
const SPEED_OF_ROWS: usize = 16;

/// Whether reading these objects and steps is short enough for a small call.
pub fn is_soon_read(size: usize, objects: &Given, steps: &Steps) -> bool {
    size / speed_of(objects) + steps.size() <= MOST_SMALL_SIZE
}

fn speed_of(objects: &Given) -> usize {
    if objects.are_rows() || objects.are_words() { SPEED_OF_ROWS } else { 1 }
}

/// Whether comparing the `rows` with the `columns`, or else those with each other, is tried as a small call.
pub fn is_small(rows: Option<&Given>, columns: &Given, steps: &Steps) -> bool {
    let entries = rows.unwrap_or(columns).count().saturating_mul(columns.count());
    let size = rows.map_or(0, Given::size) + columns.size();
    entries / speed_of(columns) <= MOST_SMALL_ENTRIES && is_soon_read(size, columns, steps)
}

/// The `values` from each of the `rows` to each of the `columns`, or else among the `columns`.
#[pyfunction]
pub fn pairwise(
    py: Python<'_>,
    rows: Option<Given>,
    columns: Given,
    steps: Steps,
    values: String,
    budget: Budget,
) -> Warned<Returned> {
    let is_small = is_small(rows.as_ref(), &columns, &steps);
    let work = move |cx: &Context| compute(rows, columns, &steps, &values, cx);
    if is_small { run_small(py, &budget, work) } else { run(py, &budget, work) }
}

fn compute(
    rows: Option<Given>,
    columns: Given,
    steps: &Steps,
    values: &str,
    cx: &Context,
) -> Result<(Returned, Vec<String>)> {
    let request = MatrixRequest {
        recipe: steps.recipe(cx)?,
        values: chosen("values", values, Values::NAMED)?,
        rows: None,
    };
    let rows = rows.map(|rows| rows.into_dataset(cx)).transpose()?;
    let columns = columns.into_dataset(cx)?;
    let asked_rows = Asked::of(rows.as_ref().unwrap_or(&columns));
    let asked_columns = Asked::of(&columns);
    let MatrixOutcome { provenance, rows, values } = request.run(columns, rows, cx)?;
    let values = asked_rows.rows(values, &rows.into());
    let values = asked_columns.columns(values, &provenance.description.ids);
    Ok((values.into(), warnings(&provenance.notices)))
}

/// The measure fitted to these objects, as text for other processes, and whether it took anything
/// from them.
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
