//! The largest eigenvalues of a symmetric operator, by block Lanczos with thick restarts.
//!
//! Each *pass* multiplies the operator `A` with a block of vectors, and the part of the result that is
//! new becomes the next block of an orthonormal basis `Q`. The eigenpairs `(λ, s)` of the small matrix
//! `QAQ′` give the *Ritz pairs* `(λ, u = Q′s)`, which approach those of `A`. Their residuals `‖Au − λu‖`
//! follow from the last block alone. A full basis is restarted from its best Ritz vectors, as in the
//! thick restart of Wu and Simon (2000).

mod basis;

use basis::{Basis, UNIT_NOISE};
use sch_base::random::Random;
use sch_base::vectors::{dot, largest_magnitude, length, scale, unit_scale};
use sch_base::{Context, Matrix, Result, invalid_data, not_converged};

use super::linalg::{Eigen, View, ZERO_EIGENVALUE, product, symmetric_eigen};

/// A symmetric matrix that is known by its products.
pub trait Operator {
    /// The number of rows.
    fn dimension(&self) -> usize;

    /// The matrix times each row of `block`. About `passes_left` products remain, this included.
    fn apply(&mut self, block: &Matrix, passes_left: usize) -> Result<Matrix>;

    /// `count` vectors in the matrix's range, if they come much cheaper than a product.
    fn samples(&mut self, count: usize, _random: &mut Random) -> Result<Matrix> {
        Matrix::zeros(count, self.dimension())
    }
}

/// What to find, and with what means.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// Eigenpairs to find to the tolerance.
    pub pairs: usize,
    /// Eigenvalues to find in all. Those after the pairs are only good enough to plot.
    pub values: usize,
    /// The largest `‖Au − λu‖/|λ|`.
    pub tolerance: f64,
    /// Vectors in each product.
    pub block: usize,
    /// The most basis vectors to hold. It is raised to [`Search::least_capacity`].
    pub capacity: usize,
    /// The operations in one product.
    pub pass_work: f64,
    /// The most products before giving up.
    pub passes: usize,
    /// Whether the last pass ends the search with what it has, and not with an error.
    pub best_effort: bool,
    /// The seed of the starting block.
    pub seed: u64,
}

/// The top of a spectrum.
#[derive(Clone, Debug)]
pub struct Found {
    /// The leading values, one more than the pairs at least, and the vectors of the pairs.
    pub leading: Eigen,
    /// `‖Au − λu‖` for each pair.
    pub residuals: Vec<f64>,
    /// An upper bound on the least eigenvalue.
    pub least: f64,
}

/// Eigenvalues this close, relatively, may be copies that a block cannot tell apart.
const SUSPECTED_COPY: f64 = 1e-5;
/// Ritz vectors of the low end that survive a restart, to keep track of negative eigenvalues.
const LOWEST_KEPT: usize = 2;

/// The factor by which a block grows when it may have missed a copy.
const BLOCK_GROWTH: usize = 4;
/// The small problem of size `m` is solved once the passes since the last time have taken this many
/// times `m³` operations. Solving it at every pass could cost more than the passes.
const WORK_BETWEEN_CHECKS: f64 = 40.0;
/// The least residual that rounding allows, as a share of the norm.
const LEAST_RESIDUAL: f64 = 1e-14;
/// The residual of a value that is only plotted, as a share of the norm.
const PLOT_RESIDUAL: f64 = 1e-4;
/// A residual of this share of a gap shows on which side of it a value lies.
const SHARE_OF_GAP: f64 = 0.1;

impl Search {
    /// The leading values whose residuals are checked.
    fn watched(&self) -> usize {
        self.values.max(self.pairs + 1)
    }

    /// The fewest basis vectors that the search can work with.
    pub fn least_capacity(&self) -> usize {
        self.watched() + LOWEST_KEPT + 3 * self.widest_block()
    }

    /// The block that repeated eigenvalues can force.
    pub fn widest_block(&self) -> usize {
        self.block.max(self.watched())
    }

    /// Runs the search. A block of `b` vectors sees at most `b` copies of an eigenvalue, so if
    /// that many turn up, the search is run again with a wider one.
    pub fn run(mut self, operator: &mut dyn Operator, cx: &Context) -> Result<Found> {
        self.capacity = self.capacity.max(self.least_capacity()).min(operator.dimension());
        loop {
            let found = self.run_once(operator, cx)?;
            let values = &found.leading.values;
            let zero = ZERO_EIGENVALUE * found.leading.norm();
            // Ritz values are only as exact as their residuals, so the tolerance widens a tie.
            let tie = SUSPECTED_COPY + 10.0 * self.tolerance;
            let may_hide_a_copy =
                |run: &[f64]| run[0] > zero && run[0] - run[self.block - 1] <= tie * run[0];
            // A missed copy matters only if a value that we report comes after the run.
            if !values.windows(self.block + 1).any(may_hide_a_copy) {
                return Ok(found);
            }
            self.block = (BLOCK_GROWTH * self.block).min(self.widest_block());
        }
    }

    fn run_once(&self, operator: &mut dyn Operator, cx: &Context) -> Result<Found> {
        let n = operator.dimension();
        let mut random = Random::new(self.seed);
        let start = starting_block(operator, self.block.min(n), &mut random)?;
        let mut basis = Basis::new(n, self.capacity, random, cx)?;
        let mut projected = Matrix::zeros(self.capacity, self.capacity)?;
        let mut block = basis.orthonormalise(&start, UNIT_NOISE)?;
        let mut pace = Convergence::default();
        // The power of two that brings the products near 1, which the first of them sets.
        let mut unit = None;
        // The first basis vector that the next product can have a component along.
        let mut coupled_from = 0;
        let mut unchecked_work = 0.0;

        for pass in 1..=self.passes {
            let mut image = operator.apply(&block, pace.passes_left(pass))?;

            if image.as_slice().iter().any(|x| !x.is_finite()) {
                return Err(invalid_data!("the scalar products overflow; rescale the data"));
            }
            let unit = *unit.get_or_insert_with(|| unit_scale(length(image.as_slice())));
            scale(image.as_mut_slice(), unit);
            let noise = f64::EPSILON * dot(image.as_slice(), image.as_slice()).sqrt();

            let first = basis.len();
            basis.push(&block);
            let size = basis.len();
            let components = basis.project_out(&mut image, coupled_from)?;
            for (row, components) in (first..size).zip(components.iter_rows()) {
                projected.row_mut(row)[coupled_from..size].copy_from_slice(components);
            }
            coupled_from = first;
            block = basis.orthonormalise(&image, noise)?;

            let is_full = size + block.rows() > self.capacity || size == n;
            let is_last_pass = pass == self.passes;
            unchecked_work += self.pass_work;
            let is_due =
                unchecked_work >= WORK_BETWEEN_CHECKS * (size as f64).powi(3) || is_last_pass;
            let can_finish = is_due && size >= self.watched();
            if !is_full && !can_finish {
                continue;
            }
            unchecked_work = 0.0;
            let ritz =
                symmetric_eigen(Matrix::from_fn(size, size, |i, j| projected[(i, j)]), None)?;
            let watched = self.watched().min(size);
            let last_coefficients = View::of(&ritz.vectors).rows(0..watched).columns(first..size);
            let residuals = ritz_residuals(last_coefficients, &image, &block)?;

            let excess = self.excess(&ritz.values, &residuals);
            if excess <= 1.0 || (self.best_effort && is_last_pass) {
                let pairs = self.pairs.min(size);
                let vectors = basis.combine(&select_rows(&ritz.vectors, 0..pairs)?)?;
                let values = ritz.values[..watched].iter().map(|value| value / unit).collect();
                let rounding = f64::EPSILON * ritz.norm();
                return Ok(Found {
                    leading: Eigen { values, vectors },
                    residuals: residuals[..pairs].iter().map(|r| r.max(rounding) / unit).collect(),
                    least: ritz.values[size - 1] / unit,
                });
            }
            pace.record(pass, excess);
            if is_full {
                // Half of the free room is kept too, since the next Ritz vectors speed up the watched ones.
                let top = watched.max((watched + size - LOWEST_KEPT - block.rows()) / 2);
                restart(&mut basis, &mut projected, &ritz, top)?;
                coupled_from = 0;
            }
        }
        Err(not_converged!(
            "the iterative solver missed its tolerance of {:e} after {} passes; \
             use the dense solver, or loosen the tolerance",
            self.tolerance,
            self.passes
        ))
    }

    /// The worst ratio of a residual to what is allowed for it.
    fn excess(&self, values: &[f64], residuals: &[f64]) -> f64 {
        let norm = largest_magnitude(values);
        let positive = residuals.iter().enumerate().filter(|(_, residual)| **residual > 0.0);
        positive
            .map(|(k, residual)| residual / self.allowed_residual(values, k, norm))
            .fold(0.0, f64::max)
    }

    /// The residual at which the `k`-th of the values counts as found.
    fn allowed_residual(&self, values: &[f64], k: usize, norm: f64) -> f64 {
        let is_positive = |value: f64| value > ZERO_EIGENVALUE * norm;
        let strict = (self.tolerance * values[k].abs()).max(LEAST_RESIDUAL * norm);
        if k < self.pairs {
            // A value that counts as zero only has to be shown to do so.
            let for_zero = SHARE_OF_GAP * ZERO_EIGENVALUE * norm;
            return if is_positive(values[k]) { strict } else { strict.max(for_zero) };
        }
        let for_plot = if k < self.values { PLOT_RESIDUAL * norm } else { f64::INFINITY };
        let follows_the_pairs = k == self.pairs && k > 0;
        if follows_the_pairs && is_positive(values[k - 1]) {
            // This value only has to show whether it ties with the last of the pairs.
            return for_plot.min(SHARE_OF_GAP * (values[k - 1] - values[k])).max(strict);
        }
        for_plot
    }
}

/// `‖Au − λu‖` for Ritz vectors with these coefficients on the last block. `image` is what that block's
/// product has outside the basis, and `next_block` spans it.
fn ritz_residuals(
    last_coefficients: View<'_>,
    image: &Matrix,
    next_block: &Matrix,
) -> Result<Vec<f64>> {
    let coupling = product(View::of(image), View::of(next_block).t(), None)?;
    let residuals = product(last_coefficients, View::of(&coupling), None)?;
    Ok(residuals.iter_rows().map(length).collect())
}

/// Shrinks the basis to its `top` Ritz vectors and the lowest, in which the projection is diagonal.
fn restart(basis: &mut Basis<'_>, projected: &mut Matrix, ritz: &Eigen, top: usize) -> Result<()> {
    let size = basis.len();
    let kept = (0..top).chain(size - LOWEST_KEPT..size);
    basis.shrink_to(&select_rows(&ritz.vectors, kept.clone())?)?;
    projected.as_mut_slice().fill(0.0);
    for (i, k) in kept.enumerate() {
        projected[(i, i)] = ritz.values[k];
    }
    Ok(())
}

/// Samples of the range save about one pass. The noise on them, a third of their length, keeps
/// every eigenvector in sight, however few objects it involves.
fn starting_block(
    operator: &mut dyn Operator,
    count: usize,
    random: &mut Random,
) -> Result<Matrix> {
    let mut block = operator.samples(count, random)?;
    let n = operator.dimension();
    for vector in block.as_mut_slice().chunks_mut(n) {
        let size = length(vector).max(f64::MIN_POSITIVE);
        let noise = (n as f64).sqrt().recip();
        for x in vector {
            *x = *x / size + noise * (random.uniform() - 0.5);
        }
    }
    Ok(block)
}

fn select_rows(matrix: &Matrix, rows: impl Iterator<Item = usize>) -> Result<Matrix> {
    Matrix::from_rows(&rows.map(|k| matrix.row(k)).collect::<Vec<_>>())
}

/// Predicts the last pass from how fast the residuals have been falling.
#[derive(Default)]
struct Convergence {
    previous: Option<(usize, f64)>,
    last_pass: Option<usize>,
}

impl Convergence {
    /// The passes that are expected before any rate is known.
    const USUAL_PASSES: usize = 8;
    /// Convergence speeds up, so after a slow start no more passes are expected than have been made,
    /// or than this.
    const EARLY_ESTIMATE: usize = 6;
    /// This stands in for the rate of residuals that are not falling.
    const SLOWEST_RATE: f64 = 1e-3;

    /// Takes note of the [excess](Search::excess) after a pass.
    fn record(&mut self, pass: usize, excess: f64) {
        if let Some((earlier, earlier_excess)) = self.previous.replace((pass, excess)) {
            let rate = (earlier_excess / excess).ln() / (pass - earlier) as f64;
            let left = excess.ln() / rate.max(Self::SLOWEST_RATE);
            let left = left.min(pass.max(Self::EARLY_ESTIMATE) as f64);
            self.last_pass = Some(pass + left.ceil() as usize);
        }
    }

    fn passes_left(&self, pass: usize) -> usize {
        (self.last_pass.unwrap_or(Self::USUAL_PASSES) + 1).saturating_sub(pass).max(1)
    }
}

#[cfg(test)]
mod tests {
    use sch_base::ErrorKind;

    use super::*;

    struct Diagonal(Vec<f64>);

    impl Operator for Diagonal {
        fn dimension(&self) -> usize {
            self.0.len()
        }

        fn apply(&mut self, block: &Matrix, _: usize) -> Result<Matrix> {
            Ok(Matrix::from_fn(block.rows(), self.0.len(), |v, i| self.0[i] * block[(v, i)]))
        }
    }

    fn search(pairs: usize) -> Search {
        Search {
            pairs,
            values: 0,
            tolerance: 1e-9,
            block: 4,
            capacity: 0,
            pass_work: 1e6,
            passes: 999,
            best_effort: false,
            seed: 0,
        }
    }

    fn check(mut spectrum: Vec<f64>, pairs: usize) {
        let found = search(pairs).run(&mut Diagonal(spectrum.clone()), &Context::new()).unwrap();
        let norm = largest_magnitude(&spectrum);
        for (k, vector) in found.leading.vectors.iter_rows().enumerate() {
            let value = found.leading.values[k];
            let leak: Vec<f64> =
                vector.iter().zip(&spectrum).map(|(u, a)| (a - value) * u).collect();
            assert!((length(&leak) - found.residuals[k]).abs() <= 1e-13 * norm, "residual {k}");
            assert!((length(vector) - 1.0).abs() < 1e-12);
        }
        spectrum.sort_by(|a, b| b.total_cmp(a));
        assert_eq!(found.residuals.len(), pairs.min(spectrum.len()));
        for (got, want) in found.leading.values.iter().zip(&spectrum).take(pairs) {
            assert!((got - want).abs() <= 1e-12 * norm, "{got} is not {want}");
        }
        assert!(found.least >= spectrum[spectrum.len() - 1] - 1e-12 * norm);
    }

    #[test]
    fn finds_every_copy_and_reports_true_residuals() {
        for copies in [1, 3, 4, 5, 9, 17, 30] {
            for spread in [0.0, 1e-11, 1e-7] {
                let top = (0..copies).map(|k| 2.0 + spread * f64::from(k));
                check(top.chain((1..300).map(|k| 1.0 / f64::from(k))).collect(), 20);
            }
        }
    }

    #[test]
    fn orders_by_value_at_any_scale() {
        for unit in [1e-200, 1.0, 1e200] {
            check(
                (0..2500).map(|k| unit * (9.0 / f64::from(k + 1) - f64::from(k % 7))).collect(),
                3,
            );
        }
    }

    #[test]
    fn copes_with_tiny_and_singular_operators() {
        for n in 1..30 {
            check((0..n).map(f64::from).collect(), 3);
            check(vec![0.0; n as usize], 2);
        }
        check((0..200).map(|k| f64::from(3 - k).max(0.0)).collect(), 6);
    }

    #[test]
    fn running_out_of_passes_is_an_error() {
        let mut crowded = Diagonal((0..500).map(f64::from).collect());
        let error =
            Search { passes: 5, ..search(2) }.run(&mut crowded, &Context::new()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotConverged);
    }
}
