//! Dynamic time warping, and soft-DTW.

use sch_core::{Context, Cost, Matrix, Result};

use super::{Corridor, prepare};
use crate::checks::{non_negative, same_dimension};
use crate::mapping::Best;
use crate::semiring::{at_temperature, step_work};
use crate::{Ground, Mapping};

/// Dynamic time warping of series with a row for each time. Above temperature 0 it is soft-DTW, and
/// [`Geometry::Divergence`](sch_core::Geometry) gives the soft-DTW divergence.
///
/// Its kernel is not positive definite in general. [`Gak`](crate::Gak) is.
///
/// ```
/// use sch_combinatorial::Dtw;
/// use sch_core::{Context, Matrix};
///
/// let (x, y) = (Matrix::from_rows(&[[0.0], [2.0]])?, Matrix::from_rows(&[[0.0], [0.0], [5.0]])?);
/// let path = Dtw::new().mapping(&x, &y, &Context::new())?;
/// assert_eq!((path.cost(), path.pairs()), (9.0, &[(0, 0), (0, 1), (1, 2)][..]));
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Dtw {
    ground: Ground,
    band: usize,
    temperature: f64,
}

impl Dtw {
    /// The squared Euclidean ground cost, no band, and temperature 0.
    pub fn new() -> Self {
        Self { ground: Ground::squared(), band: usize::MAX, temperature: 0.0 }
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

    /// A warping path of least cost.
    ///
    /// # Errors
    /// If a series is empty or not finite, the channels differ, or the table is beyond the budget.
    pub fn mapping(&self, x: &Matrix, y: &Matrix, cx: &Context) -> Result<Mapping> {
        let (x, y) = (prepare(x)?, prepare(y)?);
        same_dimension(&x, &y)?;
        let corridor = self.corridor(&x, &y);
        Best::find(corridor.cells(), cx, |best| {
            corridor.warp(best, |i, j| self.ground.cost(x.row(i), y.row(j)))
        })
    }

    fn corridor(&self, x: &Matrix, y: &Matrix) -> Corridor {
        let (n, m) = (x.rows(), y.rows());
        let widened = |surplus: usize| self.band.saturating_add(surplus);
        Corridor {
            lengths: (n, m),
            below: widened(n.saturating_sub(m)),
            above: widened(m.saturating_sub(n)),
        }
    }
}

impl Default for Dtw {
    fn default() -> Self {
        Self::new()
    }
}

impl Cost for Dtw {
    type Object = Matrix;
    type Prepared = Matrix;

    fn temperature(&self) -> f64 {
        self.temperature
    }

    fn prepare(&self, series: &Matrix) -> Result<Matrix> {
        prepare(series)
    }

    fn admit(&self, x: &Matrix, y: &Matrix, _: &Context) -> Result<f64> {
        same_dimension(x, y)?;
        Ok(self.corridor(x, y).cells()
            * (2.0 * step_work(self.temperature) + 3.0 * x.columns() as f64))
    }

    fn cost(&self, x: &Matrix, y: &Matrix) -> Result<f64> {
        same_dimension(x, y)?;
        let cell = |i, j| self.ground.cost(x.row(i), y.row(j));
        Ok(at_temperature!(self.temperature, |s| self.corridor(x, y).warp(s, cell)))
    }

    fn is_squared(&self) -> bool {
        self.ground.is_squared()
    }
}
