//! The sums that compare two rows of features.

use std::f64::consts::LN_2;

use sch_base::Guarantee;

/// With up to this many features, subtracting is as fast as scalar products, and so many pairs are close
/// that products often cancel.
const MOST_SUBTRACTED: usize = 12;
/// The operations for a pair, beyond those for its features.
const PAIR_WORK: f64 = 8.0;

/// How features become a squared distance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Formula {
    /// `Σ(x − y)²`.
    Differences,
    /// The same from scalar products of centred points, with half the operations.
    Products,
    Manhattan,
    BrayCurtis,
    /// On zeros and ones.
    Jaccard,
    Chebyshev,
    /// With a finite exponent above 0.
    Minkowski(f64),
    Canberra,
    /// With the number of features.
    Hamming(f64),
    /// On profiles.
    JensenShannon,
}

impl Formula {
    /// The formula for this exponent. Three exponents have a faster one of their own.
    pub fn minkowski(exponent: f64) -> Self {
        match exponent {
            1.0 => Self::Manhattan,
            2.0 => Self::Differences,
            f64::INFINITY => Self::Chebyshev,
            _ => Self::Minkowski(exponent),
        }
    }

    pub fn guarantee(self) -> Guarantee {
        Guarantee::euclidean_if(matches!(
            self,
            Self::Differences | Self::Products | Self::JensenShannon
        ))
    }

    pub fn root_guarantee(self) -> Guarantee {
        Guarantee::euclidean_if(match self {
            Self::Chebyshev => false,
            Self::Minkowski(p) => (1.0..=2.0).contains(&p),
            _ => true,
        })
    }

    /// Whether it follows from the row totals and `Σmin(x, y)`.
    pub fn is_of_minima(self) -> bool {
        matches!(self, Self::Manhattan | Self::BrayCurtis | Self::Jaccard)
    }

    /// Whether, on zeros and ones, it follows from the row totals and the number of shared ones.
    pub fn counts_bits(self) -> bool {
        !matches!(self, Self::Chebyshev | Self::Minkowski(_) | Self::JensenShannon)
    }

    /// Whether it is the squared Euclidean distance.
    pub fn is_euclidean(self) -> bool {
        matches!(self, Self::Differences | Self::Products)
    }

    /// What one feature adds to the sum.
    #[inline]
    pub fn term(self, x: f64, y: f64) -> f64 {
        match self {
            _ if x == y => 0.0,
            Self::Differences | Self::Products => (x - y) * (x - y),
            Self::Canberra => (x - y).abs() / (x.abs() + y.abs()),
            Self::Hamming(_) => 1.0,
            Self::JensenShannon => jensen_shannon(x.min(y), x.max(y)),
            _ => (x - y).abs(),
        }
    }

    /// The formula for rows of so many features.
    pub fn for_width(self, features: usize) -> Self {
        match self {
            Self::Differences if features > MOST_SUBTRACTED => Self::Products,
            Self::Hamming(_) => Self::Hamming(features as f64),
            _ => self,
        }
    }

    /// Roughly the arithmetic operations for one pair of dense rows.
    pub fn work_per_entry(self, features: usize) -> f64 {
        let per_feature = match self {
            Self::Products | Self::Jaccard => 1.0,
            Self::Minkowski(_) => 40.0,
            Self::JensenShannon => 80.0,
            Self::Canberra => 8.0,
            _ => 2.0,
        };
        per_feature * features as f64 + PAIR_WORK
    }

    /// The squared distance as its definition gives it.
    #[cfg(test)]
    pub fn plain(self, x: &[f64], y: &[f64]) -> f64 {
        let sum =
            |term: fn(f64, f64) -> f64| x.iter().zip(y).map(|(x, y)| term(*x, *y)).sum::<f64>();
        let gaps = x.iter().zip(y).map(|(x, y)| (x - y).abs());
        let manhattan = sum(|x, y| (x - y).abs());
        match self {
            Self::Differences | Self::Products => sum(|x, y| (x - y).powi(2)),
            Self::Manhattan => manhattan.powi(2),
            Self::BrayCurtis => (manhattan / sum(|x, y| x + y)).powi(2),
            Self::Jaccard => (manhattan / sum(f64::max)).powi(2),
            Self::Chebyshev => gaps.fold(0.0, f64::max).powi(2),
            Self::Minkowski(p) => gaps.map(|gap| gap.powf(p)).sum::<f64>().powf(2.0 / p),
            Self::Canberra => sum(|x, y| Self::Canberra.term(x, y)).powi(2),
            Self::Hamming(count) => (sum(|x, y| f64::from(x != y)) / count).powi(2),
            Self::JensenShannon => sum(|x, y| Self::JensenShannon.term(x, y)),
        }
    }
}

/// Below this ratio, the smaller of two shares adds nothing to their divergence.
pub(super) const NEGLIGIBLE_SHARE: f64 = 1e-20;

/// `(a ln(a/m) + b ln(b/m))/2` for `a < b` and their mean `m`, in a form that keeps its digits when the
/// two are close.
fn jensen_shannon(low: f64, high: f64) -> f64 {
    if low <= NEGLIGIBLE_SHARE * high {
        return 0.5 * LN_2 * high;
    }
    let gap = high - low;
    let ratio = (high - low) / low;
    0.25 * (gap * ratio.ln_1p() - (low + high) * (0.25 * ratio * (gap / high)).ln_1p())
}
