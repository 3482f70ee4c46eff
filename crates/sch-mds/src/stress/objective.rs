//! Kruskal's stress 1 of a configuration, and its gradient.
//!
//! For each pair, `d` is the distance on the map and `d̂` its disparity: the regression of `d` on the
//! given distances, which is proportional for a metric map and monotone for an ordinal one. The squared
//! stress is `S = Σ(d − d̂)²/Σd²`. The disparities minimise it, so they count as fixed in its gradient:
//!
//! `∂S/∂x_i = (2/Σd²)·Σ_j (1 − S − d̂_ij/d_ij)·(x_i − x_j)`.
//!
//! The loops are over groups of pairs, which the compiler turns into vectors. No operation is fused, so every
//! instruction set gives the same bits.

use sch_base::Matrix;
use sch_base::simd::{Isa, Routine, Simd};
use sch_base::vectors::length;

use super::monotone::Monotone;
use super::pairs::{GROUP, Group, Pairs};

/// The squared stress `S`, with the buffers of its last evaluation.
pub(super) struct Objective<'a> {
    pairs: &'a Pairs,
    axes: usize,
    /// Nothing for a metric map.
    monotone: Option<Monotone<'a>>,
    /// The sum of the squares of the given distances.
    given_squares: f64,
    /// `d` and `d̂` at each place.
    distances: Vec<Group>,
    disparities: Vec<Group>,
}

impl<'a> Objective<'a> {
    pub fn new(pairs: &'a Pairs, axes: usize, is_ordinal: bool) -> Self {
        let zeros = vec![[0.0; GROUP]; pairs.distances.len()];
        Self {
            pairs,
            axes,
            monotone: is_ordinal.then(|| Monotone::new(pairs)),
            given_squares: sum_of(&pairs.distances, &pairs.distances, |a, b| a * b),
            distances: zeros.clone(),
            disparities: zeros,
        }
    }

    /// Returns `S` at these coordinates, which come row by row, and writes its gradient.
    pub fn at(&mut self, points: &[f64], gradient: &mut [f64]) -> f64 {
        Isa::detect().run(Evaluation { objective: self, points, gradient })
    }

    /// What gives the last disparities the size of the given distances.
    pub fn factor_to_given(&self) -> f64 {
        self.given_squares.sqrt() / length(self.disparities.as_flattened())
    }

    /// Shepard's table at the last point: for each pair in order, its given distance, `d` and `d̂`, times these units.
    pub fn shepard(&self, units: [f64; 3]) -> Matrix {
        let regressed = self.monotone.as_ref().map(Monotone::order);
        let order = regressed.as_ref().unwrap_or(&self.pairs.order);
        let columns = [&self.pairs.distances, &self.distances, &self.disparities]
            .map(|all| all.as_flattened());
        Matrix::from_fn(order.len(), 3, |pair, k| units[k] * columns[k][order[pair]])
    }

    /// Finds `d`. `by_axis` holds the coordinates on one axis after another.
    #[inline(always)]
    fn measure(&mut self, points: &[f64], by_axis: &[Group]) {
        let width = by_axis.len() / self.axes;
        let mut rest = &mut self.distances[..];
        for (i, point) in points.chunks_exact(self.axes).enumerate() {
            let row = rest.split_off_mut(..i.div_ceil(GROUP)).unwrap_or_default();
            for (g, distances) in row.iter_mut().enumerate() {
                let mut squares = [0.0; GROUP];
                for (axis, x) in point.iter().enumerate() {
                    for (square, y) in squares.iter_mut().zip(by_axis[axis * width + g]) {
                        *square += (x - y) * (x - y);
                    }
                }
                for (distance, square) in distances.iter_mut().zip(squares) {
                    *distance = square.sqrt();
                }
            }
            row.as_flattened_mut()[i..].fill(0.0);
        }
    }

    /// Finds `d̂`.
    #[inline(always)]
    fn regress(&mut self) {
        if let Some(monotone) = &mut self.monotone {
            return monotone
                .regress(self.distances.as_flattened(), self.disparities.as_flattened_mut());
        }
        // Least squares through the origin.
        let slope =
            sum_of(&self.distances, &self.pairs.distances, |a, b| a * b) / self.given_squares;
        for (disparity, given) in
            self.disparities.as_flattened_mut().iter_mut().zip(self.pairs.distances.as_flattened())
        {
            *disparity = slope * given;
        }
    }

    /// `Σ_j (1 − S − d̂_ij/d_ij)·(x_i − x_j)` for each object, on one axis after another.
    #[inline(always)]
    fn forces(&self, points: &[f64], by_axis: &[Group], value: f64) -> Vec<Group> {
        let width = by_axis.len() / self.axes;
        let mut forces = vec![[0.0; GROUP]; by_axis.len()];
        let mut pulls = vec![[0.0; GROUP]; width];
        let mut start = 0;
        for (i, point) in points.chunks_exact(self.axes).enumerate() {
            let pulls = &mut pulls[..i.div_ceil(GROUP)];
            for (pulls, (distances, disparities)) in
                pulls.iter_mut().zip(self.distances[start..].iter().zip(&self.disparities[start..]))
            {
                for k in 0..GROUP {
                    let pull = 1.0 - value - disparities[k] / distances[k];
                    pulls[k] = if distances[k] > 0.0 { pull } else { 0.0 };
                }
            }
            start += pulls.len();
            for (axis, x) in point.iter().enumerate() {
                let forces = &mut forces[axis * width..][..width];
                let mut on_object = [0.0; GROUP];
                for (pulls, (on_others, others)) in
                    pulls.iter().zip(forces.iter_mut().zip(&by_axis[axis * width..]))
                {
                    for k in 0..GROUP {
                        let force = pulls[k] * (x - others[k]);
                        on_object[k] += force;
                        on_others[k] -= force;
                    }
                }
                forces.as_flattened_mut()[i] += total(on_object);
            }
        }
        forces
    }
}

struct Evaluation<'a, 'pairs> {
    objective: &'a mut Objective<'pairs>,
    points: &'a [f64],
    gradient: &'a mut [f64],
}

impl Routine for Evaluation<'_, '_> {
    type Output = f64;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> f64 {
        let Self { objective, points, gradient } = self;
        let axes = objective.axes;
        let width = (points.len() / axes).div_ceil(GROUP);
        let mut by_axis = vec![[0.0; GROUP]; axes * width];
        for (i, point) in points.chunks_exact(axes).enumerate() {
            for (axis, x) in point.iter().enumerate() {
                by_axis[axis * width + i / GROUP][i % GROUP] = *x;
            }
        }
        objective.measure(points, &by_axis);
        let squares = sum_of(&objective.distances, &objective.distances, |a, b| a * b);
        if squares == 0.0 {
            gradient.fill(0.0);
            return 1.0;
        }
        objective.regress();
        let value = sum_of(&objective.distances, &objective.disparities, |a, b| (a - b) * (a - b))
            / squares;
        let forces = objective.forces(points, &by_axis, value);
        for (i, slopes) in gradient.chunks_exact_mut(axes).enumerate() {
            for (axis, slope) in slopes.iter_mut().enumerate() {
                *slope = 2.0 / squares * forces[axis * width + i / GROUP][i % GROUP];
            }
        }
        value
    }
}

#[inline(always)]
fn sum_of(a: &[Group], b: &[Group], term: impl Fn(f64, f64) -> f64) -> f64 {
    let mut sums = [0.0; GROUP];
    for (a, b) in a.iter().zip(b) {
        for k in 0..GROUP {
            sums[k] += term(a[k], b[k]);
        }
    }
    total(sums)
}

/// Read from memory, the sums stay in whole registers in the loop that makes them.
#[inline(always)]
fn total(sums: Group) -> f64 {
    std::hint::black_box(sums).iter().sum()
}
