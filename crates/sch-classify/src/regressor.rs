//! Predicting a number from distances.

use std::sync::OnceLock;

use sch_base::text::Exact;
use sch_base::vectors::{largest_magnitude, scale, total, unit_scale};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, invalid_data, invalid_parameter};
use sch_bernstein::Transform;

use crate::by_points::{FittedPoints, PointRule, cached};
use crate::estimate::Validation;
use crate::neighbours::{Neighbours, mean};
use crate::regression_errors::Errors;
use crate::residuals::{Residuals, margin};
use crate::ridge::{Assessment, Chosen, Linear, Loss, Ridge, Solution};
use crate::rule::Ties;
use crate::sampling::Sampling;
use crate::training::Training;

/// The square of a larger target would overflow.
const LARGEST_TARGET: f64 = 1e150;

/// A fitted rule that predicts a number, and how it does on the objects that it was fitted on.
///
/// ```
/// use sch_classify::{Context, Matrix, Method, PointSpace, VectorMeasure};
///
/// let cx = Context::new();
/// let line = PointSpace::new(Matrix::from_rows(&[[0.0], [1.0], [2.0], [4.0]])?, &VectorMeasure::Euclidean, &cx)?;
/// let regressor = Method::ridge().regress(&line, &[1.0, 3.0, 5.0, 9.0], &cx)?;
/// let new = line.query(Matrix::from_rows(&[[3.0]])?, &cx)?;
/// assert!((regressor.predict(&new, &cx)?[0] - 7.0).abs() < 1e-6);
/// # Ok::<(), sch_classify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Regressor {
    pub(crate) transform: Transform,
    pub(crate) targets: Vec<f64>,
    pub(crate) rule: Rule,
    pub(crate) resubstitution: Vec<f64>,
    pub(crate) leave_one_out: Vec<f64>,
    pub(crate) ties: Ties,
    pub(crate) validation: Option<Validation>,
    pub(crate) by_points: OnceLock<PointRule>,
    /// If it keeps its landmarks alone, the errors of leave-one-out on all the objects.
    pub(crate) of_whole: Option<Residuals>,
}

#[derive(Clone, Debug)]
pub(crate) enum Rule {
    Ridge { linear: Linear, trials: Vec<RegressionTrial>, chosen: usize },
    Neighbours(Neighbours),
}

/// How a ridge regression does with one penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegressionTrial {
    pub(crate) penalty: f64,
    pub(crate) leave_one_out: f64,
    pub(crate) resubstitution: f64,
}

impl RegressionTrial {
    /// The penalty.
    pub fn penalty(&self) -> f64 {
        self.penalty
    }

    /// The root of the weighted mean squared error, by leave-one-out.
    pub fn leave_one_out(&self) -> f64 {
        self.leave_one_out
    }

    /// The same on the fitted objects themselves.
    pub fn resubstitution(&self) -> f64 {
        self.resubstitution
    }
}

/// Checks the targets of a regression as [`Method::regress`](crate::Method::regress) does, so that a caller can
/// refuse them before it computes any distance.
///
/// # Errors
/// If there is not one for each of the `objects`, one is not a number within ±10¹⁵⁰, or all are equal.
pub fn check_targets(targets: &[f64], objects: usize) -> Result<()> {
    if targets.len() != objects {
        return Err(invalid_data!("there are {} targets for {objects} objects", targets.len()));
    }
    if let Some(i) = targets.iter().position(|target| !(..=LARGEST_TARGET).contains(&target.abs()))
    {
        let error = invalid_data!(
            "its target is {}, but must be a number within ±1e150",
            Exact(targets[i])
        );
        return Err(error.at_object(i));
    }
    match targets.first() {
        Some(first) if targets.iter().any(|target| target != first) => Ok(()),
        Some(first) => Err(invalid_data!(
            "the target is {} for every object, so there is nothing to predict",
            Exact(*first)
        )
        .or("name a target that varies")),
        None => Err(invalid_data!("there are no objects")),
    }
}

/// A factor, and a column of the targets times it. They are then at the scale of 1, where no squared error underflows.
fn rescaled(targets: &[f64]) -> (f64, Matrix) {
    let factor = unit_scale(largest_magnitude(targets));
    (factor, Matrix::from_fn(targets.len(), 1, |i, _| targets[i] * factor))
}

/// The rule for the targets themselves, from that for the targets times `factor`.
fn in_own_unit(mut linear: Linear, factor: f64) -> Linear {
    scale(linear.loadings.as_mut_slice(), factor.recip());
    linear.offsets[0] /= factor;
    linear
}

impl Rule {
    /// Ridge alone. Its one trial has no figures.
    pub fn unassessed_ridge(
        source: &dyn Pairwise,
        targets: &[f64],
        ridge: Ridge<'_>,
        sampling: &Sampling,
        cx: &Context,
    ) -> Result<Self> {
        let (factor, scaled) = rescaled(targets);
        let Chosen { rule, penalty, .. } = ridge.rule(source, &scaled, sampling, false, cx)?;
        let linear = in_own_unit(rule, factor);
        let trial = RegressionTrial { penalty, leave_one_out: f64::NAN, resubstitution: f64::NAN };
        Ok(Self::Ridge { linear, trials: vec![trial], chosen: 0 })
    }
}

impl Regressor {
    pub(crate) fn unassessed(transform: &Transform, targets: &[f64], rule: Rule) -> Self {
        Self {
            transform: transform.clone(),
            targets: targets.to_vec(),
            rule,
            resubstitution: Vec::new(),
            leave_one_out: Vec::new(),
            ties: Ties::Shared,
            by_points: OnceLock::new(),
            of_whole: None,
            validation: None,
        }
    }

    pub(crate) fn by_ridge(
        source: &dyn Pairwise,
        transform: &Transform,
        targets: &[f64],
        ridge: Ridge<'_>,
        training: &Training,
        cx: &Context,
    ) -> Result<Self> {
        let (factor, scaled) = rescaled(targets);
        let Solution { rule, assessments, chosen, fitted, pooled_losses, .. } =
            ridge.solve(&transform.of(source), &scaled, Loss::Squared, training, cx)?;
        let linear = in_own_unit(rule, factor);
        let rmse = |error: f64| (error.sqrt() / factor).min(f64::MAX);
        let trial = |assessment: Assessment| RegressionTrial {
            penalty: assessment.penalty,
            leave_one_out: rmse(assessment.errors.leave_one_out),
            resubstitution: rmse(assessment.errors.resubstitution),
        };
        let trials = assessments.into_iter().map(trial).collect();
        let unscaled = |values: &Matrix| values.as_slice().iter().map(|x| x / factor).collect();
        Ok(Self {
            transform: transform.clone(),
            targets: targets.to_vec(),
            rule: Rule::Ridge { linear, trials, chosen },
            resubstitution: unscaled(&fitted.all),
            leave_one_out: unscaled(&fitted.other_units),
            ties: Ties::Shared,
            by_points: OnceLock::new(),
            of_whole: None,
            validation: Validation::of_targets(&pooled_losses, scaled.as_slice(), training),
        })
    }

    pub(crate) fn by_neighbours(
        source: &dyn Pairwise,
        transform: &Transform,
        targets: &[f64],
        rule: Neighbours,
        training: &Training,
        cx: &Context,
    ) -> Result<Self> {
        let fitted = rule.of_fitted(source, training, |voters| mean(voters, targets), cx)?;
        let (factor, scaled) = rescaled(targets);
        let error = |i: usize| (factor * fitted[i].other_folds - scaled[(i, 0)]).powi(2);
        let pooled_losses = training.pools.sums(error);
        Ok(Self {
            transform: transform.clone(),
            targets: targets.to_vec(),
            rule: Rule::Neighbours(rule),
            resubstitution: fitted.iter().map(|values| values.all).collect(),
            leave_one_out: fitted.iter().map(|values| values.other_units).collect(),
            ties: Ties::Shared,
            by_points: OnceLock::new(),
            of_whole: None,
            validation: Validation::of_targets(&pooled_losses, scaled.as_slice(), training),
        })
    }

    /// The same, assessed by these predictions of the fitted objects. Ridge has had one penalty.
    pub(crate) fn with_predictions(
        mut self,
        fitted: Vec<f64>,
        held_out: Vec<f64>,
        training: &Training,
    ) -> Self {
        let (factor, scaled) = rescaled(&self.targets);
        let losses =
            |values: &[f64]| training.pools.sums(|i| (factor * values[i] - scaled[(i, 0)]).powi(2));
        if let Rule::Ridge { trials, chosen, .. } = &mut self.rule {
            let rmse = |values: &[f64]| total(losses(values).as_slice()).sqrt() / factor;
            let penalty = trials[*chosen].penalty;
            *trials = vec![RegressionTrial {
                penalty,
                leave_one_out: rmse(&held_out),
                resubstitution: rmse(&fitted),
            }];
            *chosen = 0;
        }
        let validation = Validation::of_targets(&losses(&held_out), scaled.as_slice(), training);
        Self { resubstitution: fitted, leave_one_out: held_out, validation, ..self }
    }

    /// The same regressor, with its landmarks for its only objects, if it has any. It takes the distances to those alone,
    /// in their order. Of the others it keeps nothing but [their errors](Regressor::errors) and its
    /// [margins](Regressor::margin), whose levels it then rounds up to half a percent.
    pub fn on_landmarks_alone(&self) -> Option<Self> {
        let landmarks = self.landmarks()?;
        let of_landmarks =
            |all: &[f64]| Vec::from_iter(landmarks.iter().map(|&object| all[object]));
        let mut rule = self.rule.clone();
        if let Rule::Ridge { linear, .. } = &mut rule {
            linear.landmarks = Some((0..landmarks.len()).collect());
        }
        let residuals = || Residuals::of(&self.targets, &self.leave_one_out);
        self.is_assessed().then(|| Self {
            resubstitution: of_landmarks(&self.resubstitution),
            leave_one_out: of_landmarks(&self.leave_one_out),
            of_whole: Some(self.of_whole.clone().unwrap_or_else(residuals)),
            ..Self::unassessed(&self.transform, &of_landmarks(&self.targets), rule)
        })
    }

    /// The errors of [leave-one-out](Regressor::leave_one_out).
    pub fn errors(&self) -> Errors {
        match &self.of_whole {
            Some(residuals) => residuals.errors,
            None => {
                Errors::of(self.targets.iter().copied().zip(self.leave_one_out.iter().copied()))
            }
        }
    }

    /// How far on each side of a prediction an interval must reach to hold this share of new targets. It comes from the
    /// errors of leave-one-out, and is infinite if those are fewer than `level/(1 − level)`.
    ///
    /// # Errors
    /// If the level is not between 0 and 1.
    pub fn margin(&self, level: f64) -> Result<f64> {
        if !(level > 0.0 && level < 1.0) {
            let error = invalid_parameter!("the level of an interval is {}", Exact(level));
            return Err(error.or("give a share between 0 and 1, such as 0.9"));
        }
        Ok(match &self.of_whole {
            Some(residuals) => residuals.margin(level),
            None => margin(&self.targets, &self.leave_one_out, level),
        })
    }

    /// Whether it knows how it does on the fitted objects. See [`Method::unassessed`](crate::Method::unassessed).
    #[doc(hidden)]
    pub fn is_assessed(&self) -> bool {
        !self.leave_one_out.is_empty()
    }

    /// The transformation that it was fitted with, and applies to new distances.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The true value of each fitted object.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// The value that each fitted object gets from a fit to all the other units. For ridge the penalty and any
    /// landmarks stay the same, as do the axes that are dropped for their negative eigenvalues.
    pub fn leave_one_out(&self) -> &[f64] {
        &self.leave_one_out
    }

    /// The value that each fitted object gets from this fit. That flatters it, so never tune by it.
    pub fn resubstitution(&self) -> &[f64] {
        &self.resubstitution
    }

    /// What an [`Estimate`](crate::Estimate) of its R² is made from. There is none if the regressor was loaded,
    /// or if all the objects that have a weight share one target.
    pub fn validation(&self) -> Option<&Validation> {
        self.validation.as_ref()
    }

    /// The number of neighbours whose mean it takes, if that is its method.
    pub fn neighbours(&self) -> Option<usize> {
        if let Rule::Neighbours(rule) = &self.rule { Some(rule.k) } else { None }
    }

    /// For ridge, the penalty that was chosen.
    pub fn chosen_trial(&self) -> Option<&RegressionTrial> {
        if let Rule::Ridge { trials, chosen, .. } = &self.rule { trials.get(*chosen) } else { None }
    }

    /// For ridge, all the penalties that were tried.
    pub fn trials(&self) -> &[RegressionTrial] {
        if let Rule::Ridge { trials, .. } = &self.rule { trials } else { &[] }
    }

    /// For ridge on landmarks, the objects that serve as such.
    pub fn landmarks(&self) -> Option<&[usize]> {
        if let Rule::Ridge { linear, .. } = &self.rule { linear.landmarks.as_deref() } else { None }
    }

    /// The values of new objects, from their untransformed squared distances (rows) to the fitted objects
    /// (columns).
    ///
    /// # Errors
    /// If the number of columns is wrong, the source fails, or the work is beyond a budget.
    pub fn predict(&self, new: &dyn Cross, cx: &Context) -> Result<Vec<f64>> {
        let (_, columns) = new.shape();
        let fitted = self.targets.len();
        if columns != fitted {
            return Err(invalid_data!(
                "the new objects have distances to {columns} objects, but the regressor has {fitted}"
            ));
        }
        let values = match &self.rule {
            Rule::Ridge { linear, .. } => linear.apply(new, &self.transform, cx)?,
            Rule::Neighbours(rule) => match self.ties {
                Ties::Shared => rule.means(new, &self.targets, cx)?,
                Ties::ByPosition => rule.means_by_position(new, &self.targets, cx)?,
            },
        };
        finite(values)
    }

    /// Whether it can predict points by their coordinates, if the distances are those of points.
    #[doc(hidden)]
    pub fn takes_points(&self) -> bool {
        let is_exact_ridge = matches!(self.rule, Rule::Ridge { .. }) && self.landmarks().is_none();
        is_exact_ridge && self.transform == Transform::identity()
    }

    /// Like [`Regressor::predict`], if it [takes points](Regressor::takes_points). It asks for the fitted ones only once.
    #[doc(hidden)]
    pub fn predict_points(
        &self,
        points: &Matrix,
        fitted: &FittedPoints<'_>,
        cx: &Context,
    ) -> Result<Vec<f64>> {
        let make = |fitted: &Matrix| match &self.rule {
            Rule::Ridge { linear, .. } if self.takes_points() => linear.by_points(fitted, cx),
            _ => Err(invalid_data!("this regressor needs distances")),
        };
        finite(cached(&self.by_points, fitted, self.targets.len(), make)?.scores(points, cx)?)
    }
}

fn finite(values: Matrix) -> Result<Vec<f64>> {
    match values.as_slice().iter().position(|value| !value.is_finite()) {
        Some(i) => {
            Err(invalid_data!("it lies too far from the fitted objects for a prediction")
                .at_object(i))
        }
        None => Ok(values.into_vec()),
    }
}
