//! A measure as it has been fitted to some points: the way from rows to features, and from those to distances.

use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result, invalid_data};

use super::bits::Bits;
use super::features::FeatureMap;
use super::formula::Formula;

/// The square of the relative error, about 10⁻¹⁵, that rounding leaves in a profile.
const SQUARED_ROUNDING: f64 = 1e-30;
/// With fewer features, panels are as fast as bits, and a tree may serve.
const FEWEST_BITS: usize = 16;

/// What a measure has fitted to some points, such as their covariance.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scaling {
    pub(super) map: FeatureMap,
    pub(super) formula: Formula,
    /// Whether the formula gives twice the distance, and not its square.
    pub(super) is_angular: bool,
    pub(super) features: usize,
    /// The formula's value that rounding can leave between proportional rows, whose profiles are equal.
    pub(super) noise: f64,
}

impl Scaling {
    pub(super) fn new(
        (map, formula): (FeatureMap, Formula),
        is_angular: bool,
        features: usize,
    ) -> Self {
        Self { map, formula, is_angular, features, noise: 0.0 }
    }

    /// Whether it has taken anything from the points.
    pub fn is_fitted(&self) -> bool {
        !self.fitted_lengths().is_empty()
    }

    /// Whether its parts fit together, as those from a file may not.
    pub fn is_whole(&self) -> bool {
        self.fitted_lengths().iter().all(|length| *length == self.features)
    }

    /// The lengths of what it holds for each feature.
    fn fitted_lengths(&self) -> Vec<usize> {
        match &self.map {
            FeatureMap::ScaledProfiles { column_shares } => vec![column_shares.len()],
            FeatureMap::Weighted { mean, factors } => vec![mean.len(), factors.len()],
            FeatureMap::Standardised { mean, deviations, whitening } => {
                let sides = whitening.iter().flat_map(|matrix| [matrix.rows(), matrix.columns()]);
                sides.chain([mean.len(), deviations.len()]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Refuses new rows with another number of features.
    pub(super) fn require_features(&self, given: usize) -> Result<()> {
        let expected = self.features;
        if given == expected {
            return Ok(());
        }
        Err(invalid_data!(
            "the new objects have {given} features, but the reference objects have {expected}"
        ))
    }

    /// The noise among features whose largest squared length is this.
    pub(super) fn noise_at(&self, largest: impl FnOnce() -> f64) -> f64 {
        if !self.map.ignores_scale() {
            0.0
        } else if self.formula == Formula::JensenShannon || self.map.has_unit_lengths() {
            SQUARED_ROUNDING
        } else {
            SQUARED_ROUNDING * largest()
        }
    }

    /// Whether a table is its own features, and holds only zeros and ones that are worth counting as bits.
    pub(super) fn takes_as_bits(&self, points: &Matrix) -> bool {
        matches!(self.map, FeatureMap::Unchanged | FeatureMap::Abundances)
            && self.formula.counts_bits()
            && self.features >= FEWEST_BITS
            && Isa::detect().apart(
                #[inline(always)]
                || points.numbers().are_binary(),
            )
    }

    pub(super) fn bits_of(&self, points: &Matrix, isa: Isa, cx: &Context) -> Result<Bits> {
        Bits::new(points, self.map != FeatureMap::Unchanged, isa, cx)
    }

    /// The squared distance for a value of the formula.
    #[inline(always)]
    pub(super) fn finish(&self, value: f64) -> f64 {
        let value = if value <= self.noise { 0.0 } else { value };
        if self.is_angular { (0.5 * value).powi(2) } else { value }
    }
}
