//! An orthonormal basis that grows by blocks.

use sch_base::random::Random;
use sch_base::resources::parallel::{self, blocks};
use sch_base::vectors::{add_scaled, dot, largest_magnitude, scale};
use sch_base::{Context, Matrix, Result, not_converged};

use crate::algebra::linalg::{View, add_product, product, symmetric_eigen};

/// A narrower slab is not worth a thread.
const NARROWEST_SLAB: usize = 1024;
/// The rounds of orthogonalising after which a block is given up. Two or three are usual.
const MOST_ROUNDS: usize = 12;
/// Rounding errors grow as a direction shrinks. One that shrinks by more than this takes another round.
const MOST_SHRINKAGE: f64 = 8.0;
/// What rounding can leave of a vector of length 1 that lies in the span.
pub(super) const UNIT_NOISE: f64 = 1e-14;

/// Orthonormal vectors in rows, cut into slabs of columns so that each thread has its own.
pub(super) struct Basis<'a> {
    slabs: Vec<Matrix>,
    slab_width: usize,
    dimension: usize,
    len: usize,
    random: Random,
    cx: &'a Context,
}

impl<'a> Basis<'a> {
    pub fn new(dimension: usize, capacity: usize, random: Random, cx: &'a Context) -> Result<Self> {
        let slab_width = dimension.div_ceil(cx.threads()).max(NARROWEST_SLAB);
        let slabs = blocks(dimension, slab_width).map(|slab| Matrix::zeros(capacity, slab.len()));
        let slabs = slabs.collect::<Result<_>>()?;
        Ok(Self { slabs, slab_width, dimension, len: 0, random, cx })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, block: &Matrix) {
        for vector in block.iter_rows() {
            for (slab, part) in self.slabs.iter_mut().zip(vector.chunks(self.slab_width)) {
                slab.row_mut(self.len).copy_from_slice(part);
            }
            self.len += 1;
        }
    }

    /// `coefficients` times the basis vectors from `first` on, a part for each slab.
    fn slab_combinations(&self, coefficients: &Matrix, first: usize) -> Result<Vec<Matrix>> {
        parallel::map(self.cx, &self.slabs, |slab| {
            product(View::of(coefficients), View::of(slab).rows(first..self.len), None)
        })
    }

    /// Adds `factor·coefficients` times the basis vectors from `first` on to `block`.
    fn add_combinations(
        &self,
        block: &mut Matrix,
        factor: f64,
        coefficients: &Matrix,
        first: usize,
    ) -> Result<()> {
        let parts = self.slab_combinations(coefficients, first)?;
        for v in 0..block.rows() {
            for (target, part) in block.row_mut(v).chunks_mut(self.slab_width).zip(&parts) {
                add_scaled(target, factor, part.row(v));
            }
        }
        Ok(())
    }

    /// One combination of the basis for each row of `coefficients`.
    pub fn combine(&self, coefficients: &Matrix) -> Result<Matrix> {
        let mut block = Matrix::zeros(coefficients.rows(), self.dimension)?;
        self.add_combinations(&mut block, 1.0, coefficients, 0)?;
        Ok(block)
    }

    /// Replaces the basis by these orthonormal combinations of it.
    pub fn shrink_to(&mut self, coefficients: &Matrix) -> Result<()> {
        let parts = self.slab_combinations(coefficients, 0)?;
        for (slab, part) in self.slabs.iter_mut().zip(parts) {
            slab.as_mut_slice()[..part.as_slice().len()].copy_from_slice(part.as_slice());
        }
        self.len = coefficients.rows();
        Ok(())
    }

    /// Removes from `block` its components along the vectors from `first` on, and returns them.
    pub fn project_out(&self, block: &mut Matrix, first: usize) -> Result<Matrix> {
        let jobs = self.slabs.iter().zip(blocks(self.dimension, self.slab_width));
        let parts = parallel::map(self.cx, jobs, |(slab, columns)| {
            product(
                View::of(block).columns(columns),
                View::of(slab).rows(first..self.len).t(),
                None,
            )
        })?;
        let mut components = Matrix::zeros(block.rows(), self.len - first)?;
        for part in &parts {
            add_scaled(components.as_mut_slice(), 1.0, part.as_slice());
        }
        self.add_combinations(block, -1.0, &components, first)?;
        Ok(components)
    }

    /// Orthonormal rows, orthogonal to the basis, that span `block` as far as there is room.
    /// Directions shorter than `noise` give way to random ones, so the search never stalls.
    pub fn orthonormalise(&mut self, block: &Matrix, mut noise: f64) -> Result<Matrix> {
        let count = block.rows().min(self.dimension - self.len);
        let mut block = block.clone();
        for _ in 0..MOST_ROUNDS {
            let gram = product(View::of(&block), View::of(&block).t(), None)?;
            let longest = largest_magnitude(gram.as_slice()).sqrt();
            self.project_out(&mut block, 0)?;
            let gram = product(View::of(&block), View::of(&block).t(), None)?;
            let axes = symmetric_eigen(gram, None)?.vectors;
            let mut rotated = Matrix::zeros(count, self.dimension)?;
            let leading = View::of(&axes).rows(0..count);
            add_product(&mut rotated, 1.0, leading, View::of(&block), Some(self.cx))?;

            let mut settled = true;
            for row in rotated.as_mut_slice().chunks_mut(self.dimension) {
                let length = dot(row, row).sqrt();
                settled &= length > noise.max(longest / MOST_SHRINKAGE);
                if length <= noise {
                    row.fill_with(|| self.random.uniform() - 0.5);
                }
                scale(row, dot(row, row).sqrt().recip());
            }
            if settled {
                return Ok(rotated);
            }
            block = rotated;
            noise = UNIT_NOISE;
        }
        Err(not_converged!("the iterative solver lost orthogonality; use the dense solver"))
    }
}
