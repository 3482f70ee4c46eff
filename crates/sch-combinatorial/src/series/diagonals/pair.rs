//! Two series, laid out so that the points of an antidiagonal lie side by side.

use std::ops::Range;

use sch_base::resources::budget::afford;
use sch_base::simd::{Arithmetic, Lanes, MOST_LANES};
use sch_base::vectors::largest_magnitude;
use sch_base::{Context, Matrix, Result, invalid_data};

use crate::fast::Corridor;
use crate::ground::Ground;

/// Roughly the operations for a cell in both passes, besides one for each channel.
const WORK_OF_A_CELL: f64 = 30.0;
/// The registers that run side by side, to hide the latency of their long chains of operations.
pub(super) const ABREAST: usize = 2;
/// Registers reach this far beyond the last cell.
pub(super) const PADDING: usize = ABREAST * MOST_LANES + 3;
/// GAK's triangular weight in the lanes beyond the last cell, which must stay above 0.
pub(super) const LEAST_TRIANGULAR_WEIGHT: f64 = 1e-17;
/// Points that differ by at most this share of the largest value differ only by rounding.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// What a cell of the table costs.
#[derive(Clone, Copy)]
pub(in crate::series) enum Step<'a> {
    Ground { ground: &'a Ground, temperature: f64 },
    Gak { sigma: f64, triangle: f64 },
}

pub(in crate::series) struct Pair<'a> {
    pub x: &'a Matrix,
    pub y: &'a Matrix,
    pub corridor: Corridor,
    pub step: Step<'a>,
    /// A row for each channel. In that of `y`, time runs backwards.
    channels: [Vec<Vec<f64>>; 2],
}

impl<'a> Pair<'a> {
    /// The series must have been checked.
    pub fn new(
        x: &'a Matrix,
        y: &'a Matrix,
        corridor: Corridor,
        step: Step<'a>,
        cx: &Context,
    ) -> Result<Self> {
        if !corridor.holds_last_cell() {
            let error =
                invalid_data!("no path joins series of {} and {} points", x.rows(), y.rows());
            return Err(error.or("widen the triangle"));
        }
        let work = corridor.cells() * (WORK_OF_A_CELL + x.columns() as f64);
        afford(cx, work, "the mapping", "take a band")?;
        let channels = [by_channel(x, |k| k), by_channel(y, |k| y.rows() - 1 - k)];
        Ok(Self { x, y, corridor, step, channels })
    }

    pub(super) fn diagonals(&self) -> Range<usize> {
        0..self.x.rows() + self.y.rows() - 1
    }

    /// What [`Pair::costs`] are divided by in the exponent of a weight.
    pub(super) fn unit(&self) -> f64 {
        match self.step {
            Step::Ground { temperature, .. } => temperature,
            Step::Gak { sigma, .. } => 2.0 * sigma * sigma,
        }
    }

    /// An upper bound on [`Pair::costs`], from the box round both series. A custom ground has none.
    pub(super) fn cost_bound(&self) -> Option<f64> {
        let side = |channel: usize| {
            let values = self.x.iter_rows().chain(self.y.iter_rows()).map(|point| point[channel]);
            let (low, high) =
                values.fold((f64::MAX, f64::MIN), |(low, high), x| (x.min(low), x.max(high)));
            (high - low).powi(2)
        };
        let squared: f64 = (0..self.x.columns()).map(side).sum();
        match self.step {
            Step::Ground { ground, .. } if ground.is_root()? => Some(squared.sqrt()),
            _ => Some(squared),
        }
    }

    /// The cost of two points that differ only by rounding, as two averages of equal values may.
    pub(super) fn negligible_cost(&self) -> f64 {
        let largest =
            largest_magnitude(self.x.as_slice()).max(largest_magnitude(self.y.as_slice()));
        let difference = ROUNDING * largest;
        let is_root = match self.step {
            Step::Ground { ground, .. } => ground.is_root(),
            Step::Gak { .. } => Some(false),
        };
        match is_root {
            Some(true) => difference,
            Some(false) => difference * difference,
            None => 0.0,
        }
    }

    /// The place in the reversed `y` of the cell in this row of an antidiagonal.
    #[inline(always)]
    pub(super) fn place_in_y(&self, diagonal: usize, row: usize) -> usize {
        self.y.rows() - 1 + row - diagonal
    }

    /// `x − y` in one channel, for the cells from this row on.
    #[inline(always)]
    pub(super) fn differences<S: Arithmetic>(
        &self,
        simd: S,
        channel: usize,
        (diagonal, row): (usize, usize),
    ) -> Differences<'_, S> {
        let x = &self.channels[0][channel][row..];
        Differences { simd, x, y: &self.channels[1][channel][self.place_in_y(diagonal, row)..] }
    }

    /// Only a custom ground can give NaN.
    #[inline]
    pub(super) fn require_numbers(&self, cells: &[f64]) -> Result<()> {
        let is_custom = matches!(self.step, Step::Ground { ground, .. } if ground.is_custom());
        if is_custom && cells.iter().any(|cell| cell.is_nan()) {
            return Err(invalid_data!("a ground cost is NaN, so there is no best mapping"));
        }
        Ok(())
    }

    /// Writes the ground cost of each cell or, for GAK, its squared distance. `out` is whole registers.
    #[inline(always)]
    pub(super) fn costs<S: Arithmetic>(
        &self,
        simd: S,
        diagonal: usize,
        rows: Range<usize>,
        out: &mut [f64],
    ) {
        if rows.is_empty() {
            return;
        }
        let is_root = match self.step {
            Step::Ground { ground, .. } => match ground.is_root() {
                Some(is_root) => is_root,
                None => {
                    for (i, cost) in rows.zip(out) {
                        *cost = ground.cost(self.x.row(i), self.y.row(diagonal - i));
                    }
                    return;
                }
            },
            Step::Gak { .. } => false,
        };
        for channel in 0..self.x.columns() {
            let Differences { x, y, .. } = self.differences(simd, channel, (diagonal, rows.start));
            let points = x.chunks_exact(S::LANES).zip(y.chunks_exact(S::LANES));
            for (out, (x, y)) in out.chunks_exact_mut(S::LANES).zip(points) {
                // No fused multiply-add, so that every processor finds the same best path.
                let gap = simd.load(x) - simd.load(y);
                if channel == 0 { gap * gap } else { gap * gap + simd.load(out) }.store(out);
            }
        }
        if is_root {
            for out in out.chunks_exact_mut(S::LANES) {
                simd.load(out).sqrt().store(out);
            }
        }
    }
}

/// The padded values of each channel. `time` gives the time that goes in each place.
fn by_channel(series: &Matrix, time: impl Fn(usize) -> usize) -> Vec<Vec<f64>> {
    let padded = |channel: usize| {
        let values = (0..series.rows()).map(|k| series[(time(k), channel)]);
        values.chain([0.0; PADDING]).collect()
    };
    (0..series.columns()).map(padded).collect()
}

pub(super) struct Differences<'a, S> {
    simd: S,
    x: &'a [f64],
    y: &'a [f64],
}

impl<S: Arithmetic> Differences<'_, S> {
    #[inline(always)]
    pub fn at(&self, offset: usize) -> Lanes<S> {
        self.simd.load(&self.x[offset..]) - self.simd.load(&self.y[offset..])
    }
}
