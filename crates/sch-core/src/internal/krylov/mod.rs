//! The largest eigenvalues of a symmetric operator, by block Lanczos with thick restarts.

mod basis;

use basis::Basis;
use sch_base::random::Random;
use sch_base::vectors::{dot, largest_magnitude, length, scale, unit_scale};
use sch_base::{Context, Matrix, Result, invalid_data, not_converged};

use super::ZERO_EIGENVALUE;
use crate::internal::linalg::{Eigen, View, product, symmetric_eigen};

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

impl Search {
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
            let (values, zero) = (&found.leading.values, ZERO_EIGENVALUE * found.leading.norm());
            let may_hide_a_copy = |run: &[f64]| {
                let (first, last) = (run[0], run[self.block - 1]);
                first > zero && first - last <= (SUSPECTED_COPY + 10.0 * self.tolerance) * first
            };
            // A missed copy matters only if a value that we report comes after the run.
            if !values.windows(self.block + 1).any(may_hide_a_copy) {
                return Ok(found);
            }
            self.block = (4 * self.block).min(self.widest_block());
        }
    }

    fn run_once(&self, operator: &mut dyn Operator, cx: &Context) -> Result<Found> {
        let n = operator.dimension();
        let mut random = Random::new(self.seed);
        let start = starting_block(operator, self.block.min(n), &mut random)?;
        let mut basis = Basis::new(n, self.capacity, random, cx)?;
        let mut projected = Matrix::zeros(self.capacity, self.capacity)?;
        let mut block = basis.orthonormalise(&start, 1e-14)?;
        let mut pace = Convergence::default();
        let (mut unit, mut coupled_from, mut unchecked_work) = (None, 0, 0.0);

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

            // Solving the small problem at every pass could cost more than the passes.
            let full = size + block.rows() > self.capacity || size == n;
            unchecked_work += self.pass_work;
            let due = unchecked_work >= 40.0 * (size as f64).powi(3) || pass == self.passes;
            if !(full || due && size >= self.watched()) {
                continue;
            }
            unchecked_work = 0.0;
            let ritz =
                symmetric_eigen(Matrix::from_fn(size, size, |i, j| projected[(i, j)]), None)?;
            let coupling = product(View::of(&image), View::of(&block).t(), None)?;
            let watched = self.watched().min(size);
            let last_block = View::of(&ritz.vectors).rows(0..watched).columns(first..size);
            let leaks = product(last_block, View::of(&coupling), None)?;
            let residuals: Vec<f64> = leaks.iter_rows().map(length).collect();

            let excess = self.excess(&ritz.values, &residuals);
            if excess <= 1.0 || self.best_effort && pass == self.passes {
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
            if full {
                let top = watched.max((watched + size - LOWEST_KEPT - block.rows()) / 2);
                let kept = || (0..top).chain(size - LOWEST_KEPT..size);
                basis.shrink_to(&select_rows(&ritz.vectors, kept())?)?;
                projected.as_mut_slice().fill(0.0);
                kept().enumerate().for_each(|(i, k)| projected[(i, i)] = ritz.values[k]);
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
        let strict = |value: f64| (self.tolerance * value.abs()).max(1e-14 * norm);
        let allowed = |k: usize| {
            let for_plot = if k < self.values { 1e-4 * norm } else { f64::INFINITY };
            match k.checked_sub(self.pairs) {
                None if values[k] > ZERO_EIGENVALUE * norm => strict(values[k]),
                None => strict(values[k]).max(0.1 * ZERO_EIGENVALUE * norm),
                // The value after the pairs only has to show whether it ties with the last.
                Some(0) if k > 0 && values[k - 1] > ZERO_EIGENVALUE * norm => {
                    for_plot.min(0.1 * (values[k - 1] - values[k])).max(strict(values[k]))
                }
                Some(_) => for_plot,
            }
        };
        let ratios = residuals.iter().enumerate().filter(|(_, r)| **r > 0.0);
        ratios.map(|(k, residual)| residual / allowed(k)).fold(0.0, f64::max)
    }
}

/// Samples of the range save about one pass. The noise on them, a third of their length, keeps
/// every eigenvector in sight, however few objects it involves.
fn starting_block(
    operator: &mut dyn Operator,
    count: usize,
    random: &mut Random,
) -> Result<Matrix> {
    let (mut block, n) = (operator.samples(count, random)?, operator.dimension());
    for vector in block.as_mut_slice().chunks_mut(n) {
        let (own, noise) = (length(vector).max(f64::MIN_POSITIVE), (n as f64).sqrt().recip());
        vector.iter_mut().for_each(|x| *x = *x / own + noise * (random.uniform() - 0.5));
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
    fn record(&mut self, pass: usize, excess: f64) {
        if let Some((earlier, earlier_excess)) = self.previous.replace((pass, excess)) {
            let rate = (earlier_excess / excess).ln() / (pass - earlier) as f64;
            // Convergence speeds up, so a slow start must not be taken at its word.
            let left = (excess.ln() / rate.max(1e-3)).min(pass.max(6) as f64);
            self.last_pass = Some(pass + left.ceil() as usize);
        }
    }

    fn passes_left(&self, pass: usize) -> usize {
        (self.last_pass.unwrap_or(8) + 1).saturating_sub(pass).max(1)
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
        let (tolerance, pass_work) = (1e-9, 1e6);
        Search {
            pairs,
            values: 0,
            tolerance,
            block: 4,
            capacity: 0,
            pass_work,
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
