//! The global alignment kernel (Cuturi and others 2007), with its triangular form (Cuturi 2011).
//!
//! With `k(i, j)` the weight of a cell, the sum over the warping paths to that cell is
//!
//! ```text
//! M(i, j) = k(i, j)·(M(i − 1, j − 1) + M(i − 1, j) + M(i, j − 1))
//! ```
//!
//! and the kernel is `M` at the last cell.

use sch_base::simd::{Isa, Simd};
use sch_base::vectors::squared_distance;
use sch_base::{Context, Cost, Matrix, Result, invalid_data};

use super::diagonals::{Pair, Step, expected_path, soft_gradient};
use super::paths::Cell;
use super::spacing::median_distance;
use super::{Series, average, lanes, scratch, warp};
use crate::barycentre::Barycentres;
use crate::checks::{self, positive, row_fits, same_dimension};
use crate::fast::Corridor;
use crate::fast::{Family, Group, Outcome, Tier, Workload, costs_on_lanes};
use crate::gradient::{Gradient, Gradients, Loss};
use crate::mapping::{ExpectedMapping, Mappings};
use crate::semiring::{Soft, step_work};

/// The most points from which the default `σ` is taken.
const SAMPLED_POINTS: usize = 2000;
/// Points closer than this share of `σ` have a weight that rounds to 1.
const RESOLUTION: f64 = 3e-8;

/// Cuturi's global alignment kernel, which is always positive definite. It sums over all warping
/// paths, on which a cell weighs `wg/(2 − wg)`, with `g = exp(−‖x_i − y_j‖²/2σ²)` and the triangular
/// weight `w`. Its temperature is 1, so the cost is `−ln K`.
///
/// ```
/// use sch_combinatorial::{Context, Cost, Gak, Matrix};
///
/// // Every cell of two equal, flat series weighs 1, so the kernel counts the 13 paths.
/// let flat = Matrix::zeros(3, 1)?;
/// assert!((Gak::new(1.0)?.between(&flat, &flat, &Context::new())? + 13f64.ln()).abs() < 1e-14);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Gak {
    sigma: f64,
    /// The order of the triangle, or infinity for none.
    pub(crate) triangle: f64,
}

impl Gak {
    /// The kernel of bandwidth `σ`, with `w = 1`.
    ///
    /// # Errors
    /// Unless `σ` is positive and finite.
    pub fn new(sigma: f64) -> Result<Self> {
        Ok(Self { sigma: positive("sigma", sigma)?, triangle: f64::INFINITY })
    }

    /// Takes `σ` from the data: the median distance above 0 among at most 2,000 evenly spaced points
    /// (1 if there is none), times the root of the median length.
    ///
    /// # Errors
    /// If there is no series, one is empty or not finite, or their channels differ.
    pub fn fitted(series: &[Matrix]) -> Result<Self> {
        for (i, member) in series.iter().enumerate() {
            Series::new(member).map_err(|error| error.at_object(i))?;
            same_dimension(&series[0], member).map_err(|error| error.at_pair(0, i))?;
        }
        checks::scale(&Vec::from_iter(series), 0.0, "sigma")?;
        let length = median(series.iter().map(|member| member.rows() as f64).collect());
        let length =
            length.ok_or_else(|| invalid_data!("there are no series to take sigma from"))?;
        // Sorted by their values, so that the sample does not depend on the order of the series.
        let mut sorted = Vec::from_iter(series);
        sorted
            .sort_by(|a, b| a.as_slice().partial_cmp(b.as_slice()).expect("the values are finite"));
        let all: Vec<&[f64]> = sorted.into_iter().flat_map(Matrix::iter_rows).collect();
        let count = all.len().min(SAMPLED_POINTS);
        let points: Vec<&[f64]> = (0..count).map(|k| all[k * all.len() / count]).collect();
        Self::new(median_distance(&points).unwrap_or(1.0) * length.sqrt())
    }

    /// Sets `w = max(0, 1 − |i − j|/order)`, which skips the cells far from the diagonal. Series whose
    /// lengths differ by the order or more then have the kernel 0.
    ///
    /// # Errors
    /// Unless the order is positive and finite.
    pub fn with_triangle(self, order: f64) -> Result<Self> {
        Ok(Self { triangle: positive("the triangle", order)?, ..self })
    }

    /// The bandwidth.
    pub fn sigma(&self) -> f64 {
        self.sigma
    }

    fn pair<'a>(&self, x: &'a Matrix, y: &'a Matrix, cx: &Context) -> Result<Pair<'a>> {
        let both = [&Series::new(x)?, &Series::new(y)?];
        same_dimension(x, y)?;
        self.require_scale(&both, false)?;
        let step = Step::Gak { sigma: self.sigma, triangle: self.triangle };
        Pair::new(x, y, self.corridor(both[0], both[1]), step, cx)
    }

    fn corridor(&self, x: &Series, y: &Series) -> Corridor {
        let lag = (self.triangle.ceil() - 1.0) as usize;
        Corridor { lengths: (x.len(), y.len()), below: lag, above: lag }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    let count = values.len();
    if count == 0 {
        return None;
    }
    let mut ranked = |rank: usize| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    Some(0.5 * (ranked(count / 2) + ranked((count - 1) / 2)))
}

impl Cost for Gak {
    type Object = Matrix;
    type Prepared = Series;

    fn temperature(&self) -> f64 {
        1.0
    }

    fn prepare(&self, series: &Matrix) -> Result<Series> {
        Series::new(series)
    }

    fn admit(&self, x: &Series, y: &Series, cx: &Context) -> Result<f64> {
        same_dimension(&x.points, &y.points)?;
        row_fits(self.scratch(x, y), cx)?;
        Ok(self.corridor(x, y).cells() * (step_work(1.0) + x.points.columns() as f64))
    }

    costs_on_lanes!();

    fn footprint(&self, series: &Series) -> usize {
        series.footprint()
    }

    fn scratch(&self, x: &Series, y: &Series) -> f64 {
        scratch(self.corridor(x, y), 1.0)
    }

    fn require_scale(&self, series: &[&Series], for_distances: bool) -> Result<()> {
        let points = Vec::from_iter(series.iter().map(|member| &member.points));
        checks::scale(&points, if for_distances { RESOLUTION * self.sigma } else { 0.0 }, "sigma")
    }

    fn is_positive_definite(&self, _: &[&Series]) -> bool {
        true
    }
}

impl Mappings for Gak {
    fn expected_mapping(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<ExpectedMapping> {
        expected_path(Isa::detect(), &self.pair(x, y, cx)?, cx)
    }
}

impl Gradients for Gak {
    fn cost_gradient(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Gradient> {
        soft_gradient(Isa::detect(), &self.pair(x, y, cx)?, cx)
    }
}

impl Barycentres for Gak {
    fn barycentre(
        &self,
        members: &[&Matrix],
        start: &Matrix,
        loss: Loss,
        steps: usize,
        cx: &Context,
    ) -> Result<Matrix> {
        average::admit(self, members, start, steps, cx)?;
        average::by_descent(self, members, start, loss, steps, cx)
    }
}

impl Family for Gak {
    type Shared = ();

    fn tiers(&self) -> &'static [Tier] {
        Tier::at(self.sigma * self.sigma)
    }

    fn workload(&self, x: &Series, y: &Series) -> Workload {
        Series::workload(self.corridor(y, x))
    }

    #[inline(always)]
    fn lanes<S: Simd>(
        &self,
        simd: S,
        tier: Tier,
        group: Group<'_, Series>,
        (): &mut (),
    ) -> Result<Outcome> {
        let cell = Cell::Gak { sigma: self.sigma, triangle: self.triangle };
        lanes::warp(simd, tier, cell, group, |y, x| self.corridor(y, x))
    }

    fn plain(&self, x: &Series, y: &Series, cx: &Context) -> Result<f64> {
        let rate = 0.5 / (self.sigma * self.sigma);
        warp(&Soft(1.0), self.corridor(x, y), cx, |i, j| {
            // −ln(wg/(2 − wg)), with wg = e^(−exponent).
            let lag = -(-(i.abs_diff(j) as f64) / self.triangle).ln_1p();
            let exponent = rate * squared_distance(x.points.row(i), y.points.row(j)) + lag;
            exponent + (-(-exponent).exp_m1()).ln_1p()
        })
    }
}
