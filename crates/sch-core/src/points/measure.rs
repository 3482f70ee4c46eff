//! The ways to compare two vectors.

use std::fmt;
use std::str::FromStr;

use sch_base::spec::Spec;
use sch_base::{Error, Guarantee, Result};

/// How two rows of numbers are compared. It parses from, and prints as, a name such as
/// `bray-curtis`.
///
/// ```
/// use sch_core::VectorMeasure;
///
/// let measure: VectorMeasure = "hellinger".parse()?;
/// assert!(measure.guarantee().is_euclidean());
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum VectorMeasure {
    /// `√Σ(x − y)²`.
    Euclidean,
    /// `Σ|x − y|`.
    Manhattan,
    /// Euclidean on rows scaled to length 1.
    Chord,
    /// Euclidean on features divided by their sample standard deviation.
    Standardised,
    /// Euclidean on features whitened by their sample covariance. To pool the covariance within
    /// groups, see [`PointSpace::mahalanobis_within`](crate::PointSpace::mahalanobis_within).
    Mahalanobis,
    /// `Σ|x − y| / Σ(x + y)`, on abundances.
    BrayCurtis,
    /// Among the features present in either row, the share that is present in only one.
    Jaccard,
    /// Euclidean on the square roots of row profiles.
    Hellinger,
    /// Euclidean on row profiles, each squared difference divided by its column's share of the
    /// total. With row totals as weights, MDS of it is correspondence analysis.
    ChiSquare,
}

impl VectorMeasure {
    /// Every measure.
    pub const ALL: &'static [Self] = &[
        Self::Euclidean,
        Self::Manhattan,
        Self::Chord,
        Self::Standardised,
        Self::Mahalanobis,
        Self::BrayCurtis,
        Self::Jaccard,
        Self::Hellinger,
        Self::ChiSquare,
    ];

    /// The name in a spec.
    #[doc(hidden)]
    pub fn name(&self) -> &'static str {
        match self {
            Self::Euclidean => "euclidean",
            Self::Manhattan => "manhattan",
            Self::Chord => "chord",
            Self::Standardised => "standardised",
            Self::Mahalanobis => "mahalanobis",
            Self::BrayCurtis => "bray-curtis",
            Self::Jaccard => "jaccard",
            Self::Hellinger => "hellinger",
            Self::ChiSquare => "chi-square",
        }
    }

    /// Whether the distances are Euclidean for any data.
    pub fn guarantee(&self) -> Guarantee {
        Guarantee::euclidean_if(!matches!(self, Self::Manhattan | Self::BrayCurtis | Self::Jaccard))
    }
}

impl fmt::Display for VectorMeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for VectorMeasure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Spec::new(text).choose("measure", Self::ALL, Self::name)
    }
}
