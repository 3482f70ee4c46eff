//! The form in which every way of solving gives `G`: `V·diag(f)·V′`, where only the factors `f` depend on the
//! penalty. The notation is that of the [parent module](super).

use sch_base::vectors::scale;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::ZERO_EIGENVALUE;

use super::linear::Linear;
use super::problem::Problem;

/// An eigenvalue below this share of the matrix's norm is 0. A penalty damps small ones, so they are kept further
/// down than elsewhere.
pub(super) const LEAST_EIGENVALUE: f64 = 1e-3 * ZERO_EIGENVALUE;
/// How far rounding puts a held-out value off, for each unit of the condition number.
const ROUNDING_PER_CONDITION: f64 = 100.0 * f64::EPSILON;
/// A cap on that, which is reached only below the penalties that are tuned, where it would tie all scores.
const MOST_ROUNDING: f64 = 1e-4;

/// The scalar products of a problem, decomposed.
pub(super) trait System {
    /// `λ₁`, or a bound on it.
    fn largest_eigenvalue(&self) -> f64;

    /// The rule for new objects.
    fn rule(&self, penalty: f64, problem: &Problem<'_>, cx: &Context) -> Result<Linear>;

    /// `G` under each of these penalties.
    fn projector(
        &mut self,
        penalties: &[f64],
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Projector<'_>>;
}

/// `G` under some penalties.
pub(super) struct Projector<'a> {
    /// `V` is in its first columns, one for each factor. It has a row for each object.
    pub vectors: &'a Matrix,
    /// `V′√w·(Y − means)`. The rows that it lacks at the end are 0.
    pub components: &'a Matrix,
    /// One for each penalty.
    pub filters: Vec<Filter>,
    /// Whether the identity is added to `G`. The factors are then negative.
    pub has_identity: bool,
}

/// The part of `G` that depends on the penalty.
pub(super) struct Filter {
    pub penalty: f64,
    /// `f/scale`.
    pub factors: Vec<f64>,
    /// It is taken out of `G`, which would underflow under a tiny penalty.
    pub scale: f64,
    /// `(λ₁ + P)/(λₙ + P)`.
    pub condition: f64,
}

impl Filter {
    /// How far rounding can put a held-out value off, for targets of size 1. It grows with the condition, which
    /// copies of an object make huge. The error is in proportion to the object's own residual, so a tie that it
    /// decided would give the object's class away.
    pub fn rounding(&self) -> f64 {
        (ROUNDING_PER_CONDITION * self.condition).min(MOST_ROUNDING)
    }
}

/// Multiplies each row of the components by a function of its eigenvalue.
pub(super) fn filtered(components: &Matrix, values: &[f64], factor: impl Fn(f64) -> f64) -> Matrix {
    let mut rows = components.clone();
    for (k, &value) in values.iter().enumerate() {
        scale(rows.row_mut(k), factor(value));
    }
    rows
}
