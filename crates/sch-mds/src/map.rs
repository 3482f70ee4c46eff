//! The result of a fit.

use sch_base::{Context, Cross, Matrix, Result};
use sch_bernstein::Transform;

use crate::diagnostics::Diagnostics;
use crate::orientation::fix_signs;
use crate::problem::Fit;
use crate::projection::Projection;

/// Objects placed on principal axes, and the means to place more.
///
/// Axes are ordered by eigenvalue, and signed so that the largest coordinate in absolute value is
/// positive; the first object wins a tie.
#[derive(Clone, Debug)]
pub struct Map {
    pub(crate) coordinates: Matrix,
    pub(crate) spectrum: Vec<f64>,
    pub(crate) inertia: f64,
    pub(crate) transform: Transform,
    pub(crate) projection: Projection,
    pub(crate) diagnostics: Diagnostics,
}

impl Map {
    pub(crate) fn new(fit: Fit, transform: Transform) -> Self {
        let Fit { mut coordinates, spectrum, inertia, mut projection, diagnostics } = fit;
        let reversed_axes = fix_signs(&mut coordinates, diagnostics.residual.unwrap_or(0.0));
        for axis in reversed_axes {
            projection.reverse(axis);
        }
        Self { coordinates, spectrum, inertia, transform, projection, diagnostics }
    }

    /// A row for each object and a column for each axis.
    pub fn coordinates(&self) -> &Matrix {
        &self.coordinates
    }

    /// The eigenvalue of each axis: the weighted mean of its squared coordinates.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.spectrum[..self.coordinates.columns()]
    }

    /// Each axis's share of the inertia. They can sum above 1 when eigenvalues are negative.
    pub fn explained(&self) -> Vec<f64> {
        self.eigenvalues().iter().map(|value| value / self.inertia).collect()
    }

    /// The transformation that it was fitted with, and applies to new distances.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The weighted mean squared distance to the origin, which is the sum of all the eigenvalues.
    pub fn inertia(&self) -> f64 {
        self.inertia
    }

    /// The eigenvalues in decreasing order: all `n` from the dense solver, negative ones included,
    /// and from the others those of the axes and of [`Mds::scree`](crate::Mds::scree).
    pub fn spectrum(&self) -> &[f64] {
        &self.spectrum
    }

    /// What the solver saw.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    /// The coordinates of new objects, from their untransformed squared distances (rows) to the
    /// fitted objects (columns). For a landmark map it is faster, and enough, to give the columns
    /// of [`Map::landmarks`] alone.
    ///
    /// # Errors
    /// If the number of columns is wrong, the source fails, or the work is beyond a budget.
    pub fn project(&self, new: &dyn Cross, cx: &Context) -> Result<Matrix> {
        self.projection.place_new(&self.transform.of(new), self.coordinates.rows(), cx)
    }

    /// The objects that the landmark solver chose, in increasing order.
    pub fn landmarks(&self) -> Option<&[usize]> {
        self.projection.landmarks.as_deref()
    }
}
