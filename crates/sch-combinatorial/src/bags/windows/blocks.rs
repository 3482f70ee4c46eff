//! The directions of each block, laid out for projecting windows on lanes.

use sch_base::simd::{Aligned, Lanes, Simd};
use sch_base::unrolled;
use sch_base::vectors::length;

use super::taps::{TAPS, TIMES, Taps, View};
use crate::bags::directions::Draws;
use crate::bags::network::Key;

/// The dilations at which each view is taken.
pub(super) const DILATIONS: usize = 8;
pub(super) const BLOCKS: usize = View::ALL.len() * DILATIONS;
/// The most channels that one direction uses.
pub(super) const MOST_CHANNELS: usize = 9;
/// The times that are projected together. With two registers each, they keep the multipliers busy.
const AT_ONCE: usize = 4;

/// An integer that projections are rounded to.
pub(super) trait Rounded: Key {
    /// The size to which the largest possible projection is scaled.
    const LIMIT: f64;
    /// The registers of `f32` that make one of keys.
    const REGISTERS: usize = size_of::<f32>() / size_of::<Self>();

    fn of_singles<S: Simd>(singles: [Lanes<S>; 2]) -> Lanes<S>;
}

impl Rounded for i16 {
    const LIMIT: f64 = 32_700.0;

    #[inline(always)]
    fn of_singles<S: Simd>([even, odd]: [Lanes<S>; 2]) -> Lanes<S> {
        even.round_singles().interleave_shorts(odd.round_singles())
    }
}

impl Rounded for i32 {
    const LIMIT: f64 = 2e9;

    #[inline(always)]
    fn of_singles<S: Simd>([singles, _]: [Lanes<S>; 2]) -> Lanes<S> {
        singles.round_singles()
    }
}

/// A unit vector, as the channels that it uses, each with a weight for each tap.
pub(super) type Direction = Vec<(usize, [f64; TAPS])>;

/// One direction of a block. Saved models depend on these, so they must never change.
pub(crate) fn direction(draws: Draws, block: usize, number: usize, channels: usize) -> Direction {
    // Its draws are the radii and then the angles of all taps, a random priority for each channel, and
    // one for the number of channels.
    let taps = channels * TAPS;
    let first = (number * BLOCKS + block) * (2 * taps + channels + 1);
    let priority = |channel: usize| draws.uniform(first + 2 * taps + channel);
    // The number of channels is uniform in the logarithm.
    let count = (channels.min(MOST_CHANNELS) as f64 + 1.0).powf(priority(channels)) as usize;
    let mut priorities = Vec::from_iter((0..channels).map(|channel| (priority(channel), channel)));
    priorities.select_nth_unstable_by(count.min(channels) - 1, |a, b| a.0.total_cmp(&b.0));
    let weights = |&(_, channel): &(f64, usize)| {
        let start = first + channel * TAPS;
        let normal: [f64; TAPS] =
            std::array::from_fn(|k| draws.normal(start + k, start + taps + k));
        let is_level = View::ALL[block / DILATIONS] == View::Level;
        let mean = if is_level { 0.0 } else { normal.iter().sum::<f64>() / TAPS as f64 };
        (channel, normal.map(|weight| weight - mean))
    };
    let mut direction: Direction = priorities.iter().take(count).map(weights).collect();
    let size = length(&Vec::from_iter(direction.iter().flat_map(|(_, weights)| *weights)));
    for weight in direction.iter_mut().flat_map(|(_, weights)| weights) {
        *weight /= size;
    }
    direction
}

/// As many directions as a register has keys.
pub(super) struct Bundle {
    /// The channels that any of them uses, and the taps that a window has in each.
    channels: Vec<usize>,
    taps: usize,
    /// Registers of `f32` for each tap of those. The directions take turns among the registers.
    weights: Aligned,
}

impl Bundle {
    /// `lanes` is the number of `f64` in a register. Directions that are lacking are 0.
    pub fn new<K: Rounded>(directions: &[Direction], view: View, lanes: usize) -> Self {
        let mut channels = Vec::from_iter(directions.iter().flatten().map(|(channel, _)| *channel));
        channels.sort_unstable();
        channels.dedup();
        let taps = view.taps();
        let mut weights = Aligned::zeros(channels.len() * taps * K::REGISTERS * lanes);
        let singles: &mut [f32] = bytemuck::cast_slice_mut(&mut weights);
        for (number, direction) in directions.iter().enumerate() {
            let lane = number / K::REGISTERS;
            let register = number % K::REGISTERS;
            for (channel, tap_weights) in direction {
                let first = taps * channels.partition_point(|earlier| earlier < channel);
                for (place, weight) in (first..).zip(&tap_weights[..taps]) {
                    singles[(place * K::REGISTERS + register) * 2 * lanes + lane] = *weight as f32;
                }
            }
        }
        Self { channels, taps, weights }
    }

    /// Writes a register of keys for each time, up to the next multiple of [`TIMES`].
    #[inline(always)]
    pub fn project<S: Simd, K: Rounded>(&self, simd: S, taps: &Taps, keys: &mut [Lanes<S>]) {
        let per_tap = K::REGISTERS * S::LANES;
        let per_channel = self.taps * per_tap;
        for (stretch, keys) in taps.stretches().zip(keys.as_chunks_mut::<TIMES>().0) {
            for (part, keys) in keys.as_chunks_mut::<AT_ONCE>().0.iter_mut().enumerate() {
                let mut sums = [[simd.splat(0.0); 2]; AT_ONCE];
                for (number, channel) in self.channels.iter().enumerate() {
                    let values = &stretch[channel * self.taps..][..self.taps];
                    let weights = &self.weights[number * per_channel..][..per_channel];
                    let (values, last_value) = values.split_at(TAPS - 1);
                    let (weights, last_weight) = weights.split_at((TAPS - 1) * per_tap);
                    for (tap, values) in values.iter().enumerate() {
                        add_tap::<S, K>(
                            simd,
                            &mut sums,
                            &weights[tap * per_tap..],
                            &values.as_chunks().0[part],
                        );
                    }
                    if let Some(values) = last_value.first() {
                        add_tap::<S, K>(simd, &mut sums, last_weight, &values.as_chunks().0[part]);
                    }
                }
                unrolled!(t in 0..AT_ONCE => keys[t] = K::of_singles(sums[t]));
            }
        }
    }
}

/// Adds a tap's part to the projections at a few times.
#[inline(always)]
fn add_tap<S: Simd, K: Rounded>(
    simd: S,
    sums: &mut [[Lanes<S>; 2]; AT_ONCE],
    weights: &[f64],
    values: &[f32; AT_ONCE],
) {
    for r in 0..K::REGISTERS {
        let weights = simd.load(&weights[r * S::LANES..]);
        unrolled!(t in 0..AT_ONCE => {
            sums[t][r] = weights.mul_add_singles(simd.splat_single(values[t]), sums[t][r]);
        });
    }
}
