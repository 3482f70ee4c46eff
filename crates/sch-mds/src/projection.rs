//! Placing an object from its distances.

use sch_base::tiles::SomeColumns;
use sch_base::vectors::{add_scaled, scale};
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
        match placed.as_slice().iter().position(|x| !x.is_finite()) {
            Some(k) => Err(invalid_data!("it lies too far from the map to be placed")
                .at_object(rows[k / placed.columns()])),
            None => Ok(placed),
        }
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
