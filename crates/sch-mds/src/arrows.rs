//! The direction on a map in which a variable grows.
//!
//! The variable `y` is regressed on the centred coordinates `X` by weighted least squares, as in vegan's
//! `envfit`. The slopes are `b = C⁺c`, where `C` holds the covariances of the axes and `c` their
//! covariances with `y`. The arrow points along `b`, and `R² = b′c/var(y)`. Only the cells in which `y`
//! is not 0 are visited, so a sparse table is cheap.

use sch_base::vectors::{
    add_scaled, barycentre, dot, largest_magnitude, length, scale, unit_scale,
};
use sch_base::{Matrix, Result, SparseMatrix, invalid_data};
use sch_core::Weights;
use sch_core::internal::linalg::{Eigen, symmetric_eigen};

/// An `R²` below this is 0 but for rounding.
const UNEXPLAINED: f64 = 1e-20;
/// A variance below this share of the squared mean is that of a rounded constant.
const CONSTANT_VARIANCE: f64 = 1e-28;
/// A direction with less than this share of the map's largest variance is flat, and gets no slope.
const FLAT_DIRECTION: f64 = 1e-12;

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
        let n = coordinates.rows();
        if table.shape().0 != n || n == 0 {
            return Err(invalid_data!("there are values for {} of {n} objects", table.shape().0));
        }
        let weights = weights.cloned().map_or_else(|| Weights::uniform(n), Ok)?;
        let weights = weights.as_distribution().over(n)?;
        let regression = Regression::new(coordinates, weights)?;
        let features = table.transposed()?;
        Ok((0..features.shape().0).map(|feature| regression.arrow(&features, feature)).collect())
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

/// What the regressions of all variables on one map share.
struct Regression<'a> {
    coordinates: &'a Matrix,
    weights: &'a [f64],
    /// The number of objects whose weight is not 0.
    active_objects: usize,
    centred: Matrix,
    /// The eigenpairs of `C`.
    covariance: Eigen,
}

/// An object, and the value that a variable has there.
type Cell = (usize, f64);

impl<'a> Regression<'a> {
    fn new(coordinates: &'a Matrix, weights: &'a [f64]) -> Result<Self> {
        let (n, axes) = coordinates.shape();
        let centre = barycentre(coordinates, weights);
        let centred = Matrix::from_fn(n, axes, |i, k| coordinates[(i, k)] - centre[k]);
        let covariance = Matrix::from_fn(axes, axes, |a, b| {
            (0..n).map(|i| weights[i] * centred[(i, a)] * centred[(i, b)]).sum()
        });
        let covariance = symmetric_eigen(covariance, None)?;
        let active_objects = weights.iter().filter(|weight| **weight > 0.0).count();
        Ok(Self { coordinates, weights, active_objects, centred, covariance })
    }

    /// The arrow of one row of `features`, unless that is constant.
    fn arrow(&self, features: &SparseMatrix, feature: usize) -> Option<Arrow> {
        let weights = self.weights;
        // Scaled by a power of two, so that no square overflows.
        let factor = unit_scale(largest_magnitude(features.row(feature).1));
        let cells = features
            .cells(feature)
            .map(|(i, y)| (i as usize, y * factor))
            .filter(|(i, _)| weights[*i] > 0.0);
        let has_zeros = cells.clone().count() != self.active_objects;

        let mean: f64 = cells.clone().map(|(i, y)| weights[i] * y).sum();
        let weight_of_zeros =
            if has_zeros { 1.0 - cells.clone().map(|(i, _)| weights[i]).sum::<f64>() } else { 0.0 };
        let squares: f64 = cells.clone().map(|(i, y)| weights[i] * (y - mean).powi(2)).sum();
        let variance = squares + weight_of_zeros * mean * mean;

        // Any constant may be taken from y. The mean keeps the digits of values that are far from 0,
        // but would fill in the zeros.
        let shift = if has_zeros { 0.0 } else { mean };
        let mut covariances = vec![0.0; self.centred.columns()];
        for (i, y) in cells.clone() {
            add_scaled(&mut covariances, weights[i] * (y - shift), self.centred.row(i));
        }
        let mut direction = self.slopes(&covariances);
        let explained = (dot(&direction, &covariances) / variance).clamp(0.0, 1.0);
        // The slopes of a variable that the axes do not explain at all are rounding errors.
        let to_unit_length = if explained > UNEXPLAINED { length(&direction).recip() } else { 0.0 };
        scale(&mut direction, to_unit_length);

        let arrow = Arrow { direction, explained, average: self.weighted_average(cells) };
        let varies = variance > CONSTANT_VARIANCE * mean * mean;
        varies.then_some(arrow)
    }

    /// `C⁺c`.
    fn slopes(&self, covariances: &[f64]) -> Vec<f64> {
        let mut slopes = vec![0.0; covariances.len()];
        for (vector, value) in self.covariance.vectors.iter_rows().zip(&self.covariance.values) {
            if *value > FLAT_DIRECTION * self.covariance.norm() {
                add_scaled(&mut slopes, dot(vector, covariances) / value, vector);
            }
        }
        slopes
    }

    /// `Σ y_i x_i/Σ y_i`, if no `y_i` is negative.
    fn weighted_average(&self, cells: impl Iterator<Item = Cell> + Clone) -> Option<Vec<f64>> {
        if !cells.clone().all(|(_, y)| y > 0.0) {
            return None;
        }
        let total: f64 = cells.clone().map(|(_, y)| y).sum();
        let mut average = vec![0.0; self.coordinates.columns()];
        for (i, y) in cells {
            add_scaled(&mut average, y / total, self.coordinates.row(i));
        }
        Some(average)
    }
}
