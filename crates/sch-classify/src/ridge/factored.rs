//! Ridge under one penalty, from a Cholesky factor. The notation is that of the [parent module](super).
//!
//! Let `A = LL′` be the weighted scalar products plus `P·I`, with the unit vector `s` along `√w` lifted to the
//! eigenvalue `c`. If no eigenvalue is negative, `G/P = A⁻¹ − ss′/(c + P)`. So `V` is `L⁻ᵀ` with `s` as a last column.

use sch_base::buffers::{Buffers, Counted, Footprint};
use sch_base::resources::budget::sharing;
use sch_base::resources::parallel::{self, blocks};
use sch_base::vectors::{dot, largest_magnitude, scale, unit_scale};
use sch_base::{Context, Matrix, Result};
use sch_core::internal::change_and_map_rows;
use sch_core::internal::linalg::Cholesky;

use super::dual::admit_exact;
use super::linear::Linear;
use super::problem::Problem;
use super::products::{Form, Formed, Products};
use super::projector::{Filter, Projector, System, Vectors};

/// Under a penalty below this share of the trace, the rounding in eigenvalues of 0 would show in the predictions.
const LEAST_PENALTY: f64 = 1e-10;
/// The columns of targets that share a pass over the factor.
const COLUMNS_OF_A_JOB: usize = 6;

/// `A` is multiplied by a power of two, its `unit`, before it is factored.
pub(super) struct Factored {
    factor: Counted<Cholesky>,
    unit: f64,
    /// That of the products, which serves as `c`.
    trace: f64,
    /// `L⁻¹√w·(Y − means)`.
    components: Matrix,
    mean_distances: Vec<f64>,
    /// `V`, once it has been asked for.
    vectors: Option<Counted<Matrix>>,
}

impl Factored {
    /// Checks the budgets, for the factor and its inverse.
    pub fn admit(problem: &Problem<'_>, cx: &Context) -> Result<()> {
        /// The rest is for the batches that are held out.
        const COPIES: f64 = 2.5;
        admit_exact(problem, COPIES, 1.0, cx)
    }

    /// Whether it is accurate under this penalty.
    pub fn suits(products: &Products, penalty: f64) -> bool {
        products.trace > 0.0 && penalty >= LEAST_PENALTY * products.trace
    }

    /// None if `A` is not positive definite.
    pub fn new(
        products: Products,
        penalty: f64,
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Option<Self>> {
        let trace = products.trace;
        let unit = unit_scale(trace.max(penalty));
        let form = Form { lift: trace, shift: penalty, unit };
        let Formed { matrix, mean_distances } = products.into_form(form, problem, cx)?;
        let threads = sharing(cx, matrix.footprint(), 0.0);
        let Some(factor) = Cholesky::of_triangle(matrix, Some(&threads))? else { return Ok(None) };
        let components = solved(&problem.centred, |rows| factor.solve(rows), &threads)?;
        let factor = cx.count(factor);
        Ok(Some(Self { factor, unit, trace, components, mean_distances, vectors: None }))
    }
}

impl System for Factored {
    fn largest_eigenvalue(&self) -> f64 {
        self.trace
    }

    /// The penalty is the one that it was factored with.
    fn rule(&self, _: f64, problem: &Problem<'_>, cx: &Context) -> Result<Linear> {
        let solve = |rows: &mut Matrix| self.factor.solve_transposed(rows);
        let mut duals = solved(&self.components, solve, &sharing(cx, 0.0, 0.0))?;
        scale(duals.as_mut_slice(), self.unit);
        Ok(problem.rule_of_duals(&duals, &self.mean_distances))
    }

    fn projector(
        &mut self,
        penalties: &[f64],
        problem: &Problem<'_>,
        cx: &Context,
    ) -> Result<Projector<'_>> {
        let n = problem.objects();
        let penalty = penalties[0];
        let mut vectors = cx.matrix((n, n + 1), format_args!("ridge on {n} objects"), "")?;
        self.factor.invert_into(&mut vectors, &sharing(cx, 0.0, 0.0))?;
        let diagonal = change_and_map_rows(&mut vectors, &sharing(cx, 0.0, 0.0), |i, row| {
            row[n] = problem.shares[i].sqrt();
            dot(&row[i..n], &row[i..n])
        })?;

        let mut factors = vec![1.0; n];
        factors.push(-(self.unit * (self.trace + penalty)).recip());
        let scale = self.unit * penalty;
        // Two copies of an object each have half of the largest eigenvalue of `A⁻¹` on its diagonal.
        let inverse_of_least = (2.0 * largest_magnitude(&diagonal)).min(scale.recip());
        let condition = self.unit * (self.trace + penalty) * inverse_of_least;
        Ok(Projector {
            vectors: Vectors::Stored(self.vectors.insert(vectors)),
            components: &self.components,
            filters: vec![Filter { penalty, factors, scale, condition }],
            has_identity: false,
        })
    }
}

/// Solves for each column, with a function that takes them as rows.
fn solved(columns: &Matrix, solve: impl Fn(&mut Matrix) + Sync, cx: &Context) -> Result<Matrix> {
    let (n, count) = columns.shape();
    let parts = parallel::map(cx, blocks(count, COLUMNS_OF_A_JOB), |some| {
        let mut rows = Matrix::from_fn(some.len(), n, |k, i| columns[(i, some.start + k)]);
        solve(&mut rows);
        Ok(rows)
    })?;
    Ok(Matrix::from_fn(n, count, |i, k| parts[k / COLUMNS_OF_A_JOB][(k % COLUMNS_OF_A_JOB, i)]))
}
