//! Fitting one choice of values, with the distances of each measure computed once.

use std::collections::HashMap;
use std::rc::Rc;

use sch_base::number::Number;
use sch_base::resources::budget::{holding, reserve};
use sch_base::{Context, ErrorKind, Pairwise, Result, SquaredDistances};
use sch_bernstein::Transform;
use sch_classify::{Accuracy, Classifier, Method};
use sch_core::Weights;
use sch_core::internal::linalg::EIGEN_COPIES;

use super::plan::{Place, Plan};
use super::ranges::{self, Axis};
use super::refit;
use super::search::{Choice, Scored};
use crate::dataset::{Dataset, Objects};
use crate::measures::Measure;
use crate::space::{Recipe, Space};
use crate::spec::{MethodSpec, compose};

/// Distances that take more operations than this are stored, if they fit.
const WORTH_STORING: f64 = 100.0;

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

/// A classifier, and what it was made from.
pub(crate) struct Candidate {
    pub stage: Rc<Stage>,
    pub transform: Transform,
    pub classifier: Classifier,
    /// Each object's group by leave-one-out, with a measure that uses the labels refitted too.
    pub leave_one_out: Vec<usize>,
    pub score: Score,
}

#[derive(Clone, Debug)]
pub(crate) struct Score {
    /// The plan with its slots filled, and the value in each.
    pub plan: Plan,
    pub values: Vec<f64>,
    pub leave_one_out: Accuracy,
    pub resubstitution: Accuracy,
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
    groups: &'a [usize],
    weights: Option<&'a str>,
    /// The first stage takes it over, unless it will be needed again.
    dataset: Option<Dataset>,
    /// By the values of the measure's slots.
    stages: HashMap<Choice, Rc<Stage>>,
    most_stages: usize,
    cx: Context,
}

impl<'a> Candidates<'a> {
    pub fn new(
        plan: Plan,
        dataset: Dataset,
        groups: &'a [usize],
        weights: Option<&'a str>,
        cx: &Context,
    ) -> Result<Self> {
        let stage = (groups.len() as f64).powi(2) + 2.0 * dataset.working_size();
        let axes = ranges::axes(&plan, &dataset, cx)
            .map_err(|error| dataset.description.explain(error))?;
        let (dataset, stages) = (Some(dataset), HashMap::new());
        let mut candidates =
            Self { plan, axes, groups, weights, dataset, stages, most_stages: 1, cx: cx.clone() };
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
        let is_scored = self.groups.iter().all(|group| group + 1 < self.groups.len());
        let method = match plan.method {
            MethodSpec::Centroid => Method::centroid(),
            MethodSpec::Ridge(Number::Auto) if !is_scored && self.groups.len() > 2 => {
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
        let method = method.transform(transform.clone());
        let weights = self.weights.map(|name| about.column(name, Weights::new)).transpose()?;
        let classifier = weights.into_iter().fold(method.clone(), Method::weights).fit(
            source,
            self.groups,
            cx,
        )?;

        let (mut leave_one_out, mut error) = (classifier.leave_one_out().to_vec(), None);
        if let Some(trial) = classifier.chosen_trial() {
            (plan.method, error) =
                (MethodSpec::Ridge(Number::Fixed(trial.penalty())), Some(trial.error()));
        }
        if let Some(dataset) = self.dataset.as_ref().filter(|_| self.uses_labels()) {
            let (points, weights) = (
                plan.recipe
                    .prepared(dataset, cx)?
                    .into_owned()
                    .objects
                    .densified(cx)?
                    .into_points()?,
                self.weights.map(|name| about.column(name, Ok)).transpose()?,
            );
            leave_one_out = refit::leave_one_out(
                &points,
                self.groups,
                weights.as_deref(),
                &method,
                error.take().is_some(),
                cx,
            )?;
        }
        let [left_out, resubstitution] = [&leave_one_out, classifier.resubstitution()]
            .map(|own| Accuracy::of(self.groups.iter().zip(own)));
        // Unscored values tie, and so the middle one wins.
        let loss = error.filter(|_| is_scored).unwrap_or(-(left_out.correct() as f64));
        let score = Score { plan, values, leave_one_out: left_out, resubstitution, loss };
        Ok(Candidate { stage, transform, classifier, leave_one_out, score })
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
            MethodSpec::Ridge(_) if is_embeddable => {
                room_for_ridge(&dataset, &self.cx).unwrap_or(0.0)
            }
            _ => 0.0,
        };
        // Only the draws of rarefy need the transformations this early.
        let transforms = recipe.transforms.iter().filter(|_| recipe.steps.repeats().is_some());
        let recipe = Recipe { transforms: transforms.cloned().collect(), ..recipe.clone() };
        let space = Space::leaving(spare, dataset, &recipe, &self.cx)?;
        let (source, mut stored, mut cx) = (space.untransformed(), None, space.cx.clone());
        if source.stored().is_none() && source.work_per_entry() > WORTH_STORING {
            match SquaredDistances::from_source(source, &cx) {
                Ok(distances) => {
                    (stored, cx) =
                        (Some(distances), holding(&cx, (source.objects() as f64).powi(2)))
                }
                Err(error) if error.kind() == ErrorKind::OverBudget => {}
                Err(error) => return Err(space.description.explain(error)),
            }
        }
        Ok(Rc::clone(self.stages.entry(key).or_insert(Rc::new(Stage { space, stored, cx }))))
    }
}
