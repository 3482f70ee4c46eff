//! Four lanes on AVX2 with fused multiply-add.

use std::arch::x86_64::{__m256d, __m256i, _CMP_EQ_OQ, _CMP_LE_OQ, _CMP_LT_OQ, _MM_HINT_T1};

use bytemuck::cast;
use pulp::x86::V3;

use super::backend::{Simd, TABLE_WIDTH, operations};
use super::lanes::{Arithmetic, Lanes, MOST_LANES};
use super::sums::BITS_OF_NIBBLE;

impl Arithmetic for V3 {
    type Raw = __m256d;
    type Flags = __m256d;

    operations! { #[inline(always)] s:
        add(a, b) => s.avx._mm256_add_pd(a, b);
        sub(a, b) => s.avx._mm256_sub_pd(a, b);
        mul(a, b) => s.avx._mm256_mul_pd(a, b);
        div(a, b) => s.avx._mm256_div_pd(a, b);
        min(a, b) => s.avx._mm256_min_pd(a, b);
        max(a, b) => s.avx._mm256_max_pd(a, b);
        and(a, b) => s.avx._mm256_and_pd(a, b);
        or(a, b) => s.avx._mm256_or_pd(a, b);
        xor(a, b) => s.avx._mm256_xor_pd(a, b);
        lt(a, b) -> Flags => s.avx._mm256_cmp_pd::<_CMP_LT_OQ>(a, b);
        le(a, b) -> Flags => s.avx._mm256_cmp_pd::<_CMP_LE_OQ>(a, b);
        equals(a, b) -> Flags => s.avx._mm256_cmp_pd::<_CMP_EQ_OQ>(a, b);
        sqrt(a) => s.avx._mm256_sqrt_pd(a);
        mul_add(a, b, c) => s.fma._mm256_fmadd_pd(a, b, c);
        both(a: Flags, b: Flags) -> Flags => s.and(a, b);
        either(a: Flags, b: Flags) -> Flags => s.or(a, b);
        select(flags: Flags, yes, no) => s.select_by_sign(flags, yes, no);
        keep(flags: Flags, a) => s.and(flags, a);
        select_by_sign(a, negative, positive) => s.avx._mm256_blendv_pd(positive, negative, a);
        add_bits(a, b) => cast(s.avx2._mm256_add_epi64(cast(a), cast(b)));
        bits_to_exponent(a) => cast(s.avx2._mm256_slli_epi64::<52>(cast(a)));
        exponent_to_bits(a) => cast(s.avx2._mm256_srli_epi64::<52>(cast(a)));
        top_bit(a) => cast(s.avx2._mm256_srli_epi64::<63>(cast(a)));
        add_shorts(a, b) => cast(s.avx2._mm256_adds_epi16(cast(a), cast(b)));
        add_bytes(a, b) => cast(s.avx2._mm256_add_epi8(cast(a), cast(b)));
        min_bytes(a, b) => cast(s.avx2._mm256_min_epi8(cast(a), cast(b)));
        min_shorts(a, b) => cast(s.avx2._mm256_min_epi16(cast(a), cast(b)));
        max_shorts(a, b) => cast(s.avx2._mm256_max_epi16(cast(a), cast(b)));
        dot_shorts(a, b, sums) =>
            cast(s.avx2._mm256_add_epi32(s.avx2._mm256_madd_epi16(cast(a), cast(b)), cast(sums)));
        interleave_shorts(even, odd) => {
            let raised = s.avx2._mm256_slli_epi32::<16>(cast(odd));
            cast(s.avx2._mm256_blend_epi16::<0b1010_1010>(cast(even), raised))
        };
        add_ints(a, b) => cast(s.avx2._mm256_add_epi32(cast(a), cast(b)));
        min_ints(a, b) => cast(s.avx2._mm256_min_epi32(cast(a), cast(b)));
        max_ints(a, b) => cast(s.avx2._mm256_max_epi32(cast(a), cast(b)));
        mul_add_singles(a, b, c) => cast(s.fma._mm256_fmadd_ps(cast(a), cast(b), cast(c)));
        round_singles(a) => cast(s.avx._mm256_cvtps_epi32(cast(a)));
    }

    #[inline(always)]
    fn broadcast_single(self, value: f32) -> Self::Raw {
        cast(self.avx._mm256_set1_ps(value))
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        self.avx._mm256_set1_pd(value)
    }

    #[inline(always)]
    fn flags_to_bits(self, flags: Self::Flags) -> u64 {
        self.avx._mm256_movemask_pd(flags) as u64
    }

    #[inline(always)]
    fn bits_to_flags(self, bits: u64) -> Self::Flags {
        let lane_bits: __m256i = cast([1u64, 2, 4, 8]);
        cast(
            self.avx2._mm256_cmpeq_epi64(
                self.avx2._mm256_and_si256(cast([bits; 4]), lane_bits),
                lane_bits,
            ),
        )
    }
}

impl Simd for V3 {
    #[inline(never)]
    fn apart<T>(self, code: impl FnOnce() -> T) -> T {
        self.vectorize(code)
    }

    #[inline(always)]
    fn look_up_bytes(self, table: &[i8; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        Lanes::new(self, cast(shuffle::<2>(self, cast(*table), cast(places.raw))))
    }

    #[inline(always)]
    fn look_up_shorts(self, table: &[i16; TABLE_WIDTH], places: Lanes<Self>) -> Lanes<Self> {
        let Self { avx, avx2, .. } = self;
        // Entry k is the bytes 2k and 2k + 1.
        let twice = avx2._mm256_mullo_epi16(cast(places.raw), avx._mm256_set1_epi16(0x0202));
        let bytes = avx2._mm256_add_epi16(twice, avx._mm256_set1_epi16(0x0100));
        Lanes::new(self, cast(shuffle::<4>(self, cast(*table), bytes)))
    }

    #[inline(always)]
    fn shift_shorts(self, lanes: Lanes<Self>, below: Lanes<Self>, places: usize) -> Lanes<Self> {
        let Self { avx2, .. } = self;
        // Bytes move only within a half, so each half is set beside the one below it.
        let halves_below = avx2._mm256_permute2x128_si256::<0x21>(cast(below.raw), cast(lanes.raw));
        let shifted = match places {
            1 => avx2._mm256_alignr_epi8::<14>(cast(lanes.raw), halves_below),
            2 => avx2._mm256_alignr_epi8::<12>(cast(lanes.raw), halves_below),
            4 => avx2._mm256_alignr_epi8::<8>(cast(lanes.raw), halves_below),
            _ => halves_below,
        };
        Lanes::new(self, cast(shifted))
    }

    #[inline(always)]
    fn prefetch(self, address: *const f64) {
        self.sse._mm_prefetch::<_MM_HINT_T1>(address.cast());
    }

    #[inline(always)]
    fn transposed(self, mut rows: [Lanes<Self>; MOST_LANES]) -> [Lanes<Self>; MOST_LANES] {
        let [a, b, c, d, ..] = rows;
        let even =
            [self.avx._mm256_unpacklo_pd(a.raw, b.raw), self.avx._mm256_unpacklo_pd(c.raw, d.raw)];
        let odd =
            [self.avx._mm256_unpackhi_pd(a.raw, b.raw), self.avx._mm256_unpackhi_pd(c.raw, d.raw)];
        rows[0].raw = self.avx._mm256_permute2f128_pd::<0x20>(even[0], even[1]);
        rows[1].raw = self.avx._mm256_permute2f128_pd::<0x20>(odd[0], odd[1]);
        rows[2].raw = self.avx._mm256_permute2f128_pd::<0x31>(even[0], even[1]);
        rows[3].raw = self.avx._mm256_permute2f128_pd::<0x31>(odd[0], odd[1]);
        rows
    }

    #[inline(always)]
    fn singles_of_ints(self, ints: Lanes<Self>) -> Lanes<Self> {
        Lanes::new(self, cast(self.avx._mm256_cvtepi32_ps(cast(ints.raw))))
    }

    #[inline(always)]
    fn signs_of_singles(self, singles: Lanes<Self>) -> u64 {
        self.avx._mm256_movemask_ps(cast(singles.raw)) as u64
    }

    #[inline(always)]
    fn count_bits(self, words: Lanes<Self>, sums: Lanes<Self>) -> Lanes<Self> {
        let Self { avx, avx2, .. } = self;
        let table = cast([BITS_OF_NIBBLE; 2]);
        let nibble = avx._mm256_set1_epi8(0x0f);
        let low = avx2._mm256_and_si256(cast(words.raw), nibble);
        let high = avx2._mm256_and_si256(avx2._mm256_srli_epi16::<4>(cast(words.raw)), nibble);
        let of_low = avx2._mm256_shuffle_epi8(table, low);
        let bytes = avx2._mm256_add_epi8(of_low, avx2._mm256_shuffle_epi8(table, high));
        let shorts = avx2._mm256_maddubs_epi16(bytes, avx._mm256_set1_epi8(1));
        Lanes::new(self, self.dot_shorts(cast(shorts), cast([1i16; 16]), sums.raw))
    }
}

/// The bytes at these places of a table. One instruction picks from 16, and gives 0 where the top bit
/// of its index is set.
#[inline(always)]
fn shuffle<const PARTS: usize>(
    V3 { avx, avx2, .. }: V3,
    table: [[u8; 16]; PARTS],
    places: __m256i,
) -> __m256i {
    let mut entries = avx._mm256_setzero_si256();
    for (part, bytes) in table.into_iter().enumerate() {
        let within = avx2._mm256_xor_si256(places, avx._mm256_set1_epi8(16 * part as i8));
        // Adding 0x70 sets the top bit of every index that is not in this part.
        let indices = avx2._mm256_add_epi8(within, avx._mm256_set1_epi8(0x70));
        entries =
            avx2._mm256_or_si256(entries, avx2._mm256_shuffle_epi8(cast([bytes; 2]), indices));
    }
    entries
}
