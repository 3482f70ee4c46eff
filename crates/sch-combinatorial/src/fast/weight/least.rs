//! Weights at temperature 0.

use sch_base::simd::{Arithmetic, Lanes};

use super::{Packed, Registers, Weight, in_one_register, lanes_of};

in_one_register!(Least Int Short Byte);

/// The least cost.
#[derive(Clone, Copy)]
pub(crate) struct Least<A: Arithmetic>(pub Lanes<A>);

impl<A: Arithmetic> Packed<A> for Least<A> {
    lanes_of!(f64, look_up_reals);
    const NONE: f64 = f64::INFINITY;

    fn of_cost(cost: f64, _: f64) -> f64 {
        cost
    }
}

impl<A: Arithmetic> Weight<A> for Least<A> {
    const FREE: f64 = 0.0;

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

/// The least of whole costs, in 32 bits and twice the lanes. Sums wrap, so the caller must know
/// that they stay within [`Int::RANGE`].
#[derive(Clone, Copy)]
pub(crate) struct Int<A: Arithmetic>(Lanes<A>);

impl<A: Arithmetic> Int<A> {
    /// A cost of this size neither reaches the weight of no mapping, nor overflows if added to that.
    pub const RANGE: f64 = (1 << 28) as f64;
}

impl<A: Arithmetic> Packed<A> for Int<A> {
    lanes_of!(i32);
    const NONE: i32 = 1 << 30;

    #[inline]
    fn of_cost(cost: f64, _: f64) -> i32 {
        (cost as i32).min(Self::NONE)
    }
}

impl<A: Arithmetic> Weight<A> for Int<A> {
    const FREE: i32 = 0;

    fn to_cost(weight: i32, _: f64, _: f64) -> Option<f64> {
        Some(weight.into())
    }

    #[inline(always)]
    fn either(self, other: Self) -> Self {
        Self(self.0.min_ints(other.0))
    }

    #[inline(always)]
    fn both(self, other: Self) -> Self {
        Self(self.0.add_ints(other.0))
    }
}

/// The least of whole costs, in 16 bits and four times the lanes. Sums saturate, and the gain is
/// the most that negative costs can take off one.
#[derive(Clone, Copy)]
pub(crate) struct Short<A: Arithmetic>(Lanes<A>);

impl<A: Arithmetic> Packed<A> for Short<A> {
    lanes_of!(i16, look_up_shorts);
    const NONE: i16 = i16::MAX;

    fn of_cost(cost: f64, _: f64) -> i16 {
        cost as i16
    }
}

impl<A: Arithmetic> Weight<A> for Short<A> {
    const FREE: i16 = 0;

    fn to_cost(weight: i16, _: f64, gain: f64) -> Option<f64> {
        let cost = f64::from(weight);
        let largest = f64::from(i16::MAX);
        let cannot_have_saturated = weight > i16::MIN && cost + gain < largest && gain < largest;
        cannot_have_saturated.then_some(cost)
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

/// A whole cost in 8 bits and eight times the lanes, for local alignment.
#[derive(Clone, Copy)]
pub(crate) struct Byte<A: Arithmetic>(pub Lanes<A>);

impl<A: Arithmetic> Packed<A> for Byte<A> {
    lanes_of!(i8, look_up_bytes);
    /// A match that gains nothing improves no local alignment.
    const NONE: i8 = 0;

    fn of_cost(cost: f64, _: f64) -> i8 {
        cost as i8
    }
}
