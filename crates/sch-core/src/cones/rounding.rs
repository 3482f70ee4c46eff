//! The errors that printing leaves in a matrix.
//!
//! An error that is spread evenly over a width `w` has the variance `w²/12`. Independent errors of
//! root-mean-square size `s` in a symmetric `n × n` matrix move its eigenvalues by up to about `2√n·s`,
//! the edge of Wigner's semicircle.

use sch_base::vectors::length;
use sch_base::{Result, SquaredDistances, invalid_parameter};

/// How far a matrix is off because it was rounded. A check forgives what that can explain.
///
/// ```
/// use sch_core::{Context, Matrix, Rounding, SquaredDistances, check_metric};
///
/// // Three points on a line, with distances printed to two decimals.
/// let d = Matrix::from_rows(&[[0.0, 0.33, 0.67], [0.33, 0.0, 0.33], [0.67, 0.33, 0.0]])?;
/// let cx = Context::new();
/// let d = SquaredDistances::from_distances(d, &cx)?;
/// assert!(!check_metric(&d, Rounding::EXACT, &cx)?.holds());
/// assert!(check_metric(&d, Rounding::of_distances(&d, 0.01)?, &cx)?.holds());
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rounding {
    /// The root-mean-square error of a squared distance.
    typical: f64,
    /// The largest error of a distance.
    worst: f64,
}

impl Rounding {
    /// No rounding beyond that of `f64`.
    pub const EXACT: Self = Self { typical: 0.0, worst: 0.0 };

    /// Distances `d` that were rounded to multiples of `step`.
    ///
    /// # Errors
    /// If the step is negative or not finite.
    pub fn of_distances(distances: &SquaredDistances, step: f64) -> Result<Self> {
        let half = half_step(step)?;
        Self::of_bounds(distances, |squared| {
            Ok([-half, half].map(|error| (squared.sqrt() + error).max(0.0).powi(2)))
        })
    }

    /// Squared distances `D` that were rounded to multiples of `step`.
    ///
    /// # Errors
    /// If the step is negative or not finite.
    pub fn of_squared(distances: &SquaredDistances, step: f64) -> Result<Self> {
        let half = half_step(step)?;
        Self::of_bounds(distances, |squared| {
            Ok([-half, half].map(|error| (squared + error).max(0.0)))
        })
    }

    /// Kernel values or costs that were rounded to multiples of `step`.
    ///
    /// # Errors
    /// If the step is negative or not finite.
    pub fn of_kernel(step: f64) -> Result<Self> {
        // k_ii + k_jj − 2k_ij has six times the variance, step²/12, of one entry.
        Ok(Self { typical: half_step(step)? * 2f64.sqrt(), worst: 0.0 })
    }

    /// Errors spread evenly between the bounds that `bounds` gives for each squared distance above 0.
    /// This carries a rounding through a transformation.
    ///
    /// # Errors
    /// If `bounds` fails, or gives a bound that is negative or not finite.
    pub fn of_bounds(
        distances: &SquaredDistances,
        bounds: impl Fn(f64) -> Result<[f64; 2]>,
    ) -> Result<Self> {
        let matrix = distances.squared();
        let mut worst = 0.0f64;
        let mut row_lengths = Vec::new();
        for (i, row) in matrix.iter_rows().enumerate() {
            let mut widths = Vec::new();
            for &squared in row[..i].iter().filter(|squared| **squared > 0.0) {
                let [low, high] = bounds(squared)?;
                let are_valid = low >= 0.0 && high >= 0.0 && (low + high).is_finite();
                if !are_valid {
                    return Err(invalid_parameter!(
                        "the rounding leaves a squared distance between {low:e} and {high:e}"
                    ));
                }
                worst = worst.max((high.sqrt() - low.sqrt()).abs() / 2.0);
                widths.push(high - low);
            }
            row_lengths.push(length(&widths));
        }
        let pairs = (matrix.rows() * (matrix.rows() - 1) / 2).max(1);
        Ok(Self { typical: length(&row_lengths) / (12.0 * pairs as f64).sqrt(), worst })
    }

    /// `2√n·s`: how far from 0 the rounding can push an eigenvalue of the scalar products.
    pub fn eigenvalue_allowance(&self, objects: usize) -> f64 {
        2.0 * (objects as f64).sqrt() * self.typical
    }

    /// How far the rounding of its three sides can break a triangle.
    pub(crate) fn triangle_allowance(&self) -> f64 {
        3.0 * self.worst
    }

    /// The rounding after each error is multiplied by `factor`.
    pub(crate) fn scaled(self, factor: f64) -> Self {
        if self == Self::EXACT { self } else { Self { typical: self.typical * factor, ..self } }
    }
}

fn half_step(step: f64) -> Result<f64> {
    if (0.0..f64::INFINITY).contains(&step) {
        return Ok(step / 2.0);
    }
    Err(invalid_parameter!("a rounding step must be finite and not negative, unlike {step}"))
}
