//! The coefficients of a shuffle in single precision, with a bound on their errors.
//!
//! Nearly all shuffles are plainly above or below the observed coefficients, and only the others need the exact
//! sums. A pair's deviation and rank then fit one lane, so that one load fetches all three coefficients' parts.
//!
//! In the notation of [`entries`](super::entries), with primes for the moved side and `R` for the sums of the rows of `U`,
//! `Σ QQ′ = Σ UU′ − 2Σ(R_i g′_i + g_i R′_i) + 2(n − 2)Σ g_i g′_i + 2Σg·Σg′ + Σ Q_ii Q′_ii`.
//! Only the first sum is over pairs.

use std::ops::Range;

use sch_base::buffers::Footprint;
use sch_base::resources::parallel;
use sch_base::simd::{Aligned, Lanes, MOST_LANES, Simd, packed};
use sch_base::{Context, Result};

use super::entries::{Entries, Entry};
use crate::sampling::{Moves, Summands, Sums, fetch_ahead};

/// The products that a lane adds up in single precision, before its sum goes on in double.
const CHAIN: usize = 64;
/// A bound on the roundings in one product of excesses: six in each factor, its own, and some to spare.
const ROUNDINGS_OF_A_PRODUCT: usize = 16;
/// The error of a sum, as a share of the sum of the products' magnitudes.
const ERROR: f64 = (CHAIN + ROUNDINGS_OF_A_PRODUCT) as f64 * f32::EPSILON as f64 / 2.0;
/// The rows that a thread rounds at a time.
const ROWS_OF_A_JOB: usize = 256;

/// Its sums are those of `ee′`, of the ranks' products and of `UU′`, below the diagonal.
pub(super) struct Screen<'a> {
    fixed: &'a Entries,
    moved: &'a Entries,
    /// The fixed entries in single precision. Each row is padded with zeros to whole registers.
    rounded: Aligned,
    /// Where each row starts, and where the last ends.
    starts: Vec<usize>,
}

impl Footprint for Screen<'_> {
    fn footprint(&self) -> f64 {
        self.rounded.len() as f64 + self.starts.footprint()
    }
}

impl<'a> Screen<'a> {
    pub fn new(fixed: &'a Entries, moved: &'a Entries, cx: &Context) -> Result<Self> {
        let n = fixed.size();
        let mut starts = vec![0];
        for i in 0..n {
            starts.push(starts[i] + i.next_multiple_of(MOST_LANES));
        }
        let mut rounded = Aligned::try_zeros(starts[n])?;
        let mut rest = &mut rounded[..];
        let jobs = parallel::blocks(n, ROWS_OF_A_JOB).rev().map(|rows| {
            let strip = rest.split_off_mut(starts[rows.start]..).unwrap_or_default();
            (rows, strip)
        });
        parallel::for_each(cx, jobs, |(rows, strip)| {
            for i in rows.clone() {
                let lanes = &mut strip[starts[i] - starts[rows.start]..];
                lanes.iter_mut().zip(fixed.row(i)).for_each(|(lane, entry)| *lane = round(*entry));
            }
            Ok(())
        })?;
        Ok(Self { fixed, moved, rounded, starts })
    }

    /// Pearson's, Spearman's and RV, from the sums under these moves.
    pub fn coefficients(&self, [deviations, ranks, excesses]: Sums, moves: &Moves) -> [f64; 3] {
        let Self { fixed, moved, .. } = *self;
        let others = (fixed.size() - 2) as f64;
        let total_offset: f64 = fixed.offsets.iter().sum();
        let of_object = |(i, partner): (usize, usize)| {
            let with_offset = others * fixed.offsets[i] + total_offset - fixed.row_sums[i];
            let centring =
                with_offset * moved.offsets[partner] - fixed.offsets[i] * moved.row_sums[partner];
            2.0 * centring + fixed.diagonal[i] * moved.diagonal[partner]
        };
        let products = 2.0 * excesses + moves.order().enumerate().map(of_object).sum::<f64>();
        let factors = fixed.factors_with(moved);
        [deviations * factors[0], ranks * factors[1], products * factors[2]]
    }

    /// How far each of those can be from the exact one, by the inequality of Cauchy and Schwarz.
    pub fn errors(&self) -> [f64; 3] {
        let excesses = 2.0 * self.fixed.length_of_excess * self.moved.length_of_excess;
        [ERROR, ERROR, ERROR * excesses * self.fixed.factors_with(self.moved)[2]]
    }
}

#[inline]
fn round([deviation, rank]: Entry) -> f64 {
    packed([deviation as f32, rank as f32])
}

/// `U` in place of each deviation, and 0 in place of each rank. `shift` holds `2m` in the same way.
#[inline(always)]
fn excesses<S: Simd>(entries: Lanes<S>, shift: Lanes<S>) -> Lanes<S> {
    let sums = entries.mul_add_singles(entries.constant(round([1.0, 0.0])), shift);
    entries.mul_add_singles(sums, entries.constant(0.0))
}

impl Summands for Screen<'_> {
    type Strip = Vec<f64>;

    fn strip(&self, rows: Range<usize>) -> Result<Self::Strip> {
        Ok(self.moved.whole_rows(rows, |_, _, entry| round(entry)))
    }

    #[inline(always)]
    fn row_sums<S: Simd>(
        &self,
        simd: S,
        strip: &Self::Strip,
        position: usize,
        i: usize,
        order: &[u32],
    ) -> Sums {
        let n = self.moved.size();
        let moved_row = &strip[position * n..][..n];
        let fixed_row = &self.rounded[self.starts[i]..self.starts[i + 1]];
        let fixed_shift = simd.splat(round([2.0 * self.fixed.mean, 0.0]));
        let moved_shift = simd.splat(round([2.0 * self.moved.mean, 0.0]));
        let mut sums = Sums::default();
        for (fixed, order) in fixed_row.chunks(CHAIN * S::LANES).zip(order.chunks(CHAIN * S::LANES))
        {
            let mut of_entries = simd.splat(0.0);
            let mut of_excesses = simd.splat(0.0);
            for (fixed, partners) in fixed.chunks_exact(S::LANES).zip(order.chunks_exact(S::LANES))
            {
                fetch_ahead(simd, fixed);
                let fixed = simd.load(fixed);
                let moved = simd.gather(|lane| moved_row[partners[lane] as usize]);
                of_entries = fixed.mul_add_singles(moved, of_entries);
                of_excesses = excesses(fixed, fixed_shift)
                    .mul_add_singles(excesses(moved, moved_shift), of_excesses);
            }
            let lanes = of_entries.view::<[f32; 2]>().iter().zip(of_excesses.view::<[f32; 2]>());
            for (&[deviations, ranks], &[excesses, _]) in lanes {
                sums[0] += f64::from(deviations);
                sums[1] += f64::from(ranks);
                sums[2] += f64::from(excesses);
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use sch_base::Matrix;
    use sch_base::random::Random;
    use sch_base::simd::Isa;

    use super::super::entries::Centring;
    use super::super::exact::Coefficients;
    use super::*;
    use crate::sampling::moved_sums;

    #[test]
    fn the_rounded_coefficients_are_within_their_bounds() -> Result<()> {
        let cx = &Context::new();
        let mut random = Random::new(0);
        for (n, centring, power) in [
            (4, Centring::WithoutDiagonal, 1),
            (9, Centring::Ordinary, 9),
            (40, Centring::WithoutDiagonal, 5),
            (530, Centring::Ordinary, 1),
        ] {
            let mut side = || {
                let line = Vec::from_iter((0..n).map(|_| random.normal().powi(power)));
                let squared = Matrix::from_fn(n, n, |i, j| (line[i] - line[j]).powi(2));
                Entries::new(&squared, centring, cx).map(Option::unwrap)
            };
            let [fixed, moved] = [side()?, side()?];
            let screen = Screen::new(&fixed, &moved, cx)?;
            let orders =
                [0, 1, 3].map(|step| Moves::new(&Vec::from_iter((0..n).map(|i| (i + step) % n))));
            for isa in Isa::all() {
                let exact =
                    moved_sums(&Coefficients::new(&fixed, &moved), &orders, isa, cx, &|_| Ok(()))?;
                let rough = moved_sums(&screen, &orders, isa, cx, &|_| Ok(()))?;
                for ((exact, rough), moves) in exact.iter().zip(rough).zip(&orders) {
                    let rough = screen.coefficients(rough, moves);
                    for k in 0..3 {
                        assert!((rough[k] - exact[k]).abs() <= screen.errors()[k], "{n}, {k}");
                    }
                }
            }
        }
        Ok(())
    }
}
