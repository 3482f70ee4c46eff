//! The choice of solver.

use std::fmt;
use std::str::FromStr;

use sch_base::spec::Spec;
use sch_base::{Error, Result, invalid_parameter};

/// How the axes are found. It parses from, and prints as, `auto`, `dense`, `iterative` or
/// `landmark:M`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Solver {
    /// The faster of the two exact solvers that fits the budget.
    #[default]
    Auto,
    /// The whole spectrum, in time `n³` and the memory of about six `n × n` matrices. For untransformed
    /// points with `p < n` features it takes their covariance, in time `np²`.
    Dense,
    /// The leading axes, by block Lanczos. It keeps as much of the matrix as the memory budget
    /// allows, and computes the rest again at each pass.
    Iterative,
    /// An approximation from the distances to this many random objects, in time linear in `n`.
    Landmark(usize),
}

impl fmt::Display for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Dense => f.write_str("dense"),
            Self::Iterative => f.write_str("iterative"),
            Self::Landmark(count) => write!(f, "landmark:{count}"),
        }
    }
}

impl FromStr for Solver {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spec = Spec::new(text);
        match spec.name() {
            "auto" => spec.values([]).map(|_| Self::Auto),
            "dense" => spec.values([]).map(|_| Self::Dense),
            "iterative" => spec.values([]).map(|_| Self::Iterative),
            "landmark" => {
                let [count] = spec.values(["count"])?;
                let count = count.and_then(|count| count.parse().ok()).ok_or_else(|| {
                    invalid_parameter!("landmark needs a whole number, as in landmark:1000")
                })?;
                Ok(Self::Landmark(count))
            }
            _ => Err(spec.unknown("solver", &["auto", "dense", "iterative", "landmark"])),
        }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Solver {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Solver {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
