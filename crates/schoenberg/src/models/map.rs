//! Placing objects on a few axes.

use sch_base::invalid_parameter;
use sch_core::Matrix;
use sch_mds::Solver;
use sch_pipeline::analyses::map::MapRequest;
use sch_pipeline::model::{Learned, Wanted};

use super::shared::{Applied, Fitted, Model, Predict, Wrapper};
use crate::dataset::Dataset;
use crate::error::{Notice, Result};
use crate::params::{Fit, HasOptions, Params};

/// Principal coordinates (classical multidimensional scaling), on which new objects can be placed.
///
/// Constrained maps and maps of least stress are in the library [`mds`](crate::mds).
///
/// ```
/// use schoenberg::prelude::*;
///
/// let corners = Dataset::from_rows(&[[0.0, 0.0], [4.0, 0.0], [0.0, 2.0], [4.0, 2.0]])?;
/// let map = Map::params().fit(&corners)?;
/// assert!((map.explained()[0] - 0.8).abs() < 1e-12);
///
/// let centre = map.predict(&Dataset::from_rows(&[[2.0, 1.0]])?)?.coordinates;
/// assert!(centre.row(0).iter().all(|x| x.abs() < 1e-12));
/// # Ok::<(), schoenberg::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Map {
    fitted: Fitted,
}

/// Where a [`Map`] places new objects.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapPrediction {
    /// Each object's id.
    pub ids: Vec<String>,
    /// A row for each object and a column for each axis.
    pub coordinates: Matrix,
    /// The notes and warnings.
    pub notices: Vec<Notice>,
}

#[derive(Clone, Debug)]
pub struct MapOptions {
    /// `None` stands for all axes.
    axes: Option<usize>,
    solver: Option<String>,
}

impl Default for MapOptions {
    fn default() -> Self {
        Self { axes: MapRequest::default().axes, solver: None }
    }
}

impl Map {
    /// The default settings, which are those of `sch mds`.
    pub fn params() -> Params<Self> {
        Params::default()
    }

    /// A row for each of the [fitted objects](Model::ids), and a column for each axis.
    pub fn coordinates(&self) -> &Matrix {
        self.map().coordinates()
    }

    /// The variance along each axis.
    pub fn eigenvalues(&self) -> &[f64] {
        self.map().eigenvalues()
    }

    /// Each axis's share of the total variance.
    pub fn explained(&self) -> Vec<f64> {
        self.map().explained()
    }

    fn map(&self) -> &sch_mds::Map {
        let Learned::Map(map) = self.fitted.learned() else { unreachable!("it wraps a map") };
        map
    }
}

impl HasOptions for Map {
    type Options = MapOptions;
}

/// # For a map
impl Params<Map> {
    /// The number of axes. The default is 2. A map has fewer if fewer eigenvalues are positive.
    pub fn axes(mut self, count: usize) -> Self {
        self.options.axes = Some(count);
        self
    }

    /// Keeps an axis for each positive eigenvalue.
    pub fn all_axes(mut self) -> Self {
        self.options.axes = None;
        self
    }

    /// `"dense"`, `"iterative"` or `"landmark:M"`. The default, `"auto"`, goes by the number of objects.
    pub fn solver(mut self, spec: impl Into<String>) -> Self {
        self.options.solver = Some(spec.into());
        self
    }

    fn request(&self, dataset: &Dataset) -> sch_core::Result<MapRequest> {
        if self.options.axes == Some(0) {
            return Err(invalid_parameter!("a map needs at least one axis"));
        }
        Ok(MapRequest {
            recipe: self.fixed_recipe()?,
            axes: self.options.axes,
            solver: self.options.solver.as_deref().map_or(Ok(Solver::Auto), str::parse)?,
            weights: dataset.roles.weights.clone(),
            model: Wanted::Required,
            ..MapRequest::default()
        })
    }
}

impl Fit for Params<Map> {
    type Fitted = Map;

    fn fit(&self, dataset: &Dataset) -> Result<Map> {
        let request = self.request(dataset)?;
        let objects = dataset.copy_for(&request.recipe)?;
        let outcome = request.run(objects, &self.cx).map_err(|error| dataset.error(error))?;
        let model = outcome.model.expect("a model was asked for")?;
        Ok(Map { fitted: Fitted::new(model, &outcome.provenance, dataset, &self.cx) })
    }
}

impl Predict for Map {
    type Prediction = MapPrediction;

    fn predict(&self, new: &Dataset) -> Result<MapPrediction> {
        let Applied { ids, prediction, notices, .. } = self.fitted.apply(new)?;
        Ok(MapPrediction { ids, coordinates: prediction.values, notices })
    }
}

impl Model for Map {}

impl Wrapper for Map {
    fn wrap(fitted: Fitted) -> Result<Self> {
        match fitted.learned() {
            Learned::Map(_) => Ok(Self { fitted }),
            _ => Err(fitted.is_not_a("map")),
        }
    }

    fn fitted(&self) -> &Fitted {
        &self.fitted
    }

    fn fitted_mut(&mut self) -> &mut Fitted {
        &mut self.fitted
    }
}
