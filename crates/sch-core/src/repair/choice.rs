//! The repairs that there are to choose from.

use std::fmt;
use std::str::FromStr;

use sch_base::spec::Spec;
use sch_base::{Error, Result};

/// A way to move distances into a cone. It parses from, and prints as, its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repair {
    /// `D + 2c` off the diagonal, for the least `c` that makes it Euclidean.
    Lingoes,
    /// `d + c` off the diagonal, for the least `c` that makes it Euclidean.
    Cailliez,
    /// `D^a`, for the largest `a ≤ 1` that makes it Euclidean.
    Power,
    /// The distances of the scalar products, with their negative eigenvalues set to 0.
    Clip,
    /// The squared Euclidean matrix nearest to `D` in Frobenius norm.
    Nearest,
    /// The metric nearest to `d` in Frobenius norm. It need not be Euclidean.
    Metric,
}

impl Repair {
    /// Every repair.
    pub const ALL: &'static [Self] =
        &[Self::Lingoes, Self::Cailliez, Self::Power, Self::Clip, Self::Nearest, Self::Metric];

    /// The name in a spec.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lingoes => "lingoes",
            Self::Cailliez => "cailliez",
            Self::Power => "power",
            Self::Clip => "clip",
            Self::Nearest => "nearest",
            Self::Metric => "metric",
        }
    }

    /// Whether it is one formula for all distances, which [`Repaired::extend`](crate::Repaired::extend) can apply to new ones.
    pub fn extends(self) -> bool {
        matches!(self, Self::Lingoes | Self::Cailliez | Self::Power)
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Repair {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Spec::new(text).choose("repair", Self::ALL, |repair| repair.name())
    }
}
