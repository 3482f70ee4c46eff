//! Matrices of distances, costs and kernel values.

use pyo3::prelude::*;
use sch_base::invalid_parameter;
use sch_base::text::suggestion;
use sch_pipeline::{Block, Measure, Values};

use crate::Warned;
use crate::arrays::Returned;
use crate::errors::exception;
use crate::objects::Objects;
use crate::run::{Budget, run};
use crate::steps::Steps;

const VALUES: [(&str, Values); 5] = [
    ("distance", Values::Distance),
    ("squared", Values::Squared),
    ("cost", Values::Cost),
    ("log-kernel", Values::LogKernel),
    ("kernel", Values::Kernel),
];

#[pyfunction]
pub fn pairwise(
    py: Python<'_>,
    rows: Option<Objects>,
    columns: Objects,
    steps: Steps,
    values: &str,
    budget: Budget,
) -> Warned<Returned> {
    let Some(&(_, values)) = VALUES.iter().find(|(name, _)| *name == values) else {
        let way_out = suggestion(values, &VALUES.map(|(name, _)| name));
        return Err(exception(invalid_parameter!("there are no values {values:?}; {way_out}")));
    };
    run(py, &budget, move |cx| {
        let (recipe, rows) = (steps.recipe(cx)?, rows.map(|rows| rows.into_dataset(cx)));
        let rows = rows.transpose()?;
        let block = Block::new(columns.into_dataset(cx)?, rows, &recipe, values, None, cx)?;
        Ok((block.values.into(), block.warnings))
    })
}

#[pyfunction]
pub fn fit_measure(
    py: Python<'_>,
    objects: Objects,
    steps: Steps,
    budget: Budget,
) -> PyResult<String> {
    run(py, &budget, move |cx| {
        Measure::fit_portable(objects.into_dataset(cx)?, &steps.untransformed_recipe()?, cx)
    })
}
