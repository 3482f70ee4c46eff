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
use sch_base::vectors::{add_scaled, dot};
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::internal::linalg::{
    EIGEN_COPIES, View, add_moments, add_product, product, symmetric_eigen,
};

use super::landmarks::{self, FEWEST_COMPARED};
use super::linear::Linear;
use super::problem::Problem;
use super::projector::{Filter, LEAST_EIGENVALUE, Projector, System, filtered};
use super::strips::{STRIP, share_of_a_thread, weighted_means};

/// The numbers that an object takes for its weight, its unit and its fold.
const PER_OBJECT: f64 = 20.0;
/// With fewer objects than this for each coordinate, the dual is no slower and loses fewer digits.
const OBJECTS_PER_COORDINATE: usize = 3;

pub(super) struct Primal<'a> {
    origin: Origin<'a>,
    /// The weighted mean of the coordinates, or of the squared distances to each landmark.
    means: Vec<f64>,
    /// `Z` is in its first columns, until `V` is asked for.
    rows: Counted<Matrix>,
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
    /// `projection` turns an object's centred squared distances to the landmarks into its coordinates.
    Landmarks {
        objects: Vec<usize>,
        projection: Matrix,
    },
}

impl<'a> Primal<'a> {
    /// Whether these points have so few coordinates that it beats the dual.
    pub fn suits(points: &Matrix) -> bool {
        points.rows() >= OBJECTS_PER_COORDINATE * points.columns()
    }

    pub fn of_points(points: &'a Matrix, problem: &Problem<'_>, cx: &Context) -> Result<Self> {
        let (n, width) = points.shape();
        let what = format!("ridge on {n} objects with {width} features");
        let rows = admit(width, problem, &what, "take a sample", cx)?;
        let means = weighted_means(points, width, &problem.shares, cx)?;
        Self::new(Origin::Points(points), means, rows, problem, cx)
    }

    pub fn of_landmarks(
        source: &dyn Pairwise,
        landmarks: &[usize],
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Self> {
        let width = landmarks.len();
        let what = format!("ridge on {} objects with {width} landmarks", problem.objects());
        let mut rows = admit(width, problem, &what, "take fewer landmarks", cx)?;
        landmarks::measure(source, landmarks, &mut rows, cx)?;
        let projection = landmarks::projection(&rows, landmarks, cx)?;
        let means = weighted_means(&rows, width, &problem.shares, cx)?;
        let origin = Origin::Landmarks { objects: landmarks.to_vec(), projection };
        Self::new(origin, means, rows, problem, cx)
    }

    /// With landmarks, `rows` comes with the squared distances to them.
    fn new(
        origin: Origin<'a>,
        means: Vec<f64>,
        mut rows: Counted<Matrix>,
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Self> {
        let (gram, moments) = origin.fill(&means, &mut rows, problem, cx)?;
        let rank = gram.rows();
        let cx = &sharing(cx, (EIGEN_COPIES + 1.0) * (means.len() as f64).powi(2), 0.0);
        let mut axes = symmetric_eigen(gram, Some(cx))?;
        let floor = LEAST_EIGENVALUE * axes.norm();
        axes.values.retain(|value| *value > floor);
        let lengths = Vec::from_iter(axes.values.iter().map(|value| value.sqrt()));
        let to_vectors =
            Matrix::from_fn(lengths.len(), rank, |k, j| axes.vectors[(k, j)] / lengths[k]);
        let components = product(View::of(&to_vectors), View::of(&moments), Some(cx))?;
        Ok(Self { origin, means, rows, values: axes.values, to_vectors, components })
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
        let strips = duals.as_mut_slice().chunks_mut(STRIP * problem.columns());
        let jobs = blocks(n, STRIP).zip(strips).zip(to_centre.chunks_mut(STRIP));
        let cx = &sharing(cx, 0.0, (STRIP * width) as f64);
        parallel::for_each(cx, jobs, |((objects, duals), to_centre)| {
            let roots = &problem.roots[objects.clone()];
            let part = &points.as_slice()[objects.start * width..];
            let strip = centred(part, width, &self.means, roots);
            for ((squared, row), root) in to_centre.iter_mut().zip(strip.iter_rows()).zip(roots) {
                *squared = dot(row, row) / (root * root);
            }
            duals.copy_from_slice(product(View::of(&strip), View::of(&slopes), None)?.as_slice());
            Ok(())
        })?;
        // Huygens' identity turns the squared distances to the centre into mean ones.
        let dispersion = dot(&to_centre, &problem.shares);
        let mean_distances = Vec::from_iter(to_centre.iter().map(|squared| squared + dispersion));
        Ok(problem.rule_of_duals(&duals, &mean_distances))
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
            Origin::Landmarks { objects, projection } => {
                let slopes = self.slopes(|value| value / (value + penalty))?;
                let loadings = product(View::of(&slopes).t(), View::of(projection), None)?;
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
        let (n, width) = self.rows.shape();
        let (rank, coordinates) = self.to_vectors.shape();
        let task = Task::start(cx, "leaving out", n as u64)?;
        let jobs = blocks(n, STRIP).zip(self.rows.as_mut_slice().chunks_mut(STRIP * width));
        parallel::for_each(&sharing(cx, 0.0, (STRIP * width) as f64), jobs, |(objects, strip)| {
            let part = View::new(strip, objects.len(), width).columns(0..coordinates);
            write_starts(&product(part, View::of(&self.to_vectors).t(), None)?, strip, width);
            for (row, share) in strip.chunks_mut(width).zip(&problem.shares[objects.clone()]) {
                row[rank] = share.sqrt();
            }
            task.advance(objects.len() as u64)
        })?;
        Ok(Projector {
            vectors: &self.rows,
            components: &self.components,
            filters: penalties.iter().map(|&penalty| self.filter(penalty)).collect(),
            has_identity: true,
        })
    }
}

impl Origin<'_> {
    /// Writes `Z` to the rows. Returns the lower half of `Z′Z`, and `Z′√w·(Y − means)`.
    fn fill(
        &self,
        means: &[f64],
        rows: &mut Matrix,
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<(Matrix, Matrix)> {
        let (n, width) = rows.shape();
        let rank = match self {
            Self::Points(points) => points.columns(),
            Self::Landmarks { projection, .. } => projection.rows(),
        };
        let blank = || Ok((Matrix::zeros(rank, rank)?, Matrix::zeros(rank, problem.columns())?));
        let size = width as f64;
        let each = size * (rank + problem.columns() + 2 * STRIP.min(n)) as f64;
        let cx = &sharing(cx, 2.0 * size * size, each);
        let task = Task::start(cx, "scalar products", n as u64)?;

        let height = share_of_a_thread(n, cx);
        let jobs = blocks(n, height).zip(rows.as_mut_slice().chunks_mut(height * width));
        let parts = parallel::map(cx, jobs, |(share, rows)| {
            let (mut gram, mut moments) = blank()?;
            for (within, strip) in blocks(share.len(), STRIP).zip(rows.chunks_mut(STRIP * width)) {
                let objects = share.start + within.start..share.start + within.end;
                let part = self.coordinates(objects.clone(), strip, means, problem)?;
                write_starts(&part, strip, width);
                add_moments(gram.as_mut_slice(), 1.0, View::of(&part));
                let targets = View::of(&problem.centred).rows(objects);
                add_product(&mut moments, 1.0, View::of(&part).t(), targets, None)?;
                task.advance(within.len() as u64)?;
            }
            Ok((gram, moments))
        })?;
        let sum = parts.into_iter().reduce(|(mut gram, mut moments), part| {
            add_scaled(gram.as_mut_slice(), 1.0, part.0.as_slice());
            add_scaled(moments.as_mut_slice(), 1.0, part.1.as_slice());
            (gram, moments)
        });
        sum.map_or_else(blank, Ok)
    }

    /// The rows of `Z` for some objects. With landmarks, `strip` has their squared distances and a spare column.
    fn coordinates(
        &self,
        objects: Range<usize>,
        strip: &[f64],
        means: &[f64],
        problem: &Problem<'_>,
    ) -> Result<Matrix> {
        let width = means.len();
        let roots = &problem.roots[objects.clone()];
        match self {
            Self::Points(points) => {
                Ok(centred(&points.as_slice()[objects.start * width..], width, means, roots))
            }
            Self::Landmarks { projection, .. } => {
                let distances = centred(strip, width + 1, means, roots);
                product(View::of(&distances), View::of(projection).t(), None)
            }
        }
    }
}

/// Checks the budgets for so many coordinates or landmarks, and returns the room for `V`.
fn admit(
    width: usize,
    problem: &Problem<'_>,
    what: &str,
    suggestion: &str,
    cx: &Context,
) -> Result<Counted<Matrix>> {
    let n = problem.objects();
    let [size, count, columns] = [n, width, problem.columns()].map(|number| number as f64);
    let of_axes = count * ((EIGEN_COPIES + 2.0) * count + FEWEST_COMPARED.min(n) as f64);
    reserve(cx, of_axes + size * (count + 5.0 * columns + PER_OBJECT), what, suggestion)?;
    afford(cx, size * count * (6.0 * count + 100.0 * columns), what, suggestion)?;
    cx.matrix((n, width + 1), what, suggestion)
}

/// A row for each root: that times the values less their means. The rows of `values` start `stride` apart.
fn centred(values: &[f64], stride: usize, means: &[f64], roots: &[f64]) -> Matrix {
    let mut entries = Vec::with_capacity(roots.len() * means.len());
    for (row, root) in values.chunks(stride).zip(roots) {
        entries.extend(row.iter().zip(means).map(|(value, mean)| root * (value - mean)));
    }
    Matrix::from_vec(roots.len(), means.len(), entries).expect("there is a row for each root")
}

/// Copies each row of `part` to the start of a row of the strip, which has this `width`.
fn write_starts(part: &Matrix, strip: &mut [f64], width: usize) {
    for (row, values) in strip.chunks_mut(width).zip(part.iter_rows()) {
        row[..values.len()].copy_from_slice(values);
    }
}
