//! A fitted space.

use std::sync::Arc;

use pyo3::prelude::*;
use sch_base::Context;
use sch_pipeline::analyses::fitted_space::FittedSpace;
use sch_pipeline::analyses::matrix::{MatrixOutcome, Values};
use sch_pipeline::measures::Measure;

use crate::arrays::{Returned, ReturnedPositions};
use crate::errors::{exception, warnings};
use crate::finding::neighbours;
use crate::kept::Asked;
use crate::measures::{FittedMeasure, fitted_measures};
use crate::objects::Given;
use crate::run::{Budget, Warned, run, run_fit};
use crate::steps::{Steps, chosen};

#[pyclass(frozen, module = "schoenberg._native")]
pub struct Space {
    fitted: Arc<FittedSpace>,
    /// The objects that were given, of which some may have been left out.
    asked: Asked,
}

#[pyfunction]
pub fn fit_space(py: Python<'_>, objects: Given, steps: Steps, budget: Budget) -> Warned<Space> {
    run_fit(py, &budget, move |cx| {
        let dataset = objects.into_dataset(cx)?;
        let asked = Asked::of(&dataset);
        let fitted = FittedSpace::new(dataset, &steps.recipe(cx)?, cx)?;
        let notices = warnings(&fitted.provenance.notices);
        Ok((Space { fitted: Arc::new(fitted), asked }, notices))
    })
}

#[pymethods]
impl Space {
    /// The `values` from each of the queries, or else from each fitted object, to each fitted object.
    fn matrix(
        &self,
        py: Python<'_>,
        queries: Option<Given>,
        values: String,
        budget: Budget,
    ) -> Warned<Returned> {
        let (fitted, asked) = (Arc::clone(&self.fitted), self.asked.clone());
        run(py, &budget, move |cx: &Context| {
            let values = chosen("values", &values, Values::NAMED)?;
            let queries = queries.map(|queries| queries.into_dataset(cx)).transpose()?;
            let asked_rows = queries.as_ref().map_or(asked.clone(), Asked::of);
            let MatrixOutcome { provenance, rows, values } = fitted.matrix(values, queries, cx)?;
            let values =
                asked.columns(asked_rows.rows(values, &rows.into()), &provenance.description.ids);
            Ok((values.into(), warnings(&provenance.notices)))
        })
    }

    fn nearest(
        &self,
        py: Python<'_>,
        queries: Option<Given>,
        count: usize,
        budget: Budget,
    ) -> Warned<(Returned, ReturnedPositions)> {
        let (fitted, asked) = (Arc::clone(&self.fitted), self.asked.clone());
        run(py, &budget, move |cx: &Context| {
            let queries = queries.map(|queries| queries.into_dataset(cx)).transpose()?;
            let asked_queries = queries.as_ref().map_or(asked.clone(), Asked::of);
            neighbours(fitted.nearest(count, queries, cx)?, &asked_queries, &asked)
        })
    }

    fn measures(&self, py: Python<'_>) -> Vec<FittedMeasure> {
        let FittedSpace { recipe, reference, .. } = &*self.fitted;
        fitted_measures(py, recipe, &reference.description, Some(&reference.objects))
    }

    fn guaranteed(&self) -> bool {
        self.fitted.provenance.guaranteed
    }

    /// The first measure as text, with all that it has read and fitted.
    fn portable(&self) -> PyResult<Option<String>> {
        self.fitted.recipe.measure.as_ref().map(Measure::to_portable).transpose().map_err(exception)
    }
}
