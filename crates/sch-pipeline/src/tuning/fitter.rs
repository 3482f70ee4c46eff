//! Fitting and scoring one choice of values, on distances that are at hand.

use std::sync::OnceLock;

use sch_base::number::Number;
use sch_base::vectors::length;
use sch_base::{Context, Pairwise, Result};
use sch_bernstein::Transform;
use sch_classify::{Accuracy, Classifier, Method, Regressor};

use super::plan::{Place, Plan};
use super::ranges::{self, Grid};
use super::refit::Refit;
use super::search::{Choice, Scored};
use super::supervision::{Fitted, Supervision, Targets};
use crate::dataset::Dataset;
use crate::spec::{MethodSpec, compose};

/// Ridge's penalty where leave-one-out cannot choose one, as a share of the median squared distance.
const UNTUNED_PENALTY: f64 = 1e-3;

/// What to fit.
#[derive(Clone, Debug)]
pub(super) struct Attempt {
    pub choice: Choice,
    /// A penalty in place of the plan's.
    pub probed_penalty: Option<f64>,
}

impl Attempt {
    pub fn of(choice: &Choice) -> Self {
        Self { choice: choice.clone(), probed_penalty: None }
    }
}

/// What an attempt gives.
pub(super) struct Fit {
    pub transform: Transform,
    pub fitted: Fitted,
    pub score: Score,
}

#[derive(Clone, Debug)]
pub(crate) struct Score {
    /// The plan with its slots filled, and the value in each.
    pub plan: Plan,
    pub values: Vec<f64>,
    /// The number that are right, or the root of the mean squared error.
    pub leave_one_out: f64,
    pub resubstitution: f64,
    loss: f64,
}

/// The numbers of a [`Score`].
struct Figures {
    leave_one_out: f64,
    resubstitution: f64,
    loss: f64,
}

impl Scored for Score {
    fn loss(&self) -> f64 {
        self.loss
    }
}

/// What the fits under one measure share, on any thread.
pub(super) struct Fitter<'a> {
    pub plan: &'a Plan,
    pub grids: &'a [Grid],
    pub supervision: Supervision<'a>,
    /// The objects, if the measure is fitted to their labels.
    pub to_refit: Option<&'a Dataset>,
    pub source: &'a dyn Pairwise,
    pub median: &'a OnceLock<f64>,
    /// Whether the transformation has acted already, as it has within each of repeated draws.
    pub is_transformed: bool,
    /// Whether nothing needs the scores on the fitted objects yet.
    pub puts_off_scores: bool,
}

/// The value that a choice takes from each grid.
pub(super) fn values_of(grids: &[Grid], choice: &Choice) -> Vec<f64> {
    grids.iter().zip(choice).map(|(grid, &position)| grid.values[position]).collect()
}

impl Fitter<'_> {
    /// The median squared distance, which is the scale of the grids.
    pub fn median(&self, cx: &Context) -> Result<f64> {
        if let Some(median) = self.median.get() {
            return Ok(*median);
        }
        let sample = self.supervision.sample(ranges::SAMPLE)?;
        let median = ranges::median_squared_distance(self.source, &sample, cx)?;
        Ok(*self.median.get_or_init(|| median))
    }

    pub fn fit(&self, attempt: &Attempt, cx: &Context) -> Result<Fit> {
        let source = self.source;
        let median = || self.median(cx);
        let mut values = values_of(self.grids, &attempt.choice);
        for (k, grid) in self.grids.iter().enumerate().filter(|(_, grid)| grid.power != 0) {
            let Place::Transform(position) = grid.slot.place else { continue };
            let earlier = compose(&self.plan.filled(&values).recipe.transforms[..position])?;
            let scale = ranges::usable(earlier.value(median()?)?)?;
            values[k] = ranges::rounded(values[k] * scale.powi(grid.power));
        }
        let mut plan = self.plan.filled(&values);
        if let Some(penalty) = attempt.probed_penalty {
            plan.method = MethodSpec::Ridge(Number::Fixed(penalty));
        }
        let transform = compose(if self.is_transformed { &[] } else { &plan.recipe.transforms })?;
        let is_scored = self.supervision.targets.can_be_scored();
        if matches!(plan.method, MethodSpec::Ridge(Number::Auto))
            && !is_scored
            && source.objects() > 2
        {
            let scale = ranges::usable(transform.value(median()?)?)?;
            plan.method =
                MethodSpec::Ridge(Number::Fixed(ranges::rounded(UNTUNED_PENALTY * scale)));
        }
        let mut method = plan.to_method(transform.clone())?;
        if self.puts_off_scores {
            method = method.unassessed();
        }
        let fitted = match self.supervision.targets {
            Targets::Numbers(targets) => {
                Fitted::Regressor(self.supervision.for_all(method)?.regress(source, targets, cx)?)
            }
            Targets::Classes(groups) => Fitted::Classifier(self.classify(method, groups, cx)?),
        };
        if let Some(penalty) = fitted.penalty() {
            plan.method = MethodSpec::Ridge(Number::Fixed(penalty));
        }
        // Values that cannot be scored tie, and so the middle one wins.
        let is_by_error = is_scored && self.to_refit.is_none();
        let Figures { leave_one_out, resubstitution, loss } =
            Figures::of(&fitted, self.supervision, is_by_error);
        let score = Score { plan, values, leave_one_out, resubstitution, loss };
        Ok(Fit { transform, fitted, score })
    }

    fn classify(&self, method: Method, groups: &[usize], cx: &Context) -> Result<Classifier> {
        let supervision = self.supervision;
        let Some(dataset) = self.to_refit else {
            return supervision.for_all(method)?.fit(self.source, groups, cx);
        };
        let objects = self.plan.recipe.prepared(dataset, cx)?.into_owned().objects;
        let points = &objects.densified(cx)?.into_points()?;
        let is_ridge = matches!(self.plan.method, MethodSpec::Ridge(_));
        Refit { points, groups, supervision, method: &method, is_ridge }.fit(self.source, cx)
    }
}

impl Plan {
    /// Its method, once its slots are filled.
    pub(super) fn to_method(&self, transform: Transform) -> Result<Method> {
        let method = match self.method {
            MethodSpec::Centroid => Method::centroid(),
            MethodSpec::Ridge(Number::Auto) => Method::ridge(),
            MethodSpec::Ridge(Number::Fixed(penalty)) => Method::ridge_among([penalty]),
            MethodSpec::Ridge(Number::Range(low, high)) => {
                Method::ridge_among(ranges::spaced(low, high, false))
            }
            MethodSpec::Neighbours(count) => {
                let count = count.map_or(Ok(1.0), |number| number.fixed("knn", "k"))?;
                Method::neighbours(count as usize)
            }
        };
        let method = method.transform(transform);
        Ok(match self.landmarks {
            Some(count) => method.landmarks(count, self.recipe.seed),
            None => method,
        })
    }
}

impl Score {
    /// Takes its numbers from another assessment of the same plan.
    pub(super) fn take_from(&mut self, fitted: &Fitted, supervision: Supervision<'_>) {
        Figures {
            leave_one_out: self.leave_one_out,
            resubstitution: self.resubstitution,
            loss: self.loss,
        } = Figures::of(fitted, supervision, true);
    }
}

impl Figures {
    /// `is_by_error` says whether a ridge classifier goes by its squared error, and not by its mistakes.
    fn of(fitted: &Fitted, supervision: Supervision<'_>, is_by_error: bool) -> Self {
        match fitted {
            Fitted::Classifier(classifier) => {
                Self::of_classes(classifier, supervision, is_by_error)
            }
            Fitted::Regressor(regressor) => Self::of_numbers(regressor, supervision),
        }
    }

    fn of_numbers(regressor: &Regressor, supervision: Supervision<'_>) -> Self {
        let targets = regressor.targets();
        let total: f64 = (0..targets.len()).map(|i| supervision.weight(i)).sum();
        let rmse = |values: &[f64]| {
            let error =
                |i: usize| (values[i] - targets[i]) * (supervision.weight(i) / total).sqrt();
            length(&Vec::from_iter((0..values.len()).map(error)))
        };
        let leave_one_out = rmse(regressor.leave_one_out());
        Self {
            leave_one_out,
            resubstitution: rmse(regressor.resubstitution()),
            loss: leave_one_out,
        }
    }

    fn of_classes(
        classifier: &Classifier,
        supervision: Supervision<'_>,
        is_by_error: bool,
    ) -> Self {
        let groups = classifier.groups();
        let left_out = classifier.leave_one_out();
        let right = (0..left_out.len()).filter(|&i| groups[i] == left_out[i]);
        let weight_right: f64 = right.map(|i| supervision.weight(i)).sum();
        let error = classifier.chosen_trial().filter(|_| is_by_error).map(|trial| trial.error());
        let correct = |found: &[usize]| Accuracy::of(groups.iter().zip(found)).correct() as f64;
        Self {
            leave_one_out: correct(left_out),
            resubstitution: correct(classifier.resubstitution()),
            loss: error.unwrap_or(-weight_right),
        }
    }
}
