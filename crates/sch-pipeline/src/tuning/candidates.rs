//! Fitting one choice of values, with the distances of each measure computed once.

use std::collections::HashMap;
use std::rc::Rc;

use sch_base::number::Number;
use sch_base::resources::budget::{holding, room};
use sch_base::vectors::length;
use sch_base::{Context, Pairwise, Result, SquaredDistances};
use sch_bernstein::Transform;
use sch_classify::{Accuracy, Method};

use super::lesson::{Fitted, Goal, Lesson};
use super::plan::{Place, Plan};
use super::ranges::{self, Axis};
use super::refit::Refit;
use super::search::{Choice, Scored};
use super::solver::{exact_fits, room_for_exact, size_on_landmarks};
use crate::dataset::{Dataset, Objects};
use crate::measures::Measure;
use crate::space::{Recipe, Space};
use crate::spec::{MethodSpec, compose};

/// Among fewer objects, lower bounds rule out too few neighbours to beat the matrix.
const FEWEST_TO_PRUNE: usize = 1000;

/// The distances under one measure.
pub(crate) struct Stage {
    pub space: Space,
    stored: Option<SquaredDistances>,
    cx: Context,
}

impl Stage {
    fn source(&self) -> &dyn Pairwise {
        self.stored.as_ref().map_or(self.space.untransformed(), |stored| stored as &dyn Pairwise)
    }

    /// The numbers of the matrix, if that is in memory.
    pub fn stored_size(&self) -> f64 {
        self.source().stored().map_or(0.0, |matrix| matrix.as_slice().len() as f64)
    }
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
        let axes = ranges::axes(&plan, &dataset, lesson, cx)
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

    pub fn tunes_measure(&self) -> bool {
        self.measure_slots() > 0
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
        let cx = &stage.cx;
        let source = stage.source();
        let sample = self.lesson.sample(ranges::SAMPLE);
        let median = || ranges::median_squared_distance(source, &sample, cx);
        for (k, axis) in self.axes.iter().enumerate().filter(|(_, axis)| axis.power != 0) {
            let Place::Transform(position) = axis.slot.place else { continue };
            let earlier = compose(&self.plan.filled(&values).recipe.transforms[..position])?;
            let scale = ranges::usable(earlier.value(median()?)?)?;
            values[k] = ranges::rounded(values[k] * scale.powi(axis.power));
        }
        let mut plan = self.plan.filled(&values);
        let is_applied = stage.space.of_each_draw.is_some();
        let transform = compose(if is_applied { &[] } else { &plan.recipe.transforms })?;
        let is_scored = self.lesson.goal.can_be_scored();
        let method = match plan.method {
            MethodSpec::Centroid => Method::centroid(),
            MethodSpec::Ridge(Number::Auto) if !is_scored && source.objects() > 2 => {
                let scale = transform.value(median()?)?;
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
        let mut method = method.transform(transform.clone());
        if let Some(count) = plan.landmarks {
            method = method.landmarks(count, plan.recipe.seed);
        }
        let (fitted, figures) = match self.lesson.goal {
            Goal::Values(targets) => self.regress(method, source, targets, cx)?,
            Goal::Groups(groups) => self.classify(method, source, groups, cx)?,
        };
        if let Some(penalty) = fitted.penalty() {
            plan.method = MethodSpec::Ridge(Number::Fixed(penalty));
        }
        let Figures { leave_one_out, resubstitution, loss } = figures;
        let score = Score { plan, values, leave_one_out, resubstitution, loss };
        Ok(Candidate { stage, transform, fitted, score })
    }

    fn regress(
        &self,
        method: Method,
        source: &dyn Pairwise,
        targets: &[f64],
        cx: &Context,
    ) -> Result<(Fitted, Figures)> {
        let regressor = self.lesson.on_all(method).regress(source, targets, cx)?;
        let total: f64 = (0..targets.len()).map(|i| self.lesson.weight(i)).sum();
        let rmse = |values: &[f64]| {
            let error =
                |i: usize| (values[i] - targets[i]) * (self.lesson.weight(i) / total).sqrt();
            length(&Vec::from_iter((0..targets.len()).map(error)))
        };
        let leave_one_out = rmse(regressor.leave_one_out());
        let resubstitution = rmse(regressor.resubstitution());
        let figures = Figures { leave_one_out, resubstitution, loss: leave_one_out };
        Ok((Fitted::Regressor(regressor), figures))
    }

    fn classify(
        &self,
        method: Method,
        source: &dyn Pairwise,
        groups: &[usize],
        cx: &Context,
    ) -> Result<(Fitted, Figures)> {
        let lesson = self.lesson;
        let classifier = match self.dataset.as_ref().filter(|_| self.uses_labels()) {
            Some(dataset) => {
                let objects = self.plan.recipe.prepared(dataset, cx)?.into_owned().objects;
                let points = &objects.densified(cx)?.into_points()?;
                let is_ridge = matches!(self.plan.method, MethodSpec::Ridge(_));
                Refit { points, groups, lesson, method: &method, is_ridge }.fit(source, cx)?
            }
            None => lesson.on_all(method).fit(source, groups, cx)?,
        };
        let left_out = classifier.leave_one_out();
        let right = (0..groups.len()).filter(|&i| groups[i] == left_out[i]);
        let weight_right: f64 = right.map(|i| lesson.weight(i)).sum();
        // Values that cannot be scored tie, and so the middle one wins.
        let is_by_error = lesson.goal.can_be_scored() && !self.uses_labels();
        let error = classifier.chosen_trial().filter(|_| is_by_error).map(|trial| trial.error());
        let correct = |found: &[usize]| Accuracy::of(groups.iter().zip(found)).correct() as f64;
        let figures = Figures {
            leave_one_out: correct(left_out),
            resubstitution: correct(classifier.resubstitution()),
            loss: error.unwrap_or(-weight_right),
        };
        Ok((Fitted::Classifier(classifier), figures))
    }

    /// Whether the candidates of one measure would together ask for more than half of its distances.
    fn needs_whole_matrix(&self, source: &dyn Pairwise) -> bool {
        let passes: usize = 1 + self.axes[self.measure_slots()..]
            .iter()
            .map(|axis| axis.values.len())
            .sum::<usize>();
        match (self.plan.landmarks, self.plan.method) {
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
        let objects = dataset.objects.count();
        let columns = self.lesson.goal.columns();
        let landmarks = self.plan.landmarks.filter(|count| *count < objects);
        let on_landmarks = landmarks.map(|count| size_on_landmarks(objects, count, columns));
        let spare = match self.plan.method {
            MethodSpec::Ridge(_) if is_embeddable => {
                on_landmarks.or(room_for_exact(&dataset, columns, &self.cx)).unwrap_or(0.0)
            }
            _ => 0.0,
        };
        // Storing the distances would only delay the refusal of exact ridge, or take the memory that it needs.
        let is_ridge_short = matches!(self.plan.method, MethodSpec::Ridge(_))
            && landmarks.is_none()
            && !exact_fits(&dataset, columns, &self.cx);
        // Only the draws of rarefy need the transformations this early.
        let transforms = recipe.transforms.iter().filter(|_| recipe.steps.repeats().is_some());
        let recipe = Recipe { transforms: transforms.cloned().collect(), ..recipe.clone() };
        let space = Space::leaving(spare, dataset, &recipe, &self.cx)?;
        let matrix = (objects as f64).powi(2);
        let leaves_room = on_landmarks.is_none_or(|size| 1.5 * size + matrix <= room(&space.cx));
        let is_wanted =
            leaves_room && !is_ridge_short && self.needs_whole_matrix(space.untransformed());
        let stored = space.stored_if_costly(is_wanted);
        let (stored, cx) = stored.map_err(|error| space.description.explain(error))?;
        Ok(Rc::clone(self.stages.entry(key).or_insert(Rc::new(Stage { space, stored, cx }))))
    }
}
