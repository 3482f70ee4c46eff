//! Matrices of distances, costs and kernel values.

use pyo3::prelude::*;
use sch_pipeline::analyses::matrix::{self, MatrixRequest, Values};

use crate::arrays::Returned;
use crate::errors::warnings;
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::{Steps, chosen};

#[pyfunction]
pub fn pairwise(
    py: Python<'_>,
    rows: Option<Given>,
    columns: Given,
    steps: Steps,
    values: String,
    budget: Budget,
) -> Warned<Returned> {
    run(py, &budget, move |cx| {
        let request = MatrixRequest {
            recipe: steps.recipe(cx)?,
            values: chosen("values", &values, Values::NAMED)?,
            rows: None,
        };
        let rows = rows.map(|rows| rows.into_dataset(cx)).transpose()?;
        let outcome = request.run(columns.into_dataset(cx)?, rows, cx)?;
        Ok((outcome.values.into(), warnings(&outcome.provenance.notices)))
    })
}

#[pyfunction]
pub fn fit_measure(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    budget: Budget,
) -> PyResult<String> {
    run(py, &budget, move |cx| {
        matrix::fit_measure(objects.into_dataset(cx)?, &steps.recipe(cx)?, cx)?.to_portable()
    })
}
