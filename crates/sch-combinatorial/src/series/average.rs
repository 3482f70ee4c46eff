//! The barycentre of series.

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
    let work = |(k, own): (usize, &&Matrix)| {
        cost.prepare(own)
            .and_then(|own| cost.admit(&start, &own, cx))
            .map_err(|error| error.at_object(k))
    };
    let pass = members.iter().enumerate().map(work).sum::<Result<f64>>()?;
    afford(cx, 5.0 * pass * steps.min(50) as f64, "averaging the series", "take fewer")
}

/// DBA: each point moves to the mean of those that the best paths pair it with, which lowers a squared
/// ground cost.
pub(super) fn by_best_paths(
    path: &(dyn Fn(&Matrix, &Matrix) -> Result<Mapping> + Sync),
    members: &[&Matrix],
    start: &Matrix,
    steps: usize,
    cx: &Context,
) -> Result<Matrix> {
    let (mut centre, mut earlier) = (start.clone(), f64::INFINITY);
    for _ in 0..steps {
        let paths = parallel::map(cx, members, |own| path(&centre, own))?;
        let (mut sums, mut counts) =
            (Matrix::zeros(start.rows(), start.columns())?, vec![0.0; start.rows()]);
        for (member, path) in members.iter().zip(&paths) {
            for &(i, j) in path.pairs() {
                sums.row_mut(i).iter_mut().zip(member.row(j)).for_each(|(sum, own)| *sum += own);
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
    // The first step is scaled to the point, so that is counted from the mean of each channel.
    let ((n, channels), share) = (start.shape(), (members.len() as f64).recip());
    let origin = mean_row(start, |_| (n as f64).recip());
    let series =
        |point: &[f64]| Matrix::from_fn(n, channels, |i, k| point[i * channels + k] + origin[k]);
    let mut point = Matrix::from_fn(n, channels, |i, k| start[(i, k)] - origin[k]).into_vec();
    let stop = Stop { steps, gain: LEAST_GAIN, value: f64::NEG_INFINITY };
    minimise(&mut point, stop, &mut |point, slopes| {
        let centre = series(point);
        let each = parallel::map(cx, members, |own| cost.cost_gradient(&centre, own, cx))?;
        let mut mean =
            Gradient { value: 0.0, slopes: [Matrix::zeros(n, channels)?, Matrix::zeros(0, 0)?] };
        for own in each {
            mean.value += share * own.value;
            add_scaled(mean.slopes[0].as_mut_slice(), 1.0, own.slopes[0].as_slice());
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
