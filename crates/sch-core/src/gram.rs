//! Stored kernels.

use crate::centring::{centre, kernel_to_squared};
use crate::symmetry::{average_halves, require_finite, require_square, rounding};
use crate::{Context, Distribution, Guarantee, Matrix, Result, SquaredDistances};

/// A finite, symmetric matrix of kernel values or scalar products.
///
/// Being valid does not make it positive definite.
///
/// ```
/// use sch_core::{Context, Gram, Matrix};
///
/// let kernel = Gram::new(Matrix::from_rows(&[[2.0, 1.0], [1.0, 3.0]])?, &Context::new())?;
/// let (distances, clipped) = kernel.into_distances()?;
/// assert_eq!((distances.squared()[(0, 1)], clipped), (3.0, 0));
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Gram {
    values: Matrix,
    /// Whether it is positive definite by construction.
    proven: bool,
}

impl Gram {
    /// Takes over a matrix. Asymmetry within 10⁻⁶ of the largest entry is averaged.
    ///
    /// # Errors
    /// If the matrix is empty, not square, not finite or not symmetric.
    pub fn new(mut values: Matrix, cx: &Context) -> Result<Self> {
        require_square(&values, "kernel values")?;
        let allowed = rounding(require_finite(&values, "kernel value")?);
        average_halves(&mut values, allowed, |value| value, cx)?;
        Ok(Self { values, proven: false })
    }

    pub(crate) fn computed(values: Matrix, proven: bool) -> Result<Self> {
        require_finite(&values, "kernel value")?;
        Ok(Self { values, proven })
    }

    /// The entries.
    pub fn values(&self) -> &Matrix {
        &self.values
    }

    /// Gives up the entries.
    pub fn into_values(self) -> Matrix {
        self.values
    }

    /// `H(a) K H(a)′`: the scalar products about the barycentre of `origin`.
    ///
    /// # Errors
    /// If the origin does not have one mass for each object.
    pub fn centred(mut self, origin: &Distribution) -> Result<Self> {
        let origin = origin.over(self.values.rows())?;
        centre(&mut self.values, origin, 1.0);
        Self::computed(self.values, self.proven)
    }

    /// `D_ij = k_ii + k_jj − 2k_ij`, and the number of pairs where that was negative beyond
    /// rounding and was set to 0. Only a kernel that is not positive definite has such pairs.
    ///
    /// # Errors
    /// If a squared distance overflows.
    pub fn into_distances(mut self) -> Result<(SquaredDistances, usize)> {
        let clipped = kernel_to_squared(&mut self.values);
        require_finite(&self.values, "squared distance")?;
        Ok((SquaredDistances::trusted(self.values, Guarantee::euclidean_if(self.proven)), clipped))
    }
}
