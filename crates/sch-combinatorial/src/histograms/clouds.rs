//! Optimal transport between sets of points of any sizes.
//!
//! The ground costs of a pair are tabulated, and the masses are then two histograms. The plan is
//! that of [`plans`](super::plans) or, with an `ε`, of [`entropic`].

use sch_base::resources::budget::{afford, allocation, heap, reserve};
use sch_base::simd::Isa;
use sch_base::text::Exact;
use sch_base::{Context, Cost, Matrix, Result, invalid_data};

use super::Histogram;
use super::entropic::{self, Solution};
use super::plans::{best_plan, costs_in_use, least_cost, on_all_bins, simplex_work};
use crate::checks::{self, LARGEST_PARAMETER, positive, same_dimension};
use crate::gradient::{Gradient, Gradients};
use crate::ground::Ground;
use crate::mapping::{ExpectedMapping, Mappings};

/// Points with masses, which are rescaled to sum to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Cloud {
    pub(crate) points: Matrix,
    pub(crate) masses: Vec<f64>,
}

impl Cloud {
    /// Points of equal mass, one in each row.
    pub fn new(points: Matrix) -> Self {
        Self { masses: vec![1.0; points.rows()], points }
    }

    /// Gives each point its own mass. These are checked when clouds are compared.
    #[must_use]
    pub fn with_masses(self, masses: Vec<f64>) -> Self {
        Self { masses, ..self }
    }
}

/// A cloud that has been checked.
#[derive(Debug, PartialEq)]
pub struct PreparedCloud {
    points: Matrix,
    shares: Histogram,
}

/// Optimal transport between [`Cloud`]s: exact or, with an `ε`, entropic as for [`Sinkhorn`](crate::Sinkhorn).
///
/// ```
/// use sch_combinatorial::{Cloud, CloudTransport, Context, Cost, Ground, Matrix};
///
/// let x = Cloud::new(Matrix::from_rows(&[[0.0]])?);
/// let y = Cloud::new(Matrix::from_rows(&[[4.0], [8.0]])?).with_masses(vec![3.0, 1.0]);
/// assert_eq!(CloudTransport::new(Ground::euclidean()).between(&x, &y, &Context::new())?, 5.0);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CloudTransport {
    pub(crate) ground: Ground,
    pub(crate) epsilon: Option<f64>,
}

impl CloudTransport {
    /// Exact transport at these costs of moving a unit between two points.
    pub fn new(ground: Ground) -> Self {
        Self { ground, epsilon: None }
    }

    /// Adds `ε·KL(P | ab′)` to the cost of a plan.
    ///
    /// # Errors
    /// Unless it is positive and finite.
    pub fn with_epsilon(self, epsilon: f64) -> Result<Self> {
        Ok(Self { epsilon: Some(positive("epsilon", epsilon)?), ..self })
    }
}

impl Cost for CloudTransport {
    type Object = Cloud;
    type Prepared = PreparedCloud;

    fn temperature(&self) -> f64 {
        0.0
    }

    fn prepare(&self, Cloud { points, masses }: &Cloud) -> Result<PreparedCloud> {
        if masses.len() != points.rows() {
            return Err(invalid_data!(
                "it has {} masses for {} points",
                masses.len(),
                points.rows()
            ));
        }
        if let Some(k) = masses.iter().position(|mass| !(0.0..=LARGEST_PARAMETER).contains(mass)) {
            return Err(invalid_data!(
                "its point number {} has the mass {}, which must be from 0 to 1e150",
                k + 1,
                Exact(masses[k])
            ));
        }
        Ok(PreparedCloud { points: checks::points(points)?, shares: Histogram::of_shares(masses)? })
    }

    fn admit(&self, x: &PreparedCloud, y: &PreparedCloud, cx: &Context) -> Result<f64> {
        same_dimension(&x.points, &y.points)?;
        let (n, m) = (x.points.rows(), y.points.rows());
        let what = format_args!("transport between sets of {n} and {m} points");
        reserve(cx, self.scratch(x, y), what, "use sliced")?;
        let solving =
            self.epsilon.map_or(simplex_work(&x.shares, &y.shares), |_| entropic::work(n, m));
        Ok(solving + n as f64 * y.points.as_slice().len() as f64)
    }

    fn cost(&self, x: &PreparedCloud, y: &PreparedCloud, cx: &Context) -> Result<f64> {
        let ground = self.ground.table(&x.points, &y.points, cx)?;
        let (x, y) = (&x.shares, &y.shares);
        let Some(epsilon) = self.epsilon else { return least_cost(&ground, x, y, cx) };
        let costs = costs_in_use(&ground, x, y);
        Ok(Solution::new(Isa::detect(), &costs, &x.masses, &y.masses, epsilon, cx)?.cost())
    }

    fn footprint(&self, PreparedCloud { points, shares }: &PreparedCloud) -> usize {
        allocation::<f64>(points.as_slice().len()) + heap(&shares.bins) + heap(&shares.masses)
    }

    fn scratch(&self, x: &PreparedCloud, y: &PreparedCloud) -> f64 {
        let (n, m) = (x.points.rows(), y.points.rows());
        let cells = n as f64 * m as f64;
        cells
            + self.epsilon.map_or(2.0 * cells + 32.0 * (n + m) as f64, |_| entropic::scratch(n, m))
    }

    fn own_cost(&self, _: &PreparedCloud) -> Option<f64> {
        (self.epsilon.is_none() && !self.ground.is_custom()).then_some(0.0)
    }

    fn require_scale(&self, clouds: &[&PreparedCloud], for_distances: bool) -> Result<()> {
        let points = Vec::from_iter(clouds.iter().map(|cloud| &cloud.points));
        let temperature = if for_distances { self.epsilon.unwrap_or(0.0) } else { 0.0 };
        self.ground.require_scale(&points, temperature)
    }

    fn is_squared(&self) -> bool {
        self.epsilon.is_some() || self.ground.is_squared()
    }
}

impl Mappings for CloudTransport {
    fn expected_mapping(&self, x: &Cloud, y: &Cloud, cx: &Context) -> Result<ExpectedMapping> {
        let (x, y) = (&self.prepare(x)?, &self.prepare(y)?);
        afford(cx, self.admit(x, y, cx)?, "the transport plan", "")?;
        self.require_scale(&[x, y], false)?;
        let ground = self.ground.table(&x.points, &y.points, cx)?;
        let (x, y) = (&x.shares, &y.shares);
        let Some(epsilon) = self.epsilon else { return best_plan(&ground, x, y, cx) };
        let costs = costs_in_use(&ground, x, y);
        let solution = Solution::new(Isa::detect(), &costs, &x.masses, &y.masses, epsilon, cx)?;
        on_all_bins(solution.cost(), &solution.plan(), x, y, ground.shape(), cx)
    }
}

impl Gradients for CloudTransport {
    fn cost_gradient(&self, x: &Cloud, y: &Cloud, cx: &Context) -> Result<Gradient> {
        Gradient::of_mapping(&self.expected_mapping(x, y, cx)?, &self.ground, &x.points, &y.points)
    }
}
