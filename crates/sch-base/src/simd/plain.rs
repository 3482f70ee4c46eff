//! Lanes as plain arrays, which the compiler maps to the vectors that every processor of its kind has.

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

use super::backend::{Simd, operations};
use super::lanes::{Arithmetic, WHOLE};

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

    /// Combines two registers that are read as narrower numbers of type `T`.
    #[inline(always)]
    fn narrow<T: Pod>(self, mut a: [f64; N], b: [f64; N], lane: impl Fn(T, T) -> T) -> [f64; N] {
        for (a, b) in cast_slice_mut::<f64, T>(&mut a).iter_mut().zip(cast_slice(&b)) {
            *a = lane(*a, *b);
        }
        a
    }
}

impl<const N: usize> Simd for Plain<N> {
    #[inline(never)]
    fn apart<T>(self, code: impl FnOnce() -> T) -> T {
        code()
    }
}

impl<const N: usize> Arithmetic for Plain<N> {
    type Raw = [f64; N];
    type Flags = [f64; N];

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
        lt(a, b) -> Flags => s.bits(|k| u64::from(a[k] < b[k]).wrapping_neg());
        le(a, b) -> Flags => s.bits(|k| u64::from(a[k] <= b[k]).wrapping_neg());
        equals(a, b) -> Flags => s.bits(|k| u64::from(a[k] == b[k]).wrapping_neg());
        sqrt(a) => s.each(|k| a[k].sqrt());
        mul_add(a, b, c) => s.each(|k| {
            if cfg!(target_arch = "aarch64") { a[k].mul_add(b[k], c[k]) } else { a[k] * b[k] + c[k] }
        });
        both(a: Flags, b: Flags) -> Flags => s.and(a, b);
        either(a: Flags, b: Flags) -> Flags => s.or(a, b);
        select(flags: Flags, yes, no) => s.select_by_sign(flags, yes, no);
        keep(flags: Flags, a) => s.and(flags, a);
        select_by_sign(a, negative, positive) => s.bits(|k| {
            let chosen = ((a[k].to_bits() as i64) >> 63) as u64;
            negative[k].to_bits() & chosen | positive[k].to_bits() & !chosen
        });
        add_bits(a, b) => s.bits(|k| a[k].to_bits().wrapping_add(b[k].to_bits()));
        bits_to_exponent(a) => s.bits(|k| a[k].to_bits() << 52);
        exponent_to_bits(a) => s.bits(|k| a[k].to_bits() >> 52);
        top_bit(a) => s.bits(|k| a[k].to_bits() >> 63);
        add_shorts(a, b) => s.narrow(a, b, i16::saturating_add);
        add_bytes(a, b) => s.narrow(a, b, i8::wrapping_add);
        min_bytes(a, b) => s.narrow(a, b, i8::min);
        min_shorts(a, b) => s.narrow(a, b, i16::min);
        max_shorts(a, b) => s.narrow(a, b, i16::max);
        dot_shorts(a, b, sums) => {
            let products = s.narrow(a, b, |a: [i16; 2], b| {
                let [low, high] = [0, 1].map(|k| i32::from(a[k]) * i32::from(b[k]));
                cast(low.wrapping_add(high))
            });
            s.narrow(products, sums, i32::wrapping_add)
        };
        interleave_shorts(even, odd) =>
            s.narrow(even, odd, |even: i32, odd| cast([even as i16, odd as i16]));
        add_ints(a, b) => s.narrow(a, b, i32::wrapping_add);
        min_ints(a, b) => s.narrow(a, b, i32::min);
        max_ints(a, b) => s.narrow(a, b, i32::max);
        mul_add_singles(a, b, c) =>
            s.narrow(s.narrow(a, b, |a: f32, b| a * b), c, |product: f32, c| product + c);
        round_singles(a) => s.narrow(a, a, |a: f32, _| cast((f64::from(a) + WHOLE).to_bits() as u32));
    }

    #[inline(always)]
    fn broadcast_single(self, value: f32) -> Self::Raw {
        [cast([value; 2]); N]
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        [value; N]
    }

    #[inline]
    fn flags_to_bits(self, flags: Self::Flags) -> u64 {
        flags.iter().rev().fold(0, |bits, flag| bits << 1 | flag.to_bits() >> 63)
    }

    #[inline]
    fn bits_to_flags(self, bits: u64) -> Self::Flags {
        self.bits(|k| (bits >> k & 1).wrapping_neg())
    }
}
