//! The eigenpairs of a symmetric tridiagonal matrix, by divide and conquer (Cuppen 1981).
//!
//! Cutting one subdiagonal entry leaves two halves and a matrix of rank one. In the eigenvectors of the halves, the
//! whole is `D + ρzz′`, whose eigenpairs [`merge`] finds. That takes only the first and last entries of those vectors,
//! so all the eigenvalues come in time `n²`.
//!
//! The merges are kept, and the vectors are multiplied out afterwards: as many as are wanted, and on all threads.
//! The same method in `faer` always makes all of them, and merges on one thread.

mod merge;
mod secular;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use merge::{Merge, Spectrum};
use sch_base::resources::parallel;
use sch_base::simd::Isa;
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Matrix, Result};

/// Below this size, two halves are done before a second thread would have started.
const LEAST_SHARED: usize = 128;
/// The rows of a product that a thread takes at a time.
const STRIP: usize = 144;
/// For at least this many combinations for each of a part's eigenvectors, it pays to multiply those out.
const SHARE_TO_MULTIPLY_OUT: f64 = 0.75;

/// Some consecutive rows of the matrix, with their eigenvectors as a product of merges.
pub(super) struct Part {
    spectrum: Spectrum,
    /// Nothing for a single row.
    halves: Option<Box<(Merge, [Part; 2])>>,
}

/// The matrix that is being divided.
struct Division<'a> {
    diagonal: &'a [f64],
    subdiagonal: &'a [f64],
    /// A change of the matrix by this much is rounding.
    tolerance: f64,
    isa: Isa,
    cx: &'a Context,
}

impl Division<'_> {
    fn part(&self, start: usize, size: usize) -> Result<Part> {
        if size == 1 {
            // Each cut has taken its magnitude from the diagonal on either side.
            let cuts =
                &self.subdiagonal[start.saturating_sub(1)..self.subdiagonal.len().min(start + 1)];
            let value = self.diagonal[start] - cuts.iter().map(|cut| cut.abs()).sum::<f64>();
            return Ok(Part { spectrum: Spectrum::of_number(value), halves: None });
        }
        let middle = start + size / 2;
        let ranges = [(start, size / 2), (middle, size - size / 2)];
        let halves = on_both(ranges, size, self.cx, |(start, size)| self.part(start, size))?;
        let spectra = [&halves[0].spectrum, &halves[1].spectrum];
        let cut = self.subdiagonal[middle - 1];
        let (merge, spectrum) = Merge::new(spectra, cut, self.tolerance, self.isa, self.cx)?;
        Ok(Part { spectrum, halves: Some(Box::new((merge, halves))) })
    }
}

impl Part {
    /// The whole of a matrix that is not empty, and is at about the scale 1.
    pub fn whole(diagonal: &[f64], subdiagonal: &[f64], isa: Isa, cx: &Context) -> Result<Self> {
        let tolerance =
            f64::EPSILON * largest_magnitude(diagonal).max(largest_magnitude(subdiagonal));
        Division { diagonal, subdiagonal, tolerance, isa, cx }.part(0, diagonal.len())
    }

    /// The eigenvalues in increasing order.
    pub fn values(&self) -> &[f64] {
        &self.spectrum.values
    }

    fn size(&self) -> usize {
        self.values().len()
    }

    /// The first eigenvectors, one in each row.
    pub fn vectors(&self, count: usize, cx: &Context) -> Result<Matrix> {
        let Some(halves) = &self.halves else {
            return Matrix::from_vec(count, 1, vec![1.0; count]);
        };
        let mut vectors = halves.0.coefficients(count, cx)?;
        let rows = MatMut::from_row_major_slice_mut(vectors.as_mut_slice(), count, self.size());
        combine_halves(&halves.1, rows, cx)?;
        Ok(vectors)
    }

    /// Replaces each row by that combination of the eigenvectors.
    fn combine(&self, mut rows: MatMut<'_, f64>, cx: &Context) -> Result<()> {
        let Some(halves) = &self.halves else { return Ok(()) };
        let size = self.size();
        if rows.nrows() as f64 >= SHARE_TO_MULTIPLY_OUT * size as f64 {
            return multiply(rows, &self.vectors(size, cx)?, cx);
        }
        multiply(rows.as_mut(), &halves.0.coefficients(size, cx)?, cx)?;
        combine_halves(&halves.1, rows, cx)
    }
}

/// Replaces each row by that combination of the eigenvectors of two halves.
fn combine_halves([first, second]: &[Part; 2], rows: MatMut<'_, f64>, cx: &Context) -> Result<()> {
    let size = rows.ncols();
    if rows.nrows() == 0 {
        return Ok(());
    }
    let (left, right) = rows.split_at_col_mut(first.size());
    on_both([(first, left), (second, right)], size, cx, |(half, rows)| half.combine(rows, cx))
        .map(drop)
}

/// Does the work on the two halves of a part of this size.
fn on_both<J: Send, T: Send>(
    jobs: [J; 2],
    size: usize,
    cx: &Context,
    work: impl Fn(J) -> Result<T> + Sync,
) -> Result<[T; 2]> {
    if size < LEAST_SHARED {
        let [first, second] = jobs;
        return Ok([work(first)?, work(second)?]);
    }
    let mut results = parallel::map(cx, jobs, work)?;
    Ok([results.remove(0), results.remove(0)])
}

/// Replaces `rows` by `rows·square`.
fn multiply(mut rows: MatMut<'_, f64>, square: &Matrix, cx: &Context) -> Result<()> {
    let size = square.rows();
    let square = MatRef::from_row_major_slice(square.as_slice(), size, size);
    let multiply_strip = |strip: MatMut<'_, f64>| {
        let mut before = vec![0.0; strip.nrows() * size];
        let mut before = MatMut::from_row_major_slice_mut(&mut before, strip.nrows(), size);
        before.copy_from(strip.as_ref());
        matmul(strip, Accum::Replace, before.as_ref(), square, 1.0, Par::Seq);
        Ok(())
    };
    if size < LEAST_SHARED {
        return multiply_strip(rows);
    }
    let mut strips = Vec::new();
    while rows.nrows() > STRIP {
        let (strip, rest) = rows.split_at_row_mut(STRIP);
        strips.push(strip);
        rows = rest;
    }
    strips.push(rows);
    parallel::for_each(cx, strips, multiply_strip)
}
