//! Large positive definite matrices: forming `Z′Z`, the Cholesky factor `L` of `A = LL′`, and the inverse of `L`.
//!
//! The factorisation is blocked and right-looking. Each step factors a block on the diagonal, solves for the panel
//! below it, and subtracts the panel's square from the rest. Strips of the panel and tiles of the rest are separate
//! jobs, so the work is shared out evenly and can be cancelled. As in [`linalg`](super::linalg), nothing is generic.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, MatMut, MatRef, Par};
use sch_base::buffers::Footprint;
use sch_base::resources::parallel::{self, blocks};
use sch_base::resources::task::Task;
use sch_base::{Context, Matrix, Result};

/// The columns of a panel. They are the depth of the products, which are slow if that is small.
const PANEL: usize = 192;
/// The rows of a job are a multiple of this, which fills the registers of a product.
const LEAST_STRIP: usize = 48;
/// More rows than this make a product no faster.
const MOST_STRIP: usize = 384;
/// The strips that each thread gets, so that the threads finish at about the same time.
const STRIPS_PER_THREAD: usize = 4;
/// The columns of a tile.
const TILE_COLUMNS: usize = 768;

/// The factor `L`, in the lower half of a matrix.
#[derive(Debug)]
pub struct Factor(Matrix);

impl Factor {
    /// Factors a symmetric matrix, if it is strictly positive definite. Its lower half is read, and its largest
    /// entries should be near 1.
    pub fn new(mut matrix: Matrix, cx: &Context) -> Result<Option<Self>> {
        let task = Task::start(cx, "factoring", matrix.rows() as u64)?;
        let mut rest = view_mut(&mut matrix);
        while rest.nrows() > 0 {
            let width = PANEL.min(rest.nrows());
            let (mut block, _, mut panel, mut trailing) = rest.split_at_mut(width, width);
            if !factor_block(block.as_mut()) {
                return Ok(None);
            }
            solve_panel(block.as_ref(), panel.as_mut(), cx)?;
            subtract_square(trailing.as_mut(), panel.as_ref(), cx)?;
            task.advance(width as u64)?;
            rest = trailing;
        }
        Ok(Some(Self(matrix)))
    }

    /// Replaces each column `v` by `L⁻¹v`.
    pub fn solve(&self, columns: &mut Matrix, cx: &Context) -> Result<()> {
        parallel::for_each(cx, strips_of(view_mut(columns).transpose_mut(), LEAST_STRIP), |part| {
            solve_lower_triangular_in_place(view(&self.0), part.transpose_mut(), Par::Seq);
            Ok(())
        })
    }

    /// Replaces each column `v` by `L⁻ᵀv`.
    pub fn solve_transposed(&self, columns: &mut Matrix, cx: &Context) -> Result<()> {
        let upper = view(&self.0).transpose();
        parallel::for_each(cx, strips_of(view_mut(columns).transpose_mut(), LEAST_STRIP), |part| {
            solve_upper_triangular_in_place(upper, part.transpose_mut(), Par::Seq);
            Ok(())
        })
    }

    /// Writes `L⁻ᵀ` into the first columns of a matrix of zeros.
    pub fn invert_into(&self, inverse: &mut Matrix, cx: &Context) -> Result<()> {
        let n = self.0.rows();
        let task = Task::start(cx, "inverting", n as u64)?;
        // A strip is solved for as if it had no zeros below the diagonal, so it should be thin.
        let height = strip_height(n / 2, cx);
        let strips = strips_of(view_mut(inverse), height);
        parallel::for_each(cx, blocks(n, height).zip(strips), |(rows, strip)| {
            let size = n - rows.start;
            let mut part = strip.subcols_mut(rows.start, size);
            for i in 0..rows.len() {
                part[(i, i)] = 1.0;
            }
            let factor = view(&self.0).submatrix(rows.start, rows.start, size, size);
            solve_lower_triangular_in_place(factor, part.transpose_mut(), Par::Seq);
            task.advance(rows.len() as u64)
        })
    }
}

impl Footprint for Factor {
    fn footprint(&self) -> f64 {
        self.0.footprint()
    }
}

fn view(matrix: &Matrix) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(matrix.as_slice(), matrix.rows(), matrix.columns())
}

fn view_mut(matrix: &mut Matrix) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_row_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

fn strip_height(rows: usize, cx: &Context) -> usize {
    let even_share = rows / (STRIPS_PER_THREAD * cx.threads());
    even_share.next_multiple_of(LEAST_STRIP).clamp(LEAST_STRIP, MOST_STRIP)
}

fn strips_of(mut matrix: MatMut<'_, f64>, height: usize) -> Vec<MatMut<'_, f64>> {
    let mut strips = Vec::new();
    for rows in blocks(matrix.nrows(), height) {
        let (strip, below) = matrix.split_at_row_mut(rows.len());
        strips.push(strip);
        matrix = below;
    }
    strips
}

/// Tells whether the block is positive definite.
fn factor_block(mut block: MatMut<'_, f64>) -> bool {
    // faer's own factorisation is fast only on columns.
    let mut by_columns = block.to_owned();
    let request = cholesky_in_place_scratch::<f64>(block.nrows(), Par::Seq, Default::default());
    let factored = cholesky_in_place(
        by_columns.as_mut(),
        Default::default(),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(request)),
        Default::default(),
    );
    block.copy_from(&by_columns);
    factored.is_ok()
}

/// Replaces the panel by `panel·L⁻ᵀ`.
fn solve_panel(factor: MatRef<'_, f64>, panel: MatMut<'_, f64>, cx: &Context) -> Result<()> {
    let height = strip_height(panel.nrows(), cx);
    parallel::for_each(cx, strips_of(panel, height), |strip| {
        solve_lower_triangular_in_place(factor, strip.transpose_mut(), Par::Seq);
        Ok(())
    })
}

/// Subtracts `panel·panel′` from the lower half of `target`.
fn subtract_square(target: MatMut<'_, f64>, panel: MatRef<'_, f64>, cx: &Context) -> Result<()> {
    let n = target.nrows();
    let height = strip_height(n, cx);
    let mut tiles = Vec::new();
    for (rows, strip) in blocks(n, height).zip(strips_of(target, height)) {
        let (mut left, right) = strip.split_at_col_mut(rows.start);
        tiles.push((rows.start, rows.start, right.subcols_mut(0, rows.len())));
        for columns in blocks(rows.start, TILE_COLUMNS) {
            let (tile, further) = left.split_at_col_mut(columns.len());
            tiles.push((rows.start, columns.start, tile));
            left = further;
        }
    }
    // The small tiles come last.
    parallel::for_each(cx, tiles.into_iter().rev(), |(top, left, tile)| {
        let of_rows = panel.subrows(top, tile.nrows());
        if top == left {
            add_square(tile, -1.0, of_rows);
        } else {
            let of_columns = panel.subrows(left, tile.ncols());
            matmul(tile, Accum::Add, of_rows, of_columns.transpose(), -1.0, Par::Seq);
        }
        Ok(())
    })
}

/// Adds `factor·rows·rows′` to the lower half of `target`.
fn add_square(target: MatMut<'_, f64>, factor: f64, rows: MatRef<'_, f64>) {
    triangular::matmul(
        target,
        BlockStructure::TriangularLower,
        Accum::Add,
        rows,
        BlockStructure::Rectangular,
        rows.transpose(),
        BlockStructure::Rectangular,
        factor,
        Par::Seq,
    );
}
