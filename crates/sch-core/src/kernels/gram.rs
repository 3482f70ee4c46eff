//! Stored kernels.

use crate::centring::{centre, kernel_to_squared};
use crate::symmetry::{average_halves, require_finite, require_square, rounding};
use crate::{
    Context, Distribution, Geometry, Guarantee, Matrix, Result, SquaredDistances, invalid_data,
};

/// A finite, symmetric matrix of kernel values or scalar products.
///
/// Being valid does not make it positive definite.
///
/// ```
/// use sch_core::{Context, Geometry, Gram, Matrix};
///
/// let kernel = Gram::new(Matrix::from_rows(&[[2.0, 1.0], [1.0, 3.0]])?, &Context::new())?;
/// let (distances, clipped) = kernel.into_distances(Geometry::Feature)?;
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

    pub(crate) fn is_proven(&self) -> bool {
        self.proven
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

    /// The squared distances, at temperature 1, and the number of pairs for which they were negative
    /// beyond rounding and were set to 0. Only a kernel that is not positive definite has such pairs.
    ///
    /// # Errors
    /// If a squared distance overflows, or the geometry needs a diagonal, or for
    /// [`Geometry::Divergence`] entries, above 0.
    pub fn into_distances(self, geometry: Geometry) -> Result<(SquaredDistances, usize)> {
        let guarantee = Guarantee::euclidean_if(self.proven && geometry != Geometry::Divergence);
        let mut values =
            if geometry == Geometry::Feature { self.values } else { self.normalised()?.values };
        if geometry == Geometry::Divergence {
            let n = values.rows();
            if let Some(k) = values.as_slice().iter().position(|value| *value <= 0.0) {
                let error = invalid_data!(
                    "the kernel is not above 0, so it has no divergence; use the normalised geometry"
                );
                return Err(error.at_pair(k / n, k % n));
            }
            // The kernel whose feature distances are −ln k̂.
            values.as_mut_slice().iter_mut().for_each(|value| *value = 0.5 * value.ln());
        }
        let clipped = kernel_to_squared(&mut values);
        require_finite(&values, "squared distance")?;
        Ok((SquaredDistances::trusted(values, guarantee), clipped))
    }
}
