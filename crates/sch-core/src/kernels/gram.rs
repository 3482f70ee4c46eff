//! Stored kernels, and the ways between them and squared distances.

use std::sync::Arc;

use sch_base::simd::{Isa, largest_if_non_negative};
use sch_base::symmetry::{require_finite, require_square, symmetrise};
use sch_base::tiles::evaluate;
use sch_base::vectors::{LEAST_TO_SQUARE, largest_magnitude, require_spread};
use sch_base::{
    Context, Geometry, Guarantee, Matrix, Pairwise, Result, SquaredDistances, invalid_data,
    invalid_parameter,
};

use crate::centring::{centre, map_with_diagonal};
use crate::distribution::Distribution;
use crate::rows::{change_and_map_rows, copy_of};

/// A squared distance that is below 0 by this share of the kernel's diagonal may be so by rounding alone.
const NEGATIVE_ROUNDING: f64 = 1e-12;
/// Entries of a diagonal within this share of each other count as equal.
const EQUAL_DIAGONAL: f64 = 1e-9;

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
    /// Clones share them.
    values: Arc<Matrix>,
    /// Whether it is positive definite by construction.
    proven: bool,
}

impl Gram {
    /// Takes over a matrix. Asymmetry within 10⁻⁶ of the largest entry is averaged.
    ///
    /// # Errors
    /// If the matrix is empty, not square, not finite or not symmetric.
    pub fn new(mut values: Matrix, cx: &Context) -> Result<Self> {
        if values.is_lent() {
            values = copy_of(&values, cx)?;
        }
        symmetrise(&mut values, "kernel value", cx)?;
        Ok(Self { values: values.into(), proven: false })
    }

    /// Wraps a matrix that is symmetric by construction, and `proven` if it is positive definite too.
    pub(crate) fn computed(values: Matrix, proven: bool) -> Result<Self> {
        require_finite(&values, "kernel value")?;
        Ok(Self { values: values.into(), proven })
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
        Arc::unwrap_or_clone(self.values)
    }

    /// `H(a) K H(a)′`: the scalar products about the barycentre of `origin`.
    ///
    /// # Errors
    /// If the origin does not have one mass for each object.
    pub fn centred(self, origin: &Distribution) -> Result<Self> {
        let origin = origin.over(self.values.rows())?;
        let mut values = Arc::unwrap_or_clone(self.values);
        centre(&mut values, origin, 1.0);
        Self::computed(values, self.proven)
    }

    /// The squared distances, at temperature 1, and the number of pairs for which they were negative
    /// beyond rounding and were set to 0. Only a kernel that is not positive definite has such pairs.
    ///
    /// # Errors
    /// If the squared distances overflow or underflow, or the geometry needs a diagonal, or for
    /// [`Geometry::Divergence`] entries, above 0.
    pub fn into_distances(self, geometry: Geometry) -> Result<(SquaredDistances, usize)> {
        self.converted(geometry, &Context::new().with_threads(1))
    }

    /// Like [`Gram::into_distances`], on a copy and on several threads.
    #[doc(hidden)]
    pub fn to_distances(
        &self,
        geometry: Geometry,
        cx: &Context,
    ) -> Result<(SquaredDistances, usize)> {
        Self { values: copy_of(&self.values, cx)?.into(), proven: self.proven }
            .converted(geometry, cx)
    }

    fn converted(self, geometry: Geometry, cx: &Context) -> Result<(SquaredDistances, usize)> {
        geometry.require_of_kernels()?;
        let guarantee = Guarantee::euclidean_if(self.proven && geometry.is_euclidean());
        let mut values =
            if geometry == Geometry::Feature { self } else { self.normalised()? }.into_values();
        if geometry == Geometry::Divergence {
            let n = values.rows();
            if let Some(k) = values.as_slice().iter().position(|value| *value <= 0.0) {
                let error = invalid_data!(
                    "the kernel is not above 0, so it has no divergence; use the normalised geometry"
                );
                return Err(error.at_pair(k / n, k % n));
            }
        }
        let diagonal = Vec::from_iter((0..values.rows()).map(|i| values[(i, i)]));
        let of_rows = change_and_map_rows(&mut values, cx, |i, row| {
            let negative = Isa::detect().apart(
                #[inline(always)]
                || match geometry {
                    // With the geometry as a constant, the loop becomes vectors.
                    Geometry::Feature => {
                        convert_row(row, diagonal[i], &diagonal, Geometry::Feature)
                    }
                    _ => convert_row(row, diagonal[i], &diagonal, geometry),
                },
            );
            (negative, largest_if_non_negative(row))
        })?;
        let negative: usize = of_rows.iter().map(|(negative, _)| negative).sum();
        let largest = of_rows.iter().try_fold(0.0, |all: f64, (_, row)| Some(all.max((*row)?)));
        let largest = largest.map_or_else(|| require_finite(&values, "squared distance"), Ok)?;
        require_spread(largest.sqrt(), LEAST_TO_SQUARE)?;
        // Each pair was counted in both halves of the matrix.
        Ok((SquaredDistances::trusted(values, guarantee), negative / 2))
    }

    /// The normalised kernel `k̂` of a square table of costs, at a temperature above 0.
    ///
    /// # Errors
    /// If the table is not square and symmetric, the temperature is not above 0, or the kernel overflows.
    pub fn from_costs(mut costs: Matrix, temperature: f64, cx: &Context) -> Result<Self> {
        require_square(&costs, "costs")?;
        if temperature.is_nan() || temperature <= 0.0 {
            return Err(invalid_parameter!(
                "a kernel needs a temperature above 0, not {temperature}"
            ));
        }
        map_with_diagonal(&mut costs, |c_ij, c_ii, c_jj| {
            ((0.5 * c_ii + 0.5 * c_jj - c_ij) / temperature).exp()
        });
        Self::new(costs, cx)
    }

    /// The kernel of each object with itself.
    ///
    /// # Errors
    /// If it is not the same for all objects.
    pub fn constant_diagonal(&self) -> Result<f64> {
        let first = self.values[(0, 0)];
        let differs =
            |&i: &usize| (self.values[(i, i)] - first).abs() > EQUAL_DIAGONAL * first.abs();
        match (1..self.values.rows()).find(differs) {
            Some(i) => Err(invalid_parameter!(
                "their kernel values with themselves differ, so those of new objects are unknown; \
                 normalise the kernel, or give distances"
            )
            .at_pair(0, i)),
            None => Ok(first),
        }
    }

    /// Roughly how much an error in a kernel value is magnified in its squared distance.
    pub fn sensitivity(&self, geometry: Geometry) -> f64 {
        let values = &self.values;
        let slopes: Vec<f64> = match geometry {
            Geometry::Feature => return 1.0,
            Geometry::Normalised => (0..values.rows()).map(|i| values[(i, i)].recip()).collect(),
            _ => values.as_slice().iter().map(|value| 0.5 / value).collect(),
        };
        // The root mean square, scaled so that the squares cannot overflow.
        let largest = largest_magnitude(&slopes);
        let squares: f64 = slopes.iter().map(|slope| (slope / largest).powi(2)).sum();
        largest * (squares / slopes.len() as f64).sqrt()
    }
}

/// Turns a row of kernel values into squared distances. Returns the number that were negative beyond rounding.
#[inline(always)]
fn convert_row(row: &mut [f64], k_ii: f64, diagonal: &[f64], geometry: Geometry) -> usize {
    let mut negative = 0;
    for (entry, &k_jj) in row.iter_mut().zip(diagonal) {
        let squared = geometry.of_kernel(*entry, k_ii, k_jj);
        let size = k_ii.abs() + k_jj.abs();
        let size = if size > 0.0 { size } else { 1.0 };
        negative += usize::from(squared < -NEGATIVE_ROUNDING * size);
        *entry = if squared < 0.0 { 0.0 } else { squared };
    }
    negative
}

/// `B(a) = −½ H(a) D H(a)′`, with `H(a) = I − 1a′`: the scalar products about the barycentre of
/// `origin`. They are positive definite exactly when the distances are Euclidean.
///
/// ```
/// use sch_core::{Context, Distribution, Matrix, SquaredDistances, scalar_products};
///
/// let cx = Context::new();
/// let d = SquaredDistances::from_distances(Matrix::from_rows(&[[0.0, 2.0], [2.0, 0.0]])?, &cx)?;
/// let about_the_middle = scalar_products(&d, &Distribution::uniform(2)?, &cx)?;
/// assert_eq!(about_the_middle.values().row(0), [1.0, -1.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
///
/// # Errors
/// If the origin does not have one mass for each object, or the matrix is beyond a budget.
pub fn scalar_products(source: &dyn Pairwise, origin: &Distribution, cx: &Context) -> Result<Gram> {
    let origin = origin.over(source.objects())?;
    let mut matrix = evaluate::symmetric(source, cx)?;
    centre(&mut matrix, origin, -0.5);
    Gram::computed(matrix, source.guarantee().is_euclidean())
}
