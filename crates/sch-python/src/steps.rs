//! Python's specs as a recipe.

use pyo3::prelude::*;
use sch_core::{Context, Result};
use sch_io::Expected;
use sch_pipeline::{Measure, Recipe, parse_transform};

use crate::errors::exception;

/// The specs of the steps from objects to distances.
#[derive(FromPyObject)]
pub struct Steps {
    measure: Option<String>,
    /// What `fit_measure` returned. It takes the place of `measure`.
    fitted: Option<String>,
    geometry: Option<String>,
    repair: Option<String>,
    pub transformations: Vec<String>,
    seed: u64,
}

impl Steps {
    pub fn recipe(&self, cx: &Context) -> Result<Recipe> {
        let transform = parse_transform(&self.transformations, cx)?;
        Ok(Recipe { transform, ..self.untransformed_recipe()? })
    }

    pub fn untransformed_recipe(&self) -> Result<Recipe> {
        let fitted = self.fitted.as_deref().map(Measure::from_portable);
        Ok(Recipe {
            measure: fitted.or_else(|| self.measure.as_deref().map(str::parse)).transpose()?,
            geometry: self.geometry.as_deref().map(str::parse).transpose()?,
            repair: self.repair.as_deref().map(str::parse).transpose()?,
            seed: self.seed,
            ..Recipe::default()
        })
    }
}

#[pyfunction]
pub fn kind_compared_by(measure: &str) -> PyResult<&'static str> {
    Ok(kind(measure.parse::<Measure>().map_err(exception)?.expected()))
}

pub fn kind(expected: Expected) -> &'static str {
    match expected {
        Expected::Series => "series",
        Expected::Sets => "sets",
        Expected::Strings => "strings",
        Expected::Trees => "trees",
        _ => "points",
    }
}
