//! The form in which every way of solving gives `G`: `V·diag(f)·V′`, where only the factors `f` depend on the
//! penalty. The notation is that of the [parent module](super).

use sch_base::vectors::{add_scaled, scale};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::ZERO_EIGENVALUE;
use sch_core::internal::linalg::{View, product};

use super::linear::Linear;
use super::problem::{Problem, weigh};
use crate::strips::first_columns;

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
    pub vectors: Vectors<'a>,
    /// `V′√w·(Y − means)`. The rows that it lacks at the end are 0.
    pub components: &'a Matrix,
    /// One for each penalty.
    pub filters: Vec<Filter>,
    /// Whether the identity is added to `G`. The factors are then negative, and the scale is 1.
    pub has_identity: bool,
}

/// `V`, which has a row for each object and a column for each factor.
pub(super) enum Vectors<'a> {
    /// It is in the first columns.
    Stored(&'a Matrix),
    /// Its row is `√w·((x − means)·axes + (0, …, 0, last))` for the point `x`. It is made again for each pass, which is
    /// no slower than fetching it.
    OfPoints { points: &'a Matrix, means: &'a [f64], axes: Matrix, last: f64 },
}

impl Projector<'_> {
    /// The columns of `V`.
    pub fn width(&self) -> usize {
        self.filters[0].factors.len()
    }

    /// The rows of `V` for some objects, given their `√w`.
    pub fn rows(&self, objects: &[usize], roots: &[f64]) -> Result<Matrix> {
        let width = self.width();
        match &self.vectors {
            Vectors::Stored(vectors) => {
                Matrix::from_vec(objects.len(), width, first_columns(vectors, objects, width))
            }
            Vectors::OfPoints { points, means, axes, last } => {
                let mut centred = first_columns(points, objects, means.len());
                for point in centred.chunks_mut(means.len()) {
                    add_scaled(point, -1.0, means);
                }
                let centred = View::new(&centred, objects.len(), means.len());
                let mut rows = product(centred, View::of(axes), None)?;
                for row in rows.as_mut_slice().chunks_mut(width) {
                    row[width - 1] = *last;
                }
                weigh(rows.as_mut_slice(), roots);
                Ok(rows)
            }
        }
    }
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
