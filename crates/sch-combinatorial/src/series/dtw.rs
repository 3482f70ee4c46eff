//! Dynamic time warping (Sakoe and Chiba 1978), and soft-DTW (Cuturi and Blondel 2017).
//!
//! The cost of warping the first `i` points of `x` onto the first `j` of `y` is
//!
//! ```text
//! R(i, j) = ground(x_i, y_j) + min(R(i − 1, j − 1), R(i − 1, j), R(i, j − 1))
//! ```
//!
//! Soft-DTW takes the soft-min in place of the minimum. A band leaves out the cells far from the
//! diagonal.

use sch_base::simd::{Isa, Simd};
use sch_base::{Context, Cost, Geometry, Matrix, Result, invalid_parameter};

use super::diagonals::{Pair, Step, best_path, expected_path, soft_gradient};
use super::paths::Cell;
use super::search::{self, Match};
use super::{NO_BAND, Series, average, bounds, corridor, lanes, scratch, warp};
use crate::barycentre::Barycentres;
use crate::checks::{non_negative, row_fits, same_dimension};
use crate::fast::Corridor;
use crate::fast::{Family, Group, Outcome, Tier, Workload, costs_on_lanes};
use crate::gradient::{Gradient, Gradients, Loss};
use crate::ground::Ground;
use crate::mapping::{ExpectedMapping, Mapping, Mappings};
use crate::semiring::{at_temperature, step_work};

/// How many times as long a cell takes in the reference recursion as on lanes.
const SCALAR_SLOWDOWN: f64 = 20.0;

/// Dynamic time warping of series with a row for each time. Above temperature 0 it is soft-DTW, and
/// [`Geometry::Divergence`](crate::Geometry) gives the soft-DTW divergence.
///
/// Its kernel is not positive definite in general. [`Gak`](crate::Gak) is.
///
/// ```
/// use sch_combinatorial::{Context, Dtw, Matrix};
///
/// let (x, y) = (Matrix::from_rows(&[[0.0], [2.0]])?, Matrix::from_rows(&[[0.0], [0.0], [5.0]])?);
/// let path = Dtw::new().mapping(&x, &y, &Context::new())?;
/// assert_eq!((path.cost(), path.pairs()), (9.0, &[(0, 0), (0, 1), (1, 2)][..]));
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Dtw {
    pub(crate) ground: Ground,
    band: usize,
    pub(crate) temperature: f64,
}

impl Dtw {
    /// The squared Euclidean ground cost, no band, and temperature 0.
    pub fn new() -> Self {
        Self { ground: Ground::squared(), band: NO_BAND, temperature: 0.0 }
    }

    /// Keeps the path within `band` of the diagonals through the two corners, so one always exists.
    pub fn with_band(self, band: usize) -> Self {
        Self { band, ..self }
    }

    /// Sets the cost of a cell.
    pub fn with_ground(self, ground: Ground) -> Self {
        Self { ground, ..self }
    }

    /// Sets the temperature, which is soft-DTW's `γ`.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_temperature(self, temperature: f64) -> Result<Self> {
        Ok(Self { temperature: non_negative("the temperature", temperature)?, ..self })
    }

    /// A warping path of least cost, in memory linear in the lengths.
    ///
    /// # Errors
    /// If a series is empty or not finite, the channels differ, or the work is beyond a budget.
    pub fn mapping(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Mapping> {
        best_path(Isa::detect(), &self.pair(x, y, cx)?, cx)
    }

    /// The band, if there is one.
    pub(crate) fn band(&self) -> Option<usize> {
        (self.band != NO_BAND).then_some(self.band)
    }

    fn pair<'a>(&'a self, x: &'a Matrix, y: &'a Matrix, cx: &Context) -> Result<Pair<'a>> {
        let both = [&Series::new(x)?, &Series::new(y)?];
        same_dimension(x, y)?;
        self.require_scale(&both, false)?;
        let step = Step::Ground { ground: &self.ground, temperature: self.temperature };
        Pair::new(x, y, self.corridor(both[0], both[1]), step, cx)
    }

    /// Subsequence DTW: the stretches of the recordings, of any length, that match the pattern best.
    /// Each is the best that overlaps none before it. A tie goes to the first recording, then to the
    /// earliest end, and then to the shortest stretch. There are fewer than `count` only if they cover
    /// all the recordings. A NaN in a recording is a gap, which no match covers.
    ///
    /// ```
    /// use sch_combinatorial::{Context, Dtw, Matrix};
    ///
    /// let pattern = Matrix::from_vec(3, 1, vec![0.0, 1.0, 0.0])?;
    /// let recording = Matrix::from_vec(7, 1, vec![5.0, 5.0, 0.0, 1.0, 1.0, 0.0, 5.0])?;
    /// let found = Dtw::new().search(&pattern, &[recording], 1, &Context::new())?;
    /// assert_eq!((found[0].times(), found[0].cost()), (2..6, 0.0));
    /// # Ok::<(), sch_combinatorial::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is a band or a temperature, a series is empty or infinite, the pattern has a gap, the channels
    /// differ, or the work is beyond the budget. An error's object is a recording.
    pub fn search(
        &self,
        pattern: &Matrix,
        recordings: &[Matrix],
        count: usize,
        cx: &Context,
    ) -> Result<Vec<Match>> {
        if self.band().is_some() || self.temperature > 0.0 {
            return Err(invalid_parameter!(
                "a search takes the best path of any length, so it has no band and no temperature"
            )
            .or("leave them out"));
        }
        search::best_matches(&self.ground, pattern, recordings, count, cx)
    }

    /// The windows of the pattern's length that match it best, once each channel of both has the mean 0 and the
    /// deviation 1. So a match may have any level and any height. The band applies, and a constant channel counts
    /// as 0. Otherwise it is like [`Dtw::search`].
    ///
    /// ```
    /// use sch_combinatorial::{Context, Dtw, Matrix};
    ///
    /// let peak = Matrix::from_vec(3, 1, vec![0.0, 1.0, 0.0])?;
    /// let recording = Matrix::from_vec(7, 1, vec![0.0, 1.0, 2.0, 50.0, 90.0, 50.0, 3.0])?;
    /// let found = Dtw::new().search_normalised(&peak, &[recording], 1, &Context::new())?;
    /// assert_eq!(found[0].times(), 3..6);
    /// # Ok::<(), sch_combinatorial::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is a temperature or another ground cost than the squared one, the pattern is constant or longer than
    /// every recording, or as for [`Dtw::search`].
    pub fn search_normalised(
        &self,
        pattern: &Matrix,
        recordings: &[Matrix],
        count: usize,
        cx: &Context,
    ) -> Result<Vec<Match>> {
        if self.temperature > 0.0 || !self.ground.is_squared() {
            let error = invalid_parameter!(
                "a normalised search takes the best path under squared distances, with no temperature"
            );
            return Err(error.or("leave out the temperature and the ground cost"));
        }
        search::best_windows(pattern, recordings, self.band, count, cx)
    }

    fn corridor(&self, x: &Series, y: &Series) -> Corridor {
        corridor(x, y, self.band)
    }
}

impl Default for Dtw {
    fn default() -> Self {
        Self::new()
    }
}

impl Cost for Dtw {
    type Object = Matrix;
    type Prepared = Series;

    fn temperature(&self) -> f64 {
        self.temperature
    }

    fn prepare(&self, series: &Matrix) -> Result<Series> {
        Series::new(series)
    }

    fn admit(&self, x: &Series, y: &Series, cx: &Context) -> Result<f64> {
        same_dimension(&x.points, &y.points)?;
        row_fits(self.scratch(x, y), cx)?;
        let cell = step_work(self.temperature)
            * if self.tiers().is_empty() { SCALAR_SLOWDOWN } else { 1.0 };
        Ok(self.corridor(x, y).cells() * (cell + x.points.columns() as f64))
    }

    costs_on_lanes!();

    fn footprint(&self, series: &Series) -> usize {
        series.footprint()
    }

    fn scratch(&self, x: &Series, y: &Series) -> f64 {
        scratch(self.corridor(x, y), self.temperature)
    }

    /// Without a band, the bounds rule out too little.
    fn has_lower_bounds(&self) -> bool {
        self.temperature == 0.0 && self.ground.is_squared() && self.band().is_some()
    }

    fn lower_bounds(&self, rows: &[Series], columns: &[Series], table: &mut [f64]) {
        bounds::fill(rows, columns, |x, y| self.corridor(y, x), table);
    }

    fn own_cost(&self, _: &Series) -> Option<f64> {
        (self.temperature == 0.0 && !self.ground.is_custom()).then_some(0.0)
    }

    fn require_scale(&self, series: &[&Series], for_distances: bool) -> Result<()> {
        let points = Vec::from_iter(series.iter().map(|member| &member.points));
        self.ground.require_scale(&points, if for_distances { self.temperature } else { 0.0 })
    }

    fn is_squared(&self) -> bool {
        self.ground.is_squared()
    }

    /// The costs are in the data's units, so the kernel saturates unless the temperature fits those.
    fn default_geometry(&self) -> Geometry {
        if self.temperature() > 0.0 { Geometry::Divergence } else { Geometry::default() }
    }
}

impl Mappings for Dtw {
    fn expected_mapping(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<ExpectedMapping> {
        if self.temperature == 0.0 {
            return Ok(ExpectedMapping::of_best(self.mapping(x, y, cx)?, (x.rows(), y.rows())));
        }
        expected_path(Isa::detect(), &self.pair(x, y, cx)?, cx)
    }
}

impl Gradients for Dtw {
    fn cost_gradient(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Gradient> {
        self.ground.require_slope()?;
        if self.temperature == 0.0 {
            return Gradient::of_mapping(&self.expected_mapping(x, y, cx)?, &self.ground, x, y);
        }
        soft_gradient(Isa::detect(), &self.pair(x, y, cx)?, cx)
    }
}

impl Barycentres for Dtw {
    fn barycentre(
        &self,
        members: &[&Matrix],
        start: &Matrix,
        loss: Loss,
        steps: usize,
        cx: &Context,
    ) -> Result<Matrix> {
        average::admit(self, members, start, steps, cx)?;
        if self.temperature == 0.0 && self.ground.is_squared() {
            let best_path = |x: &Matrix, y: &Matrix| self.mapping(x, y, cx);
            return average::by_best_paths(best_path, members, start, steps, cx);
        }
        average::by_descent(self, members, start, loss, steps, cx)
    }

    /// A temperature smooths the loss, which leaves fewer local minima.
    fn other_starts(&self, members: &[&Matrix], start: &Matrix) -> Vec<Matrix> {
        if self.temperature > 0.0 { Vec::new() } else { average::other_starts(members, start) }
    }
}

impl Family for Dtw {
    type Shared = ();

    fn tiers(&self) -> &'static [Tier] {
        if self.ground.is_custom() { &[] } else { Tier::at(self.temperature) }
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
        let cell = Cell::Ground { root: !self.ground.is_squared(), temperature: self.temperature };
        lanes::warp(simd, tier, cell, group, |y, x| self.corridor(y, x))
    }

    fn plain(&self, x: &Series, y: &Series, cx: &Context) -> Result<f64> {
        let cell = |i, j| self.ground.cost(x.points.row(i), y.points.row(j));
        at_temperature!(self.temperature, |s| warp(s, self.corridor(x, y), cx, cell))
    }
}
