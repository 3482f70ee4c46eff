//! Fitting one choice of values, with the distances of each measure computed once.

use std::collections::HashMap;
use std::rc::Rc;

use sch_base::number::Number;
use sch_base::resources::budget::{holding, room};
use sch_base::resources::buffers::Footprint;
use sch_base::vectors::length;
use sch_base::{Context, Matrix, Pairwise, Result, SquaredDistances};
use sch_bernstein::Transform;
use sch_classify::{Accuracy, Method};

use super::plan::{Place, Plan};
use super::ranges::{self, Grid};
use super::refit::Refit;
use super::search::{Choice, Scored};
use super::solver::{exact_fits, room_for_exact, size_on_landmarks};
use super::supervision::{Fitted, Supervision, Targets};
use crate::dataset::{Dataset, Objects};
use crate::measures::Measure;
use crate::space::{Recipe, Space};
use crate::spec::{MethodSpec, compose};

/// Among fewer objects, lower bounds rule out too few neighbours to beat the matrix.
const FEWEST_TO_PRUNE: usize = 1000;
/// The cached distances of a tuned measure may take this share of the memory budget.
const SHARE_FOR_CACHE: f64 = 0.125;
/// Ridge's penalty where leave-one-out cannot choose one, as a share of the median squared distance.
const UNTUNED_PENALTY: f64 = 1e-3;
/// The distances are stored only if ridge on landmarks still has this many times the memory that it needs.
const MARGIN_FOR_LANDMARKS: f64 = 1.5;

/// The distances under one measure.
pub(crate) struct Distances {
    pub space: Space,
    stored: Option<SquaredDistances>,
    cx: Context,
}

impl Distances {
    fn source(&self) -> &dyn Pairwise {
        self.stored.as_ref().map_or(self.space.untransformed(), |stored| stored as &dyn Pairwise)
    }
}

impl Footprint for Distances {
    /// That of the matrix, if it is in memory.
    fn footprint(&self) -> f64 {
        self.source().stored().map_or(0.0, Matrix::footprint)
    }
}

/// A classifier or a regressor, and what it was made from.
pub(crate) struct Candidate {
    pub distances: Rc<Distances>,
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

/// Fits the choices of a search, and caches the distances that they share.
pub(super) struct Candidates<'a> {
    pub plan: Plan,
    pub grids: Vec<Grid>,
    supervision: Supervision<'a>,
    /// The first distances take it over, unless it will be needed again.
    dataset: Option<Dataset>,
    /// By the values of the measure's slots.
    cache: HashMap<Choice, Rc<Distances>>,
    cache_capacity: usize,
    cx: Context,
}

impl<'a> Candidates<'a> {
    pub fn new(
        plan: Plan,
        dataset: Dataset,
        supervision: Supervision<'a>,
        cx: &Context,
    ) -> Result<Self> {
        let entry_size = (dataset.objects.count() as f64).powi(2) + 2.0 * dataset.working_size();
        let grids = ranges::grids(&plan, &dataset, supervision, cx)
            .map_err(|error| dataset.description.explain(error))?;
        let mut candidates = Self {
            plan,
            grids,
            supervision,
            dataset: Some(dataset),
            cache: HashMap::new(),
            cache_capacity: 1,
            cx: cx.clone(),
        };
        if candidates.tunes_measure() {
            let cache_size = SHARE_FOR_CACHE * cx.memory() as f64 / size_of::<f64>() as f64;
            candidates.cache_capacity = ((cache_size / entry_size) as usize).max(1);
            candidates.cx = holding(cx, (candidates.cache_capacity - 1) as f64 * entry_size);
        } else {
            candidates.distances(Vec::new(), &candidates.plan.recipe.clone())?;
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
        self.grids.iter().filter(|grid| matches!(grid.slot.place, Place::Measure(_))).count()
    }

    pub fn fit(&mut self, choice: &Choice) -> Result<Candidate> {
        let values: Vec<f64> =
            self.grids.iter().zip(choice).map(|(grid, &position)| grid.values[position]).collect();
        let of_measure = choice[..self.measure_slots()].to_vec();
        let distances = self.distances(of_measure, &self.plan.filled(&values).recipe)?;
        self.fit_on(Rc::clone(&distances), values)
            .map_err(|error| distances.space.description.explain(error))
    }

    fn fit_on(&self, distances: Rc<Distances>, mut values: Vec<f64>) -> Result<Candidate> {
        let cx = &distances.cx;
        let source = distances.source();
        let sample = self.supervision.sample(ranges::SAMPLE);
        let median = || ranges::median_squared_distance(source, &sample, cx);
        for (k, grid) in self.grids.iter().enumerate().filter(|(_, grid)| grid.power != 0) {
            let Place::Transform(position) = grid.slot.place else { continue };
            let earlier = compose(&self.plan.filled(&values).recipe.transforms[..position])?;
            let scale = ranges::usable(earlier.value(median()?)?)?;
            values[k] = ranges::rounded(values[k] * scale.powi(grid.power));
        }
        let mut plan = self.plan.filled(&values);
        // Under repeated draws the transformation has acted within each.
        let is_applied = distances.space.of_each_draw.is_some();
        let transform = compose(if is_applied { &[] } else { &plan.recipe.transforms })?;
        let is_scored = self.supervision.targets.can_be_scored();
        let method = match plan.method {
            MethodSpec::Centroid => Method::centroid(),
            MethodSpec::Ridge(Number::Auto) if !is_scored && source.objects() > 2 => {
                let scale = transform.value(median()?)?;
                Method::ridge_among([ranges::rounded(UNTUNED_PENALTY * ranges::usable(scale)?)])
            }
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
        let mut method = method.transform(transform.clone());
        if let Some(count) = plan.landmarks {
            method = method.landmarks(count, plan.recipe.seed);
        }
        let (fitted, figures) = match self.supervision.targets {
            Targets::Numbers(targets) => self.regress(method, source, targets, cx)?,
            Targets::Classes(groups) => self.classify(method, source, groups, cx)?,
        };
        if let Some(penalty) = fitted.penalty() {
            plan.method = MethodSpec::Ridge(Number::Fixed(penalty));
        }
        let Figures { leave_one_out, resubstitution, loss } = figures;
        let score = Score { plan, values, leave_one_out, resubstitution, loss };
        Ok(Candidate { distances, transform, fitted, score })
    }

    fn regress(
        &self,
        method: Method,
        source: &dyn Pairwise,
        targets: &[f64],
        cx: &Context,
    ) -> Result<(Fitted, Figures)> {
        let regressor = self.supervision.for_all(method).regress(source, targets, cx)?;
        let total: f64 = (0..targets.len()).map(|i| self.supervision.weight(i)).sum();
        let rmse = |values: &[f64]| {
            let error =
                |i: usize| (values[i] - targets[i]) * (self.supervision.weight(i) / total).sqrt();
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
        let supervision = self.supervision;
        let classifier = match self.dataset.as_ref().filter(|_| self.uses_labels()) {
            Some(dataset) => {
                let objects = self.plan.recipe.prepared(dataset, cx)?.into_owned().objects;
                let points = &objects.densified(cx)?.into_points()?;
                let is_ridge = matches!(self.plan.method, MethodSpec::Ridge(_));
                Refit { points, groups, supervision, method: &method, is_ridge }.fit(source, cx)?
            }
            None => supervision.for_all(method).fit(source, groups, cx)?,
        };
        let left_out = classifier.leave_one_out();
        let right = (0..groups.len()).filter(|&i| groups[i] == left_out[i]);
        let weight_right: f64 = right.map(|i| supervision.weight(i)).sum();
        // Values that cannot be scored tie, and so the middle one wins.
        let is_by_error = supervision.targets.can_be_scored() && !self.uses_labels();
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
        let later_grids = &self.grids[self.measure_slots()..];
        let passes = 1 + later_grids.iter().map(|grid| grid.values.len()).sum::<usize>();
        match (self.plan.landmarks, self.plan.method) {
            (Some(count), _) => source.objects() < count.saturating_mul(4 * passes),
            (_, MethodSpec::Neighbours(_)) => {
                let can_prune = source.bounded().is_some() && source.objects() >= FEWEST_TO_PRUNE;
                passes > 1 || !can_prune
            }
            _ => true,
        }
    }

    /// The distances for these positions in the measure's grids, from the cache if they are there.
    fn distances(&mut self, key: Choice, recipe: &Recipe) -> Result<Rc<Distances>> {
        if let Some(cached) = self.cache.get(&key) {
            return Ok(Rc::clone(cached));
        }
        if self.cache.len() == self.cache_capacity {
            self.cache.clear();
        }
        let is_needed_again = !key.is_empty() || self.uses_labels();
        let dataset = if is_needed_again { self.dataset.clone() } else { self.dataset.take() };
        let dataset = dataset.expect("a measure that is not tuned is fitted once, at the start");
        let distances = Rc::new(self.compute_distances(dataset, recipe)?);
        self.cache.insert(key, Rc::clone(&distances));
        Ok(distances)
    }

    /// Fits the measure, and stores its matrix if that is worth it and leaves ridge its memory.
    fn compute_distances(&self, dataset: Dataset, recipe: &Recipe) -> Result<Distances> {
        let objects = dataset.objects.count();
        let columns = self.supervision.targets.columns();
        let is_ridge = matches!(self.plan.method, MethodSpec::Ridge(_));
        let landmarks = self.plan.landmarks.filter(|count| *count < objects);
        let on_landmarks = landmarks.map(|count| size_on_landmarks(objects, count, columns));

        // A measure that embeds the objects keeps as many vectors as it has room for.
        let is_embeddable = matches!(dataset.objects, Objects::Series(_) | Objects::Sets(_));
        let kept_for_ridge = if is_ridge && is_embeddable {
            on_landmarks.or(room_for_exact(&dataset, columns, &self.cx)).unwrap_or(0.0)
        } else {
            0.0
        };
        // Storing the distances would only delay the refusal of exact ridge, or take the memory that it needs.
        let is_exact_ridge = is_ridge && landmarks.is_none();
        let is_over_budget = is_exact_ridge && !exact_fits(&dataset, columns, &self.cx);

        // Only the draws of rarefy need the transformations this early.
        let mut recipe = recipe.clone();
        if recipe.steps.repeats().is_none() {
            recipe.transforms.clear();
        }
        let space = Space::with_spare_memory(kept_for_ridge, dataset, &recipe, &self.cx)?;
        let matrix = (objects as f64).powi(2);
        let leaves_room =
            on_landmarks.is_none_or(|size| MARGIN_FOR_LANDMARKS * size + matrix <= room(&space.cx));
        let is_worth_storing =
            leaves_room && !is_over_budget && self.needs_whole_matrix(space.untransformed());
        let stored = space.stored_if_costly(is_worth_storing);
        let (stored, cx) = stored.map_err(|error| space.description.explain(error))?;
        Ok(Distances { space, stored, cx })
    }
}
