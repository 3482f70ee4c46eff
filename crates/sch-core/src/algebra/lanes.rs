//! Sums for use within vector routines.

use sch_base::simd::{Lanes, Simd};

/// The scalar product.
#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    const CHAINS: usize = 4;
    let a = a.chunks_exact(CHAINS * S::LANES);
    let b = b.chunks_exact(CHAINS * S::LANES);
    let rest: f64 = a.remainder().iter().zip(b.remainder()).map(|(a, b)| a * b).sum();
    let mut sums = [simd.splat(0.0); CHAINS];
    for (a, b) in a.zip(b) {
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = simd.load(&a[k * S::LANES..]).mul_add(simd.load(&b[k * S::LANES..]), *sum);
        }
    }
    rest + total((sums[0] + sums[1]) + (sums[2] + sums[3]))
}

/// The sum of the lanes.
#[inline(always)]
pub(super) fn total<S: Simd>(lanes: Lanes<S>) -> f64 {
    lanes.view::<f64>().iter().sum()
}
