//! Huygens' identities: distances to and between barycentres, without coordinates.
//!
//! `D` holds the squared distances, and `a` and `b` are masses that sum to 1. Each identity takes one
//! product of `D` with a vector.
//!
//! None of them stores the matrix. Distances that are not Euclidean can make any of the results
//! negative, and the sign is kept.

use sch_base::resources::budget::afford;
use sch_base::resources::task::Task;
use sch_base::tiles::lower_half::LowerHalf;
use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Pairwise, Result};

use crate::distribution::Distribution;

/// The operations for an entry of the product, beyond computing that entry.
const PRODUCT_WORK: f64 = 8.0;

/// `Δ_a = ½ a′Da`: the mean squared distance to the barycentre of `masses`.
///
/// # Errors
/// If there is not one mass for each object, or the source fails.
pub fn dispersion(source: &dyn Pairwise, masses: &Distribution, cx: &Context) -> Result<f64> {
    let masses = masses.over(source.objects())?;
    Ok(0.5 * dot(masses, &multiply(source, masses, cx)?))
}

/// `D_ia = (Da)_i − Δ_a`: each object's squared distance to the barycentre of `masses`.
/// It can be negative if the distances are not Euclidean.
///
/// ```
/// use sch_core::{Context, Distribution, Matrix, SquaredDistances, to_barycentre};
///
/// let cx = Context::new();
/// let d = SquaredDistances::from_distances(Matrix::from_rows(&[[0.0, 4.0], [4.0, 0.0]])?, &cx)?;
/// assert_eq!(to_barycentre(&d, &Distribution::new(vec![3.0, 1.0])?, &cx)?, [1.0, 9.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
///
/// # Errors
/// If there is not one mass for each object, or the source fails.
pub fn to_barycentre(
    source: &dyn Pairwise,
    masses: &Distribution,
    cx: &Context,
) -> Result<Vec<f64>> {
    let masses = masses.over(source.objects())?;
    let means = multiply(source, masses, cx)?;
    let dispersion = 0.5 * dot(masses, &means);
    Ok(means.into_iter().map(|mean| mean - dispersion).collect())
}

/// `D_ab = −½ (a − b)′D(a − b)`: the squared distance between two barycentres.
/// It can be negative if the distances are not Euclidean.
///
/// # Errors
/// If there is not one mass for each object, or the source fails.
pub fn between_barycentres(
    source: &dyn Pairwise,
    one: &Distribution,
    other: &Distribution,
    cx: &Context,
) -> Result<f64> {
    let a = one.over(source.objects())?;
    let b = other.over(source.objects())?;
    let difference: Vec<f64> = a.iter().zip(b).map(|(a, b)| a - b).collect();
    Ok(-0.5 * dot(&difference, &multiply(source, &difference, cx)?))
}

/// `D·vector`.
fn multiply(source: &dyn Pairwise, vector: &[f64], cx: &Context) -> Result<Vec<f64>> {
    let n = vector.len();
    let entries = LowerHalf::entries(vector.len());
    let work = entries as f64 * (source.work_per_entry() + PRODUCT_WORK);
    afford(cx, work, format_args!("comparing {n} objects"), "take a sample")?;
    let task = Task::start(cx, "distances", entries as u64)?;
    let mut half = LowerHalf::new(source, 0.0, cx)?;
    Ok(half.multiply(&Matrix::from_rows(&[vector])?, &task)?.into_vec())
}
