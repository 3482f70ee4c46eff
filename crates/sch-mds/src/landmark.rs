//! Landmark MDS: map a sample, place every object on many of its axes, and then find the weighted
//! principal axes of all the objects within those.

use sch_base::random::Random;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::{TILE_COLUMNS, TILE_ROWS, fill};
use sch_base::vectors::{add_scaled, dot, mean_row, scale, squared_distance};
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile, invalid_parameter};
use sch_core::Distribution;
use sch_core::internal::linalg::{View, add_product, product, symmetric_eigen};

use crate::diagnostics::Diagnostics;
use crate::exact;
use crate::problem::{Fit, Problem};
use crate::projection::Projection;
use crate::solver::Solver;

/// Landmark axes beyond those asked for. The sample orders its axes only roughly.
const SPARE_AXES: usize = 24;

pub(crate) fn fit(problem: &Problem<'_>, count: usize, cx: &Context) -> Result<Fit> {
    let (n, wanted) = (problem.objects(), problem.axes.unwrap_or(1));
    if count <= wanted {
        return Err(invalid_parameter!(
            "landmark:{count} is too few for {wanted} axes; use at least {}, and better hundreds",
            wanted + 1
        ));
    }
    let (landmarks, masses) = sample(problem, count)?;
    let count = landmarks.len();
    let inner_axes = problem.axes.map(|axes| (axes.max(problem.scree) + SPARE_AXES).min(count));
    let (what, width) =
        (format!("placing {n} objects by {count} landmarks"), inner_axes.unwrap_or(count));
    let held = n as f64 * (width + problem.axes.unwrap_or(count) + 2) as f64;
    reserve(cx, held, &what, "ask for fewer axes")?;
    let work = n as f64 * count as f64 * (problem.source.work_per_entry() + width as f64);
    afford(cx, work, &what, "use fewer landmarks")?;

    let source = Among { source: problem.source, objects: &landmarks };
    let (weights, origin) = (masses.as_slice(), masses.as_slice());
    let among =
        Problem { source: &source, weights, origin, axes: inner_axes, scree: 0, ..*problem };
    let inner = exact::fit(&among, Solver::Auto, cx)?;
    let cx = &sharing(cx, held, (TILE_COLUMNS * (2 * TILE_ROWS + width)) as f64);
    let (mut placed, to_centre) = place_all(problem.source, &landmarks, weights, &inner, cx)?;

    // What lies outside the landmarks' axes is known only as a length, and counts in the inertia.
    let centre = mean_row(&placed, |i| problem.origin[i]);
    let mut inertia = 0.0;
    for (i, (weight, to_centre)) in problem.weights.iter().zip(to_centre).enumerate() {
        let x = placed.row_mut(i);
        inertia += weight * (to_centre - dot(x, x) + squared_distance(x, &centre));
        add_scaled(x, -1.0, &centre);
    }
    let eigen = symmetric_eigen(second_moments(&placed, problem.weights)?, Some(cx))?;
    let axes = problem.axes_among(&eigen.values);
    let turn = View::of(&eigen.vectors).rows(0..axes);

    let mut offsets = inner.projection.offsets;
    add_scaled(&mut offsets, -1.0, &centre);
    let projection = Projection {
        loadings: product(turn, View::of(&inner.projection.loadings), Some(cx))?,
        offsets: eigen.vectors.iter_rows().take(axes).map(|axis| dot(axis, &offsets)).collect(),
        landmarks: Some(landmarks),
    };
    let diagnostics = Diagnostics {
        negative_eigenvalue: inner.diagnostics.negative_eigenvalue,
        ..Diagnostics::new(Solver::Landmark(count), &eigen.values, axes, 0.0)
    };
    let coordinates = product(View::of(&placed), turn.t(), Some(cx))?;
    let mut spectrum = eigen.values;
    spectrum.truncate(axes.max(problem.scree));
    Ok(Fit { coordinates, spectrum, inertia, projection, diagnostics })
}

/// Priority sampling (Duffield, Lund and Thorup): landmarks in proportion to their weights, with
/// masses that make weighted sums over them unbiased.
fn sample(problem: &Problem<'_>, count: usize) -> Result<(Vec<usize>, Distribution)> {
    let mut random = Random::new(problem.seed);
    let candidates = problem.weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
    let mut ranked: Vec<(f64, usize)> =
        candidates.map(|(i, f)| (f / random.uniform(), i)).collect();
    let mut threshold = 0.0;
    if count < ranked.len() {
        threshold = ranked.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0)).1.0;
    }
    let mut landmarks: Vec<usize> = ranked.iter().take(count).map(|(_, i)| *i).collect();
    landmarks.sort_unstable();
    let masses = landmarks.iter().map(|&i| problem.weights[i].max(threshold)).collect();
    Ok((landmarks, Distribution::new(masses)?))
}

/// Every object's coordinates on the landmarks' map, and its squared distance to that map's origin.
fn place_all(
    source: &dyn Pairwise,
    landmarks: &[usize],
    masses: &[f64],
    inner: &Fit,
    cx: &Context,
) -> Result<(Matrix, Vec<f64>)> {
    let (n, axes) = (source.objects(), inner.coordinates.columns());
    let readers = [inner.projection.loadings.as_slice(), masses].concat();
    let readers = View::new(&readers, axes + 1, landmarks.len());
    let task = Task::start(cx, "placing", n as u64)?;
    let (mut placed, mut to_centre) = (Matrix::zeros(n, axes.max(1))?, vec![0.0; n]);
    let outputs = placed.as_mut_slice().chunks_mut(TILE_COLUMNS * axes.max(1));
    let jobs = blocks(n, TILE_COLUMNS).zip(outputs).zip(to_centre.chunks_mut(TILE_COLUMNS));
    parallel::for_each(cx, jobs, |((objects, placed), to_centre)| {
        // By symmetry the landmarks can be the rows, which leaves whole ranges as the columns.
        let mut sums = Matrix::zeros(axes + 1, objects.len())?;
        let mut scratch = vec![0.0; 2 * TILE_ROWS * objects.len()];
        for some in blocks(landmarks.len(), 2 * TILE_ROWS) {
            let values = &mut scratch[..some.len() * objects.len()];
            fill(source, &mut Tile::new(&landmarks[some.clone()], objects.clone(), values)?, cx)?;
            let tile = View::new(values, some.len(), objects.len());
            add_product(&mut sums, 1.0, readers.columns(some), tile, None)?;
        }
        for (i, to_centre) in to_centre.iter_mut().enumerate() {
            *to_centre = sums[(axes, i)] - inner.inertia;
            for (axis, offset) in inner.projection.offsets.iter().enumerate() {
                placed[i * axes + axis] = sums[(axis, i)] + offset;
            }
        }
        task.advance(objects.len() as u64)
    })?;
    Ok((if axes == 0 { Matrix::zeros(n, 0)? } else { placed }, to_centre))
}

/// `Σ f_i x_i x_i′`.
fn second_moments(points: &Matrix, weights: &[f64]) -> Result<Matrix> {
    let mut moments = Matrix::zeros(points.columns(), points.columns())?;
    for rows in blocks(points.rows(), 1024) {
        let mut slab = Matrix::from_rows(&rows.clone().map(|i| points.row(i)).collect::<Vec<_>>())?;
        rows.clone().for_each(|i| scale(slab.row_mut(i - rows.start), weights[i]));
        add_product(&mut moments, 1.0, View::of(&slab).t(), View::of(points).rows(rows), None)?;
    }
    Ok(moments)
}

/// A source restricted to some of its objects.
struct Among<'a> {
    source: &'a dyn Pairwise,
    objects: &'a [usize],
}

impl Cross for Among<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.objects.len(), self.objects.len())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let rows: Vec<usize> = tile.rows().iter().map(|&i| self.objects[i]).collect();
        let columns = tile.columns();
        let mut values = vec![0.0; rows.len() * columns.len()];
        let mut renamed = Tile::new(&rows, columns, &mut values)?;
        SomeColumns { source: self.source, columns: self.objects }.fill(&mut renamed, cx)?;
        tile.rows_mut()
            .zip(renamed.rows_mut())
            .for_each(|((_, to), (_, from))| to.copy_from_slice(from));
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry()
    }
}

impl Pairwise for Among<'_> {
    fn guarantee(&self) -> Guarantee {
        self.source.guarantee()
    }
}
