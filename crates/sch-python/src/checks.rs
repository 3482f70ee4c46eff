//! The checks of some distances.

use std::sync::Arc;

use pyo3::prelude::*;
use pythonize::pythonize;
use sch_core::Matrix;
use sch_pipeline::analyses::check::{CheckRequest, NeededRepairs};

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::kept::Asked;
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::Steps;

/// The repairs that a check has put off.
#[pyclass(frozen, module = "schoenberg._native")]
pub struct Repairs(Arc<NeededRepairs>);

#[pymethods]
impl Repairs {
    /// Tries them, and gives the keys of the check's summary that they change.
    fn summary<'py>(&self, py: Python<'py>, budget: Budget) -> PyResult<Bound<'py, PyAny>> {
        let needed = Arc::clone(&self.0);
        Ok(pythonize(py, &run(py, &budget, move |cx| needed.summary(cx))?)?)
    }
}

/// The summary, and any repairs that are still to be tried. Whatever it says of single objects goes by their positions among those that were given.
#[pyfunction]
pub fn check(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    budget: Budget,
) -> Warned<(Bound<'_, PyAny>, Option<Repairs>)> {
    let (asked, (outcome, needed)) = run(py, &budget, move |cx| {
        let request = CheckRequest { recipe: steps.recipe(cx)?, precision: None };
        let dataset = objects.into_dataset(cx)?;
        Ok((Asked::of(&dataset), request.run_without_trials(dataset, cx)?))
    })?;
    let kept = &outcome.provenance.description.ids;
    let positions = asked.positions(kept);
    let for_each_given = |values: &[f64]| {
        let column = Matrix::from_fn(values.len(), 1, |i, _| values[i]);
        Returned::from(asked.rows(column, kept).as_slice())
    };
    let triangle =
        outcome.metric.witness().map(|triangle| triangle.objects().map(|i| positions[i]));
    let kernel_witness =
        outcome.kernel.as_ref().and_then(|kernel| kernel.positive_definite.witness());

    let summary = pythonize(py, &outcome.summary())?;
    summary.set_item("worst_triangle", triangle.map(<(usize, usize, usize)>::from))?;
    summary.set_item("blame", for_each_given(outcome.euclidean.blame()))?;
    summary.set_item("witness", outcome.euclidean.witness().map(for_each_given))?;
    summary.set_item("kernel_witness", kernel_witness.map(for_each_given))?;
    summary.set_item("_table", pythonize(py, &outcome.table())?)?;
    let repairs = needed.map(|needed| Repairs(Arc::new(needed)));
    Ok(((summary, repairs), warnings(&outcome.provenance.notices)))
}
