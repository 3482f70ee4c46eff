//! From a kernel to squared distances.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::invalid_parameter;
use crate::spec::Spec;

/// How a kernel `K` becomes squared distances. Here `k̂ = K_xy/√(K_xx·K_yy)`. It parses from, and
/// prints as, its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Geometry {
    /// `2 − 2k̂`, which is Euclidean if the kernel is positive definite.
    #[default]
    Normalised,
    /// `K_xx + K_yy − 2K_xy`, which is Euclidean if the kernel is positive definite.
    Feature,
    /// `−T ln k̂`, the zero-diagonal form of the costs. It never saturates, and is not Euclidean in general.
    Divergence,
    /// `2 − 2·s_xy/√(s_xx·s_yy)` for the scores `s = −cost` of local alignment, at any temperature. It
    /// depends little on the lengths, and is not Euclidean in general.
    Relative,
    /// `(½s_xx + ½s_yy − s_xy)²` for the same scores. It grows with the lengths, and is not Euclidean
    /// in general.
    Absolute,
}

impl Geometry {
    /// Refuses the geometries that are for scores.
    #[doc(hidden)]
    pub fn require_of_kernels(self) -> Result<()> {
        match self {
            Self::Relative | Self::Absolute => {
                Err(invalid_parameter!("the geometry {self} is for the scores of local alignment")
                    .or("use the measure alignment")
                    .or("another geometry"))
            }
            _ => Ok(()),
        }
    }

    /// Whether it keeps a positive definite kernel Euclidean.
    #[doc(hidden)]
    pub fn is_euclidean(self) -> bool {
        matches!(self, Self::Normalised | Self::Feature)
    }

    /// The squared distance of two objects, from their kernel `value` and the kernel of each with
    /// itself. It is negative where the kernel is not positive definite.
    #[doc(hidden)]
    #[inline]
    pub fn of_kernel(self, value: f64, own: f64, other: f64) -> f64 {
        match self {
            Self::Feature => (own - value) + (other - value),
            Self::Normalised | Self::Relative => 2.0 * (1.0 - Self::normalise(value, own, other)),
            Self::Absolute => (0.5 * own + 0.5 * other - value).powi(2),
            // Subtracting from 0, unlike negating, does not make −0.
            Self::Divergence => 0.0 - Self::normalise(value, own, other).ln(),
        }
    }

    /// `k̂`, which is exactly 1 for an object with itself.
    #[doc(hidden)]
    #[inline]
    pub fn normalise(value: f64, own: f64, other: f64) -> f64 {
        if own == other { value / own } else { value / (own.sqrt() * other.sqrt()) }
    }

    /// The formulas of [`Geometry::of_kernel`] in the log domain, where a kernel that would
    /// underflow or round to 1 keeps its digits. `own` and `other` are the costs of the objects with
    /// themselves, and `gap = −T ln k̂` is the cost of the pair less their mean.
    #[inline]
    pub(super) fn of_costs(self, gap: f64, own: f64, other: f64, temperature: f64) -> f64 {
        let normalised = || -2.0 * (-gap / temperature).exp_m1();
        match self {
            Self::Divergence => gap,
            Self::Absolute => gap * gap,
            Self::Normalised => normalised(),
            Self::Relative => self.of_kernel(-gap - (0.5 * own + 0.5 * other), -own, -other),
            Self::Feature => {
                let [one, other] = [own, other].map(|cost| (-0.5 * cost / temperature).exp());
                (one - other).powi(2) + one * other * normalised()
            }
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Normalised => "normalised",
            Self::Feature => "feature",
            Self::Divergence => "divergence",
            Self::Relative => "relative",
            Self::Absolute => "absolute",
        }
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Geometry {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Spec::new(text).choose(
            "geometry",
            &[Self::Normalised, Self::Feature, Self::Divergence, Self::Relative, Self::Absolute],
            Self::name,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_and_kernel_values_give_the_same_distances() {
        let (cost, own, other): (f64, f64, f64) = (1.75, -0.5, 1.0);
        for geometry in [Geometry::Normalised, Geometry::Feature, Geometry::Divergence] {
            let of_kernel = geometry.of_kernel((-cost).exp(), (-own).exp(), (-other).exp());
            let of_costs = geometry.of_costs(cost - 0.5 * (own + other), own, other, 1.0);
            assert!((of_kernel - of_costs).abs() < 1e-14, "{geometry}");
        }
    }
}
