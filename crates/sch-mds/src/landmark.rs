//! The landmark solver: an approximate map in time linear in `n`, after de Silva and Tenenbaum (2004).
//!
//! 1. Sample the landmarks in proportion to their weights, and map them exactly, on spare axes too.
//! 2. Place every object on that map, from its distances to the landmarks.
//! 3. Turn the map to the weighted principal axes of all the objects, and drop the spare axes.

use sch_base::random::Random;
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::tiles::SomeColumns;
use sch_base::tiles::evaluate::{TILE_COLUMNS, TILE_ROWS, fill};
use sch_base::vectors::dot;
use sch_base::{Context, Cross, Guarantee, Matrix, Pairwise, Result, Tile, invalid_parameter};
use sch_core::Distribution;
use sch_core::internal::linalg::{View, add_product, product, symmetric_eigen};

use crate::covariance::{origin_and_covariance, trace};
use crate::diagnostics::Diagnostics;
use crate::exact;
use crate::problem::{Fit, Problem};
use crate::projection::Projection;
use crate::shares::Shares;
use crate::solver::Solver;

/// Landmark axes beyond those asked for. The sample orders its axes only roughly.
const SPARE_AXES: usize = 24;
/// The landmarks whose distances are in one tile.
const LANDMARKS_PER_TILE: usize = 2 * TILE_ROWS;

pub(crate) fn fit(problem: &Problem<'_>, count: usize, cx: &Context) -> Result<Fit> {
    let wanted = problem.axes.unwrap_or(1);
    if count <= wanted {
        return Err(invalid_parameter!(
            "landmark:{count} is too few for {wanted} axes; use at least {}, and better hundreds",
            wanted + 1
        ));
    }
    let (landmarks, masses) = sample(problem, count)?;
    let count = landmarks.len();
    let sample_axes = problem.axes.map(|axes| (axes.max(problem.scree) + SPARE_AXES).min(count));
    let width = sample_axes.unwrap_or(count);
    let memory = check_budgets(problem, count, width, cx)?;

    let shares = Shares::of(masses.as_slice());
    let sample_problem = Problem {
        source: &Subset { source: problem.source, objects: &landmarks },
        weights: &shares,
        origin: &shares,
        axes: sample_axes,
        scree: 0,
        ..*problem
    };
    let sample_map = exact::by_distances(&sample_problem, Solver::Auto, cx)?;
    let cx = &sharing(cx, memory, (TILE_COLUMNS * (LANDMARKS_PER_TILE + width)) as f64);
    let placed = place_all(problem, &landmarks, masses.as_slice(), &sample_map, cx)?;
    on_principal_axes(problem, placed, sample_map, landmarks, cx)
}

/// Checks that all the objects can be placed on `width` axes by `count` landmarks, and returns the
/// memory that their coordinates take.
fn check_budgets(problem: &Problem<'_>, count: usize, width: usize, cx: &Context) -> Result<f64> {
    let n = problem.objects();
    let what = format!("placing {n} objects by {count} landmarks");
    let memory = n as f64 * (width + problem.axes.unwrap_or(count) + 2) as f64;
    reserve(cx, memory, &what, "ask for fewer axes")?;
    let work = n as f64 * count as f64 * (problem.source.work_per_entry() + width as f64);
    afford(cx, work, &what, "use fewer landmarks")?;
    Ok(memory)
}

/// All the objects, on the map of the landmarks.
struct Placed {
    /// If that map has no axis, there is a column of zeros.
    coordinates: Matrix,
    /// What lies outside its axes is known only as a length. This is its part of the inertia.
    outside: f64,
}

/// Moves the origin to the problem's, and turns the objects and the projection to the principal axes.
fn on_principal_axes(
    problem: &Problem<'_>,
    Placed { coordinates: placed, outside }: Placed,
    sample_map: Fit<Projection>,
    landmarks: Vec<usize>,
    cx: &Context,
) -> Result<Fit> {
    let solver = Solver::Landmark(landmarks.len());
    let (centre, covariance) = origin_and_covariance(problem, &placed, cx)?;
    let inertia = outside + trace(&covariance);
    let mut eigen = symmetric_eigen(covariance, Some(cx))?;
    let axes = problem.axes_among(&eigen.values);
    eigen.keep_vectors(axes)?;

    let Projection { loadings, offsets, .. } = sample_map.placement;
    let offsets =
        Matrix::from_fn(1, placed.columns(), |_, k| offsets.get(k).copied().unwrap_or(0.0));
    let rotation = View::of(&eigen.vectors).columns(0..loadings.rows());
    let placement = Projection {
        loadings: product(rotation, View::of(&loadings), Some(cx))?,
        offsets: centre.project(&offsets, &eigen.vectors, &mut [], cx)?.into_vec(),
        landmarks: Some(landmarks),
    };
    let diagnostics = Diagnostics {
        negative_eigenvalue: sample_map.diagnostics.negative_eigenvalue,
        ..Diagnostics::new(solver, &eigen.values, axes, 0.0)
    };
    let coordinates = centre.project(&placed, &eigen.vectors, &mut [], cx)?;
    let mut spectrum = eigen.values;
    spectrum.truncate(axes.max(problem.scree).min(loadings.rows()));
    Ok(Fit { coordinates, spectrum, inertia, placement, diagnostics }.into())
}

/// Priority sampling (Duffield, Lund and Thorup): landmarks in proportion to their weights, with
/// masses that make weighted sums over them unbiased.
fn sample(problem: &Problem<'_>, count: usize) -> Result<(Vec<usize>, Distribution)> {
    let mut random = Random::new(problem.seed);
    let candidates = problem.weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0);
    let mut priorities: Vec<(f64, usize)> =
        candidates.map(|(i, weight)| (weight / random.uniform(), i)).collect();
    // The highest priority that is left out.
    let mut threshold = 0.0;
    if count < priorities.len() {
        priorities.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
        threshold = priorities[count].0;
    }
    let mut landmarks: Vec<usize> = priorities.iter().take(count).map(|(_, i)| *i).collect();
    landmarks.sort_unstable();
    let masses = landmarks.iter().map(|&i| problem.weights[i].max(threshold)).collect();
    Ok((landmarks, Distribution::new(masses)?))
}

/// Each coordinate is linear in an object's squared distances to the landmarks, and so is their mean.
/// One product gives them all.
fn place_all(
    problem: &Problem<'_>,
    landmarks: &[usize],
    masses: &[f64],
    sample_map: &Fit<Projection>,
    cx: &Context,
) -> Result<Placed> {
    let source = problem.source;
    let n = source.objects();
    let axes = sample_map.coordinates.columns();
    // A row for each axis, and then one for the mean.
    let factors = [sample_map.placement.loadings.as_slice(), masses].concat();
    let factors = View::new(&factors, axes + 1, landmarks.len());
    let task = Task::start(cx, "placing", n as u64)?;
    let width = axes.max(1);
    let mut coordinates = Matrix::zeros(n, width)?;
    let jobs =
        blocks(n, TILE_COLUMNS).zip(coordinates.as_mut_slice().chunks_mut(TILE_COLUMNS * width));
    let outside = parallel::map(cx, jobs, |(objects, coordinates)| {
        // By symmetry the landmarks can be the rows, which leaves whole ranges as the columns.
        let mut sums = Matrix::zeros(axes + 1, objects.len())?;
        let mut scratch = vec![0.0; LANDMARKS_PER_TILE * objects.len()];
        for chunk in blocks(landmarks.len(), LANDMARKS_PER_TILE) {
            let values = &mut scratch[..chunk.len() * objects.len()];
            fill(source, &mut Tile::new(&landmarks[chunk.clone()], objects.clone(), values)?, cx)?;
            let tile = View::new(values, chunk.len(), objects.len());
            add_product(&mut sums, 1.0, factors.columns(chunk), tile, None)?;
        }
        let mut outside = 0.0;
        for (i, position) in coordinates.chunks_mut(width).enumerate() {
            for (axis, offset) in sample_map.placement.offsets.iter().enumerate() {
                position[axis] = sums[(axis, i)] + offset;
            }
            // Huygens' identity.
            let to_origin = sums[(axes, i)] - sample_map.inertia;
            outside += problem.weights[objects.start + i] * (to_origin - dot(position, position));
        }
        task.advance(objects.len() as u64)?;
        Ok(outside)
    })?;
    Ok(Placed { coordinates, outside: outside.iter().sum() })
}

/// A source restricted to some of its objects.
struct Subset<'a> {
    source: &'a dyn Pairwise,
    objects: &'a [usize],
}

impl Cross for Subset<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.objects.len(), self.objects.len())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let rows: Vec<usize> = tile.rows().iter().map(|&i| self.objects[i]).collect();
        let columns = tile.columns();
        let mut values = vec![0.0; rows.len() * columns.len()];
        let mut in_source = Tile::new(&rows, columns, &mut values)?;
        SomeColumns { source: self.source, columns: self.objects }.fill(&mut in_source, cx)?;
        for ((_, to), (_, from)) in tile.rows_mut().zip(in_source.rows_mut()) {
            to.copy_from_slice(from);
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry()
    }
}

impl Pairwise for Subset<'_> {
    fn guarantee(&self) -> Guarantee {
        self.source.guarantee()
    }
}
