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
pub struct Errors {
    count: usize,
    /// The lengths of the errors, and of the true values less their mean.
    missed: f64,
    spread: f64,
}

impl Errors {
    /// Compares pairs of a true and a predicted value.
    pub fn of(pairs: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (truths, errors): (Vec<f64>, Vec<f64>) =
            pairs.into_iter().map(|(truth, guess)| (truth, guess - truth)).unzip();
        // Counting from one of them keeps equal values exactly at their mean.
        let offsets = Vec::from_iter(truths.iter().map(|truth| truth - truths[0]));
        let mean = offsets.iter().sum::<f64>() / truths.len() as f64;
        let spread = length(&Vec::from_iter(offsets.iter().map(|offset| offset - mean)));
        Self { count: truths.len(), missed: length(&errors), spread }
    }

    /// The number of predictions.
    pub fn total(&self) -> usize {
        self.count
    }

    /// The root of the mean squared error, if there is any prediction.
    pub fn rmse(&self) -> Option<f64> {
        (self.count > 0).then(|| self.missed / (self.count as f64).sqrt())
    }

    /// The share of the true values' variance that is explained, if they vary. It is negative for
    /// predictions that are worse than their mean.
    pub fn r2(&self) -> Option<f64> {
        (self.spread > 0.0).then(|| (1.0 - (self.missed / self.spread).powi(2)).max(f64::MIN))
    }
}
