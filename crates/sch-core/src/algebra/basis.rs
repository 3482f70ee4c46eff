//! An orthonormal basis of the columns of a design, which grows by Gram-Schmidt.

use sch_base::vectors::{add_scaled, dot, length, scale};
use sch_base::{Matrix, Result};

/// A vector adds nothing if less than this share of its length lies outside the span, as in R.
const ALIASED: f64 = 1e-7;

/// Orthonormal vectors, in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct Basis(Vec<Vec<f64>>);

impl Basis {
    /// The number of vectors.
    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// Subtracts the vector's projection on the span.
    pub fn project_out(&self, vector: &mut [f64]) {
        // The second pass removes what rounding left of the first.
        for direction in self.0.iter().chain(&self.0) {
            add_scaled(vector, -dot(direction, vector), direction);
        }
    }

    /// Adds the direction in which the vector leaves the span, if it does.
    pub fn add(&mut self, vector: Vec<f64>) {
        let size = length(&vector);
        self.add_remainder(vector, size);
    }

    /// Like [`Basis::add`], for what is left of a vector whose length was `size`.
    pub fn add_remainder(&mut self, mut vector: Vec<f64>, size: f64) {
        self.project_out(&mut vector);
        let left = length(&vector);
        if left > ALIASED * size {
            scale(&mut vector, left.recip());
            self.0.push(vector);
        }
    }

    /// The vectors from number `first` on.
    pub fn since(&self, first: usize) -> &[Vec<f64>] {
        &self.0[first..]
    }

    /// The vectors from number `first` on, as the rows of a matrix with so many columns.
    ///
    /// # Errors
    /// If the vectors have another length.
    pub fn rows_since(&self, first: usize, columns: usize) -> Result<Matrix> {
        Matrix::from_vec(self.rank() - first, columns, self.since(first).concat())
    }
}
