//! The ways to compare two vectors.
//!
//! A measure is a [`FeatureMap`] followed by a [`Formula`]. To add one, give it a variant, a place in
//! [`VectorMeasure::ALL`] and a line in `definition`.

use std::fmt;
use std::str::FromStr;

use sch_base::spec::Spec;
use sch_base::text::Exact;
use sch_base::{Context, Error, Guarantee, Matrix, Result, invalid_parameter};

use super::features::FeatureMap;
use super::formula::Formula;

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
    /// `max|x − y|`.
    Chebyshev,
    /// `(Σ|x − y|^p)^(1/p)`, for `p > 0`. It is Manhattan at 1, Euclidean at 2 and Chebyshev at
    /// infinity. Below 1 it is not a metric. Its spec is `minkowski:P`, where `P` is 2 by default.
    Minkowski(f64),
}

impl VectorMeasure {
    /// Every measure that has no parameter.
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
        Self::Chebyshev,
    ];

    /// The name, the features that the rows become, and the formula that compares the features.
    fn definition(&self) -> (&'static str, Features, Formula) {
        use FeatureMap::{Abundances, Presence, RootProfiles, Unchanged, UnitLength};
        use Features::{Fitted, Fixed};
        use Formula::Differences;

        match *self {
            Self::Euclidean => ("euclidean", Fixed(Unchanged), Differences),
            Self::Manhattan => ("manhattan", Fixed(Unchanged), Formula::Manhattan),
            Self::Chord => ("chord", Fixed(UnitLength), Differences),
            Self::Standardised => ("standardised", Fitted(FeatureMap::z_scores), Differences),
            Self::Mahalanobis => ("mahalanobis", Fitted(FeatureMap::whitened), Differences),
            Self::BrayCurtis => ("bray-curtis", Fixed(Abundances), Formula::BrayCurtis),
            Self::Jaccard => ("jaccard", Fixed(Presence), Formula::Jaccard),
            Self::Hellinger => ("hellinger", Fixed(RootProfiles), Differences),
            Self::ChiSquare => ("chi-square", Fitted(FeatureMap::scaled_profiles), Differences),
            Self::Chebyshev => ("chebyshev", Fixed(Unchanged), Formula::Chebyshev),
            Self::Minkowski(p) => ("minkowski", Fixed(Unchanged), Formula::minkowski(p)),
        }
    }

    /// The name in a spec.
    #[doc(hidden)]
    pub fn name(&self) -> &'static str {
        self.definition().0
    }

    /// Whether the distances are Euclidean for any data.
    pub fn guarantee(&self) -> Guarantee {
        self.definition().2.guarantee()
    }

    /// The feature map for these points, and the formula.
    pub(super) fn fit(&self, points: &Matrix, cx: &Context) -> Result<(FeatureMap, Formula)> {
        self.validate()?;
        let (_, features, formula) = self.definition();
        let map = match features {
            Features::Fixed(map) => map,
            Features::Fitted(fit) => fit(points, cx)?,
        };
        Ok((map, formula.fastest_for(points.columns())))
    }

    fn validate(&self) -> Result<()> {
        match *self {
            Self::Minkowski(p) if p.is_nan() || p <= 0.0 => {
                Err(invalid_parameter!("minkowski: p must be above 0, not {}", Exact(p)))
            }
            _ => Ok(()),
        }
    }
}

/// Where a measure gets its feature map.
enum Features {
    Fixed(FeatureMap),
    /// It depends on the points, as a covariance does.
    Fitted(fn(&Matrix, &Context) -> Result<FeatureMap>),
}

impl fmt::Display for VectorMeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Minkowski(p) => write!(f, "{}:{}", self.name(), Exact(p)),
            _ => f.write_str(self.name()),
        }
    }
}

impl FromStr for VectorMeasure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (spec, minkowski) = (Spec::new(text), Self::Minkowski(2.0));
        if spec.name() == minkowski.name() {
            let [p] = spec.numbers(["p"])?;
            let measure = p.map_or(minkowski, Self::Minkowski);
            return measure.validate().map(|()| measure);
        }
        spec.choose("measure", &[Self::ALL, &[minkowski]].concat(), Self::name)
    }
}
