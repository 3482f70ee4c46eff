//! The features that drive a result, and the diversity within samples.

use pyo3::prelude::*;
use pythonize::pythonize;
use sch_pipeline::analyses::diversity::{DiversityOutcome, DiversityRequest};
use sch_pipeline::analyses::drivers::{DriversOutcome, DriversRequest};
use sch_pipeline::charts;
use sch_pipeline::input::load;

use crate::charts::{GivenPalette, palette_of};
use crate::designs::Sampling;
use crate::errors::{exception, warnings};
use crate::objects::Given;
use crate::run::{Budget, Warned, run};
use crate::steps::Steps;

/// What `drivers` has found.
#[pyclass(frozen, module = "schoenberg._native")]
pub struct Effects(DriversOutcome);

#[pymethods]
impl Effects {
    fn table<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.summary().table())?)
    }

    fn charts<'py>(
        &self,
        py: Python<'py>,
        palette: Option<GivenPalette>,
        top: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let charts = charts::effects::charts(&self.0, &palette_of(palette)?, top);
        Ok(pythonize(py, &charts.map_err(exception)?)?)
    }
}

/// Also returns whether the features were taken for a composition, and the kind of each column.
#[pyfunction]
pub fn drivers(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    terms: Option<String>,
    sampling: Sampling,
    compositional: Option<bool>,
    budget: Budget,
) -> Warned<(Effects, bool, Vec<String>)> {
    let outcome = run(py, &budget, move |cx| {
        let request = DriversRequest {
            recipe: steps.recipe(cx)?,
            terms: terms.as_deref().map(str::parse).transpose()?,
            sampling: sampling.into(),
            compositional,
        };
        request.run(objects.into_dataset(cx)?, cx)
    })?;
    let warnings = warnings(&outcome.notices);
    let (is_compositional, kinds) = (outcome.is_compositional, outcome.kinds.clone());
    Ok(((Effects(outcome), is_compositional, kinds), warnings))
}

/// What `diversity` has found.
#[pyclass(frozen, module = "schoenberg._native")]
pub struct Indices(DiversityOutcome);

#[pymethods]
impl Indices {
    /// With its two tables, and the kind of each column under `design`.
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let summary = pythonize(py, &self.0.summary())?;
        summary.set_item("design", &self.0.kinds)?;
        summary.set_item("_table", pythonize(py, &self.0.table())?)?;
        summary.set_item("_table_of_tests", pythonize(py, &self.0.table_of_tests())?)?;
        Ok(summary)
    }

    fn charts<'py>(
        &self,
        py: Python<'py>,
        palette: Option<GivenPalette>,
        index: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let palette = palette_of(palette)?;
        let chart = self
            .0
            .index(index)
            .and_then(|index| charts::diversity::chart(&self.0, index, &palette));
        Ok(pythonize(py, &[chart.map_err(exception)?])?)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DiversityOptions {
    tree: Option<String>,
    between: Option<Features>,
    terms: Option<String>,
    sampling: Sampling,
    permutations: usize,
}

#[derive(FromPyObject)]
#[expect(clippy::large_enum_variant, reason = "there is only ever one")]
enum Features {
    File(String),
    Objects(Given),
}

#[pyfunction]
pub fn diversity(
    py: Python<'_>,
    objects: Given,
    steps: Steps,
    options: DiversityOptions,
    budget: Budget,
) -> Warned<Indices> {
    let outcome = run(py, &budget, move |cx| {
        let dataset = objects.into_dataset(cx)?;
        let request = DiversityRequest {
            recipe: steps.recipe(cx)?,
            tree: options.tree.as_deref().map(str::parse).transpose()?,
            terms: options.terms.as_deref().map(str::parse).transpose()?,
            has_labels: dataset.description.labels.is_some(),
            sampling: options.sampling.into(),
            permutations: options.permutations,
        };
        let between = options.between.map(|features| match features {
            Features::File(name) => load(&name, &request.reading_of_features(), cx),
            Features::Objects(given) => given.into_dataset(cx),
        });
        request.run(dataset, between.transpose()?, cx)
    })?;
    let warnings = warnings(&outcome.notices);
    Ok((Indices(outcome), warnings))
}
