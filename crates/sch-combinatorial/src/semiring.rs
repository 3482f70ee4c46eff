//! The semirings over which each family's dynamic program is written.
//!
//! A recursion builds sets of partial mappings by union ([`Semiring::either`]) and by concatenation
//! ([`Semiring::both`]). If it reaches each mapping exactly once, then (min, +) gives the least
//! cost, and (soft-min, +) gives `−T ln Σ exp(−cost/T)` at the temperature `T`. Other semirings
//! record what a mapping is read from.

use sch_base::{Result, invalid_data};

use crate::checks::non_negative;
use crate::ties::is_clearly_less;

/// `exp(−x)` underflows to 0 from about here on.
const UNDERFLOW: f64 = 745.0;

/// `−T ln Σ exp(−cost/T)`, which at `T = 0` is the least cost. It neither overflows nor underflows,
/// and is infinite if there is no cost.
///
/// ```
/// assert_eq!(sch_combinatorial::soft_min([1e4, 1e4], 2.0)?, 1e4 - 2.0 * 2f64.ln());
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
///
/// # Errors
/// If the temperature is negative or not finite, or a cost is NaN or minus infinity.
pub fn soft_min(costs: impl IntoIterator<Item = f64>, temperature: f64) -> Result<f64> {
    non_negative("the temperature", temperature)?;
    // The other costs' weights, relative to that of the least.
    let mut least = f64::INFINITY;
    let mut others = 0.0;
    for cost in costs.into_iter().filter(|cost| *cost != f64::INFINITY) {
        if !cost.is_finite() {
            return Err(invalid_data!(
                "a cost is {cost}; it must be a number, or infinity for no mapping"
            ));
        }
        let weight =
            if temperature > 0.0 { (-(cost - least).abs() / temperature).exp() } else { 0.0 };
        if cost < least {
            least = cost;
            others = (others + 1.0) * weight;
        } else {
            others += weight;
        }
    }
    Ok(least - temperature * others.ln_1p())
}

/// Weights of sets of partial mappings. A NaN cost is never dropped, so it reaches the caller.
pub(crate) trait Semiring {
    type Weight: Copy;
    /// No mapping at all.
    const NONE: Self::Weight;
    /// The empty mapping.
    const FREE: Self::Weight;

    /// The union of two sets of mappings.
    fn either(&self, a: Self::Weight, b: Self::Weight) -> Self::Weight;
    /// Each mapping of one set followed by each of the other.
    fn both(&self, a: Self::Weight, b: Self::Weight) -> Self::Weight;
    /// Adds a cost to each mapping.
    fn pay(&self, a: Self::Weight, cost: f64) -> Self::Weight;

    /// Extends each mapping by a pair.
    #[inline(always)]
    fn pair(&self, a: Self::Weight, cost: f64, _pair: (usize, usize)) -> Self::Weight {
        self.pay(a, cost)
    }
}

/// The least cost.
pub(crate) struct Least;
/// The soft-min at a temperature above 0.
pub(crate) struct Soft(pub f64);

macro_rules! on_costs {
    ($semiring:ty, |$this:ident, $a:ident, $b:ident| $either:expr) => {
        impl Semiring for $semiring {
            type Weight = f64;
            const NONE: f64 = f64::INFINITY;
            const FREE: f64 = 0.0;

            #[inline(always)]
            fn either(&self, $a: f64, $b: f64) -> f64 {
                let $this = self;
                $either
            }

            #[inline(always)]
            fn both(&self, a: f64, b: f64) -> f64 {
                a + b
            }

            #[inline(always)]
            fn pay(&self, a: f64, cost: f64) -> f64 {
                a + cost
            }
        }
    };
}

on_costs!(Least, |_least, a, b| if a < b || a.is_nan() { a } else { b });
on_costs!(Soft, |soft, a, b| {
    let least = Least.either(a, b);
    let gap = (a - b).abs() / soft.0;
    if gap < UNDERFLOW { least - soft.0 * (-gap).exp().ln_1p() } else { least }
});

/// Of the mappings in `either(a, b)`, the probability of those in `a` and of those in `b`. A backward pass
/// splits what flows into a sum by these. At temperature 0, a tie goes to `a`.
pub(crate) fn shares(a: f64, b: f64, temperature: f64) -> (f64, f64) {
    if temperature == 0.0 {
        return if is_clearly_less(b, a) { (0.0, 1.0) } else { (1.0, 0.0) };
    }
    let lesser = if a.min(b).is_finite() { (-(a - b).abs() / temperature).exp() } else { 0.0 };
    let most = (1.0 + lesser).recip();
    let rest = lesser / (1.0 + lesser);
    if a <= b { (most, rest) } else { (rest, most) }
}

/// Runs a recursion in the semiring of a temperature.
macro_rules! at_temperature {
    ($temperature:expr, |$semiring:ident| $recursion:expr) => {
        if $temperature == 0.0 {
            let $semiring = &$crate::semiring::Least;
            $recursion
        } else {
            let $semiring = &$crate::semiring::Soft($temperature);
            $recursion
        }
    };
}
pub(crate) use at_temperature;

/// Roughly the operations that a cell of a recursion takes, as the lanes share them out.
pub(crate) fn step_work(temperature: f64) -> f64 {
    if temperature == 0.0 { 1.0 } else { 10.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_laws<S: Semiring>(s: &S, cost: fn(S::Weight) -> f64) {
        let weights = [
            S::NONE,
            S::FREE,
            s.pair(S::FREE, -3.0, (0, 0)),
            s.pay(S::FREE, 0.4),
            s.pay(S::FREE, 900.0),
        ];
        let same = |a, b| cost(a) == cost(b) || (cost(a) - cost(b)).abs() < 1e-12;
        for (a, b, c) in (0..125).map(|k| (weights[k % 5], weights[k / 5 % 5], weights[k / 25])) {
            assert!(
                same(s.either(a, S::NONE), a)
                    && same(s.both(a, S::FREE), a)
                    && same(s.both(a, S::NONE), S::NONE)
            );
            assert!(same(s.either(a, b), s.either(b, a)));
            assert!(same(s.either(a, s.either(b, c)), s.either(s.either(a, b), c)));
            assert!(same(s.both(a, s.either(b, c)), s.either(s.both(a, b), s.both(a, c))));
            let broken = s.pay(S::FREE, f64::NAN);
            assert!(cost(s.either(a, broken)).is_nan() && cost(s.either(broken, a)).is_nan());
        }
    }

    #[test]
    fn the_laws_hold() {
        check_laws(&Least, |cost| cost);
        check_laws(&Soft(0.7), |cost| cost);
    }
}
