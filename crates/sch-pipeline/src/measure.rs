//! Measure specs, and fitting them to objects.

use std::fmt;
use std::str::FromStr;

use sch_core::internal::spec::Spec;
use sch_core::internal::text::Exact;
use sch_core::{Error, GeneralisedVariance, Result, Stein, VectorMeasure, invalid_parameter};

use crate::comparison::{Comparison, compare};
use crate::objects::Objects;

/// How two objects are compared. It parses from, and prints as, a spec.
#[derive(Clone, Debug, PartialEq)]
pub enum Measure {
    /// A measure of vectors that needs no labels.
    Vector(VectorMeasure),
    /// The Mahalanobis distance of the covariance pooled over the labels.
    MahalanobisWithin,
    /// A cost, which above temperature 0 is a kernel.
    Cost(CostMeasure),
}

/// A measure that has raw costs.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum CostMeasure {
    Stein { t: f64 },
    GeneralisedVariance { t: f64, eta: f64 },
}

const COST_NAMES: [&str; 2] = ["stein", "generalised-variance"];

impl CostMeasure {
    /// Binds the cost to its objects.
    pub(crate) fn fit(&self, objects: Objects) -> Result<Box<dyn Comparison>> {
        match *self {
            Self::Stein { t } => compare(Stein::new(t)?, objects, Objects::into_square_matrices),
            Self::GeneralisedVariance { t, eta } => {
                compare(GeneralisedVariance::new(t, eta)?, objects, Objects::into_sets)
            }
        }
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spec = Spec::new(text);
        let vector_names: Vec<&str> = VectorMeasure::ALL.iter().map(VectorMeasure::name).collect();
        Ok(Self::Cost(match spec.name() {
            "mahalanobis" => {
                return match spec.values(["covariance"])? {
                    [None | Some("total")] => Ok(Self::Vector(VectorMeasure::Mahalanobis)),
                    [Some("within")] => Ok(Self::MahalanobisWithin),
                    [Some(other)] => Err(invalid_parameter!(
                        "mahalanobis has no covariance {other:?}; choose total or within"
                    )),
                };
            }
            name if vector_names.contains(&name) => return text.parse().map(Self::Vector),
            "stein" => CostMeasure::Stein { t: spec.numbers(["t"])?[0].unwrap_or(1.0) },
            "generalised-variance" => {
                let [t, eta] = spec.numbers(["t", "eta"])?.map(|value| value.unwrap_or(1.0));
                CostMeasure::GeneralisedVariance { t, eta }
            }
            _ => return Err(spec.unknown("measure", &[&vector_names[..], &COST_NAMES].concat())),
        }))
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vector(measure) => measure.fmt(f),
            Self::MahalanobisWithin => f.write_str("mahalanobis:within"),
            Self::Cost(measure) => measure.fmt(f),
        }
    }
}

impl fmt::Display for CostMeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Stein { t } => write!(f, "stein:t={}", Exact(t)),
            Self::GeneralisedVariance { t, eta } => {
                write!(f, "generalised-variance:t={},eta={}", Exact(t), Exact(eta))
            }
        }
    }
}
