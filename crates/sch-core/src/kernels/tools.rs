//! Making kernels from kernels.

use sch_base::text::Exact;
use sch_base::vectors::{add_scaled, length};
use sch_base::{
    Context, Geometry, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter,
};

use super::gram::Gram;
use crate::algebra::spectrum::decompose;
use crate::centring::map_with_diagonal;

impl Gram {
    /// `exp(−rate·D)`, which is positive definite at every rate exactly when `D` is Euclidean.
    ///
    /// ```
    /// use sch_core::{Context, Gram, Matrix, SquaredDistances};
    ///
    /// let cx = Context::new();
    /// let d = SquaredDistances::from_squared(Matrix::from_rows(&[[0.0, 2.0], [2.0, 0.0]])?, &cx)?;
    /// assert_eq!(Gram::gaussian(&d, 0.5, &cx)?.values()[(0, 1)], (-1f64).exp());
    /// # Ok::<(), sch_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the rate is not positive and finite, the source fails, or the matrix is beyond a budget.
    pub fn gaussian(source: &dyn Pairwise, rate: f64, cx: &Context) -> Result<Self> {
        require_positive("rate", rate)?;
        let squared = SquaredDistances::from_source(source, cx)?.into_squared();
        Self::computed(squared, false)?
            .map(source.guarantee().is_euclidean(), |squared| (-rate * squared).exp())
    }

    /// `k̂_ij = k_ij/√(k_ii·k_jj)`.
    ///
    /// # Errors
    /// If an entry of the diagonal is not above 0.
    pub fn normalised(self) -> Result<Self> {
        let proven = self.is_proven();
        let mut values = self.into_values();
        if let Some(i) = (0..values.rows()).find(|&i| values[(i, i)] <= 0.0) {
            let error = invalid_data!(
                "its kernel with itself is {}, so it cannot be normalised; use the feature geometry",
                Exact(values[(i, i)])
            );
            return Err(error.at_object(i));
        }
        map_with_diagonal(&mut values, Geometry::normalise);
        Self::computed(values, proven)
    }

    /// The elementwise product, which is positive definite if both are (Schur).
    ///
    /// # Errors
    /// If the sizes differ, or an entry overflows.
    pub fn product(self, other: &Self) -> Result<Self> {
        let proven = self.is_proven() && other.is_proven();
        let mut values = self.into_values();
        if values.shape() != other.values().shape() {
            return Err(invalid_data!(
                "kernels on {} and {} objects have no product",
                values.rows(),
                other.values().rows()
            ));
        }
        for (value, factor) in values.as_mut_slice().iter_mut().zip(other.values().as_slice()) {
            *value *= factor;
        }
        Self::computed(values, proven)
    }

    /// The elementwise power. A whole one keeps a kernel positive definite. One below 1 cures diagonal
    /// dominance, but is safe only for an [infinitely divisible](crate::check_infinitely_divisible) kernel.
    ///
    /// # Errors
    /// If the exponent is not positive and finite, or is fractional and an entry is negative, or an
    /// entry overflows.
    pub fn power(self, exponent: f64) -> Result<Self> {
        require_positive("exponent", exponent)?;
        let whole = exponent.fract() == 0.0;
        let n = self.values().rows();
        if let Some(k) = self.values().as_slice().iter().position(|value| *value < 0.0 && !whole) {
            return Err(invalid_data!("the kernel is negative, so it has only whole powers")
                .at_pair(k / n, k % n));
        }
        let proven = self.is_proven() && whole;
        self.map(proven, |value| value.powf(exponent))
    }

    /// The elementwise exponential, which keeps a kernel positive definite.
    ///
    /// # Errors
    /// If an entry overflows.
    pub fn exp(self) -> Result<Self> {
        let proven = self.is_proven();
        self.map(proven, f64::exp)
    }

    /// One minus the mean of `|k̂|` off the diagonal. Near 1, every object resembles only itself, and
    /// there is nothing to learn from.
    ///
    /// # Errors
    /// If there is only one object, or an entry of the diagonal is not above 0.
    pub fn diagonal_dominance(&self) -> Result<f64> {
        let normalised = self.clone().normalised()?.into_values();
        let n = self.values().rows();
        if n < 2 {
            return Err(invalid_data!("diagonal dominance needs at least two objects"));
        }
        let lower = normalised.iter_rows().enumerate().flat_map(|(i, row)| &row[..i]);
        Ok(1.0 - lower.map(|value| value.abs()).sum::<f64>() / (n * (n - 1) / 2) as f64)
    }

    /// The positive definite matrix nearest in Frobenius norm, which has the negative eigenvalues set
    /// to 0, and `‖K′ − K‖/‖K‖`.
    ///
    /// # Errors
    /// If the work is beyond a budget.
    pub fn nearest_positive_definite(&self, cx: &Context) -> Result<(Self, f64)> {
        let nearest = decompose(self.values(), cx)?.positive_part(cx)?;
        let mut difference = nearest.as_slice().to_vec();
        add_scaled(&mut difference, -1.0, self.values().as_slice());
        let change = length(&difference) / length(self.values().as_slice()).max(f64::MIN_POSITIVE);
        Ok((Self::computed(nearest, true)?, change))
    }

    /// Applies a function to each entry. `proven` tells whether the result is positive definite.
    pub(crate) fn map(self, proven: bool, function: impl Fn(f64) -> f64) -> Result<Self> {
        let mut values = self.into_values();
        for value in values.as_mut_slice() {
            *value = function(*value);
        }
        Self::computed(values, proven)
    }
}

pub(crate) fn require_positive(name: &str, value: f64) -> Result<()> {
    if value.is_finite() && value > 0.0 {
        return Ok(());
    }
    Err(invalid_parameter!("the {name} must be a finite number above 0, not {}", Exact(value)))
}
