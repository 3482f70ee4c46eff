//! The move-split-merge metric (Stefan, Athitsos and Das 2013).
//!
//! Moving a value costs the distance that it moves. Splitting a value in two, or merging two equal ones, costs `c`.
//! So a step that advances only `x` costs `c`, plus the distance from `x_i` to the interval between `x_{i−1}` and
//! `y_j`. That distance is the size of `x_i − y_j` once that is clamped between 0 and the rise `x_i − x_{i−1}`.

use sch_base::simd::Simd;
use sch_base::{Context, Cost, Matrix, Result, invalid_data};

use super::lanes::{Charges, ROWS, Times, least_costs};
use super::{Steps, WORK_OF_A_CELL, least_cost};
use crate::checks::{non_negative, require_series, row_fits, scale};
use crate::fast::{Corridor, Family, Group, Outcome, Tier, Workload, costs_on_lanes};
use crate::series::paths::Block;
use crate::series::{NO_BAND, Series, corridor, has_choice, scratch};

/// The numbers of a time: its value, and the lesser and the greater of 0 and its rise.
const VALUE: usize = 0;
const LOW: usize = 1;
const HIGH: usize = 2;

/// The move-split-merge metric between series with a row for each time.
///
/// Each channel is edited by itself, and their costs are added, as in aeon.
///
/// ```
/// use sch_combinatorial::{Context, Cost, Matrix, Msm};
///
/// // The 3 is split in two, and then one of those moves up by 2.
/// let (x, y) = (Matrix::from_rows(&[[3.0]])?, Matrix::from_rows(&[[3.0], [5.0]])?);
/// assert_eq!(Msm::new(0.5)?.between(&x, &y, &Context::new())?, 2.5);
/// # Ok::<(), sch_combinatorial::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Msm {
    pub(crate) split_cost: f64,
    pub(crate) band: usize,
}

impl Msm {
    /// With this cost `c` of a split or a merge, in the unit of the values, and no band.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn new(split_cost: f64) -> Result<Self> {
        Ok(Self { split_cost: non_negative("the cost c", split_cost)?, band: NO_BAND })
    }

    /// Keeps the path within `band` of the diagonals through the two corners. It may then be no metric.
    pub fn with_band(self, band: usize) -> Self {
        Self { band, ..self }
    }
}

fn prepare_channel(series: &Matrix, channel: usize) -> Series {
    Series::of_checked(Matrix::from_fn(series.rows(), 3, |time, number| {
        let value = series[(time, channel)];
        let rise = value - series[(time.saturating_sub(1), channel)];
        match number {
            VALUE => value,
            LOW => rise.min(0.0),
            _ => rise.max(0.0),
        }
    }))
}

impl Cost for Msm {
    type Object = Matrix;
    type Prepared = Vec<Series>;

    fn temperature(&self) -> f64 {
        0.0
    }

    fn prepare(&self, series: &Matrix) -> Result<Vec<Series>> {
        require_series(series)?;
        Ok((0..series.columns()).map(|channel| prepare_channel(series, channel)).collect())
    }

    fn admit(&self, x: &Vec<Series>, y: &Vec<Series>, cx: &Context) -> Result<f64> {
        if x.len() != y.len() {
            let (first, second) = (x.len(), y.len());
            return Err(invalid_data!(
                "their points have {first} and {second} dimensions, but must have the same"
            ));
        }
        row_fits(self.scratch(x, y), cx)?;
        Ok(corridor(&x[0], &y[0], self.band).cells() * WORK_OF_A_CELL * x.len() as f64)
    }

    costs_on_lanes!();

    fn footprint(&self, channels: &Vec<Series>) -> usize {
        channels.iter().map(|channel| size_of::<Series>() + channel.footprint()).sum()
    }

    fn scratch(&self, x: &Vec<Series>, y: &Vec<Series>) -> f64 {
        scratch(corridor(&x[0], &y[0], self.band), 0.0)
    }

    fn own_cost(&self, _: &Vec<Series>) -> Option<f64> {
        Some(0.0)
    }

    fn require_scale(&self, series: &[&Vec<Series>], _: bool) -> Result<()> {
        let channels = series.iter().copied().flatten();
        scale(&Vec::from_iter(channels.map(|channel| &channel.points)), 0.0, "")
    }
}

impl Charges for Msm {
    const HAS_MORE: bool = false;

    #[inline(always)]
    fn steps<S: Simd>(self, times: &Times<'_, S>) -> Steps<Block<S, ROWS>> {
        let rows = times.rows;
        let gaps = rows[VALUE] - times.of_column(VALUE);
        let zero = gaps.constant(0.0);
        let of_row = gaps.max(rows[LOW]).min(rows[HIGH]);
        // Seen from the column, the gap has the other sign.
        let of_column = gaps.max(zero - times.of_column(HIGH)).min(zero - times.of_column(LOW));
        Steps {
            both: gaps.abs(),
            first: of_row.abs() + self.split_cost,
            second: of_column.abs() + self.split_cost,
        }
    }
}

impl Family for Msm {
    type Shared = ();

    fn tiers(&self) -> &'static [Tier] {
        &[Tier::Least]
    }

    fn workload(&self, x: &Vec<Series>, y: &Vec<Series>) -> Workload {
        Series::workload(corridor(&y[0], &x[0], self.band))
    }

    #[inline(always)]
    fn lanes<S: Simd>(
        &self,
        simd: S,
        _: Tier,
        Group { x, others, cx }: Group<'_, Vec<Series>>,
        (): &mut (),
    ) -> Result<Outcome> {
        let corridors: Vec<Corridor> =
            others.iter().map(|y| corridor(&y[0], &x[0], self.band)).collect();
        if !has_choice(corridors[0]) {
            return Ok(Outcome::default());
        }
        let mut totals = vec![0.0; others.len()];
        for (channel, x) in x.iter().enumerate() {
            let others = &Vec::from_iter(others.iter().map(|y| &y[channel]));
            let costs = least_costs(simd, *self, Group { x, others, cx }, &corridors)?;
            for (total, cost) in totals.iter_mut().zip(costs) {
                *total += cost;
            }
        }
        Ok(totals.into_iter().map(Some).collect())
    }

    fn plain(&self, x: &Vec<Series>, y: &Vec<Series>, cx: &Context) -> Result<f64> {
        let split = |time: &[f64], other: &[f64]| {
            (time[VALUE] - other[VALUE]).clamp(time[LOW], time[HIGH]).abs() + self.split_cost
        };
        let of_channel = |(x, y): (&Series, &Series)| {
            least_cost(corridor(x, y, self.band), cx, |i, j| {
                let (x, y) = (x.points.row(i), y.points.row(j));
                Steps { both: (x[VALUE] - y[VALUE]).abs(), first: split(x, y), second: split(y, x) }
            })
        };
        x.iter().zip(y).map(of_channel).sum()
    }
}
