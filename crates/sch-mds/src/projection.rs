//! Placing an object from its distances.
//!
//! An object with the squared distances `e` to the fitted ones is placed by Gower's (1968) formula, here with weights:
//!
//! `x = Σ_j w_j·(e_j − D_ja − a′e + Δ_a)`, where `w_j = −½ f_j x_j/λ`.
//!
//! `Δ_a = ½ a′Da` is the dispersion of the origin's distribution, and `D_ja` the squared distance from object `j`
//! to the origin.

use sch_base::tiles::SomeColumns;
use sch_base::vectors::{add_scaled, dot, scale};
use sch_base::{Context, Cross, Matrix, Result, invalid_data};
use sch_core::internal::linalg::row_products;

/// Coordinates are affine in the squared distances `e` to the reference objects:
/// `x = loadings·e + offsets`.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    /// A row for each axis and a column for each reference object.
    pub loadings: Matrix,
    pub offsets: Vec<f64>,
    /// The reference objects, if they are not all the objects.
    pub landmarks: Option<Vec<usize>>,
}

impl Projection {
    /// From the `w` of each axis, `a`, each `D_ja`, and `Δ_a`.
    pub fn by_gower(
        mut loadings: Matrix,
        origin: &[f64],
        to_origin: &[f64],
        dispersion: f64,
    ) -> Self {
        let mut offsets = Vec::new();
        for factors in loadings.as_mut_slice().chunks_mut(origin.len()) {
            // x = (w − Σw·a)′e + Σw·Δ_a − Σ w_j D_ja.
            let total: f64 = factors.iter().sum();
            offsets.push(total * dispersion - dot(factors, to_origin));
            add_scaled(factors, -total, origin);
        }
        Self { loadings, offsets, landmarks: None }
    }

    pub fn reverse(&mut self, axis: usize) {
        scale(self.loadings.row_mut(axis), -1.0);
        self.offsets[axis] *= -1.0;
    }

    /// Places some rows of a source whose columns are the reference objects.
    pub fn place(&self, source: &dyn Cross, rows: &[usize], cx: &Context) -> Result<Matrix> {
        let mut placed = row_products(source, rows, &self.loadings, cx)?;
        for i in 0..rows.len() {
            add_scaled(placed.row_mut(i), 1.0, &self.offsets);
        }
        require_placed(placed, |row| rows[row])
    }

    /// Places every row of a source whose columns are the `fitted` objects, or the landmarks.
    pub fn place_new(&self, source: &dyn Cross, fitted: usize, cx: &Context) -> Result<Matrix> {
        let (rows, columns) = source.shape();
        let rows: Vec<usize> = (0..rows).collect();
        if columns == self.loadings.columns() {
            return self.place(source, &rows, cx);
        }
        match &self.landmarks {
            Some(landmarks) if columns == fitted => {
                self.place(&SomeColumns { source, columns: landmarks }, &rows, cx)
            }
            _ => Err(invalid_data!(
                "the new objects have distances to {columns} objects, but the map has {fitted}"
            )),
        }
    }
}

/// Refuses coordinates that are not finite. `object` tells whose each row is.
pub(crate) fn require_placed(placed: Matrix, object: impl Fn(usize) -> usize) -> Result<Matrix> {
    match placed.as_slice().iter().position(|x| !x.is_finite()) {
        Some(k) => Err(invalid_data!("it lies too far from the map to be placed")
            .at_object(object(k / placed.columns()))),
        None => Ok(placed),
    }
}
