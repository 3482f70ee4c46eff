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
        let number = |key, is_whole| {
            spec.values([key])?[0]
                .map(|text| Number::parse(text, is_whole, spec.name(), key))
                .transpose()
        };
        match spec.name() {
            "centroid" => spec.values([]).map(|_| Self::Centroid),
            "ridge" => Ok(Self::Ridge(number("penalty", false)?.unwrap_or(Number::Auto))),
            "knn" => number("k", true).map(Self::Neighbours),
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
