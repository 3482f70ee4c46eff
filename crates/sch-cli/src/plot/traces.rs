//! Series as lines.

use std::ops::Range;

use sch_base::Matrix;
use sch_base::resources::parallel::blocks;

use super::axis::{Axis, extent};

/// The most channels that are drawn.
pub const MOST_CHANNELS: usize = 6;

/// The times and values of a channel. A long stretch keeps only the least and the greatest value of each
/// of so many parts, which looks the same.
pub fn trace(
    series: &Matrix,
    channel: usize,
    times: Range<usize>,
    parts: usize,
) -> Vec<(f64, f64)> {
    let value = |time: usize| series[(time, channel)];
    let by_value = |a: &usize, b: &usize| value(*a).total_cmp(&value(*b));
    let mut kept = Vec::new();
    for part in blocks(times.len(), times.len().div_ceil(parts).max(1)) {
        let part = times.start + part.start..times.start + part.end;
        kept.extend(part.clone().min_by(by_value));
        kept.extend(part.max_by(by_value));
    }
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|time| (time as f64, value(time))).collect()
}

/// An axis that holds these values, with a margin.
pub fn axis_around(title: &str, values: impl IntoIterator<Item = f64>, pixels: (f64, f64)) -> Axis {
    let (low, high) = extent(values);
    let margin = if high > low { 0.05 * (high - low) } else { 0.5 * high.abs().max(1.0) };
    let values = (low - margin, high + margin);
    let mut axis = Axis::linear(title, values, pixels);
    // A short axis gets the ticks of a longer one, as a single tick gives no scale.
    if axis.ticks.len() < 2 {
        axis.ticks = Axis::linear(title, values, (0.0, 240.0)).ticks;
    }
    axis
}

/// An axis of the positions in a series, with ticks at whole numbers.
pub fn time_axis(title: &str, length: usize, pixels: (f64, f64)) -> Axis {
    let mut axis = Axis::linear(title, (-0.5, length as f64 - 0.5), pixels);
    axis.ticks.retain(|(time, _)| time.fract() == 0.0);
    for (time, label) in &mut axis.ticks {
        *label = time.to_string();
    }
    axis
}
