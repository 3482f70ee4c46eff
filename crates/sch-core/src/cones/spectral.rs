//! The cones that eigenvalues decide.

use sch_base::resources::budget::{afford, reserve};
use sch_base::resources::task::Task;
use sch_base::text::Exact;
use sch_base::vectors::{length, scale};
use sch_base::{Context, Matrix, Result, invalid_data};

use super::Rounding;
use crate::centring::centre;
use crate::internal::ZERO_EIGENVALUE;
use crate::internal::linalg::{EIGEN_COPIES, EIGEN_WORK, Eigen, symmetric_eigen};
use crate::kernels::Gram;

/// Whether a matrix lies in a cone, and if not, the proof and the culprits.
#[derive(Clone, Debug)]
pub struct Verdict {
    eigenvalues: Vec<f64>,
    tolerance: f64,
    witness: Option<Vec<f64>>,
    blame: Vec<f64>,
}

impl Verdict {
    pub(crate) fn new(eigen: &Eigen, rounding: Rounding, centred: bool) -> Self {
        let n = eigen.values.len();
        let tolerance = (ZERO_EIGENVALUE * eigen.norm()).max(rounding.eigenvalue_allowance(n));
        let negative = || (0..n).rev().take_while(|&k| eigen.values[k] < -tolerance);
        let total: f64 = negative().map(|k| eigen.values[k]).sum();
        let mut blame = vec![0.0; n];
        for k in negative() {
            let share = eigen.values[k] / total;
            blame
                .iter_mut()
                .zip(eigen.vectors.row(k))
                .for_each(|(blame, u)| *blame += share * u * u);
        }
        let witness = negative().next().map(|k| {
            let mut witness = eigen.vectors.row(k).to_vec();
            let mean = if centred { witness.iter().sum::<f64>() / n as f64 } else { 0.0 };
            witness.iter_mut().for_each(|entry| *entry -= mean);
            let largest = witness.iter().fold(0.0, |most: f64, x| {
                if x.abs() > most.abs() * (1.0 + 1e-9) { *x } else { most }
            });
            scale(&mut witness, largest.signum());
            witness
        });
        Self { eigenvalues: eigen.values.clone(), tolerance, witness, blame }
    }

    /// Whether no eigenvalue is negative beyond the tolerance.
    pub fn holds(&self) -> bool {
        self.witness.is_none()
    }

    /// If the check fails, a vector `z` of length 1 that proves it. For a kernel `z′Kz < 0`. For
    /// squared distances or costs, `Σz = 0` and `z′Dz > 0`.
    pub fn witness(&self) -> Option<&[f64]> {
        self.witness.as_deref()
    }

    /// In decreasing order: those of the kernel, or of the scalar products `B` about the mean.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }

    /// The size within which an eigenvalue counts as zero: `max(10⁻¹⁰‖B‖, 2√n·s)`, where `s` is the
    /// root-mean-square error of the [`Rounding`].
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// The number of positive eigenvalues.
    pub fn rank(&self) -> usize {
        self.eigenvalues.iter().filter(|value| **value > self.tolerance).count()
    }

    /// The number of negative eigenvalues.
    pub fn negative_eigenvalues(&self) -> usize {
        self.eigenvalues.iter().filter(|value| **value < -self.tolerance).count()
    }

    /// The negative eigenvalues' share of the sum of all magnitudes.
    pub fn negative_share(&self) -> f64 {
        let negative = self.eigenvalues.iter().filter(|value| **value < -self.tolerance);
        let total: f64 = self.eigenvalues.iter().map(|value| value.abs()).sum();
        if self.holds() { 0.0 } else { -negative.sum::<f64>() / total }
    }

    /// Each object's share of the negative part of the spectrum, `Σ λ·u_i² / Σ λ`, or zeros.
    pub fn blame(&self) -> &[f64] {
        &self.blame
    }
}

/// Whether `z′Kz ≥ 0` for every `z`.
///
/// ```
/// use sch_core::{Context, Gram, Matrix, Rounding, check_positive_definite};
///
/// let cx = Context::new();
/// let kernel = Gram::new(Matrix::from_rows(&[[1.0, 2.0], [2.0, 1.0]])?, &cx)?;
/// let verdict = check_positive_definite(&kernel, Rounding::EXACT, &cx)?;
/// let z = verdict.witness().unwrap();
/// assert!(z[0] * z[0] + 4.0 * z[0] * z[1] + z[1] * z[1] < 0.0);
/// # Ok::<(), sch_core::Error>(())
/// ```
///
/// # Errors
/// If the work is beyond a budget.
pub fn check_positive_definite(kernel: &Gram, rounding: Rounding, cx: &Context) -> Result<Verdict> {
    Ok(Verdict::new(&decompose(kernel.values(), cx)?, rounding, false))
}

/// Whether `z′Cz ≤ 0` for every `z` that sums to 0. The symmetric `C` may have any diagonal and any
/// signs. For squared distances this is being Euclidean, and [`Diagnosis`](crate::Diagnosis) also
/// offers the repairs.
///
/// # Errors
/// If the matrix is not square, finite and symmetric, or the work is beyond a budget.
pub fn check_conditionally_negative_definite(
    costs: Matrix,
    rounding: Rounding,
    cx: &Context,
) -> Result<Verdict> {
    Ok(Verdict::new(&decompose_centred(Gram::new(costs, cx)?.values(), cx)?, rounding, true))
}

/// Whether every elementwise power of the kernel is positive definite, which is when `−ln K` is
/// conditionally negative definite. The witness is one for `−ln K`.
///
/// # Errors
/// If an entry is not above 0, or the work is beyond a budget.
pub fn check_infinitely_divisible(
    kernel: &Gram,
    rounding: Rounding,
    cx: &Context,
) -> Result<Verdict> {
    let (values, n) = (kernel.values(), kernel.values().rows());
    if let Some(k) = values.as_slice().iter().position(|value| *value <= 0.0) {
        let value = Exact(values.as_slice()[k]);
        return Err(invalid_data!(
            "the kernel is {value}, but its logarithm needs entries above 0"
        )
        .at_pair(k / n, k % n));
    }
    admit_spectrum(n, cx)?;
    // An error in k is one of 1/k times that in ln k.
    let inverses: Vec<f64> = values.as_slice().iter().map(|value| value.recip()).collect();
    let rounding = rounding.scaled(length(&inverses) / n as f64);
    // Normalising first leaves B as it is, and makes a kernel of rank 1 exactly flat.
    let roots: Vec<f64> = (0..n).map(|i| values[(i, i)].sqrt()).collect();
    let cost = |i: usize, j: usize| {
        Some(-(values[(i, j)] / roots[i] / roots[j]).ln()).filter(|cost| cost.abs() > 1e-15)
    };
    let costs = Matrix::from_fn(n, n, |i, j| cost(i.max(j), i.min(j)).unwrap_or(0.0));
    Ok(Verdict::new(&decompose_centred(&costs, cx)?, rounding, true))
}

/// Checks that the spectrum of so many objects is within the budgets.
pub fn admit_spectrum(n: usize, cx: &Context) -> Result<()> {
    let (what, size) = (format!("the spectrum of {n} objects"), n as f64);
    reserve(cx, (EIGEN_COPIES + 1.0) * size * size, &what, "take a sample of the objects")?;
    afford(cx, EIGEN_WORK * size.powi(3), &what, "take a sample of the objects")
}

pub(crate) fn decompose(matrix: &Matrix, cx: &Context) -> Result<Eigen> {
    admit_spectrum(matrix.rows(), cx)?;
    Task::start(cx, "eigenvalues", 0)?;
    symmetric_eigen(matrix.clone(), Some(cx))
}

/// The spectrum of `B = −½ HCH`.
pub(crate) fn decompose_centred(costs: &Matrix, cx: &Context) -> Result<Eigen> {
    admit_spectrum(costs.rows(), cx)?;
    Task::start(cx, "eigenvalues", 0)?;
    symmetric_eigen(about_the_mean(costs.clone()), Some(cx))
}

pub(crate) fn about_the_mean(mut costs: Matrix) -> Matrix {
    let n = costs.rows();
    centre(&mut costs, &vec![1.0 / n as f64; n], -0.5);
    costs
}
