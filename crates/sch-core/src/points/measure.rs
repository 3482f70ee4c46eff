//! The ways to compare two vectors.
//!
//! A measure is a [`FeatureMap`] followed by a [`Formula`]. To add one, give it a variant, a place in
//! [`VectorMeasure::ALL`] and a line in `definition`.

use std::fmt;
use std::str::FromStr;

use sch_base::spec::Spec;
use sch_base::text::Exact;
use sch_base::{Context, Error, Guarantee, Matrix, Result, SparseMatrix, invalid_parameter};

use super::checks::LARGEST_VALUE;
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
    /// Bray-Curtis on presence: the features in only one row, over the two rows' numbers of features.
    Sorensen,
    /// `Σ|x − y|/(|x| + |y|)`, without the features that are 0 in both rows.
    Canberra,
    /// The share of the features that differ.
    Hamming,
    /// 1 less the cosine of the angle between the rows.
    Cosine,
    /// 1 less Pearson's correlation of the rows.
    Correlation,
    /// The square root of the Jensen-Shannon divergence of the row profiles, in nats.
    JensenShannon,
    /// Euclidean on centred logarithms, after this pseudocount is added to each abundance. Its spec is
    /// `aitchison:PSEUDOCOUNT`, where that is 0 by default.
    Aitchison(f64),
    /// Euclidean on the logarithms of the abundances above 0, centred among those. A zero stays 0 (Martino and
    /// others 2019).
    RobustAitchison,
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
        Self::Sorensen,
        Self::Canberra,
        Self::Hamming,
        Self::Cosine,
        Self::Correlation,
        Self::JensenShannon,
        Self::RobustAitchison,
    ];

    /// The name, the features that the rows become, and the formula that compares the features.
    fn definition(&self) -> (&'static str, Features, Formula) {
        use FeatureMap::{
            Abundances, CentredLogs, CentredPositiveLogs, CentredUnitLength, Presence, Profiles,
            RootProfiles, Unchanged, UnitLength,
        };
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
            Self::Sorensen => ("sorensen", Fixed(Presence), Formula::BrayCurtis),
            Self::Canberra => ("canberra", Fixed(Unchanged), Formula::Canberra),
            Self::Hamming => ("hamming", Fixed(Unchanged), Formula::Hamming(1.0)),
            Self::Cosine => ("cosine", Fixed(UnitLength), Differences),
            Self::Correlation => ("correlation", Fixed(CentredUnitLength), Differences),
            Self::JensenShannon => ("jensen-shannon", Fixed(Profiles), Formula::JensenShannon),
            Self::RobustAitchison => ("robust-aitchison", Fixed(CentredPositiveLogs), Differences),
            Self::Aitchison(pseudocount) => {
                ("aitchison", Fixed(CentredLogs { pseudocount }), Differences)
            }
        }
    }

    /// The name in a spec, without any parameter.
    pub fn name(&self) -> &'static str {
        self.definition().0
    }

    /// Whether the distances are Euclidean for any data.
    pub fn guarantee(&self) -> Guarantee {
        if self.is_angular() { Guarantee::Unknown } else { self.definition().2.guarantee() }
    }

    /// Whether `d` is half the squared distance between the features, as `1 − cos` is for unit vectors.
    pub(super) fn is_angular(&self) -> bool {
        matches!(self, Self::Cosine | Self::Correlation)
    }

    /// The feature map for these points, and the formula.
    pub(super) fn fit(&self, points: &Matrix, cx: &Context) -> Result<(FeatureMap, Formula)> {
        self.validate()?;
        let (_, features, formula) = self.definition();
        let map = match features {
            Features::Fixed(map) => map,
            Features::Fitted(fit) => fit(points, cx)?,
        };
        Ok((map, formula.for_width(points.columns())))
    }

    /// The same for a sparse table, unless the map needs the whole table.
    pub(super) fn fit_sparse(&self, table: &SparseMatrix) -> Result<Option<(FeatureMap, Formula)>> {
        self.validate()?;
        let (_, features, formula) = self.definition();
        let width = table.shape().1;
        let map = match features {
            Features::Fixed(map) => map,
            _ if *self == Self::ChiSquare => {
                let mut totals = vec![0.0; width];
                for (_, k, value) in table.entries() {
                    totals[k] += value;
                }
                FeatureMap::of_column_totals(&totals)
            }
            Features::Fitted(_) => return Ok(None),
        };
        Ok(Some((map, formula.for_width(width))))
    }

    fn validate(&self) -> Result<()> {
        match *self {
            Self::Minkowski(p) if p.is_nan() || p <= 0.0 => {
                Err(invalid_parameter!("minkowski: p must be above 0, not {}", Exact(p)))
            }
            Self::Aitchison(count) if !(0.0..=LARGEST_VALUE).contains(&count) => {
                Err(invalid_parameter!(
                    "aitchison: the pseudocount must be 0 or above, not {}",
                    Exact(count)
                ))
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
            Self::Minkowski(p) | Self::Aitchison(p) => write!(f, "{}:{}", self.name(), Exact(p)),
            _ => f.write_str(self.name()),
        }
    }
}

impl FromStr for VectorMeasure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const DEFAULT_EXPONENT: f64 = 2.0;
        let spec = Spec::new(text);
        let measure = match spec.name() {
            "minkowski" => {
                let [exponent] = spec.numbers(["p"])?;
                Self::Minkowski(exponent.unwrap_or(DEFAULT_EXPONENT))
            }
            "aitchison" => {
                let [pseudocount] = spec.numbers(["pseudocount"])?;
                Self::Aitchison(pseudocount.unwrap_or(0.0))
            }
            _ => {
                // The two above are listed too, so that a misspelt name can be corrected to them.
                let with_parameter = [Self::Minkowski(DEFAULT_EXPONENT), Self::Aitchison(0.0)];
                spec.choose("measure", &[Self::ALL, &with_parameter].concat(), Self::name)?
            }
        };
        measure.validate()?;
        Ok(measure)
    }
}
