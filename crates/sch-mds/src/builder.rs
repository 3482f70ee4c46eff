//! The parameters of a map.

use sch_base::suggestions::Cause;
use sch_base::tiles::evaluate::square_size;
use sch_base::{Context, Matrix, Pairwise, Result, invalid_data, invalid_parameter};
use sch_bernstein::Transform;
use sch_core::{Distribution, Weights};

use crate::map::Map;
use crate::problem::{Fit, Problem};
use crate::shares::Shares;
use crate::solver::Solver;
use crate::{constrained, exact, landmark};

/// The parameters of a weighted MDS. [`Mds::fit`] makes a [`Map`].
///
/// ```
/// use sch_mds::{Context, Matrix, Mds, PointSpace, VectorMeasure, Weights};
///
/// let cx = Context::new();
/// let points = Matrix::from_rows(&[[0.0], [4.0], [10.0]])?;
/// let space = PointSpace::new(points, &VectorMeasure::Euclidean, &cx)?;
/// // The last object is supplementary: it is placed, but does not shape the map.
/// let map = Mds::new(1).weights(Weights::new(vec![3.0, 1.0, 0.0])?).fit(&space, &cx)?;
/// assert!((map.eigenvalues()[0] - 3.0).abs() < 1e-12);
/// assert!((map.coordinates()[(2, 0)] - 9.0).abs() < 1e-12);
/// # Ok::<(), sch_mds::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Mds {
    axes: Option<usize>,
    scree: usize,
    transform: Transform,
    weights: Option<Weights>,
    origin: Option<Distribution>,
    constraints: Option<Matrix>,
    condition: Option<Matrix>,
    solver: Solver,
    tolerance: f64,
    seed: u64,
}

impl Mds {
    /// A map with this many axes, or fewer if fewer eigenvalues are positive.
    pub fn new(axes: usize) -> Self {
        Self { axes: Some(axes), ..Self::all_axes() }
    }

    /// A map with an axis for each positive eigenvalue.
    pub fn all_axes() -> Self {
        Self {
            axes: None,
            scree: 0,
            transform: Transform::identity(),
            weights: None,
            origin: None,
            constraints: None,
            condition: None,
            solver: Solver::Auto,
            tolerance: 1e-8,
            seed: 0,
        }
    }

    /// Transforms the squared distances, in fitting and in [`Map::project`] alike.
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Weighs the objects, equally by default. An object of weight 0 is supplementary.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Puts the origin at the barycentre of this distribution, by default that of the weights.
    pub fn origin(self, origin: Distribution) -> Self {
        Self { origin: Some(origin), ..self }
    }

    /// Takes the axes that these columns, with a row for each object, explain best: db-RDA, and so RDA and
    /// CCA. An eigenvalue is then the variance that they explain along its axis, and the coordinates are
    /// the objects' own projections on the axes.
    pub fn constrain(self, columns: Matrix) -> Self {
        Self { constraints: Some(columns), ..self }
    }

    /// Maps what is left of the objects after their regression on these columns. [`Map::project`] does not
    /// know a new object's values of them, and takes those to be the means.
    pub fn condition(self, columns: Matrix) -> Self {
        Self { condition: Some(columns), ..self }
    }

    /// Chooses the solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Asks for this many values in [`Map::spectrum`]. The iterative solver finds those beyond
    /// the axes to 10⁻⁴ of the first, which is enough for a plot.
    pub fn scree(self, values: usize) -> Self {
        Self { scree: values, ..self }
    }

    /// The largest `‖Ku − λu‖/λ` that the iterative solver accepts for an axis, 10⁻⁸ by default.
    /// The error of the eigenvalue is about its square.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Seeds the choice of landmarks and the start of the iterative solver, 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Maps the objects of a source.
    ///
    /// # Errors
    /// If there are fewer than two objects, the weights or the origin do not match them, a
    /// parameter is out of range, the work is beyond a budget, or the solver does not converge.
    pub fn fit(&self, source: &dyn Pairwise, cx: &Context) -> Result<Map> {
        let n = square_size(source)?;
        if n < 2 {
            let error = invalid_data!("a map needs at least two objects, but there is only {n}");
            return Err(if n == 1 { error.because(Cause::OneObject) } else { error });
        }
        if self.axes == Some(0) {
            return Err(invalid_parameter!("a map needs at least one axis"));
        }
        if !(1e-14..=1e-2).contains(&self.tolerance) {
            let given = self.tolerance;
            return Err(invalid_parameter!(
                "the tolerance must be from 1e-14 to 0.01, not {given:e}"
            ));
        }
        let weights = match &self.weights {
            Some(weights) => Shares::of(weights.as_distribution().over(n)?),
            None => Shares::equal(n),
        };
        let origin = self.origin.as_ref().map(|origin| origin.over(n)).transpose()?.map(Shares::of);
        let problem = Problem {
            source: &self.transform.of(source),
            weights: &weights,
            origin: origin.as_ref().unwrap_or(&weights),
            axes: self.axes.map(|axes| axes.min(n)),
            scree: self.scree.min(n),
            tolerance: self.tolerance,
            seed: self.seed,
        };
        Map::new(self.solve(&problem, cx)?, self.transform.clone(), cx)
    }

    fn solve(&self, problem: &Problem<'_>, cx: &Context) -> Result<Fit> {
        if self.constraints.is_none() && self.condition.is_none() {
            return match self.solver {
                Solver::Landmark(count) => landmark::fit(problem, count, cx),
                solver => exact::fit(problem, solver, cx),
            };
        }
        if self.origin.is_some() || !matches!(self.solver, Solver::Auto | Solver::Dense) {
            let error = invalid_parameter!("a constrained map has its own origin and solver");
            return Err(error.or("leave them out"));
        }
        constrained::fit(problem, self.constraints.as_ref(), self.condition.as_ref(), cx)
    }
}
