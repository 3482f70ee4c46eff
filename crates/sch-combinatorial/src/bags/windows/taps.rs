//! The views of a series, and their windows.

use sch_base::Matrix;
use sch_base::vectors::largest_magnitude;

/// The values in a window.
pub(super) const TAPS: usize = 9;
/// The times whose windows are stored together.
pub(super) const TIMES: usize = 8;
/// A square below this, in units of a channel's variance, counts as 0.
pub(super) const TINY: f64 = 1e-12;
/// The share of the mean energy that is added to each window's, so that flat ones stay small.
const FLOOR: f64 = 0.01;
/// The least that is added, which is still a normal `f32`.
const LEAST_FLOOR: f64 = 1e-30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    /// The series itself.
    Level,
    /// The series, with each window centred and scaled to about unit length.
    Shape,
    /// Its first differences, likewise.
    Slope,
}

impl View {
    pub const ALL: [Self; 3] = [Self::Level, Self::Shape, Self::Slope];

    /// The taps that are stored. A direction that sums to 0 gives the same for a window less its last
    /// tap as for the window less its mean, and that tap is then 0.
    pub fn taps(self) -> usize {
        if self == Self::Level { TAPS } else { TAPS - 1 }
    }
}

/// One channel of a view, in units of the fitted spread.
pub(super) struct Channel {
    /// The largest size of its values.
    pub peak: f64,
    /// The running sums of the values over that peak, with the first and the last value repeated
    /// `margin` times.
    sums: Vec<f64>,
    margin: usize,
}

impl Channel {
    /// The first differences, or else the series less its mean.
    pub fn new(
        series: &Matrix,
        channel: usize,
        view: View,
        spread: f64,
        most_dilation: usize,
    ) -> Self {
        let values = || series.as_slice()[channel..].iter().step_by(series.columns());
        let values: Vec<f64> = if view == View::Slope && series.rows() > 1 {
            values().skip(1).zip(values()).map(|(next, value)| next - value).collect()
        } else {
            let first = series[(0, channel)];
            let mean = mean_above_first(series, channel);
            values().map(|value| value - first - mean).collect()
        };
        let peak = largest_magnitude(&values);
        let margin = most_dilation.div_ceil(2);
        let unit = if peak >= f64::MIN_POSITIVE { peak.recip() } else { 0.0 };
        let [before, after] =
            [0, values.len() - 1].map(|end| std::iter::repeat_n(&values[end], margin));
        let mut sums = Vec::with_capacity(values.len() + 2 * margin + 1);
        let mut sum = 0.0;
        sums.push(sum);
        before.chain(&values).chain(after).for_each(|value| {
            sum += value * unit;
            sums.push(sum);
        });
        Self { peak: peak / spread, sums, margin }
    }

    pub fn len(&self) -> usize {
        self.sums.len() - 2 * self.margin - 1
    }

    /// The moving means of `dilation` values, times a factor, with enough zeros around them for every
    /// tap of every window.
    #[inline(always)]
    fn smooth(&self, dilation: usize, factor: f64, smooth: &mut Vec<f32>) {
        smooth.clear();
        smooth.resize(self.len().next_multiple_of(TIMES) + (TAPS - 1) * dilation, 0.0);
        let sums = &self.sums[self.margin - dilation / 2..];
        let factor = factor / dilation as f64;
        let means = &mut smooth[TAPS / 2 * dilation..][..self.len()];
        for (mean, (end, start)) in means.iter_mut().zip(sums[dilation..].iter().zip(sums)) {
            *mean = ((end - start) * factor) as f32;
        }
    }
}

/// The mean of a channel less its first value, which is exactly 0 for a constant.
pub(super) fn mean_above_first(series: &Matrix, channel: usize) -> f64 {
    let values = series.as_slice()[channel..].iter().step_by(series.columns());
    let first = series[(0, channel)];
    values.map(|value| value - first).sum::<f64>() / series.rows() as f64
}

/// The windows of one block: for each stretch of times, each tap of each channel at those times.
#[derive(Default)]
pub(super) struct Taps {
    values: Vec<[f32; TIMES]>,
    per_stretch: usize,
    smooth: Vec<f32>,
    energies: Vec<[f32; TIMES]>,
}

impl Taps {
    #[inline(always)]
    pub fn stretches(&self) -> impl Iterator<Item = &[[f32; TIMES]]> {
        self.values.chunks_exact(self.per_stretch)
    }

    /// Makes the windows, scaled so that none is longer than `limit` in any channel. Returns the value
    /// that 1 then stands for.
    #[inline(always)]
    pub fn fill(&mut self, channels: &[Channel], view: View, dilation: usize, limit: f64) -> f64 {
        let count = channels[0].len();
        let taps = view.taps();
        self.per_stretch = channels.len() * taps;
        self.values.resize(count.div_ceil(TIMES) * self.per_stretch, [0.0; TIMES]);
        // A window of 9 values is at most √9 times as long as the largest of them.
        let longest = match view {
            View::Level => {
                3.0 * channels.iter().fold(1e-300, |peak, channel| channel.peak.max(peak))
            }
            _ => 1.0,
        };
        for (number, channel) in channels.iter().enumerate() {
            if view == View::Level {
                channel.smooth(dilation, channel.peak / longest * limit, &mut self.smooth);
                self.copy(number, dilation);
            } else {
                channel.smooth(dilation, 1.0, &mut self.smooth);
                self.normalise(number, dilation, channel, limit as f32);
            }
        }
        longest / limit
    }

    /// Takes the windows of a channel as they are.
    #[inline(always)]
    fn copy(&mut self, channel: usize, dilation: usize) {
        for tap in 0..TAPS {
            let stretches = self.values[channel * TAPS + tap..].chunks_mut(self.per_stretch);
            for (stretch, values) in stretches.zip(self.smooth[tap * dilation..].as_chunks().0) {
                stretch[0] = *values;
            }
        }
    }

    /// Divides each window by `√(e + FLOOR·ē + TINY)`, where `e` is its sum of squares about its mean.
    #[inline(always)]
    fn normalise(&mut self, number: usize, dilation: usize, channel: &Channel, limit: f32) {
        const STORED: usize = TAPS - 1;
        self.energies.resize(channel.len().div_ceil(TIMES), [0.0; TIMES]);
        let stretches = self.values.chunks_exact_mut(self.per_stretch).zip(&mut self.energies);
        for (start, (stretch, energies)) in (0..).step_by(TIMES).zip(stretches) {
            let at = |tap: usize| {
                self.smooth[start + tap * dilation..][..TIMES].as_chunks::<TIMES>().0[0]
            };
            let last = at(STORED);
            let mut sums = [0.0; TIMES];
            let mut squares = [0.0; TIMES];
            for (tap, gaps) in stretch[number * STORED..][..STORED].iter_mut().enumerate() {
                let mut values = at(tap);
                for t in 0..TIMES {
                    values[t] -= last[t];
                    sums[t] += values[t];
                    squares[t] += values[t] * values[t];
                }
                *gaps = values;
            }
            for t in 0..TIMES {
                squares[t] -= sums[t] * sums[t] * (1.0 / TAPS as f32);
            }
            *energies = squares;
        }
        let (whole, rest) = self.energies.as_flattened()[..channel.len()].as_chunks::<TIMES>();
        let mut totals = [0.0; TIMES];
        for energies in whole {
            (0..TIMES).for_each(|t| totals[t] += f64::from(energies[t]));
        }
        let total = totals.iter().sum::<f64>() + f64::from(rest.iter().sum::<f32>());
        let floor = FLOOR * total / channel.len() as f64 + TINY / (channel.peak * channel.peak);
        let floor = floor.max(LEAST_FLOOR) as f32;
        for (stretch, energies) in
            self.values.chunks_exact_mut(self.per_stretch).zip(&self.energies)
        {
            let mut factors = *energies;
            factors.iter_mut().for_each(|energy| *energy = limit / (*energy + floor).sqrt());
            for gaps in &mut stretch[number * STORED..][..STORED] {
                (0..TIMES).for_each(|t| gaps[t] *= factors[t]);
            }
        }
    }
}
