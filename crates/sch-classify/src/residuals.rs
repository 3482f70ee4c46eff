//! How far a regressor's held-out predictions are off, and the intervals that follow from that.
//!
//! A new error is as likely to take any rank among the `n` held-out ones. So it is at most the `⌈(n + 1)·level⌉`-th
//! least of them with about the chance `level`. That is the jackknife interval (Barber and others 2021).

use crate::regression_errors::Errors;

/// A summary keeps the margins of so many evenly spaced levels.
const KEPT_LEVELS: usize = 200;
/// A level that is so little above a step is that step, but for rounding.
const ROUNDING: f64 = 1e-9;

/// The errors of all the fitted objects, in a size that does not grow with those.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(crate) struct Residuals {
    pub errors: Errors,
    /// Those of the levels 0.5%, 1% and so on, but none above the greatest error.
    margins: Vec<f64>,
}

impl Residuals {
    pub fn of(targets: &[f64], held_out: &[f64]) -> Self {
        let sizes = sorted_sizes(targets, held_out);
        let at_step =
            |step: usize| rank(step as f64 / KEPT_LEVELS as f64, sizes.len() + 1).min(sizes.len());
        Self {
            errors: Errors::of(targets.iter().copied().zip(held_out.iter().copied())),
            margins: (1..=KEPT_LEVELS).map(|step| sizes[at_step(step) - 1]).collect(),
        }
    }

    /// Like [`margin`], with the level rounded up to a step.
    pub fn margin(&self, level: f64) -> f64 {
        let count = self.errors.total();
        if rank(level, count.saturating_add(1)) > count {
            return f64::INFINITY;
        }
        self.margins.get(rank(level, KEPT_LEVELS) - 1).copied().unwrap_or(f64::INFINITY)
    }
}

/// The half width of the interval. It is infinite if the objects are too few for the level.
pub(crate) fn margin(targets: &[f64], held_out: &[f64], level: f64) -> f64 {
    let sizes = sorted_sizes(targets, held_out);
    sizes.get(rank(level, sizes.len() + 1) - 1).copied().unwrap_or(f64::INFINITY)
}

fn sorted_sizes(targets: &[f64], held_out: &[f64]) -> Vec<f64> {
    let mut sizes =
        Vec::from_iter(targets.iter().zip(held_out).map(|(target, value)| (value - target).abs()));
    sizes.sort_unstable_by(f64::total_cmp);
    sizes
}

/// `⌈places·level⌉`, from 1.
fn rank(level: f64, places: usize) -> usize {
    ((places as f64 * level - ROUNDING).ceil() as usize).max(1)
}
