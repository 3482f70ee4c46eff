//! Kruskal's stress 1 of a configuration, and its gradient.
//!
//! For each pair, `d` is the distance on the map and `d̂` its disparity: the regression of `d` on the
//! given distances, which is proportional for a metric map and monotone for an ordinal one. The squared
//! stress is `S = Σ(d − d̂)²/Σd²`. The disparities minimise it, so they count as fixed in its gradient:
//!
//! `∂S/∂x_i = (2/Σd²)·Σ_j (1 − S − d̂_ij/d_ij)·(x_i − x_j)`.
//!
//! A metric map has `d̂ = bδ` for the given distances `δ`. The sum over `j` then splits into `(1 − S)·n·(x_i − x̄)` and `b` times
//! a sum that needs neither `S` nor `b`, so a descent makes a single pass over the pairs for each step.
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
    /// `b` at the last evaluation of a metric map.
    slope: f64,
    /// `d` and `d̂` at each place, once they are needed.
    distances: Vec<Group>,
    disparities: Vec<Group>,
}

impl<'a> Objective<'a> {
    pub fn new(pairs: &'a Pairs, axes: usize, is_ordinal: bool) -> Self {
        Self {
            pairs,
            axes,
            monotone: is_ordinal.then(|| Monotone::new(pairs)),
            given_squares: sum_of(&pairs.distances, &pairs.distances, |a, b| a * b),
            slope: 1.0,
            distances: Vec::new(),
            disparities: Vec::new(),
        }
    }

    /// Returns `S` at these coordinates, which come row by row, and writes its gradient.
    pub fn at(&mut self, points: &[f64], gradient: &mut [f64]) -> f64 {
        let keeps_pairs = self.monotone.is_some();
        Isa::detect().run(Evaluation { objective: self, points, gradient, keeps_pairs })
    }

    /// Returns `S` at these coordinates, and keeps their distances and disparities.
    pub fn settle(&mut self, points: &[f64]) -> f64 {
        let gradient = &mut vec![0.0; points.len()];
        Isa::detect().run(Evaluation { objective: self, points, gradient, keeps_pairs: true })
    }

    /// What gives the kept disparities the size of the given distances.
    pub fn factor_to_given(&self) -> f64 {
        self.given_squares.sqrt() / length(self.disparities.as_flattened())
    }

    /// Shepard's table of the kept pairs: for each pair in order, its given distance, `d` and `d̂`, times these units.
    pub fn shepard(&self, units: [f64; 3]) -> Matrix {
        let regressed = self.monotone.as_ref().map(Monotone::order);
        let order = regressed.as_ref().unwrap_or(&self.pairs.order);
        let columns = [&self.pairs.distances, &self.distances, &self.disparities]
            .map(|all| all.as_flattened());
        Matrix::from_fn(order.len(), 3, |pair, k| units[k] * columns[k][order[pair]])
    }

    /// Finds `d` and `d̂` for all the pairs, and then their forces.
    #[inline(always)]
    fn by_kept_pairs(&mut self, cloud: &mut Cloud<'_>) -> Misfit {
        for all in [&mut self.distances, &mut self.disparities] {
            all.resize(self.pairs.distances.len(), [0.0; GROUP]);
        }
        let mut rest = &mut self.distances[..];
        for i in 0..cloud.objects() {
            cloud.measure(i, rest.split_off_mut(..i.div_ceil(GROUP)).unwrap_or_default());
        }
        let squares = sum_of(&self.distances, &self.distances, |a, b| a * b);
        self.regress();
        let value = sum_of(&self.distances, &self.disparities, |a, b| (a - b) * (a - b)) / squares;

        let mut pulls = vec![[0.0; GROUP]; cloud.width];
        let mut start = 0;
        for i in 0..cloud.objects() {
            let pulls = &mut pulls[..i.div_ceil(GROUP)];
            let pairs = self.distances[start..].iter().zip(&self.disparities[start..]);
            for (pulls, (distances, disparities)) in pulls.iter_mut().zip(pairs) {
                for k in 0..GROUP {
                    let pull = 1.0 - value - disparities[k] / distances[k];
                    pulls[k] = if distances[k] > 0.0 { pull } else { 0.0 };
                }
            }
            start += pulls.len();
            cloud.add_forces(i, pulls);
        }
        Misfit { value, squares }
    }

    /// The same for a metric map, in one pass. The residuals are taken from the last slope and then corrected, so that
    /// a small stress keeps its digits.
    #[inline(always)]
    fn in_one_pass(&mut self, cloud: &mut Cloud<'_>) -> Misfit {
        let last_slope = self.slope;
        let mut residual_squares = [0.0; GROUP];
        let mut residual_products = [0.0; GROUP];
        let mut row = vec![[0.0; GROUP]; cloud.width];
        let mut rest = &self.pairs.distances[..];
        for i in 0..cloud.objects() {
            let given = rest.split_off(..i.div_ceil(GROUP)).unwrap_or_default();
            let row = &mut row[..given.len()];
            cloud.measure(i, row);
            // Each `d` gives way to `δ/d`.
            for (distances, &given) in row.iter_mut().zip(given) {
                for k in 0..GROUP {
                    let residual = distances[k] - last_slope * given[k];
                    residual_squares[k] += residual * residual;
                    residual_products[k] += residual * given[k];
                    let ratio = given[k] / distances[k];
                    distances[k] = if distances[k] > 0.0 { ratio } else { 0.0 };
                }
            }
            cloud.add_forces(i, row);
        }
        let step = total(residual_products) / self.given_squares;
        let misfit = (total(residual_squares) - step * step * self.given_squares).max(0.0);
        self.slope += step;
        let squares = misfit + self.slope * self.slope * self.given_squares;
        let value = misfit / squares;

        let n = cloud.objects();
        let axes = cloud.forces.chunks_mut(cloud.width).zip(cloud.by_axis.chunks(cloud.width));
        for (forces, coordinates) in axes {
            let coordinates = &coordinates.as_flattened()[..n];
            let sum: f64 = coordinates.iter().sum();
            for (force, x) in forces.as_flattened_mut().iter_mut().zip(coordinates) {
                *force = (1.0 - value) * (n as f64 * x - sum) - self.slope * *force;
            }
        }
        Misfit { value, squares }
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
}

struct Misfit {
    /// `S`.
    value: f64,
    /// `Σd²`.
    squares: f64,
}

/// The points of one evaluation, and the forces on them.
struct Cloud<'a> {
    /// Row by row.
    points: &'a [f64],
    axes: usize,
    /// The groups on one axis.
    width: usize,
    /// The coordinates on one axis after another.
    by_axis: Vec<Group>,
    /// `Σ_j (1 − S − d̂_ij/d_ij)·(x_i − x_j)` in the end, in the same layout.
    forces: Vec<Group>,
}

impl<'a> Cloud<'a> {
    #[inline(always)]
    fn new(points: &'a [f64], axes: usize) -> Self {
        let width = (points.len() / axes).div_ceil(GROUP);
        let forces = vec![[0.0; GROUP]; axes * width];
        let mut by_axis = forces.clone();
        for (i, point) in points.chunks_exact(axes).enumerate() {
            for (axis, x) in point.iter().enumerate() {
                by_axis[axis * width + i / GROUP][i % GROUP] = *x;
            }
        }
        Self { points, axes, width, by_axis, forces }
    }

    #[inline(always)]
    fn objects(&self) -> usize {
        self.points.len() / self.axes
    }

    /// Writes the distances from an object to the earlier ones, and zeros after them.
    #[inline(always)]
    fn measure(&self, i: usize, row: &mut [Group]) {
        let point = &self.points[i * self.axes..][..self.axes];
        for (g, distances) in row.iter_mut().enumerate() {
            let mut squares = [0.0; GROUP];
            for (axis, x) in point.iter().enumerate() {
                for (square, y) in squares.iter_mut().zip(self.by_axis[axis * self.width + g]) {
                    *square += (x - y) * (x - y);
                }
            }
            for (distance, square) in distances.iter_mut().zip(squares) {
                *distance = square.sqrt();
            }
        }
        row.as_flattened_mut()[i..].fill(0.0);
    }

    /// Adds `pull_j·(x_i − x_j)` to the force on an object, and takes it from that on each earlier one.
    #[inline(always)]
    fn add_forces(&mut self, i: usize, pulls: &[Group]) {
        for (axis, x) in self.points[i * self.axes..][..self.axes].iter().enumerate() {
            let forces = &mut self.forces[axis * self.width..][..self.width];
            let others = forces.iter_mut().zip(&self.by_axis[axis * self.width..]);
            let mut on_object = [0.0; GROUP];
            for (pulls, (on_others, others)) in pulls.iter().zip(others) {
                // Copies, which the compiler need not suspect of overlapping.
                let [pulls, others, mut sums] = [*pulls, *others, *on_others];
                for k in 0..GROUP {
                    let force = pulls[k] * (x - others[k]);
                    on_object[k] += force;
                    sums[k] -= force;
                }
                *on_others = sums;
            }
            forces.as_flattened_mut()[i] += total(on_object);
        }
    }
}

struct Evaluation<'a, 'pairs> {
    objective: &'a mut Objective<'pairs>,
    points: &'a [f64],
    gradient: &'a mut [f64],
    keeps_pairs: bool,
}

impl Routine for Evaluation<'_, '_> {
    type Output = f64;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> f64 {
        let Self { objective, points, gradient, keeps_pairs } = self;
        let mut cloud = Cloud::new(points, objective.axes);
        let Misfit { value, squares } = if keeps_pairs {
            objective.by_kept_pairs(&mut cloud)
        } else {
            objective.in_one_pass(&mut cloud)
        };
        if squares == 0.0 {
            gradient.fill(0.0);
            return 1.0;
        }
        for (i, slopes) in gradient.chunks_exact_mut(cloud.axes).enumerate() {
            for (axis, slope) in slopes.iter_mut().enumerate() {
                *slope = 2.0 / squares * cloud.forces[axis * cloud.width + i / GROUP][i % GROUP];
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

#[cfg(test)]
mod tests {
    use sch_base::random::Random;
    use sch_base::vectors::{largest_difference, squared_distance};
    use sch_base::{Context, Result};

    use super::*;

    #[test]
    fn one_pass_gives_the_stress_and_gradient_of_the_kept_pairs() -> Result<()> {
        let mut random = Random::new(0);
        for (n, axes, noise) in [(3, 1, 1.0), (8, 2, 0.0), (9, 3, 1.0), (41, 2, 1e-6), (41, 2, 2.0)]
        {
            // Whole numbers make duplicates.
            let given = Matrix::from_fn(n, axes, |i, _| (i % 2 + 2 * random.index(3)) as f64);
            let squared =
                Matrix::from_fn(n, n, |i, j| squared_distance(given.row(i), given.row(j)));
            let pairs = Pairs::new(&squared, 0.3, &Context::new())?;
            let moved = given.as_slice().iter().map(|x| x + noise * random.normal().round());
            let points = Vec::from_iter(moved);
            let objective = &mut Objective::new(&pairs, axes, false);
            let [(want, plain), _, (got, fast)] = [true, false, false].map(|keeps_pairs| {
                let mut gradient = vec![0.0; points.len()];
                let evaluation =
                    Evaluation { objective, points: &points, gradient: &mut gradient, keeps_pairs };
                (Isa::detect().run(evaluation), gradient)
            });
            assert!((got.sqrt() - want.sqrt()).abs() < 1e-14, "{got} is not {want}");
            assert!(largest_difference(&fast, &plain) < 1e-14);
        }
        Ok(())
    }
}
