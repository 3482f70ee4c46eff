//! Weights of sets of mappings, on lanes: the counterpart of [`Semiring`](crate::semiring::Semiring).

mod least;
mod sums;

use std::f64::consts::LOG2_E;

pub(crate) use least::{Byte, Int, Least, Short};
pub(crate) use sums::{Linear, NEGLIGIBLE_EXPONENT, PRECISION, Wide};

use sch_base::simd::math::PowerOfTwo;
use sch_base::simd::{Arithmetic, Lanes, Mask, Simd, TABLE_WIDTH};
use sch_base::unrolled;

/// A value that is made of registers.
pub(crate) trait Registers<A: Arithmetic>: Copy {
    /// Combines each register with its like in another value. Mark the closure `#[inline(always)]`.
    fn zip(self, other: Self, combine: impl Copy + Fn(Lanes<A>, Lanes<A>) -> Lanes<A>) -> Self;

    /// The same value, in a form that keeps it in range for 64 more steps.
    #[inline(always)]
    fn tidy(self) -> Self {
        self
    }

    /// This value in the lanes of the mask, and the other elsewhere.
    #[inline(always)]
    fn or_else(self, mask: Mask<A>, other: Self) -> Self {
        self.zip(
            other,
            #[inline(always)]
            |yes, no| mask.select(yes, no),
        )
    }
}

impl<A: Arithmetic> Registers<A> for () {
    fn zip(self, (): (), _: impl Copy + Fn(Lanes<A>, Lanes<A>) -> Lanes<A>) {}
}

impl<A: Arithmetic> Registers<A> for Lanes<A> {
    #[inline(always)]
    fn zip(self, other: Self, combine: impl Copy + Fn(Self, Self) -> Self) -> Self {
        combine(self, other)
    }
}

impl<A: Arithmetic, T: Registers<A>, const N: usize> Registers<A> for [T; N] {
    #[inline(always)]
    fn zip(mut self, other: Self, combine: impl Copy + Fn(Lanes<A>, Lanes<A>) -> Lanes<A>) -> Self {
        unrolled!(k in 0..N => self[k] = self[k].zip(other[k], combine));
        self
    }

    #[inline(always)]
    fn tidy(mut self) -> Self {
        unrolled!(k in 0..N => self[k] = self[k].tidy());
        self
    }
}

/// The weight of a step in each lane.
pub(crate) trait Packed<A: Arithmetic>: Registers<A> {
    /// The bytes of a register that each lane takes.
    const BYTES: usize = 8;
    const LANES: usize = 8 / Self::BYTES * A::LANES;
    /// The weight in one lane.
    type Scalar: Copy + 'static;
    /// No mapping at all.
    const NONE: Self::Scalar;

    /// The weight of one mapping.
    fn of_cost(cost: f64, temperature: f64) -> Self::Scalar;

    fn splat(simd: A, weight: Self::Scalar) -> Self;
    fn lane(&self, lane: usize) -> Self::Scalar;
    fn set_lane(&mut self, lane: usize, weight: Self::Scalar);

    #[inline(always)]
    fn gather(simd: A, weight: impl Fn(usize) -> Self::Scalar) -> Self {
        let mut weights = Self::splat(simd, Self::NONE);
        for lane in 0..Self::LANES {
            weights.set_lane(lane, weight(lane));
        }
        weights
    }

    /// Each lane from its place in a table. The places are integers as wide as the lanes.
    #[inline(always)]
    fn look_up(simd: A, table: &[Self::Scalar; TABLE_WIDTH], places: Lanes<A>) -> Self
    where
        A: Simd,
    {
        Self::gather(simd, |lane| table[places.view::<u64>()[lane] as usize % TABLE_WIDTH])
    }
}

/// The weight of a set of mappings in each lane.
pub(crate) trait Weight<A: Arithmetic>: Packed<A> {
    /// The empty mapping.
    const FREE: Self::Scalar;

    /// The least cost or the soft-min, unless the weight may have left its range. For a sum, `2^gain`
    /// bounds the factors by which what is lost in the cells can have grown, added over the table.
    fn to_cost(weight: Self::Scalar, temperature: f64, gain: f64) -> Option<f64>;

    /// The union of two sets of mappings.
    fn either(self, other: Self) -> Self;
    /// Each mapping of one set followed by each of the other.
    fn both(self, other: Self) -> Self;

    /// `self.both(other).either(alternative)`, which may be one fused instruction.
    #[inline(always)]
    fn both_or(self, other: Self, alternative: Self) -> Self {
        self.both(other).either(alternative)
    }
}

/// A [`Weight`] at a temperature above 0.
pub(crate) trait Sum<A: Arithmetic>: Weight<A> {
    /// The least power of two that [`Sum::of_parts`] takes.
    const LEAST_EXPONENT: f64;

    /// The weight `mantissa·2^exponent`.
    fn of_parts(mantissa: Lanes<A>, exponent: Lanes<A>) -> Self;

    /// The weights of costs that are not negative.
    #[inline(always)]
    fn of_costs(costs: Lanes<A>, temperature: f64) -> Self {
        let rate = -LOG2_E / temperature;
        let power = PowerOfTwo::of(costs.min(costs.constant(Self::LEAST_EXPONENT / rate)), rate);
        Self::of_parts(power.mantissa(1.0), power.exponent)
    }
}

/// Implements [`Registers`] for weights that are one register.
macro_rules! in_one_register {
    ($($weight:ident)*) => {$(
        impl<A: Arithmetic> Registers<A> for $weight<A> {
            #[inline(always)]
            fn zip(self, other: Self, combine: impl Copy + Fn(Lanes<A>, Lanes<A>) -> Lanes<A>) -> Self {
                Self(combine(self.0, other.0))
            }
        }
    )*};
}

/// The access to the lanes of such a weight.
macro_rules! lanes_of {
    ($scalar:ty, $look_up:ident) => {
        lanes_of!($scalar);

        #[inline(always)]
        fn look_up(
            simd: A,
            table: &[$scalar; sch_base::simd::TABLE_WIDTH],
            places: Lanes<A>,
        ) -> Self
        where
            A: sch_base::simd::Simd,
        {
            Self(simd.$look_up(table, places))
        }
    };
    ($scalar:ty) => {
        const BYTES: usize = size_of::<$scalar>();
        type Scalar = $scalar;

        #[inline(always)]
        fn splat(simd: A, weight: $scalar) -> Self {
            Self(simd.splat(sch_base::simd::packed([weight; 8 / size_of::<$scalar>()])))
        }

        #[inline(always)]
        fn lane(&self, lane: usize) -> $scalar {
            self.0.view()[lane]
        }

        #[inline(always)]
        fn set_lane(&mut self, lane: usize, weight: $scalar) {
            self.0.view_mut()[lane] = weight;
        }
    };
}

use {in_one_register, lanes_of};
