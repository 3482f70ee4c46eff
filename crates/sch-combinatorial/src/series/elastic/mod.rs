//! Elastic metrics: edit distances between series, which satisfy the triangle inequality where warping does not.
//!
//! Both [`Msm`] and [`Twe`] take the cheapest path through the table of two series. Unlike in warping, what a
//! cell costs depends on the step that enters it:
//!
//! ```text
//! R(i, j) = min(R(i − 1, j − 1) + both(i, j), R(i − 1, j) + first(i, j), R(i, j − 1) + second(i, j))
//! ```
//!
//! [`least_cost`] is the reference recursion, and [`lanes`] computes the same faster.

mod lanes;
mod msm;
mod twe;

pub use msm::Msm;
use sch_base::{Context, Result};
pub use twe::Twe;

use crate::fast::{Corridor, Pace};

/// Roughly the operations for a cell and a channel.
const WORK_OF_A_CELL: f64 = 4.0;

/// The costs of the three steps into a cell.
struct Steps<T> {
    /// Both series advance.
    both: T,
    /// Only that of the rows does.
    first: T,
    /// Only that of the columns does.
    second: T,
}

/// The cheapest path from the first cell to the last, in memory for one row.
fn least_cost(
    corridor: Corridor,
    cx: &Context,
    steps: impl Fn(usize, usize) -> Steps<f64>,
) -> Result<f64> {
    let (n, m) = corridor.lengths;
    let mut pace = Pace::new(cx);
    let mut row = vec![f64::INFINITY; m + 1];
    row[0] = 0.0;
    for i in 0..n {
        let columns = corridor.columns(i);
        pace.spend(16 * columns.len())?;
        let mut diagonal = std::mem::replace(&mut row[columns.start], f64::INFINITY);
        let mut left = f64::INFINITY;
        for (j, cell) in columns.clone().zip(&mut row[columns.start + 1..]) {
            let Steps { both, first, second } = steps(i, j);
            left = (diagonal + both).min(*cell + first).min(left + second);
            diagonal = std::mem::replace(cell, left);
        }
    }
    Ok(row[m])
}
