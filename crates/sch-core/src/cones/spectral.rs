//! The checks that eigenvalues decide.
//!
//! A kernel `K` is positive definite if it has no negative eigenvalue. By Schoenberg's theorem, squared
//! distances `D` are Euclidean exactly when the scalar products `B = −½ HDH` are positive definite, with
//! the centring matrix `H = I − 11′/n`. An eigenvector `u` of a negative eigenvalue `λ` is a witness.

use sch_base::text::Exact;
use sch_base::vectors::{length, scale};
use sch_base::{Context, Matrix, Result, invalid_data};

use super::rounding::Rounding;
use crate::algebra::linalg::{Eigen, ZERO_EIGENVALUE};
use crate::algebra::spectrum::{admit_spectrum, decompose, decompose_centred};
use crate::centring::centre_vector;
use crate::kernels::Gram;

/// Entries of a witness within this share of each other tie, so that rounding does not pick its sign.
const TIE: f64 = 1e-9;
/// A logarithm below this is that of 1, but for rounding.
const ZERO_LOGARITHM: f64 = 1e-15;

/// Whether a matrix lies in a cone, and if not, the proof and the culprits.
#[derive(Clone, Debug)]
pub struct Verdict {
    eigenvalues: Vec<f64>,
    tolerance: f64,
    witness: Option<Vec<f64>>,
    blame: Vec<f64>,
}

impl Verdict {
    /// Judges a spectrum, which is that of scalar products about the mean if it is `centred`.
    pub(crate) fn new(eigen: &Eigen, rounding: Rounding, centred: bool) -> Self {
        let n = eigen.values.len();
        let tolerance = (ZERO_EIGENVALUE * eigen.norm()).max(rounding.eigenvalue_allowance(n));
        let negative = || (0..n).rev().take_while(|&k| eigen.values[k] < -tolerance);
        let total: f64 = negative().map(|k| eigen.values[k]).sum();
        let mut blame = vec![0.0; n];
        for k in negative() {
            let share = eigen.values[k] / total;
            for (blame, u) in blame.iter_mut().zip(eigen.vectors.row(k)) {
                *blame += share * u * u;
            }
        }
        let witness = negative().next().map(|k| witness_of(eigen.vectors.row(k), centred));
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

/// An eigenvector as a witness: its largest entry is positive and, if `centred`, it sums to 0.
pub(crate) fn witness_of(eigenvector: &[f64], centred: bool) -> Vec<f64> {
    let mut witness = eigenvector.to_vec();
    if centred {
        centre_vector(&mut witness);
    }
    let mut largest = 0.0f64;
    for &entry in &witness {
        if entry.abs() > largest.abs() * (1.0 + TIE) {
            largest = entry;
        }
    }
    scale(&mut witness, largest.signum());
    witness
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
    let values = kernel.values();
    let n = values.rows();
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
        let cost = -(values[(i, j)] / roots[i] / roots[j]).ln();
        if cost.abs() > ZERO_LOGARITHM { cost } else { 0.0 }
    };
    let costs = Matrix::from_fn(n, n, |i, j| cost(i.max(j), i.min(j)));
    Ok(Verdict::new(&decompose_centred(&costs, cx)?, rounding, true))
}
