//! Sums within shuffled groups, many shuffles to a pass over the matrix.

use std::ops::Range;

use sch_base::random::Random;
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::simd::{Arithmetic, Isa, Routine, Several, Simd};
use sch_base::{Context, Matrix, Result};

/// The shuffles in a pass.
pub(super) const SHUFFLES: usize = 48;

/// The permutation of this number under this seed.
pub(super) fn shuffle<T: Clone>(items: &[T], (seed, number): (u64, usize)) -> Vec<T> {
    let (mut random, mut items) = (Random::stream(seed, number as u64), items.to_vec());
    (1..items.len()).for_each(|k| items.swap(k, random.index(k + 1)));
    items
}

/// Shares the permutations out among the threads, a pass at a time.
pub(super) fn count_hits(
    permutations: usize,
    cx: &Context,
    hits: impl Fn(Range<usize>) -> usize + Sync,
) -> Result<usize> {
    let task = Task::start(cx, "permutations", permutations as u64)?;
    let passes_to_a_job = permutations.div_ceil(1000 * SHUFFLES);
    let counts = parallel::map(cx, blocks(permutations, passes_to_a_job * SHUFFLES), |job| {
        let pass = |numbers: Range<usize>| {
            task.advance(numbers.len() as u64)
                .map(|()| hits(job.start + numbers.start..job.start + numbers.end))
        };
        blocks(job.len(), SHUFFLES).map(pass).sum::<Result<usize>>()
    })?;
    Ok(counts.into_iter().sum())
}

/// For each of a pass's shuffles, `Σ D_ij/n_g` over the pairs that share a group.
pub(super) fn within_sums(
    squared: &Matrix,
    groups: &[usize],
    sizes: &[usize],
    shuffles: impl Iterator<Item = (u64, usize)>,
) -> Vec<f64> {
    let shuffles: Vec<Vec<usize>> = shuffles.map(|which| shuffle(groups, which)).collect();
    let isa = Isa::detect();
    let pass = |shuffles| isa.run(Pass { squared, sizes, shuffles });
    shuffles.chunks(6 * isa.lanes()).flat_map(pass).collect()
}

struct Pass<'a> {
    squared: &'a Matrix,
    sizes: &'a [usize],
    shuffles: &'a [Vec<usize>],
}

impl Routine for Pass<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<f64> {
        let (simd, last) = (Several::<S, 6>(simd), self.shuffles.len() - 1);
        let (mut earlier, mut total) = (Vec::with_capacity(self.squared.rows()), simd.splat(0.0));
        for (i, row) in self.squared.iter_rows().enumerate() {
            let group = |lane: usize| self.shuffles[lane.min(last)][i];
            let (own, mut sum) = (simd.gather(|lane| group(lane) as f64), simd.splat(0.0));
            for (other, distance) in earlier.iter().zip(row) {
                sum = sum + own.equals(*other).keep(simd.splat(*distance));
            }
            total = total + sum / simd.gather(|lane| self.sizes[group(lane)] as f64);
            earlier.push(own);
        }
        total.view()[..=last].to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_plain_sums() {
        let (groups, sizes) = ([0, 1, 2, 0, 1, 0, 0, 2, 1], [4, 3, 2]);
        let squared = Matrix::from_fn(9, 9, |i, j| (i * j * i.abs_diff(j)) as f64);
        let shuffles: Vec<Vec<usize>> =
            (0..11).map(|number| shuffle(&groups, (3, number))).collect();
        for isa in Isa::all() {
            for (got, own) in isa
                .run(Pass { squared: &squared, sizes: &sizes, shuffles: &shuffles })
                .iter()
                .zip(&shuffles)
            {
                let pairs = (0..9)
                    .flat_map(|i| (0..i).map(move |j| (i, j)))
                    .filter(|&(i, j)| own[i] == own[j]);
                assert!(
                    (got - pairs.map(|(i, j)| squared[(i, j)] / sizes[own[i]] as f64).sum::<f64>())
                        .abs()
                        < 1e-10
                );
            }
        }
    }
}
