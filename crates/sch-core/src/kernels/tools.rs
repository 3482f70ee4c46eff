//! Making kernels from kernels.

use sch_base::text::Exact;
use sch_base::vectors::{add_scaled, length};
use sch_base::{
    Context, Geometry, Matrix, Pairwise, Result, SquaredDistances, invalid_data, invalid_parameter,
};

use super::gram::Gram;
use crate::centring::{map_with_diagonal, zero_diagonal_form};
use crate::cones::spectral::decompose;
use crate::cones::{Rounding, Verdict, check_positive_definite};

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
        let (proven, mut values) = (self.is_proven(), self.into_values());
        if let Some(i) = (0..values.rows()).find(|&i| values[(i, i)] <= 0.0) {
            let own = Exact(values[(i, i)]);
            return Err(invalid_data!("its kernel with itself is {own}, so it cannot be normalised; use the feature geometry").at_object(i));
        }
        map_with_diagonal(&mut values, Geometry::normalise);
        Self::computed(values, proven)
    }

    /// The elementwise product, which is positive definite if both are (Schur).
    ///
    /// # Errors
    /// If the sizes differ, or an entry overflows.
    pub fn product(self, other: &Self) -> Result<Self> {
        let (proven, mut values) = (self.is_proven() && other.is_proven(), self.into_values());
        if values.shape() != other.values().shape() {
            return Err(invalid_data!(
                "kernels on {} and {} objects have no product",
                values.rows(),
                other.values().rows()
            ));
        }
        values
            .as_mut_slice()
            .iter_mut()
            .zip(other.values().as_slice())
            .for_each(|(value, factor)| *value *= factor);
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
        let (whole, n) = (exponent.fract() == 0.0, self.values().rows());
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
        let (normalised, n) = (self.clone().normalised()?.into_values(), self.values().rows());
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

    fn map(self, proven: bool, function: impl Fn(f64) -> f64) -> Result<Self> {
        let mut values = self.into_values();
        values.as_mut_slice().iter_mut().for_each(|value| *value = function(*value));
        Self::computed(values, proven)
    }
}

/// For each rate `t`, whether `exp(−tC)` is positive definite. That can hold for some rates even if
/// the symmetric `C` is not conditionally negative definite. Each verdict is on the normalised kernel.
///
/// ```
/// use sch_core::{Context, Matrix, scan_rates};
///
/// // The paths of the complete bipartite graph on 2 + 3 nodes: positive definite from t = ½ ln 2 on.
/// let paths = Matrix::from_fn(5, 5, |i, j| if i == j { 0.0 } else { 1.0 + f64::from((i < 2) == (j < 2)) });
/// let verdicts = scan_rates(paths, &[0.34, 0.35], &Context::new())?;
/// assert!(!verdicts[0].holds() && verdicts[1].holds());
/// # Ok::<(), sch_core::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, finite and symmetric, a rate is not positive and finite, the kernel
/// overflows, or the work is beyond a budget.
pub fn scan_rates(costs: Matrix, rates: &[f64], cx: &Context) -> Result<Vec<Verdict>> {
    let costs = Gram::computed(zero_diagonal_form(Gram::new(costs, cx)?.into_values())?, false)?;
    let verdict = |&rate: &f64| {
        require_positive("rate", rate)?;
        check_positive_definite(
            &costs.clone().map(false, |cost| (-rate * cost).exp())?,
            Rounding::EXACT,
            cx,
        )
    };
    rates.iter().map(verdict).collect()
}

fn require_positive(name: &str, value: f64) -> Result<()> {
    if value.is_finite() && value > 0.0 {
        return Ok(());
    }
    Err(invalid_parameter!("the {name} must be a finite number above 0, not {}", Exact(value)))
}
