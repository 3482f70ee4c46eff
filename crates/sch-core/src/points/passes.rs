//! Passes over a dense table, in whatever type its numbers have.

use std::ops::Range;

use sch_base::resources::parallel;
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Numbers, Result};

/// A job that goes over a table takes about so many cells, unless that leaves too few jobs. They fill two huge pages.
const CELLS_OF_A_JOB: usize = 1 << 19;
const JOBS_PER_THREAD: usize = 8;
/// Fewer cells than this are done sooner than another thread wakes.
const FEWEST_CELLS_OF_A_JOB: usize = 1 << 16;

/// The rows of a job that goes over each cell of a table once.
pub(super) fn rows_of_a_job((n, p): (usize, usize), cx: &Context) -> usize {
    let even_share = n * p / (JOBS_PER_THREAD * cx.threads());
    even_share.clamp(FEWEST_CELLS_OF_A_JOB, CELLS_OF_A_JOB).div_ceil(p.max(1))
}

/// A row is fetched so many rows before its turn.
pub(super) const ROWS_AHEAD: usize = 3;

/// Hints that a row will be read soon, if there is one. Work on the rows before it then hides the wait.
#[inline(always)]
pub(super) fn fetch_row(points: &Matrix, row: Option<usize>, isa: Isa) {
    if let Some(row) = row.filter(|row| *row < points.rows()) {
        fetch(points.numbers_of_row(row), isa);
    }
}

#[inline(always)]
fn fetch(numbers: Numbers<'_>, isa: Isa) {
    match numbers {
        Numbers::Doubles(numbers) => isa.prefetch(numbers),
        Numbers::Singles(numbers) => isa.prefetch(numbers),
        Numbers::Bytes(numbers) => isa.prefetch(numbers),
    }
}

/// A change to some consecutive cells.
type Change<'a> = &'a (dyn Fn(&mut [f64]) -> Result<()> + Sync);

/// Changes each row: in place, unless the table is lent.
pub(super) fn change_rows(points: Matrix, cx: &Context, change: Change<'_>) -> Result<Matrix> {
    let p = points.columns();
    if points.is_lent() {
        changed_copy(&points, p, cx, change)
    } else {
        change_runs(points, None, p, cx, change)
    }
}

/// A copy of a table, each `run` of whose cells is changed while it is in the cache. An error blames the run as
/// its object.
pub(crate) fn changed_copy(
    points: &Matrix,
    run: usize,
    cx: &Context,
    change: Change<'_>,
) -> Result<Matrix> {
    change_runs(Matrix::zeros(points.rows(), points.columns())?, Some(points), run, cx, change)
}

fn change_runs(
    mut table: Matrix,
    original: Option<&Matrix>,
    run: usize,
    cx: &Context,
    change: Change<'_>,
) -> Result<Matrix> {
    let run = run.max(1);
    let cells = table.as_mut_slice();
    let step = rows_of_a_job((cells.len().div_ceil(run), run), cx);
    let jobs = (0..).step_by(step).zip(cells.chunks_mut(step * run));
    parallel::for_each(cx, jobs, |(first, job)| {
        for (i, values) in (first..).zip(job.chunks_mut(run)) {
            if let Some(original) = original.map(Matrix::numbers) {
                original.part(i * run..i * run + values.len()).copy_to(values);
                let next = (i + 1) * run..(i + 2) * run;
                if next.end <= original.count() {
                    fetch(original.part(next), Isa::detect());
                }
            }
            change(values).map_err(|error| error.at_object(i))?;
        }
        Ok(())
    })?;
    Ok(table)
}

/// A point amid `count` rows, whose numbers `row` gives. Unlike their mean, no outlier can move it far.
///
/// Each feature is the median of three medians of three evenly spaced rows or, among many, of three such.
pub(super) fn centre_of(points: &Matrix, count: usize, row: &dyn Fn(usize) -> usize) -> Vec<f64> {
    const MANY_ROWS: usize = 256;
    let sampled = if count < MANY_ROWS { 9 } else { 27 };
    median_of_thirds(0..sampled, &|k| points.numbers_of_row(row(k * count / sampled)).to_vec())
}

fn median_of_thirds(sample: Range<usize>, point: &dyn Fn(usize) -> Vec<f64>) -> Vec<f64> {
    let third = sample.len() / 3;
    if third == 0 {
        return point(sample.start);
    }
    let starts = [0, 1, 2].map(|k| sample.start + k * third);
    let [mut median, second, last] = starts.map(|k| median_of_thirds(k..k + third, point));
    for ((x, y), z) in median.iter_mut().zip(second).zip(last) {
        *x = x.min(y).max(x.max(y).min(z));
    }
    median
}

/// Subtracts a centre from a row, and returns its squared length then.
#[inline(always)]
pub(super) fn centre_row(row: &mut [f64], centre: &[f64]) -> f64 {
    /// The sums that run side by side, which the compiler turns into vectors.
    const CHAINS: usize = 8;
    let (groups, rest) = row.as_chunks_mut::<CHAINS>();
    let (centre_groups, centre_rest) = centre.as_chunks::<CHAINS>();
    let mut sums = [0.0; CHAINS];
    for (group, centre) in groups.iter_mut().zip(centre_groups) {
        let mut centred = *group;
        for k in 0..CHAINS {
            centred[k] -= centre[k];
            sums[k] += centred[k] * centred[k];
        }
        *group = centred;
    }
    let mut sum = 0.0;
    for part in sums {
        sum += part;
    }
    for (x, centre) in rest.iter_mut().zip(centre_rest) {
        *x -= centre;
        sum += *x * *x;
    }
    sum
}
