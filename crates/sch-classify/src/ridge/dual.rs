//! Ridge from all the eigenpairs of the weighted scalar products, of which the negative ones are dropped. One
//! decomposition serves every penalty. The notation is that of the [parent module](super).

use sch_base::buffers::{Buffers, Counted, Footprint};
use sch_base::resources::budget::{afford, reserve, sharing};
use sch_base::settings;
use sch_base::{Context, Matrix, Result};
use sch_core::internal::linalg::{EIGEN_COPIES, View, product, symmetric_eigen};

use super::linear::Linear;
use super::problem::Problem;
use super::products::{Form, Formed, Products, transpose_into};
use super::projector::{Filter, LEAST_EIGENVALUE, Projector, System, Vectors, filtered};

/// Its first eigenpair is that of `√w`, which is no part of `G`.
pub(super) struct Dual {
    /// The eigenvalues, the largest first. Those that are negative, or lost in rounding, are 0.
    values: Vec<f64>,
    /// A row for each object, with its entry of each eigenvector.
    vectors: Counted<Matrix>,
    /// `u′√w·(Y − means)`, with a row for each eigenvalue.
    components: Matrix,
    mean_distances: Vec<f64>,
}

impl Dual {
    /// Checks the budgets.
    pub fn admit(problem: &Problem<'_>, cx: &Context) -> Result<()> {
        admit_exact(problem, EIGEN_COPIES, 10.0, cx)
    }

    pub fn new(products: Products, problem: &Problem<'_>, cx: &Context) -> Result<Self> {
        let n = problem.objects();
        let norm = products.norm(problem, cx)?;
        let floor = LEAST_EIGENVALUE * norm;
        let form = Form { lift: 2.0 * norm, shift: 0.0, unit: 1.0 };
        let Formed { matrix: half, mean_distances } = products.into_form(form, problem, cx)?;
        let lifted = half.to_matrix(&sharing(cx, 3.0 * half.footprint(), 0.0))?;
        drop(half);
        Self::admit(problem, cx)?;
        let eigen =
            symmetric_eigen(lifted, Some(&sharing(cx, EIGEN_COPIES * (n * n) as f64, 0.0)))?;
        let values = eigen.values.iter().map(|&value| if value > floor { value } else { 0.0 });

        let rows = cx.count(eigen.vectors);
        let mut vectors = cx.matrix((n, n), "the eigenvectors", "")?;
        transpose_into(&rows, vectors.as_mut_slice(), n, cx)?;
        let cx = &sharing(cx, 0.0, 0.0);
        let mut components = product(View::of(&rows), View::of(&problem.centred), Some(cx))?;
        components.row_mut(0).fill(0.0);
        Ok(Self { values: values.collect(), vectors, components, mean_distances })
    }

    fn filter(&self, penalty: f64) -> Filter {
        let least = self.values[self.values.len() - 1] + penalty;
        let mut factors = Vec::from_iter(self.values.iter().map(|value| least / (value + penalty)));
        factors[0] = 0.0;
        let condition = (self.largest_eigenvalue() + penalty) / least;
        Filter { penalty, factors, scale: penalty / least, condition }
    }
}

impl System for Dual {
    fn largest_eigenvalue(&self) -> f64 {
        self.values[1]
    }

    fn rule(&self, penalty: f64, problem: &Problem<'_>, cx: &Context) -> Result<Linear> {
        let inverse = |value: f64| if value > 0.0 { (value + penalty).recip() } else { 0.0 };
        let scaled = filtered(&self.components, &self.values, inverse);
        let cx = &sharing(cx, 0.0, 0.0);
        let duals = product(View::of(&self.vectors), View::of(&scaled), Some(cx))?;
        Ok(problem.rule_of_duals(&duals, &self.mean_distances))
    }

    fn projector(
        &mut self,
        penalties: &[f64],
        _: &Problem<'_>,
        _: &Context,
    ) -> Result<Projector<'_>> {
        Ok(Projector {
            vectors: Vectors::Stored(&self.vectors),
            components: &self.components,
            filters: penalties.iter().map(|&penalty| self.filter(penalty)).collect(),
            has_identity: false,
        })
    }
}

/// Checks that so many `copies` of an `n × n` matrix, and so many times `n³` operations, are within the budgets.
pub(super) fn admit_exact(
    problem: &Problem<'_>,
    copies: f64,
    cubes: f64,
    cx: &Context,
) -> Result<()> {
    let n = problem.objects();
    let what = format!("ridge on {n} objects");
    let suggestion = "take the nearest neighbours";
    let size = n as f64;
    let columns = problem.columns() as f64;
    reserve(cx, size * (copies * size + 5.0 * columns), &what, suggestion)
        .and_then(|_| afford(cx, size * size * (cubes * size + 100.0 * columns), &what, suggestion))
        .map_err(|error| {
            error.or(settings::SOLVER.to(format!("landmark:{}", (n / 5).clamp(2, 1000))))
        })
}
