//! The direction on a map in which a variable grows.

use sch_base::vectors::{
    add_scaled, barycentre, dot, largest_magnitude, length, scale, unit_scale,
};
use sch_base::{Matrix, Result, SparseMatrix, invalid_data};
use sch_core::Weights;
use sch_core::internal::linalg::symmetric_eigen;

/// An `R²` below this is 0 but for rounding.
const UNEXPLAINED: f64 = 1e-20;

/// The regression of a variable on the axes of a map, as vegan's `envfit` makes it.
///
/// ```
/// use sch_mds::{Arrow, Matrix};
///
/// let corners = Matrix::from_rows(&[[0.0, 0.0], [2.0, 0.0], [0.0, 1.0], [2.0, 1.0]])?;
/// let arrow = Arrow::fit(&corners, None, &[0.0, 6.0, 4.0, 10.0])?.expect("it varies");
/// assert!((arrow.direction()[0] - 0.6).abs() < 1e-12 && arrow.explained() > 0.999);
/// # Ok::<(), sch_mds::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Arrow {
    direction: Vec<f64>,
    explained: f64,
    average: Option<Vec<f64>>,
}

impl Arrow {
    /// The arrow of a value for each row of coordinates, unless it is constant.
    ///
    /// # Errors
    /// If the lengths differ, or a number is not finite.
    pub fn fit(
        coordinates: &Matrix,
        weights: Option<&Weights>,
        values: &[f64],
    ) -> Result<Option<Self>> {
        let column =
            SparseMatrix::from_dense(&Matrix::from_vec(values.len(), 1, values.to_vec())?)?;
        Ok(Self::of_features(coordinates, weights, &column)?.pop().flatten())
    }

    /// The arrow of each column of a table that is not constant.
    ///
    /// # Errors
    /// As for [`Arrow::fit`].
    pub fn of_features(
        coordinates: &Matrix,
        weights: Option<&Weights>,
        table: &SparseMatrix,
    ) -> Result<Vec<Option<Self>>> {
        let (n, axes) = coordinates.shape();
        if table.shape().0 != n || n == 0 {
            return Err(invalid_data!("there are values for {} of {n} objects", table.shape().0));
        }
        let weights = weights.cloned().map_or_else(|| Weights::uniform(n), Ok)?;
        let weights = weights.as_distribution().over(n)?;
        let (centre, counted) =
            (barycentre(coordinates, weights), weights.iter().filter(|own| **own > 0.0).count());
        let centred = Matrix::from_fn(n, axes, |i, k| coordinates[(i, k)] - centre[k]);
        let covariance = |a: usize, b: usize| {
            (0..n).map(|i| weights[i] * centred[(i, a)] * centred[(i, b)]).sum()
        };
        let (eigen, features) =
            (symmetric_eigen(Matrix::from_fn(axes, axes, covariance), None)?, table.transposed()?);

        let arrow = |k: usize| {
            let factor = unit_scale(largest_magnitude(features.row(k).1));
            let cells = features
                .cells(k)
                .map(|(i, x)| (i as usize, x * factor))
                .filter(|(i, _)| weights[*i] > 0.0);
            let mean: f64 = cells.clone().map(|(i, x)| weights[i] * x).sum();
            // Where no cell is 0, counting from the mean keeps the digits of values that are far from 0.
            let is_full = cells.clone().count() == counted;
            let absent = if is_full {
                0.0
            } else {
                1.0 - cells.clone().map(|(i, _)| weights[i]).sum::<f64>()
            };
            let variance = cells.clone().map(|(i, x)| weights[i] * (x - mean).powi(2)).sum::<f64>()
                + absent * mean * mean;
            let (mut covariances, mut slopes) = (vec![0.0; axes], vec![0.0; axes]);
            for (i, x) in cells.clone() {
                add_scaled(
                    &mut covariances,
                    weights[i] * if is_full { x - mean } else { x },
                    centred.row(i),
                );
            }
            for (vector, value) in eigen.vectors.iter_rows().zip(&eigen.values) {
                if *value > 1e-12 * eigen.norm() {
                    add_scaled(&mut slopes, dot(vector, &covariances) / value, vector);
                }
            }
            let average = cells.clone().all(|(_, x)| x > 0.0).then(|| {
                let (mut sum, total) =
                    (vec![0.0; axes], cells.clone().map(|(_, x)| x).sum::<f64>());
                cells
                    .clone()
                    .for_each(|(i, x)| add_scaled(&mut sum, x / total, coordinates.row(i)));
                sum
            });
            let (explained, size) =
                ((dot(&slopes, &covariances) / variance).clamp(0.0, 1.0), length(&slopes));
            // The slopes of a variable that the axes do not explain at all are rounding errors.
            scale(&mut slopes, if explained > UNEXPLAINED { size.recip() } else { 0.0 });
            (variance > 1e-28 * mean * mean).then_some(Self {
                direction: slopes,
                explained,
                average,
            })
        };
        Ok((0..features.shape().0).map(arrow).collect())
    }

    /// The unit vector along which the variable grows fastest, or zeros if the axes explain none of it.
    pub fn direction(&self) -> &[f64] {
        &self.direction
    }

    /// `R²`: the share of its variance that the axes explain.
    pub fn explained(&self) -> f64 {
        self.explained
    }

    /// The mean of the objects, weighted by the variable, unless that is negative somewhere. This is where
    /// correspondence analysis puts a feature.
    pub fn weighted_average(&self) -> Option<&[f64]> {
        self.average.as_deref()
    }
}
