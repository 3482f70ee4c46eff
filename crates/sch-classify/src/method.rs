//! The parameters of a classifier or a regressor.

use std::collections::BTreeSet;

use sch_base::tiles::evaluate::square_size;
use sch_base::{Context, Pairwise, Result, invalid_data, invalid_parameter};
use sch_bernstein::Transform;
use sch_core::Weights;

use crate::calibration::Calibration;
use crate::classifier::Classifier;
use crate::groups::several_sizes;
use crate::neighbours::{self, Panel};
use crate::regressor::{Regressor, check_targets};
use crate::ridge::Ridge;
use crate::weighing::Weighing;
use crate::{centroid, one_against_rest};

/// A way to predict. [`Method::fit`] makes a [`Classifier`], and [`Method::regress`] a [`Regressor`].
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
    sample_weights: Option<Vec<f64>>,
    landmarks: Option<(usize, u64)>,
    is_calibrated: bool,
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
        Self {
            kind,
            transform: Transform::identity(),
            weights: None,
            sample_weights: None,
            landmarks: None,
            is_calibrated: false,
        }
    }

    /// Transforms the squared distances, in fitting and in [`Classifier::predict`] alike.
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Weighs the objects within their centroids, equally by default.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Weighs the objects under any method, as scikit-learn's `sample_weight` does: within their centroids,
    /// in ridge's sum of squared errors, or in the vote. If all the weights are whole numbers they count
    /// copies, so the fit is that to repeated objects, and leave-one-out removes one copy. Otherwise it
    /// removes the whole object.
    pub fn sample_weights(self, weights: Vec<f64>) -> Self {
        Self { sample_weights: Some(weights), ..self }
    }

    /// Makes ridge project the objects on the span of so many of them, drawn at random from the seed. That
    /// takes time `nM²` and memory `nM` for `M` landmarks, and new objects are compared with those alone.
    /// With as many landmarks as objects, ridge is exact.
    pub fn landmarks(self, count: usize, seed: u64) -> Self {
        Self { landmarks: Some((count, seed)), ..self }
    }

    /// Gives the classifier [probabilities](Classifier::probabilities). They are the softmax of a multiple
    /// of the scores, and that multiple has the least log loss by leave-one-out.
    pub fn calibrated(self) -> Self {
        Self { is_calibrated: true, ..self }
    }

    /// Fits the objects of a source, given the group of each.
    ///
    /// # Errors
    /// If the groups are fewer than two, are not numbered from 0 without gaps, or do not match the
    /// objects; if a group has no weight; if a parameter is out of range or does not belong to the method;
    /// or if the work is beyond a budget.
    pub fn fit(&self, source: &dyn Pairwise, groups: &[usize], cx: &Context) -> Result<Classifier> {
        let n = square_size(source)?;
        let (count, weighing) = (several_sizes(groups, n)?.len(), self.weighing(n)?);
        let weighted =
            BTreeSet::from_iter((0..n).filter(|&i| weighing.weights[i] > 0.0).map(|i| groups[i]));
        if weighted.len() < 2 {
            return Err(invalid_data!(
                "only one class has any weight, but at least two are needed"
            ));
        }
        let calibration = self.is_calibrated.then(|| Calibration::new(n, count));
        let observe =
            &|i: usize, scores: &[f64]| calibration.iter().for_each(|own| own.observe(i, scores));
        let transformed = &self.transform.of(source);
        let fit = match &self.kind {
            Kind::Centroid => {
                let weights = self.sample_weights.clone().map(Weights::new).transpose()?;
                centroid::fit(
                    transformed,
                    groups,
                    weights.as_ref().or(self.weights.as_ref()),
                    &weighing,
                    observe,
                    cx,
                )?
            }
            Kind::Ridge(penalties) => {
                let ridge = Ridge {
                    penalties: penalties.as_deref(),
                    landmarks: self.landmarks,
                    weighing: &weighing,
                };
                one_against_rest::fit(transformed, groups, count, ridge, observe, cx)?
            }
            Kind::Neighbours(seats) => neighbours::fit(
                source,
                groups,
                count,
                Panel::new(*seats, weighing.clone())?,
                observe,
                cx,
            )?,
        };
        let sharpness = calibration.map(|own| own.sharpness(groups, &weighing));
        Ok(Classifier {
            transform: self.transform.clone(),
            groups: groups.to_vec(),
            count,
            fit,
            sharpness,
        })
    }

    /// Fits a number for each object, by ridge or as the mean of the nearest neighbours.
    ///
    /// # Errors
    /// If the targets do not match the objects, are not finite or are all equal; if the method is the
    /// centroid; if a parameter is out of range; or if the work is beyond a budget.
    pub fn regress(
        &self,
        source: &dyn Pairwise,
        targets: &[f64],
        cx: &Context,
    ) -> Result<Regressor> {
        check_targets(targets, square_size(source)?)?;
        let weighing = self.weighing(targets.len())?;
        match &self.kind {
            Kind::Centroid => Err(invalid_parameter!(
                "the centroid method needs groups, so it cannot predict a number"
            )
            .or("take ridge or the nearest neighbours")),
            Kind::Ridge(_) if weighing.all_copies() < 2.0 => {
                Err(invalid_data!("only one object has any weight, but at least two are needed"))
            }
            Kind::Ridge(penalties) => {
                let ridge = Ridge {
                    penalties: penalties.as_deref(),
                    landmarks: self.landmarks,
                    weighing: &weighing,
                };
                Regressor::by_ridge(source, &self.transform, targets, ridge, cx)
            }
            Kind::Neighbours(seats) => Regressor::by_neighbours(
                source,
                &self.transform,
                targets,
                Panel::new(*seats, weighing)?,
                cx,
            ),
        }
    }

    /// Also checks that the parameters belong to the method.
    fn weighing(&self, objects: usize) -> Result<Weighing> {
        if self.weights.is_some() && !matches!(self.kind, Kind::Centroid) {
            return Err(invalid_parameter!("only the centroid method takes weights; drop them"));
        }
        if self.weights.is_some() && self.sample_weights.is_some() {
            return Err(invalid_parameter!(
                "both weights and sample weights are given; drop one of them"
            ));
        }
        if self.landmarks.is_some() && !matches!(self.kind, Kind::Ridge(_)) {
            return Err(invalid_parameter!("only ridge takes landmarks")
                .or("drop them, or take that method"));
        }
        Weighing::new(self.sample_weights.as_deref(), objects)
    }
}
