//! Sharing the rows of a tall table among the threads, and their means.

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::{Context, Matrix, Result};

/// The objects that go through a product at a time.
pub(super) const STRIP: usize = 384;

/// The consecutive objects that each thread sums over.
pub(super) fn share_of_a_thread(objects: usize, cx: &Context) -> usize {
    objects.div_ceil(cx.threads()).max(STRIP)
}

/// The means of the first `width` columns. They are counted from the heaviest row, so that a constant column has
/// exactly that mean.
pub(super) fn weighted_means(
    rows: &Matrix,
    width: usize,
    shares: &[f64],
    cx: &Context,
) -> Result<Vec<f64>> {
    let n = shares.len();
    let heaviest = (0..n).max_by(|&i, &j| shares[i].total_cmp(&shares[j])).unwrap_or(0);
    let anchor = &rows.row(heaviest)[..width];
    let cx = &sharing(cx, 0.0, width as f64);
    let parts = parallel::map(cx, blocks(n, share_of_a_thread(n, cx)), |objects| {
        let mut sums = vec![0.0; width];
        for i in objects {
            for ((sum, value), start) in sums.iter_mut().zip(rows.row(i)).zip(anchor) {
                *sum += shares[i] * (value - start);
            }
        }
        Ok(sums)
    })?;
    Ok((0..width).map(|k| anchor[k] + parts.iter().map(|sums| sums[k]).sum::<f64>()).collect())
}
