//! Several SIMD registers treated as one wider register.

use super::lanes::{Arithmetic, Lanes, operations};
use crate::unrolled;

/// `N` registers as one. Each operation in a chain waits for the one before it, and running `N`
/// independent chains side by side hides that latency.
#[derive(Clone, Copy, Debug)]
pub struct Several<S, const N: usize>(pub S);

macro_rules! on_each {
    ($($name:ident($first:ident $(, $operand:ident)*))*) => {
        operations! { #[inline(always)] several: $(
            $name($first $(, $operand)*) => {
                let mut result = $first;
                unrolled!(k in 0..N => result[k] = several.0.$name($first[k] $(, $operand[k])*));
                result
            };
        )* }
    };
}

impl<S: Arithmetic, const N: usize> Arithmetic for Several<S, N> {
    type Raw = [S::Raw; N];

    on_each! {
        add(a, b) sub(a, b) mul(a, b) div(a, b) min(a, b) max(a, b) and(a, b) or(a, b) xor(a, b)
        lt(a, b) le(a, b) sqrt(a) mul_add(a, b, c) select(mask, yes, no) add_bits(a, b)
        bits_to_exponent(a) exponent_to_bits(a) top_bit(a) add_shorts(a, b) min_shorts(a, b)
        equals(a, b) add_bytes(a, b) min_bytes(a, b)
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        [self.0.broadcast(value); N]
    }

    #[inline(always)]
    fn any(self, masks: Self::Raw) -> bool {
        let mut union = masks[0];
        for mask in &masks[1..] {
            union = self.0.or(union, *mask);
        }
        self.0.any(union)
    }

    #[inline(always)]
    fn all(self, masks: Self::Raw) -> bool {
        let mut common = masks[0];
        for mask in &masks[1..] {
            common = self.0.and(common, *mask);
        }
        self.0.all(common)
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
