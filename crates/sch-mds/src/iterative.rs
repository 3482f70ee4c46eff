//! The leading eigenpairs of `K`, which is centred and weighted on the fly.

use sch_base::random::Random;
use sch_base::resources::budget::{afford, reserve, thread_overhead, threads_within};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::evaluate::fill;
use sch_base::tiles::lower_half::LowerHalf;
use sch_base::vectors::{add_scaled, barycentre, dot, largest_magnitude, squared_distance};
use sch_base::{Context, Matrix, Result, Tile};
use sch_core::internal::krylov::{Operator, Search};
use sch_core::internal::linalg::{View, add_product, product};

use crate::diagnostics::Diagnostics;
use crate::orientation::turn_tied_axes;
use crate::problem::{Decomposition, Problem};
use crate::solver::Solver;

const MOST_PASSES: usize = 2000;
/// The passes that the work budget must allow before the search starts.
const USUAL_PASSES: f64 = 10.0;
const WAY_OUT: &str = "approximate with a solver such as landmark:1000";

pub(crate) fn decompose(problem: &Problem<'_>, axes: usize, cx: &Context) -> Result<Decomposition> {
    let (search, room, cx) = plan(problem, axes, cx)?;
    let cx = &cx;
    let distances = match low_rank(problem) {
        Some(points) => Distances::Points(points, barycentre(points, problem.origin)),
        None => Distances::Matrix(LowerHalf::new(problem.source, room, cx)?),
    };
    let mut kernel = Kernel {
        problem,
        roots: problem.root_weights(),
        distances,
        origin_means: None,
        task: Task::start(cx, "axes", 0)?,
    };
    let found = search.run(&mut kernel, cx)?;

    let mut eigen = found.leading;
    let spectrum_ends = [eigen.values.as_slice(), &[found.least]].concat();
    let (n, used) =
        (problem.objects(), problem.axes_among(&spectrum_ends).min(eigen.vectors.rows()));
    turn_tied_axes(&mut eigen, used);
    eigen.vectors = Matrix::from_vec(used, n, eigen.vectors.as_slice()[..used * n].to_vec())?;
    let residual = largest_magnitude(&found.residuals[..used]);
    let diagnostics = Diagnostics {
        residual: Some(if used > 0 { residual / eigen.values[0] } else { 0.0 }),
        stored_share: match &kernel.distances {
            Distances::Matrix(half) => Some(half.stored_share()),
            Distances::Points(..) => None,
        },
        ..Diagnostics::new(Solver::Iterative, &eigen.values, used, found.least)
    };
    eigen.values.truncate(axes.max(problem.scree));
    Ok(Decomposition { eigen, origin_means: kernel.origin_means.unwrap_or_default(), diagnostics })
}

/// The source's own coordinates, if products through them are the cheaper way.
fn low_rank<'a>(problem: &Problem<'a>) -> Option<&'a Matrix> {
    problem.source.coordinates().filter(|points| (1..points.rows()).contains(&points.columns()))
}

/// Sizes the search, and returns the entries of the matrix that there is room for besides, and the
/// context with the threads that there is room for.
fn plan(problem: &Problem<'_>, axes: usize, cx: &Context) -> Result<(Search, f64, Context)> {
    let (n, source) = (problem.objects(), problem.source);
    let entries =
        low_rank(problem).map_or(LowerHalf::entries(n), |points| n * points.columns()) as f64;
    let search = |block: usize, capacity: usize| Search {
        pairs: axes,
        values: problem.scree,
        tolerance: problem.tolerance,
        block,
        capacity,
        pass_work: entries * 2.0 * block as f64,
        passes: MOST_PASSES,
        best_effort: false,
        seed: problem.seed,
    };
    let footprint_in = |search: &Search, cx: &Context| {
        let (basis, block) =
            (search.capacity.max(search.least_capacity()).min(n), search.widest_block());
        // A restart holds half the basis twice.
        let vectors = 1.5 * basis as f64 + 5.0 * block.min(n) as f64 + 4.0;
        // The origin rides along with the first block.
        let products = LowerHalf::workspace(n, block.min(n) + 1, cx) + thread_overhead(cx);
        n as f64 * vectors + products + 8.0 * (basis as f64).powi(2)
    };
    let what = format!("finding {axes} axes of {n} objects");
    // The threads may take half of what one alone leaves. The rest is better spent on the matrix.
    let (least, alone) = (search(4, 0), &cx.clone().with_threads(1));
    let spare = reserve(cx, footprint_in(&least, alone), &what, WAY_OUT)?;
    let each = LowerHalf::share(n, least.widest_block().min(n) + 1);
    let cx = &threads_within(cx, 0.5 * spare + thread_overhead(alone), each);
    let footprint = |search: &Search| footprint_in(search, cx);
    let spare = reserve(cx, footprint(&search(4, 0)), &what, WAY_OUT)?;

    // A pass that computes its distances costs more, so it had better carry more vectors.
    let in_memory = source.stored().is_some() || low_rank(problem).is_some();
    let recomputed = if in_memory { 0.0 } else { (1.0 - spare / entries).max(0.0) };
    let entry_work = recomputed * source.work_per_entry();
    let mut block =
        ((entry_work / 4.0).max(axes as f64 / 8.0) as usize).clamp(4, 64).next_multiple_of(4);
    let mut capacity = 2 * axes.max(problem.scree) + 6 * block + 80;
    let budget = spare + footprint(&search(4, 0));
    while footprint(&search(block, capacity)) > budget {
        if capacity > 8 * block {
            capacity = capacity * 7 / 8;
        } else if block > 4 {
            block -= 4;
        } else {
            capacity = 0;
        }
    }
    let mut search = search(block, capacity);
    search.pass_work += entries * entry_work;
    let once = if in_memory { 0.0 } else { entries * source.work_per_entry() };
    afford(cx, once + USUAL_PASSES * search.pass_work, &what, WAY_OUT)?;
    Ok((search, budget - footprint(&search), cx.clone()))
}

enum Distances<'a> {
    Matrix(LowerHalf<'a>),
    /// Coordinates, and the origin among them.
    Points(&'a Matrix, Vec<f64>),
}

/// `K = −½ √f H(a) D H(a)′ √f`.
struct Kernel<'a> {
    problem: &'a Problem<'a>,
    roots: Vec<f64>,
    distances: Distances<'a>,
    /// `Da`, which rides along with the first product to save a pass.
    origin_means: Option<Vec<f64>>,
    task: Task<'a>,
}

impl Operator for Kernel<'_> {
    fn dimension(&self) -> usize {
        self.roots.len()
    }

    fn apply(&mut self, block: &Matrix, passes_left: usize) -> Result<Matrix> {
        let ((count, n), origin) = (block.shape(), self.problem.origin);
        self.task.expect_more((passes_left as u64).saturating_mul(LowerHalf::entries(n) as u64));
        let mut vectors = block.clone();
        self.weigh(&mut vectors);
        let mut images = match &mut self.distances {
            Distances::Points(points, centre) => {
                self.origin_means.get_or_insert_with(|| means_from_points(points, centre, origin));
                self.task.advance(LowerHalf::entries(n) as u64)?;
                scalar_products_times(points, centre, &vectors, self.task.context())?
            }
            Distances::Matrix(half) => {
                let mut values = vectors.into_vec();
                for vector in values.chunks_mut(n) {
                    add_scaled(vector, -vector.iter().sum::<f64>(), origin);
                }
                if self.origin_means.is_none() {
                    values.extend_from_slice(origin);
                }
                let vectors = Matrix::from_vec(values.len() / n, n, values)?;
                let mut values = half.multiply(&vectors, &self.task)?.into_vec();
                self.origin_means.get_or_insert_with(|| values.split_off(count * n));
                self.centre(Matrix::from_vec(count, n, values)?)
            }
        };
        self.weigh(&mut images);
        Ok(images)
    }

    /// The difference of two rows of `D` is `Dz` for a `z` that sums to 0.
    fn samples(&mut self, count: usize, random: &mut Random) -> Result<Matrix> {
        let n = self.dimension();
        let (mut differences, mut pair) = (Matrix::zeros(count, n)?, vec![0.0; 2 * n]);
        for difference in differences.as_mut_slice().chunks_mut(n) {
            let rows = [random.index(n), random.index(n)];
            fill(
                self.problem.source,
                &mut Tile::new(&rows, 0..n, &mut pair)?,
                self.task.context(),
            )?;
            difference.copy_from_slice(&pair[..n]);
            add_scaled(difference, -1.0, &pair[n..]);
        }
        let mut samples = self.centre(differences);
        self.weigh(&mut samples);
        Ok(samples)
    }
}

impl Kernel<'_> {
    /// `−½ H(a)` times each row.
    fn centre(&self, mut vectors: Matrix) -> Matrix {
        for vector in vectors.as_mut_slice().chunks_mut(self.roots.len()) {
            let mean = dot(vector, self.problem.origin);
            vector.iter_mut().for_each(|entry| *entry = -0.5 * (*entry - mean));
        }
        vectors
    }

    fn weigh(&self, vectors: &mut Matrix) {
        for vector in vectors.as_mut_slice().chunks_mut(self.roots.len()) {
            vector.iter_mut().zip(&self.roots).for_each(|(entry, root)| *entry *= root);
        }
    }
}

/// `(Da)_i = D_ia + Δ_a`.
fn means_from_points(points: &Matrix, centre: &[f64], origin: &[f64]) -> Vec<f64> {
    let to_origin: Vec<f64> = points.iter_rows().map(|x| squared_distance(x, centre)).collect();
    let dispersion = dot(origin, &to_origin);
    to_origin.into_iter().map(|squared| squared + dispersion).collect()
}

/// `vectors·XX′`, where `X` is the points less the centre.
fn scalar_products_times(
    points: &Matrix,
    centre: &[f64],
    vectors: &Matrix,
    cx: &Context,
) -> Result<Matrix> {
    let (n, p) = points.shape();
    let slabs = || blocks(n, (1 << 15) / p + 16);
    let centred = |rows: &std::ops::Range<usize>| {
        let mut slab = points.as_slice()[rows.start * p..rows.end * p].to_vec();
        slab.chunks_mut(p).for_each(|point| add_scaled(point, -1.0, centre));
        Matrix::from_vec(rows.len(), p, slab)
    };
    let mut moments = Matrix::zeros(vectors.rows(), p)?;
    for rows in slabs() {
        let slab = centred(&rows)?;
        add_product(&mut moments, 1.0, View::of(vectors).columns(rows), View::of(&slab), None)?;
    }
    let parts = parallel::map(cx, slabs(), |rows| {
        product(View::of(&moments), View::of(&centred(&rows)?).t(), None)
    })?;
    let mut images = Matrix::zeros(vectors.rows(), n)?;
    for (rows, part) in slabs().zip(parts) {
        (0..part.rows()).for_each(|v| images.row_mut(v)[rows.clone()].copy_from_slice(part.row(v)));
    }
    Ok(images)
}
