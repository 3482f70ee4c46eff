//! Scores that are linear in the squared distances.

use sch_base::tiles::SomeColumns;
use sch_base::vectors::add_scaled;
use sch_base::{Context, Cross, Matrix, Result};
use sch_bernstein::Transform;
use sch_core::internal::linalg::row_products;
use sch_core::{PointSpace, VectorMeasure};

use crate::by_points::PointRule;

/// Fewer new points than this are compared with the landmarks where they are as quickly as those are gathered.
const FEWEST_TO_GATHER: usize = 4;
/// A source may set a squared distance of about this size to 0, as the rounding between equal profiles.
const ROUNDING: f64 = 1e-30;
/// Transformed to no more than this, it changes no score.
const HARMLESS: f64 = 1e-20;

/// `loadings·e + offsets`, where `e` holds the squared distances to the landmarks, or else to all the
/// fitted objects.
#[derive(Clone, Debug)]
pub(crate) struct Linear {
    pub loadings: Matrix,
    pub offsets: Vec<f64>,
    pub landmarks: Option<Vec<usize>>,
}

impl Linear {
    /// `new` has the untransformed squared distances.
    pub fn apply(&self, new: &dyn Cross, transform: &Transform, cx: &Context) -> Result<Matrix> {
        let count = new.shape().0;
        let products = |source: &dyn Cross| {
            row_products(&transform.of(source), &Vec::from_iter(0..count), &self.loadings, cx)
        };
        let may_gather = || count >= FEWEST_TO_GATHER && keeps_rounding_small(transform);
        let mut scores = match (&self.landmarks, new.points()) {
            (Some(landmarks), _) if landmarks.iter().copied().eq(0..new.shape().1) => {
                products(new)?
            }
            (Some(landmarks), Some((new, fitted))) if may_gather() => {
                let rows = Vec::from_iter(landmarks.iter().map(|&object| fitted.row(object)));
                let space =
                    PointSpace::new(Matrix::from_rows(&rows)?, &VectorMeasure::Euclidean, cx)?;
                products(&space.query(new.clone(), cx)?)?
            }
            (Some(columns), _) => products(&SomeColumns { source: new, columns })?,
            (None, Some((new, fitted))) if *transform == Transform::identity() => {
                return self.by_points(fitted, cx)?.scores(new, cx);
            }
            (None, _) => products(new)?,
        };
        for row in scores.as_mut_slice().chunks_mut(self.offsets.len()) {
            add_scaled(row, 1.0, &self.offsets);
        }
        Ok(scores)
    }

    /// The same rule in terms of coordinates. It must have no landmarks.
    pub fn by_points(&self, fitted: &Matrix, cx: &Context) -> Result<PointRule> {
        PointRule::affine(&self.loadings, &self.offsets, fitted, cx)
    }

    /// Whether it gives so many scores from the distances to so many objects.
    #[cfg(feature = "serde")]
    pub fn fits(&self, scores: usize, objects: usize) -> bool {
        let used = self.landmarks.as_ref().map_or(objects, Vec::len);
        let has_shape = self.loadings.shape() == (scores, used) && self.offsets.len() == scores;
        let are_objects = self.landmarks.iter().flatten().all(|landmark| *landmark < objects);
        used > 0 && has_shape && are_objects
    }
}

/// Whether distances may be computed anew from the points. A root would magnify their rounding.
fn keeps_rounding_small(transform: &Transform) -> bool {
    transform.value(ROUNDING).is_ok_and(|value| value <= HARMLESS)
}
