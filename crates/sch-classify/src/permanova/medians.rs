//! Each object's distance to the spatial median of its group, from the distances alone.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::parallel;
use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{EIGEN_COPIES, EIGEN_WORK, symmetric_eigen};
use sch_core::internal::{ZERO_EIGENVALUE, centre};

use crate::design::members;

const MOST_STEPS: usize = 5000;

/// Where the distances are not Euclidean, the real and the imaginary axes each have a median, and the
/// squared distances to the two are subtracted (Anderson 2006). [`admit_spectrum`] must then have passed.
pub(super) fn radii(
    squared: &Matrix,
    is_euclidean: bool,
    groups: &[usize],
    cx: &Context,
) -> Result<Vec<f64>> {
    let imaginary = if is_euclidean { None } else { imaginary_products(squared, cx)? };
    let (members, mut radii) = (members(groups), vec![0.0; groups.len()]);
    let size: usize = members.iter().map(|own| own.len().pow(2)).sum();
    reserve(cx, size as f64, "the medians of the groups", "use their centroids")?;
    let found = parallel::map(cx, &members, |own| {
        let apart = |i: usize, j: usize| {
            imaginary.as_ref().map_or(0.0, |b| b[(i, i)] + b[(j, j)] - 2.0 * b[(i, j)])
        };
        let among = |at: &dyn Fn(usize, usize) -> f64| {
            Matrix::from_fn(own.len(), own.len(), |a, b| at(own[a], own[b]))
        };
        let real = to_median(&among(&|i, j| squared[(i, j)] + apart(i, j)), cx)?;
        Ok((real, to_median(&among(&apart), cx)?))
    })?;
    for (own, (real, imaginary)) in members.iter().zip(found) {
        own.iter()
            .enumerate()
            .for_each(|(k, &i)| radii[i] = (real[k] - imaginary[k]).max(0.0).sqrt());
    }
    Ok(radii)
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
    (eigen.values[0] > ZERO_EIGENVALUE * eigen.norm()).then(|| eigen.positive_part(cx)).transpose()
}

/// The squared distances to the median, by Weiszfeld's iteration: the next centre is the barycentre under
/// weights of 1 over the distances, and Huygens' identity gives the distances to that.
fn to_median(squared: &Matrix, cx: &Context) -> Result<Vec<f64>> {
    let to_barycentre = |weights: &[f64]| {
        let total: f64 = weights.iter().sum();
        let means = Vec::from_iter(squared.iter_rows().map(|row| dot(row, weights) / total));
        let dispersion = 0.5 * dot(&means, weights) / total;
        Vec::from_iter(means.iter().map(|mean| (mean - dispersion).max(0.0)))
    };
    let mut found = to_barycentre(&vec![1.0; squared.rows()]);
    let size = found.iter().map(|own| own.sqrt()).sum::<f64>() / found.len() as f64;
    for _ in (0..MOST_STEPS).take_while(|_| size > 0.0) {
        let next = to_barycentre(&Vec::from_iter(
            found.iter().map(|own| size / own.sqrt().max(1e-12 * size)),
        ));
        let moved = next
            .iter()
            .zip(&found)
            .map(|(new, old)| (new.sqrt() - old.sqrt()).abs())
            .fold(0.0, f64::max);
        found = next;
        if moved <= 1e-11 * size {
            break;
        }
        cx.checkpoint()?;
    }
    Ok(found)
}
