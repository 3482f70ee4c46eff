//! The parameters of a classifier.

use sch_base::tiles::evaluate::square_size;
use sch_base::{Context, Pairwise, Result, invalid_parameter};
use sch_bernstein::Transform;
use sch_core::Weights;

use crate::classifier::Classifier;
use crate::groups::several_sizes;
use crate::{centroid, neighbours, ridge};

/// A way to classify. [`Method::fit`] makes a [`Classifier`].
///
/// ```
/// use sch_classify::{Context, Matrix, Method, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let line = PointSpace::new(Matrix::from_rows(&[[0.0], [1.0], [3.0], [9.0]])?, &VectorMeasure::Euclidean, &cx)?;
/// let classifier = Method::neighbours(1).fit(&line, &[0, 0, 1, 1], &cx)?;
/// assert_eq!(classifier.leave_one_out(), [0, 0, 0, 1]);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Method {
    kind: Kind,
    transform: Transform,
    weights: Option<Weights>,
}

#[derive(Clone, Debug)]
enum Kind {
    Centroid,
    Ridge(Option<Vec<f64>>),
    Neighbours(usize),
}

impl Method {
    /// Bavaud's discriminant: the group with the nearest centroid. It stores no matrix.
    pub fn centroid() -> Self {
        Self::new(Kind::Centroid)
    }

    /// One-against-rest least squares on the scalar products, less their negative eigenvalues, with a
    /// free intercept. The penalty is the one with the least squared error of leave-one-out, in a range
    /// that is scaled to the data. It takes time `n³`.
    pub fn ridge() -> Self {
        Self::new(Kind::Ridge(None))
    }

    /// Like [`Method::ridge`], with the best of these penalties. A penalty multiplies the squared length
    /// of the coefficients, beside the sum of squared errors, as scikit-learn's `alpha` does.
    pub fn ridge_among(penalties: impl IntoIterator<Item = f64>) -> Self {
        Self::new(Kind::Ridge(Some(penalties.into_iter().collect())))
    }

    /// The vote of the nearest objects. A tie goes to the group with the nearest of them. It stores no
    /// matrix, and no transformation changes it. Of two objects whose squared distances agree to 10⁻¹²,
    /// the earlier counts as nearer.
    pub fn neighbours(count: usize) -> Self {
        Self::new(Kind::Neighbours(count))
    }

    fn new(kind: Kind) -> Self {
        Self { kind, transform: Transform::identity(), weights: None }
    }

    /// Transforms the squared distances, in fitting and in [`Classifier::predict`] alike.
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Weighs the objects within their centroids, equally by default.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Fits the objects of a source, given the group of each.
    ///
    /// # Errors
    /// If the groups are fewer than two, are not numbered from 0 without gaps, or do not match the
    /// objects; if a parameter is out of range, or a method other than the centroid has weights; or if
    /// the work is beyond a budget.
    pub fn fit(&self, source: &dyn Pairwise, groups: &[usize], cx: &Context) -> Result<Classifier> {
        let count = several_sizes(groups, square_size(source)?)?.len();
        let transformed = &self.transform.of(source);
        let fit = match (&self.kind, &self.weights) {
            (Kind::Centroid, weights) => centroid::fit(transformed, groups, weights.as_ref(), cx)?,
            (_, Some(_)) => {
                return Err(invalid_parameter!(
                    "only the centroid method takes weights; drop them"
                ));
            }
            (Kind::Ridge(penalties), None) => {
                ridge::fit(transformed, groups, count, penalties.as_deref(), cx)?
            }
            (Kind::Neighbours(voters), None) => {
                neighbours::fit(source, groups, count, *voters, cx)?
            }
        };
        Ok(Classifier { transform: self.transform.clone(), groups: groups.to_vec(), count, fit })
    }
}
