//! The sums that compare two rows of features.

use sch_base::Guarantee;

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
        Guarantee::euclidean_if(matches!(self, Self::Differences | Self::Products))
    }

    /// The fastest formula for the same distances. Scalar products pay only with many features:
    /// with few, subtracting is as fast, and so many pairs are close that products often cancel.
    pub fn fastest_for(self, features: usize) -> Self {
        if self == Self::Differences && features > 12 { Self::Products } else { self }
    }

    /// Roughly the arithmetic operations for one pair of dense rows.
    pub fn work_per_entry(self, features: usize) -> f64 {
        let per_feature = match self {
            Self::Products | Self::Jaccard => 1.0,
            Self::Minkowski(_) => 40.0,
            _ => 2.0,
        };
        per_feature * features as f64 + 8.0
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
        }
    }
}
