//! The global alignment kernel.

use sch_core::internal::linalg::squared_distance;
use sch_core::{Context, Cost, Matrix, Result, invalid_data};

use super::{Corridor, prepare};
use crate::Ground;
use crate::checks::{positive, same_dimension};
use crate::semiring::{Soft, step_work};

/// The most points from which the default `σ` is taken.
const SAMPLED_POINTS: usize = 2000;

/// Cuturi's global alignment kernel, which is always positive definite. It sums over all warping
/// paths, on which a cell weighs `wg/(2 − wg)`, with `g = exp(−‖x_i − y_j‖²/2σ²)` and the triangular
/// weight `w`. Its temperature is 1, so the cost is `−ln K`.
///
/// ```
/// use sch_combinatorial::Gak;
/// use sch_core::{Context, Cost, Matrix};
///
/// // Every cell of two equal, flat series weighs 1, so the kernel counts the 13 paths.
/// let flat = Matrix::zeros(3, 1)?;
/// assert!((Gak::new(1.0)?.between(&flat, &flat, &Context::new())? + 13f64.ln()).abs() < 1e-14);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Gak {
    sigma: f64,
    triangle: f64,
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
        for (i, one) in series.iter().enumerate() {
            prepare(one).map_err(|error| error.at_object(i))?;
            same_dimension(&series[0], one).map_err(|error| error.at_pair(0, i))?;
        }
        let length = median(series.iter().map(|one| one.rows() as f64).collect());
        let length =
            length.ok_or_else(|| invalid_data!("there are no series to take sigma from"))?;
        let all: Vec<&[f64]> = series.iter().flat_map(Matrix::iter_rows).collect();
        let count = all.len().min(SAMPLED_POINTS);
        let points: Vec<&[f64]> = (0..count).map(|k| all[k * all.len() / count]).collect();
        let pairs = points
            .iter()
            .enumerate()
            .flat_map(|(i, x)| points[..i].iter().map(|y| squared_distance(x, y).sqrt()));
        Self::new(
            median(pairs.filter(|distance| *distance > 0.0).collect()).unwrap_or(1.0)
                * length.sqrt(),
        )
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

    fn corridor(&self, x: &Matrix, y: &Matrix) -> Corridor {
        let lag = (self.triangle.ceil() - 1.0) as usize;
        Corridor { lengths: (x.rows(), y.rows()), below: lag, above: lag }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    let count = values.len();
    let mut ranked = |rank: usize| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    (count > 0).then(|| 0.5 * (ranked(count / 2) + ranked((count - 1) / 2)))
}

impl Cost for Gak {
    type Object = Matrix;
    type Prepared = Matrix;

    fn temperature(&self) -> f64 {
        1.0
    }

    fn prepare(&self, series: &Matrix) -> Result<Matrix> {
        prepare(series)
    }

    fn admit(&self, x: &Matrix, y: &Matrix, _: &Context) -> Result<f64> {
        same_dimension(x, y)?;
        Ok(self.corridor(x, y).cells() * (3.0 * step_work(1.0) + 3.0 * x.columns() as f64))
    }

    fn cost(&self, x: &Matrix, y: &Matrix) -> Result<f64> {
        same_dimension(x, y)?;
        let (rate, ground) = (0.5 / (self.sigma * self.sigma), Ground::squared());
        let lags: Vec<f64> = (0..x.rows().max(y.rows()))
            .map(|lag| -(-(lag as f64) / self.triangle).ln_1p())
            .collect();
        Ok(self.corridor(x, y).warp(&Soft(1.0), |i, j| {
            // −ln(wg/(2 − wg)), with wg = e^(−exponent).
            let exponent = rate * ground.cost(x.row(i), y.row(j)) + lags[i.abs_diff(j)];
            exponent + (-(-exponent).exp_m1()).ln_1p()
        }))
    }

    fn is_positive_definite(&self, _: &[&Matrix]) -> bool {
        true
    }
}
