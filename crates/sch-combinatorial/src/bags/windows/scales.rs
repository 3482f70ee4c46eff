//! What the measure takes from the fitted series.

use sch_base::vectors::largest_magnitude;
use sch_base::{Matrix, Result, invalid_data};

use super::blocks::{BLOCKS, DILATIONS};
use super::taps::{TAPS, TINY};
use crate::checks;

/// The spread of a channel that is constant, at least to rounding. It has no unit in which to judge a
/// new series, whose least noise would swamp the other channels, so this turns it into 0.
const IGNORED: f64 = 1e300;
/// A block whose mean square is below this many squared steps is too close to its rounding.
const LEAST_SQUARED_STEPS: f64 = 400.0;
/// Keeps a power that is whole on paper from being rounded down to the number below.
const WHOLE_TOLERANCE: f64 = 1e-9;
/// A channel that varies by less than this is constant, since the inverse could overflow.
const LEAST_SPREAD: f64 = 1e-300;

/// What [`Windows`](crate::Windows) takes from the series that it is fitted to: the spread of each
/// channel, the dilations, and the weight of each block.
///
/// With the same directions and seed, [`Windows::embed`](crate::Windows::embed) builds the same
/// space from them again. It also checks scales that were deserialised.
// Saved models hold these fields, so they must keep their names and their meaning.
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
        self.mean_square > 0.0 && self.mean_square < LEAST_SQUARED_STEPS * self.squared_step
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
        for (i, member) in series.iter().enumerate() {
            require_series(member, channels).map_err(|error| error.at_object(i))?;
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
        std::array::from_fn(|k| {
            (top.powf(k as f64 / (DILATIONS - 1) as f64) + WHOLE_TOLERANCE) as usize
        })
    }

    /// Checks scales that were read from a file.
    pub(super) fn check(&self) -> Result<()> {
        let is_sound = self.spreads.iter().all(|spread| *spread > 0.0 && spread.is_finite())
            && self.weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight))
            && (1..=u32::MAX as usize).contains(&self.length)
            && require_series(&self.origin, self.spreads.len()).is_ok();
        if !is_sound {
            let error = invalid_data!("the fitted scales of windows are damaged");
            return Err(error.or("fit the model anew"));
        }
        Ok(())
    }
}

pub(super) fn require_series(series: &Matrix, channels: usize) -> Result<()> {
    if series.as_slice().is_empty() {
        return Err(invalid_data!("the series is empty").or("remove it"));
    }
    if series.columns() != channels {
        let found = series.columns();
        let error =
            invalid_data!("it has {found} channels, but the first fitted series has {channels}");
        return Err(error.or("give all series the same channels"));
    }
    checks::require_values(series)
}

/// The series whose level and roughness are nearest to the medians. Rounding is relative to the
/// distance from it, so an outlier would cost all the others digits.
fn typical<'a>(series: &'a [Matrix], spreads: &[f64]) -> &'a Matrix {
    let mut oddness = vec![0.0; series.len()];
    for summary in [level, roughness] {
        let values = Vec::from_iter(series.iter().map(|member| summary(member, spreads)));
        let median = *values.clone().select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
        for (sum, value) in oddness.iter_mut().zip(values) {
            *sum += (value - median).abs();
        }
    }
    &series[(0..series.len()).min_by(|&i, &j| oddness[i].total_cmp(&oddness[j])).unwrap_or(0)]
}

/// The mean of a series, summed over its channels in units of their spreads.
fn level(series: &Matrix, spreads: &[f64]) -> f64 {
    scaled_mean(series, spreads, |k| series.as_slice()[k])
}

/// The same for the sizes of its first differences.
fn roughness(series: &Matrix, spreads: &[f64]) -> f64 {
    let values = series.as_slice();
    let step =
        |k: usize| values.get(k + spreads.len()).map_or(0.0, |next| (next - values[k]).abs());
    scaled_mean(series, spreads, step)
}

/// The sum of a term for each value over the spread of its channel, divided by the length.
fn scaled_mean(series: &Matrix, spreads: &[f64], term: impl Fn(usize) -> f64) -> f64 {
    let terms = (0..series.as_slice().len()).zip(spreads.iter().cycle());
    terms.map(|(k, spread)| term(k) / spread).sum::<f64>() / series.rows() as f64
}

/// The standard deviation of a channel over all the series.
fn spread(series: &[Matrix], channel: usize) -> f64 {
    let first = series[0][(0, channel)];
    let gaps = || {
        let values = |member| Matrix::as_slice(member)[channel..].iter().step_by(member.columns());
        series.iter().flat_map(values).map(|value| value - first)
    };
    let widest = gaps().fold(0.0, |widest, gap| largest_magnitude(&[widest, gap]));
    if widest <= (4.0 * f64::EPSILON * first.abs()).max(LEAST_SPREAD) {
        return IGNORED;
    }
    let count = series.iter().map(Matrix::rows).sum::<usize>() as f64;
    let mean = gaps().sum::<f64>() / count;
    widest * (gaps().map(|gap| ((gap - mean) / widest).powi(2)).sum::<f64>() / count).sqrt()
}
