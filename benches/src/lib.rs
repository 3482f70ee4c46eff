//! Seeded inputs for the benchmarks.

use sch_core::internal::random::Random;
use sch_core::{Context, Matrix, PointSpace, Result, VectorMeasure};

/// `count` points, each of whose `features` is the absolute value of a standard normal.
///
/// # Errors
/// If the measure is undefined for them.
pub fn points(count: usize, features: usize, measure: &VectorMeasure) -> Result<PointSpace> {
    let mut random = Random::new(0);
    let points = Matrix::from_fn(count, features, |_, _| random.normal().abs());
    PointSpace::new(points, measure, &Context::new())
}

/// Squared distances spread evenly, in logarithm, from 10⁻⁸ to 10⁸.
pub fn squared_distances(count: usize) -> Vec<f64> {
    let mut random = Random::new(0);
    (0..count).map(|_| 10f64.powf(16.0 * random.uniform() - 8.0)).collect()
}
