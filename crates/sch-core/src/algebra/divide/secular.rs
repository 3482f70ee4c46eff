//! The roots of the secular equation `f(λ) = 1 + Σ w_j/(d_j − λ) = 0`.
//!
//! The weights `w` are positive, and the poles `d` increase strictly. There is a root after each pole, before the next.
//! It is counted from the nearer of the two, so that its distance to every pole keeps all its digits.
//!
//! A step replaces the terms on either side by one term at the nearest pole, with the same value and slope, and solves
//! that. This is the "middle way" of Li (1993). Where it gains too little, the bracket is halved.

use std::ops::Range;

use sch_base::simd::{Routine, Simd};

use crate::algebra::lanes::total;

/// After deflation, no root of a matrix at scale 1 is nearer to its pole than this.
const LEAST_OFFSET: f64 = 1e-100;
/// The error of `f` as a share of the sum of its terms' magnitudes.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// A root usually takes four steps. After so many, every other one halves the bracket.
const PATIENCE: usize = 8;

/// A root, as a pole and the way from there.
#[derive(Clone, Copy)]
pub(super) struct Root {
    origin: f64,
    offset: f64,
}

impl Root {
    pub fn value(self) -> f64 {
        self.origin + self.offset
    }

    /// `d − λ`.
    #[inline(always)]
    pub fn gap_to(self, pole: f64) -> f64 {
        (pole - self.origin) - self.offset
    }
}

/// The roots after the poles with these numbers.
pub(super) struct Roots<'a> {
    pub poles: &'a [f64],
    pub weights: &'a [f64],
    pub numbers: Range<usize>,
}

/// The terms of `f` on one side of a point.
#[derive(Clone, Copy)]
struct Side {
    sum: f64,
    slope: f64,
}

impl Routine for Roots<'_> {
    type Output = Vec<Root>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<Root> {
        let mut roots = Vec::with_capacity(self.numbers.len());
        for number in self.numbers.clone() {
            roots.push(self.root(simd, number));
        }
        roots
    }
}

impl Roots<'_> {
    #[inline(always)]
    fn root<S: Simd>(&self, simd: S, number: usize) -> Root {
        let next = self.poles.get(number + 1).copied();
        let width = next.map(|next| next - self.poles[number]);
        // The search is over the distance from the origin, in the direction `sign`.
        let mut origin = self.poles[number];
        let mut sign = 1.0;
        let mut distance = width.map_or_else(|| self.weights.iter().sum(), |width| 0.5 * width);
        let mut bracket = [LEAST_OFFSET, distance];
        for step in 0.. {
            let trial = Root { origin, offset: sign * distance };
            let left = self.side(simd, 0..number + 1, trial);
            let right = self.side(simd, number + 1..self.poles.len(), trial);
            let value = 1.0 + left.sum + right.sum;
            if value.abs() <= ROUNDING * (1.0 - left.sum + right.sum) {
                break;
            }
            if let Some(next) = next.filter(|_| step == 0 && value < 0.0) {
                [origin, sign] = [next, -1.0];
            }
            bracket[usize::from(sign * value > 0.0)] = distance;
            let [low, high] = bracket;
            let middle = (low * high).sqrt();
            if !(low < middle && middle < high) {
                break;
            }
            let [near, far] = if sign > 0.0 { [left, right] } else { [right, left] };
            let proposal = middle_way(sign * value, [near.slope, far.slope], distance, width);
            let is_trusted = step < PATIENCE || step % 2 == 1;
            distance =
                if is_trusted && low < proposal && proposal < high { proposal } else { middle };
        }
        Root { origin, offset: sign * distance }
    }

    #[inline(always)]
    fn side<S: Simd>(&self, simd: S, numbers: Range<usize>, at: Root) -> Side {
        let poles = self.poles[numbers.clone()].chunks_exact(S::LANES);
        let weights = self.weights[numbers].chunks_exact(S::LANES);
        let mut side = Side { sum: 0.0, slope: 0.0 };
        for (pole, weight) in poles.remainder().iter().zip(weights.remainder()) {
            let inverse = at.gap_to(*pole).recip();
            side.sum += weight * inverse;
            side.slope += weight * inverse * inverse;
        }
        if poles.len() == 0 {
            return side;
        }
        let mut sums = simd.splat(0.0);
        let mut slopes = simd.splat(0.0);
        for (poles, weights) in poles.zip(weights) {
            let inverses = simd.splat(1.0) / ((simd.load(poles) - at.origin) - at.offset);
            let terms = simd.load(weights) * inverses;
            sums = sums + terms;
            slopes = terms.mul_add(inverses, slopes);
        }
        Side { sum: side.sum + total(sums), slope: side.slope + total(slopes) }
    }
}

/// The root of `c − s/x + t/(width − x)`, where that has this value at `x = distance`, and its two terms have these
/// slopes. The last root has no width, and no second term.
#[inline]
fn middle_way(value: f64, [near, far]: [f64; 2], distance: f64, width: Option<f64>) -> f64 {
    let s = near * distance * distance;
    let Some(width) = width else { return s / (value + near * distance) };
    let rest = width - distance;
    let t = far * rest * rest;
    let c = value + near * distance - far * rest;
    // Of the two forms of the quadratic's root, the one in which nothing cancels.
    let linear = c * width + s + t;
    let radical = ((c * width - s + t).powi(2) + 4.0 * s * t).sqrt();
    if linear > 0.0 { 2.0 * s * width / (linear + radical) } else { (linear - radical) / (2.0 * c) }
}
