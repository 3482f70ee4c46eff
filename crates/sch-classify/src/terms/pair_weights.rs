//! The statistics of shuffled residuals as sums over the pairs of objects, for a design of many columns.
//!
//! In the notation of [`residuals`](super::residuals), let `H = N′N` project on the design and `G` on the term, and let
//! the diagonal `Ω` hold the weights of the noise. Each part of the statistics is then `Σ E_ij·M_πi,πj`, for a matrix `M`
//! that no shuffle changes:
//!
//! | Part | `M` |
//! |---|---|
//! | the term | `G` |
//! | the classical noise | `I − H` |
//! | the robust noise | `(I − H)Ω(I − H)` |
//!
//! A shuffle thus takes the time `n²`, however many levels a factor such as the subject has.

use std::borrow::Cow;
use std::ops::Range;

use sch_base::Matrix;
use sch_base::Result;
use sch_base::simd::{Aligned, Simd};

use super::products::Products;
use super::statistics::{Ratio, Statistics};
use crate::sampling::{Summands, Sums, fetch_ahead};

/// The `n × n` matrices that it holds.
pub(super) const MATRICES: f64 = 4.0;
/// The three weights of a pair are padded to fill a register.
const WIDTH: usize = 4;
/// The running sums of a row, which hide the latency of an addition.
const CHAINS: usize = 4;

/// What the shuffles of one term need.
pub(super) struct PairWeights<'a> {
    /// `E`.
    pub residuals: Cow<'a, Products>,
    /// `G`.
    pub term: Matrix,
    /// `H`.
    pub design: &'a Matrix,
    /// `HΩH`.
    pub weighted_design: Matrix,
    /// The diagonal of `Ω`.
    pub weights: &'a [f64],
}

/// The statistics that these sums make.
pub(super) fn statistics([term, classical, robust]: Sums) -> Statistics {
    Statistics {
        robust: Ratio { term, noise: robust },
        classical: Ratio { term, noise: classical },
    }
}

impl Summands for PairWeights<'_> {
    type Strip = Aligned;

    fn strip(&self, rows: Range<usize>) -> Result<Aligned> {
        let n = self.weights.len();
        let mut strip = Aligned::zeros(rows.len() * n * WIDTH);
        for (i, row) in rows.zip(strip.as_chunks_mut::<WIDTH>().0.chunks_mut(n)) {
            let [term, design, weighted] =
                [&self.term, self.design, &self.weighted_design].map(|all| all.row(i));
            for (j, entry) in row.iter_mut().enumerate() {
                let robust = weighted[j] - design[j] * (self.weights[i] + self.weights[j]);
                *entry = [term[j], -design[j], robust, 0.0];
            }
            row[i][1] += 1.0;
            row[i][2] += self.weights[i];
        }
        Ok(strip)
    }

    #[inline(always)]
    fn row_sums<S: Simd>(
        &self,
        simd: S,
        strip: &Aligned,
        position: usize,
        i: usize,
        order: &[u32],
    ) -> Sums {
        let n = self.weights.len();
        let weights = &strip.as_chunks::<WIDTH>().0[position * n..][..n];
        let add = |sums: &mut [f64; WIDTH], product: f64, partner: u32| {
            for (sum, weight) in sums.iter_mut().zip(weights[partner as usize]) {
                *sum += product * weight;
            }
        };
        let row = self.residuals.matrix.row(i);
        let (products, last_products) = row[..i].as_chunks::<CHAINS>();
        let (partners, last_partners) = order[..i].as_chunks::<CHAINS>();
        let mut sums = [[0.0; WIDTH]; CHAINS];
        for (products, partners) in products.iter().zip(partners) {
            fetch_ahead(simd, products);
            for k in 0..CHAINS {
                add(&mut sums[k], products[k], partners[k]);
            }
        }
        // Stored whole, the sums stay in whole registers in the loop above.
        let mut sums = std::hint::black_box(sums);
        for (product, partner) in last_products.iter().zip(last_partners) {
            add(&mut sums[0], *product, *partner);
        }
        // An entry below the diagonal stands for two.
        add(&mut sums[1], 0.5 * row[i], order[i]);
        [0, 1, 2].map(|part| 2.0 * sums.iter().map(|chain| chain[part]).sum::<f64>())
    }
}
