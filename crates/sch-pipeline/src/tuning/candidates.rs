//! Fitting one choice of values, with the distances of each measure computed once.

use std::collections::HashMap;
use std::rc::Rc;

use sch_base::number::Number;
use sch_base::resources::budget::{holding, reserve};
use sch_base::vectors::length;
use sch_base::{Context, Pairwise, Result, SquaredDistances};
use sch_bernstein::Transform;
use sch_classify::{Accuracy, Method, RegressionTrial};
use sch_core::Weights;
use sch_core::internal::linalg::EIGEN_COPIES;

use super::lesson::{Fitted, Goal, Lesson, Weighted};
use super::plan::{Place, Plan};
use super::ranges::{self, Axis};
use super::refit;
use super::search::{Choice, Scored};
use crate::dataset::{Dataset, Objects};
use crate::measures::Measure;
use crate::space::{Recipe, Space};
use crate::spec::{MethodSpec, compose};

/// Among fewer objects, lower bounds rule out too few neighbours to beat the matrix.
const FEWEST_TO_PRUNE: usize = 1000;

/// The numbers that ridge and the stored distances take, if they fit beside the objects.
pub(super) fn room_for_ridge(dataset: &Dataset, cx: &Context) -> Result<f64> {
    /// Enough for a few embedded objects, or for the buffers of a measure.
    const LEAST_FOR_MEASURE: f64 = 262_144.0;
    let n = dataset.objects.count() as f64;
    let size = n * ((EIGEN_COPIES + 1.0) * n + 400.0);
    let all = size + dataset.working_size() + LEAST_FOR_MEASURE;
    reserve(cx, all, format_args!("ridge on {n} objects"), "").map(|_| size)
}

/// The distances under one measure.
pub(crate) struct Stage {
    pub space: Space,
    stored: Option<SquaredDistances>,
    cx: Context,
}

/// A classifier or a regressor, and what it was made from.
pub(crate) struct Candidate {
    pub stage: Rc<Stage>,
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

impl Scored for Score {
    fn loss(&self) -> f64 {
        self.loss
    }
}

pub(super) struct Candidates<'a> {
    pub plan: Plan,
    pub axes: Vec<Axis>,
    lesson: Lesson<'a>,
    /// The first stage takes it over, unless it will be needed again.
    dataset: Option<Dataset>,
    /// By the values of the measure's slots.
    stages: HashMap<Choice, Rc<Stage>>,
    most_stages: usize,
    cx: Context,
}

impl<'a> Candidates<'a> {
    pub fn new(plan: Plan, dataset: Dataset, lesson: Lesson<'a>, cx: &Context) -> Result<Self> {
        let stage = (dataset.objects.count() as f64).powi(2) + 2.0 * dataset.working_size();
        let axes = ranges::axes(&plan, &dataset, cx)
            .map_err(|error| dataset.description.explain(error))?;
        let (dataset, stages) = (Some(dataset), HashMap::new());
        let mut candidates =
            Self { plan, axes, lesson, dataset, stages, most_stages: 1, cx: cx.clone() };
        if candidates.measure_slots() == 0 {
            candidates.stage(Vec::new(), &candidates.plan.recipe.clone())?;
        } else {
            candidates.most_stages = ((cx.memory() as f64 / 64.0 / stage) as usize).max(1);
            candidates.cx = holding(cx, (candidates.most_stages - 1) as f64 * stage);
        }
        Ok(candidates)
    }

    pub fn uses_labels(&self) -> bool {
        self.plan.recipe.measure.as_ref().is_some_and(Measure::uses_labels)
    }

    fn measure_slots(&self) -> usize {
        self.axes.iter().filter(|axis| matches!(axis.slot.place, Place::Measure(_))).count()
    }

    pub fn fit(&mut self, choice: &Choice) -> Result<Candidate> {
        let values: Vec<f64> =
            self.axes.iter().zip(choice).map(|(axis, &position)| axis.values[position]).collect();
        let stage =
            self.stage(choice[..self.measure_slots()].to_vec(), &self.plan.filled(&values).recipe)?;
        self.fit_on(Rc::clone(&stage), values)
            .map_err(|error| stage.space.description.explain(error))
    }

    fn fit_on(&self, stage: Rc<Stage>, mut values: Vec<f64>) -> Result<Candidate> {
        let (about, cx) = (&stage.space.description, &stage.cx);
        let source = stage
            .stored
            .as_ref()
            .map_or(stage.space.untransformed(), |stored| stored as &dyn Pairwise);
        for (k, axis) in self.axes.iter().enumerate().filter(|(_, axis)| axis.power != 0) {
            let Place::Transform(position) = axis.slot.place else { continue };
            let earlier = compose(&self.plan.filled(&values).recipe.transforms[..position])?;
            let scale =
                ranges::usable(earlier.value(ranges::median_squared_distance(source, cx)?)?)?;
            values[k] = ranges::rounded(values[k] * scale.powi(axis.power));
        }
        let mut plan = self.plan.filled(&values);
        let is_applied = stage.space.of_each_draw.is_some();
        let transform = compose(if is_applied { &[] } else { &plan.recipe.transforms })?;
        // With a class for each object, leave-one-out says nothing.
        let is_scored = match self.lesson.goal {
            Goal::Groups(groups) => groups.iter().all(|group| group + 1 < groups.len()),
            Goal::Values(_) => true,
        };
        let method = match plan.method {
            MethodSpec::Centroid => Method::centroid(),
            MethodSpec::Ridge(Number::Auto) if !is_scored && source.objects() > 2 => {
                let scale = transform.value(ranges::median_squared_distance(source, cx)?)?;
                Method::ridge_among([ranges::rounded(1e-3 * ranges::usable(scale)?)])
            }
            MethodSpec::Ridge(Number::Auto) => Method::ridge(),
            MethodSpec::Ridge(Number::Fixed(penalty)) => Method::ridge_among([penalty]),
            MethodSpec::Ridge(Number::Range(low, high)) => {
                Method::ridge_among(ranges::spaced(low, high, false))
            }
            MethodSpec::Neighbours(count) => {
                Method::neighbours(count.map_or(Ok(1.0), |own| own.fixed("knn", "k"))? as usize)
            }
        };
        let mut plain = method.transform(transform.clone());
        if let Some(count) = self.lesson.landmarks {
            plain = plain.landmarks(count, plan.recipe.seed);
        }
        let weights = self.lesson.weights.map(|own| about.column(own.column(), Ok)).transpose()?;
        let method = match (self.lesson.weights, plan.method) {
            (Some(Weighted::Whole(name)), MethodSpec::Centroid) => {
                plain.clone().weights(about.column(name, Weights::new)?)
            }
            _ => weights.iter().cloned().fold(plain.clone(), Method::sample_weights),
        };
        let weight = |i: usize| weights.as_ref().map_or(1.0, |all| all[i]);

        let (fitted, penalty, [leave_one_out, resubstitution], loss) = match self.lesson.goal {
            Goal::Values(targets) => {
                let regressor = method.regress(source, targets, cx)?;
                let total: f64 = (0..targets.len()).map(weight).sum();
                let errors = [regressor.leave_one_out(), regressor.resubstitution()].map(|own| {
                    length(&Vec::from_iter(
                        (0..own.len()).map(|i| (own[i] - targets[i]) * (weight(i) / total).sqrt()),
                    ))
                });
                let penalty = regressor.chosen_trial().map(RegressionTrial::penalty);
                (Fitted::Regressor(regressor), penalty, errors, errors[0])
            }
            Goal::Groups(groups) => {
                let method = if self.lesson.is_calibrated { method.calibrated() } else { method };
                let classifier = method.fit(source, groups, cx)?;
                let (mut left_out, trial) =
                    (classifier.leave_one_out().to_vec(), classifier.chosen_trial().copied());
                // Unscored values tie, and so the middle one wins.
                let mut error = trial.map(|own| own.error()).filter(|_| is_scored);
                if let Some(dataset) = self.dataset.as_ref().filter(|_| self.uses_labels()) {
                    let points = plan
                        .recipe
                        .prepared(dataset, cx)?
                        .into_owned()
                        .objects
                        .densified(cx)?
                        .into_points()?;
                    left_out = refit::leave_one_out(
                        &points,
                        groups,
                        weights.as_deref(),
                        &plain,
                        trial.is_some(),
                        cx,
                    )?;
                    error = None;
                }
                let right = [&left_out, classifier.resubstitution()]
                    .map(|own| Accuracy::of(groups.iter().zip(own)).correct() as f64);
                let is_counted = matches!(self.lesson.weights, Some(Weighted::Samples(_)));
                let gain = if is_counted {
                    (0..groups.len()).filter(|&i| groups[i] == left_out[i]).map(weight).sum()
                } else {
                    right[0]
                };
                (
                    Fitted::Classifier(classifier, left_out),
                    trial.map(|own| own.penalty()),
                    right,
                    error.unwrap_or(-gain),
                )
            }
        };
        plan.method = penalty.map_or(plan.method, |own| MethodSpec::Ridge(Number::Fixed(own)));
        Ok(Candidate {
            stage,
            transform,
            fitted,
            score: Score { plan, values, leave_one_out, resubstitution, loss },
        })
    }

    /// Whether the candidates of one measure would together ask for more than half of its distances.
    fn needs_whole_matrix(&self, source: &dyn Pairwise) -> bool {
        let passes: usize = 1 + self.axes[self.measure_slots()..]
            .iter()
            .map(|axis| axis.values.len())
            .sum::<usize>();
        match (self.lesson.landmarks, self.plan.method) {
            (Some(count), _) => source.objects() < count.saturating_mul(4 * passes),
            (_, MethodSpec::Neighbours(_)) => {
                passes > 1 || source.bounded().is_none() || source.objects() < FEWEST_TO_PRUNE
            }
            _ => true,
        }
    }

    fn stage(&mut self, key: Choice, recipe: &Recipe) -> Result<Rc<Stage>> {
        if let Some(stage) = self.stages.get(&key) {
            return Ok(Rc::clone(stage));
        }
        if self.stages.len() == self.most_stages {
            self.stages.clear();
        }
        let dataset = if !key.is_empty() || self.uses_labels() {
            self.dataset.clone()
        } else {
            self.dataset.take()
        };
        let dataset = dataset.expect("a measure that is not tuned is fitted once, at the start");
        // A measure that embeds the objects keeps as many vectors as it has room for.
        let is_embeddable = matches!(dataset.objects, Objects::Series(_) | Objects::Sets(_));
        let spare = match self.plan.method {
            MethodSpec::Ridge(_) if is_embeddable => match self.lesson.landmarks {
                Some(count) if count < dataset.objects.count() => {
                    count as f64 * (dataset.objects.count() + 10 * count) as f64
                }
                _ => room_for_ridge(&dataset, &self.cx).unwrap_or(0.0),
            },
            _ => 0.0,
        };
        // Only the draws of rarefy need the transformations this early.
        let transforms = recipe.transforms.iter().filter(|_| recipe.steps.repeats().is_some());
        let recipe = Recipe { transforms: transforms.cloned().collect(), ..recipe.clone() };
        let space = Space::leaving(spare, dataset, &recipe, &self.cx)?;
        let stored = space.stored_if_costly(self.needs_whole_matrix(space.untransformed()));
        let (stored, cx) = stored.map_err(|error| space.description.explain(error))?;
        Ok(Rc::clone(self.stages.entry(key).or_insert(Rc::new(Stage { space, stored, cx }))))
    }
}
