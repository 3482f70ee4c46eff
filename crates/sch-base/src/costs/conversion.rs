//! From the costs of a pair to its squared distance.
//!
//! The cost `c_xy` becomes a squared distance by way of the zero-diagonal form
//! `ĉ = c_xy − ½c_xx − ½c_yy` and a [`Geometry`]. `T` is the temperature of the cost.

use super::geometry::Geometry;
use crate::invalid_data;
use crate::messages::error::Result;
use crate::messages::settings;
use crate::numerics::vectors::LEAST_TO_SQUARE;
use crate::simd::Isa;

/// `−ln k̂` beyond which `2 − 2k̂` is 2 to within 10⁻¹², where neighbours count as tied.
const SATURATED: f64 = 27.6;

/// The share by which two objects may be more alike than each is to itself, before setting their
/// negative squared distance to 0 counts as a distortion.
const HARMLESS_EXCESS: f64 = 0.01;

/// A squared distance that is below 0 by this share of the costs may be so by rounding alone.
const NEGATIVE_ROUNDING: f64 = 1e-11;

/// The cost of a pair, and of each of the two objects with itself.
#[derive(Clone, Copy)]
pub(super) struct PairCosts {
    pub xy: f64,
    pub xx: f64,
    pub yy: f64,
}

impl PairCosts {
    /// The zero-diagonal form `ĉ`.
    #[inline]
    pub fn gap(self) -> f64 {
        self.xy - (0.5 * self.xx + 0.5 * self.yy)
    }
}

/// A squared distance, and what a [`Tally`](super::Tally) counts of it.
pub(super) struct Entry {
    pub squared: f64,
    pub was_negative: bool,
    pub is_saturated: bool,
}

/// How the costs of a space become squared distances.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    pub geometry: Geometry,
    pub temperature: f64,
    /// See [`Cost::is_squared`](super::Cost::is_squared).
    pub is_squared: bool,
}

impl Conversion {
    /// Converts a row of costs on vectors, given those of the objects with themselves. It leaves the row
    /// as it is, and returns false, if the geometry matters or some `ĉ` is negative or too small to square.
    pub fn whole_row(self, values: &mut [f64], row_cost: f64, column_costs: &[f64]) -> bool {
        if self.temperature > 0.0 || self.geometry == Geometry::Relative {
            return false;
        }
        let gap_of = move |xy: f64, yy: f64| PairCosts { xy, xx: row_cost, yy }.gap();
        Isa::detect().apart(
            #[inline(always)]
            move || {
                // As integers, positive numbers keep their order and negative ones fall below them.
                let mut least = i64::MAX;
                for (&xy, &yy) in values.iter().zip(column_costs) {
                    let bits = gap_of(xy, yy).to_bits() as i64;
                    least = least.min(if bits == 0 { i64::MAX } else { bits });
                }
                if least < LEAST_TO_SQUARE.to_bits() as i64 {
                    return false;
                }
                for (value, &yy) in values.iter_mut().zip(column_costs) {
                    let gap = gap_of(*value, yy);
                    *value = if self.is_squared { gap } else { gap * gap };
                }
                true
            },
        )
    }

    /// The squared distance of a pair, which is set to 0 if it is negative.
    #[inline]
    pub fn entry(self, costs: PairCosts) -> Entry {
        let gap = costs.gap();
        let temperature = self.temperature;
        let squared = if temperature > 0.0 || self.geometry == Geometry::Relative {
            self.geometry.of_costs(gap, costs.xx, costs.yy, temperature)
        } else if self.is_squared {
            gap
        } else {
            gap * gap
        };
        let was_negative = if self.geometry == Geometry::Relative {
            squared < -NEGATIVE_ROUNDING
        } else {
            let size = costs.xx.abs() + costs.yy.abs() + temperature;
            squared < 0.0 && gap < -NEGATIVE_ROUNDING * size
        };
        let can_saturate = temperature > 0.0 && self.geometry.is_euclidean();
        Entry {
            squared: if squared <= 0.0 { 0.0 } else { squared },
            was_negative,
            is_saturated: can_saturate && gap > SATURATED * temperature,
        }
    }

    /// Refuses a pair with a negative squared distance, unless 0 is close to it.
    #[cold]
    pub fn require_harmless(self, costs: PairCosts) -> Result<()> {
        let temperature = self.temperature;
        let excess = if self.geometry == Geometry::Relative {
            Geometry::normalise(-costs.xy, -costs.xx, -costs.yy) - 1.0
        } else if temperature > 0.0 {
            (-costs.gap() / temperature).exp_m1()
        } else {
            -costs.gap() / (0.5 * costs.xx.abs() + 0.5 * costs.yy.abs())
        };
        if excess <= HARMLESS_EXCESS {
            return Ok(());
        }
        Err(invalid_data!(
            "the measure finds them more alike than each is to itself, so their squared distance is negative"
        )
        .or("change the measure or its parameters")
        .or(settings::REPAIR.to("lingoes").then("to set it to 0 and repair the result")))
    }
}
