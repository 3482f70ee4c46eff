//! How far predicted numbers are from the true ones.

use sch_base::vectors::length;

/// The errors of some predicted numbers.
///
/// ```
/// use sch_classify::Errors;
///
/// let errors = Errors::of([(0.0, 1.0), (4.0, 3.0)]);
/// assert!((errors.rmse().unwrap() - 1.0).abs() < 1e-15 && errors.r2() == Some(0.75));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Errors {
    count: usize,
    /// The root of the sum of the squared errors.
    error_norm: f64,
    /// The same for the true values less their mean.
    spread: f64,
}

impl Errors {
    /// Compares pairs of a true and a predicted value.
    pub fn of(pairs: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (truths, errors): (Vec<f64>, Vec<f64>) =
            pairs.into_iter().map(|(truth, predicted)| (truth, predicted - truth)).unzip();
        // Counting from one of them keeps equal values exactly at their mean.
        let offsets = Vec::from_iter(truths.iter().map(|truth| truth - truths[0]));
        let mean = offsets.iter().sum::<f64>() / truths.len() as f64;
        let spread = length(&Vec::from_iter(offsets.iter().map(|offset| offset - mean)));
        Self { count: truths.len(), error_norm: length(&errors), spread }
    }

    /// The number of predictions.
    pub fn total(&self) -> usize {
        self.count
    }

    /// The root of the mean squared error, if there is any prediction.
    pub fn rmse(&self) -> Option<f64> {
        (self.count > 0).then(|| self.error_norm / (self.count as f64).sqrt())
    }

    /// The share of the true values' variance that is explained, if they vary. It is negative for
    /// predictions that are worse than their mean.
    pub fn r2(&self) -> Option<f64> {
        (self.spread > 0.0).then(|| (1.0 - (self.error_norm / self.spread).powi(2)).max(f64::MIN))
    }
}
