//! Coordinates for a sample of the objects, whatever their distances: classical MDS, with a little jitter.

use sch_base::buffers::Buffers;
use sch_base::random::Random;
use sch_base::resources::budget::reserve;
use sch_base::{Context, Guarantee, Matrix, Pairwise, Result, SquaredDistances};
use sch_core::{PointSpace, VectorMeasure};
use sch_mds::Mds;

use super::origin::Origin;
use super::partition::MOST_PARTS;
use super::spreading::spread;
use crate::sample::{points_among, size_within_memory, squared_among};
use crate::ties::TIE;

/// A cluster of half a percent of the objects still has about ten in a sample of this size.
const MOST_TESTED: usize = 2000;
/// The centres of the parts span fewer axes than this. Further ones mostly hold noise.
const AXES: usize = MOST_PARTS;
/// The test only counts points in bins, so it needs the axes to this accuracy alone.
const AXIS_TOLERANCE: f64 = 1e-6;
/// Every coordinate is jittered by this share of the sample's spread, which breaks ties before rounding can.
const LEAST_JITTER: f64 = 1e-8;
/// A smaller kernel is lost in the rounding of `2 − 2k`.
const LEAST_KERNEL: f64 = 1e-12;
/// The objects lie on a lattice if this share of them have a neighbour at the very least distance.
const LATTICE_SHARE: f64 = 0.25;

/// The objects that are tested, of so many.
pub(super) fn sample(count: usize, random: &mut Random, cx: &Context) -> Vec<usize> {
    random.sample(count, size_within_memory(MOST_TESTED, cx))
}

/// The leading principal coordinates of a random sample, with a row for each axis. Axes of negative
/// eigenvalues are left out.
///
/// Counts and scores lie on a lattice, whose empty cells are no valleys. They are spread over one step of it:
/// that of each feature if the features are known, and else the least distance.
pub(super) fn principal_axes(
    source: &dyn Pairwise,
    origin: Origin<'_>,
    random: &mut Random,
    cx: &Context,
) -> Result<Matrix> {
    let drawn = sample(source.objects(), random, cx);
    let objects = match origin {
        Origin::Table(table) => {
            table.check(source.objects())?;
            table.objects
        }
        _ => &drawn,
    };
    let m = objects.len();
    let cells = (m * m) as f64;
    reserve(cx, cells, format_args!("testing for clusters among {m} of the objects"), "")?;
    let mut squared = squared_among(source, objects, cx)?;
    let is_kernel = matches!(origin, Origin::NormalisedKernel);
    if is_kernel {
        straighten(&mut squared);
    }
    let step = lattice_step(&squared);

    let mds = Mds::new(AXES).tolerance(AXIS_TOLERANCE);
    let map = match points_among(source, objects).filter(|_| !is_kernel) {
        Some(points) => {
            drop(squared);
            mds.fit(&PointSpace::new(points, &VectorMeasure::Euclidean, cx)?, cx)?
        }
        None => {
            let stored = SquaredDistances::trusted(squared, Guarantee::Unknown);
            mds.fit(&stored, &cx.beside(stored.squared()))?
        }
    };
    let mut axes = map.coordinates().transposed();
    let is_spread = match origin {
        Origin::Table(table) => spread(&mut axes, table, random, cx)?,
        _ => false,
    };
    let unit = map.inertia().sqrt();
    let jitter = match step {
        Some(step) if !is_spread => LEAST_JITTER + step / unit,
        _ => LEAST_JITTER,
    };
    Ok(Matrix::from_fn(axes.rows(), m, |axis, i| {
        axes[(axis, i)] / unit + jitter * (random.uniform() - 0.5)
    }))
}

/// Replaces `2 − 2k` by `−2 ln k`, which is the same for near objects. The former levels off, and so bends a
/// gradient into an arc, whose ends look like clusters. For a Gaussian kernel, the latter is straight.
fn straighten(squared: &mut Matrix) {
    for entry in squared.as_mut_slice() {
        let one_less_kernel = (*entry / 2.0).min(1.0 - LEAST_KERNEL);
        *entry = -2.0 * (-one_less_kernel).ln_1p();
    }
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
    let at_least_distance = nearest.iter().filter(|entry| **entry <= least * (1.0 + TIE)).count();
    let is_lattice = at_least_distance as f64 >= LATTICE_SHARE * nearest.len() as f64;
    is_lattice.then(|| least.sqrt())
}
