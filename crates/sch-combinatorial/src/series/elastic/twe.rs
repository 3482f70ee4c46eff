//! The time warp edit distance (Marteau 2009).
//!
//! Each series starts from a point at 0, and its times are 1, 2 and so on. With the Euclidean distance `d`:
//!
//! | Step | Cost |
//! |---|---|
//! | deleting `x_i` | `d(x_i, x_{i−1}) + ν + λ` |
//! | matching `x_i` with `y_j` | `d(x_i, y_j) + d(x_{i−1}, y_{j−1}) + 2ν·abs(i − j)` |

use sch_base::simd::Simd;
use sch_base::vectors::squared_distance;
use sch_base::{Context, Cost, Matrix, Result, invalid_data};

use super::lanes::{Charges, ROWS, Times, least_costs};
use super::{Steps, WORK_OF_A_CELL, least_cost};
use crate::checks::{non_negative, require_series, row_fits, scale};
use crate::fast::{Corridor, Family, Group, Outcome, Tier, Workload, costs_on_lanes};
use crate::series::paths::Block;
use crate::series::{NO_BAND, Series, corridor, has_choice, scratch};

/// The numbers of a time: the cost of deleting it, and then the value and the one before it in each channel.
const DELETION: usize = 0;
const VALUE: usize = 1;
const PREVIOUS: usize = 2;

/// The time warp edit distance, a metric between series with a row for each time.
///
/// ```
/// use sch_combinatorial::{Context, Cost, Matrix, Twe};
///
/// // The 5 is deleted, at its distance from the 3, plus ν and λ.
/// let (x, y) = (Matrix::from_rows(&[[3.0]])?, Matrix::from_rows(&[[3.0], [5.0]])?);
/// assert_eq!(Twe::new(0.25, 1.0)?.between(&x, &y, &Context::new())?, 3.25);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Twe {
    pub(crate) stiffness: f64,
    pub(crate) penalty: f64,
    pub(crate) band: usize,
}

impl Twe {
    /// With the stiffness `ν`, which is the cost of a unit of time, the penalty `λ` of a deletion, and no band.
    ///
    /// # Errors
    /// If one is negative or not finite.
    pub fn new(stiffness: f64, penalty: f64) -> Result<Self> {
        Ok(Self {
            stiffness: non_negative("the stiffness nu", stiffness)?,
            penalty: non_negative("the penalty lambda", penalty)?,
            band: NO_BAND,
        })
    }

    /// Keeps the path within `band` of the diagonals through the two corners. It may then be no metric.
    pub fn with_band(self, band: usize) -> Self {
        Self { band, ..self }
    }
}

fn channels(series: &Series) -> usize {
    series.points.columns() / 2
}

impl Cost for Twe {
    type Object = Matrix;
    type Prepared = Series;

    fn temperature(&self) -> f64 {
        0.0
    }

    fn prepare(&self, series: &Matrix) -> Result<Series> {
        require_series(series)?;
        let origin = vec![0.0; series.columns()];
        let previous_points = [&origin[..]].into_iter().chain(series.iter_rows());
        let mut table = Matrix::zeros(series.rows(), 1 + 2 * series.columns())?;
        for (time, (point, previous)) in series.iter_rows().zip(previous_points).enumerate() {
            let numbers = table.row_mut(time);
            numbers[DELETION] =
                squared_distance(point, previous).sqrt() + self.stiffness + self.penalty;
            for channel in 0..point.len() {
                numbers[VALUE + 2 * channel] = point[channel];
                numbers[PREVIOUS + 2 * channel] = previous[channel];
            }
        }
        Ok(Series::of_checked(table))
    }

    fn admit(&self, x: &Series, y: &Series, cx: &Context) -> Result<f64> {
        let (first, second) = (channels(x), channels(y));
        if first != second {
            return Err(invalid_data!(
                "their points have {first} and {second} dimensions, but must have the same"
            ));
        }
        row_fits(self.scratch(x, y), cx)?;
        Ok(corridor(x, y, self.band).cells() * WORK_OF_A_CELL * first as f64)
    }

    costs_on_lanes!();

    fn footprint(&self, series: &Series) -> usize {
        series.footprint()
    }

    fn scratch(&self, x: &Series, y: &Series) -> f64 {
        scratch(corridor(x, y, self.band), 0.0)
    }

    fn own_cost(&self, _: &Series) -> Option<f64> {
        Some(0.0)
    }

    fn require_scale(&self, series: &[&Series], _: bool) -> Result<()> {
        scale(&Vec::from_iter(series.iter().map(|member| &member.points)), 0.0, "")
    }
}

/// The charges for series of one channel, or of several.
#[derive(Clone, Copy)]
struct Matching<const HAS_CHANNELS: bool> {
    stiffness: f64,
}

impl<const HAS_CHANNELS: bool> Matching<HAS_CHANNELS> {
    /// The distances between the points whose first channel is the number `first` of their times.
    #[inline(always)]
    fn distances<S: Simd>(times: &Times<'_, S>, first: usize) -> Block<S, ROWS> {
        let gaps = times.rows[first] - times.of_column(first);
        if !HAS_CHANNELS {
            return gaps.abs();
        }
        let mut squares = gaps * gaps;
        for (channel, pair) in (1..).zip(times.more_of_rows.chunks_exact(2)) {
            let gaps = pair[first - VALUE] - times.of_column(first + 2 * channel);
            squares = gaps.mul_add(gaps, squares);
        }
        squares.sqrt()
    }
}

impl<const HAS_CHANNELS: bool> Charges for Matching<HAS_CHANNELS> {
    const HAS_MORE: bool = HAS_CHANNELS;

    #[inline(always)]
    fn steps<S: Simd>(self, times: &Times<'_, S>) -> Steps<Block<S, ROWS>> {
        let distances = Self::distances(times, VALUE) + Self::distances(times, PREVIOUS);
        Steps {
            both: times.lags.abs().mul_add(distances.constant(2.0 * self.stiffness), distances),
            first: times.rows[DELETION],
            second: times.of_column(DELETION),
        }
    }
}

impl Family for Twe {
    type Shared = ();

    fn tiers(&self) -> &'static [Tier] {
        &[Tier::Least]
    }

    fn workload(&self, x: &Series, y: &Series) -> Workload {
        Series::workload(corridor(y, x, self.band))
    }

    #[inline(always)]
    fn lanes<S: Simd>(
        &self,
        simd: S,
        _: Tier,
        group: Group<'_, Series>,
        (): &mut (),
    ) -> Result<Outcome> {
        let corridors: Vec<Corridor> =
            group.others.iter().map(|y| corridor(y, group.x, self.band)).collect();
        if !has_choice(corridors[0]) {
            return Ok(Outcome::default());
        }
        let stiffness = self.stiffness;
        let costs = if channels(group.x) == 1 {
            least_costs(simd, Matching::<false> { stiffness }, group, &corridors)?
        } else {
            least_costs(simd, Matching::<true> { stiffness }, group, &corridors)?
        };
        Ok(costs.into_iter().take(corridors.len()).map(Some).collect())
    }

    fn plain(&self, x: &Series, y: &Series, cx: &Context) -> Result<f64> {
        least_cost(corridor(x, y, self.band), cx, |i, j| {
            let (x, y) = (x.points.row(i), y.points.row(j));
            let distance = |first: usize| {
                let squares = (first..x.len()).step_by(2).map(|k| (x[k] - y[k]).powi(2));
                squares.sum::<f64>().sqrt()
            };
            let of_time = 2.0 * self.stiffness * i.abs_diff(j) as f64;
            let both = distance(VALUE) + distance(PREVIOUS) + of_time;
            Steps { both, first: x[DELETION], second: y[DELETION] }
        })
    }
}
