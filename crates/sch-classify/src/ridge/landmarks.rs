//! Nyström's approximation, in which every object is projected on the space that some landmarks span.

use std::ops::Range;

use sch_base::buffers::Buffers;
use sch_base::resources::budget::{afford, room, sharing};
use sch_base::resources::parallel::blocks;
use sch_base::resources::task::{Task, silent};
use sch_base::tiles::evaluate::{fill, listed_rows};
use sch_base::{Context, Cross, Matrix, Pairwise, Result, Tile, Tiling};
use sch_core::internal::linalg::{Cholesky, EIGEN_COPIES, symmetric_eigen};
use sch_core::internal::triangle::Triangle;
use sch_core::internal::{ZERO_EIGENVALUE, centre};

use super::products::transpose_into;

/// The landmarks are compared with at least so many objects at a time.
pub(super) const FEWEST_COMPARED: usize = 1024;
/// More objects at a time are no faster.
const MOST_COMPARED: usize = 8192;
/// The share of the free memory that those distances may take.
const SHARE_FOR_BLOCK: f64 = 0.25;
/// An axis of the landmarks whose eigenvalue is below this share of the most negative one is mostly noise, which
/// dividing by its length would blow up.
const NOISE_SHARE: f64 = 0.1;

/// Writes each object's squared distances to the landmarks to the start of its row.
pub(super) fn measure(
    source: &dyn Pairwise,
    landmarks: &[usize],
    rows: &mut Matrix,
    cx: &Context,
) -> Result<()> {
    let (n, width) = rows.shape();
    let what = format_args!("comparing {} objects with {n}", landmarks.len());
    afford(cx, landmarks.len() as f64 * n as f64 * source.work_per_entry(), what, "")?;
    let height =
        ((SHARE_FOR_BLOCK * room(cx)) as usize / width).clamp(FEWEST_COMPARED, MOST_COMPARED);
    let task = Task::start(cx, "distances", n as u64)?;
    let of_a_block = &if n > height { silent(cx) } else { cx.clone() };
    for (columns, strip) in blocks(n, height).zip(rows.as_mut_slice().chunks_mut(height * width)) {
        let block = listed_rows(&ColumnRange { source, columns }, landmarks, of_a_block)?;
        transpose_into(&block, strip, width, &cx.beside(&block))?;
        task.advance(block.columns() as u64)?;
    }
    Ok(())
}

/// A source restricted to consecutive columns.
struct ColumnRange<'a> {
    source: &'a dyn Pairwise,
    columns: Range<usize>,
}

impl Cross for ColumnRange<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.source.objects(), self.columns.len())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let Range { start, end } = tile.columns();
        let columns = self.columns.start + start..self.columns.start + end;
        let mut values = vec![0.0; tile.rows().len() * columns.len()];
        // Checking the entries here names a faulty pair by its place in the whole source.
        fill(self.source, &mut Tile::new(tile.rows(), columns, &mut values)?, cx)?;
        for ((_, entries), row) in tile.rows_mut().zip(values.chunks(end - start)) {
            entries.copy_from_slice(row);
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry()
    }

    fn tiling(&self) -> Tiling {
        self.source.tiling()
    }
}

/// What turns an object's squared distances to the landmarks, less their mean, into its coordinates in their span, up
/// to a shift that all objects share.
pub(super) struct Projection {
    /// A row for each coordinate.
    pub matrix: Matrix,
    /// Whether it is 0 above the diagonal.
    pub is_triangular: bool,
}

impl Projection {
    /// `rows` start with the squared distances to the landmarks.
    pub fn new(rows: &Matrix, landmarks: &[usize], cx: &Context) -> Result<Self> {
        let m = landmarks.len();
        let mut products = Matrix::from_fn(m, m, |i, j| rows[(landmarks[i.min(j)], i.max(j))]);
        centre(&mut products, &vec![1.0 / m as f64; m], -0.5);
        let cx = &sharing(cx, EIGEN_COPIES * (m * m) as f64, 0.0);
        match Self::by_factor(&products, cx)? {
            Some(projection) => Ok(projection),
            None => Self::by_axes(products, cx),
        }
    }

    /// On the principal axes of the landmarks, without those that are noise.
    fn by_axes(products: Matrix, cx: &Context) -> Result<Self> {
        let m = products.rows();
        let eigen = symmetric_eigen(products, Some(cx))?;
        let floor = (ZERO_EIGENVALUE * eigen.norm()).max(-NOISE_SHARE * eigen.values[m - 1]);
        let rank = eigen.values.partition_point(|value| *value > floor);
        let entry = |k: usize, j: usize| -0.5 * eigen.vectors[(k, j)] / eigen.values[k].sqrt();
        Ok(Self { matrix: Matrix::from_fn(rank, m, entry), is_triangular: false })
    }

    /// If no axis would be dropped, `L⁻¹` gives the same coordinates in another basis. `LL′` are the products, with
    /// the constant vector lifted from the eigenvalue 0 to their trace.
    fn by_factor(products: &Matrix, cx: &Context) -> Result<Option<Self>> {
        let m = products.rows();
        let cx = &silent(cx);
        let trace: f64 = (0..m).map(|i| products[(i, i)]).sum();
        let lifted = Matrix::from_fn(m, m, |i, j| products[(i, j)] + trace / m as f64);
        let lifted = Triangle::of_matrix(&lifted, Some(cx))?;
        // The trace bounds the largest eigenvalue.
        let mut lowered = lifted.copy(cx)?;
        lowered.add_to_diagonal(-ZERO_EIGENVALUE * trace);
        if Cholesky::of_triangle(lowered, Some(cx))?.is_none() {
            return Ok(None);
        }
        let Some(factor) = Cholesky::of_triangle(lifted, Some(cx))? else { return Ok(None) };
        let mut inverse = Matrix::zeros(m, m)?;
        factor.invert_into(&mut inverse, cx)?;
        let matrix = Matrix::from_fn(m, m, |k, j| -0.5 * inverse[(j, k)]);
        Ok(Some(Self { matrix, is_triangular: true }))
    }
}
