//! LB_Keogh, a lower bound on dynamic time warping (Keogh and Ratanamahatana 2005).
//!
//! A path matches each point of one series with a point of the other within the corridor. That costs
//! at least its squared distance to the box around those points.

use std::collections::VecDeque;

use sch_base::simd::{Isa, Routine, Simd};

use super::Series;
use crate::fast::Corridor;

/// For each time of a series of some length, the box around the points that it may be matched with.
struct Envelope {
    lows: Vec<f64>,
    highs: Vec<f64>,
}

impl Envelope {
    /// The corridor's columns are the times of `x`.
    fn new(x: &Series, corridor: Corridor) -> Self {
        Self { lows: edge(x, corridor, 1.0), highs: edge(x, corridor, -1.0) }
    }
}

/// The least values within each row of the corridor or, with a `sign` of −1, the greatest.
fn edge(x: &Series, corridor: Corridor, sign: f64) -> Vec<f64> {
    let points = &x.points;
    let length = corridor.lengths.0;
    let channels = x.points.columns();
    let mut edge = vec![0.0; length * channels];
    for channel in 0..channels {
        // The times whose value may yet be the least, in order.
        let mut queue = VecDeque::new();
        let mut next = 0;
        let value = |time: usize| sign * points[(time, channel)];
        for row in 0..length {
            let window = corridor.columns(row);
            for time in next..window.end {
                while queue.back().is_some_and(|&last| value(last) >= value(time)) {
                    queue.pop_back();
                }
                queue.push_back(time);
            }
            next = window.end;
            while queue[0] < window.start {
                queue.pop_front();
            }
            edge[row * channels + channel] = points[(queue[0], channel)];
        }
    }
    // Every path matches the first points, and the last.
    edge[..channels].copy_from_slice(points.row(0));
    edge[(length - 1) * channels..].copy_from_slice(points.row(x.len() - 1));
    edge
}

/// The squared distance of a series to an envelope.
struct Outside<'a>(&'a Envelope, &'a [f64]);

impl Routine for Outside<'_> {
    type Output = f64;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> f64 {
        let Self(Envelope { lows, highs }, values) = self;
        let step = 4 * S::LANES;
        let mut sums = [simd.splat(0.0); 4];
        let boxes = lows.chunks_exact(step).zip(highs.chunks_exact(step));
        for (values, (lows, highs)) in values.chunks_exact(step).zip(boxes) {
            for (k, sum) in sums.iter_mut().enumerate() {
                let at = k * S::LANES;
                let value = simd.load(&values[k * S::LANES..]);
                let gap = value - value.max(simd.load(&lows[at..])).min(simd.load(&highs[at..]));
                *sum = gap.mul_add(gap, *sum);
            }
        }
        let rest = (values.len() / step * step..values.len())
            .map(|k| (values[k] - values[k].clamp(lows[k], highs[k])).powi(2));
        (sums[0] + sums[1] + sums[2] + sums[3]).view::<f64>().iter().copied().chain(rest).sum()
    }
}

/// The bound of each pair. `corridor(x, y)` has a row for each time of `y`.
pub(super) fn fill(
    rows: &[Series],
    columns: &[Series],
    corridor: impl Fn(&Series, &Series) -> Corridor,
    table: &mut [f64],
) {
    // In the order of their lengths, the columns share the envelopes.
    let mut order = Vec::from_iter(0..columns.len());
    order.sort_by_key(|&j| columns[j].len());
    let isa = Isa::detect();
    for alike in order.chunk_by(|&a, &b| columns[a].len() == columns[b].len()) {
        let envelopes =
            Vec::from_iter(rows.iter().map(|x| Envelope::new(x, corridor(x, &columns[alike[0]]))));
        for &j in alike {
            for (i, envelope) in envelopes.iter().enumerate() {
                table[i * columns.len() + j] =
                    isa.run(Outside(envelope, columns[j].points.as_slice()));
            }
        }
    }
}
