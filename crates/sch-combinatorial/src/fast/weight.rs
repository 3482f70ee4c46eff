//! Weights of sets of mappings, on lanes: the counterpart of [`Semiring`](crate::semiring::Semiring).

use std::f64::consts::{LN_2, LOG2_E};

use sch_core::internal::simd::math::{PowerOfTwo, scale, split};
use sch_core::internal::simd::{Arithmetic, Lanes, Simd};

use super::MOST_LANES;

/// The size of table that lanes look up fastest.
pub(crate) const TABLE_WIDTH: usize = 32;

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
    fn or_else(self, mask: Lanes<A>, other: Self) -> Self {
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
        for k in 0..N {
            self[k] = self[k].zip(other[k], combine);
        }
        self
    }

    #[inline(always)]
    fn tidy(mut self) -> Self {
        for part in &mut self {
            *part = part.tidy();
        }
        self
    }
}

/// The weight of a set of mappings in each lane.
pub(crate) trait Weight<A: Arithmetic>: Registers<A> {
    const LANES: usize = Lanes::<A>::COUNT;
    /// The weight in one lane.
    type One: Copy + 'static;
    /// No mapping at all.
    const NONE: Self::One;
    /// The empty mapping.
    const FREE: Self::One;

    /// The weight of one mapping.
    fn of_cost(cost: f64, temperature: f64) -> Self::One;

    /// The least cost or the soft-min, unless the weight may have left its range. No set of partial
    /// mappings may have multiplied a weight by more than `2^gain`, all cells of the table together.
    fn to_cost(weight: Self::One, temperature: f64, gain: f64) -> Option<f64>;

    fn splat(simd: A, weight: Self::One) -> Self;
    fn lane(&self, lane: usize) -> Self::One;
    fn set_lane(&mut self, lane: usize, weight: Self::One);

    #[inline(always)]
    fn gather(simd: A, weight: impl Fn(usize) -> Self::One) -> Self {
        let mut weights = Self::splat(simd, Self::NONE);
        for lane in 0..Self::LANES {
            weights.set_lane(lane, weight(lane));
        }
        weights
    }

    /// Each lane from its place in a table.
    #[inline(always)]
    fn look_up(simd: A, table: &[Self::One; TABLE_WIDTH], places: &[u8; MOST_LANES]) -> Self
    where
        A: Simd,
    {
        Self::gather(simd, |lane| table[usize::from(places[lane]) % TABLE_WIDTH])
    }

    /// The union of two sets of mappings.
    fn either(self, other: Self) -> Self;
    /// Each mapping of one set followed by each of the other.
    fn both(self, other: Self) -> Self;

    #[inline(always)]
    fn both_or(self, other: Self, alternative: Self) -> Self {
        self.both(other).either(alternative)
    }

    /// This step, after some mappings or after none.
    #[inline(always)]
    fn after_or_first(self, before: Self) -> Self {
        self.both_or(before, self)
    }
}

/// A [`Weight`] at a temperature above 0.
pub(crate) trait Sum<A: Arithmetic>: Weight<A> {
    /// The least power of two that [`Sum::of_parts`] takes.
    const LEAST_EXPONENT: f64;

    /// The weight `mantissa·2^exponent`, given also that product.
    fn of_parts(mantissa: Lanes<A>, exponent: Lanes<A>, product: Lanes<A>) -> Self;

    /// The weights of costs that are not negative.
    #[inline(always)]
    fn of_costs(costs: Lanes<A>, temperature: f64) -> Self {
        let rate = -LOG2_E / temperature;
        let power = PowerOfTwo::of(costs.min(costs.constant(Self::LEAST_EXPONENT / rate)), rate);
        let mantissa = power.numerator / power.denominator;
        Self::of_parts(mantissa, power.exponent, power.scale(mantissa))
    }
}

/// The items of [`Registers`] and [`Weight`] that are alike for a weight in one register.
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

macro_rules! lanes_of {
    ($one:ty) => {
        type One = $one;

        #[inline(always)]
        fn splat(simd: A, weight: $one) -> Self {
            let mut lanes = simd.splat(0.0);
            lanes.view_mut().fill(weight);
            Self(lanes)
        }

        #[inline(always)]
        fn lane(&self, lane: usize) -> $one {
            self.0.view()[lane]
        }

        #[inline(always)]
        fn set_lane(&mut self, lane: usize, weight: $one) {
            self.0.view_mut()[lane] = weight;
        }
    };
}

in_one_register!(Least Short Byte Linear);

/// The least cost.
#[derive(Clone, Copy)]
pub(crate) struct Least<A: Arithmetic>(pub Lanes<A>);

impl<A: Arithmetic> Weight<A> for Least<A> {
    lanes_of!(f64);
    const NONE: f64 = f64::INFINITY;
    const FREE: f64 = 0.0;

    fn of_cost(cost: f64, _: f64) -> f64 {
        cost
    }

    fn to_cost(weight: f64, _: f64, _: f64) -> Option<f64> {
        Some(weight)
    }

    #[inline(always)]
    fn either(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    fn both(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// The least of whole costs, in 16 bits and four times the lanes. Sums saturate, and the gain is
/// the most that negative costs can take off one.
#[derive(Clone, Copy)]
pub(crate) struct Short<A: Arithmetic>(Lanes<A>);

impl<A: Arithmetic> Weight<A> for Short<A> {
    lanes_of!(i16);
    const LANES: usize = 4 * Lanes::<A>::COUNT;
    const NONE: i16 = i16::MAX;
    const FREE: i16 = 0;

    fn of_cost(cost: f64, _: f64) -> i16 {
        cost as i16
    }

    fn to_cost(weight: i16, _: f64, gain: f64) -> Option<f64> {
        let cost = f64::from(weight);
        (weight > i16::MIN && cost + gain < f64::from(i16::MAX) && gain < f64::from(i16::MAX))
            .then_some(cost)
    }

    #[inline(always)]
    fn look_up(simd: A, table: &[i16; TABLE_WIDTH], places: &[u8; MOST_LANES]) -> Self
    where
        A: Simd,
    {
        Self(simd.look_up_shorts(table, &places.as_chunks().0[0]))
    }

    #[inline(always)]
    fn either(self, other: Self) -> Self {
        Self(self.0.min_shorts(other.0))
    }

    #[inline(always)]
    fn both(self, other: Self) -> Self {
        Self(self.0.add_shorts(other.0))
    }
}

/// The least cost of local alignments, in 8 bits. A sum counts down from 127, where it saturates, so
/// none is ever worse than the empty alignment. A step is its cost itself.
#[derive(Clone, Copy)]
pub(crate) struct Byte<A: Arithmetic>(Lanes<A>);

impl<A: Arithmetic> Weight<A> for Byte<A> {
    lanes_of!(i8);
    const LANES: usize = 8 * Lanes::<A>::COUNT;
    const NONE: i8 = i8::MAX;
    const FREE: i8 = i8::MAX;

    fn of_cost(cost: f64, _: f64) -> i8 {
        cost as i8
    }

    fn to_cost(weight: i8, _: f64, _: f64) -> Option<f64> {
        (weight > i8::MIN).then_some(f64::from(weight) - f64::from(i8::MAX))
    }

    #[inline(always)]
    fn look_up(simd: A, table: &[i8; TABLE_WIDTH], places: &[u8; MOST_LANES]) -> Self
    where
        A: Simd,
    {
        Self(simd.look_up_bytes(table, places))
    }

    #[inline(always)]
    fn either(self, other: Self) -> Self {
        Self(self.0.min_bytes(other.0))
    }

    #[inline(always)]
    fn both(self, other: Self) -> Self {
        Self(self.0.add_bytes(other.0))
    }

    #[inline(always)]
    fn after_or_first(self, before: Self) -> Self {
        self.both(before)
    }
}

/// The sum of `exp(−cost/T)` itself. It may overflow, which shows, or underflow, which does not.
#[derive(Clone, Copy)]
pub(crate) struct Linear<A: Arithmetic>(pub Lanes<A>);

impl<A: Arithmetic> Weight<A> for Linear<A> {
    lanes_of!(f64);
    const NONE: f64 = 0.0;
    const FREE: f64 = 1.0;

    fn of_cost(cost: f64, temperature: f64) -> f64 {
        (-cost / temperature).exp()
    }

    /// Each underflow loses at most `2^LEAST_EXPONENT`, and all of them must be lost in rounding.
    fn to_cost(weight: f64, temperature: f64, gain: f64) -> Option<f64> {
        let logarithm = weight.ln();
        let trusted = weight.is_finite() && logarithm * LOG2_E > Self::LEAST_EXPONENT + gain + 53.0;
        trusted.then_some(0.0 - temperature * logarithm)
    }

    #[inline(always)]
    fn either(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline(always)]
    fn both(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }

    #[inline(always)]
    fn both_or(self, other: Self, alternative: Self) -> Self {
        Self(self.0.mul_add(other.0, alternative.0))
    }
}

impl<A: Arithmetic> Sum<A> for Linear<A> {
    const LEAST_EXPONENT: f64 = -960.0;

    #[inline(always)]
    fn of_parts(_: Lanes<A>, _: Lanes<A>, product: Lanes<A>) -> Self {
        Self(product)
    }
}

/// The same sum, with a power of two of its own in each lane, so that nothing is out of range. The
/// mantissa is positive, and [`Registers::tidy`] keeps it within `2^±260`.
#[derive(Clone, Copy)]
pub(crate) struct Wide<A: Arithmetic> {
    pub mantissa: Lanes<A>,
    pub exponent: Lanes<A>,
}

impl<A: Arithmetic> Registers<A> for Wide<A> {
    #[inline(always)]
    fn zip(self, other: Self, combine: impl Copy + Fn(Lanes<A>, Lanes<A>) -> Lanes<A>) -> Self {
        Self {
            mantissa: combine(self.mantissa, other.mantissa),
            exponent: combine(self.exponent, other.exponent),
        }
    }

    #[inline(always)]
    fn tidy(self) -> Self {
        let (mantissa, exponent) = split(self.mantissa);
        Self { mantissa, exponent: self.exponent + exponent }
    }
}

impl<A: Arithmetic> Weight<A> for Wide<A> {
    type One = (f64, f64);
    const NONE: (f64, f64) = (1.0, f64::NEG_INFINITY);
    const FREE: (f64, f64) = (1.0, 0.0);

    fn of_cost(cost: f64, temperature: f64) -> (f64, f64) {
        let power = -cost / temperature * LOG2_E;
        if power.is_finite() {
            ((power - power.round()).exp2(), power.round())
        } else {
            (1.0, power)
        }
    }

    fn to_cost((mantissa, exponent): (f64, f64), temperature: f64, _: f64) -> Option<f64> {
        // With the mantissa near 1, the two terms cannot cancel.
        let shift = mantissa.log2().round();
        let logarithm = (mantissa * (-shift).exp2()).ln() + (exponent + shift) * LN_2;
        (exponent.abs() < -0.5 * Self::LEAST_EXPONENT).then_some(0.0 - temperature * logarithm)
    }

    #[inline(always)]
    fn splat(simd: A, (mantissa, exponent): (f64, f64)) -> Self {
        Self { mantissa: simd.splat(mantissa), exponent: simd.splat(exponent) }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> (f64, f64) {
        (self.mantissa.view()[lane], self.exponent.view()[lane])
    }

    #[inline(always)]
    fn set_lane(&mut self, lane: usize, weight: (f64, f64)) {
        (self.mantissa.view_mut()[lane], self.exponent.view_mut()[lane]) = weight;
    }

    #[inline(always)]
    fn either(self, other: Self) -> Self {
        // The sign of the difference picks the term to scale down. Two NONEs differ by NaN.
        let difference = self.exponent - other.exponent;
        let down = (difference | -0.0).max(difference.constant(-640.0));
        let larger = difference.select(other.mantissa, self.mantissa);
        let smaller = difference.select(self.mantissa, other.mantissa);
        Self {
            mantissa: larger + scale(smaller, down),
            exponent: self.exponent.max(other.exponent),
        }
    }

    #[inline(always)]
    fn both(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }
}

impl<A: Arithmetic> Sum<A> for Wide<A> {
    const LEAST_EXPONENT: f64 = -((1u64 << 50) as f64);

    #[inline(always)]
    fn of_parts(mantissa: Lanes<A>, exponent: Lanes<A>, _: Lanes<A>) -> Self {
        Self { mantissa, exponent }
    }
}
