//! The matrix of scalar products, and the quadratic forms that are sums of squares.

use std::borrow::Cow;

use sch_base::tiles::evaluate::symmetric;
use sch_base::vectors::{add_scaled, dot, largest_magnitude, scale, unit_scale};
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data};
use sch_core::internal::centre;
use sch_core::internal::linalg::{View, add_product, product};

use crate::design::GroupMeans;

/// `√(w_i w_j)·B_ij` for weights of mean 1, in a unit that keeps it near 1.
#[derive(Clone)]
pub(crate) struct Products {
    pub matrix: Matrix,
    /// What a sum of squares is multiplied by to be in the unit of the distances.
    pub unit: f64,
}

impl Products {
    /// `roots` are those of the weights.
    pub fn new(source: &dyn Pairwise, roots: &[f64], cx: &Context) -> Result<Self> {
        let products = Self::of_squared(symmetric(source, cx)?, roots);
        if products.total() <= 0.0 {
            return Err(invalid_data!("nothing can be tested, because all the objects coincide"));
        }
        Ok(products)
    }

    /// From the squared distances.
    pub fn of_squared(mut matrix: Matrix, roots: &[f64]) -> Self {
        let factor = unit_scale(largest_magnitude(matrix.as_slice()));
        scale(matrix.as_mut_slice(), factor);
        let shares = Vec::from_iter(roots.iter().map(|root| root * root / roots.len() as f64));
        centre(&mut matrix, &shares, -0.5);
        for (i, row_root) in roots.iter().enumerate() {
            for (entry, column_root) in matrix.row_mut(i).iter_mut().zip(roots) {
                *entry *= row_root * column_root;
            }
        }
        Self { matrix, unit: factor.recip() }
    }

    /// The total sum of squares.
    pub fn total(&self) -> f64 {
        trace(&self.matrix)
    }

    /// `Bv` for each row `v`.
    pub fn times(&self, vectors: &Matrix, cx: Option<&Context>) -> Result<Matrix> {
        product(View::of(vectors), View::of(&self.matrix), cx)
    }

    /// The sum of squares along some orthonormal rows.
    pub fn along(&self, directions: &Matrix, cx: &Context) -> Result<f64> {
        Ok(dot(directions.as_slice(), self.times(directions, Some(cx))?.as_slice()))
    }

    /// The sum of squares that the means of some groups explain.
    pub fn between(&self, within: &GroupMeans<'_>) -> f64 {
        let roots = within.roots;
        let of_group = |group: &Vec<usize>| {
            let row_sum =
                |i: usize| group.iter().map(|&j| roots[j] * self.matrix[(i, j)]).sum::<f64>();
            group.iter().map(|&i| roots[i] * row_sum(i)).sum::<f64>() / within.weight(group)
        };
        within.groups.iter().map(of_group).sum()
    }

    /// The diagonal of what some orthonormal rows `Q` leave, given their `images` `QB`.
    pub fn diagonal_without(
        &self,
        fitted: &Matrix,
        images: &Matrix,
        cx: &Context,
    ) -> Result<Vec<f64>> {
        // It is Bᵢᵢ + qᵢ·(QBQ′Q − 2QB)ᵢ, where qᵢ is a column of Q.
        let squares = product(View::of(images), View::of(fitted).t(), Some(cx))?;
        let projected = product(View::of(&squares), View::of(fitted), Some(cx))?;
        let mut diagonal = Vec::from_iter((0..self.matrix.rows()).map(|i| self.matrix[(i, i)]));
        for a in 0..fitted.rows() {
            for (i, entry) in diagonal.iter_mut().enumerate() {
                *entry += fitted[(a, i)] * (projected[(a, i)] - 2.0 * images[(a, i)]);
            }
        }
        Ok(diagonal)
    }

    /// The products of what is left when the means of some groups are fitted, and then some orthonormal rows
    /// that have no such means.
    pub fn residual(
        &self,
        within: &GroupMeans<'_>,
        fitted: Option<&Matrix>,
        cx: &Context,
    ) -> Result<Cow<'_, Self>> {
        let mut residual = Cow::Borrowed(self);
        if within.groups.len() > 1 {
            within.centre_both_sides(&mut residual.to_mut().matrix);
        }
        if let Some(fitted) = fitted.filter(|rows| rows.rows() > 0) {
            // With Y = QB and Z = Y − ½YQ′Q, the residual products are B − Q′Z − Z′Q.
            let mut images = residual.times(fitted, Some(cx))?;
            let squares = product(View::of(&images), View::of(fitted).t(), Some(cx))?;
            let overlap = product(View::of(&squares), View::of(fitted), Some(cx))?;
            add_scaled(images.as_mut_slice(), -0.5, overlap.as_slice());
            let matrix = &mut residual.to_mut().matrix;
            add_product(matrix, -1.0, View::of(fitted).t(), View::of(&images), Some(cx))?;
            add_product(matrix, -1.0, View::of(&images).t(), View::of(fitted), Some(cx))?;
        }
        Ok(residual)
    }
}

/// `left·right′`: the scalar product of each row of one with each row of the other.
pub(super) fn gram(left: View<'_>, right: View<'_>) -> Result<Matrix> {
    product(left, right.t(), None)
}

/// Takes their components along some orthonormal rows out of the `vectors`, and returns those components.
pub(super) fn project_out(vectors: &mut Matrix, rows: &Matrix) -> Result<Matrix> {
    let loadings = gram(View::of(vectors), View::of(rows))?;
    add_product(vectors, -1.0, View::of(&loadings), View::of(rows), None)?;
    Ok(loadings)
}

/// The diagonal of the projector on some orthonormal rows: each object's leverage.
pub(super) fn leverages(rows: &Matrix) -> Vec<f64> {
    let mut sums = vec![0.0; rows.columns()];
    for row in rows.iter_rows() {
        for (sum, entry) in sums.iter_mut().zip(row) {
            *sum += entry * entry;
        }
    }
    sums
}

pub(super) fn trace(matrix: &Matrix) -> f64 {
    (0..matrix.rows()).map(|a| matrix[(a, a)]).sum()
}
