//! Measure specs.

use std::fmt;
use std::str::FromStr;

use sch_core::internal::spec::Spec;
use sch_core::{Error, Result, VectorMeasure, invalid_parameter};

/// How two objects are compared. It parses from, and prints as, a spec.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// A measure of vectors that needs no labels.
    Vector(VectorMeasure),
    /// The Mahalanobis distance of the covariance pooled over the labels.
    MahalanobisWithin,
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spec = Spec::new(text);
        match spec.name() {
            "mahalanobis" => match spec.values(["covariance"])? {
                [None | Some("total")] => Ok(Self::Vector(VectorMeasure::Mahalanobis)),
                [Some("within")] => Ok(Self::MahalanobisWithin),
                [Some(other)] => Err(invalid_parameter!(
                    "mahalanobis has no covariance {other:?}; choose total or within"
                )),
            },
            _ => text.parse().map(Self::Vector),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(measure) => measure.fmt(f),
            Self::MahalanobisWithin => f.write_str("mahalanobis:within"),
        }
    }
}
