//! The distances between whole units.

use sch_base::Matrix;

use crate::cells::{count, is_constant_in, members};
use crate::design::GroupMeans;
use crate::sampling::Sampling;

/// U-centring leaves nothing of fewer units.
pub(super) const FEWEST: usize = 4;
/// Mean distances that differ by less than this share are equal but for rounding.
const TIE: f64 = 1e-9;

/// The mean squared distance between the samples of each two units. It does not depend on how many samples they
/// have, so units of any sizes can trade places. Nothing if samples of different units are on average no farther
/// apart than those of one.
///
/// Strata that cut across the units, such as batches, cannot hold the shuffles, so their means are taken out.
pub(super) fn between(squared: &Matrix, sampling: &Sampling) -> Option<Matrix> {
    let units = sampling.units()?;
    let cuts_across =
        |strata: &&[usize]| !is_constant_in(units, strata) && !is_constant_in(strata, units);
    match sampling.strata().filter(cuts_across) {
        Some(strata) => mean_distances(&less_means(squared, strata), units),
        None => mean_distances(squared, units),
    }
}

/// The squared distances once each stratum's centroid has been moved to the origin.
fn less_means(squared: &Matrix, strata: &[usize]) -> Matrix {
    let n = strata.len();
    // Centring leaves −2 times the scalar products.
    let mut centred = squared.clone();
    GroupMeans { groups: &members(strata), roots: &vec![1.0; n] }.centre_both_sides(&mut centred);
    let halves = Vec::from_iter((0..n).map(|i| 0.5 * centred[(i, i)]));
    for (i, of_row) in halves.iter().enumerate() {
        for (entry, of_column) in centred.row_mut(i).iter_mut().zip(&halves) {
            *entry = (*entry - of_row - of_column).max(0.0);
        }
    }
    centred
}

fn mean_distances(squared: &Matrix, units: &[usize]) -> Option<Matrix> {
    let sizes = Vec::from_iter(members(units).iter().map(|objects| objects.len() as f64));
    let mut means = Matrix::from_fn(count(units), count(units), |_, _| 0.0);
    for (row, &unit) in squared.iter_rows().zip(units) {
        let sums = means.row_mut(unit);
        for (entry, &column_unit) in row.iter().zip(units) {
            sums[column_unit] += entry;
        }
    }
    let mut sum_within = 0.0;
    let mut sum_between = 0.0;
    for (unit, size) in sizes.iter().enumerate() {
        let row = means.row_mut(unit);
        sum_within += std::mem::take(&mut row[unit]);
        sum_between += row.iter().sum::<f64>();
        for (sum, column_size) in row.iter_mut().zip(&sizes) {
            *sum /= size * column_size;
        }
    }
    let n = units.len() as f64;
    let pairs_within = sizes.iter().map(|size| size * (size - 1.0)).sum::<f64>();
    let pairs_between = n * (n - 1.0) - pairs_within;
    let units_differ = sum_between * pairs_within > (1.0 + TIE) * sum_within * pairs_between;
    (pairs_within == 0.0 || units_differ).then_some(means)
}
