//! The seeded directions. Saved models depend on them, so they must never change.

use std::f64::consts::TAU;

use sch_base::vectors::{add_scaled, dot, length, scale};
use sch_base::{Result, invalid_parameter};

/// The most directions or quantiles that can be asked for.
const MOST_COUNT: usize = 1 << 20;
/// The most directions that are made orthogonal to each other.
const FRAME: usize = 64;

pub(super) fn checked_count(what: &str, count: usize) -> Result<usize> {
    if (1..=MOST_COUNT).contains(&count) {
        return Ok(count);
    }
    Err(invalid_parameter!("the number of {what} must be from 1 to {MOST_COUNT}, not {count}"))
}

/// The outputs of SplitMix64 (Steele, Lea and Flood 2014), by their number.
#[derive(Clone, Copy)]
pub(crate) struct Draws {
    pub seed: u64,
}

impl Draws {
    /// Uniform on the open interval (0, 1).
    pub fn uniform(self, number: usize) -> f64 {
        let state =
            self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(number as u64 + 1));
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed ^ mixed >> 31) >> 12) as f64 + 0.5) * f64::EPSILON
    }

    /// Standard normal, from two of the draws (Box and Muller).
    pub fn normal(self, radius: usize, angle: usize) -> f64 {
        (-2.0 * self.uniform(radius).ln()).sqrt() * (TAU * self.uniform(angle)).cos()
    }
}

/// Unit vectors, each uniform on the sphere. They come in orthogonal frames, which cover the sphere
/// more evenly than independent ones (Rowland and others 2019).
pub(super) fn in_frames(draws: Draws, count: usize, dimensions: usize) -> Vec<Vec<f64>> {
    let mut directions: Vec<Vec<f64>> = Vec::with_capacity(count);
    for number in 0..count {
        let places = number * dimensions..(number + 1) * dimensions;
        let mut direction = Vec::from_iter(places.map(|k| draws.normal(2 * k, 2 * k + 1)));
        for earlier in &directions[number - number % dimensions.min(FRAME)..] {
            let overlap = dot(&direction, earlier);
            add_scaled(&mut direction, -overlap, earlier);
        }
        let factor = length(&direction).recip();
        scale(&mut direction, factor);
        directions.push(direction);
    }
    directions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_draws_are_the_published_outputs_of_splitmix() {
        let outputs = [6457827717110365317_u64, 3203168211198807973, 9817491932198370423];
        for (number, output) in outputs.into_iter().enumerate() {
            let uniform = Draws { seed: 1234567 }.uniform(number);
            assert_eq!((uniform / f64::EPSILON) as u64, output >> 12);
        }
    }
}
