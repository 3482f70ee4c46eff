//! Measure specs.

use std::fmt;
use std::str::FromStr;

use sch_base::invalid_parameter;
use sch_base::spec::Spec;
use sch_core::internal::Scaling;
use sch_core::{Error, Result, VectorMeasure};
use sch_io::Expected;

use crate::CostMeasure;

/// How two objects are compared. It parses from, and prints as, a spec.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// A measure of vectors that needs no labels.
    Vector(VectorMeasure),
    /// The same, with what it has fitted to other points.
    Scaled(VectorMeasure, Scaling),
    /// The Mahalanobis distance of the covariance pooled over the labels.
    MahalanobisWithin,
    /// A cost, which above temperature 0 is a kernel.
    Cost(CostMeasure),
}

impl Measure {
    /// Its spec, with what was taken from the data written out.
    pub fn spec(&self) -> String {
        if let Self::Cost(measure) = self {
            measure.written_out().to_string()
        } else {
            self.to_string()
        }
    }

    /// The kind of object that it compares.
    pub fn expected(&self) -> Expected {
        match self {
            Self::Cost(measure) => measure.expected,
            _ => Expected::Numbers,
        }
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spec = Spec::new(text);
        let vector_names = VectorMeasure::ALL.iter().map(VectorMeasure::name);
        match (spec.name(), CostMeasure::parse(&spec)) {
            (_, Some(measure)) => measure.map(Self::Cost),
            ("mahalanobis", _) => match spec.values(["covariance"])? {
                [None | Some("total")] => Ok(Self::Vector(VectorMeasure::Mahalanobis)),
                [Some("within")] => Ok(Self::MahalanobisWithin),
                [Some(other)] => Err(invalid_parameter!(
                    "mahalanobis has no covariance {other:?}; choose total or within"
                )),
            },
            (name, _) if vector_names.clone().any(|known| known == name) => {
                text.parse().map(Self::Vector)
            }
            _ => Err(spec
                .unknown("measure", &vector_names.chain(CostMeasure::names()).collect::<Vec<_>>())),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(measure) | Self::Scaled(measure, _) => measure.fmt(f),
            Self::MahalanobisWithin => f.write_str("mahalanobis:within"),
            Self::Cost(measure) => measure.fmt(f),
        }
    }
}
