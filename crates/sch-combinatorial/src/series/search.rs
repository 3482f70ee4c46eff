//! Subsequence DTW: the stretches of long recordings onto which a pattern warps best.
//!
//! A forward pass, in which a path may start at any time, finds where the best match ends. A backward
//! pass from there finds its start. The stretches on both sides of it are then searched anew.
//!
//! A time with a NaN is a gap in the recording, which no match covers.
//!
//! A tie goes to the first recording, then to the earliest end, and then to the latest start.

use std::ops::Range;

use sch_base::resources::budget::afford;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::text::counted;
use sch_base::{Context, Matrix, Result, invalid_data};

use crate::checks::{LARGEST_VALUE, require_series};
use crate::fast::Pace;
use crate::ground::Ground;
use crate::ties::{first_least, is_clearly_less};

/// The cells of the table between two chances to cancel.
const CELLS_OF_A_BLOCK: usize = 1 << 20;

/// A stretch of a recording that matches a pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    recording: usize,
    times: Range<usize>,
    cost: f64,
}

impl Match {
    /// The position of the recording.
    pub fn recording(&self) -> usize {
        self.recording
    }

    /// Its rows.
    pub fn times(&self) -> Range<usize> {
        self.times.clone()
    }

    /// The cost of warping the pattern onto them.
    pub fn cost(&self) -> f64 {
        self.cost
    }
}

/// A stretch of a recording that no match covers yet, with the cost and the end of its best match.
struct FreeStretch {
    recording: usize,
    times: Range<usize>,
    cost: f64,
    end: usize,
}

pub(super) fn best_matches(
    ground: &Ground,
    pattern: &Matrix,
    recordings: &[Matrix],
    count: usize,
    cx: &Context,
) -> Result<Vec<Match>> {
    require_searchable(pattern, recordings)?;
    ground.require_scale(&Vec::from_iter([pattern].into_iter().chain(recordings)), 0.0)?;
    let times = recordings.iter().map(Matrix::rows).sum::<usize>();
    let passes = 2.0 + 2.0 * (count.clamp(1, times.max(1)) as f64).ln();
    afford(
        cx,
        4.0 * passes * times as f64 * pattern.as_slice().len() as f64,
        "the search",
        "take a shorter pattern",
    )?;

    let search = |(k, times): (usize, Range<usize>)| {
        let forward =
            Forward { ground, pattern, recording: &recordings[k], times: times.clone(), cx };
        let (cost, end) = Isa::detect().run(forward)?;
        if !cost.is_finite() {
            let error = invalid_data!("no match has a finite cost");
            return Err(error.or("check the ground costs").at_object(k));
        }
        Ok(FreeStretch { recording: k, times, cost, end })
    };
    let assess = |stretches: Vec<(usize, Range<usize>)>| {
        parallel::map(cx, stretches.into_iter().filter(|(_, times)| !times.is_empty()), search)
    };
    let of_recording =
        |k: usize| between_gaps(&recordings[k]).into_iter().map(move |times| (k, times));
    let mut free = assess((0..recordings.len()).flat_map(of_recording).collect())?;
    let mut matches = Vec::new();
    while matches.len() < count && !free.is_empty() {
        free.sort_by_key(|stretch| (stretch.recording, stretch.end));
        let best = first_least(free.iter().map(|stretch| stretch.cost));
        let FreeStretch { recording, times, cost, end } = free.remove(best);
        let start = start_of(ground, pattern, &recordings[recording], times.start..end, cx)?;
        matches.push(Match { recording, times: start..end, cost });
        if matches.len() < count {
            free.extend(assess(vec![
                (recording, times.start..start),
                (recording, end..times.end),
            ])?);
        }
    }
    Ok(matches)
}

fn require_searchable(pattern: &Matrix, recordings: &[Matrix]) -> Result<()> {
    require_series(pattern).map_err(|error| error.within("the pattern"))?;
    for (k, recording) in recordings.iter().enumerate() {
        // A NaN alone is a gap, and no fault.
        let is_huge = |value: &f64| value.abs() > LARGEST_VALUE;
        if recording.rows() == 0 || recording.as_slice().iter().any(is_huge) {
            require_series(recording).map_err(|error| error.at_object(k))?;
        }
        if recording.columns() != pattern.columns() {
            let channels = counted(recording.columns(), "channel", "channels");
            let error =
                invalid_data!("it has {channels}, but the pattern has {}", pattern.columns());
            return Err(error.or("give both the same channels").at_object(k));
        }
    }
    Ok(())
}

/// The stretches of a recording in which no value is missing.
fn between_gaps(recording: &Matrix) -> Vec<Range<usize>> {
    let values = recording.as_slice().iter().enumerate();
    let gaps = values.filter(|(_, value)| value.is_nan()).map(|(k, _)| k / recording.columns());
    let mut stretches = Vec::new();
    let mut start = 0;
    for end in gaps.chain([recording.rows()]) {
        if start < end {
            stretches.push(start..end);
        }
        start = end + 1;
    }
    stretches
}

#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The cost and the end of the best match. It goes by antidiagonals, whose cells do not depend on each
/// other. With the pattern reversed, their points lie side by side in both series.
struct Forward<'a> {
    ground: &'a Ground,
    pattern: &'a Matrix,
    recording: &'a Matrix,
    times: Range<usize>,
    cx: &'a Context,
}

impl Routine for Forward<'_> {
    type Output = Result<(f64, usize)>;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Self::Output {
        let Self { ground, pattern, recording, times, cx } = self;
        let (m, channels) = pattern.shape();
        let is_root = ground.is_root();
        let reversed = Matrix::from_fn(channels, m, |channel, k| pattern[(m - 1 - k, channel)]);
        // The place after the pattern's first point stays 0, so a path may start anywhere.
        let unreached = Vec::from_iter((0..=m).map(|k| if k < m { f64::INFINITY } else { 0.0 }));
        let mut before = unreached.clone();
        let mut last = unreached.clone();
        let mut next = unreached;
        let mut best = (f64::INFINITY, times.end);
        for diagonals in blocks(times.len() + m - 1, (CELLS_OF_A_BLOCK / m).clamp(16, 4096)) {
            cx.checkpoint()?;
            let time = |place: usize| {
                (times.start + diagonals.start + place)
                    .checked_sub(m - 1)
                    .filter(|time| times.contains(time))
            };
            let window = Matrix::from_fn(channels, diagonals.len() + m - 1, |channel, place| {
                time(place).map_or(f64::INFINITY, |time| recording[(time, channel)])
            });
            for place in 0..diagonals.len() {
                let cells = &mut next[..m];
                if is_root.is_none() {
                    for (k, cell) in cells.iter_mut().enumerate() {
                        let cost = |time| ground.cost(pattern.row(m - 1 - k), recording.row(time));
                        *cell = time(place + k).map_or(f64::INFINITY, cost);
                    }
                }
                for channel in 0..is_root.map_or(0, |_| channels) {
                    let points = reversed.row(channel).iter().zip(&window.row(channel)[place..]);
                    for (cell, (x, y)) in cells.iter_mut().zip(points) {
                        *cell = (x - y) * (x - y) + if channel == 0 { 0.0 } else { *cell };
                    }
                }
                if is_root == Some(true) {
                    for cell in cells.iter_mut() {
                        *cell = cell.sqrt();
                    }
                }
                let (left, up, corner) = (&last[..m], &last[1..=m], &before[1..=m]);
                for k in 0..m {
                    cells[k] += lesser(lesser(corner[k], up[k]), left[k]);
                }
                if is_clearly_less(cells[0], best.0) {
                    best = (cells[0], time(place).map_or(times.end, |time| time + 1));
                }
                (before, last, next) = (last, next, before);
            }
        }
        Ok(best)
    }
}

/// The latest start of a best match that ends with these times.
fn start_of(
    ground: &Ground,
    pattern: &Matrix,
    recording: &Matrix,
    times: Range<usize>,
    cx: &Context,
) -> Result<usize> {
    let m = pattern.rows();
    let mut pace = Pace::new(cx);
    let mut column = vec![f64::INFINITY; m];
    let mut best = (f64::INFINITY, times.end - 1);
    for time in times.clone().rev() {
        pace.spend(4 * m)?;
        let mut corner = if time + 1 == times.end { 0.0 } else { f64::INFINITY };
        let mut below = f64::INFINITY;
        let mut least = f64::INFINITY;
        for (i, cell) in column.iter_mut().enumerate().rev() {
            below = ground.cost(pattern.row(i), recording.row(time))
                + lesser(lesser(corner, *cell), below);
            corner = std::mem::replace(cell, below);
            least = lesser(least, below);
        }
        if is_clearly_less(below, best.0) {
            best = (below, time);
        }
        // A longer match only adds to these costs, unless a custom one is negative.
        if least >= best.0 && !ground.is_custom() {
            break;
        }
    }
    Ok(best.1)
}
