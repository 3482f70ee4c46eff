//! The instruction sets, and the choice between them at run time.

use bytemuck::{Pod, cast};

use super::{LANES, Lanes};

/// Proof that an instruction set is available, and its operations on raw registers.
///
/// Comparisons give a mask of all ones or all zeros in each lane. `min` and `max` return their
/// second operand if either is NaN.
#[allow(missing_docs)]
pub trait Arithmetic: Copy + Send + Sync {
    type Raw: Pod;

    fn broadcast(self, value: f64) -> Self::Raw;
    fn add(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn sub(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn mul(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn div(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn min(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn max(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn and(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn or(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn lt(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn le(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    fn sqrt(self, a: Self::Raw) -> Self::Raw;
    /// `a·b + c`, fused or not.
    fn mul_add(self, a: Self::Raw, b: Self::Raw, c: Self::Raw) -> Self::Raw;
    fn select(self, mask: Self::Raw, yes: Self::Raw, no: Self::Raw) -> Self::Raw;
    fn any(self, mask: Self::Raw) -> bool;
    fn all(self, mask: Self::Raw) -> bool;
    fn add_bits(self, a: Self::Raw, b: Self::Raw) -> Self::Raw;
    /// Shifts the bits left by 52.
    fn bits_to_exponent(self, a: Self::Raw) -> Self::Raw;
    /// Shifts the bits right by 52.
    fn exponent_to_bits(self, a: Self::Raw) -> Self::Raw;
}

/// An instruction set whose registers hold exactly [`LANES`] numbers.
#[allow(missing_docs)]
pub trait Simd: Arithmetic {
    /// Hints that this address will be read soon. Any address is allowed.
    #[inline(always)]
    fn prefetch(self, _address: *const f64) {}

    #[inline(always)]
    fn load(self, values: &[f64; LANES]) -> Lanes<Self> {
        Lanes::new(self, cast(*values))
    }

    /// Loads up to [`LANES`] values, and fills the other lanes with `padding`.
    #[inline(always)]
    fn load_partial(self, values: &[f64], padding: f64) -> Lanes<Self> {
        self.load(&std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(padding)))
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Lanes<Self> {
        Lanes::new(self, self.broadcast(value))
    }
}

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
    /// Plain arrays, which the compiler maps to the baseline vectors (SSE2, NEON).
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
            Self::Portable => routine.run(Portable),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => simd.vectorize(
                #[inline(always)]
                || routine.run(simd),
            ),
        }
    }
}

/// Defines methods of [`Arithmetic`] from raw registers to a raw register.
macro_rules! operations {
    ($simd:ident: $($name:ident($($operand:ident),*) => $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($operand: Self::Raw),*) -> Self::Raw {
            let $simd = self;
            $body
        }
    )*};
}

#[derive(Clone, Copy)]
struct Portable;

impl Portable {
    #[inline(always)]
    fn each(self, lane: impl Fn(usize) -> f64) -> [f64; LANES] {
        [lane(0), lane(1), lane(2), lane(3)]
    }

    #[inline(always)]
    fn bits(self, lane: impl Fn(usize) -> u64) -> [f64; LANES] {
        cast([lane(0), lane(1), lane(2), lane(3)])
    }
}

impl Simd for Portable {}

impl Arithmetic for Portable {
    type Raw = [f64; LANES];

    operations! { s:
        add(a, b) => s.each(|k| a[k] + b[k]);
        sub(a, b) => s.each(|k| a[k] - b[k]);
        mul(a, b) => s.each(|k| a[k] * b[k]);
        div(a, b) => s.each(|k| a[k] / b[k]);
        min(a, b) => s.each(|k| if a[k] < b[k] { a[k] } else { b[k] });
        max(a, b) => s.each(|k| if a[k] > b[k] { a[k] } else { b[k] });
        and(a, b) => s.bits(|k| a[k].to_bits() & b[k].to_bits());
        or(a, b) => s.bits(|k| a[k].to_bits() | b[k].to_bits());
        lt(a, b) => s.bits(|k| u64::from(a[k] < b[k]).wrapping_neg());
        le(a, b) => s.bits(|k| u64::from(a[k] <= b[k]).wrapping_neg());
        sqrt(a) => s.each(|k| a[k].sqrt());
        mul_add(a, b, c) => s.each(|k| {
            if cfg!(target_arch = "aarch64") { a[k].mul_add(b[k], c[k]) } else { a[k] * b[k] + c[k] }
        });
        select(mask, yes, no) => s.each(|k| if mask[k].is_sign_negative() { yes[k] } else { no[k] });
        add_bits(a, b) => s.bits(|k| a[k].to_bits().wrapping_add(b[k].to_bits()));
        bits_to_exponent(a) => s.bits(|k| a[k].to_bits() << 52);
        exponent_to_bits(a) => s.bits(|k| a[k].to_bits() >> 52);
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        [value; LANES]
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

#[cfg(target_arch = "x86_64")]
impl Arithmetic for pulp::x86::V3 {
    type Raw = std::arch::x86_64::__m256d;

    operations! { s:
        add(a, b) => s.avx._mm256_add_pd(a, b);
        sub(a, b) => s.avx._mm256_sub_pd(a, b);
        mul(a, b) => s.avx._mm256_mul_pd(a, b);
        div(a, b) => s.avx._mm256_div_pd(a, b);
        min(a, b) => s.avx._mm256_min_pd(a, b);
        max(a, b) => s.avx._mm256_max_pd(a, b);
        and(a, b) => s.avx._mm256_and_pd(a, b);
        or(a, b) => s.avx._mm256_or_pd(a, b);
        lt(a, b) => s.avx._mm256_cmp_pd::<{ std::arch::x86_64::_CMP_LT_OQ }>(a, b);
        le(a, b) => s.avx._mm256_cmp_pd::<{ std::arch::x86_64::_CMP_LE_OQ }>(a, b);
        sqrt(a) => s.avx._mm256_sqrt_pd(a);
        mul_add(a, b, c) => s.fma._mm256_fmadd_pd(a, b, c);
        select(mask, yes, no) => s.avx._mm256_blendv_pd(no, yes, mask);
        add_bits(a, b) => cast(s.avx2._mm256_add_epi64(cast(a), cast(b)));
        bits_to_exponent(a) => cast(s.avx2._mm256_slli_epi64::<52>(cast(a)));
        exponent_to_bits(a) => cast(s.avx2._mm256_srli_epi64::<52>(cast(a)));
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        self.avx._mm256_set1_pd(value)
    }

    #[inline(always)]
    fn any(self, mask: Self::Raw) -> bool {
        self.avx._mm256_movemask_pd(mask) != 0
    }

    #[inline(always)]
    fn all(self, mask: Self::Raw) -> bool {
        self.avx._mm256_movemask_pd(mask) == 0b1111
    }
}

#[cfg(target_arch = "x86_64")]
impl Simd for pulp::x86::V3 {
    #[inline(always)]
    fn prefetch(self, address: *const f64) {
        self.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
}

/// Two registers in step. A long chain of dependent operations leaves a processor half idle, and
/// two interleaved chains fill it.
#[derive(Clone, Copy)]
pub(super) struct Twice<S>(pub S);

macro_rules! on_both {
    ($($name:ident($($operand:ident),*))*) => {
        operations! { twice: $(
            $name($($operand),*) => [twice.0.$name($($operand[0]),*), twice.0.$name($($operand[1]),*)];
        )* }
    };
}

impl<S: Arithmetic> Arithmetic for Twice<S> {
    type Raw = [S::Raw; 2];

    on_both! {
        add(a, b) sub(a, b) mul(a, b) div(a, b) min(a, b) max(a, b) and(a, b) or(a, b) lt(a, b)
        le(a, b) sqrt(a) mul_add(a, b, c) select(mask, yes, no) add_bits(a, b)
        bits_to_exponent(a) exponent_to_bits(a)
    }

    #[inline(always)]
    fn broadcast(self, value: f64) -> Self::Raw {
        [self.0.broadcast(value); 2]
    }

    #[inline(always)]
    fn any(self, mask: Self::Raw) -> bool {
        self.0.any(self.0.or(mask[0], mask[1]))
    }

    #[inline(always)]
    fn all(self, mask: Self::Raw) -> bool {
        self.0.all(self.0.and(mask[0], mask[1]))
    }
}
