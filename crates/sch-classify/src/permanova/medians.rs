//! Each object's distance to the spatial median of its group, from the distances alone.
//!
//! The median has the least sum of plain distances to the members. Weiszfeld's iteration finds it: the next centre is
//! the barycentre under weights of 1 over the distances to the last, and Huygens' identity gives the distances to that.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::parallel;
use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{EIGEN_COPIES, EIGEN_WORK, symmetric_eigen};
use sch_core::internal::{ZERO_EIGENVALUE, centre};

use crate::cells::members;

/// The iteration is slow where the median is one of the objects, and then stops here.
const MOST_STEPS: usize = 5000;
/// It has converged when no distance changes by more than this share of the mean distance.
const TOLERANCE: f64 = 1e-11;
/// A distance counts as no less than this share of the mean, which keeps the weights finite.
const LEAST_DISTANCE: f64 = 1e-12;

/// Where the distances are not Euclidean, the real and the imaginary axes each have a median, and the
/// squared distances to the two are subtracted (Anderson 2006). [`admit_spectrum`] must then have passed.
pub(super) fn radii(
    squared: &Matrix,
    is_euclidean: bool,
    groups: &[usize],
    cx: &Context,
) -> Result<Vec<f64>> {
    let imaginary = if is_euclidean { None } else { imaginary_products(squared, cx)? };
    let members = members(groups);
    let size: usize = members.iter().map(|objects| objects.len().pow(2)).sum();
    reserve(cx, size as f64, "the medians of the groups", "use their centroids")?;
    let of_groups = parallel::map(cx, &members, |objects| {
        radii_of_group(squared, imaginary.as_ref(), objects, cx)
    })?;
    let mut radii = vec![0.0; groups.len()];
    for (objects, of_group) in members.iter().zip(of_groups) {
        for (&object, radius) in objects.iter().zip(of_group) {
            radii[object] = radius;
        }
    }
    Ok(radii)
}

/// `imaginary` holds the scalar products on the axes of the negative eigenvalues.
fn radii_of_group(
    squared: &Matrix,
    imaginary: Option<&Matrix>,
    objects: &[usize],
    cx: &Context,
) -> Result<Vec<f64>> {
    let size = objects.len();
    let on_imaginary_axes = |a: usize, b: usize| {
        let [i, j] = [objects[a], objects[b]];
        imaginary
            .map_or(0.0, |products| products[(i, i)] + products[(j, j)] - 2.0 * products[(i, j)])
    };
    let on_real_axes =
        |a: usize, b: usize| squared[(objects[a], objects[b])] + on_imaginary_axes(a, b);
    let to_real = to_median(&Matrix::from_fn(size, size, on_real_axes), cx)?;
    let to_imaginary = to_median(&Matrix::from_fn(size, size, on_imaginary_axes), cx)?;
    let pairs = to_real.iter().zip(to_imaginary);
    Ok(pairs.map(|(real, imaginary)| (real - imaginary).max(0.0).sqrt()).collect())
}

/// Checks the budgets for the spectrum that distances need if they may not be Euclidean.
pub(super) fn admit_spectrum(objects: usize, cx: &Context) -> Result<()> {
    let n = objects as f64;
    let what = "finding medians of distances that may not be Euclidean";
    reserve(cx, EIGEN_COPIES * n * n, what, "use centroids")?;
    afford(cx, EIGEN_WORK * n.powi(3), what, "use centroids")
}

/// The scalar products on the axes of the negative eigenvalues, if there are any.
fn imaginary_products(squared: &Matrix, cx: &Context) -> Result<Option<Matrix>> {
    let n = squared.rows() as f64;
    let mut negated = squared.clone();
    centre(&mut negated, &vec![1.0 / n; squared.rows()], 0.5);
    let eigen = symmetric_eigen(negated, Some(cx))?;
    if eigen.values[0] > ZERO_EIGENVALUE * eigen.norm() {
        return Ok(Some(eigen.positive_part(cx)?));
    }
    Ok(None)
}

/// The squared distances of some objects to their median.
fn to_median(squared: &Matrix, cx: &Context) -> Result<Vec<f64>> {
    let mut to_centre = to_barycentre(squared, &vec![1.0; squared.rows()]);
    let mean_distance =
        to_centre.iter().map(|squared| squared.sqrt()).sum::<f64>() / to_centre.len() as f64;
    if mean_distance == 0.0 {
        return Ok(to_centre);
    }
    let weight = |squared: &f64| mean_distance / squared.sqrt().max(LEAST_DISTANCE * mean_distance);
    for _ in 0..MOST_STEPS {
        let next = to_barycentre(squared, &Vec::from_iter(to_centre.iter().map(weight)));
        let changes = next.iter().zip(&to_centre).map(|(new, old)| (new.sqrt() - old.sqrt()).abs());
        let largest_change = changes.fold(0.0, f64::max);
        to_centre = next;
        if largest_change <= TOLERANCE * mean_distance {
            break;
        }
        cx.checkpoint()?;
    }
    Ok(to_centre)
}

/// The squared distances to the barycentre under these weights.
fn to_barycentre(squared: &Matrix, weights: &[f64]) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    let means = Vec::from_iter(squared.iter_rows().map(|row| dot(row, weights) / total));
    let dispersion = 0.5 * dot(&means, weights) / total;
    means.iter().map(|mean| (mean - dispersion).max(0.0)).collect()
}
