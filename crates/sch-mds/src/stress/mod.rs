//! Maps that minimise Kruskal's stress.

mod collapse;
mod objective;

use objective::{Objective, Pairs};
use sch_base::minimise::{Stop, minimise};
use sch_base::random::Random;
use sch_base::resources::budget::{afford, holding, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::square_size;
use sch_base::vectors::{barycentre, length, scale};
use sch_base::{
    Context, Error, Matrix, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter,
};
use sch_core::internal::linalg::{View, product, symmetric_eigen};

use crate::builder::Mds;
use crate::orientation::negative_axes;

const STOP: Stop = Stop { steps: 1000, gain: 1e-8, value: 1e-16 };
/// Starts are compared once they have all but settled, and only the best is finished.
const ROUGH_STOP: Stop = Stop { steps: 300, gain: 1e-5, ..STOP };
/// A later start must beat the stress of an earlier one by this much, so that rounding decides nothing.
const BETTER: f64 = 1e-5;

/// The parameters of a map that minimises Kruskal's stress 1, `√(Σ(d − d̂)²/Σd²)`. There `d` is a distance
/// on the map, and `d̂` its regression on the given distances. [`Stress::fit`] makes a [`StressMap`].
///
/// ```
/// use sch_mds::{Context, Matrix, PointSpace, Stress, Transform, VectorMeasure};
///
/// // A power bends the plane, but keeps the order of its distances.
/// let cx = Context::new();
/// let plane = PointSpace::new(Matrix::from_fn(20, 2, |i, k| ((i * i + k) as f64).sin()), &VectorMeasure::Euclidean, &cx)?;
/// assert!(Stress::ordinal(2).fit(&Transform::power(0.3)?.of(&plane), &cx)?.stress() < 1e-3);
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
    /// for up to 100 objects, to 4 for 2,500 or more.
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
        let (n, axes) = (square_size(source)?, self.axes);
        let starts = self.starts.unwrap_or((10_000 / n.max(1)).clamp(4, 100));
        if axes == 0 || starts == 0 {
            return Err(invalid_parameter!("a map needs at least one axis and one start"));
        }
        if n <= axes {
            return Err(invalid_data!("{n} objects are too few for a map of {axes} axes")
                .or("ask for fewer axes"));
        }
        let (count, what) =
            (0.5 * (n * n) as f64, format_args!("minimising the stress of {n} objects"));
        reserve(cx, 8.0 * count, what, "take the classical map")?;
        afford(
            cx,
            (starts * 100) as f64 * count * (60 + 6 * axes) as f64,
            what,
            "take the classical map",
        )?;
        let stored = SquaredDistances::from_source(source, cx)?;
        let classical = Mds::new(axes).seed(self.seed).fit(&stored, &holding(cx, 2.0 * count))?;
        // In this unit the objects' mean squared distance to their centroid is 1.
        let unit = classical.inertia().sqrt();
        if unit == 0.0 {
            return Err(invalid_data!("all the objects coincide, so no map has a stress"));
        }
        let pairs = Pairs::new(stored.squared(), unit.recip(), cx)?;
        drop(stored);

        let cx = &sharing(cx, 3.0 * count, 5.0 * count);
        let task = Task::start(cx, "starts", starts as u64)?;
        let descend = |points: &mut Vec<f64>, stop: Stop, objective: &mut Objective<'_>| {
            let value = minimise(points, stop, &mut |at, gradient| {
                cx.checkpoint().map(|()| objective.at(at, gradient))
            });
            value.map(f64::sqrt)
        };
        let tried = parallel::map(cx, 0..starts, |number| {
            let mut points = start(
                classical.coordinates(),
                unit,
                axes,
                Random::stream(self.seed, number as u64),
                number,
            );
            let stress = descend(
                &mut points,
                ROUGH_STOP,
                &mut Objective::new(&pairs, axes, self.is_ordinal),
            )?;
            task.advance(1).map(|()| (stress, points))
        })?;
        let best = tried
            .iter()
            .fold(&tried[0], |best, own| if own.0 < best.0 - BETTER { own } else { best });
        let repeats = tried.iter().filter(|(stress, _)| *stress <= best.0 + 20.0 * BETTER).count();
        let finish = |rough: &[f64]| {
            let mut points = rough.to_vec();
            let mut objective = Objective::new(&pairs, axes, self.is_ordinal);
            descend(&mut points, STOP, &mut objective)?;
            let stress = objective.at(&points, &mut vec![0.0; points.len()]).sqrt();

            // The disparities get the size of the given distances.
            let factor = unit * length(&pairs.distances) / length(&objective.disparities);
            scale(&mut points, factor);
            let fits = objective.placed.iter().zip(&objective.disparities).zip(&pairs.distances);
            let shepard = fits.flat_map(|(((_, distance), fit), given)| {
                [given * unit, distance * factor, fit * factor]
            });
            Ok::<_, Error>(StressMap {
                coordinates: on_principal_axes(Matrix::from_vec(n, axes, points)?)?,
                shepard: Matrix::from_vec(pairs.ends.len(), 3, shepard.collect())?,
                stress,
                starts: (repeats, starts),
            })
        };
        let map = finish(&best.1)?;
        let refusal = self.is_ordinal.then(|| collapse::refusal(&map.shepard, map.stress));
        let Some(refusal) = refusal.flatten() else { return Ok(map) };
        drop(map);
        // Where the order can be kept in full, another start may have done so before anything shrank.
        for (_, rough) in tried.iter().filter(|(stress, _)| *stress <= best.0 + BETTER) {
            let map = finish(rough)?;
            if collapse::refusal(&map.shepard, map.stress).is_none() {
                return Ok(map);
            }
        }
        Err(refusal)
    }
}

/// The classical map, and then in turn that map shaken and a random cloud. It is rounded, so that every
/// processor starts alike.
fn start(
    classical: &Matrix,
    unit: f64,
    axes: usize,
    mut random: Random,
    number: usize,
) -> Vec<f64> {
    let (kept, noise) = match number {
        0 => (1.0, 0.0),
        _ if number % 2 == 1 => (1.0, 0.5 * random.uniform()),
        _ => (0.0, 1.0),
    };
    let at = |i: usize, k: usize| match classical.row(i).get(k) {
        Some(x) => kept * (x / unit * 1e6).round() / 1e6 + noise * random.normal(),
        None => noise * random.normal(),
    };
    Matrix::from_fn(classical.rows(), axes, at).into_vec()
}

fn on_principal_axes(points: Matrix) -> Result<Matrix> {
    let (n, axes) = points.shape();
    let centre = barycentre(&points, &vec![1.0 / n as f64; n]);
    let centred = Matrix::from_fn(n, axes, |i, k| points[(i, k)] - centre[k]);
    let eigen = symmetric_eigen(product(View::of(&centred).t(), View::of(&centred), None)?, None)?;
    let mut turned = product(View::of(&centred), View::of(&eigen.vectors).t(), None)?;
    for axis in negative_axes(&turned, 1.0) {
        (0..n).for_each(|i| turned[(i, axis)] = 0.0 - turned[(i, axis)]);
    }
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
