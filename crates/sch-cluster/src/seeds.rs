//! Objects that lie far apart: those that show how many are distinct, and the seeds of a restart.
//!
//! Seeds come from greedy k-means++ (Arthur and Vassilvitskii 2007): each is the best of a few objects, which are
//! drawn in proportion to their squared distances to the nearest seed so far.

use sch_base::random::Random;
use sch_base::resources::parallel::{self, blocks};
use sch_base::{Context, Matrix, Pairwise, Result};

use crate::loops::{greater, lesser, sum_of, vectorised};
use crate::rows::{block_width, for_rows_within, tiles_of};
use crate::ties::{TIE, first_least, is_clearly_less};

/// The weights that a draw passes over at a time.
const BLOCK: usize = 64;

/// A position that is drawn in proportion to its weight, unless the weights, which sum to `total`, are all 0.
pub(crate) fn draw_weighted(weights: &[f64], total: f64, random: &mut Random) -> Option<usize> {
    let mut left = total * random.uniform();
    let mut passed = 0;
    for block in weights.chunks(BLOCK) {
        let sum = sum_of([block], |[weight]| weight);
        if sum > left {
            break;
        }
        left -= sum;
        passed += block.len();
    }
    for (position, weight) in weights.iter().enumerate().skip(passed) {
        left -= weight;
        if left < 0.0 {
            return Some(position);
        }
    }
    None
}

/// Farthest-first traversal: objects that are each the farthest from those before it. They are fewer than `most`
/// only if every object coincides with one of them.
pub(crate) fn far_apart(source: &dyn Pairwise, most: usize, cx: &Context) -> Result<Vec<usize>> {
    let n = source.objects();
    let width = block_width(source, 1, cx);
    let mut chosen = vec![0];
    let mut to_chosen = vec![f64::INFINITY; n];
    while chosen.len() < most {
        let latest = chosen[chosen.len() - 1];
        let jobs = blocks(n, width).zip(to_chosen.chunks_mut(width));
        let of_jobs = parallel::map(cx, jobs, |(columns, to_chosen)| {
            for tile in tiles_of(columns.clone()) {
                let to_chosen = &mut to_chosen[tile.start - columns.start..];
                for_rows_within(source, &[latest], tile, cx, |_, squared| {
                    for (least, to_latest) in to_chosen.iter_mut().zip(squared) {
                        *least = lesser(*least, *to_latest);
                    }
                })?;
            }
            Ok(to_chosen.iter().copied().fold(0.0, greater))
        })?;
        let farthest = of_jobs.iter().copied().fold(0.0, greater);
        if farthest == 0.0 {
            break;
        }
        let is_farthest = |squared: &f64| *squared >= farthest * (1.0 - TIE);
        let first = width * of_jobs.iter().position(is_farthest).unwrap_or(0);
        chosen.extend(to_chosen[first..].iter().position(is_farthest).map(|next| first + next));
    }
    Ok(chosen)
}

/// The seeds of `count` clusters, and the cluster of each object.
pub(crate) fn seeds(
    source: &dyn Pairwise,
    count: usize,
    random: &mut Random,
    cx: &Context,
) -> Result<(Vec<usize>, Vec<usize>)> {
    let n = source.objects();
    let draws = 2 + count.ilog2() as usize;
    let mut rows = Matrix::zeros(draws, n)?;
    let mut seeds = vec![random.index(n)];
    read(source, &seeds, &mut rows, cx)?;
    let mut to_seeds = rows.row(0).to_vec();
    let mut clusters = vec![0; n];
    while seeds.len() < count {
        let total = sum_of([&to_seeds], |[squared]| squared);
        let first_unused = || (0..n).find(|object| !seeds.contains(object));
        let draw = |_| draw_weighted(&to_seeds, total, random).or_else(first_unused).unwrap_or(0);
        let candidates = Vec::from_iter((0..draws).map(draw));
        read(source, &candidates, &mut rows, cx)?;
        let best = take_best(&rows, &mut to_seeds, &mut clusters, seeds.len());
        let seed = candidates[best];
        to_seeds[seed] = 0.0;
        clusters[seed] = seeds.len();
        seeds.push(seed);
    }
    Ok((seeds, clusters))
}

/// Writes the squared distances of some objects to the first `rows`.
fn read(source: &dyn Pairwise, objects: &[usize], rows: &mut Matrix, cx: &Context) -> Result<()> {
    for tile in tiles_of(0..source.objects()) {
        for_rows_within(source, objects, tile.clone(), cx, |position, squared| {
            rows.row_mut(position)[tile.clone()].copy_from_slice(squared);
        })?;
    }
    cx.checkpoint()
}

/// Finds the row that most lowers the sum of the squared distances `to_seeds`, and gives the objects that are nearer
/// by it to a new `cluster`. Returns its position.
fn take_best(rows: &Matrix, to_seeds: &mut [f64], clusters: &mut [usize], cluster: usize) -> usize {
    vectorised(
        #[inline(always)]
        move || {
            let mut totals = Vec::new();
            for row in rows.iter_rows() {
                totals.push(sum_of([row, to_seeds], |[new, old]| lesser(new, old)));
            }
            let best = first_least(&totals);
            for ((least, home), &to_new) in to_seeds.iter_mut().zip(clusters).zip(rows.row(best)) {
                let is_nearer = is_clearly_less(to_new, *least);
                *least = if is_nearer { to_new } else { *least };
                *home = if is_nearer { cluster } else { *home };
            }
            best
        },
    )
}
