//! Passes over the rows of a tall table, a strip at a time.

use std::ops::Range;

use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::Isa;
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Matrix, Result};

/// The objects that go through a product at a time.
pub(crate) const STRIP: usize = 384;
/// Fewer values than this are over before another thread would have started.
const VALUES_OF_A_JOB: usize = 1 << 16;
/// The jobs that each thread gets, so that the threads finish at about the same time.
const JOBS_PER_THREAD: usize = 4;

/// The consecutive objects of a job, if each takes about so many values. They are whole strips.
pub(crate) fn job_height(objects: usize, width: usize, cx: &Context) -> usize {
    let even_share = objects.div_ceil(JOBS_PER_THREAD * cx.threads());
    even_share.max(VALUES_OF_A_JOB.div_ceil(width.max(1))).next_multiple_of(STRIP)
}

/// The consecutive objects that each thread sums over, if the sums are too large to keep for each job.
pub(crate) fn share_of_a_thread(objects: usize, width: usize, cx: &Context) -> usize {
    objects.div_ceil(cx.threads()).max(job_height(0, width, cx))
}

/// The strips of some objects.
pub(crate) fn strips(objects: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let first = objects.start;
    blocks(objects.len(), STRIP).map(move |within| first + within.start..first + within.end)
}

/// The means of the first `width` columns. They are counted from the heaviest row, so that a constant column has
/// exactly that mean.
pub(crate) fn weighted_means(
    rows: &Matrix,
    width: usize,
    shares: &[f64],
    cx: &Context,
) -> Result<Vec<f64>> {
    let n = shares.len();
    let largest = largest_magnitude(shares);
    let heaviest = shares.iter().rposition(|share| *share == largest).unwrap_or(0);
    let anchor = &rows.row(heaviest)[..width];
    let cx = &sharing(cx, 0.0, (JOBS_PER_THREAD * width) as f64);
    let parts = parallel::map(cx, blocks(n, job_height(n, width, cx)), |objects| {
        let mut sums = vec![0.0; width];
        let part = rows.as_slice()[objects.start * rows.columns()..].chunks(rows.columns());
        for (row, share) in part.zip(&shares[objects]) {
            for ((sum, value), start) in sums.iter_mut().zip(row).zip(anchor) {
                *sum += share * (value - start);
            }
        }
        Ok(sums)
    })?;
    Ok((0..width).map(|k| anchor[k] + parts.iter().map(|sums| sums[k]).sum::<f64>()).collect())
}

/// Counts strips of rows from a centre.
pub(crate) struct Centring {
    width: usize,
    /// The centre again and again, so that short rows fill vectors too.
    repeated: Vec<f64>,
    strip: Vec<f64>,
}

impl Centring {
    pub fn new(centre: &[f64]) -> Self {
        /// About so many values are subtracted at a time.
        const RUN: usize = 256;
        let repeated = centre.repeat(RUN.div_ceil(centre.len()));
        Self { width: centre.len(), repeated, strip: Vec::new() }
    }

    /// These rows less the centre.
    pub fn of(&mut self, points: &Matrix, rows: Range<usize>) -> &mut [f64] {
        let values = &points.as_slice()[rows.start * self.width..rows.end * self.width];
        self.strip.resize(values.len(), 0.0);
        let run = self.repeated.len();
        Isa::detect().apart(
            #[inline(always)]
            || {
                for (centred, values) in self.strip.chunks_mut(run).zip(values.chunks(run)) {
                    for ((entry, x), centre) in centred.iter_mut().zip(values).zip(&self.repeated) {
                        *entry = x - centre;
                    }
                }
            },
        );
        &mut self.strip
    }
}

/// So many entries from the start of each of these rows.
pub(crate) fn first_columns(matrix: &Matrix, rows: &[usize], width: usize) -> Vec<f64> {
    let values = matrix.as_slice();
    let stride = matrix.columns();
    if width == stride && rows.windows(2).all(|pair| pair[1] == pair[0] + 1) {
        return values[rows[0] * stride..][..rows.len() * stride].to_vec();
    }
    // A loop that does nothing else starts to fetch all the rows at once.
    let firsts = Vec::from_iter(rows.iter().map(|&i| values[i * stride]));
    if width == 1 {
        return firsts;
    }
    let mut entries = Vec::with_capacity(rows.len() * width);
    for (&i, first) in rows.iter().zip(firsts) {
        entries.push(first);
        entries.extend_from_slice(&values[i * stride..][1..width]);
    }
    entries
}
