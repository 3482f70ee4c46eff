//! Eight lanes on AVX-512.
//!
//! `pulp` has a token for it too, but switching that on would compile `faer`'s kernels once more.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::cast;

use super::backend::{SharedBits, Simd, TABLE_WIDTH, operations, run_apart};
use super::lanes::{Arithmetic, Lanes, MOST_LANES};
use super::sums::{BITS_OF_NIBBLE, Products, Summing, Term};
use crate::unrolled;

/// Proof that the processor has the features that [`Simd::apart`] enables.
#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

impl Avx512 {
    pub(super) fn try_new() -> Option<Self> {
        let available = pulp::x86::V3::is_available()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        available.then_some(Self(()))
    }
}

/// Runs intrinsics that touch no memory, given the proof.
macro_rules! with {
    ($proof:expr, $intrinsics:expr) => {{
        let _: Avx512 = $proof;
        // SAFETY: such intrinsics only need their features, which `try_new` has found.
        unsafe { $intrinsics }
    }};
}

impl Arithmetic for Avx512 {
    type Raw = __m512d;
    type Flags = __mmask8;

    operations! { #[inline(always)] s:
        add(a, b) => with!(s, _mm512_add_pd(a, b));
        sub(a, b) => with!(s, _mm512_sub_pd(a, b));
        mul(a, b) => with!(s, _mm512_mul_pd(a, b));
        div(a, b) => with!(s, _mm512_div_pd(a, b));
        min(a, b) => with!(s, _mm512_min_pd(a, b));
        max(a, b) => with!(s, _mm512_max_pd(a, b));
        sqrt(a) => with!(s, _mm512_sqrt_pd(a));
        mul_add(a, b, c) => with!(s, _mm512_fmadd_pd(a, b, c));
        scale(a, exponent) => with!(s, _mm512_scalef_pd(a, exponent));
        and(a, b) => with!(s, _mm512_and_pd(a, b));
        or(a, b) => with!(s, _mm512_or_pd(a, b));
        xor(a, b) => with!(s, _mm512_xor_pd(a, b));
        add_bits(a, b) => cast(with!(s, _mm512_add_epi64(cast(a), cast(b))));
        bits_to_exponent(a) => cast(with!(s, _mm512_slli_epi64::<52>(cast(a))));
        exponent_to_bits(a) => cast(with!(s, _mm512_srli_epi64::<52>(cast(a))));
        top_bit(a) => cast(with!(s, _mm512_srli_epi64::<63>(cast(a))));
        add_shorts(a, b) => cast(with!(s, _mm512_adds_epi16(cast(a), cast(b))));
        min_shorts(a, b) => cast(with!(s, _mm512_min_epi16(cast(a), cast(b))));
        max_shorts(a, b) => cast(with!(s, _mm512_max_epi16(cast(a), cast(b))));
        dot_shorts(a, b, sums) =>
            cast(with!(s, _mm512_add_epi32(_mm512_madd_epi16(cast(a), cast(b)), cast(sums))));
        interleave_shorts(even, odd) => cast(with!(s, {
            _mm512_mask_blend_epi16(0xaaaa_aaaa, cast(even), _mm512_slli_epi32::<16>(cast(odd)))
        }));
        add_ints(a, b) => cast(with!(s, _mm512_add_epi32(cast(a), cast(b))));
        min_ints(a, b) => cast(with!(s, _mm512_min_epi32(cast(a), cast(b))));
        max_ints(a, b) => cast(with!(s, _mm512_max_epi32(cast(a), cast(b))));
        mul_add_singles(a, b, c) => cast(with!(s, _mm512_fmadd_ps(cast(a), cast(b), cast(c))));
        round_singles(a) => cast(with!(s, _mm512_cvtps_epi32(cast(a))));
        add_bytes(a, b) => cast(with!(s, _mm512_add_epi8(cast(a), cast(b))));
        min_bytes(a, b) => cast(with!(s, _mm512_min_epi8(cast(a), cast(b))));
        lt(a, b) -> Flags => with!(s, _mm512_cmp_pd_mask::<_CMP_LT_OQ>(a, b));
        le(a, b) -> Flags => with!(s, _mm512_cmp_pd_mask::<_CMP_LE_OQ>(a, b));
        equals(a, b) -> Flags => with!(s, _mm512_cmp_pd_mask::<_CMP_EQ_OQ>(a, b));
        both(a: Flags, b: Flags) -> Flags => with!(s, _kand_mask8(a, b));
        either(a: Flags, b: Flags) -> Flags => with!(s, _kor_mask8(a, b));
        select(flags: Flags, yes, no) => with!(s, _mm512_mask_blend_pd(flags, no, yes));
        keep(flags: Flags, a) => with!(s, _mm512_maskz_mov_pd(flags, a));
        select_by_sign(a, negative, positive) =>
            s.select(with!(s, _mm512_movepi64_mask(cast(a))), negative, positive);
    }

    #[inline(always)]
    fn broadcast_single(self, value: f32) -> Self::Raw {
        cast(with!(self, _mm512_set1_ps(value)))
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        with!(self, _mm512_set1_pd(value))
    }

    #[inline(always)]
    fn flags_to_bits(self, flags: Self::Flags) -> u64 {
        flags.into()
    }

    #[inline(always)]
    fn bits_to_flags(self, bits: u64) -> Self::Flags {
        bits as u8
    }
}

impl Simd for Avx512 {
    #[inline(never)]
    fn apart<T>(self, code: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
        fn enabled<T>(code: impl FnOnce() -> T) -> T {
            code()
        }
        // SAFETY: `try_new` has found these features, the last four as part of `V3`.
        unsafe { enabled(code) }
    }

    #[inline(always)]
    fn look_up_bytes(self, table: &[i8; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        // One shuffle picks from 16 entries.
        let [low, high]: [__m128i; 2] = cast(*table);
        let places: __m512i = cast(places.raw);
        let entries = with!(self, {
            let lower = _mm512_shuffle_epi8(_mm512_broadcast_i32x4(low), places);
            let is_high = _mm512_test_epi8_mask(places, _mm512_set1_epi8(16));
            _mm512_mask_shuffle_epi8(lower, is_high, _mm512_broadcast_i32x4(high), places)
        });
        Lanes::new(self, cast(entries))
    }

    #[inline(always)]
    fn look_up_shorts(self, table: &[i16; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        let entries = with!(self, _mm512_permutexvar_epi16(cast(places.raw), cast(*table)));
        Lanes::new(self, cast(entries))
    }

    #[inline(always)]
    fn look_up_reals(self, table: &[f64; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        // One permutation picks from two registers, which hold 16 entries.
        let [a, b, c, d]: [__m512d; 4] = cast(*table);
        let places: __m512i = cast(places.raw);
        let entries = with!(self, {
            let is_high = _mm512_test_epi64_mask(places, _mm512_set1_epi64(16));
            let lower = _mm512_permutex2var_pd(a, places, b);
            _mm512_mask_blend_pd(is_high, lower, _mm512_permutex2var_pd(c, places, d))
        });
        Lanes::new(self, entries)
    }

    #[inline(always)]
    fn shift_shorts(self, lanes: Lanes<Self>, below: Lanes<Self>, places: usize) -> Lanes<Self> {
        // The places from 32 on are those of the second register.
        const UNSHIFTED: [i16; 32] = [
            32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53,
            54, 55, 56, 57, 58, 59, 60, 61, 62, 63,
        ];
        let shifted = with!(self, {
            let sources = _mm512_sub_epi16(cast(UNSHIFTED), _mm512_set1_epi16(places as i16));
            _mm512_permutex2var_epi16(cast(below.raw), sources, cast(lanes.raw))
        });
        Lanes::new(self, cast(shifted))
    }

    #[inline(always)]
    fn prefetch(self, address: *const f64) {
        with!(self, _mm_prefetch::<_MM_HINT_T1>(address.cast()));
    }

    #[inline(always)]
    fn transposed(self, mut rows: [Lanes<Self>; MOST_LANES]) -> [Lanes<Self>; MOST_LANES] {
        // Each round takes the even lanes of two neighbours to the first half, and the odd ones to the second.
        let even = cast([0u64, 2, 4, 6, 8, 10, 12, 14]);
        let odd = cast([1u64, 3, 5, 7, 9, 11, 13, 15]);
        unrolled!(_round in 0..3 => {
            let before = rows;
            unrolled!(k in 0..4 => {
                let (a, b) = (before[2 * k].raw, before[2 * k + 1].raw);
                rows[k].raw = with!(self, _mm512_permutex2var_pd(a, even, b));
                rows[k + 4].raw = with!(self, _mm512_permutex2var_pd(a, odd, b));
            });
        });
        rows
    }

    #[inline(always)]
    fn singles_of_ints(self, ints: Lanes<Self>) -> Lanes<Self> {
        Lanes::new(self, cast(with!(self, _mm512_cvtepi32_ps(cast(ints.raw)))))
    }

    #[inline(always)]
    fn signs_of_singles(self, singles: Lanes<Self>) -> u64 {
        with!(self, _mm512_movepi32_mask(cast(singles.raw))).into()
    }

    #[inline(always)]
    fn count_bits(self, words: Lanes<Self>, sums: Lanes<Self>) -> Lanes<Self> {
        let shorts = with!(self, {
            let table = cast([BITS_OF_NIBBLE; 4]);
            let nibble = _mm512_set1_epi8(0x0f);
            let low = _mm512_and_si512(cast(words.raw), nibble);
            let high = _mm512_and_si512(_mm512_srli_epi16::<4>(cast(words.raw)), nibble);
            let bytes =
                _mm512_add_epi8(_mm512_shuffle_epi8(table, low), _mm512_shuffle_epi8(table, high));
            _mm512_maddubs_epi16(bytes, _mm512_set1_epi8(1))
        });
        Lanes::new(self, self.dot_shorts(cast(shorts), cast([1i16; 32]), sums.raw))
    }

    #[inline(always)]
    fn sum_products<R: Summing<Self>>(self, routine: R) -> R::Output {
        match is_x86_feature_detected!("avx512vnni") {
            true => run_apart(self, routine, Vnni(())),
            false => run_apart(self, routine, Products),
        }
    }

    #[inline(always)]
    fn sum_shared_bits<R: Summing<Self>>(self, routine: R) -> R::Output {
        match is_x86_feature_detected!("avx512vpopcntdq") {
            true => run_apart(self, routine, Popcount(())),
            false => run_apart(self, routine, SharedBits),
        }
    }
}

// The two instructions below are written as assembly, so that they go into code for plain AVX-512. The
// compiler would also split the first one up again.

/// Proof that the processor has AVX-512 VNNI.
#[derive(Clone, Copy)]
struct Vnni(());

impl Term<Avx512> for Vnni {
    #[inline(always)]
    fn add(self, a: Lanes<Avx512>, b: Lanes<Avx512>, sums: Lanes<Avx512>) -> Lanes<Avx512> {
        #[inline]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
        unsafe fn fused(a: __m512d, b: __m512d, mut sums: __m512d) -> __m512d {
            // SAFETY: the caller has found VNNI, and the instruction touches only these registers.
            unsafe {
                asm!("vpdpwssd {}, {}, {}", inout(zmm_reg) sums, in(zmm_reg) a, in(zmm_reg) b,
                    options(pure, nomem, nostack, preserves_flags));
            }
            sums
        }
        // SAFETY: `self` proves VNNI, and the lanes prove the other features.
        Lanes::new(a.simd(), unsafe { fused(a.raw, b.raw, sums.raw) })
    }
}

/// Proof that the processor has AVX-512 VPOPCNTDQ.
#[derive(Clone, Copy)]
struct Popcount(());

impl Term<Avx512> for Popcount {
    #[inline(always)]
    fn add(self, a: Lanes<Avx512>, b: Lanes<Avx512>, sums: Lanes<Avx512>) -> Lanes<Avx512> {
        #[inline]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
        unsafe fn counted(mut words: __m512d, sums: __m512d) -> __m512d {
            // SAFETY: the caller has found VPOPCNTDQ, and the instruction touches only this register.
            unsafe {
                asm!("vpopcntd {0}, {0}", inout(zmm_reg) words,
                    options(pure, nomem, nostack, preserves_flags));
            }
            _mm512_castsi512_pd(_mm512_add_epi32(
                _mm512_castpd_si512(words),
                _mm512_castpd_si512(sums),
            ))
        }
        // SAFETY: `self` proves VPOPCNTDQ, and the lanes prove the other features.
        Lanes::new(a.simd(), unsafe { counted((a & b).raw, sums.raw) })
    }
}
