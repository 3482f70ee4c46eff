//! The choice of an instruction set at run time.

use super::lanes::{LANES, Simd};
use super::plain::Plain;

/// Code that is compiled once for each instruction set.
pub trait Routine {
    /// What it returns.
    type Output;
    /// The code. Mark it `#[inline(always)]`.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    /// Plain arrays.
    Portable,
    /// AVX2 with fused multiply-add.
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
}

impl Isa {
    /// The best one.
    #[inline]
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            return Self::Avx2(simd);
        }
        Self::Portable
    }

    /// The fallback and the best one, for tests to compare.
    pub fn all() -> [Self; 2] {
        [Self::Portable, Self::detect()]
    }

    /// Runs the routine with these instructions.
    #[inline]
    pub fn run<R: Routine>(self, routine: R) -> R::Output {
        match self {
            Self::Portable => Plain::<LANES>.apart(
                #[inline(always)]
                || routine.run(Plain::<LANES>),
            ),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => simd.vectorize(
                #[inline(always)]
                || routine.run(simd),
            ),
        }
    }
}
