//! The rates at which the exponential of a matrix of costs is a positive definite kernel.

use sch_base::{Context, Matrix, Result};

use super::rounding::Rounding;
use super::spectral::{Verdict, check_positive_definite};
use crate::centring::zero_diagonal_form;
use crate::kernels::{Gram, require_positive};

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
    let symmetric = Gram::new(costs, cx)?.into_values();
    let costs = Gram::computed(zero_diagonal_form(symmetric)?, false)?;
    let mut verdicts = Vec::new();
    for &rate in rates {
        require_positive("rate", rate)?;
        let kernel = costs.clone().map(false, |cost| (-rate * cost).exp())?;
        verdicts.push(check_positive_definite(&kernel, Rounding::EXACT, cx)?);
    }
    Ok(verdicts)
}
