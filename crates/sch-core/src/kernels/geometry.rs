//! From a kernel to squared distances.

use std::fmt;
use std::str::FromStr;

use crate::internal::spec::Spec;
use crate::{Error, Result};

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
}

impl Geometry {
    fn name(&self) -> &'static str {
        match self {
            Self::Normalised => "normalised",
            Self::Feature => "feature",
            Self::Divergence => "divergence",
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
            &[Self::Normalised, Self::Feature, Self::Divergence],
            Self::name,
        )
    }
}
