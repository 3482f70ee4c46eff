//! The parameters of a classifier or a regressor.

mod refitting;

use std::borrow::Cow;
use std::sync::OnceLock;

use sch_base::tiles::evaluate::square_size;
use sch_base::{Context, Pairwise, Result, invalid_data, invalid_parameter};
use sch_bernstein::Transform;
use sch_core::Weights;

use crate::calibration::ScoreKind;
use crate::classifier::Classifier;
use crate::decision::{Assessed, Classes};
use crate::groups::several_sizes;
use crate::neighbours::Neighbours;
use crate::regressor::{self, Regressor, check_targets};
use crate::ridge::Ridge;
use crate::rule::{Rule, Ties};
use crate::sampling::Sampling;
use crate::sampling::folds::Balance;
use crate::training::{Pools, Training, checked_order, checked_weights, draw};
use crate::{centroid, one_against_rest};

/// A way to predict. [`Method::fit`] makes a [`Classifier`], and [`Method::regress`] a [`Regressor`].
///
/// ```
/// use sch_classify::{Context, ErrorKind, Matrix, Method, PointSpace, VectorMeasure};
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
    landmarks: Option<Landmarks>,
    is_calibrated: bool,
    is_assessed: bool,
    sampling: Sampling,
    seed: u64,
    draw_order: Option<Vec<usize>>,
}

/// How many landmarks are drawn, and from which seed.
#[derive(Clone, Copy, Debug)]
struct Landmarks {
    count: usize,
    seed: u64,
}

#[derive(Clone, Debug)]
enum Kind {
    Centroid,
    /// With the penalties to try, if they are given.
    Ridge(Option<Vec<f64>>),
    /// With their number.
    Neighbours(usize),
}

impl Method {
    /// Bavaud's discriminant: the group with the nearest centroid. It stores no matrix.
    pub fn centroid() -> Self {
        Self::new(Kind::Centroid)
    }

    /// One-against-rest least squares on the scalar products, less their negative eigenvalues, with a
    /// free intercept. The penalty is the one with the least squared error of leave-one-out, in a range
    /// that is scaled to the data. It takes time `n³`, or `np²` for untransformed points with `p` coordinates.
    pub fn ridge() -> Self {
        Self::new(Kind::Ridge(None))
    }

    /// Like [`Method::ridge`], with the best of these penalties. A penalty multiplies the squared length
    /// of the coefficients, beside the sum of squared errors, as scikit-learn's `alpha` does. With only one
    /// penalty, Euclidean distances take a tenth of the time.
    pub fn ridge_among(penalties: impl IntoIterator<Item = f64>) -> Self {
        Self::new(Kind::Ridge(Some(penalties.into_iter().collect())))
    }

    /// The vote of the nearest objects. Those whose squared distances agree to 10⁻¹² are tied, and share the
    /// votes that are left. A tied vote goes to the group with the nearest voter, and then to the first. It
    /// stores no matrix, and no transformation changes it.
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
            is_assessed: true,
            sampling: Sampling::new(),
            seed: 0,
            draw_order: None,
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
    /// in ridge's sum of squared errors, or in the vote. An object is held out whole, whatever its weight.
    pub fn sample_weights(self, weights: Vec<f64>) -> Self {
        Self { sample_weights: Some(weights), ..self }
    }

    /// Makes ridge project the objects on the span of so many of them, drawn at random from the seed. That
    /// takes time `nM²` and memory `nM` for `M` landmarks, and new objects are compared with those alone.
    /// With as many landmarks as objects, ridge is exact.
    pub fn landmarks(self, count: usize, seed: u64) -> Self {
        Self { landmarks: Some(Landmarks { count, seed }), ..self }
    }

    /// Gives the classifier [probabilities](Classifier::probabilities), with the least log loss by leave-one-out.
    /// On noise they are the groups' shares of the weight.
    ///
    /// The likeliest group is the predicted one. Ridge predicts what it would without this, unless its one penalty
    /// is so small that it does worse than the shares. So does any method among groups of equal weight. Otherwise the
    /// scores are shifted towards the larger groups, where that fits significantly better or they say nothing.
    pub fn calibrated(self) -> Self {
        Self { is_calibrated: true, ..self }
    }

    /// Holds out only what the predictions depend on. The fit may then have no figures for its own objects, and
    /// cannot be stored. Nor need ridge then be calibrated, if that would change none of its predictions.
    #[doc(hidden)]
    pub fn unassessed(self) -> Self {
        Self { is_assessed: false, ..self }
    }

    /// Whether a fit draws anything, and so depends on the [order](Method::draw_order).
    #[doc(hidden)]
    pub fn draws(&self) -> bool {
        self.landmarks.is_some() || self.holds_out_folds()
    }

    fn holds_out_folds(&self) -> bool {
        let are_needed = match &self.kind {
            // Uneven weights can be refused, and that shows only when objects are held out.
            Kind::Centroid => {
                self.is_calibrated || self.weights.is_some() || self.sample_weights.is_some()
            }
            Kind::Ridge(Some(penalties)) if penalties.len() == 1 => self.is_calibrated,
            Kind::Ridge(_) => false,
            Kind::Neighbours(_) => self.is_calibrated,
        };
        self.is_assessed || are_needed
    }

    /// Holds out whole units: in leave-one-out, and so in choosing the penalty and in calibrating, and in the
    /// folds of an [`Estimate`](crate::Estimate). Strata play no part.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// The seed of the folds and the bootstrap of an [`Estimate`](crate::Estimate), by default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The order in which the objects go into every random draw: of landmarks, of folds, and of the sample that
    /// calibrates very many objects. It lists each object once, and is by default that of the source. If it follows
    /// from the objects' values, shuffling the objects does not change the fit.
    pub fn draw_order(self, order: Vec<usize>) -> Self {
        Self { draw_order: Some(order), ..self }
    }

    /// Fits the objects of a source, given the group of each.
    ///
    /// # Errors
    /// If the groups are fewer than two, are not numbered from 0 without gaps, or do not match the
    /// objects; if a group has no weight; if there is only one unit; if a parameter is out of range or does not
    /// belong to the method; or if the work is beyond a budget.
    pub fn fit(&self, source: &dyn Pairwise, groups: &[usize], cx: &Context) -> Result<Classifier> {
        let n = square_size(source)?;
        let count = several_sizes(groups, n)?.len();
        let weights = self.checked_weights(n)?;
        let mut weighted = (0..n).filter(|&i| weights[i] > 0.0).map(|i| groups[i]);
        let first = weighted.next();
        if weighted.all(|group| Some(group) == first) {
            return Err(invalid_data!(
                "every class but one has the weight 0, so there is nothing to tell apart"
            ));
        }
        let order = self.checked_order(&weights)?;
        let training = || self.training(Balance::Classes(groups), &weights, &order);
        let calibrated_as = self.calibrated_as();
        let is_assessed = self.holds_out_folds();
        let transformed = &self.transform.of(source);
        let (rule, assessed) = match &self.kind {
            Kind::Centroid if !is_assessed => {
                (centroid::fit_unassessed(transformed, groups, &weights, cx)?, Assessed::default())
            }
            Kind::Centroid => {
                let classes = Classes { groups, count, training: &training(), calibrated_as };
                centroid::fit(transformed, classes, cx)?
            }
            Kind::Ridge(penalties) => {
                let ridge = self.ridge_with(penalties.as_deref(), &weights, &order)?;
                // Where leave-one-out is quick, it may show that calibration would shift no score.
                let may_skip = !self.is_assessed && ridge.tall_points(transformed).is_some();
                let mut unassessed = None;
                if !is_assessed || may_skip {
                    unassessed = one_against_rest::fit_unassessed(
                        transformed,
                        groups,
                        count,
                        &ridge,
                        &self.sampling,
                        is_assessed,
                        cx,
                    )?;
                }
                if let Some(rule) = unassessed {
                    (rule, Assessed::default())
                } else {
                    let classes = Classes { groups, count, training: &training(), calibrated_as };
                    one_against_rest::fit(transformed, classes, ridge, cx)?
                }
            }
            Kind::Neighbours(k) => {
                let rule = Neighbours::new(*k, weights.clone())?;
                let mut assessed = Assessed::default();
                if is_assessed {
                    let classes = Classes { groups, count, training: &training(), calibrated_as };
                    assessed = rule.assess(source, classes, cx)?;
                }
                (Rule::Neighbours(rule), assessed)
            }
        };
        Ok(Classifier {
            transform: self.transform.clone(),
            groups: groups.to_vec(),
            count,
            rule,
            ties: Ties::Shared,
            assessed,
            by_points: OnceLock::new(),
            of_whole: None,
        })
    }

    /// Fits a number for each object, by ridge or as the mean of the nearest neighbours.
    ///
    /// # Errors
    /// If the targets do not match the objects, are not finite or are all equal; if there is only one unit; if
    /// the method is the centroid; if a parameter is out of range; or if the work is beyond a budget.
    pub fn regress(
        &self,
        source: &dyn Pairwise,
        targets: &[f64],
        cx: &Context,
    ) -> Result<Regressor> {
        check_targets(targets, square_size(source)?)?;
        let weights = self.checked_weights(targets.len())?;
        let order = self.checked_order(&weights)?;
        let training = || self.training(Balance::Targets(targets), &weights, &order);
        let transform = &self.transform;
        match &self.kind {
            Kind::Centroid => Err(invalid_parameter!(
                "the centroid method needs groups, so it cannot predict a number"
            )
            .or("take ridge or the nearest neighbours")),
            Kind::Ridge(penalties) => {
                let ridge = self.ridge_with(penalties.as_deref(), &weights, &order)?;
                if self.is_assessed {
                    return Regressor::by_ridge(source, transform, targets, ridge, &training(), cx);
                }
                let source = &transform.of(source);
                let rule =
                    regressor::Rule::unassessed_ridge(source, targets, ridge, &self.sampling, cx)?;
                Ok(Regressor::unassessed(transform, targets, rule))
            }
            Kind::Neighbours(k) => {
                let rule = Neighbours::new(*k, weights.clone())?;
                if self.is_assessed {
                    Regressor::by_neighbours(source, transform, targets, rule, &training(), cx)
                } else {
                    Ok(Regressor::unassessed(transform, targets, regressor::Rule::Neighbours(rule)))
                }
            }
        }
    }

    /// Draws the landmarks, unless they would be all the objects.
    fn ridge_with<'a>(
        &self,
        penalties: Option<&'a [f64]>,
        weights: &'a [f64],
        order: &[usize],
    ) -> Result<Ridge<'a>> {
        let landmarks = match self.landmarks.filter(|landmarks| landmarks.count < weights.len()) {
            Some(Landmarks { count: count @ 0..2, .. }) => {
                return Err(invalid_parameter!("ridge needs at least 2 landmarks, not {count}"));
            }
            Some(Landmarks { count, seed }) => Some(draw(count, weights, order, seed)),
            None => None,
        };
        Ok(Ridge { penalties, landmarks, weights })
    }

    fn calibrated_as(&self) -> Option<ScoreKind> {
        self.is_calibrated.then_some(match &self.kind {
            Kind::Ridge(_) => ScoreKind::Ridge,
            Kind::Centroid | Kind::Neighbours(_) => ScoreKind::Arbitrary,
        })
    }

    fn training(&self, balance: Balance<'_>, weights: &[f64], order: &[usize]) -> Training {
        let holdout = self.sampling.holdout(balance, weights, order, self.seed);
        let pools = Pools::new(&holdout.units, weights);
        let (weights, order) = (weights.to_vec(), order.to_vec());
        Training { weights, order, holdout, pools, seed: self.seed }
    }

    /// The draw order, which may be empty if nothing is drawn. Also checks that something can be held out.
    fn checked_order(&self, weights: &[f64]) -> Result<Cow<'_, [usize]>> {
        self.sampling.require_two_units(weights)?;
        let n = weights.len();
        let Some(order) = &self.draw_order else {
            return Ok((0..if self.draws() { n } else { 0 }).collect());
        };
        checked_order(order, n).map(Cow::Borrowed)
    }

    /// The weight of each object. Also checks that the parameters belong to the method.
    fn checked_weights(&self, objects: usize) -> Result<Vec<f64>> {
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
        match &self.weights {
            Some(weights) => Ok(weights.as_distribution().over(objects)?.to_vec()),
            None => checked_weights(self.sample_weights.as_deref(), objects),
        }
    }
}
