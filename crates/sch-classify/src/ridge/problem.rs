//! The weights and the targets of one ridge problem. The notation is that of the [parent module](super).

use sch_base::Matrix;
use sch_base::vectors::{dot, largest_magnitude, mean_row};

use super::linear::Linear;

/// An object of weight 0 gets this share of the largest weight, by which its fitted value is found like the others.
const LEAST_WEIGHT: f64 = 1e-16;
/// Holding out an object with more of the weight than this loses digits, unless `G` is a sum of positive terms.
const DOMINANT_SHARE: f64 = 0.99;

pub(super) struct Problem<'a> {
    /// `Y`.
    pub targets: &'a Matrix,
    /// The weighted mean of each column of `Y`.
    pub means: Vec<f64>,
    /// `√w·(Y − means)`.
    pub centred: Matrix,
    /// `√w`.
    pub roots: Vec<f64>,
    /// The weights, rescaled to sum to 1.
    pub shares: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub fn new(targets: &'a Matrix, weights: &[f64]) -> Self {
        let least_weight = LEAST_WEIGHT * largest_magnitude(weights);
        let roots = Vec::from_iter(weights.iter().map(|weight| weight.max(least_weight).sqrt()));
        let total = dot(&roots, &roots);
        let shares = Vec::from_iter(roots.iter().map(|root| root * root / total));
        let means = mean_row(targets, |i| shares[i]);
        let centred = Matrix::from_fn(targets.rows(), targets.columns(), |i, k| {
            roots[i] * (targets[(i, k)] - means[k])
        });
        Self { targets, means, centred, roots, shares }
    }

    pub fn objects(&self) -> usize {
        self.targets.rows()
    }

    /// The number of columns that are fitted.
    pub fn columns(&self) -> usize {
        self.targets.columns()
    }

    /// Whether one object has nearly all the weight.
    pub fn is_dominated(&self) -> bool {
        largest_magnitude(&self.shares) > DOMINANT_SHARE
    }

    /// The rule with these loadings, which predicts the means at the `mean_distances` to the objects or landmarks.
    pub fn rule(
        &self,
        loadings: Matrix,
        mean_distances: &[f64],
        landmarks: Option<Vec<usize>>,
    ) -> Linear {
        let offset = |(row, mean): (&[f64], &f64)| mean - dot(row, mean_distances);
        let offsets = loadings.iter_rows().zip(&self.means).map(offset).collect();
        Linear { loadings, offsets, landmarks }
    }

    /// The rule for `Σ uu′√w·Y/(λ + P)`, which has a row for each object. A new object with the squared distances `e`
    /// has the scalar products `−½(e − mean distances)`, up to a constant that drops out.
    pub fn rule_of_duals(&self, duals: &Matrix, mean_distances: &[f64]) -> Linear {
        let loading = |k: usize, i: usize| -0.5 * self.roots[i] * duals[(i, k)];
        self.rule(Matrix::from_fn(self.columns(), self.objects(), loading), mean_distances, None)
    }
}
