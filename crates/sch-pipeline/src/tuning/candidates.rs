//! Fitting the choices of a search, with the distances of each measure computed once.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::OnceLock;

use sch_base::buffers::Footprint;
use sch_base::number::Number;
use sch_base::resources::budget::{holding, room, thread_overhead};
use sch_base::resources::parallel;
use sch_base::resources::task::{Task, silent};
use sch_base::{Context, Matrix, Pairwise, Result, SquaredDistances};
use sch_bernstein::Transform;

use super::fitter::{Attempt, Fit, Fitter, Score, values_of};
use super::plan::{Place, Plan};
use super::ranges::{self, Grid};
use super::search::{Choice, unless_final};
use super::solver::{exact_fits, room_for_exact, size_of_exact, size_on_landmarks};
use super::supervision::{Fitted, Supervision};
use crate::dataset::{Dataset, Objects};
use crate::measures::Measure;
use crate::space::{Recipe, Space};
use crate::spec::MethodSpec;

/// Among fewer objects, lower bounds rule out too few neighbours to beat the matrix.
const FEWEST_TO_PRUNE: usize = 1000;
/// With so many objects for each coordinate, ridge needs no matrix.
const TALL: usize = 3;
/// The cached distances of a tuned measure may take this share of the memory budget.
const SHARE_FOR_CACHE: f64 = 0.125;
/// The distances are stored only if ridge on landmarks still has this many times the memory that it needs.
const MARGIN_FOR_LANDMARKS: f64 = 1.5;
/// A fit of ridge that takes more numbers than this keeps all the threads busy by itself.
const LARGEST_SIDE_BY_SIDE: f64 = 4e7;
/// Fits go side by side only if there is this many times the memory that they need. Each sees the others' buffers.
const MARGIN_SIDE_BY_SIDE: f64 = 2.0;

/// The distances under one measure.
pub(crate) struct Distances {
    pub space: Space,
    stored: Option<SquaredDistances>,
    median: OnceLock<f64>,
    pub(super) cx: Context,
}

impl Distances {
    /// The matrix of the measure's own distances, if it has been computed.
    pub(super) fn stored(&self) -> Option<&SquaredDistances> {
        self.stored.as_ref().filter(|_| self.space.repaired.is_none())
    }

    pub(super) fn source(&self) -> &dyn Pairwise {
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

impl Candidate {
    fn new(fit: Result<Fit>, distances: &Rc<Distances>) -> Result<Self> {
        let Fit { transform, fitted, score } =
            fit.map_err(|error| distances.space.description.explain(error))?;
        Ok(Self { distances: Rc::clone(distances), transform, fitted, score })
    }
}

/// Fits the choices of a search, and caches the distances that they share.
pub(super) struct Candidates<'a> {
    pub plan: Plan,
    pub grids: Vec<Grid>,
    pub supervision: Supervision<'a>,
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
        let entry_size = (dataset.objects.count() as f64).powi(2) + 2.0 * dataset.footprint();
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

    /// The distances under the measure of a choice.
    pub fn distances_of(&mut self, choice: &Choice) -> Result<Rc<Distances>> {
        let of_measure = choice[..self.measure_slots()].to_vec();
        self.distances(of_measure, &self.plan.filled(&values_of(&self.grids, choice)).recipe)
    }

    pub fn fit(&mut self, attempt: &Attempt) -> Result<Candidate> {
        let distances = self.distances_of(&attempt.choice)?;
        Candidate::new(self.fitter(&distances).fit(attempt, &distances.cx), &distances)
    }

    /// What `keep` makes of each fit, or why there is none. Fails only if no other attempt would fare better.
    pub fn fit_each<T>(
        &mut self,
        attempts: &[Attempt],
        mut keep: impl FnMut(&Attempt, Candidate) -> T,
    ) -> Result<Vec<Result<T>>> {
        let slots = self.measure_slots();
        let mut outcomes = Vec::new();
        for of_a_measure in attempts.chunk_by(|a, b| a.choice[..slots] == b.choice[..slots]) {
            // The fits that are left over from whole rounds share all the threads.
            let left_over = of_a_measure.len() % self.cx.threads();
            let (in_rounds, rest) = of_a_measure.split_at(of_a_measure.len() - left_over);
            for together in [in_rounds, rest] {
                let mut fitted = self.fit_side_by_side(together)?.into_iter();
                for attempt in together {
                    let outcome = fitted.next().unwrap_or_else(|| self.fit(attempt));
                    outcomes.push(unless_final(outcome)?.map(|candidate| keep(attempt, candidate)));
                }
            }
        }
        Ok(outcomes)
    }

    /// The fits of one measure, or none if they are better made one after another. A small decomposition hardly
    /// gains from threads, so each gets its own.
    fn fit_side_by_side(&mut self, attempts: &[Attempt]) -> Result<Vec<Result<Candidate>>> {
        let at_once = attempts.len().min(self.cx.threads());
        if at_once < 2 || !matches!(self.plan.method, MethodSpec::Ridge(_)) || self.uses_labels() {
            return Ok(Vec::new());
        }
        let distances = match unless_final(self.distances_of(&attempts[0].choice))? {
            Ok(distances) => distances,
            Err(error) => return Ok(attempts.iter().map(|_| Err(error.clone())).collect()),
        };
        let cx = &distances.cx;
        let objects = distances.source().objects();
        let columns = self.supervision.targets.columns();
        let size = match self.plan.landmarks.filter(|count| *count < objects) {
            Some(count) => size_on_landmarks(objects, count, columns),
            None => size_of_exact(objects, columns),
        };
        let of_results = (attempts.len() * objects * (columns + 3)) as f64;
        let needed = MARGIN_SIDE_BY_SIDE * at_once as f64 * size + of_results + thread_overhead(cx);
        if size > LARGEST_SIDE_BY_SIDE || needed > room(cx) {
            return Ok(Vec::new());
        }

        let task = Task::start(cx, "tuning", attempts.len() as u64)?;
        let threads_of_a_fit = (cx.threads() / at_once).max(1);
        let fitter = self.fitter(&distances);
        let fits = parallel::map(cx, attempts, |attempt| {
            let outcome = fitter.fit(attempt, &silent(cx).with_threads(threads_of_a_fit));
            task.advance(1)?;
            unless_final(outcome)
        });
        let fits = fits.map_err(|error| distances.space.description.explain(error))?;
        Ok(fits.into_iter().map(|fit| Candidate::new(fit, &distances)).collect())
    }

    fn fitter<'s>(&'s self, distances: &'s Distances) -> Fitter<'s> {
        Fitter {
            plan: &self.plan,
            grids: &self.grids,
            supervision: self.supervision,
            to_refit: self.dataset.as_ref().filter(|_| self.uses_labels()),
            source: distances.source(),
            median: &distances.median,
            is_transformed: distances.space.of_each_draw.is_some(),
            puts_off_scores: self.puts_off_scores(distances.source()),
        }
    }

    /// The median squared distance, which is the scale of the grids.
    pub fn median(&self, distances: &Distances) -> Result<f64> {
        self.fitter(distances).median(&distances.cx)
    }

    /// Whether nothing needs the scores on the fitted objects yet. Neighbours then compare no objects, so their
    /// measure must be one that refuses no pair. Ridge chooses a penalty twice only where that is quick.
    fn puts_off_scores(&self, source: &dyn Pairwise) -> bool {
        let is_tall = |points: &Matrix| points.rows() >= TALL * points.columns();
        let can_wait = match self.plan.method {
            MethodSpec::Neighbours(_) => source.root_guarantee().is_euclidean(),
            MethodSpec::Ridge(Number::Fixed(_)) | MethodSpec::Centroid => true,
            MethodSpec::Ridge(_) => {
                let is_plain =
                    self.plan.landmarks.is_none() && self.plan.recipe.ends_with_measure();
                is_plain && source.coordinates().is_some_and(is_tall)
            }
        };
        !self.supervision.is_assessed && self.grids.is_empty() && !self.uses_labels() && can_wait
    }

    /// Whether the candidates of one measure would together ask for more than half of its distances.
    fn needs_whole_matrix(&self, source: &dyn Pairwise) -> bool {
        let later_grids = &self.grids[self.measure_slots()..];
        let passes = 1 + later_grids.iter().map(|grid| grid.values.len()).sum::<usize>();
        match (self.plan.landmarks, self.plan.method) {
            (Some(count), _) => source.objects() < count.saturating_mul(4 * passes),
            (_, MethodSpec::Neighbours(_)) => {
                let has_shortcut = source.bounded().is_some() || source.coordinates().is_some();
                let can_prune = has_shortcut && source.objects() >= FEWEST_TO_PRUNE;
                passes > 1 || !(can_prune || self.puts_off_scores(source))
            }
            // Ridge makes a matrix of its own, and the centroids of untransformed points need none.
            (_, MethodSpec::Ridge(_)) => !self.grids.is_empty() || self.uses_labels(),
            (_, MethodSpec::Centroid) => {
                source.coordinates().is_none() || !self.plan.recipe.ends_with_measure()
            }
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
        let can_embed =
            |view: &Dataset| matches!(view.objects, Objects::Series(_) | Objects::Sets(_));
        let is_embeddable = dataset.views().iter().any(can_embed);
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
        Ok(Distances { space, stored, median: OnceLock::new(), cx })
    }
}
