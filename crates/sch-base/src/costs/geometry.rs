//! From a kernel to squared distances.
//!
//! `K_xy` is the kernel of two objects, and `K_xx` and `K_yy` are those of each with itself. A
//! [`Cost`](crate::Cost) gives `c = −T ln K` at the temperature `T`. Its zero-diagonal form is
//! `ĉ = c_xy − ½c_xx − ½c_yy = −T ln k̂`, where `k̂` is the normalised kernel.

use std::fmt;
use std::str::FromStr;

use crate::invalid_parameter;
use crate::messages::error::{Error, Result};
use crate::syntax::spec::Spec;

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
    /// Checks that it applies to any kernel, and not only to the scores of local alignment.
    ///
    /// # Errors
    /// If it is [`Geometry::Relative`] or [`Geometry::Absolute`].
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
    pub fn is_euclidean(self) -> bool {
        matches!(self, Self::Normalised | Self::Feature)
    }

    /// The squared distance of two objects, from their kernel `k_xy` and the kernel of each with
    /// itself. It is negative where the kernel is not positive definite.
    #[inline]
    pub fn of_kernel(self, k_xy: f64, k_xx: f64, k_yy: f64) -> f64 {
        match self {
            Self::Feature => (k_xx - k_xy) + (k_yy - k_xy),
            Self::Normalised | Self::Relative => 2.0 * (1.0 - Self::normalise(k_xy, k_xx, k_yy)),
            Self::Absolute => (0.5 * k_xx + 0.5 * k_yy - k_xy).powi(2),
            // Subtracting from 0, unlike negating, does not make −0.
            Self::Divergence => 0.0 - Self::normalise(k_xy, k_xx, k_yy).ln(),
        }
    }

    /// The normalised kernel `k̂`, which is exactly 1 for an object with itself.
    #[inline]
    pub fn normalise(k_xy: f64, k_xx: f64, k_yy: f64) -> f64 {
        if k_xx == k_yy { k_xy / k_xx } else { k_xy / (k_xx.sqrt() * k_yy.sqrt()) }
    }

    /// The formulas of [`Geometry::of_kernel`] in the log domain, where a kernel that would
    /// underflow or round to 1 keeps its digits. `gap` is the zero-diagonal form `ĉ`, and
    /// `c_xx` and `c_yy` are the costs of the objects with themselves.
    #[inline]
    pub(super) fn of_costs(self, gap: f64, c_xx: f64, c_yy: f64, temperature: f64) -> f64 {
        let normalised = || -2.0 * (-gap / temperature).exp_m1();
        match self {
            Self::Divergence => gap,
            Self::Absolute => gap * gap,
            Self::Normalised => normalised(),
            Self::Relative => self.of_kernel(-gap - (0.5 * c_xx + 0.5 * c_yy), -c_xx, -c_yy),
            Self::Feature => {
                // √K_xx and √K_yy are the lengths of the two objects in the feature space.
                let x_length = (-0.5 * c_xx / temperature).exp();
                let y_length = (-0.5 * c_yy / temperature).exp();
                (x_length - y_length).powi(2) + x_length * y_length * normalised()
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
        let [c_xy, c_xx, c_yy] = [1.75f64, -0.5, 1.0];
        for geometry in [Geometry::Normalised, Geometry::Feature, Geometry::Divergence] {
            let of_kernel = geometry.of_kernel((-c_xy).exp(), (-c_xx).exp(), (-c_yy).exp());
            let of_costs = geometry.of_costs(c_xy - 0.5 * (c_xx + c_yy), c_xx, c_yy, 1.0);
            assert!((of_kernel - of_costs).abs() < 1e-14, "{geometry}");
        }
    }
}
