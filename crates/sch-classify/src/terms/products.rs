//! The matrix of scalar products, and the quadratic forms that are sums of squares.

use sch_base::resources::parallel::blocks;
use sch_base::tiles::evaluate::symmetric;
use sch_base::vectors::{largest_magnitude, scale, unit_scale};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data};
use sch_core::internal::centre;
use sch_core::internal::linalg::{View, product};

/// The rows of a product with the lower half.
const STRIP: usize = 96;

/// `√(w_i w_j)·B_ij` for weights of mean 1, in a unit that keeps it near 1. Only its lower half `L` is
/// kept, with half the diagonal, so that `B = L + L′` and a quadratic form takes half the work.
pub(super) struct Products {
    lower: Matrix,
    /// The trace.
    pub total: f64,
    /// What a sum of squares is multiplied by to be in the unit of the distances.
    pub unit: f64,
}

impl Products {
    pub fn new(source: &dyn Pairwise, roots: &[f64], cx: &Context) -> Result<Self> {
        let (mut lower, n) = (symmetric(source, cx)?, roots.len());
        let factor = unit_scale(largest_magnitude(lower.as_slice()));
        scale(lower.as_mut_slice(), factor);
        centre(&mut lower, &Vec::from_iter(roots.iter().map(|root| root * root / n as f64)), -0.5);
        let mut total = 0.0;
        for (i, own) in roots.iter().enumerate() {
            let row = lower.row_mut(i);
            row.iter_mut().zip(&roots[..=i]).for_each(|(entry, other)| *entry *= own * other);
            row[i + 1..].fill(0.0);
            total += row[i];
            row[i] *= 0.5;
        }
        if total <= 0.0 {
            return Err(invalid_data!("nothing can be tested, because all the objects coincide"));
        }
        Ok(Self { lower, total, unit: factor.recip() })
    }

    /// `Bv` for each row `v`.
    pub fn times(&self, vectors: &Matrix, cx: &Context) -> Result<Matrix> {
        let mut images = product(View::of(vectors), View::of(&self.lower), Some(cx))?;
        let upper = product(View::of(vectors), View::of(&self.lower).t(), Some(cx))?;
        images
            .as_mut_slice()
            .iter_mut()
            .zip(upper.as_slice())
            .for_each(|(own, other)| *own += other);
        Ok(images)
    }

    /// The sum of squares that the mean of some objects, in increasing order, explains.
    pub fn of_mean(&self, objects: &[usize], roots: &[f64]) -> f64 {
        let row = |(k, &i): (usize, &usize)| {
            roots[i] * objects[..=k].iter().map(|&j| roots[j] * self.lower[(i, j)]).sum::<f64>()
        };
        let weight: f64 = objects.iter().map(|&i| roots[i].powi(2)).sum();
        2.0 * objects.iter().enumerate().map(row).sum::<f64>() / weight.max(f64::MIN_POSITIVE)
    }

    /// `Lv` for each row `v`, on the calling thread. Then `u′Bv = u′Lv + v′Lu`.
    pub fn half_times(&self, vectors: &Matrix) -> Result<Matrix> {
        let mut images = Matrix::zeros(vectors.rows(), vectors.columns())?;
        for rows in blocks(vectors.columns(), STRIP) {
            let strip = View::of(&self.lower).rows(rows.clone()).columns(0..rows.end);
            let part = product(View::of(vectors).columns(0..rows.end), strip.t(), None)?;
            for (k, values) in part.iter_rows().enumerate() {
                images.row_mut(k)[rows.clone()].copy_from_slice(values);
            }
        }
        Ok(images)
    }
}

/// `left·right′`: the scalar product of each row of one with each row of the other.
pub(super) fn gram(left: View<'_>, right: View<'_>) -> Result<Matrix> {
    product(left, right.t(), None)
}
