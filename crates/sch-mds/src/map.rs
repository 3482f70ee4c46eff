//! The result of a fit.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::{Context, Cross, Matrix, Result, invalid_data};
use sch_bernstein::Transform;

use crate::centre::Centre;
use crate::diagnostics::Diagnostics;
use crate::orientation::fix_signs;
use crate::placement::{Affine, Placement};
use crate::problem::Fit;
use crate::projection::Projection;

/// Objects placed on principal axes, and the means to place more.
///
/// Axes are ordered by eigenvalue, and signed so that the largest coordinate in absolute value is
/// positive; the first object wins a tie. Cloning a map does not copy its numbers.
#[derive(Clone, Debug)]
pub struct Map {
    fit: Arc<Fit>,
    transform: Transform,
    /// What the projection does to points, once that has been asked for.
    affine: OnceLock<Affine>,
}

impl Map {
    pub(crate) fn new(mut fit: Fit, transform: Transform, cx: &Context) -> Result<Self> {
        let residual = fit.diagnostics.residual.unwrap_or(0.0);
        for axis in fix_signs(&mut fit.coordinates, residual, &sharing(cx, 0.0, 0.0))? {
            fit.placement.reverse(axis);
        }
        Ok(Self::of_signed(fit, transform))
    }

    pub(crate) fn of_signed(fit: Fit, transform: Transform) -> Self {
        Self { fit: Arc::new(fit), transform, affine: OnceLock::new() }
    }

    pub(crate) fn projection(&self) -> Cow<'_, Projection> {
        self.fit.placement.projection(self.coordinates(), self.eigenvalues())
    }

    /// A row for each object and a column for each axis.
    pub fn coordinates(&self) -> &Matrix {
        &self.fit.coordinates
    }

    /// The eigenvalue of each axis: the weighted mean of its squared coordinates.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.spectrum()[..self.coordinates().columns()]
    }

    /// Each axis's share of the inertia. They can sum above 1 when eigenvalues are negative.
    pub fn explained(&self) -> Vec<f64> {
        self.eigenvalues().iter().map(|value| value / self.inertia()).collect()
    }

    /// The transformation that it was fitted with, and applies to new distances.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The weighted mean squared distance to the origin, which is the sum of all the eigenvalues.
    pub fn inertia(&self) -> f64 {
        self.fit.inertia
    }

    /// The eigenvalues in decreasing order: all `n` from the dense solver, negative ones included,
    /// and from the others those of the axes and of [`Mds::scree`](crate::Mds::scree).
    pub fn spectrum(&self) -> &[f64] {
        &self.fit.spectrum
    }

    /// What the solver saw.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.fit.diagnostics
    }

    /// The coordinates of new objects, from their untransformed squared distances (rows) to the
    /// fitted objects (columns). For a landmark map it is faster, and enough, to give the columns
    /// of [`Map::landmarks`] alone.
    ///
    /// # Errors
    /// If the number of columns is wrong, the source fails, or the work is beyond a budget.
    pub fn project(&self, new: &dyn Cross, cx: &Context) -> Result<Matrix> {
        self.projection().place_new(&self.transform.of(new), self.coordinates().rows(), cx)
    }

    /// Whether, if it is a map of points, [`Map::project_points`] applies.
    #[doc(hidden)]
    pub fn is_affine(&self) -> bool {
        self.transform == Transform::identity() && self.landmarks().is_none()
    }

    /// The coordinates of new points, without any distance. `fitted` gives the `coordinates` of the fitted source,
    /// and is called once at most in the life of the map. The new points must be in the same terms.
    #[doc(hidden)]
    pub fn project_points(
        &self,
        points: &Matrix,
        fitted: &dyn Fn() -> Result<Matrix>,
        cx: &Context,
    ) -> Result<Matrix> {
        let affine = match (&self.fit.placement, self.affine.get()) {
            (Placement::ByFeatures(affine, _), _) | (_, Some(affine)) => affine,
            (Placement::ByDistances(projection), None) => {
                let fitted = cx.count(fitted()?);
                if !self.is_affine() || fitted.rows() != self.coordinates().rows() {
                    return Err(invalid_data!(
                        "this is no untransformed map of {} points",
                        fitted.rows()
                    ));
                }
                let affine = Affine::of_projection(projection, &fitted, &sharing(cx, 0.0, 0.0))?;
                self.affine.get_or_init(|| affine)
            }
        };
        let (count, features) = points.shape();
        if features != affine.features() {
            return Err(invalid_data!(
                "the new points have {features} features, and not {}",
                affine.features()
            ));
        }
        let what = format_args!("placing {count} objects");
        let size = (count * self.coordinates().columns()) as f64;
        reserve(cx, size, what, "take fewer objects at a time")?;
        afford(cx, size * features as f64, what, "take fewer objects at a time")?;
        affine.place(points, &sharing(cx, size, Centre::chunk_size(points.shape()) as f64))
    }

    /// The objects that the landmark solver chose, in increasing order.
    pub fn landmarks(&self) -> Option<&[usize]> {
        let Placement::ByDistances(projection) = &self.fit.placement else { return None };
        projection.landmarks.as_deref()
    }
}
