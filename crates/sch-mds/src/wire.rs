//! Serde support for maps. What is loaded is checked, so a map is always valid.

use sch_base::{Matrix, Result, invalid_data};
use sch_bernstein::Transform;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::diagnostics::Diagnostics;
use crate::map::Map;
use crate::problem::Fit;
use crate::projection::Projection;
use crate::solver::Solver;

#[derive(Serialize, Deserialize)]
enum Wire {
    #[serde(rename = "v1")]
    V1(MapV1),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct MapV1 {
    transform: Transform,
    coordinates: Matrix,
    spectrum: Vec<f64>,
    inertia: f64,
    loadings: Matrix,
    offsets: Vec<f64>,
    landmarks: Option<Vec<usize>>,
    solver: Solver,
    residual: Option<f64>,
    negative_eigenvalue: Option<f64>,
    tied: bool,
    stored_share: Option<f64>,
}

impl Serialize for Map {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Projection { loadings, offsets, landmarks } = self.projection().into_owned();
        let Diagnostics { solver, residual, negative_eigenvalue, tied, stored_share } =
            *self.diagnostics();
        let fields = MapV1 {
            transform: self.transform().clone(),
            coordinates: self.coordinates().clone(),
            spectrum: self.spectrum().to_vec(),
            inertia: self.inertia(),
            loadings,
            offsets,
            landmarks,
            solver,
            residual,
            negative_eigenvalue,
            tied,
            stored_share,
        };
        Wire::V1(fields).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Map {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Wire::V1(fields) = Wire::deserialize(deserializer)?;
        load(fields).map_err(D::Error::custom)
    }
}

fn load(fields: MapV1) -> Result<Map> {
    let MapV1 {
        transform,
        coordinates,
        spectrum,
        inertia,
        loadings,
        offsets,
        landmarks,
        solver,
        residual,
        negative_eigenvalue,
        tied,
        stored_share,
    } = fields;
    let (n, axes) = coordinates.shape();
    let are_increasing_objects = |chosen: &Vec<usize>| {
        chosen.is_sorted_by(|a, b| a < b) && chosen.last().is_some_and(|last| *last < n)
    };
    let references = landmarks.as_ref().map_or(n, Vec::len);
    let projection_fits = loadings.shape() == (axes, references) && offsets.len() == axes;
    let landmarks_fit = landmarks.as_ref().is_none_or(are_increasing_objects);
    if !(projection_fits && landmarks_fit) || spectrum.len() < axes {
        return Err(invalid_data!("the map's parts do not fit its {n} objects on {axes} axes"));
    }
    let diagnostics = Diagnostics { solver, residual, negative_eigenvalue, tied, stored_share };
    let placement = Projection { loadings, offsets, landmarks };
    let fit = Fit { coordinates, spectrum, inertia, placement, diagnostics };
    Ok(Map::of_signed(fit.into(), transform))
}
