//! Principal axes of points that are mostly zeros, in time linear in their filled cells.
//!
//! The covariance `C` of [`covariance`](crate::covariance) is never formed for a few axes. Block Lanczos needs only
//! `Cv = (X − 1c′)′F(Xv − c′v)`, where `c` is the origin, so the centring fills no cell.
//!
//! That form would lose digits in a feature whose mean is far above its deviation. Such a feature is filled for most
//! of the weight, and so is centred beforehand.

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::vectors::{add_scaled, dot, largest_magnitude};
use sch_base::{Context, Matrix, Result, SparseMatrix};
use sch_core::internal::change_rows;
use sch_core::internal::krylov::{Operator, Search};
use sch_core::internal::linalg::{EIGEN_COPIES, EIGEN_WORK};

use crate::centre::Centre;
use crate::covariance::{dense_axes, settle_axes};
use crate::diagnostics::Diagnostics;
use crate::placement::{Affine, Masses, Placement};
use crate::problem::{Fit, Problem};
use crate::solver::Solver;

/// The vectors that go through the cells together.
const GROUP: usize = 4;
/// A thread's share has at least so many cells, which take longer than waking it.
const FEWEST_CELLS: usize = 20_000;
/// With fewer features than this for each wanted eigenvalue, decomposing all of `C` is faster.
const FEW_FEATURES_PER_EIGENVALUE: usize = 15;
/// The vectors that the basis holds beyond those of the axes. Decomposing it takes the cube of its size, so where a
/// pass is cheap it is kept small.
const FEWEST_SPARE_VECTORS: usize = 36;
const MOST_SPARE_VECTORS: usize = 100;
const MOST_PASSES: usize = 2000;
/// The passes that the work budget must allow before the search starts.
const USUAL_PASSES: f64 = 20.0;
/// An inertia below this share of the origin's squared length may be rounding, which only the distances can tell.
const ROUNDING: f64 = 1e-24;
const WAY_OUT: &str = "ask for fewer axes";

/// The map, unless the distances are the better way to it.
pub(crate) fn fit(
    problem: &Problem<'_>,
    table: SparseMatrix,
    solver: Solver,
    cx: &Context,
) -> Result<Option<Fit>> {
    let (n, p) = table.shape();
    let wanted = problem.axes.map_or(p, |axes| axes.max(problem.scree));
    let is_whole = solver == Solver::Dense
        || (solver == Solver::Auto && p < FEW_FEATURES_PER_EIGENVALUE * wanted);
    if (is_whole && p >= n) || (!is_whole && problem.axes.is_none()) {
        return Ok(None);
    }
    let pass_work = 4.0 * (GROUP * table.values().len()) as f64;
    let spare = (pass_work.cbrt() as usize).clamp(FEWEST_SPARE_VECTORS, MOST_SPARE_VECTORS);
    let search = Search {
        pairs: problem.axes.unwrap_or(p),
        values: problem.scree,
        tolerance: problem.tolerance,
        block: GROUP,
        capacity: 2 * wanted + spare,
        pass_work,
        passes: MOST_PASSES,
        best_effort: false,
        seed: problem.seed,
    };
    let cx = &admit(&table, wanted, Some(&search).filter(|_| !is_whole), cx)?;
    let task = Task::start(cx, "axes", 0)?;
    let mut points = Points::new(table, problem, task)?;
    let to_origin = points.squared_lengths();
    let inertia = dot(problem.weights, &to_origin);
    if inertia
        <= ROUNDING * (dot(&points.shift, &points.shift) + dot(&points.origin, &points.origin))
    {
        return Ok(None);
    }

    let (eigen, spectrum, diagnostics) = if is_whole {
        let covariance = points.apply(&Matrix::from_fn(p, p, |a, b| f64::from(a == b)), 1)?;
        dense_axes(problem, &covariance, &|directions| points.project(directions), cx)?
    } else {
        let found = search.run(&mut points, cx)?;
        let mut eigen = found.leading;
        let axes = settle_axes(problem, &mut eigen, &|directions| points.project(directions), cx)?;
        let residual = Some(largest_magnitude(&found.residuals[..axes]) / eigen.values[0]);
        let diagnostics = Diagnostics {
            residual,
            ..Diagnostics::new(Solver::Iterative, &eigen.values, axes, 0.0)
        };
        let spectrum = eigen.values.iter().take(wanted).map(|value| value.max(0.0)).collect();
        (eigen, spectrum, diagnostics)
    };
    let coordinates = points.project(&eigen.vectors)?;
    let affine = Affine::along(eigen.vectors, Centre::new(points.shift, points.origin));
    let placement =
        Placement::ByFeatures(affine, Masses::new(problem.weights, problem.origin, to_origin));
    Ok(Some(Fit { coordinates, spectrum, inertia, placement, diagnostics }))
}

/// Checks the budgets of a search, or else of the whole spectrum. Returns the context with the threads that fit.
fn admit(
    table: &SparseMatrix,
    axes: usize,
    search: Option<&Search>,
    cx: &Context,
) -> Result<Context> {
    let [n, p] = [table.shape().0 as f64, table.shape().1 as f64];
    let cells = table.values().len() as f64;
    let (vectors, work) = match search {
        Some(search) => {
            let basis = search.capacity.max(search.least_capacity()) as f64;
            (1.5 * basis + 6.0 * search.widest_block() as f64, USUAL_PASSES * search.pass_work)
        }
        None => ((EIGEN_COPIES + 1.0) * p, 4.0 * cells * p + EIGEN_WORK * p.powi(3)),
    };
    // Centring the full features may make a second table, of twice the cells.
    let cx = &cx.beside(table);
    let shared = 2.0 * table.size() + p * vectors + n * (axes as f64 + 3.0);
    let of_thread = GROUP as f64 * p;
    let what = format_args!("finding {axes} axes of {n} objects with {p} features");
    reserve(cx, shared + of_thread, what, WAY_OUT)?;
    afford(cx, work, what, WAY_OUT)?;
    Ok(sharing(cx, shared, of_thread))
}

/// The points, as `X` and `c`.
struct Points<'a> {
    table: SparseMatrix,
    /// What has been taken from each feature of the table.
    shift: Vec<f64>,
    origin: Vec<f64>,
    weights: &'a [f64],
    task: Task<'a>,
}

impl<'a> Points<'a> {
    fn new(mut table: SparseMatrix, problem: &Problem<'a>, task: Task<'a>) -> Result<Self> {
        let Problem { weights, origin, .. } = *problem;
        let filled = column_sums(&table, weights, |_| 1.0);
        let mut shift = column_sums(&table, weights, |x| x);
        for (mean, filled) in shift.iter_mut().zip(filled) {
            *mean = if filled > 0.5 { *mean } else { 0.0 };
        }
        if shift.iter().any(|mean| *mean != 0.0) {
            table = less_shift(&table, &shift)?;
        }
        Ok(Self { origin: column_sums(&table, origin, |x| x), table, shift, weights, task })
    }

    /// Each point's squared distance to the origin.
    fn squared_lengths(&self) -> Vec<f64> {
        let of_zeros = dot(&self.origin, &self.origin);
        let of_point = |i: usize| {
            self.table.cells(i).map(|(k, x)| x * (x - 2.0 * self.origin[k as usize])).sum::<f64>()
        };
        (0..self.weights.len()).map(|i| of_zeros + of_point(i)).collect()
    }

    /// Each centred point's scalar products with the rows of `directions`.
    fn project(&self, directions: &Matrix) -> Result<Matrix> {
        let of_zeros =
            Vec::from_iter(directions.iter_rows().map(|direction| -dot(direction, &self.origin)));
        let by_feature = directions.transposed();
        let mut products = Matrix::zeros(self.weights.len(), directions.rows())?;
        change_rows(&mut products, self.task.context(), |i, products| {
            products.copy_from_slice(&of_zeros);
            self.table
                .cells(i)
                .for_each(|(k, x)| add_scaled(products, x, by_feature.row(k as usize)));
        })?;
        Ok(products)
    }

    /// `Cv` for a group of vectors, which are given and returned feature by feature.
    fn covariance_times(&self, vectors: &[[f64; GROUP]]) -> Result<Vec<[f64; GROUP]>> {
        let cx = self.task.context();
        let n = self.weights.len();
        let mut of_zeros = [0.0; GROUP];
        vectors
            .iter()
            .zip(&self.origin)
            .for_each(|(entries, c)| add_scaled(&mut of_zeros, -c, entries));
        let shares = (self.table.values().len() / FEWEST_CELLS).clamp(1, cx.threads());
        let parts = parallel::map(cx, blocks(n, n.div_ceil(shares)), |rows| {
            let mut images = vec![[0.0; GROUP]; vectors.len()];
            let mut total = [0.0; GROUP];
            for i in rows {
                let mut products = of_zeros;
                self.table
                    .cells(i)
                    .for_each(|(k, x)| add_scaled(&mut products, x, &vectors[k as usize]));
                let weighted = products.map(|product| self.weights[i] * product);
                self.table
                    .cells(i)
                    .for_each(|(k, x)| add_scaled(&mut images[k as usize], x, &weighted));
                add_scaled(&mut total, 1.0, &weighted);
            }
            images
                .iter_mut()
                .zip(&self.origin)
                .for_each(|(image, c)| add_scaled(image, -c, &total));
            Ok(images)
        })?;
        let add = |mut sum: Vec<[f64; GROUP]>, part: Vec<[f64; GROUP]>| {
            add_scaled(sum.as_flattened_mut(), 1.0, part.as_flattened());
            sum
        };
        Ok(parts.into_iter().reduce(add).unwrap_or_default())
    }
}

impl Operator for Points<'_> {
    fn dimension(&self) -> usize {
        self.origin.len()
    }

    fn apply(&mut self, block: &Matrix, passes_left: usize) -> Result<Matrix> {
        let (count, p) = block.shape();
        self.task.expect_more((passes_left * count) as u64);
        let mut images = Matrix::zeros(count, p)?;
        for group in blocks(count, GROUP) {
            // A short group repeats its last vector.
            let of_feature =
                |k: usize| std::array::from_fn(|v| block[((group.start + v).min(count - 1), k)]);
            let found = self.covariance_times(&Vec::from_iter((0..p).map(of_feature)))?;
            for (v, row) in group.clone().enumerate() {
                images
                    .row_mut(row)
                    .iter_mut()
                    .zip(&found)
                    .for_each(|(entry, of_group)| *entry = of_group[v]);
            }
            self.task.advance(group.len() as u64)?;
        }
        Ok(images)
    }
}

/// The sum over each feature's filled cells of `term`, times the mass of the cell's row.
fn column_sums(table: &SparseMatrix, masses: &[f64], term: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; table.shape().1];
    for (i, mass) in masses.iter().enumerate() {
        table.cells(i).for_each(|(k, x)| sums[k as usize] += mass * term(x));
    }
    sums
}

/// The table with the shift taken from each row.
fn less_shift(table: &SparseMatrix, shift: &[f64]) -> Result<SparseMatrix> {
    let shifted = Vec::from_iter(
        (0..).zip(shift).filter(|(_, mean)| **mean != 0.0).map(|(k, mean)| (k, -mean)),
    );
    let mut result = SparseMatrix::without_rows(shift.len())?;
    let mut cells = Vec::new();
    for i in 0..table.shape().0 {
        cells.clear();
        cells.extend(table.cells(i).chain(shifted.iter().copied()));
        cells.sort_by_key(|(k, _)| *k);
        let of_feature = cells.chunk_by(|a, b| a.0 == b.0);
        result
            .push_row(of_feature.map(|parts| (parts[0].0, parts.iter().map(|(_, x)| x).sum())))?;
    }
    Ok(result)
}
