//! The barycentre of series.
//!
//! At temperature 0 with squared costs it is found by DTW barycentre averaging, or DBA (Petitjean and
//! others 2011). Otherwise L-BFGS follows the gradient of the mean loss (Cuturi and Blondel 2017).

use sch_base::minimise::{Stop, minimise};
use sch_base::resources::budget::afford;
use sch_base::resources::parallel;
use sch_base::vectors::{add_scaled, mean_row, scale};
use sch_base::{Context, Matrix, Result};

use crate::barycentre::require_members;
use crate::gradient::{Gradient, Gradients, Loss};
use crate::mapping::Mapping;

/// A step that gains less than this share of the mean loss ends the descent.
const LEAST_GAIN: f64 = 1e-5;
/// A descent usually ends within so many steps, so no more count against the work budget.
const USUAL_STEPS: usize = 50;
/// The most members that are tried as other starts.
const MOST_STARTS: usize = 8;

/// Evenly spaced members, each stretched to the length of `start`.
pub(super) fn other_starts(members: &[&Matrix], start: &Matrix) -> Vec<Matrix> {
    let (length, channels) = start.shape();
    let count = members.len().min(MOST_STARTS);
    let stretched = |member: &Matrix| {
        let nearest_time = |time: usize| (2 * time + 1) * member.rows() / (2 * length);
        Matrix::from_fn(length, channels, |time, channel| member[(nearest_time(time), channel)])
    };
    let spaced = (0..count).map(|k| members[k * members.len() / count]);
    spaced.filter(|member| *member != start).map(stretched).collect()
}

/// Checks the members, and the work of so many passes over them.
pub(super) fn admit<C: Gradients<Object = Matrix>>(
    cost: &C,
    members: &[&Matrix],
    start: &Matrix,
    steps: usize,
    cx: &Context,
) -> Result<()> {
    require_members(members)?;
    let start = cost.prepare(start)?;
    let work = |(k, member): (usize, &&Matrix)| {
        cost.prepare(member)
            .and_then(|member| cost.admit(&start, &member, cx))
            .map_err(|error| error.at_object(k))
    };
    let pass = members.iter().enumerate().map(work).sum::<Result<f64>>()?;
    afford(cx, 5.0 * pass * steps.min(USUAL_STEPS) as f64, "averaging the series", "take fewer")
}

/// DBA: each point moves to the mean of those that the best paths pair it with, which lowers a squared
/// ground cost.
pub(super) fn by_best_paths(
    path: impl Fn(&Matrix, &Matrix) -> Result<Mapping> + Sync,
    members: &[&Matrix],
    start: &Matrix,
    steps: usize,
    cx: &Context,
) -> Result<Matrix> {
    let mut centre = start.clone();
    let mut earlier = f64::INFINITY;
    for _ in 0..steps {
        let paths = parallel::map(cx, members, |member| path(&centre, member))?;
        let mut sums = Matrix::zeros(start.rows(), start.columns())?;
        let mut counts = vec![0.0; start.rows()];
        for (member, path) in members.iter().zip(&paths) {
            for &(i, j) in path.pairs() {
                for (sum, value) in sums.row_mut(i).iter_mut().zip(member.row(j)) {
                    *sum += value;
                }
                counts[i] += 1.0;
            }
        }
        centre = Matrix::from_fn(start.rows(), start.columns(), |i, k| sums[(i, k)] / counts[i]);
        let total = paths.iter().map(Mapping::cost).sum::<f64>();
        if total >= earlier * (1.0 - LEAST_GAIN) {
            break;
        }
        earlier = total;
    }
    Ok(centre)
}

/// L-BFGS on the mean loss.
pub(super) fn by_descent<C: Gradients<Object = Matrix>>(
    cost: &C,
    members: &[&Matrix],
    start: &Matrix,
    loss: Loss,
    steps: usize,
    cx: &Context,
) -> Result<Matrix> {
    // The first step is in proportion to the size of the point, so the point leaves out each channel's mean.
    let (n, channels) = start.shape();
    let share = (members.len() as f64).recip();
    let origin = mean_row(start, |_| (n as f64).recip());
    let series =
        |point: &[f64]| Matrix::from_fn(n, channels, |i, k| point[i * channels + k] + origin[k]);
    let mut point = Matrix::from_fn(n, channels, |i, k| start[(i, k)] - origin[k]).into_vec();
    let stop = Stop { steps, gain: LEAST_GAIN, value: f64::NEG_INFINITY };
    minimise(&mut point, stop, &mut |point, slopes| {
        let centre = series(point);
        let gradients =
            parallel::map(cx, members, |member| cost.cost_gradient(&centre, member, cx))?;
        let mut mean =
            Gradient { value: 0.0, slopes: [Matrix::zeros(n, channels)?, Matrix::zeros(0, 0)?] };
        for gradient in gradients {
            mean.value += share * gradient.value;
            add_scaled(mean.slopes[0].as_mut_slice(), 1.0, gradient.slopes[0].as_slice());
        }
        scale(mean.slopes[0].as_mut_slice(), share);
        // The members' own costs do not depend on the centre.
        if loss == Loss::Divergence {
            mean.subtract_half_of(0, cost.cost_gradient(&centre, &centre, cx)?);
        }
        slopes.copy_from_slice(mean.slopes[0].as_slice());
        Ok(mean.value)
    })?;
    Ok(series(&point))
}
