//! Subsequence DTW: the stretches of long recordings onto which a pattern warps best.
//!
//! A [`forward`] pass, in which a path may start at any time, finds where the best match ends. A backward
//! pass from there finds its start.
//!
//! Taking a match leaves the costs of the earlier ends as they are. Those of the later ends can only rise,
//! and do so only if their path overlapped it. So they stay as lower bounds, and are computed again only
//! when the backward pass finds that the least of them no longer holds.
//!
//! A time with a NaN is a gap in the recording, which no match covers.
//!
//! A tie goes to the first recording, then to the earliest end, and then to the latest start.

mod ends;
mod forward;
mod normalised;

use std::collections::BTreeMap;
use std::ops::Range;

use ends::Ends;
use forward::Forward;
pub(super) use normalised::best_windows;
use sch_base::resources::budget::afford;
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::Isa;
use sch_base::text::counted;
use sch_base::{Context, Matrix, Result, invalid_data};

use crate::checks::{LARGEST_VALUE, require_series};
use crate::fast::Pace;
use crate::ground::Ground;
use crate::ties::{first_least, is_clearly_less};

/// Roughly the operations for a value of the pattern and a time, in the forward pass and in a backward one.
const WORK_FORWARD: f64 = 4.0;
const WORK_BACKWARD: f64 = 20.0;
/// The times that a thread looks through for gaps at once.
const SCANNED_TIMES: usize = 1 << 18;
/// The share by which the backward pass may round a cost above the forward one. It covers the ties too.
const SLACK: f64 = 1e-9;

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

/// A stretch of a recording that no match covers yet.
#[derive(Clone)]
struct FreeStretch {
    recording: usize,
    times: Range<usize>,
    /// How many of its first times have their true cost, and not only a lower bound.
    exact: usize,
}

pub(super) fn best_matches(
    ground: &Ground,
    pattern: &Matrix,
    recordings: &[Matrix],
    count: usize,
    cx: &Context,
) -> Result<Vec<Match>> {
    require_searchable(pattern, recordings)?;
    let free = between_gaps(recordings, cx)?;
    ground.require_scale(&Vec::from_iter([pattern].into_iter().chain(recordings)), 0.0)?;
    let times = free.iter().map(|stretch| stretch.times.len()).sum::<usize>();
    let traced = count.saturating_mul(pattern.rows()).min(times);
    let work = WORK_FORWARD * times as f64 + WORK_BACKWARD * traced as f64;
    afford(cx, work * pattern.as_slice().len() as f64, "the search", "take a shorter pattern")?;

    let search =
        Search { forward: Forward { isa: Isa::detect(), ground, pattern }, recordings, cx };
    match count.min(times) {
        0 => Ok(Vec::new()),
        1 => Ok(Vec::from_iter(search.best(&free)?)),
        _ => search.several(free, times, count),
    }
}

struct Search<'a> {
    forward: Forward<'a>,
    recordings: &'a [Matrix],
    cx: &'a Context,
}

impl Search<'_> {
    /// The points of the first times of a stretch.
    fn points(&self, stretch: &FreeStretch, times: usize) -> &[f64] {
        let recording = &self.recordings[stretch.recording];
        &recording.as_slice()[stretch.times.start * recording.columns()..]
            [..times * recording.columns()]
    }

    /// The forward pass over all the stretches, each of which must have a match.
    fn assess(&self, free: &[FreeStretch], costs: &mut [f64]) -> Result<Vec<forward::Best>> {
        let points =
            Vec::from_iter(free.iter().map(|stretch| self.points(stretch, stretch.times.len())));
        let bests = self.forward.run(&points, costs, self.cx)?;
        if let Some(k) = bests.iter().position(|(cost, _)| !cost.is_finite()) {
            let error = invalid_data!("no match has a finite cost");
            return Err(error.or("check the ground costs").at_object(free[k].recording));
        }
        Ok(bests)
    }

    /// One match needs no memory for the costs of the other ends.
    fn best(&self, free: &[FreeStretch]) -> Result<Option<Match>> {
        let bests = self.assess(free, &mut [])?;
        let k = first_least(bests.iter().map(|(cost, _)| *cost));
        self.ending(&free[k], bests[k])
    }

    fn several(&self, free: Vec<FreeStretch>, times: usize, count: usize) -> Result<Vec<Match>> {
        let cx = self.cx;
        let mut ends = Ends::new(times, cx)?;
        ends.update(0..times, |costs| self.assess(&free, costs), cx)?;
        // Each stretch goes by the place of its first time among the ends.
        let origins = free
            .iter()
            .scan(0, |next, stretch| Some(std::mem::replace(next, *next + stretch.times.len())));
        let mut free = BTreeMap::from_iter(origins.zip(free.iter().cloned()));

        let mut matches = Vec::new();
        while matches.len() < count
            && let Some((last, cost)) = ends.first_least()
            && let Some((&origin, stretch)) = free.range_mut(..=last).next_back()
        {
            let length = last + 1 - origin;
            let Some(found) = self.ending(stretch, (cost, length))? else {
                // Doubling keeps the work within a few times that of the longest part that is needed.
                stretch.exact = (2 * length).min(stretch.times.len());
                let points = self.points(stretch, stretch.exact);
                ends.update(
                    origin..origin + stretch.exact,
                    |costs| self.forward.run(&[points], costs, cx),
                    cx,
                )?;
                continue;
            };
            let cover = |costs: &mut [f64]| {
                costs.fill(f64::INFINITY);
                Ok(())
            };
            ends.update(last + 1 - found.times.len()..last + 1, cover, cx)?;
            let later =
                found.times.end..std::mem::replace(&mut stretch.times.end, found.times.start);
            if !later.is_empty() {
                free.insert(
                    last + 1,
                    FreeStretch { recording: found.recording, times: later, exact: 0 },
                );
            }
            matches.push(found);
        }
        Ok(matches)
    }

    /// The match that ends after so many times of a stretch, unless `cost` is only a lower bound on it.
    fn ending(
        &self,
        stretch: &FreeStretch,
        (cost, length): forward::Best,
    ) -> Result<Option<Match>> {
        let Forward { ground, pattern, .. } = self.forward;
        let points = self.points(stretch, length);
        let start_within = |limit: f64| {
            let m = pattern.rows();
            if pattern.columns() == 1 && ground.is_squared() {
                let pattern = pattern.as_slice();
                return latest_start(
                    (m, length),
                    Some(limit),
                    |i, time| (pattern[i] - points[time]).powi(2),
                    self.cx,
                );
            }
            let channels = pattern.columns();
            let cost = |i: usize, time: usize| {
                ground.cost(pattern.row(i), &points[time * channels..][..channels])
            };
            latest_start((m, length), (!ground.is_custom()).then_some(limit), cost, self.cx)
        };
        let (least, mut start) = start_within(cost * (1.0 + SLACK))?;
        if length > stretch.exact && is_clearly_less(cost, least) {
            return Ok(None);
        }
        if least == f64::INFINITY {
            (_, start) = start_within(f64::INFINITY)?;
        }
        let first = stretch.times.start;
        Ok(Some(Match { recording: stretch.recording, times: first + start..first + length, cost }))
    }
}

fn require_searchable(pattern: &Matrix, recordings: &[Matrix]) -> Result<()> {
    require_series(pattern).map_err(|error| error.within("the pattern"))?;
    for (k, recording) in recordings.iter().enumerate() {
        if recording.rows() == 0 {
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

/// The stretches in which no value is missing. A value that is too large is refused.
fn between_gaps(recordings: &[Matrix], cx: &Context) -> Result<Vec<FreeStretch>> {
    let parts = |k: usize| blocks(recordings[k].rows(), SCANNED_TIMES).map(move |times| (k, times));
    let parts = Vec::from_iter((0..recordings.len()).flat_map(parts));
    let gaps = parallel::map(cx, parts, |(k, times)| {
        let recording = &recordings[k];
        let channels = recording.columns();
        let values = &recording.as_slice()[times.start * channels..times.end * channels];
        // Counting, unlike searching, compiles to vectors.
        if values.iter().filter(|value| value.abs() <= LARGEST_VALUE).count() == values.len() {
            return Ok((k, Vec::new()));
        }
        if values.iter().any(|value| value.abs() > LARGEST_VALUE) {
            require_series(recording).map_err(|error| error.at_object(k))?;
        }
        Ok((
            k,
            Vec::from_iter(
                times.filter(|&time| recording.row(time).iter().any(|value| value.is_nan())),
            ),
        ))
    })?;

    let mut free = Vec::new();
    for of_recording in gaps.chunk_by(|a, b| a.0 == b.0) {
        let recording = of_recording[0].0;
        let gaps = of_recording.iter().flat_map(|(_, gaps)| gaps).copied();
        let mut start = 0;
        for end in gaps.chain([recordings[recording].rows()]) {
            if start < end {
                free.push(FreeStretch { recording, times: start..end, exact: end - start });
            }
            start = end + 1;
        }
    }
    Ok(free)
}

#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The least cost of a match of `m` points that ends with the last of the times, and its latest start.
///
/// Where no ground cost is negative, a path only gets dearer. A `limit` then gives up the cells that cost
/// more, and the result is infinite if no match is within it.
fn latest_start(
    (m, times): (usize, usize),
    limit: Option<f64>,
    cost: impl Fn(usize, usize) -> f64,
    cx: &Context,
) -> Result<(f64, usize)> {
    let is_given_up = |cell: f64| limit.is_some_and(|limit| cell > limit);
    let mut pace = Pace::new(cx);
    // The pattern runs backwards in it. Only the cells of `alive` are read.
    let mut column = vec![f64::INFINITY; m];
    let mut alive = 0..0;
    let mut best = (f64::INFINITY, times - 1);
    for time in (0..times).rev() {
        let mut corner = if time + 1 == times { 0.0 } else { f64::INFINITY };
        let mut below = f64::INFINITY;
        let mut least = f64::INFINITY;
        let mut end = alive.start;
        while end < m && (end <= alive.end || !is_given_up(below)) {
            let right = if end < alive.end { column[end] } else { f64::INFINITY };
            below = cost(m - 1 - end, time) + lesser(lesser(corner, right), below);
            (corner, column[end]) = (right, below);
            least = lesser(least, below);
            end += 1;
        }
        pace.spend(4 * (end - alive.start))?;
        if end == m && !is_given_up(below) && is_clearly_less(below, best.0) {
            best = (below, time);
        }
        if is_given_up(least) || limit.is_some() && least >= best.0 {
            break;
        }
        let computed = &column[alive.start..end];
        let first = computed.iter().take_while(|cell| is_given_up(**cell)).count();
        let after = computed.iter().rev().take_while(|cell| is_given_up(**cell)).count();
        alive = alive.start + first..end - after;
    }
    Ok(best)
}
