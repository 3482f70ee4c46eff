//! Sets of lanes.

use std::ops::{BitAnd, BitOr};

use super::backend::Arithmetic;
use super::lanes::Lanes;

/// Some of the lanes, such as those in which a comparison holds.
#[derive(Clone, Copy)]
pub struct Mask<S: Arithmetic> {
    simd: S,
    flags: S::Flags,
}

impl<S: Arithmetic> Mask<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, flags: S::Flags) -> Self {
        Self { simd, flags }
    }

    /// `yes` in these lanes, and `no` in the others.
    #[inline(always)]
    pub fn select(self, yes: Lanes<S>, no: Lanes<S>) -> Lanes<S> {
        Lanes::new(self.simd, self.simd.select(self.flags, yes.raw, no.raw))
    }

    /// `values` in these lanes, and 0 in the others.
    #[inline(always)]
    pub fn keep(self, values: Lanes<S>) -> Lanes<S> {
        Lanes::new(self.simd, self.simd.keep(self.flags, values.raw))
    }

    /// Bit `k` tells whether it has lane `k`.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.simd.flags_to_bits(self.flags)
    }

    /// Whether it has any lane.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.bits() != 0
    }

    /// Whether it has every lane.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.bits() == u64::MAX >> (64 - S::LANES)
    }
}

impl<S: Arithmetic> BitAnd for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self::new(self.simd, self.simd.both(self.flags, other.flags))
    }
}

impl<S: Arithmetic> BitOr for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self::new(self.simd, self.simd.either(self.flags, other.flags))
    }
}
