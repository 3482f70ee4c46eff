//! The weighted scalar products `√w·B·√w`, where `B` is `−½D` centred with the weights `w`.

use sch_base::resources::budget::sharing;
use sch_base::resources::buffers::{Buffers, Counted};
use sch_base::resources::parallel::{self, blocks};
use sch_base::tiles::evaluate::symmetric;
use sch_base::vectors::{dot, largest_magnitude, unit_scale};
use sch_base::{Context, Matrix, Pairwise, Result};
use sch_core::internal::Factor;

use super::problem::Problem;
use super::projector::LEAST_EIGENVALUE;

/// The entries of a job. Fewer are over before another thread would have started.
const ENTRIES_OF_A_JOB: usize = 1 << 16;

pub(super) struct Products {
    matrix: Counted<Matrix>,
    /// Frobenius' norm, or 1 if all are 0.
    pub norm: f64,
    /// The weighted mean of the squared distances to each object.
    pub mean_distances: Vec<f64>,
}

impl Products {
    pub fn new(source: &dyn Pairwise, problem: &Problem<'_>, cx: &Context) -> Result<Self> {
        let Problem { roots, shares, .. } = problem;
        let mut matrix = cx.count(symmetric(source, cx)?);
        let mean_distances = map_rows(&mut matrix, cx, &|_, row| dot(row, shares))?;
        let dispersion = 0.5 * dot(&mean_distances, shares);
        let offsets = Vec::from_iter(mean_distances.iter().map(|mean| mean - dispersion));

        // In this unit the squares neither overflow nor underflow.
        let diagonal = Vec::from_iter(offsets.iter().zip(roots).map(|(x, root)| x * root * root));
        let unit = unit_scale(largest_magnitude(&diagonal));
        let squares = map_rows(&mut matrix, cx, &|i, row| {
            for ((entry, offset), root) in row.iter_mut().zip(&offsets).zip(roots) {
                *entry = -0.5 * (*entry - (offsets[i] + offset)) * (roots[i] * root);
            }
            let scaled = Vec::from_iter(row.iter().map(|entry| unit * entry));
            dot(&scaled, &scaled)
        })?;
        let norm = squares.iter().sum::<f64>().sqrt() / unit;
        Ok(Self { matrix, norm: if norm > 0.0 { norm } else { 1.0 }, mean_distances })
    }

    /// The eigenvalue that `√w` is raised to, from 0. It then comes first, and cannot mix with small eigenvalues.
    pub fn lift(&self) -> f64 {
        2.0 * self.norm
    }

    /// The matrix with `√w` lifted and `shift` added to its diagonal, all times `factor`. Also returns the mean
    /// distances.
    pub fn into_lifted(
        mut self,
        shift: f64,
        factor: f64,
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<(Counted<Matrix>, Vec<f64>)> {
        let roots = &problem.roots;
        let lift = self.lift() / dot(roots, roots);
        map_rows(&mut self.matrix, cx, &|i, row| {
            for (entry, root) in row.iter_mut().zip(roots) {
                *entry = factor * (*entry + lift * roots[i] * root);
            }
            row[i] += factor * shift;
            0.0
        })?;
        Ok((self.matrix, self.mean_distances))
    }

    /// Whether no eigenvalue is negative by more than rounding.
    pub fn are_definite(&self, problem: &Problem<'_>, cx: &Context) -> Result<bool> {
        let mut matrix = cx.matrix(self.matrix.shape(), "a copy of the scalar products", "")?;
        map_rows(&mut matrix, cx, &|i, row| {
            row.copy_from_slice(self.matrix.row(i));
            0.0
        })?;
        let copy = Self { matrix, norm: self.norm, mean_distances: Vec::new() };
        let shift = LEAST_EIGENVALUE * self.norm;
        let (mut lifted, _) = copy.into_lifted(shift, unit_scale(self.norm), problem, cx)?;
        Ok(Factor::new(std::mem::take(&mut *lifted), &sharing(cx, 0.0, 0.0))?.is_some())
    }
}

/// A number from each row, which `work` may change. It gets the row's position too.
pub(super) fn map_rows(
    matrix: &mut Matrix,
    cx: &Context,
    work: &(dyn Fn(usize, &mut [f64]) -> f64 + Sync),
) -> Result<Vec<f64>> {
    let (n, width) = matrix.shape();
    let height = ENTRIES_OF_A_JOB.div_ceil(width);
    let mut numbers = vec![0.0; n];
    let strips = matrix.as_mut_slice().chunks_mut(height * width);
    let jobs = blocks(n, height).zip(strips).zip(numbers.chunks_mut(height));
    parallel::for_each(&sharing(cx, 0.0, width as f64), jobs, |((rows, strip), numbers)| {
        for ((i, row), number) in rows.zip(strip.chunks_mut(width)).zip(numbers) {
            *number = work(i, row);
        }
        Ok(())
    })?;
    Ok(numbers)
}

/// Writes the columns of `source` to the starts of the rows in `target`, which have this `width`.
pub(super) fn transpose_into(
    source: &Matrix,
    target: &mut [f64],
    width: usize,
    cx: &Context,
) -> Result<()> {
    /// So many rows of the target take a few cache lines from each row of the source.
    const BAND: usize = 32;
    let height = ENTRIES_OF_A_JOB.div_ceil(width).next_multiple_of(BAND);
    let jobs = blocks(source.columns(), height).zip(target.chunks_mut(height * width));
    parallel::for_each(&sharing(cx, 0.0, 0.0), jobs, |(columns, strip)| {
        for (band, rows) in blocks(columns.len(), BAND).zip(strip.chunks_mut(BAND * width)) {
            for (k, entries) in source.iter_rows().enumerate() {
                let part = &entries[columns.start..][band.clone()];
                for (row, entry) in rows.chunks_mut(width).zip(part) {
                    row[k] = *entry;
                }
            }
        }
        Ok(())
    })
}
