//! Kruskal's stress 1 of a configuration, and its gradient.

use std::ops::Range;

use sch_base::vectors::dot;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::sort_by_number;

/// Distances that differ by less than this share tie, so that rounding does not put them in order.
const TIE: f64 = 1e-11;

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
        let mut all = Vec::from_iter(
            ends.map(|[i, j]| (squared[(i as usize, j as usize)].sqrt() * factor, [i, j])),
        );
        sort_by_number(&mut all, cx)?;
        let (mut ties, mut start) = (Vec::new(), 0);
        while let Some(&(least, _)) = all.get(start) {
            let run =
                all[start..].iter().take_while(|(own, _)| *own <= least * (1.0 + TIE)).count();
            ties.extend((run > 1).then_some(start..start + run));
            // A descent magnifies differences in the last digits, which other instructions would leave.
            let shared = f64::from_bits((least.to_bits() + (1 << 15)) >> 16 << 16);
            all[start..start + run].iter_mut().for_each(|(own, _)| *own = shared);
            all[start..start + run].sort_unstable_by_key(|(_, ends)| *ends);
            start += run;
        }
        let (distances, ends) = all.into_iter().unzip();
        Ok(Self { ends, distances, ties })
    }
}

/// The squared stress `Σ(d − d̂)²/Σd²`, where the disparities `d̂` are the closest to the map's distances `d`
/// that are proportional to the given ones or, if it `is_ordinal`, that are in their order.
pub(super) struct Objective<'a> {
    pairs: &'a Pairs,
    axes: usize,
    is_ordinal: bool,
    /// The pairs, with those that tie in the order of their distances on the map, and those distances.
    pub placed: Vec<([u32; 2], f64)>,
    pub disparities: Vec<f64>,
    /// The sum and the size of each block of the monotone regression.
    blocks: Vec<(f64, f64)>,
}

impl<'a> Objective<'a> {
    pub fn new(pairs: &'a Pairs, axes: usize, is_ordinal: bool) -> Self {
        let placed = pairs.ends.iter().map(|ends| (*ends, 0.0)).collect();
        Self { pairs, axes, is_ordinal, placed, disparities: Vec::new(), blocks: Vec::new() }
    }

    /// Its value at these coordinates, which come row by row. The disparities are the best ones, so they
    /// count as fixed in the gradient.
    pub fn at(&mut self, points: &[f64], gradient: &mut [f64]) -> f64 {
        match self.axes {
            2 => self.with_axes(2, points, gradient),
            3 => self.with_axes(3, points, gradient),
            axes => self.with_axes(axes, points, gradient),
        }
    }

    #[inline(always)]
    fn with_axes(&mut self, axes: usize, points: &[f64], gradient: &mut [f64]) -> f64 {
        let (row, mut squares) = (|i: u32| &points[i as usize * axes..][..axes], 0.0);
        for ([i, j], distance) in &mut self.placed {
            let squared: f64 = row(*i).iter().zip(row(*j)).map(|(x, y)| (x - y) * (x - y)).sum();
            (*distance, squares) = (squared.sqrt(), squares + squared);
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
        let gaps = self
            .placed
            .iter()
            .zip(&self.disparities)
            .map(|((_, distance), fit)| (distance - fit).powi(2));
        let (value, factor) = (gaps.sum::<f64>() / squares, 2.0 / squares);
        for (&([i, j], distance), fit) in self.placed.iter().zip(&self.disparities) {
            let pull = if distance > 0.0 { factor * (1.0 - value - fit / distance) } else { 0.0 };
            for (k, (x, y)) in row(i).iter().zip(row(j)).enumerate() {
                gradient[i as usize * axes + k] += pull * (x - y);
                gradient[j as usize * axes + k] -= pull * (x - y);
            }
        }
        value
    }

    fn regress_in_proportion(&mut self) {
        let given = &self.pairs.distances;
        let slope = self.placed.iter().zip(given).map(|((_, own), x)| own * x).sum::<f64>()
            / dot(given, given);
        self.disparities.extend(given.iter().map(|x| slope * x));
    }

    /// Pools adjacent violators. Tied pairs are free to take any order (Kruskal's primary approach).
    fn regress_in_order(&mut self) {
        for run in &self.pairs.ties {
            self.placed[run.clone()].sort_by(|a, b| a.1.total_cmp(&b.1));
        }
        self.blocks.clear();
        for &(_, distance) in &self.placed {
            let (mut sum, mut size) = (distance, 1.0);
            while let Some((more, others)) =
                self.blocks.pop_if(|(own, count)| *own * size >= sum * *count)
            {
                (sum, size) = (sum + more, size + others);
            }
            self.blocks.push((sum, size));
        }
        for &(sum, size) in &self.blocks {
            self.disparities.resize(self.disparities.len() + size as usize, sum / size);
        }
    }
}
