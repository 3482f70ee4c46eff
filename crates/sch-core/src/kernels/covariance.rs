//! Two kernels that are positive definite only for the right exponent.

use sch_base::resources::budget::{allocation, heap};
use sch_base::text::Exact;
use sch_base::vectors::{
    LEAST_TO_SQUARE, add_scaled, barycentre, largest_difference, largest_magnitude, require_spread,
    scale,
};
use sch_base::{Context, Cost, Matrix, Result, invalid_data, invalid_parameter};

use super::gram::Gram;
use crate::internal::linalg::{Cholesky, View, product};
use crate::points::validate;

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
pub struct Definite(Matrix, f64);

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
        Ok(Definite(matrix.clone(), ln_determinant(matrix)?))
    }

    fn footprint(&self, matrix: &Definite) -> usize {
        allocation::<f64>(matrix.0.as_slice().len())
    }

    fn scratch(&self, x: &Definite, _: &Definite) -> f64 {
        2.0 * x.0.as_slice().len() as f64
    }

    fn admit(&self, x: &Definite, y: &Definite, _: &Context) -> Result<f64> {
        same_dimension(x.0.rows(), y.0.rows())
    }

    fn cost(&self, x: &Definite, y: &Definite, _: &Context) -> Result<f64> {
        same_dimension(x.0.rows(), y.0.rows())?;
        let mean =
            Matrix::from_fn(x.0.rows(), x.0.rows(), |i, j| 0.5 * x.0[(i, j)] + 0.5 * y.0[(i, j)]);
        Ok((ln_determinant(mean)? - 0.5 * (x.1 + y.1)).max(0.0))
    }

    fn is_positive_definite(&self, objects: &[&Definite]) -> bool {
        objects.iter().all(|object| in_wallach_set(self.exponent, object.0.rows()))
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

/// A set's mean and covariance, and how far a value is from its mean at most.
#[derive(Debug)]
pub struct Moments(Vec<f64>, Matrix, f64);

impl Cost for GeneralisedVariance {
    type Object = Matrix;
    type Prepared = Moments;

    fn temperature(&self) -> f64 {
        self.exponent.recip()
    }

    fn prepare(&self, points: &Matrix) -> Result<Moments> {
        validate(points)?;
        let (share, mut centred) = (1.0 / points.rows() as f64, points.clone());
        let mean = barycentre(points, &vec![share; points.rows()]);
        (0..points.rows()).for_each(|i| add_scaled(centred.row_mut(i), -1.0, &mean));
        let mut covariance = product(View::of(&centred).t(), View::of(&centred), None)?;
        scale(covariance.as_mut_slice(), share);
        Ok(Moments(mean, covariance, largest_magnitude(centred.as_slice())))
    }

    fn footprint(&self, set: &Moments) -> usize {
        heap(&set.0) + allocation::<f64>(set.1.as_slice().len())
    }

    fn scratch(&self, x: &Moments, _: &Moments) -> f64 {
        2.0 * x.1.as_slice().len() as f64
    }

    fn admit(&self, x: &Moments, y: &Moments, _: &Context) -> Result<f64> {
        same_dimension(x.0.len(), y.0.len())
    }

    fn cost(&self, x: &Moments, y: &Moments, _: &Context) -> Result<f64> {
        same_dimension(x.0.len(), y.0.len())?;
        // The gap between the means is a rank-one term, and is kept apart so that it swamps nothing.
        let within = |i: usize, j: usize| {
            f64::from(i == j) + 0.5 * (x.1[(i, j)] + y.1[(i, j)]) / self.unit_variance
        };
        let factor = Cholesky::new(Matrix::from_fn(x.0.len(), x.0.len(), within), None)?;
        let factor = factor.ok_or_else(|| {
            invalid_data!("the variances dwarf eta beyond the precision of numbers; raise eta")
        })?;
        let mut gap = Matrix::from_fn(1, x.0.len(), |_, k| 0.5 * (x.0[k] - y.0[k]));
        factor.solve(&mut gap);
        Ok(factor.ln_determinant()
            + (gap.as_slice().iter().map(|x| x * x).sum::<f64>() / self.unit_variance).ln_1p())
    }

    fn require_scale(&self, sets: &[&Moments], _: bool) -> Result<()> {
        let spreads = sets.iter().map(|set| largest_difference(&set.0, &sets[0].0).max(set.2));
        require_spread(spreads.fold(0.0, f64::max), LEAST_TO_SQUARE)
    }

    fn is_positive_definite(&self, objects: &[&Moments]) -> bool {
        objects.iter().all(|object| in_wallach_set(self.exponent, object.0.len()))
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

/// Returns the work of a pair.
fn same_dimension(one: usize, other: usize) -> Result<f64> {
    if one == other {
        return Ok(2000.0 + (one as f64).powi(3));
    }
    Err(invalid_data!("they have {one} and {other} dimensions, but must have the same"))
}

fn ln_determinant(matrix: Matrix) -> Result<f64> {
    let factor = Cholesky::new(matrix, None)?.ok_or_else(|| {
        invalid_data!(
            "the matrix is not positive definite, which stein needs; add a little to its diagonal"
        )
    })?;
    Ok(factor.ln_determinant())
}
