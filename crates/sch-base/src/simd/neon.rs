//! Four lanes on NEON, in pairs of registers. The 32 registers then hold as much as those of AVX2.

use std::arch::aarch64::{float64x2_t, uint8x16_t, uint64x2_t};

use bytemuck::cast;
use pulp::aarch64::Neon;

use super::backend::{Simd, TABLE_WIDTH, operations};
use super::lanes::{Arithmetic, Lanes};
use super::several::Several;

impl Arithmetic for Neon {
    type Raw = float64x2_t;
    type Flags = uint64x2_t;

    operations! { #[inline(always)] s:
        add(a, b) => s.neon.vaddq_f64(a, b);
        sub(a, b) => s.neon.vsubq_f64(a, b);
        mul(a, b) => s.neon.vmulq_f64(a, b);
        div(a, b) => s.neon.vdivq_f64(a, b);
        min(a, b) => s.neon.vminnmq_f64(a, b);
        max(a, b) => s.neon.vmaxnmq_f64(a, b);
        sqrt(a) => s.neon.vsqrtq_f64(a);
        mul_add(a, b, c) => s.neon.vfmaq_f64(c, a, b);
        and(a, b) => cast(s.neon.vandq_u64(cast(a), cast(b)));
        or(a, b) => cast(s.neon.vorrq_u64(cast(a), cast(b)));
        xor(a, b) => cast(s.neon.veorq_u64(cast(a), cast(b)));
        add_bits(a, b) => cast(s.neon.vaddq_u64(cast(a), cast(b)));
        bits_to_exponent(a) => cast(s.neon.vshlq_n_u64::<52>(cast(a)));
        exponent_to_bits(a) => cast(s.neon.vshrq_n_u64::<52>(cast(a)));
        top_bit(a) => cast(s.neon.vshrq_n_u64::<63>(cast(a)));
        add_shorts(a, b) => cast(s.neon.vqaddq_s16(cast(a), cast(b)));
        min_shorts(a, b) => cast(s.neon.vminq_s16(cast(a), cast(b)));
        max_shorts(a, b) => cast(s.neon.vmaxq_s16(cast(a), cast(b)));
        dot_shorts(a, b, sums) => {
            let low = s.neon.vmull_s16(s.neon.vget_low_s16(cast(a)), s.neon.vget_low_s16(cast(b)));
            let pairs = s.neon.vpaddq_s32(low, s.neon.vmull_high_s16(cast(a), cast(b)));
            cast(s.neon.vaddq_s32(pairs, cast(sums)))
        };
        interleave_shorts(even, odd) => cast(s.neon.vtrn1q_s16(cast(even), cast(odd)));
        add_ints(a, b) => cast(s.neon.vaddq_s32(cast(a), cast(b)));
        min_ints(a, b) => cast(s.neon.vminq_s32(cast(a), cast(b)));
        max_ints(a, b) => cast(s.neon.vmaxq_s32(cast(a), cast(b)));
        mul_add_singles(a, b, c) => cast(s.neon.vfmaq_f32(cast(c), cast(a), cast(b)));
        round_singles(a) => cast(s.neon.vcvtnq_s32_f32(cast(a)));
        add_bytes(a, b) => cast(s.neon.vaddq_s8(cast(a), cast(b)));
        min_bytes(a, b) => cast(s.neon.vminq_s8(cast(a), cast(b)));
        lt(a, b) -> Flags => s.neon.vcltq_f64(a, b);
        le(a, b) -> Flags => s.neon.vcleq_f64(a, b);
        equals(a, b) -> Flags => s.neon.vceqq_f64(a, b);
        both(a: Flags, b: Flags) -> Flags => s.neon.vandq_u64(a, b);
        either(a: Flags, b: Flags) -> Flags => s.neon.vorrq_u64(a, b);
        select(flags: Flags, yes, no) => s.neon.vbslq_f64(flags, yes, no);
        keep(flags: Flags, a) => s.and(cast(flags), a);
        select_by_sign(a, negative, positive) =>
            s.select(s.neon.vcltzq_s64(cast(a)), negative, positive);
    }

    #[inline(always)]
    fn broadcast_single(self, value: f32) -> Self::Raw {
        cast([value; 4])
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        cast([value; 2])
    }

    #[inline(always)]
    fn flags_to_bits(self, flags: Self::Flags) -> u64 {
        let [low, high]: [u64; 2] = cast(flags);
        low & 1 | high & 2
    }

    #[inline(always)]
    fn bits_to_flags(self, bits: u64) -> Self::Flags {
        self.neon.vtstq_u64(cast([bits; 2]), cast([1u64, 2]))
    }
}

impl Simd for Several<Neon, 2> {
    #[inline(never)]
    fn apart<T>(self, code: impl FnOnce() -> T) -> T {
        code()
    }

    #[inline(always)]
    fn look_up_bytes(self, table: &[i8; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        let entries = |places| cast(self.0.neon.vqtbl2q_u8(cast(*table), cast(places)));
        Lanes::new(self, places.raw.map(entries))
    }

    #[inline(always)]
    fn look_up_shorts(self, table: &[i16; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        let neon = self.0.neon;
        let entries = |places| {
            // Entry k is the bytes 2k and 2k + 1.
            let bytes: uint8x16_t =
                cast(neon.vmlaq_u16(cast([0x0100u16; 8]), cast(places), cast([0x0202u16; 8])));
            cast(neon.vqtbl4q_u8(cast(*table), bytes))
        };
        Lanes::new(self, places.raw.map(entries))
    }
}
