//! Lanes as plain arrays, which the compiler maps to the baseline vectors (SSE2, NEON).

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::lanes::{Arithmetic, LANES, Simd, operations};

/// `N` lanes in portable code. With one lane, vector code runs on scalars.
#[derive(Clone, Copy, Debug)]
pub struct Plain<const N: usize>;

impl<const N: usize> Plain<N> {
    #[inline(always)]
    fn each(self, lane: impl Fn(usize) -> f64) -> [f64; N] {
        let mut lanes = [0.0; N];
        for (k, value) in lanes.iter_mut().enumerate() {
            *value = lane(k);
        }
        lanes
    }

    #[inline(always)]
    fn bits(self, lane: impl Fn(usize) -> u64) -> [f64; N] {
        self.each(|k| f64::from_bits(lane(k)))
    }

    #[inline(always)]
    fn narrow<T: Pod>(self, mut a: [f64; N], b: [f64; N], lane: impl Fn(T, T) -> T) -> [f64; N] {
        for (a, b) in cast_slice_mut::<f64, T>(&mut a).iter_mut().zip(cast_slice(&b)) {
            *a = lane(*a, *b);
        }
        a
    }
}

impl Simd for Plain<LANES> {
    #[inline(never)]
    fn apart<T>(self, code: impl FnOnce() -> T) -> T {
        code()
    }
}

impl<const N: usize> Arithmetic for Plain<N> {
    type Raw = [f64; N];

    // With `inline(always)`, the compiler would copy each loop into the callers before unrolling
    // it, and take several times as long. These are small enough to be inlined afterwards.
    operations! { #[inline] s:
        add(a, b) => s.each(|k| a[k] + b[k]);
        sub(a, b) => s.each(|k| a[k] - b[k]);
        mul(a, b) => s.each(|k| a[k] * b[k]);
        div(a, b) => s.each(|k| a[k] / b[k]);
        min(a, b) => s.each(|k| if a[k] < b[k] { a[k] } else { b[k] });
        max(a, b) => s.each(|k| if a[k] > b[k] { a[k] } else { b[k] });
        and(a, b) => s.bits(|k| a[k].to_bits() & b[k].to_bits());
        or(a, b) => s.bits(|k| a[k].to_bits() | b[k].to_bits());
        xor(a, b) => s.bits(|k| a[k].to_bits() ^ b[k].to_bits());
        lt(a, b) => s.bits(|k| u64::from(a[k] < b[k]).wrapping_neg());
        le(a, b) => s.bits(|k| u64::from(a[k] <= b[k]).wrapping_neg());
        equals(a, b) => s.bits(|k| u64::from(a[k] == b[k]).wrapping_neg());
        sqrt(a) => s.each(|k| a[k].sqrt());
        mul_add(a, b, c) => s.each(|k| {
            if cfg!(target_arch = "aarch64") { a[k].mul_add(b[k], c[k]) } else { a[k] * b[k] + c[k] }
        });
        select(mask, yes, no) => s.each(|k| if mask[k].is_sign_negative() { yes[k] } else { no[k] });
        add_bits(a, b) => s.bits(|k| a[k].to_bits().wrapping_add(b[k].to_bits()));
        bits_to_exponent(a) => s.bits(|k| a[k].to_bits() << 52);
        exponent_to_bits(a) => s.bits(|k| a[k].to_bits() >> 52);
        top_bit(a) => s.bits(|k| a[k].to_bits() >> 63);
        add_shorts(a, b) => s.narrow(a, b, i16::saturating_add);
        add_bytes(a, b) => s.narrow(a, b, i8::saturating_add);
        min_bytes(a, b) => s.narrow(a, b, i8::min);
        min_shorts(a, b) => s.narrow(a, b, i16::min);
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        [value; N]
    }

    #[inline(always)]
    fn any(self, mask: Self::Raw) -> bool {
        mask.iter().any(|lane| lane.is_sign_negative())
    }

    #[inline(always)]
    fn all(self, mask: Self::Raw) -> bool {
        mask.iter().all(|lane| lane.is_sign_negative())
    }
}
