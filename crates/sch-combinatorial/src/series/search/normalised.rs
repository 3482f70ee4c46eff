//! The search among standardised windows (Rakthanmanon and others 2012).
//!
//! Each window of a recording has the pattern's length, and each of its channels is given the mean 0 and the
//! deviation 1 before it is warped. Consecutive windows lie in the lanes.
//!
//! A window is given up as soon as its cost is sure to pass a ceiling. A match overlaps at most two of any windows
//! that do not overlap each other. So if `2k − 1` such windows cost no more than some amount, nor do the first `k`
//! matches. The starts are cut into blocks of the pattern's length, and the best windows of every second block are such.

use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Mutex;

use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::resources::parallel;
use sch_base::simd::{Arithmetic, Isa, Lanes, MOST_LANES, Routine, Several, Simd};
use sch_base::{Context, Matrix, Result, invalid_data};

use super::ends::Ends;
use super::{FreeStretch, Match, SLACK, between_gaps, lesser, require_searchable};
use crate::fast::Corridor;

/// The registers that go side by side, since each cell waits for the one before it.
const REGISTERS: usize = 2;
/// A job has whole blocks, and at least so many windows.
const WINDOWS_OF_A_JOB: usize = 512;
/// A channel whose deviation is within this share of its mean is constant but for rounding.
const CONSTANT: f64 = 1e-13;

pub(in crate::series) fn best_windows(
    pattern: &Matrix,
    recordings: &[Matrix],
    band: usize,
    count: usize,
    cx: &Context,
) -> Result<Vec<Match>> {
    require_searchable(pattern, recordings)?;
    let length = pattern.rows();
    let mut free = between_gaps(recordings, cx)?;
    free.retain(|stretch| stretch.times.len() >= length);
    if free.is_empty() {
        let error = invalid_data!("no recording has {length} times in a row, as the pattern has");
        return Err(error.or("take a shorter pattern"));
    }
    let starts_in = |stretch: &FreeStretch| stretch.times.len() + 1 - length;
    let windows: usize = free.iter().map(starts_in).sum();
    let corridor = Corridor { lengths: (length, length), below: band, above: band };
    let work = windows as f64 * corridor.cells() * pattern.columns() as f64;
    afford(cx, work, "the search", "take a band, or a shorter pattern")?;
    let scratch = ((pattern.columns() + 2) * (length + 1) * REGISTERS * MOST_LANES) as f64;
    reserve(cx, scratch, "standardising the windows", "take a shorter pattern")?;

    let pattern = Pattern::new(pattern, corridor)?;
    let ceiling = Ceiling::new(count);
    let job_size = WINDOWS_OF_A_JOB.next_multiple_of(length);
    let mut ends = Ends::new(windows, cx)?;
    let assess = |mut costs: &mut [f64]| {
        let mut jobs = Vec::new();
        for stretch in &free {
            let of_stretch = costs.split_off_mut(..starts_in(stretch)).unwrap_or_default();
            let starts = (stretch.times.start..).step_by(job_size);
            jobs.extend(starts.zip(of_stretch.chunks_mut(job_size)).map(|job| (stretch, job)));
        }
        parallel::for_each(&sharing(cx, 0.0, scratch), jobs, |(stretch, (first, costs))| {
            let recording = &recordings[stretch.recording];
            let first_block = (first - stretch.times.start) / length;
            let ceiling = &ceiling;
            let job = Job { pattern: &pattern, recording, first, first_block, ceiling, costs, cx };
            Isa::detect().run(job)
        })
    };
    ends.update(0..windows, assess, cx)?;

    let mut origins = vec![0];
    for stretch in &free {
        origins.push(origins[origins.len() - 1] + starts_in(stretch));
    }
    let mut matches = Vec::new();
    while matches.len() < count
        && let Some((window, cost)) = ends.first_least()
    {
        let k = origins.partition_point(|origin| *origin <= window) - 1;
        let start = free[k].times.start + window - origins[k];
        matches.push(Match { recording: free[k].recording, times: start..start + length, cost });
        let first_overlapping = (window + 1).saturating_sub(length).max(origins[k]);
        let cover = |costs: &mut [f64]| {
            costs.fill(f64::INFINITY);
            Ok(())
        };
        ends.update(first_overlapping..(window + length).min(origins[k + 1]), cover, cx)?;
    }
    Ok(matches)
}

/// The standardised pattern.
struct Pattern {
    points: Matrix,
    corridor: Corridor,
    /// For each time of a window, the least and the greatest value that it can be paired with, in each channel.
    lows: Matrix,
    highs: Matrix,
}

impl Pattern {
    fn new(pattern: &Matrix, corridor: Corridor) -> Result<Self> {
        let (length, channels) = pattern.shape();
        let mut points = pattern.clone();
        let simd = sch_base::simd::Plain::<1>;
        for channel in 0..channels {
            let mut values =
                Vec::from_iter(pattern.iter_rows().map(|row| simd.splat(row[channel])));
            standardise(&mut values);
            for (time, value) in values.iter().enumerate() {
                points[(time, channel)] = value.view()[0];
            }
        }
        if points.as_slice().iter().all(|value| *value == 0.0) {
            let error = invalid_data!("the pattern is constant, so it has no shape to look for");
            return Err(error.or("search without standardising"));
        }
        // The last time is always paired with the pattern's last.
        let partners =
            |time: usize| if time + 1 == length { time..length } else { corridor.columns(time) };
        let envelope = |pick: fn(f64, f64) -> f64| {
            Matrix::from_fn(length, channels, |time, channel| {
                let values = partners(time).map(|partner| points[(partner, channel)]);
                values.reduce(pick).unwrap_or(0.0)
            })
        };
        Ok(Self { lows: envelope(f64::min), highs: envelope(f64::max), points, corridor })
    }
}

/// Gives each lane the mean 0 and the deviation 1, or makes it 0 if it is constant.
#[inline(always)]
fn standardise<A: Arithmetic>(values: &mut [Lanes<A>]) {
    let first = values[0];
    let zero = first.constant(0.0);
    let share = (values.len() as f64).recip();
    // Counting from the first value keeps the digits of a window that lies far from 0.
    let mut sum = zero;
    for value in values.iter_mut() {
        *value = *value - first;
        sum = sum + *value;
    }
    let mean = sum * share;
    let mut squares = zero;
    for value in values.iter_mut() {
        *value = *value - mean;
        squares = value.mul_add(*value, squares);
    }
    let deviation = (squares * share).sqrt();
    let varies = ((first + mean).abs() * CONSTANT).lt(deviation);
    let factor = varies.keep(zero.constant(1.0) / deviation);
    for value in values {
        *value = *value * factor;
    }
}

/// A cost that none of the wanted matches passes.
struct Ceiling {
    /// How many windows that do not overlap it takes.
    witnesses: usize,
    /// The least costs of the best windows of the even blocks, and of the odd ones. Costs sort as their bits do.
    least: Mutex<[BinaryHeap<u64>; 2]>,
}

impl Ceiling {
    fn new(matches: usize) -> Self {
        Self { witnesses: matches.saturating_mul(2).max(2) - 1, least: Mutex::default() }
    }

    /// Takes note of the best cost in a block, and returns the ceiling.
    fn after(&self, block: usize, cost: f64) -> f64 {
        let mut heaps = self.least.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let heap = &mut heaps[block % 2];
        heap.push(cost.to_bits());
        if heap.len() > self.witnesses {
            heap.pop();
        }
        let full = heaps.iter().filter(|heap| heap.len() == self.witnesses);
        let ceilings = full.filter_map(BinaryHeap::peek).map(|bits| f64::from_bits(*bits));
        ceilings.fold(f64::INFINITY, lesser) * (1.0 + SLACK)
    }
}

/// Consecutive windows of a recording. One that is given up gets an infinite cost.
struct Job<'a> {
    pattern: &'a Pattern,
    recording: &'a Matrix,
    /// The start of the first window, and the number of its block.
    first: usize,
    first_block: usize,
    ceiling: &'a Ceiling,
    costs: &'a mut [f64],
    cx: &'a Context,
}

impl Routine for Job<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Result<()> {
        let Self { pattern, recording, first, first_block, ceiling, costs, cx } = self;
        let simd = Several::<S, REGISTERS>(simd);
        let lanes = REGISTERS * S::LANES;
        let (length, channels) = pattern.points.shape();
        // A row for each channel. The spare lanes of the last windows repeat the last time.
        let last_time = first + costs.len() + length - 2;
        let piece = Matrix::from_fn(channels, costs.len() + length + lanes, |channel, time| {
            recording[((first + time).min(last_time), channel)]
        });
        let mut windows = Windows::new(simd, pattern);
        let mut limit = ceiling.after(0, f64::INFINITY);
        let mut whole_blocks = 0;
        for Range { start, end } in parallel::blocks(costs.len(), lanes) {
            windows.load(&piece, start);
            costs[start..end].copy_from_slice(&windows.costs(limit).view()[..end - start]);
            while (whole_blocks + 1) * length <= end {
                cx.checkpoint()?;
                let of_block = &costs[whole_blocks * length..][..length];
                let best = of_block.iter().copied().fold(f64::INFINITY, lesser);
                limit = ceiling.after(first_block + whole_blocks, best);
                whole_blocks += 1;
            }
        }
        Ok(())
    }
}

/// A window in each lane, with the buffers to warp them.
struct Windows<'a, A: Arithmetic> {
    simd: A,
    pattern: &'a Pattern,
    /// One channel after another.
    values: Vec<Lanes<A>>,
    /// For each time, a lower bound on what it and the later ones cost.
    bounds: Vec<Lanes<A>>,
    row: Vec<Lanes<A>>,
}

impl<'a, A: Arithmetic> Windows<'a, A> {
    #[inline(always)]
    fn new(simd: A, pattern: &'a Pattern) -> Self {
        let (length, channels) = pattern.points.shape();
        let zeros = |count: usize| vec![simd.splat(0.0); count];
        let values = zeros(channels * length);
        Self { simd, pattern, values, bounds: zeros(length + 1), row: zeros(length + 1) }
    }

    /// Takes the windows from this start on.
    #[inline(always)]
    fn load(&mut self, piece: &Matrix, start: usize) {
        let length = self.pattern.points.rows();
        for (values, channel) in self.values.chunks_mut(length).zip(piece.iter_rows()) {
            for (time, value) in values.iter_mut().enumerate() {
                *value = self.simd.load(&channel[start + time..]);
            }
            standardise(values);
        }
    }

    /// Keogh's bound: each time costs at least its squared distance from the pattern's envelope.
    #[inline(always)]
    fn find_bounds(&mut self) {
        let Pattern { lows, highs, .. } = self.pattern;
        let (length, channels) = lows.shape();
        let mut sum = self.simd.splat(0.0);
        for time in (0..length).rev() {
            for channel in 0..channels {
                let value = self.values[channel * length + time];
                let low = self.simd.splat(lows[(time, channel)]);
                let high = self.simd.splat(highs[(time, channel)]);
                let gap = value - value.max(low).min(high);
                sum = gap.mul_add(gap, sum);
            }
            self.bounds[time] = sum;
        }
    }

    /// The cost of each window, or infinity if all are sure to pass the limit.
    #[inline(always)]
    fn costs(&mut self, limit: f64) -> Lanes<A> {
        let Pattern { points, corridor, .. } = self.pattern;
        let (length, channels) = points.shape();
        let none = self.simd.splat(f64::INFINITY);
        let limit = self.simd.splat(limit);
        self.find_bounds();
        if limit.lt(self.bounds[0]).all() {
            return none;
        }
        self.row.fill(none);
        self.row[0] = self.simd.splat(0.0);
        for time in 0..length {
            let partners = corridor.columns(time);
            let first_channel = self.values[time];
            let mut diagonal = std::mem::replace(&mut self.row[partners.start], none);
            let mut left = none;
            let mut least = none;
            let cells = &mut self.row[partners.start + 1..=partners.end];
            let of_partners = points.as_slice()[partners.start * channels..].chunks_exact(channels);
            for (cell, point) in cells.iter_mut().zip(of_partners) {
                let gap = first_channel - point[0];
                let mut cost = gap * gap;
                for (channel, &value) in point.iter().enumerate().skip(1) {
                    let gap = self.values[channel * length + time] - value;
                    cost = gap.mul_add(gap, cost);
                }
                left = diagonal.min(*cell).min(left) + cost;
                diagonal = std::mem::replace(cell, left);
                least = least.min(left);
            }
            if limit.lt(least + self.bounds[time + 1]).all() {
                return none;
            }
        }
        self.row[length]
    }
}
