//! Taking the means of groups of objects out of a test, as fitting a factor of those groups would.

use sch_base::{Matrix, Result};
use sch_core::internal::Basis;

use super::products::Products;

/// Groups of weighted objects.
pub(super) struct Within<'a> {
    pub groups: &'a [Vec<usize>],
    /// The root of each object's weight.
    pub roots: &'a [f64],
}

impl Within<'_> {
    pub fn centre(&self, vector: &mut [f64]) {
        for group in self.groups {
            let weight: f64 = group.iter().map(|&i| self.roots[i].powi(2)).sum();
            let mean = group.iter().map(|&i| self.roots[i] * vector[i]).sum::<f64>()
                / weight.max(f64::MIN_POSITIVE);
            group.iter().for_each(|&i| vector[i] -= self.roots[i] * mean);
        }
    }

    /// Orthonormal rows that span what centring leaves of these unit vectors.
    pub fn basis(&self, directions: &Matrix) -> Result<Matrix> {
        let mut basis = Basis::default();
        for mut vector in directions.iter_rows().map(<[f64]>::to_vec) {
            self.centre(&mut vector);
            basis.add_remainder(vector, 1.0);
        }
        basis.rows_since(0, directions.columns())
    }

    /// The sum of squares within the groups.
    pub fn total(&self, products: &Products) -> f64 {
        let between = self.groups.iter().map(|group| products.of_mean(group, self.roots));
        products.total - if self.groups.len() > 1 { between.sum() } else { 0.0 }
    }
}
