//! Taking the means of groups of objects out of a test, as fitting a factor of those groups would.

use sch_base::vectors::add_scaled;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::Basis;

/// Groups of weighted objects. A vector has a value for each object, times the root of its weight.
#[derive(Clone, Copy)]
pub(crate) struct GroupMeans<'a> {
    pub groups: &'a [Vec<usize>],
    /// The root of each object's weight.
    pub roots: &'a [f64],
}

impl GroupMeans<'_> {
    /// The weight of a group, which can be divided by.
    pub fn weight(&self, group: &[usize]) -> f64 {
        group.iter().map(|&i| self.roots[i].powi(2)).sum::<f64>().max(f64::MIN_POSITIVE)
    }

    /// The weighted mean of a group's values.
    pub fn mean(&self, group: &[usize], vector: &[f64]) -> f64 {
        group.iter().map(|&i| self.roots[i] * vector[i]).sum::<f64>() / self.weight(group)
    }

    /// Subtracts each group's mean from its values.
    pub fn centre(&self, vector: &mut [f64]) {
        for group in self.groups {
            let mean = self.mean(group, vector);
            for &i in group {
                vector[i] -= self.roots[i] * mean;
            }
        }
    }

    /// Centres each row of a square matrix, and each column.
    pub fn centre_both_sides(&self, matrix: &mut Matrix) {
        for i in 0..matrix.rows() {
            self.centre(matrix.row_mut(i));
        }
        for group in self.groups {
            let weight = self.weight(group);
            let mut mean = vec![0.0; matrix.columns()];
            for &i in group {
                add_scaled(&mut mean, self.roots[i] / weight, matrix.row(i));
            }
            for &i in group {
                add_scaled(matrix.row_mut(i), -self.roots[i], &mean);
            }
        }
    }

    /// Orthonormal rows that span what centring leaves of these unit vectors.
    pub fn basis(&self, directions: &Matrix, cx: &Context) -> Result<Matrix> {
        self.extend_basis(&mut Basis::default(), directions, cx)
    }

    /// Adds what centring leaves of these unit vectors to a basis, and returns the rows that this adds.
    pub fn extend_basis(
        &self,
        basis: &mut Basis,
        directions: &Matrix,
        cx: &Context,
    ) -> Result<Matrix> {
        let first = basis.rank();
        let centred = |direction: &[f64]| {
            let mut vector = direction.to_vec();
            self.centre(&mut vector);
            (vector, 1.0)
        };
        basis.add_remainders(&mut directions.iter_rows().map(centred), cx)?;
        basis.rows_since(first, directions.columns())
    }

    /// The group of each object, and the object's entry in the unit vector of that group's mean.
    pub fn mean_directions(&self) -> Vec<(usize, f64)> {
        let mut entries = vec![(0, 0.0); self.roots.len()];
        for (number, group) in self.groups.iter().enumerate() {
            let length = self.weight(group).sqrt();
            for &i in group {
                entries[i] = (number, self.roots[i] / length);
            }
        }
        entries
    }
}
