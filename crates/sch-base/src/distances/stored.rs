//! Stored squared distances, and the checks that a given matrix must pass.

use crate::costs::Geometry;
use crate::invalid_data;
use crate::matrices::Matrix;
use crate::messages::error::Result;
use crate::messages::settings;
use crate::messages::suggestions::Cause;
use crate::messages::text::Exact;
use crate::numerics::symmetry::{average_halves, require_square, rounding};
use crate::resources::context::Context;
use crate::resources::parallel;
use crate::simd::largest_if_non_negative;
use crate::source::{Cross, Guarantee, Pairwise, Tile};
use crate::tiles::evaluate;

/// Distances up to this, and down to its inverse, can be squared and summed without leaving `f64`.
const LARGEST_DISTANCE: f64 = 1e145;
const LARGEST_SQUARED: f64 = 1e290;
/// A kernel value above the diagonal by this share of it is so by more than rounding.
const KERNEL_ROUNDING: f64 = 1e-9;
/// The share of the largest entry that arithmetic in `f64` can leave in place of a 0.
const DOUBLE_ROUNDING: f64 = 1e-14;

/// A square, symmetric matrix of finite squared distances `D ≥ 0`, with a zero diagonal.
///
/// Being valid does not make it Euclidean, or even a metric.
///
/// ```
/// use sch_core::{Context, Matrix, SquaredDistances};
///
/// let d = Matrix::from_rows(&[[0.0, 3.0], [3.0, 0.0]])?;
/// let distances = SquaredDistances::from_distances(d, &Context::new())?;
/// assert_eq!(distances.squared()[(0, 1)], 9.0);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SquaredDistances {
    squared: Matrix,
    guarantee: Guarantee,
    root_guarantee: Guarantee,
}

impl PartialEq for SquaredDistances {
    fn eq(&self, other: &Self) -> bool {
        self.squared == other.squared && self.guarantee == other.guarantee
    }
}

impl SquaredDistances {
    /// Takes over a matrix of distances `d`, and squares it in place. Asymmetry, and a diagonal,
    /// within 10⁻⁶ of the largest entry count as rounding and are removed. So is an entry below 0
    /// by that little, if it is also within 10⁻⁶, or 10⁻¹⁴ of the largest entry.
    ///
    /// # Errors
    /// If the matrix is empty, not square or not symmetric, or an entry is negative, not finite,
    /// or on the diagonal and not zero. The error names the entry.
    pub fn from_distances(distances: Matrix, cx: &Context) -> Result<Self> {
        Self::validate(distances, Unit::Distance, |d| d * d, cx)
    }

    /// Takes over a matrix of squared distances `D`.
    ///
    /// # Errors
    /// As for [`SquaredDistances::from_distances`].
    pub fn from_squared(squared: Matrix, cx: &Context) -> Result<Self> {
        Self::validate(squared, Unit::Squared, |squared| squared, cx)
    }

    /// Computes and stores a whole source, keeping its guarantee.
    ///
    /// # Errors
    /// If the source fails, or the matrix is beyond a budget.
    pub fn from_source(source: &dyn Pairwise, cx: &Context) -> Result<Self> {
        let guarantee = source.guarantee();
        let root_guarantee = source.root_guarantee();
        Ok(Self { squared: evaluate::symmetric(source, cx)?, guarantee, root_guarantee })
    }

    /// The squared distances `D`.
    pub fn squared(&self) -> &Matrix {
        &self.squared
    }

    /// Gives up the squared distances `D`.
    pub fn into_squared(self) -> Matrix {
        self.squared
    }

    /// Gives up the distances `d`.
    pub fn into_distances(self) -> Matrix {
        roots(self.squared)
    }

    /// Wraps a matrix that the caller knows to be valid.
    #[doc(hidden)]
    pub fn trusted(squared: Matrix, guarantee: Guarantee) -> Self {
        Self { squared, guarantee, root_guarantee: guarantee }
    }

    fn validate(
        mut matrix: Matrix,
        unit: Unit,
        square: impl Fn(f64) -> f64 + Sync,
        cx: &Context,
    ) -> Result<Self> {
        let n = require_square(&matrix, "distances")?;
        let allowed = rounding(unit.check(&mut matrix, cx)?);
        for i in 0..n {
            let to_itself = std::mem::take(&mut matrix[(i, i)]);
            if to_itself > allowed {
                return Err(invalid_data!("its distance to itself is {}, not 0", Exact(to_itself))
                    .or(settings::INPUT.to("kernel").after("if these are similarities, give"))
                    .at_object(i));
            }
        }
        average_halves(&mut matrix, allowed, square, cx)?;
        Ok(Self::trusted(matrix, Guarantee::Unknown))
    }
}

/// Stored squared distances from `m` objects (rows) to `n` others (columns).
///
/// ```
/// use sch_core::{Context, CrossDistances, Matrix};
///
/// let d = Matrix::from_rows(&[[1.0, 2.0, 3.0]])?;
/// let distances = CrossDistances::from_distances(d, &Context::new())?;
/// assert_eq!(distances.squared().row(0), [1.0, 4.0, 9.0]);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct CrossDistances {
    squared: Matrix,
}

impl CrossDistances {
    /// Takes over a matrix of distances `d`, and squares it in place.
    ///
    /// # Errors
    /// If an entry is negative beyond rounding, or not finite.
    pub fn from_distances(mut distances: Matrix, cx: &Context) -> Result<Self> {
        Unit::Distance.check(&mut distances, cx)?;
        for d in distances.as_mut_slice() {
            *d *= *d;
        }
        Ok(Self { squared: distances })
    }

    /// Takes over a matrix of squared distances `D`.
    ///
    /// # Errors
    /// If an entry is negative beyond rounding, or not finite.
    pub fn from_squared(mut squared: Matrix, cx: &Context) -> Result<Self> {
        Unit::Squared.check(&mut squared, cx)?;
        Ok(Self { squared })
    }

    /// The squared distances of kernel values, when every object's kernel with itself is
    /// `diagonal`. A value above `diagonal` gives the distance 0, and the flag tells whether any
    /// was above it by more than rounding.
    ///
    /// # Errors
    /// If a distance is not finite, or a divergence is asked of a value that is not above 0.
    pub fn from_kernel(
        mut values: Matrix,
        diagonal: f64,
        geometry: Geometry,
        cx: &Context,
    ) -> Result<(Self, bool)> {
        let columns = values.columns();
        let mut clipped = false;
        for (k, value) in values.as_mut_slice().iter_mut().enumerate() {
            if geometry == Geometry::Divergence && (value.is_nan() || *value <= 0.0) {
                let error = invalid_data!("the kernel is not above 0, so it has no divergence");
                return Err(error.at_pair(k / columns, k % columns));
            }
            clipped |= *value - diagonal > KERNEL_ROUNDING * diagonal.abs();
            *value = geometry.of_kernel(*value, diagonal, diagonal).max(0.0);
        }
        Ok((Self::from_squared(values, cx)?, clipped))
    }

    /// Computes and stores a whole source.
    ///
    /// # Errors
    /// If the source fails, or the matrix is beyond a budget.
    pub fn from_source(source: &dyn Cross, cx: &Context) -> Result<Self> {
        Ok(Self { squared: evaluate::rows(source, 0..source.shape().0, cx)? })
    }

    /// The squared distances `D`.
    pub fn squared(&self) -> &Matrix {
        &self.squared
    }

    /// Gives up the squared distances `D`.
    pub fn into_squared(self) -> Matrix {
        self.squared
    }

    /// Gives up the distances `d`.
    pub fn into_distances(self) -> Matrix {
        roots(self.squared)
    }
}

fn roots(mut squared: Matrix) -> Matrix {
    for entry in squared.as_mut_slice() {
        *entry = entry.sqrt();
    }
    squared
}

/// Whether the entries of a given matrix are `d` or `D`.
#[derive(Clone, Copy)]
enum Unit {
    Distance,
    Squared,
}

impl Unit {
    /// Checks every entry, sets those that are below 0 by rounding to 0, and returns the largest.
    fn check(self, matrix: &mut Matrix, cx: &Context) -> Result<f64> {
        const CHUNK: usize = 1 << 16;
        let (name, limit) = match self {
            Self::Distance => ("distance", LARGEST_DISTANCE),
            Self::Squared => ("squared distance", LARGEST_SQUARED),
        };
        let chunks = matrix.as_slice().chunks(CHUNK);
        let maxima = parallel::map(cx, chunks, |chunk| Ok(largest_if_non_negative(chunk)))?;
        let largest = match maxima
            .into_iter()
            .try_fold(0.0f64, |so_far, of_chunk| Some(so_far.max(of_chunk?)))
        {
            Some(largest) => largest,
            None => clear_negative_rounding(matrix, name)?,
        };
        let is_too_small = largest > 0.0 && largest < 1.0 / limit;
        if largest > limit || is_too_small {
            return Err(invalid_data!(
                "the largest {name} is {largest:e}, outside the range {:.0e} to {limit:e} \
                 in which sums of squares are safe; change the unit",
                1.0 / limit
            ));
        }
        Ok(largest)
    }
}

/// Sets the entries that are below 0 by rounding to 0, and refuses any other that is negative or not
/// finite. Returns the largest entry.
fn clear_negative_rounding(matrix: &mut Matrix, name: &str) -> Result<f64> {
    let entries = matrix.as_slice();
    let largest = entries.iter().copied().filter(|x| x.is_finite()).fold(0.0, f64::max);
    // Among large distances, a −1 that marks a missing one must not pass for rounding.
    let allowed = rounding(largest).min(rounding(1.0).max(DOUBLE_ROUNDING * largest));
    if let Some(k) = entries.iter().position(|x| !(-allowed..f64::INFINITY).contains(x)) {
        let value = entries[k];
        let error =
            invalid_data!("the {name} is {}, but must be finite and not negative", Exact(value))
                .at_pair(k / matrix.columns(), k % matrix.columns());
        return Err(if value < 0.0 { error.because(Cause::NegativeDistance) } else { error });
    }
    for x in matrix.as_mut_slice().iter_mut().filter(|x| **x < 0.0) {
        *x = 0.0;
    }
    Ok(largest)
}

macro_rules! stored_source {
    ($($stored:ty),*) => {$(
        impl Cross for $stored {
            fn shape(&self) -> (usize, usize) {
                self.squared.shape()
            }

            fn fill(&self, tile: &mut Tile<'_>, _: &Context) -> Result<()> {
                let columns = tile.columns();
                for (i, entries) in tile.rows_mut() {
                    entries.copy_from_slice(&self.squared.row(i)[columns.clone()]);
                }
                Ok(())
            }
        }
    )*};
}

stored_source!(SquaredDistances, CrossDistances);

impl Pairwise for SquaredDistances {
    fn guarantee(&self) -> Guarantee {
        self.guarantee
    }

    fn root_guarantee(&self) -> Guarantee {
        self.root_guarantee
    }

    fn stored(&self) -> Option<&Matrix> {
        Some(&self.squared)
    }
}
