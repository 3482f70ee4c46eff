//! Ridge on the objects' coordinates. The notation is that of the [parent module](super).
//!
//! Let `Z` hold the centred coordinates times `√w`. The small matrix `Z′Z` has the eigenvalues of the weighted scalar
//! products that are not 0, and its eigenvectors `a` give theirs as `u = Za/√λ`. `G` is then the identity less the
//! projector on `√w` and `Σ uu′·λ/(λ + P)`. So `V` holds the `u`, and the unit vector along `√w` as a last column.
//!
//! The coordinates are those of the source, or come from [`landmarks`].

use std::ops::Range;

use sch_base::buffers::{Buffers, Counted};
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::vectors::{add_scaled, dot, total};
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::internal::linalg::{
    EIGEN_COPIES, View, add_moments, add_product, product, symmetric_eigen, write_product,
};

use super::landmarks::{self, FEWEST_COMPARED, Projection};
use super::linear::Linear;
use super::problem::{Problem, weigh};
use super::projector::{Filter, LEAST_EIGENVALUE, Projector, System, Vectors, filtered};
use crate::strips::{Centring, STRIP, job_height, share_of_a_thread, strips, weighted_means};

/// The numbers that an object takes for its weight, its unit and its fold.
const PER_OBJECT: f64 = 20.0;
/// With fewer objects than this for each coordinate, the dual is hardly slower and loses fewer digits.
const OBJECTS_TO_BEAT_DUAL: f64 = 1.3;
/// With fewer than this, a Cholesky factor is faster.
const OBJECTS_TO_BEAT_FACTOR: f64 = 3.0;

pub(super) struct Primal<'a> {
    origin: Origin<'a>,
    /// The weighted mean of the coordinates, or of the squared distances to each landmark.
    means: Vec<f64>,
    /// The eigenvalues that are not 0, the largest first.
    values: Vec<f64>,
    /// A row `a/√λ` for each.
    to_vectors: Matrix,
    /// A row `u′√w·(Y − means)` for each.
    components: Matrix,
}

/// Where the coordinates come from.
enum Origin<'a> {
    Points(&'a Matrix),
    Landmarks {
        objects: Vec<usize>,
        projection: Projection,
        /// `Z` is in its first columns, until `V` is asked for.
        rows: Counted<Matrix>,
    },
}

impl<'a> Primal<'a> {
    /// Whether these points have so few coordinates that it beats the other ways.
    pub fn suits(points: &Matrix, has_one_penalty: bool) -> bool {
        let least = if has_one_penalty { OBJECTS_TO_BEAT_FACTOR } else { OBJECTS_TO_BEAT_DUAL };
        points.rows() as f64 >= least * points.columns() as f64
    }

    pub fn of_points(points: &'a Matrix, problem: &Problem<'_>, cx: &Context) -> Result<Self> {
        let (n, width) = points.shape();
        let what = format!("ridge on {n} objects with {width} features");
        admit(width, 0, problem, &what, "take a sample", cx)?;
        let means = weighted_means(points, width, &problem.shares, cx)?;
        let threads = &Moments::threads(width, problem, cx);
        let task = Task::start(threads, "scalar products", n as u64)?;
        let shares = blocks(n, share_of_a_thread(n, width, threads));
        let parts = parallel::map(threads, shares, |share| {
            let mut moments = Moments::zeros(width, problem)?;
            let mut centring = Centring::new(&means);
            for objects in strips(share) {
                let coordinates = centring.of(points, objects.clone());
                weigh(coordinates, &problem.roots[objects.clone()]);
                moments.add(
                    View::new(coordinates, objects.len(), width),
                    objects.clone(),
                    problem,
                )?;
                task.advance(objects.len() as u64)?;
            }
            Ok(moments)
        })?;
        Self::new(Origin::Points(points), means, Moments::sum(parts), cx)
    }

    pub fn of_landmarks(
        source: &dyn Pairwise,
        landmarks: &[usize],
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Self> {
        let n = problem.objects();
        let width = landmarks.len();
        let what = format!("ridge on {n} objects with {width} landmarks");
        let suggestion = "take fewer landmarks";
        admit(width, width, problem, &what, suggestion, cx)?;
        // The spare column is for the last of `V`.
        let stride = width + 1;
        let mut rows = cx.matrix((n, stride), &what, suggestion)?;
        landmarks::measure(source, landmarks, &mut rows, cx)?;
        let projection = Projection::new(&rows, landmarks, cx)?;
        let means = weighted_means(&rows, width, &problem.shares, cx)?;

        let threads = &Moments::threads(width, problem, cx);
        let task = Task::start(threads, "scalar products", n as u64)?;
        let height = share_of_a_thread(n, width, threads);
        let jobs = blocks(n, height).zip(rows.as_mut_slice().chunks_mut(height * stride));
        let parts = parallel::map(threads, jobs, |(share, rows)| {
            let rank = projection.matrix.rows();
            let mut moments = Moments::zeros(rank, problem)?;
            for (objects, strip) in strips(share).zip(rows.chunks_mut(STRIP * stride)) {
                for row in strip.chunks_mut(stride) {
                    add_scaled(row, -1.0, &means);
                    subtract_mean(&mut row[..width]);
                }
                weigh(strip, &problem.roots[objects.clone()]);
                multiply_starts(strip, stride, &projection.matrix, projection.is_triangular);
                let coordinates = View::new(strip, objects.len(), stride).columns(0..rank);
                moments.add(coordinates, objects.clone(), problem)?;
                task.advance(objects.len() as u64)?;
            }
            Ok(moments)
        })?;
        let origin = Origin::Landmarks { objects: landmarks.to_vec(), projection, rows };
        Self::new(origin, means, Moments::sum(parts), cx)
    }

    fn new(origin: Origin<'a>, means: Vec<f64>, moments: Moments, cx: &Context) -> Result<Self> {
        let Moments { gram, with_targets } = moments;
        let rank = gram.rows();
        let cx = &sharing(cx, (EIGEN_COPIES + 1.0) * (means.len() as f64).powi(2), 0.0);
        let mut axes = symmetric_eigen(gram, Some(cx))?;
        let floor = LEAST_EIGENVALUE * axes.norm();
        axes.values.retain(|value| *value > floor);
        let lengths = Vec::from_iter(axes.values.iter().map(|value| value.sqrt()));
        let to_vectors =
            Matrix::from_fn(lengths.len(), rank, |k, j| axes.vectors[(k, j)] / lengths[k]);
        let components = product(View::of(&to_vectors), View::of(&with_targets), Some(cx))?;
        Ok(Self { origin, means, values: axes.values, to_vectors, components })
    }

    /// `Σ a·factor(λ)·u′√w·(Y − means)/√λ`, with a column for each target.
    fn slopes(&self, factor: impl Fn(f64) -> f64) -> Result<Matrix> {
        let scaled = filtered(&self.components, &self.values, factor);
        product(View::of(&self.to_vectors).t(), View::of(&scaled), None)
    }

    /// A rule knows only squared distances, so the slopes are written as duals, which lie in the span of `Z`.
    fn rule_of_points(
        &self,
        points: &Matrix,
        penalty: f64,
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Linear> {
        let (n, width) = points.shape();
        let slopes = self.slopes(|value| (value + penalty).recip())?;
        let mut duals = Matrix::zeros(n, problem.columns())?;
        let mut to_centre = vec![0.0; n];
        let cx = &sharing(cx, 0.0, (STRIP * width) as f64);
        let height = job_height(n, width, cx);
        let parts = duals.as_mut_slice().chunks_mut(height * problem.columns());
        let jobs = blocks(n, height).zip(parts).zip(to_centre.chunks_mut(height));
        parallel::for_each(cx, jobs, |((share, duals), to_centre)| {
            let mut centring = Centring::new(&self.means);
            let parts =
                duals.chunks_mut(STRIP * problem.columns()).zip(to_centre.chunks_mut(STRIP));
            for (objects, (duals, to_centre)) in strips(share).zip(parts) {
                let centred = centring.of(points, objects.clone());
                for (squared, point) in to_centre.iter_mut().zip(centred.chunks(width)) {
                    *squared = dot(point, point);
                }
                write_product(duals, View::new(centred, objects.len(), width), View::of(&slopes));
                weigh(duals, &problem.roots[objects]);
            }
            Ok(())
        })?;
        // By Huygens' identity, the squared distances to the centre are the mean ones less a constant.
        Ok(problem.rule_of_duals(&duals, &to_centre))
    }

    fn filter(&self, penalty: f64) -> Filter {
        let of_axes = self.values.iter().map(|value| -value / (value + penalty));
        let condition = (self.largest_eigenvalue() + penalty) / penalty;
        Filter { penalty, factors: of_axes.chain([-1.0]).collect(), scale: 1.0, condition }
    }
}

impl System for Primal<'_> {
    fn largest_eigenvalue(&self) -> f64 {
        self.values.first().copied().unwrap_or(0.0)
    }

    fn rule(&self, penalty: f64, problem: &Problem<'_>, cx: &Context) -> Result<Linear> {
        match &self.origin {
            Origin::Points(points) => self.rule_of_points(points, penalty, problem, cx),
            Origin::Landmarks { objects, projection, .. } => {
                let slopes = self.slopes(|value| value / (value + penalty))?;
                let mut loadings =
                    product(View::of(&slopes).t(), View::of(&projection.matrix), None)?;
                loadings.as_mut_slice().chunks_mut(objects.len()).for_each(subtract_mean);
                Ok(problem.rule(loadings, &self.means, Some(objects.clone())))
            }
        }
    }

    fn projector(
        &mut self,
        penalties: &[f64],
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Projector<'_>> {
        let filters = penalties.iter().map(|&penalty| self.filter(penalty)).collect();
        let (rank, coordinates) = self.to_vectors.shape();
        let vectors = match &mut self.origin {
            Origin::Points(points) => {
                let axis =
                    |j: usize, k: usize| if k < rank { self.to_vectors[(k, j)] } else { 0.0 };
                Vectors::OfPoints {
                    points,
                    means: &self.means,
                    axes: Matrix::from_fn(coordinates, rank + 1, axis),
                    last: problem.total_weight.sqrt().recip(),
                }
            }
            Origin::Landmarks { rows, .. } => {
                into_vectors(rows, &self.to_vectors, problem, cx)?;
                Vectors::Stored(rows)
            }
        };
        Ok(Projector { vectors, components: &self.components, filters, has_identity: true })
    }
}

/// Sums over some of the objects.
struct Moments {
    /// The lower half of `Z′Z`.
    gram: Matrix,
    /// `Z′√w·(Y − means)`.
    with_targets: Matrix,
}

impl Moments {
    /// The context with as many threads as have room for their own sums, of so many coordinates.
    fn threads(width: usize, problem: &Problem<'_>, cx: &Context) -> Context {
        let size = width as f64;
        let strip = STRIP.min(problem.objects());
        sharing(cx, 2.0 * size * size, size * (width + problem.columns() + 2 * strip) as f64)
    }

    fn zeros(width: usize, problem: &Problem<'_>) -> Result<Self> {
        let gram = Matrix::zeros(width, width)?;
        Ok(Self { gram, with_targets: Matrix::zeros(width, problem.columns())? })
    }

    /// Adds some objects, given their rows of `Z`.
    fn add(&mut self, rows: View<'_>, objects: Range<usize>, problem: &Problem<'_>) -> Result<()> {
        add_moments(self.gram.as_mut_slice(), 1.0, rows);
        let targets = View::of(&problem.centred).rows(objects);
        add_product(&mut self.with_targets, 1.0, rows.t(), targets, None)
    }

    fn sum(parts: Vec<Self>) -> Self {
        let add = |mut sum: Self, part: Self| {
            add_scaled(sum.gram.as_mut_slice(), 1.0, part.gram.as_slice());
            add_scaled(sum.with_targets.as_mut_slice(), 1.0, part.with_targets.as_slice());
            sum
        };
        parts.into_iter().reduce(add).expect("there are objects")
    }
}

/// Replaces `Z`, which is in the first columns, by `V`.
fn into_vectors(
    rows: &mut Matrix,
    to_vectors: &Matrix,
    problem: &Problem<'_>,
    cx: &Context,
) -> Result<()> {
    let (n, stride) = rows.shape();
    let task = Task::start(cx, "leaving out", n as u64)?;
    let jobs = blocks(n, STRIP).zip(rows.as_mut_slice().chunks_mut(STRIP * stride));
    parallel::for_each(&sharing(cx, 0.0, (STRIP * stride) as f64), jobs, |(objects, strip)| {
        multiply_starts(strip, stride, to_vectors, false);
        for (row, share) in strip.chunks_mut(stride).zip(&problem.shares[objects.clone()]) {
            row[to_vectors.rows()] = share.sqrt();
        }
        task.advance(objects.len() as u64)
    })
}

/// Replaces the start `x` of each row by `matrix·x`.
fn multiply_starts(strip: &mut [f64], stride: usize, matrix: &Matrix, is_triangular: bool) {
    /// So many rows of a triangular matrix are multiplied as if they were equally long.
    const BAND: usize = 96;
    let height = strip.len() / stride;
    let band = if is_triangular { BAND } else { matrix.rows().max(1) };
    let mut images = vec![0.0; height * band];
    // A band reads nothing that a later one writes.
    for outputs in blocks(matrix.rows(), band).rev() {
        let inputs = 0..if is_triangular { outputs.end } else { matrix.columns() };
        let images = &mut images[..height * outputs.len()];
        let starts = View::new(strip, height, stride).columns(inputs.clone());
        write_product(images, starts, View::of(matrix).rows(outputs.clone()).columns(inputs).t());
        for (row, image) in strip.chunks_mut(stride).zip(images.chunks(outputs.len())) {
            row[outputs.clone()].copy_from_slice(image);
        }
    }
}

fn subtract_mean(values: &mut [f64]) {
    let mean = total(values) / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
}

/// Checks the budgets for so many coordinates or landmarks, if each object has so many `stored` numbers.
fn admit(
    width: usize,
    stored: usize,
    problem: &Problem<'_>,
    what: &str,
    suggestion: &str,
    cx: &Context,
) -> Result<()> {
    let n = problem.objects();
    let [size, count, columns] = [n, width, problem.columns()].map(|number| number as f64);
    let of_axes = count * ((EIGEN_COPIES + 2.0) * count + FEWEST_COMPARED.min(n) as f64);
    reserve(cx, of_axes + size * (stored as f64 + 5.0 * columns + PER_OBJECT), what, suggestion)?;
    afford(cx, size * count * (6.0 * count + 100.0 * columns), what, suggestion)
}
