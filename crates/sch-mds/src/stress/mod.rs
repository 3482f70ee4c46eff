//! Metric and non-metric MDS: maps that minimise the stress of Kruskal (1964).
//!
//! The stress has local minima, so L-BFGS descends from several starts: the classical map, shaken copies
//! of it, and random clouds. Each descent stops early, and only the best is finished. The result is
//! scaled to the given distances, and turned to its principal axes.

mod collapse;
mod monotone;
mod objective;
mod pairs;

use std::sync::OnceLock;

use objective::Objective;
use pairs::Pairs;
use sch_base::buffers::Buffers;
use sch_base::minimise::{Stop, minimise};
use sch_base::random::Random;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::square_size;
use sch_base::vectors::{barycentre, scale};
use sch_base::{
    Context, Matrix, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter,
};
use sch_core::internal::linalg::{View, product, symmetric_eigen};

use crate::builder::Mds;
use crate::orientation::fix_signs;

const STOP: Stop = Stop { steps: 1000, gain: 1e-8, value: 1e-16 };
/// Starts are compared once they have all but settled, and only the best is finished.
const ROUGH_STOP: Stop = Stop { steps: 300, gain: 1e-5, ..STOP };
/// The steps of one descent that the work budget must allow.
const USUAL_STEPS: usize = 100;
/// A later start must beat the stress of an earlier one by this much, so that rounding decides nothing.
const BETTER: f64 = 1e-5;
/// A start that comes this near the least stress counts as having found it again.
const REPEATED: f64 = 20.0 * BETTER;
/// By default the starts of a metric map end once so many have reached the least stress, to within [`BETTER`]. A map
/// with better minima left to find has many of them, and seldom reaches any one so often.
const ENOUGH_REPEATS: usize = 8;
/// The classical map is rounded to so many steps in a unit, so that every processor starts alike.
const START_STEPS: f64 = 1e6;
/// A descent has no residual. This one makes coordinates tie as widely as they can when axes are signed.
const UNKNOWN_RESIDUAL: f64 = 1.0;

/// The parameters of a map that minimises Kruskal's stress 1, `√(Σ(d − d̂)²/Σd²)`. There `d` is a distance
/// on the map, and `d̂` its regression on the given distances. [`Stress::fit`] makes a [`StressMap`].
///
/// ```
/// use sch_mds::{Context, Matrix, PointSpace, Stress, Transform, VectorMeasure};
///
/// // A power bends the plane, but keeps the order of its distances.
/// let cx = Context::new();
/// let points = Matrix::from_fn(20, 2, |i, k| ((i * i + k) as f64).sin());
/// let plane = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
/// let map = Stress::ordinal(2).fit(&Transform::power(0.3)?.of(&plane), &cx)?;
/// assert!(map.stress() < 1e-3);
/// # Ok::<(), sch_mds::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Stress {
    axes: usize,
    is_ordinal: bool,
    starts: Option<usize>,
    seed: u64,
}

impl Stress {
    /// A map whose distances are as nearly proportional to the given ones as can be.
    pub fn metric(axes: usize) -> Self {
        Self { axes, is_ordinal: false, starts: None, seed: 0 }
    }

    /// Non-metric MDS: a map whose distances are as nearly in the given order as can be. Ties are free.
    pub fn ordinal(axes: usize) -> Self {
        Self { is_ordinal: true, ..Self::metric(axes) }
    }

    /// Sets the number of starts, of which the first is the classical map. By default it falls from 100,
    /// for up to 100 objects, to 4 for 2,500 or more, and a metric map takes no more once 8 have reached the least stress.
    pub fn starts(self, starts: usize) -> Self {
        Self { starts: Some(starts), ..self }
    }

    /// Seeds the starts, 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Maps the objects of a source. It stores the matrix.
    ///
    /// # Errors
    /// If there is no axis or no start, the objects are no more than the axes or all coincide, an
    /// ordinal map collapses groups of objects into points, or the work is beyond a budget.
    pub fn fit(&self, source: &dyn Pairwise, cx: &Context) -> Result<StressMap> {
        let n = square_size(source)?;
        let axes = self.axes;
        let starts = self.starts.unwrap_or((10_000 / n.max(1)).clamp(4, 100));
        if axes == 0 || starts == 0 {
            return Err(invalid_parameter!("a map needs at least one axis and one start"));
        }
        if n <= axes {
            return Err(invalid_data!("{n} objects are too few for a map of {axes} axes")
                .or("ask for fewer axes"));
        }
        let pair_count = 0.5 * (n * n) as f64;
        let work = (starts * USUAL_STEPS) as f64 * pair_count * (60 + 6 * axes) as f64;
        let what = format_args!("minimising the stress of {n} objects");
        reserve(cx, 8.0 * pair_count, what, "take the classical map")?;
        afford(cx, work, what, "take the classical map")?;

        let stored = SquaredDistances::from_source(source, cx)?;
        let beside_matrix = cx.beside(stored.squared());
        let classical = Mds::new(axes).seed(self.seed).fit(&stored, &beside_matrix)?;
        let unit = classical.inertia().sqrt();
        if unit == 0.0 {
            return Err(invalid_data!("all the objects coincide, so no map has a stress"));
        }
        let pairs = Pairs::new(stored.squared(), unit.recip(), cx)?;
        drop(stored);

        // The pairs are shared, and each thread has an objective of its own.
        let cx = &sharing(cx, 3.0 * pair_count, 5.0 * pair_count);
        let search =
            Search { parameters: self, classical: classical.coordinates(), pairs, unit, cx };
        search.best_map(&search.trials(starts)?)
    }
}

/// What the descents of one fit share.
struct Search<'a> {
    parameters: &'a Stress,
    classical: &'a Matrix,
    /// Their distances, like all coordinates until the end, are in multiples of `unit`.
    pairs: Pairs,
    /// The objects' root mean squared distance to their centroid.
    unit: f64,
    cx: &'a Context,
}

/// Where a rough descent has ended.
struct Trial {
    stress: f64,
    /// The coordinates, row by row.
    points: Vec<f64>,
}

impl Search<'_> {
    fn objective(&self) -> Objective<'_> {
        Objective::new(&self.pairs, self.parameters.axes, self.parameters.is_ordinal)
    }

    /// Start 0 is the classical map. Then come, in turn, that map shaken and a random cloud.
    fn start(&self, number: usize) -> Vec<f64> {
        let mut random = Random::stream(self.parameters.seed, number as u64);
        let (kept, noise) = match number {
            0 => (1.0, 0.0),
            _ if number % 2 == 1 => (1.0, 0.5 * random.uniform()),
            _ => (0.0, 1.0),
        };
        // The classical map may have fewer axes than are asked for.
        let coordinate = |i: usize, axis: usize| match self.classical.row(i).get(axis) {
            Some(x) => {
                let rounded = (x / self.unit * START_STEPS).round() / START_STEPS;
                kept * rounded + noise * random.normal()
            }
            None => noise * random.normal(),
        };
        Matrix::from_fn(self.classical.rows(), self.parameters.axes, coordinate).into_vec()
    }

    /// Moves the points downhill, and returns their stress.
    fn descend(
        &self,
        points: &mut Vec<f64>,
        stop: Stop,
        objective: &mut Objective<'_>,
    ) -> Result<f64> {
        let squared_stress = minimise(points, stop, &mut |at, gradient| {
            self.cx.checkpoint()?;
            Ok(objective.at(at, gradient))
        })?;
        Ok(squared_stress.sqrt())
    }

    fn trial(&self, number: usize) -> Result<Trial> {
        let mut points = self.start(number);
        let stress = self.descend(&mut points, ROUGH_STOP, &mut self.objective())?;
        Ok(Trial { stress, points })
    }

    /// The trials of the first starts. How many there are does not depend on the threads.
    fn trials(&self, starts: usize) -> Result<Vec<Trial>> {
        let task = Task::start(self.cx, "starts", starts as u64)?;
        let may_end_early = !self.parameters.is_ordinal && self.parameters.starts.is_none();
        let trials = Vec::from_iter((0..starts).map(|_| OnceLock::new()));
        let enough = || {
            let ended = trials.iter().map_while(OnceLock::get).map(|trial: &Trial| trial.stress);
            may_end_early.then(|| enough_starts(&Vec::from_iter(ended)))?
        };
        parallel::for_each(self.cx, trials.iter().enumerate(), |(number, place)| {
            if enough().is_none() {
                let trial = self.trial(number)?;
                place.get_or_init(|| trial);
            }
            task.advance(1)
        })?;
        let count = enough().unwrap_or(starts);
        Ok(trials.into_iter().take(count).filter_map(OnceLock::into_inner).collect())
    }

    /// Finishes the best trial. If its map collapses, an equally good one takes its place.
    fn best_map(&self, trials: &[Trial]) -> Result<StressMap> {
        let mut best = &trials[0];
        for trial in trials {
            if trial.stress < best.stress - BETTER {
                best = trial;
            }
        }
        let within =
            |margin: f64| trials.iter().filter(move |trial| trial.stress <= best.stress + margin);
        let starts = (within(REPEATED).count(), trials.len());
        let map = self.finish(best, starts)?;
        if !self.parameters.is_ordinal {
            return Ok(map);
        }
        let Some(refusal) = collapse::refusal(&map.shepard, map.stress) else { return Ok(map) };
        // The budget has room for one map at a time.
        drop(map);
        // Where the order can be kept in full, another start may have done so before anything shrank.
        for trial in within(BETTER) {
            let map = self.finish(trial, starts)?;
            if collapse::refusal(&map.shepard, map.stress).is_none() {
                return Ok(map);
            }
        }
        Err(refusal)
    }

    fn finish(&self, trial: &Trial, starts: (usize, usize)) -> Result<StressMap> {
        let mut points = trial.points.clone();
        let mut objective = self.objective();
        self.descend(&mut points, STOP, &mut objective)?;
        let stress = objective.settle(&points).sqrt();

        // The disparities get the size of the given distances.
        let factor = self.unit * objective.factor_to_given();
        scale(&mut points, factor);
        let points = Matrix::from_vec(self.classical.rows(), self.parameters.axes, points)?;
        Ok(StressMap {
            coordinates: on_principal_axes(points, self.cx)?,
            shepard: objective.shepard([self.unit, factor, factor]),
            stress,
            starts,
        })
    }
}

/// The fewest of the starts with these stresses among which [`ENOUGH_REPEATS`] have reached the least.
fn enough_starts(stresses: &[f64]) -> Option<usize> {
    (ENOUGH_REPEATS..=stresses.len()).find(|&count| {
        let least = stresses[..count].iter().copied().fold(f64::INFINITY, f64::min);
        let repeats = stresses[..count].iter().filter(|stress| **stress <= least + BETTER);
        repeats.count() >= ENOUGH_REPEATS
    })
}

fn on_principal_axes(points: Matrix, cx: &Context) -> Result<Matrix> {
    let (n, axes) = points.shape();
    let centre = barycentre(&points, &vec![1.0 / n as f64; n]);
    let centred = Matrix::from_fn(n, axes, |i, k| points[(i, k)] - centre[k]);
    let eigen = symmetric_eigen(product(View::of(&centred).t(), View::of(&centred), None)?, None)?;
    let mut turned = product(View::of(&centred), View::of(&eigen.vectors).t(), None)?;
    fix_signs(&mut turned, UNKNOWN_RESIDUAL, cx)?;
    Ok(turned)
}

/// Objects placed with the least stress that was found, and turned to their principal axes.
#[derive(Clone, Debug)]
pub struct StressMap {
    coordinates: Matrix,
    shepard: Matrix,
    stress: f64,
    starts: (usize, usize),
}

impl StressMap {
    /// A row for each object and a column for each axis, on the scale of the given distances.
    pub fn coordinates(&self) -> &Matrix {
        &self.coordinates
    }

    /// Kruskal's stress 1, from 0 to 1.
    pub fn stress(&self) -> f64 {
        self.stress
    }

    /// A row for each pair, in the order of their given distances: that distance, the one on the map,
    /// and its disparity `d̂`.
    pub fn shepard(&self) -> &Matrix {
        &self.shepard
    }

    /// How many starts came within 0.0002 of the least stress, and how many there were.
    pub fn starts(&self) -> (usize, usize) {
        self.starts
    }
}
