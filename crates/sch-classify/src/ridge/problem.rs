//! The weights and the targets of one ridge problem. The notation is that of the [parent module](super).

use sch_base::Matrix;
use sch_base::vectors::{dot, largest_magnitude, mean_row, scale};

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
    /// Their sum before that.
    pub total_weight: f64,
}

impl<'a> Problem<'a> {
    pub fn new(targets: &'a Matrix, weights: &[f64]) -> Self {
        let least_weight = LEAST_WEIGHT * largest_magnitude(weights);
        let roots = Vec::from_iter(weights.iter().map(|weight| weight.max(least_weight).sqrt()));
        let total_weight = dot(&roots, &roots);
        let shares = Vec::from_iter(roots.iter().map(|root| root * root / total_weight));
        let means = if targets.columns() == 1 {
            vec![dot(targets.as_slice(), &shares)]
        } else {
            mean_row(targets, |i| shares[i])
        };
        let mut centred = targets.clone();
        for (entry, mean) in centred.as_mut_slice().iter_mut().zip(means.iter().cycle()) {
            *entry -= mean;
        }
        weigh(centred.as_mut_slice(), &roots);
        Self { targets, means, centred, roots, shares, total_weight }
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
        let mut loadings = duals.transposed();
        for row in loadings.as_mut_slice().chunks_mut(self.objects()) {
            for (loading, root) in row.iter_mut().zip(&self.roots) {
                *loading *= -0.5 * root;
            }
        }
        self.rule(loadings, mean_distances, None)
    }
}

/// Multiplies each of some rows by its `√w`.
pub(super) fn weigh(rows: &mut [f64], roots: &[f64]) {
    if rows.is_empty() || roots.iter().fold(true, |are_ones, root| are_ones & (*root == 1.0)) {
        return;
    }
    for (row, root) in rows.chunks_mut(rows.len() / roots.len()).zip(roots) {
        scale(row, *root);
    }
}
