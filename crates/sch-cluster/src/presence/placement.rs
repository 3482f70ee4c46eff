//! Coordinates for a sample of the objects, whatever their distances.

use sch_base::random::Random;
use sch_base::resources::budget::{holding, reserve};
use sch_base::{Context, Guarantee, Matrix, Pairwise, Result, SquaredDistances};
use sch_core::{PointSpace, VectorMeasure};
use sch_mds::Mds;

use super::MOST_PARTS;
use crate::sample::{points_among, size_within_memory, squared_among};
use crate::ties::TIE;

/// A cluster of half a percent of the objects still has about ten in a sample of this size.
const MOST_TESTED: usize = 2000;
/// The centres of the parts span fewer axes than this. Further ones mostly hold noise.
const AXES: usize = MOST_PARTS;
/// Every coordinate is shaken by this share of the sample's spread, which breaks ties before rounding can.
const LEAST_SHAKE: f64 = 1e-8;
/// The objects lie on a lattice if this share of them have a neighbour at the very least distance.
const LATTICE_SHARE: f64 = 0.25;

/// The leading principal coordinates of a random sample, with a row for each axis. Axes of negative
/// eigenvalues are left out.
///
/// Counts and scores lie on a lattice, whose empty cells are no valleys. They are spread over one step of it.
pub(super) fn principal_axes(
    source: &dyn Pairwise,
    random: &mut Random,
    cx: &Context,
) -> Result<Matrix> {
    let objects = random.sample(source.objects(), size_within_memory(MOST_TESTED, cx));
    let m = objects.len();
    let cells = (m * m) as f64;
    reserve(cx, cells, format_args!("testing for clusters among {m} of the objects"), "")?;
    let squared = squared_among(source, &objects, cx)?;
    let step = lattice_step(&squared);

    let mds = Mds::new(AXES).tolerance(1e-6);
    let map = match points_among(source, &objects) {
        Some(points) => {
            drop(squared);
            mds.fit(&PointSpace::new(points, &VectorMeasure::Euclidean, cx)?, cx)?
        }
        None => {
            let stored = SquaredDistances::trusted(squared, Guarantee::Unknown);
            mds.fit(&stored, &holding(cx, cells))?
        }
    };
    let spread = map.inertia().sqrt();
    let shake = LEAST_SHAKE + step.map_or(0.0, |step| step / spread);
    let coordinates = map.coordinates();
    Ok(Matrix::from_fn(coordinates.columns(), m, |axis, i| {
        coordinates[(i, axis)] / spread + shake * (random.uniform() - 0.5)
    }))
}

/// The least distance above 0, if the objects lie on a lattice of that step. A few objects with their copies
/// are no lattice, but clusters.
fn lattice_step(squared: &Matrix) -> Option<f64> {
    let is_first_copy = |(i, row): &(usize, &[f64])| !row[..*i].contains(&0.0);
    let distinct = squared.iter_rows().enumerate().filter(is_first_copy).count();
    if distinct <= MOST_PARTS {
        return None;
    }
    let least_above_zero = |row: &[f64]| {
        row.iter().copied().filter(|entry| *entry > 0.0).fold(f64::INFINITY, f64::min)
    };
    let nearest = Vec::from_iter(squared.iter_rows().map(least_above_zero));
    let least = least_above_zero(&nearest);
    let at_least = nearest.iter().filter(|entry| **entry <= least * (1.0 + TIE)).count();
    (at_least as f64 >= LATTICE_SHARE * nearest.len() as f64).then(|| least.sqrt())
}
