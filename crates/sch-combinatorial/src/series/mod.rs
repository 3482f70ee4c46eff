//! Time series, as matrices with a row for each time and a column for each channel.
//!
//! A warping path goes from the first points of two series to their last, and each step advances one
//! series or both. [`warp`] is the reference recursion over those paths. [`lanes`] computes the same
//! costs faster, and [`diagonals`] the paths themselves.

mod average;
mod bounds;
mod diagonals;
mod dtw;
mod elastic;
mod gak;
mod lanes;
mod near;
mod paths;
mod search;
mod spacing;

pub use dtw::Dtw;
pub use elastic::{Msm, Twe};
pub use gak::Gak;
use sch_base::resources::budget::{allocation, heap};
use sch_base::simd::Isa;
use sch_base::{Context, Matrix, Result};
pub use search::Match;

use crate::checks;
use crate::fast::{Corridor, Pace, Workload};
use crate::semiring::Semiring;

/// With so many cells along both sides of its corridor, a single pair keeps the lanes busy.
const SIDE_THAT_FILLS_LANES: usize = 256;
/// The band that allows every path.
pub(crate) const NO_BAND: usize = usize::MAX;

/// A series, with the least and the greatest value of each channel.
#[derive(Debug, PartialEq)]
pub struct Series {
    points: Matrix,
    bounds: Vec<(f64, f64)>,
}

impl Series {
    fn new(series: &Matrix) -> Result<Self> {
        checks::require_series(series)?;
        Ok(Self::of_checked(series.clone()))
    }

    fn of_checked(points: Matrix) -> Self {
        // No value is NaN, and a plain comparison takes a fraction of the time of `min`.
        let widen = |(low, high): (f64, f64), value: f64| {
            (if value < low { value } else { low }, if value > high { value } else { high })
        };
        let bounds = |channel: usize| {
            let values = points.as_slice()[channel..].iter().step_by(points.columns());
            values.copied().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
        };
        Self { bounds: (0..points.columns()).map(bounds).collect(), points }
    }

    fn len(&self) -> usize {
        self.points.rows()
    }

    fn footprint(&self) -> usize {
        allocation::<f64>(self.points.as_slice().len()) + heap(&self.bounds)
    }

    /// A single path, or none, is left to the plain recursion, which is exact for it.
    fn workload(corridor: Corridor) -> Workload {
        Workload {
            class: has_choice(corridor).then_some(0),
            size: corridor.lengths.0 as f64,
            fills_lanes: corridor.width().min(corridor.lengths.0) >= SIDE_THAT_FILLS_LANES,
        }
    }
}

/// The cells within `band` of the diagonals through the two corners.
fn corridor(x: &Series, y: &Series, band: usize) -> Corridor {
    let (n, m) = (x.len(), y.len());
    Corridor {
        lengths: (n, m),
        below: band.saturating_add(n.saturating_sub(m)),
        above: band.saturating_add(m.saturating_sub(n)),
    }
}

/// The numbers in the row between two strips, whichever series lies along it.
fn scratch(corridor: Corridor, temperature: f64) -> f64 {
    let Corridor { lengths: (n, m), below, above } = corridor;
    let parts = if temperature > 0.0 { 2.0 } else { 1.0 };
    parts * Isa::detect().lanes() as f64 * n.max(m).min(below.saturating_add(above)) as f64
}

/// Whether the corridor holds more than one path.
fn has_choice(corridor: Corridor) -> bool {
    let Corridor { lengths: (n, m), below, above } = corridor;
    n.min(m) > 1 && below.max(above) > 0 && corridor.holds_last_cell()
}

/// Sums over the paths from the first cell to the last, in memory for one row.
fn warp<S: Semiring>(
    s: &S,
    corridor: Corridor,
    cx: &Context,
    cost: impl Fn(usize, usize) -> f64,
) -> Result<S::Weight> {
    if !corridor.holds_last_cell() {
        return Ok(S::NONE);
    }
    let (n, m) = corridor.lengths;
    let mut pace = Pace::new(cx);
    let mut row = vec![S::NONE; m + 1];
    row[0] = S::FREE;
    for i in 0..n {
        let columns = corridor.columns(i);
        pace.spend(4 * columns.len())?;
        let mut diagonal = std::mem::replace(&mut row[columns.start], S::NONE);
        let mut left = S::NONE;
        for (j, cell) in columns.clone().zip(&mut row[columns.start + 1..]) {
            left = s.pay(s.either(s.either(diagonal, *cell), left), cost(i, j));
            diagonal = std::mem::replace(cell, left);
        }
    }
    Ok(row[m])
}
