//! The checks of some distances.

use pyo3::prelude::*;
use pythonize::pythonize;
use sch_core::Matrix;
use sch_pipeline::analyses::check::CheckRequest;

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::kept::Asked;
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::Steps;

/// The summary. Whatever it says of single objects goes by their positions among those that were given.
#[pyfunction]
pub fn check(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    budget: Budget,
) -> Warned<Bound<'_, PyAny>> {
    let (asked, outcome) = run(py, &budget, move |cx| {
        let request = CheckRequest { recipe: steps.recipe(cx)?, precision: None };
        let dataset = objects.into_dataset(cx)?;
        Ok((Asked::of(&dataset), request.run(dataset, cx)?))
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
    Ok((summary, warnings(&outcome.provenance.notices)))
}
