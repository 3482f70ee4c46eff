//! An orthonormal basis of the columns of a design, which grows by Gram-Schmidt.
//!
//! Each vector is orthogonalised twice, since the second pass removes what rounding left of the first. A large
//! basis grows by blocks, so that most of the work is matrix products.

use sch_base::vectors::{add_scaled, dot, length, scale};
use sch_base::{Context, Matrix, Result};

use super::linalg::{View, add_product, product};

/// A vector adds nothing if less than this share of its length lies outside the span, as in R.
const ALIASED: f64 = 1e-7;
/// The vectors of a block. A basis with fewer grows by one at a time.
const BLOCK: usize = 32;

/// Orthonormal vectors, in the order in which they were added.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    /// One vector after another.
    values: Vec<f64>,
    rank: usize,
}

impl Basis {
    /// The number of vectors.
    pub fn rank(&self) -> usize {
        self.rank
    }

    fn dimension(&self) -> usize {
        self.values.len() / self.rank.max(1)
    }

    /// Subtracts the vector's projection on the span.
    pub fn project_out(&self, vector: &mut [f64]) {
        for direction in self.since(0).chain(self.since(0)) {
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
            self.values.extend(vector);
            self.rank += 1;
        }
    }

    /// Like [`Basis::add`], for each of the vectors in turn.
    ///
    /// # Errors
    /// If the work is cancelled.
    pub fn add_all(&mut self, vectors: impl Iterator<Item = Vec<f64>>, cx: &Context) -> Result<()> {
        let with_size = |vector: Vec<f64>| {
            let size = length(&vector);
            (vector, size)
        };
        self.add_remainders(&mut vectors.map(with_size), cx)
    }

    /// Like [`Basis::add_remainder`], for each of the vectors in turn.
    ///
    /// # Errors
    /// If the work is cancelled.
    pub fn add_remainders(
        &mut self,
        remainders: &mut dyn Iterator<Item = (Vec<f64>, f64)>,
        cx: &Context,
    ) -> Result<()> {
        while let Some((vector, size)) = remainders.next() {
            if self.rank < BLOCK {
                self.add_remainder(vector, size);
            } else {
                let block = [(vector, size)].into_iter().chain((&mut *remainders).take(BLOCK - 1));
                let (vectors, sizes): (Vec<_>, Vec<_>) = block.unzip();
                let rough = self.beyond_span(Matrix::from_rows(&vectors)?, &sizes, cx)?;
                let rough = rough.rows_since(0, self.dimension())?;
                let exact = self.beyond_span(rough, &[1.0; BLOCK], cx)?;
                self.values.extend(exact.values);
                self.rank += exact.rank;
            }
            cx.checkpoint()?;
        }
        Ok(())
    }

    /// A basis of what one projection leaves of some rows, whose lengths were these.
    fn beyond_span(&self, mut rows: Matrix, sizes: &[f64], cx: &Context) -> Result<Self> {
        let span = View::new(&self.values, self.rank, self.dimension());
        let components = product(View::of(&rows), span.t(), Some(cx))?;
        add_product(&mut rows, -1.0, View::of(&components), span, Some(cx))?;
        let mut beyond = Self::default();
        for (row, &size) in rows.iter_rows().zip(sizes) {
            beyond.add_remainder(row.to_vec(), size);
        }
        Ok(beyond)
    }

    /// The vectors from number `first` on.
    pub fn since(&self, first: usize) -> impl Iterator<Item = &[f64]> {
        self.values.chunks(self.dimension().max(1)).skip(first)
    }

    /// The vectors from number `first` on, as the rows of a matrix with so many columns.
    ///
    /// # Errors
    /// If the vectors have another length.
    pub fn rows_since(&self, first: usize, columns: usize) -> Result<Matrix> {
        Matrix::from_vec(
            self.rank - first,
            columns,
            self.values[first * self.dimension()..].to_vec(),
        )
    }
}
