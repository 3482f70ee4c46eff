//! Weights and signed distributions over objects.

use sch_base::text::Exact;
use sch_base::vectors::{largest_magnitude, scale, unit_scale};
use sch_base::{Result, invalid_data};

/// A sum within this share of the largest mass is 0, but for rounding.
const VANISHING_SUM: f64 = 1e-12;

/// Masses that sum to 1 and may be negative. Their barycentre can serve as an origin, even one
/// outside the cloud.
///
/// ```
/// use sch_core::Distribution;
///
/// assert_eq!(Distribution::new(vec![3.0, -1.0])?.as_slice(), [1.5, -0.5]);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution(Vec<f64>);

impl Distribution {
    /// Rescales the masses to sum to 1.
    ///
    /// # Errors
    /// If there are none, one is not finite, or their sum vanishes.
    pub fn new(mut masses: Vec<f64>) -> Result<Self> {
        if masses.is_empty() {
            return Err(invalid_data!("there are no weights; give one for each object"));
        }
        if let Some(i) = masses.iter().position(|mass| !mass.is_finite()) {
            return Err(
                invalid_data!("its weight is {}, but must be finite", masses[i]).at_object(i)
            );
        }
        let unit = unit_scale(largest_magnitude(&masses));
        scale(&mut masses, unit);
        let total = compensated_sum(&masses);
        if total.abs() <= VANISHING_SUM * largest_magnitude(&masses) {
            return Err(invalid_data!(
                "the weights sum to zero, so they cannot be rescaled to sum to 1; change one of them"
            ));
        }
        for mass in &mut masses {
            *mass /= total;
        }
        Ok(Self(masses))
    }

    /// The same mass on each of `objects` objects.
    ///
    /// # Errors
    /// If there are no objects.
    pub fn uniform(objects: usize) -> Result<Self> {
        Self::new(vec![1.0; objects])
    }

    /// The masses.
    pub fn as_slice(&self) -> &[f64] {
        &self.0
    }

    /// The masses, after checking that there is one for each object.
    ///
    /// # Errors
    /// If there are more or fewer.
    pub fn over(&self, objects: usize) -> Result<&[f64]> {
        match self.0.len() {
            count if count == objects => Ok(&self.0),
            count => Err(invalid_data!("there are {count} weights for {objects} objects")),
        }
    }
}

/// Neumaier's sum. A plain one would be 10⁻¹¹ off for a million masses.
fn compensated_sum(values: &[f64]) -> f64 {
    let mut sum = 0.0f64;
    let mut lost = 0.0;
    for &value in values {
        let (large, small) = if sum.abs() >= value.abs() { (sum, value) } else { (value, sum) };
        sum += value;
        lost += large - sum + small;
    }
    sum + lost
}

/// A [`Distribution`] with no negative mass: how much each object counts.
///
/// ```
/// use sch_core::Weights;
///
/// assert_eq!(Weights::new(vec![3.0, 1.0, 0.0])?.as_slice(), [0.75, 0.25, 0.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Weights(Distribution);

impl Weights {
    /// Rescales the weights to sum to 1.
    ///
    /// # Errors
    /// If there are none, one is negative or not finite, or all are 0.
    pub fn new(weights: Vec<f64>) -> Result<Self> {
        if let Some(i) = weights.iter().position(|weight| *weight < 0.0) {
            let weight = Exact(weights[i]);
            let error = invalid_data!(
                "its weight is {weight}, but only an origin can be negative; \
                 use 0 to make the object supplementary"
            );
            return Err(error.at_object(i));
        }
        Distribution::new(weights).map(Self)
    }

    /// The same weight for each of `objects` objects.
    ///
    /// # Errors
    /// If there are no objects.
    pub fn uniform(objects: usize) -> Result<Self> {
        Distribution::uniform(objects).map(Self)
    }

    /// The weights.
    pub fn as_slice(&self) -> &[f64] {
        self.0.as_slice()
    }

    /// The weights as a distribution.
    pub fn as_distribution(&self) -> &Distribution {
        &self.0
    }
}

impl From<Weights> for Distribution {
    fn from(weights: Weights) -> Self {
        weights.0
    }
}
