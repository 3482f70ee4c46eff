//! Kruskal's stress 1 of a configuration, and its gradient.
//!
//! For each pair, `d` is the distance on the map and `d̂` its disparity: the regression of `d` on the
//! given distances, which is proportional for a metric map and monotone for an ordinal one. The squared
//! stress is `S = Σ(d − d̂)²/Σd²`. The disparities minimise it, so they count as fixed in its gradient:
//!
//! `∂S/∂x_i = (2/Σd²)·Σ_j (1 − S − d̂_ij/d_ij)·(x_i − x_j)`.

use std::ops::Range;

use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::sort_by_number;

/// Distances that differ by less than this share tie, so that rounding does not put them in order.
const TIE: f64 = 1e-11;
/// The last bits of a given distance, which differ between instruction sets. A descent would magnify them.
const UNSTABLE_BITS: u32 = 16;

/// Each pair of objects, in the order of their given distances.
#[derive(Clone, Debug)]
pub(super) struct Pairs {
    pub ends: Vec<[u32; 2]>,
    pub distances: Vec<f64>,
    /// The runs of two or more that tie.
    ties: Vec<Range<usize>>,
}

impl Pairs {
    /// The distances are multiplied by the factor.
    pub fn new(squared: &Matrix, factor: f64, cx: &Context) -> Result<Self> {
        let ends = (0..squared.rows() as u32).flat_map(|i| (0..i).map(move |j| [i, j]));
        let distance = |[i, j]: [u32; 2]| squared[(i as usize, j as usize)].sqrt() * factor;
        let mut pairs = Vec::from_iter(ends.map(|ends| (distance(ends), ends)));
        sort_by_number(&mut pairs, cx)?;
        let mut ties = Vec::new();
        let mut start = 0;
        while let Some(&(least, _)) = pairs.get(start) {
            let limit = least * (1.0 + TIE);
            let count =
                pairs[start..].iter().take_while(|(distance, _)| *distance <= limit).count();
            let run = start..start + count;
            for (distance, _) in &mut pairs[run.clone()] {
                *distance = without_unstable_bits(least);
            }
            pairs[run.clone()].sort_unstable_by_key(|(_, ends)| *ends);
            if count > 1 {
                ties.push(run);
            }
            start += count;
        }
        let (distances, ends) = pairs.into_iter().unzip();
        Ok(Self { ends, distances, ties })
    }
}

/// The nearest number whose [`UNSTABLE_BITS`] are 0.
fn without_unstable_bits(value: f64) -> f64 {
    let half = 1 << (UNSTABLE_BITS - 1);
    f64::from_bits((value.to_bits() + half) >> UNSTABLE_BITS << UNSTABLE_BITS)
}

/// Consecutive pairs that share one disparity, which is the mean of their distances on the map.
struct Block {
    sum: f64,
    size: f64,
}

/// The squared stress `S`, with the buffers of its last evaluation.
pub(super) struct Objective<'a> {
    pairs: &'a Pairs,
    axes: usize,
    is_ordinal: bool,
    /// The ends of each pair, and its distance on the map. Pairs that tie are in the order of that distance.
    pub placed: Vec<([u32; 2], f64)>,
    pub disparities: Vec<f64>,
    blocks: Vec<Block>,
}

impl<'a> Objective<'a> {
    pub fn new(pairs: &'a Pairs, axes: usize, is_ordinal: bool) -> Self {
        let placed = pairs.ends.iter().map(|ends| (*ends, 0.0)).collect();
        Self { pairs, axes, is_ordinal, placed, disparities: Vec::new(), blocks: Vec::new() }
    }

    /// Returns `S` at these coordinates, which come row by row, and writes its gradient.
    pub fn at(&mut self, points: &[f64], gradient: &mut [f64]) -> f64 {
        // A constant number of axes lets the compiler unroll the loops over them.
        match self.axes {
            2 => self.with_axes(2, points, gradient),
            3 => self.with_axes(3, points, gradient),
            axes => self.with_axes(axes, points, gradient),
        }
    }

    #[inline(always)]
    fn with_axes(&mut self, axes: usize, points: &[f64], gradient: &mut [f64]) -> f64 {
        let row = |i: u32| &points[i as usize * axes..][..axes];
        let mut squares = 0.0;
        for ([i, j], distance) in &mut self.placed {
            let squared: f64 = row(*i).iter().zip(row(*j)).map(|(x, y)| (x - y) * (x - y)).sum();
            *distance = squared.sqrt();
            squares += squared;
        }
        gradient.fill(0.0);
        if squares == 0.0 {
            return 1.0;
        }
        self.disparities.clear();
        if self.is_ordinal {
            self.regress_in_order()
        } else {
            self.regress_in_proportion()
        }
        let pairs = self.placed.iter().zip(&self.disparities);
        let misfits =
            pairs.clone().map(|((_, distance), disparity)| (distance - disparity).powi(2));
        let value = misfits.sum::<f64>() / squares;
        let factor = 2.0 / squares;
        for (&([i, j], distance), disparity) in pairs {
            let pull =
                if distance > 0.0 { factor * (1.0 - value - disparity / distance) } else { 0.0 };
            for (k, (x, y)) in row(i).iter().zip(row(j)).enumerate() {
                gradient[i as usize * axes + k] += pull * (x - y);
                gradient[j as usize * axes + k] -= pull * (x - y);
            }
        }
        value
    }

    /// Least squares through the origin.
    fn regress_in_proportion(&mut self) {
        let given = &self.pairs.distances;
        let products = self.placed.iter().zip(given).map(|((_, on_map), given)| on_map * given);
        let slope = products.sum::<f64>() / dot(given, given);
        self.disparities.extend(given.iter().map(|given| slope * given));
    }

    /// Pools adjacent violators. Tied pairs are free to take any order (Kruskal's primary approach).
    fn regress_in_order(&mut self) {
        for run in &self.pairs.ties {
            self.placed[run.clone()].sort_by(|a, b| a.1.total_cmp(&b.1));
        }
        self.blocks.clear();
        for &(_, distance) in &self.placed {
            let mut block = Block { sum: distance, size: 1.0 };
            // It is pooled with each earlier block whose mean is not below its own.
            while let Some(earlier) =
                self.blocks.pop_if(|earlier| earlier.sum * block.size >= block.sum * earlier.size)
            {
                block.sum += earlier.sum;
                block.size += earlier.size;
            }
            self.blocks.push(block);
        }
        for &Block { sum, size } in &self.blocks {
            self.disparities.resize(self.disparities.len() + size as usize, sum / size);
        }
    }
}
