//! Two kernels from the determinants of covariance matrices.
//!
//! Both are of the form `det(·)^(−t)` for `p × p` matrices. Such a kernel is positive definite exactly
//! when `t` is in the Wallach set: a multiple of ½, or above `(p − 1)/2`. Each determinant comes from a
//! Cholesky factor, as a logarithm, so that it cannot overflow.

use sch_base::resources::budget::{allocation, heap};
use sch_base::text::Exact;
use sch_base::vectors::{
    LEAST_TO_SQUARE, add_scaled, barycentre, largest_difference, largest_magnitude, require_spread,
    scale,
};
use sch_base::{Context, Cost, Matrix, Result, invalid_data, invalid_parameter};

use super::gram::Gram;
use crate::algebra::linalg::{Cholesky, View, product};
use crate::points::validate;

/// Roughly the operations that allocating and starting a factorisation take, at any size.
const PAIR_OVERHEAD: f64 = 2000.0;

/// The Stein divergence `S = ln det((X + Y)/2) − ½ ln det(XY)` of positive definite `p × p` matrices,
/// with the kernel `exp(−tS)`.
///
/// That is positive definite exactly for `t` in `{½, 1, …, (p − 1)/2}` or above.
///
/// ```
/// use sch_core::{Context, Cost, Matrix, Stein};
///
/// let (x, y) = (Matrix::from_rows(&[[1.0]])?, Matrix::from_rows(&[[4.0]])?);
/// assert!((Stein::new(1.0)?.between(&x, &y, &Context::new())? - 1.25f64.ln()).abs() < 1e-15);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Stein {
    exponent: f64,
}

impl Stein {
    /// The kernel with the exponent `t`, whose temperature is `1/t`.
    ///
    /// # Errors
    /// Unless `t` is positive and finite.
    pub fn new(exponent: f64) -> Result<Self> {
        Ok(Self { exponent: positive("stein: t", exponent)? })
    }
}

/// A matrix with the logarithm of its determinant.
#[derive(Debug)]
pub struct Definite {
    matrix: Matrix,
    ln_determinant: f64,
}

impl Cost for Stein {
    type Object = Matrix;
    type Prepared = Definite;

    fn temperature(&self) -> f64 {
        self.exponent.recip()
    }

    fn prepare(&self, matrix: &Matrix) -> Result<Definite> {
        let refused = |_| invalid_data!("it is not a finite, symmetric matrix, which stein needs");
        let matrix = Gram::new(matrix.clone(), &Context::new().with_threads(1))
            .map_err(refused)?
            .into_values();
        Ok(Definite { ln_determinant: ln_determinant(matrix.clone())?, matrix })
    }

    fn footprint(&self, object: &Definite) -> usize {
        allocation::<f64>(object.matrix.as_slice().len())
    }

    fn scratch(&self, x: &Definite, _: &Definite) -> f64 {
        2.0 * x.matrix.as_slice().len() as f64
    }

    fn admit(&self, x: &Definite, y: &Definite, _: &Context) -> Result<f64> {
        common_dimension(&x.matrix, &y.matrix).map(pair_work)
    }

    fn cost(&self, x: &Definite, y: &Definite, _: &Context) -> Result<f64> {
        let p = common_dimension(&x.matrix, &y.matrix)?;
        let mean = Matrix::from_fn(p, p, |i, j| 0.5 * x.matrix[(i, j)] + 0.5 * y.matrix[(i, j)]);
        Ok((ln_determinant(mean)? - 0.5 * (x.ln_determinant + y.ln_determinant)).max(0.0))
    }

    fn is_positive_definite(&self, objects: &[&Definite]) -> bool {
        objects.iter().all(|object| in_wallach_set(self.exponent, object.matrix.rows()))
    }
}

/// The inverse generalised variance kernel `det(I + Σ/η)^(−t)` of two sets of points, one a row.
/// `Σ` is the covariance of the even mixture of the two sets, and the cost is the `ln det`.
///
/// It is positive definite for the same `t` as [`Stein`].
#[derive(Clone, Debug, PartialEq)]
pub struct GeneralisedVariance {
    exponent: f64,
    unit_variance: f64,
}

impl GeneralisedVariance {
    /// The kernel with the exponent `t` and the regularisation `η`, which is a variance.
    ///
    /// # Errors
    /// Unless both are positive and finite.
    pub fn new(exponent: f64, unit_variance: f64) -> Result<Self> {
        let exponent = positive("generalised-variance: t", exponent)?;
        Ok(Self { exponent, unit_variance: positive("generalised-variance: eta", unit_variance)? })
    }
}

/// A set of points, reduced to what the kernel needs.
#[derive(Debug)]
pub struct Moments {
    mean: Vec<f64>,
    covariance: Matrix,
    /// How far a value is from its mean at most.
    spread: f64,
}

impl Cost for GeneralisedVariance {
    type Object = Matrix;
    type Prepared = Moments;

    fn temperature(&self) -> f64 {
        self.exponent.recip()
    }

    fn prepare(&self, points: &Matrix) -> Result<Moments> {
        validate(points)?;
        let share = 1.0 / points.rows() as f64;
        let mut centred = points.clone();
        let mean = barycentre(points, &vec![share; points.rows()]);
        for i in 0..points.rows() {
            add_scaled(centred.row_mut(i), -1.0, &mean);
        }
        let mut covariance = product(View::of(&centred).t(), View::of(&centred), None)?;
        scale(covariance.as_mut_slice(), share);
        Ok(Moments { mean, covariance, spread: largest_magnitude(centred.as_slice()) })
    }

    fn footprint(&self, set: &Moments) -> usize {
        heap(&set.mean) + allocation::<f64>(set.covariance.as_slice().len())
    }

    fn scratch(&self, x: &Moments, _: &Moments) -> f64 {
        2.0 * x.covariance.as_slice().len() as f64
    }

    fn admit(&self, x: &Moments, y: &Moments, _: &Context) -> Result<f64> {
        common_dimension(&x.covariance, &y.covariance).map(pair_work)
    }

    fn cost(&self, x: &Moments, y: &Moments, _: &Context) -> Result<f64> {
        let p = common_dimension(&x.covariance, &y.covariance)?;
        // Σ is the mean W of the two covariances plus gg′, where g is half the gap between the means.
        // That term is kept apart, so that it swamps nothing: with LL′ = I + W/η,
        // ln det(I + Σ/η) = ln det LL′ + ln(1 + |L⁻¹g|²/η).
        let within = Matrix::from_fn(p, p, |i, j| {
            let sum = x.covariance[(i, j)] + y.covariance[(i, j)];
            f64::from(i == j) + 0.5 * sum / self.unit_variance
        });
        let factor = Cholesky::new(within, None)?.ok_or_else(|| {
            invalid_data!("the variances dwarf eta beyond the precision of numbers; raise eta")
        })?;
        let mut gap = Matrix::from_fn(1, p, |_, k| 0.5 * (x.mean[k] - y.mean[k]));
        factor.solve(&mut gap);
        let squared_gap: f64 = gap.as_slice().iter().map(|entry| entry * entry).sum();
        Ok(factor.ln_determinant() + (squared_gap / self.unit_variance).ln_1p())
    }

    fn require_scale(&self, sets: &[&Moments], _: bool) -> Result<()> {
        let spreads =
            sets.iter().map(|set| largest_difference(&set.mean, &sets[0].mean).max(set.spread));
        require_spread(spreads.fold(0.0, f64::max), LEAST_TO_SQUARE)
    }

    fn is_positive_definite(&self, objects: &[&Moments]) -> bool {
        objects.iter().all(|object| in_wallach_set(self.exponent, object.mean.len()))
    }
}

fn in_wallach_set(exponent: f64, dimension: usize) -> bool {
    (2.0 * exponent).fract() == 0.0 || 2.0 * exponent > dimension as f64 - 1.0
}

fn positive(name: &str, value: f64) -> Result<f64> {
    if value.is_normal() && value > 0.0 {
        return Ok(value);
    }
    Err(invalid_parameter!("{name} must be a finite number above 0, not {}", Exact(value)))
}

/// The size of two square matrices, after checking that it is the same.
fn common_dimension(x: &Matrix, y: &Matrix) -> Result<usize> {
    if x.rows() == y.rows() {
        return Ok(x.rows());
    }
    Err(invalid_data!("they have {} and {} dimensions, but must have the same", x.rows(), y.rows()))
}

fn pair_work(dimension: usize) -> f64 {
    PAIR_OVERHEAD + (dimension as f64).powi(3)
}

fn ln_determinant(matrix: Matrix) -> Result<f64> {
    let factor = Cholesky::new(matrix, None)?.ok_or_else(|| {
        invalid_data!(
            "the matrix is not positive definite, which stein needs; add a little to its diagonal"
        )
    })?;
    Ok(factor.ln_determinant())
}
