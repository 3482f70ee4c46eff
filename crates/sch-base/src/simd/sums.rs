//! Sums of whole numbers in 32-bit lanes, for which some processors have instructions beyond their set's.
//!
//! A routine is written once for any [`Term`]. `Simd::sum_products` and `Simd::sum_shared_bits` run
//! it with the fastest one that the processor has.

use super::lanes::{Arithmetic, Lanes};

/// What two 32-bit words add to a sum.
pub trait Term<S: Arithmetic>: Copy {
    /// The sums after that, wrapping.
    fn add(self, a: Lanes<S>, b: Lanes<S>, sums: Lanes<S>) -> Lanes<S>;
}

/// Code that is compiled once for each way to add a term.
pub trait Summing<S: Arithmetic> {
    /// What it returns.
    type Output;
    /// The code. Mark it `#[inline(always)]`.
    fn run(self, simd: S, term: impl Term<S>) -> Self::Output;
}

/// The scalar product of two pairs of `i16`.
#[derive(Clone, Copy)]
pub(super) struct Products;

impl<S: Arithmetic> Term<S> for Products {
    #[inline(always)]
    fn add(self, a: Lanes<S>, b: Lanes<S>, sums: Lanes<S>) -> Lanes<S> {
        a.dot_shorts(b, sums)
    }
}

/// The bits that are set in each number below 16.
#[cfg(target_arch = "x86_64")]
pub(super) const BITS_OF_NIBBLE: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
