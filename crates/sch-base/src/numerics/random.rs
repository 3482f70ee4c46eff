//! Seeded random numbers that are the same on every machine.
//!
//! The generator is xoshiro256++. The conversions from its bits are written here, so that no update of
//! a dependency changes a result.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

/// A fixed generator with fixed conversions.
#[derive(Clone, Debug)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// Starts the stream of this seed.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// Starts one of many streams of this seed.
    pub fn stream(seed: u64, number: u64) -> Self {
        Self::new(Self::new(seed).0.next_u64() ^ number)
    }

    /// Uniform on the open interval (0, 1).
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        // The middle of one of 2⁵² equal parts.
        ((self.0.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON
    }

    /// Uniform on `0..count`, for a count far below 2⁵².
    #[inline]
    pub fn index(&mut self, count: usize) -> usize {
        // Processors convert signed numbers faster.
        (self.uniform() * count as i64 as f64) as i64 as usize
    }

    /// `wanted` different numbers of `0..count`, or all of them, in increasing order. Each in turn is
    /// taken with the chance (still wanted)/(still to come), which is selection sampling.
    pub fn sample(&mut self, count: usize, wanted: usize) -> Vec<usize> {
        let mut chosen = Vec::new();
        for next in 0..count {
            if self.index(count - next) + chosen.len() < wanted {
                chosen.push(next);
            }
        }
        chosen
    }

    /// Standard normal, by Box and Muller.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }
}
