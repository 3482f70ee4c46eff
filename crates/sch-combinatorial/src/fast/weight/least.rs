//! Weights at temperature 0.

use sch_base::simd::{Arithmetic, Lanes, Simd};

use super::{MOST_LANES, Registers, TABLE_WIDTH, Weight, in_one_register, lanes_of};

in_one_register!(Least Short Byte);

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
