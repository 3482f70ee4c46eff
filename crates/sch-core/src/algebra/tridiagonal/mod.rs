//! Householder's reduction of a symmetric matrix to a tridiagonal one, `A = QTQ′`, in the blocked form of
//! Dongarra, Sorensen and Hammarling (1989).
//!
//! From the last row up, a reflector `H = I − vv′` with `v′v = 2` clears row `k` left of its subdiagonal.
//! It turns the rows above into `HAH = A − vw′ − wv′`, where `w = y − ½(v′y)v` and `y = Av`.
//!
//! The pairs `(v, w)` wait in a *panel*, and are subtracted from `A` together by one matrix product. Until
//! then each step only reads `A`. The reduction of `faer` also writes it at each step, in twice the time.

mod back;
mod step;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use sch_base::resources::parallel::{self, blocks};
use sch_base::simd::Isa;
use sch_base::vectors::{add_scaled, dot, scale};
use sch_base::{Context, Matrix, Result};
use step::{Panel, Product, Update};

/// The reflectors of a panel. With more, the steps spend too long on the panel itself.
const PANEL: usize = 32;
/// The rows from which a thread subtracts a panel at a time.
const STRIP: usize = 96;
/// A thread's part of a product has at least so many entries, which take longer than waking it.
const LEAST_PART: usize = 50_000;
/// In a matrix at scale 1, a shorter row is 0. The squares of its entries could underflow.
const NEGLIGIBLE: f64 = 1e-100;

/// `T`, and the reflectors whose product is `Q`.
pub(super) struct Tridiagonal {
    pub diagonal: Vec<f64>,
    pub subdiagonal: Vec<f64>,
    /// Row `k` is the `v` that cleared it, and is 0 from column `k` on.
    reflectors: Matrix,
}

impl Tridiagonal {
    /// Reduces a matrix whose largest entry is about 1. Only the lower half is read.
    pub fn of(mut matrix: Matrix, isa: Isa, cx: &Context) -> Result<Self> {
        let n = matrix.rows();
        let mut diagonal = vec![0.0; n];
        let mut subdiagonal = vec![0.0; n];
        let mut pairs = Matrix::zeros(2 * PANEL, n)?;
        let mut sums = Matrix::zeros(parts(n, cx), n)?;
        for rows in blocks(n, PANEL).rev() {
            for (count, k) in rows.clone().rev().enumerate() {
                let panel = Panel { pairs: &pairs, count };
                let (above, below) = matrix.as_mut_slice().split_at_mut(k * n);
                let row = &mut below[..n];
                isa.run(Update { panel, row: &mut row[..=k] });
                diagonal[k] = row[k];
                row[k..].fill(0.0);
                if k == 0 {
                    break;
                }
                let v = &mut row[..k];
                subdiagonal[k - 1] = make_reflector(v);
                let w = product(above, panel, v, &mut sums, isa, cx)?;
                add_scaled(w, -0.5 * dot(v, w), v);
                pairs.row_mut(2 * count)[..k].copy_from_slice(v);
                pairs.row_mut(2 * count + 1)[..k].copy_from_slice(w);
            }
            let panel = Panel { pairs: &pairs, count: rows.len() };
            subtract_panel(&mut matrix, rows.start, panel, cx)?;
        }
        subdiagonal.pop();
        Ok(Self { diagonal, subdiagonal, reflectors: matrix })
    }

    /// Turns each row from an eigenvector of `T` into one of `A`.
    pub fn transform_back(&self, vectors: &mut Matrix, cx: &Context) -> Result<()> {
        back::reflect(&self.reflectors, vectors, cx)
    }
}

/// The threads that share a product with so many rows.
fn parts(rows: usize, cx: &Context) -> usize {
    (rows * rows / (2 * LEAST_PART)).clamp(1, cx.threads())
}

/// Replaces `x` by the `v` that reflects it on its last axis, and returns its coordinate there.
fn make_reflector(x: &mut [f64]) -> f64 {
    let length = dot(x, x).sqrt();
    if length < NEGLIGIBLE {
        x.fill(0.0);
        return 0.0;
    }
    // The image lies on the other side of 0, so that nothing cancels.
    let last = x.len() - 1;
    let image = -length.copysign(x[last]);
    x[last] -= image;
    scale(x, (length * x[last].abs()).sqrt().recip());
    image
}

/// `y = Av`, where `A` is the first rows of the matrix less the panel. `sums` has a row for each thread.
fn product<'a>(
    rows: &[f64],
    panel: Panel<'_>,
    v: &[f64],
    sums: &'a mut Matrix,
    isa: Isa,
    cx: &Context,
) -> Result<&'a mut [f64]> {
    let stride = sums.columns();
    let parts = parts(v.len(), cx);
    let jobs = sums.as_mut_slice().chunks_mut(stride).take(parts).enumerate();
    parallel::for_each(cx, jobs, |(part, y)| {
        isa.run(Product { rows, stride, panel, part, parts, v, y: &mut y[..v.len()] });
        Ok(())
    })?;
    let (total, others) = sums.as_mut_slice().split_at_mut(stride);
    let total = &mut total[..v.len()];
    for other in others.chunks(stride).take(parts - 1) {
        add_scaled(total, 1.0, other);
    }
    Ok(total)
}

/// Subtracts `Σ vw′ + wv′` from the lower half of the first `size` rows.
fn subtract_panel(matrix: &mut Matrix, size: usize, panel: Panel<'_>, cx: &Context) -> Result<()> {
    let n = matrix.rows();
    let depth = 2 * panel.count;
    let pairs = MatRef::from_row_major_slice(panel.pairs.as_slice(), 2 * PANEL, n);
    let strips = matrix.as_mut_slice()[..size * n].chunks_mut(STRIP * n).zip(blocks(size, STRIP));
    // The longest strips go first, so that the threads finish together.
    parallel::for_each(cx, strips.rev(), |(values, rows)| {
        // Each v meets its w, and each w its v.
        let partners = Matrix::from_fn(rows.len(), depth, |i, j| pairs[(j ^ 1, rows.start + i)]);
        matmul(
            MatMut::from_row_major_slice_mut(values, rows.len(), n).subcols_mut(0, rows.end),
            Accum::Add,
            MatRef::from_row_major_slice(partners.as_slice(), rows.len(), depth),
            pairs.submatrix(0, 0, depth, rows.end),
            -1.0,
            Par::Seq,
        );
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use sch_base::random::Random;

    use super::*;

    #[test]
    fn the_reflectors_turn_the_matrix_into_the_tridiagonal_one() {
        let mut random = Random::new(0);
        let cx = Context::new().with_threads(3);
        for (n, isa) in [1, 2, 9, 33, 150]
            .into_iter()
            .flat_map(|n| Isa::all().into_iter().map(move |isa| (n, isa)))
        {
            let noise = Matrix::from_fn(n, n, |_, _| random.uniform() - 0.5);
            let matrix = Matrix::from_fn(n, n, |i, j| noise[(i.max(j), i.min(j))]);
            let reduced = Tridiagonal::of(noise, isa, &cx).unwrap();
            let mut basis = Matrix::from_fn(n, n, |i, j| f64::from(i == j));
            reduced.transform_back(&mut basis, &cx).unwrap();
            for i in 0..n {
                let image = Vec::from_iter(matrix.iter_rows().map(|row| dot(row, basis.row(i))));
                for j in 0..=i {
                    let want = match i - j {
                        0 => reduced.diagonal[j],
                        1 => reduced.subdiagonal[j],
                        _ => 0.0,
                    };
                    assert!((dot(&image, basis.row(j)) - want).abs() < 1e-13, "{n}: {i}, {j}");
                }
            }
        }
    }
}
