//! What every solver takes and gives.

use sch_base::vectors::largest_magnitude;
use sch_base::{Matrix, Pairwise};
use sch_core::internal::ZERO_EIGENVALUE;
use sch_core::internal::linalg::Eigen;

use crate::diagnostics::Diagnostics;
use crate::placement::Placement;
use crate::projection::Projection;
use crate::shares::Shares;

/// A validated request, on distances that are already transformed.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub source: &'a dyn Pairwise,
    /// `f`.
    pub weights: &'a Shares<'a>,
    /// `a`.
    pub origin: &'a Shares<'a>,
    /// `None` for all of them.
    pub axes: Option<usize>,
    /// How many eigenvalues are wanted, if that is more than the axes.
    pub scree: usize,
    pub tolerance: f64,
    pub seed: u64,
}

impl<'a> Problem<'a> {
    pub fn objects(&self) -> usize {
        self.weights.objects()
    }

    pub fn root_weights(&self) -> Vec<f64> {
        self.weights.iter().map(|weight| weight.sqrt()).collect()
    }

    /// The source's own coordinates, if they have fewer features than objects. Products through them are
    /// then cheaper than products with `D`.
    pub fn low_rank_points(&self) -> Option<&'a Matrix> {
        self.source.coordinates().filter(|points| (1..points.rows()).contains(&points.columns()))
    }

    /// How many of these decreasing eigenvalues give axes.
    pub fn axes_among(&self, spectrum: &[f64]) -> usize {
        let zero = ZERO_EIGENVALUE * largest_magnitude(spectrum);
        spectrum.iter().take(self.axes.unwrap_or(usize::MAX)).filter(|value| **value > zero).count()
    }
}

/// What an exact solver finds out about `K`.
pub(crate) struct Decomposition {
    /// The known eigenvalues, and the vectors of those that give axes.
    pub eigen: Eigen,
    /// `Da`: each object's mean squared distance to the objects, weighted by the origin's distribution.
    pub origin_means: Vec<f64>,
    pub diagnostics: Diagnostics,
}

/// A map before its axes are signed.
#[derive(Clone, Debug)]
pub(crate) struct Fit<P = Placement> {
    pub coordinates: Matrix,
    pub spectrum: Vec<f64>,
    pub inertia: f64,
    pub placement: P,
    pub diagnostics: Diagnostics,
}

impl From<Fit<Projection>> for Fit {
    fn from(fit: Fit<Projection>) -> Self {
        let Fit { coordinates, spectrum, inertia, placement, diagnostics } = fit;
        Self {
            coordinates,
            spectrum,
            inertia,
            placement: Placement::ByDistances(placement),
            diagnostics,
        }
    }
}
