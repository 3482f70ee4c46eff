//! What the measure takes from the fitted series.

use sch_base::vectors::largest_magnitude;
use sch_base::{Matrix, Result, invalid_data};

use super::blocks::{BLOCKS, DILATIONS};
use super::taps::{TAPS, TINY};
use crate::checks;

/// The spread of a channel that is constant, at least to rounding. It has no unit in which to judge a
/// new series, whose least noise would swamp the other channels, so this turns it into 0.
const IGNORED: f64 = 1e300;

/// The fitted state of `Windows`. Saved models hold these fields, so they must keep their meaning.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct WindowScales {
    /// What each channel is divided by.
    pub(super) spreads: Vec<f64>,
    /// The median length, which sets the dilations.
    pub(super) length: usize,
    /// What the squared distance in each block is multiplied by.
    pub(super) weights: [f64; BLOCKS],
    /// Whether projections are sorted in 32 bits, because the series are too alike for 16.
    pub(super) fine: bool,
    /// The series whose features are subtracted from all others before they are rounded.
    pub(super) origin: Matrix,
}

/// How a block varies among the fitted series.
#[derive(Clone, Copy)]
pub(super) struct Variation {
    /// The mean squared difference of a feature, over all ordered pairs.
    pub mean_square: f64,
    /// The mean square of the step to which the projections were rounded.
    pub squared_step: f64,
}

impl Variation {
    /// Rounding adds `step²/6` to the mean square. This holds if that is over 1/2,400 of it.
    pub fn is_near_rounding(self) -> bool {
        self.mean_square > 0.0 && self.mean_square < 400.0 * self.squared_step
    }
}

impl WindowScales {
    /// Whether no block varies among the fitted series, so that every distance is 0.
    pub fn sees_nothing(&self) -> bool {
        self.weights.iter().all(|weight| *weight == 0.0)
    }

    /// The channels that are left out, because they were constant.
    pub fn ignored_channels(&self) -> Vec<usize> {
        (0..self.spreads.len()).filter(|&channel| self.spreads[channel] == IGNORED).collect()
    }

    /// All but the weights, which need the features.
    pub(super) fn of_channels(series: &[Matrix]) -> Result<Self> {
        let channels =
            series.first().ok_or_else(|| invalid_data!("there are no objects"))?.columns();
        for (i, own) in series.iter().enumerate() {
            require_series(own, channels).map_err(|error| error.at_object(i))?;
        }
        let spreads = Vec::from_iter((0..channels).map(|channel| spread(series, channel)));
        let mut lengths = Vec::from_iter(series.iter().map(Matrix::rows));
        lengths.sort_unstable();
        Ok(Self {
            origin: typical(series, &spreads).clone(),
            spreads,
            length: (lengths[(lengths.len() - 1) / 2] + lengths[lengths.len() / 2]) / 2,
            weights: [0.0; BLOCKS],
            fine: false,
        })
    }

    /// Gives each block that varies the same mean, such that the means add up to 1.
    pub(super) fn weigh(&mut self, variations: &[Variation], features: usize) {
        let varies = |block: &Variation| block.mean_square > TINY.max(block.squared_step);
        let count = variations.iter().filter(|block| varies(block)).count() as f64;
        for (weight, block) in self.weights.iter_mut().zip(variations) {
            let sum = features as f64 * block.mean_square;
            *weight = if varies(block) { (count * sum).recip() } else { 0.0 };
        }
    }

    /// From 1 to the dilation at which a window spans the median series, evenly in the logarithm.
    pub(super) fn dilations(&self) -> [usize; DILATIONS] {
        let top = ((self.length as f64 - 1.0) / (TAPS - 1) as f64).max(1.0);
        std::array::from_fn(|k| (top.powf(k as f64 / (DILATIONS - 1) as f64) + 1e-9) as usize)
    }

    /// Checks scales that were read from a file.
    pub(super) fn check(&self) -> Result<()> {
        let is_sound = self.spreads.iter().all(|spread| *spread > 0.0 && spread.is_finite())
            && self.weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight))
            && (1..=u32::MAX as usize).contains(&self.length)
            && require_series(&self.origin, self.spreads.len()).is_ok();
        is_sound.then_some(()).ok_or_else(|| {
            invalid_data!("the fitted scales of windows are damaged").or("fit the model anew")
        })
    }
}

pub(super) fn require_series(series: &Matrix, channels: usize) -> Result<()> {
    if series.as_slice().is_empty() {
        return Err(invalid_data!("the series is empty").or("remove it"));
    }
    if series.columns() != channels {
        let own = series.columns();
        let error =
            invalid_data!("it has {own} channels, but the first fitted series has {channels}");
        return Err(error.or("give all series the same channels"));
    }
    checks::require_values(series)
}

/// The series whose level and roughness are nearest to the medians. Rounding is relative to the
/// distance from it, so an outlier would cost all the others digits.
fn typical<'a>(series: &'a [Matrix], spreads: &[f64]) -> &'a Matrix {
    let mean = |own: &Matrix, term: &dyn Fn(usize) -> f64| {
        let terms = (0..own.as_slice().len()).zip(spreads.iter().cycle());
        terms.map(|(k, spread)| term(k) / spread).sum::<f64>() / own.rows() as f64
    };
    let level = |own: &Matrix| mean(own, &|k| own.as_slice()[k]);
    let roughness = |own: &Matrix| {
        let values = own.as_slice();
        mean(own, &|k| values.get(k + spreads.len()).map_or(0.0, |next| (next - values[k]).abs()))
    };
    let mut oddness = vec![0.0; series.len()];
    for summary in [&level as &dyn Fn(&Matrix) -> f64, &roughness] {
        let values = Vec::from_iter(series.iter().map(summary));
        let median = *values.clone().select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
        oddness.iter_mut().zip(values).for_each(|(sum, value)| *sum += (value - median).abs());
    }
    &series[(0..series.len()).min_by(|&i, &j| oddness[i].total_cmp(&oddness[j])).unwrap_or(0)]
}

/// The standard deviation of a channel over all the series.
fn spread(series: &[Matrix], channel: usize) -> f64 {
    let first = series[0][(0, channel)];
    let gaps = || {
        let values = |own| Matrix::as_slice(own)[channel..].iter().step_by(own.columns());
        series.iter().flat_map(values).map(|value| value - first)
    };
    let widest = gaps().fold(0.0, |widest, gap| largest_magnitude(&[widest, gap]));
    if widest <= (4.0 * f64::EPSILON * first.abs()).max(1e-300) {
        return IGNORED;
    }
    let count = series.iter().map(Matrix::rows).sum::<usize>() as f64;
    let mean = gaps().sum::<f64>() / count;
    widest * (gaps().map(|gap| ((gap - mean) / widest).powi(2)).sum::<f64>() / count).sqrt()
}
