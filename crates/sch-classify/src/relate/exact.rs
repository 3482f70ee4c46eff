//! The coefficients of two sides, in double precision.

use std::ops::Range;

use sch_base::Result;
use sch_base::simd::Simd;

use super::entries::Entries;
use crate::sampling::{Summands, Sums};

/// Its sums are Pearson's, Spearman's and RV.
pub(super) struct Coefficients<'a> {
    pub fixed: &'a Entries,
    pub moved: &'a Entries,
    factors: [f64; 3],
}

impl<'a> Coefficients<'a> {
    pub fn new(fixed: &'a Entries, moved: &'a Entries) -> Self {
        Self { fixed, moved, factors: fixed.factors_with(moved) }
    }
}

impl Summands for Coefficients<'_> {
    type Strip = Vec<[f64; 3]>;

    fn strip(&self, rows: Range<usize>) -> Result<Self::Strip> {
        Ok(self.moved.whole_rows(rows, |i, j, entry| self.moved.parts(i, j, entry)))
    }

    #[inline(always)]
    fn row_sums<S: Simd>(
        &self,
        _: S,
        strip: &Self::Strip,
        position: usize,
        i: usize,
        order: &[u32],
    ) -> Sums {
        let Self { fixed, moved, factors } = *self;
        let moved_row = &strip[position * moved.size()..][..moved.size()];
        let mut sums = Sums::default();
        for (j, (entry, &partner)) in fixed.row(i).iter().zip(order).enumerate() {
            let parts = fixed.parts(i, j, *entry);
            for k in 0..3 {
                sums[k] += parts[k] * moved_row[partner as usize][k];
            }
        }
        // A scalar product below the diagonal stands for two.
        sums[2] = 2.0 * sums[2] + fixed.diagonal[i] * moved.diagonal[order[i] as usize];
        [0, 1, 2].map(|k| sums[k] * factors[k])
    }
}
