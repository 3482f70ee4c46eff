//! Specs of the classifiers.

use std::fmt;
use std::str::FromStr;

use sch_base::number::Number;
use sch_base::spec::Spec;
use sch_base::{Error, Result};

/// `centroid`, `ridge[:PENALTY]` or `knn[:K]`.
#[derive(Clone, Copy, Debug)]
pub enum MethodSpec {
    /// The nearest centroid.
    Centroid,
    /// Kernel ridge, with its penalty.
    Ridge(Number),
    /// A vote of so many neighbours, or else of one.
    Neighbours(Option<Number>),
}

impl FromStr for MethodSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spec = Spec::new(text);
        match spec.name() {
            "centroid" => spec.values([]).map(|_| Self::Centroid),
            "ridge" => {
                let [penalty] = spec.values(["penalty"])?;
                let penalty = penalty.map(|text| Number::parse(text, false, "ridge", "penalty"));
                Ok(Self::Ridge(penalty.transpose()?.unwrap_or(Number::Auto)))
            }
            "knn" => {
                let [count] = spec.values(["k"])?;
                let count = count.map(|text| Number::parse(text, true, "knn", "k"));
                Ok(Self::Neighbours(count.transpose()?))
            }
            _ => Err(spec.unknown("method", &["centroid", "ridge", "knn"])),
        }
    }
}

impl fmt::Display for MethodSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Centroid => f.write_str("centroid"),
            Self::Ridge(penalty) => write!(f, "ridge:{penalty}"),
            Self::Neighbours(Some(count)) => write!(f, "knn:{count}"),
            Self::Neighbours(None) => f.write_str("knn"),
        }
    }
}
