//! `Σmin(x, y)` over the branches, for a few samples side by side against many.

use std::borrow::Cow;

use sch_base::simd::{Aligned, Arithmetic, Routine, Several, Simd};

use super::samples::{BLOCK, BranchWeights, PANEL};

/// The `rows`, at most a [`PANEL`] of them, are written out in full, a block of branches at a time. Each
/// column then visits only its own branches, and meets all the rows in one step.
pub(super) struct Overlaps<'a> {
    pub rows: &'a [Cow<'a, BranchWeights>],
    pub columns: &'a [Cow<'a, BranchWeights>],
    pub blocks: usize,
    /// Room for a block. It is all zeros, before and after.
    pub panel: &'a mut Aligned,
    /// For each column, its sum with each row.
    pub sums: &'a mut [[f64; PANEL]],
}

impl Routine for Overlaps<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        if const { 6 * S::LANES > PANEL } {
            self.in_registers::<S, 3>(simd);
        } else {
            self.in_registers::<S, 6>(simd);
        }
    }
}

impl Overlaps<'_> {
    #[inline(always)]
    fn in_registers<S: Simd, const N: usize>(self, simd: S) {
        let wide = Several::<S, N>(simd);
        let width = N * S::LANES;
        let panel = &mut self.panel[..BLOCK * PANEL];
        self.sums.fill([0.0; PANEL]);
        for block in 0..self.blocks {
            write(panel, self.rows, block, 1.0);
            for lane in (0..self.rows.len()).step_by(width) {
                for (column, sums) in self.columns.iter().zip(self.sums.iter_mut()) {
                    let (places, weights) = column.block(block);
                    let mut sum = wide.load(&sums[lane..]);
                    for (&place, &weight) in places.iter().zip(weights) {
                        let rows = &panel[usize::from(place) % BLOCK * PANEL..][lane..lane + width];
                        sum = sum + wide.splat(weight).min(wide.load(rows));
                    }
                    sum.store(&mut sums[lane..]);
                }
            }
            write(panel, self.rows, block, 0.0);
        }
    }
}

/// Writes the rows' weights in a block, times a factor, into the panel.
#[inline(never)]
fn write(panel: &mut [f64], rows: &[Cow<'_, BranchWeights>], block: usize, factor: f64) {
    for (lane, row) in rows.iter().enumerate() {
        let (places, weights) = row.block(block);
        for (&place, weight) in places.iter().zip(weights) {
            panel[usize::from(place) * PANEL + lane] = factor * weight;
        }
    }
}
