//! The vector of a series: order statistics of its projected windows.

use sch_base::resources::budget::{Lease, afford, reserve};
use sch_base::resources::parallel;
use sch_base::simd::{Isa, Lanes, Routine, Simd};
use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result, invalid_data};

use super::blocks::{BLOCKS, Bundle, DILATIONS, MOST_CHANNELS, Rounded, direction};
use super::scales::{Variation, WindowScales, require_series};
use super::segments::Segment;
use super::taps::{Channel, TAPS, TIMES, Taps, View, mean_above_first};
use crate::bags::collection::Collection;
use crate::bags::directions::Draws;
use crate::bags::embedding::{Effort, Embedding, Table};
use crate::bags::network;
use crate::fast::apart;

/// The order statistics of each projection. They are evenly spaced, from the least to the greatest.
const STATISTICS: usize = 17;
/// The most standard deviations by which a series may lie from the origin, so that squares stay finite.
const MOST_DEVIATIONS: f64 = 1e100;
/// A series with more windows takes long enough for a chance to cancel after each bundle.
const LONG_SERIES: usize = 10_000;
/// Keys of 32 bits are only as exact as the `f32` that they come from, which is this many steps.
const STEPS_OF_A_SINGLE: f64 = 64.0;

/// The embedding of [`Windows`](super::Windows).
pub(super) struct Features {
    pub scales: WindowScales,
    isa: Isa,
    directions: usize,
    blocks: Vec<Block>,
    segments: Vec<Segment>,
    _lease: Lease,
}

/// A block's features have a row for each order statistic, and a column for each direction.
struct Block {
    bundles: Vec<Bundle>,
    /// What a constant 1 in a channel adds to the projection on a direction, as (direction, channel,
    /// amount). Only the level has any.
    responses: Vec<(usize, usize, f64)>,
    /// The features of the origin.
    origin: Vec<f64>,
}

impl Features {
    pub fn new(
        isa: Isa,
        directions: usize,
        seed: u64,
        scales: WindowScales,
        cx: &Context,
    ) -> Result<Self> {
        let channels = scales.spreads.len();
        let slots = (BLOCKS * directions.next_multiple_of(4 * isa.lanes())) as f64;
        let used = channels.min(4 * isa.lanes() * MOST_CHANNELS);
        let size = slots * (used * TAPS / 2 + STATISTICS + 2 * MOST_CHANNELS) as f64;
        let what = format!("embedding a series of {} × {channels} values", scales.origin.rows());
        let mut features = Self {
            scales,
            isa,
            directions,
            blocks: Vec::new(),
            segments: Vec::new(),
            _lease: Lease::new(cx, 0.0, 0.0),
        };
        let effort = features.admit(&features.scales.origin)?;
        let sums = (BLOCKS * features.per_block()) as f64;
        reserve(
            cx,
            size + sums + effort.scratch,
            &what,
            "take fewer directions, or shorter series",
        )?;
        afford(cx, slots * (5000 + 50 * channels) as f64, &what, "take fewer directions")?;
        features._lease = Lease::new(cx, size, 0.0);
        features.segments = Segment::all(BLOCKS, features.per_block());
        features.blocks = parallel::map(cx, 0..BLOCKS, |number| {
            cx.checkpoint().map(|()| features.block(Draws { seed }, number))
        })?;
        let mut origins = Vec::with_capacity(BLOCKS);
        features.project(&features.scales.origin, Sink::Copies(&mut origins), cx)?;
        for (block, origin) in features.blocks.iter_mut().zip(origins) {
            block.origin = origin;
        }
        Ok(features)
    }

    fn block(&self, draws: Draws, number: usize) -> Block {
        let view = View::ALL[number / DILATIONS];
        let channels = self.scales.spreads.len();
        let all =
            Vec::from_iter((0..self.directions).map(|k| direction(draws, number, k, channels)));
        let lanes = self.isa.lanes();
        let bundles = if self.scales.fine {
            all.chunks(2 * lanes).map(|chunk| Bundle::new::<i32>(chunk, view, lanes)).collect()
        } else {
            all.chunks(4 * lanes).map(|chunk| Bundle::new::<i16>(chunk, view, lanes)).collect()
        };
        let mut responses = Vec::new();
        if view == View::Level {
            for (k, direction) in all.iter().enumerate() {
                for (channel, weights) in direction {
                    responses.push((k, *channel, weights.iter().sum()));
                }
            }
        }
        Block { bundles, responses, origin: vec![0.0; self.per_block()] }
    }

    /// The number of features in a block.
    pub fn per_block(&self) -> usize {
        STATISTICS * self.directions
    }

    fn project(&self, series: &Matrix, sink: Sink<'_>, cx: &Context) -> Result<()> {
        self.isa.run(Project { features: self, series, sink, cx })
    }

    /// How each block varies. The mean squared distance over all ordered pairs is twice the variance.
    pub fn variations(&self, objects: &Collection, cx: &Context) -> Result<[Variation; BLOCKS]> {
        let zeros = |segment: &Segment| (vec![0.0; segment.features.len()], 0.0, 0.0);
        let mut totals = Vec::from_iter(self.segments.iter().map(zeros));
        objects.visit(self, cx, |vectors| {
            let jobs = self.segments.iter().zip(&mut totals);
            parallel::for_each(cx, jobs, |(segment, (sums, squares, steps))| {
                for vector in vectors {
                    segment.add_to(sums, vector);
                    *squares += segment.squared_length(vector);
                    *steps += segment.step(vector).powi(2);
                }
                cx.checkpoint()
            })
        })?;
        let n = objects.len() as f64;
        let features = self.per_block() as f64;
        let mut blocks = [Variation { mean_square: 0.0, squared_step: 0.0 }; BLOCKS];
        for (segment, (sums, squares, steps)) in self.segments.iter().zip(totals) {
            let block = &mut blocks[segment.block];
            block.mean_square += 2.0 * (squares - dot(&sums, &sums) / n) / (n * features);
            block.squared_step = steps / n;
        }
        Ok(blocks)
    }
}

impl Embedding for Features {
    fn size(&self) -> usize {
        self.segments.last().map_or(0, Segment::end)
    }

    fn admit(&self, series: &Matrix) -> Result<Effort> {
        let (count, channels) = series.shape();
        let scales = &self.scales;
        require_series(series, scales.spreads.len())?;
        for (channel, spread) in scales.spreads.iter().enumerate() {
            let values = series.as_slice()[channel..].iter().step_by(channels);
            let first = scales.origin[(0, channel)];
            let farthest = values.fold(0.0, |widest, value| (value - first).abs().max(widest));
            if farthest > MOST_DEVIATIONS * spread {
                let error =
                    invalid_data!("it lies over 1e100 standard deviations from the fitted series");
                return Err(error.or("give it in the same unit as those"));
            }
        }
        let taps = (count * channels.min(64) * TAPS) as f64;
        let each = (network::operations(count) + taps) / 4.0 + 100.0;
        let padded = count + TIMES + TAPS * scales.dilations()[DILATIONS - 1];
        let keys = self.isa.lanes() * network::padded(count);
        Ok(Effort {
            operations: (BLOCKS * self.directions) as f64 * each,
            scratch: (keys + (6 * channels + 2) * padded + self.per_block()) as f64,
        })
    }

    fn embed(&self, series: &Matrix, vector: &mut [f64], cx: &Context) -> Result<()> {
        self.project(series, Sink::Vector(vector), cx)
    }

    fn add_distances(&self, table: Table<'_>) {
        self.isa.run(Compare { features: self, table });
    }
}

/// Where the features of the blocks go.
enum Sink<'a> {
    Vector(&'a mut [f64]),
    Copies(&'a mut Vec<Vec<f64>>),
}

struct Project<'a> {
    features: &'a Features,
    series: &'a Matrix,
    sink: Sink<'a>,
    cx: &'a Context,
}

impl Routine for Project<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> Result<()> {
        let Self {
            features: Features { scales, blocks, segments, directions, .. },
            series,
            cx,
            ..
        } = self;
        let dilations = scales.dilations();
        let spreads = &scales.spreads;
        let origin = &scales.origin;
        // The windows of the level leave out the series' mean, so that it costs them no digits.
        let means = Vec::from_iter(spreads.iter().enumerate().map(|(channel, spread)| {
            (series[(0, channel)] - origin[(0, channel)] + mean_above_first(series, channel))
                / spread
        }));
        let limit = if scales.fine { i32::LIMIT } else { i16::LIMIT };
        let padding = if scales.fine {
            network::padding::<S, i32>(simd)
        } else {
            network::padding::<S, i16>(simd)
        };
        let limit = limit / (spreads.len().min(MOST_CHANNELS) as f64).sqrt();
        let mut taps = Taps::default();
        let mut channels = Vec::new();
        let mut step = 0.0;
        let mut keys = Vec::new();
        let mut ranks = [0; STATISTICS];
        let mut values = vec![0.0; STATISTICS * directions];
        let mut offsets = vec![0.0; *directions];

        for ((number, block), segments) in
            blocks.iter().enumerate().zip(segments.chunks(segments.len() / BLOCKS))
        {
            let view = View::ALL[number / DILATIONS];
            let scale = number % DILATIONS;
            if scale == 0 && view != View::Shape {
                channels.clear();
                channels.extend(spreads.iter().enumerate().map(|(channel, spread)| {
                    Channel::new(series, channel, view, *spread, dilations[DILATIONS - 1])
                }));
                let count = channels[0].len();
                let last = STATISTICS - 1;
                ranks = std::array::from_fn(|k| (k * (count - 1) + last / 2) / last);
                keys.clear();
                keys.resize(network::padded(count), padding);
            }
            if scale == 0 || dilations[scale] != dilations[scale - 1] {
                let taps = &mut taps;
                let channels = &channels;
                step = apart!(simd, taps.fill(channels, view, dilations[scale], limit));
            }
            offsets.fill(0.0);
            for &(direction, channel, amount) in &block.responses {
                offsets[direction] += amount * means[channel];
            }
            let ranking =
                Ranking { block, taps: &taps, ranks: &ranks, step, offsets: &offsets, cx };
            let keys = &mut keys;
            let block_values = &mut values;
            if scales.fine {
                apart!(simd, ranking.run::<S, i32>(simd, keys, block_values))?;
            } else {
                apart!(simd, ranking.run::<S, i16>(simd, keys, block_values))?;
            }
            match &mut self.sink {
                Sink::Copies(copies) => copies.push(values.clone()),
                Sink::Vector(vector) => {
                    let step = if scales.fine { STEPS_OF_A_SINGLE * step } else { step };
                    for segment in segments {
                        segment.write(simd, &values, step, vector);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Finds the features of one block, less those of the origin.
#[derive(Clone, Copy)]
struct Ranking<'a> {
    block: &'a Block,
    taps: &'a Taps,
    ranks: &'a [usize; STATISTICS],
    /// A projection is its key times this step, plus the offset of its direction.
    step: f64,
    offsets: &'a [f64],
    cx: &'a Context,
}

impl Ranking<'_> {
    #[inline(always)]
    fn run<S: Simd, K: Rounded>(
        self,
        simd: S,
        keys: &mut [Lanes<S>],
        values: &mut [f64],
    ) -> Result<()> {
        let Self { block, taps, ranks, step, offsets, cx } = self;
        let count = ranks[STATISTICS - 1] + 1;
        let width = 2 * K::REGISTERS * S::LANES;
        for (first, bundle) in (0..).step_by(width).zip(&block.bundles) {
            bundle.project::<S, K>(simd, taps, keys);
            keys[count..count.next_multiple_of(TIMES)].fill(network::padding::<S, K>(simd));
            network::select::<S, K>(keys, count, ranks);
            let bundle_offsets = &offsets[first..];
            let starts = (first..).step_by(offsets.len());
            for (rank, start) in ranks.iter().zip(starts) {
                let keys = keys[*rank].view::<K>();
                let origin = &block.origin[start..];
                // With a constant length, the compiler turns the loop into vector code.
                if bundle_offsets.len() >= width {
                    decode(
                        keys,
                        step,
                        &bundle_offsets[..width],
                        &origin[..width],
                        &mut values[start..][..width],
                    );
                } else {
                    decode(keys, step, bundle_offsets, origin, &mut values[start..]);
                }
            }
            if count > LONG_SERIES {
                cx.checkpoint()?;
            }
        }
        Ok(())
    }
}

/// Turns keys back into projections, less those of the origin.
#[inline(always)]
fn decode<K: Rounded>(keys: &[K], step: f64, offsets: &[f64], origin: &[f64], values: &mut [f64]) {
    for (((value, key), offset), origin) in values.iter_mut().zip(keys).zip(offsets).zip(origin) {
        *value = (*key).into() * step + offset - origin;
    }
}

struct Compare<'a> {
    features: &'a Features,
    table: Table<'a>,
}

impl Routine for Compare<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        for segment in &self.features.segments {
            let weight = self.features.scales.weights[segment.block];
            if weight > 0.0 {
                segment.add_distances(simd, weight, &mut self.table);
            }
        }
    }
}
