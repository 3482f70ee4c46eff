//! Scores that are linear in the squared distances.

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::tiles::SomeColumns;
use sch_base::vectors::{add_scaled, dot};
use sch_base::{Context, Cross, Matrix, Result};
use sch_bernstein::Transform;
use sch_core::internal::linalg::{View, add_product, product, row_products};
use sch_core::{PointSpace, VectorMeasure};

use super::strips::weighted_means;

/// The points that go through a product at a time.
const STRIP: usize = 512;
/// Fewer new points than this are compared with the fitted ones as quickly as those are summed up.
const FEWEST_TO_EXPAND: usize = 4;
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
        let points = new.points().filter(|_| count >= FEWEST_TO_EXPAND);
        let mut scores = match (&self.landmarks, points) {
            (Some(landmarks), Some((new, fitted))) if keeps_rounding_small(transform) => {
                let rows = Vec::from_iter(landmarks.iter().map(|&object| fitted.row(object)));
                let space =
                    PointSpace::new(Matrix::from_rows(&rows)?, &VectorMeasure::Euclidean, cx)?;
                products(&space.query(new.clone(), cx)?)?
            }
            (Some(columns), _) => products(&SomeColumns { source: new, columns })?,
            (None, Some((new, fitted))) if *transform == Transform::identity() => {
                self.by_expansion(new, fitted, cx)?
            }
            (None, _) => products(new)?,
        };
        for row in scores.as_mut_slice().chunks_mut(self.offsets.len()) {
            add_scaled(row, 1.0, &self.offsets);
        }
        Ok(scores)
    }

    /// `Σ αⱼ|x − yⱼ|²` is the scalar product of `(x, |x|², 1)` with `Σ αⱼ(−2yⱼ, 1, |yⱼ|²)`, so no distance is needed.
    /// All points are counted from the mean of the fitted ones.
    fn by_expansion(&self, new: &Matrix, fitted: &Matrix, cx: &Context) -> Result<Matrix> {
        let (n, width) = fitted.shape();
        let count = self.loadings.rows();
        let what = format_args!("predicting {} objects from {n}", new.rows());
        let mut scores = cx.matrix((new.rows(), count), what, "take fewer objects at a time")?;
        afford(cx, 2.0 * (n + new.rows()) as f64 * (width * count) as f64, what, "")?;
        let cx = &sharing(cx, 0.0, ((STRIP + count) * (width + 2)) as f64);
        let centre = weighted_means(fitted, width, &vec![1.0 / n as f64; n], cx)?;
        let extended = |points: &Matrix, first: usize, rows: usize| {
            let mut entries = Vec::with_capacity(rows * (width + 2));
            for i in first..first + rows {
                entries.extend(points.row(i).iter().zip(&centre).map(|(x, centre)| x - centre));
                let point = &entries[entries.len() - width..];
                entries.extend([dot(point, point), 1.0]);
            }
            Matrix::from_vec(rows, width + 2, entries)
        };

        let parts = parallel::map(cx, blocks(n, n.div_ceil(cx.threads()).max(STRIP)), |share| {
            let mut sums = Matrix::zeros(count, width + 2)?;
            for within in blocks(share.len(), STRIP) {
                let first = share.start + within.start;
                let loadings = View::of(&self.loadings).columns(first..first + within.len());
                let points = extended(fitted, first, within.len())?;
                add_product(&mut sums, 1.0, loadings, View::of(&points), None)?;
            }
            Ok(sums)
        })?;
        let sum = |k: usize, j: usize| parts.iter().map(|sums| sums[(k, j)]).sum::<f64>();
        let slopes = Matrix::from_fn(width + 2, count, |j, k| match j.checked_sub(width) {
            None => -2.0 * sum(k, j),
            Some(beyond) => sum(k, width + 1 - beyond),
        });

        let jobs = blocks(new.rows(), STRIP).zip(scores.as_mut_slice().chunks_mut(STRIP * count));
        parallel::for_each(cx, jobs, |(rows, scores)| {
            let points = extended(new, rows.start, rows.len())?;
            scores.copy_from_slice(product(View::of(&points), View::of(&slopes), None)?.as_slice());
            Ok(())
        })?;
        Ok(scores.into_inner())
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
