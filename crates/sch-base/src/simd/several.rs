//! Several SIMD registers treated as one wider register.

use super::backend::operations;
use super::lanes::{Arithmetic, Lanes};
use crate::unrolled;

/// `N` registers as one. Each operation in a chain waits for the one before it, and running `N`
/// independent chains side by side hides that latency.
#[derive(Clone, Copy, Debug)]
pub struct Several<S, const N: usize>(pub S);

/// Defines each operation as the same one on each of the `N` registers.
macro_rules! on_each {
    ($($name:ident($($operand:ident $(: $kind:ident)?),*) $(-> $result:ident)?;)*) => {
        operations! { #[inline(always)] several: $(
            $name($($operand $(: $kind)?),*) $(-> $result)? => {
                let mut result = [several.0.$name($($operand[0]),*); N];
                unrolled!(k in 1..N => result[k] = several.0.$name($($operand[k]),*));
                result
            };
        )* }
    };
}

impl<S: Arithmetic, const N: usize> Arithmetic for Several<S, N> {
    type Raw = [S::Raw; N];
    type Flags = [S::Flags; N];
    const WIDE: bool = S::WIDE;

    on_each! {
        add(a, b); sub(a, b); mul(a, b); div(a, b); min(a, b); max(a, b); sqrt(a); mul_add(a, b, c);
        scale(a, exponent); and(a, b); or(a, b); xor(a, b); add_bits(a, b); bits_to_exponent(a);
        exponent_to_bits(a); top_bit(a); add_shorts(a, b); min_shorts(a, b); add_bytes(a, b);
        min_bytes(a, b); lt(a, b) -> Flags; le(a, b) -> Flags; equals(a, b) -> Flags;
        both(a: Flags, b: Flags) -> Flags; either(a: Flags, b: Flags) -> Flags;
        select(flags: Flags, yes, no); keep(flags: Flags, a); select_by_sign(a, negative, positive);
        max_shorts(a, b); dot_shorts(a, b, sums); interleave_shorts(even, odd); min_ints(a, b);
        add_ints(a, b);
        max_ints(a, b); mul_add_singles(a, b, c); round_singles(a);
    }

    #[inline(always)]
    fn broadcast_single(self, value: f32) -> Self::Raw {
        [self.0.broadcast_single(value); N]
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        [self.0.broadcast(value); N]
    }

    #[inline(always)]
    fn flags_to_bits(self, flags: Self::Flags) -> u64 {
        let mut bits = 0;
        unrolled!(k in 0..N => bits |= self.0.flags_to_bits(flags[k]) << (k * S::LANES));
        bits
    }

    #[inline(always)]
    fn bits_to_flags(self, bits: u64) -> Self::Flags {
        let mut flags = [self.0.bits_to_flags(bits); N];
        unrolled!(k in 1..N => flags[k] = self.0.bits_to_flags(bits >> (k * S::LANES)));
        flags
    }
}

impl<S: Arithmetic, const N: usize> Lanes<Several<S, N>> {
    /// The same register `N` times.
    #[inline(always)]
    pub fn repeat(part: Lanes<S>) -> Self {
        Self::new(Several(part.simd()), [part.raw; N])
    }

    /// One of the registers.
    #[inline(always)]
    pub fn part(self, k: usize) -> Lanes<S> {
        Lanes::new(self.simd().0, self.raw[k])
    }

    /// Replaces one of the registers.
    #[inline(always)]
    pub fn set_part(&mut self, k: usize, part: Lanes<S>) {
        self.raw[k] = part.raw;
    }
}
