//! Python's specs as a recipe, and the names that the two sides share.

use pyo3::prelude::*;
use sch_base::text::did_you_mean;
use sch_base::{Context, Result, invalid_parameter};
use sch_io::formats::Expected;
use sch_pipeline::dataset::InputKind;
use sch_pipeline::measures::{FeatureWeights, Measure, Views, names_by_kind};
use sch_pipeline::preparation;
use sch_pipeline::space::Recipe;
use sch_pipeline::spec::TransformSpec;

use crate::arrays::Lent;
use crate::errors::exception;

/// The specs of the steps from objects to distances.
#[derive(Clone, FromPyObject)]
pub struct Steps {
    preparation: Vec<String>,
    measure: Option<String>,
    /// What `fit_measure` returned. It takes the place of `measure`.
    fitted: Option<String>,
    /// The costs between bins, with the names of those if they have any.
    ground: Option<(Lent, Vec<String>)>,
    /// A scoring matrix in the NCBI's format.
    scoring: Option<String>,
    gaps: Option<Vec<f64>>,
    /// The weights of the features, with the names of those if they have any.
    weights: Option<(Vec<f64>, Vec<String>)>,
    /// Those of each further view, of which only the measure counts.
    views: Vec<Steps>,
    geometry: Option<String>,
    repair: Option<String>,
    transformations: Vec<String>,
    seed: u64,
}

impl Steps {
    pub fn recipe(&self, cx: &Context) -> Result<Recipe> {
        Ok(Recipe {
            steps: preparation::Steps::parse_all(&self.preparation)?,
            measure: self.measure()?,
            views: Views::under(self.views.iter().map(Self::measure).collect::<Result<_>>()?),
            geometry: self.geometry.as_deref().map(str::parse).transpose()?,
            repair: self.repair.as_deref().map(str::parse).transpose()?,
            transforms: TransformSpec::parse_all(&self.transformations, cx)?,
            seed: self.seed,
        })
    }

    fn measure(&self) -> Result<Option<Measure>> {
        if let Some(fitted) = &self.fitted {
            return Measure::from_portable(fitted).map(Some);
        }
        let Some(spec) = &self.measure else { return Ok(None) };
        let mut measure: Measure = spec.parse()?;
        if let Some(text) = &self.scoring {
            measure = measure.with_scoring(text.clone())?;
        }
        if let Some((costs, names)) = &self.ground {
            measure = measure.with_ground(costs.clone().into_matrix()?, names)?;
        }
        if let Some(costs) = &self.gaps {
            measure = measure.with_gap_costs(costs.clone())?;
        }
        if let Some((shares, names)) = self.weights.clone() {
            measure = measure.with_feature_weights(FeatureWeights { names, shares })?;
        }
        Ok(Some(measure))
    }

    /// The letters and numbers in the specs that can hold data, such as a covariance or a density.
    pub fn size(&self) -> usize {
        let texts = self.fitted.iter().chain(&self.scoring).chain(&self.transformations);
        let letters: usize = texts.map(String::len).sum();
        let numbers = self.ground.as_ref().map_or(0, |(costs, _)| costs.numbers.as_ref().len());
        letters + numbers
    }
}

/// A sentence for each kind of object, with the names of its measures.
#[pyfunction]
pub fn measures() -> Vec<String> {
    names_by_kind()
}

/// The kind of object that a measure compares, whether it takes columns of text, whether it takes
/// sets of points as well as histograms, and whether it is fitted to labels.
#[pyfunction]
pub fn compared_by(measure: &str) -> PyResult<(&'static str, bool, bool, bool)> {
    let measure: Measure = measure.parse().map_err(exception)?;
    let kind = kind(InputKind::Points, measure.expected());
    Ok((kind, measure.takes_text(), measure.takes_clouds(), measure.needs_targets()))
}

/// The `Kind` of `_types.py`.
pub fn kind(numbers: InputKind, objects: Expected) -> &'static str {
    match (numbers, objects) {
        (InputKind::Distances | InputKind::Graph | InputKind::Identities, _) => "distances",
        (InputKind::Squared, _) => "squared",
        (InputKind::Kernel, _) => "kernel",
        (_, Expected::Series) => "series",
        (_, Expected::Sets) => "sets",
        (_, Expected::Strings) => "strings",
        (_, Expected::Trees) => "trees",
        _ => "points",
    }
}

/// The choice that an argument names.
pub fn chosen<T: Copy>(argument: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    if let Some((_, choice)) = choices.iter().find(|(known, _)| *known == name) {
        return Ok(*choice);
    }
    let names: Vec<&str> = choices.iter().map(|(known, _)| *known).collect();
    Err(invalid_parameter!("{argument} cannot be {name:?}").or(did_you_mean(name, &names)))
}
