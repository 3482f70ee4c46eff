//! Whether ridge is exact, or on how many landmarks it works.

use sch_base::buffers::Footprint;
use sch_base::resources::budget::room;
use sch_base::{Context, Result, invalid_parameter};
use sch_core::internal::linalg::EIGEN_COPIES;
use sch_mds::Solver;

use crate::dataset::Dataset;

/// The share of the free memory for ridge on landmarks. The rest is for the measure, the threads and the
/// results of tuning.
const SHARE_FOR_RIDGE: f64 = 0.6;
/// A chosen number of landmarks is a multiple of this.
const LANDMARK_STEP: usize = 10;

/// The objects for which ridge stays exact, and the landmarks that it takes beyond them.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    objects: usize,
    landmarks: usize,
}

impl Limits {
    /// Ridge takes time n³ for each value of a transformation. Both limits of objects stand for well under a
    /// minute on two cores.
    pub const FOR_ONE_FIT: Self = Self { objects: 6000, landmarks: 2000 };
    pub const FOR_TUNING: Self = Self { objects: 2000, landmarks: 1000 };
}

/// The landmarks that a solver names.
pub(super) fn named_landmarks(solver: Solver) -> Result<Option<usize>> {
    match solver {
        Solver::Auto | Solver::Dense => Ok(None),
        Solver::Landmark(count) => Ok(Some(count)),
        other => {
            Err(invalid_parameter!("ridge has no solver {other}").or("take dense or landmark:M"))
        }
    }
}

/// The numbers that exact ridge and the stored distances take, for so many columns of targets.
pub(super) fn size_of_exact(objects: usize, columns: usize) -> f64 {
    let n = objects as f64;
    n * ((EIGEN_COPIES + 1.0) * n + 400f64.max(5.0 * columns as f64))
}

/// That size, if it fits beside the objects.
pub(super) fn room_for_exact(dataset: &Dataset, columns: usize, cx: &Context) -> Option<f64> {
    /// Enough for a few embedded objects, or for the buffers of a measure.
    const LEAST_FOR_MEASURE: f64 = 262_144.0;
    let size = size_of_exact(dataset.objects.count(), columns);
    (size + dataset.footprint() + LEAST_FOR_MEASURE <= room(cx)).then_some(size)
}

/// Whether exact ridge is within both budgets, beside the stored distances.
pub(super) fn exact_fits(dataset: &Dataset, columns: usize, cx: &Context) -> bool {
    work_of_exact(dataset.objects.count(), columns) <= cx.work()
        && room_for_exact(dataset, columns, cx).is_some()
}

fn work_of_exact(objects: usize, columns: usize) -> f64 {
    let n = objects as f64;
    n * n * (10.0 * n + 100.0 * columns as f64)
}

/// Whether tuning by Cholesky factors is about as quick as on landmarks, and is within the budgets.
pub(super) fn factors_are_quick(objects: usize, columns: usize, cx: &Context) -> bool {
    const MOST_OBJECTS: usize = 2500;
    objects <= MOST_OBJECTS
        && size_of_exact(objects, columns) <= room(cx)
        && work_of_exact(objects, columns) <= cx.work()
}

/// The numbers that ridge takes on landmarks, for so many columns of targets.
pub(super) fn size_on_landmarks(objects: usize, landmarks: usize, columns: usize) -> f64 {
    /// Enough objects for ridge to compare with the landmarks at a time.
    const BLOCK: usize = 2048;
    let per_landmark =
        (objects + objects.min(BLOCK)) as f64 + (EIGEN_COPIES + 2.0) * landmarks as f64;
    landmarks as f64 * per_landmark + objects as f64 * (100 + 5 * columns) as f64
}

/// None if exact ridge is quick enough and within the budgets. Otherwise the most that these allow.
pub(super) fn suited_landmarks(
    dataset: &Dataset,
    columns: usize,
    limits: Limits,
    cx: &Context,
) -> Option<usize> {
    let objects = dataset.objects.count();
    let n = objects as f64;
    let target_work = 100.0 * columns as f64;
    if objects <= limits.objects && exact_fits(dataset, columns, cx) {
        return None;
    }
    let memory = SHARE_FOR_RIDGE * (room(cx) - dataset.footprint());
    let fits = |&count: &usize| {
        let work = n * count as f64 * (6.0 * count as f64 + target_work);
        size_on_landmarks(objects, count, columns) <= memory && work <= cx.work()
    };
    // If not even the fewest fit, ridge says what it needs.
    let mut counts =
        (1..=limits.landmarks / LANDMARK_STEP).rev().map(|steps| LANDMARK_STEP * steps);
    Some(counts.find(fits).unwrap_or(LANDMARK_STEP)).filter(|count| *count < objects)
}
