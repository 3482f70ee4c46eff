//! Minimising a function of many variables by limited-memory BFGS (Nocedal 1980).
//!
//! The method keeps its last few steps `s`, each with the change `y` of the gradient over it. From
//! these the two-loop recursion applies an estimate of the inverse Hessian to the gradient. The step
//! that results is shortened until it meets Armijo's condition.

use std::collections::VecDeque;

use super::vectors::{add_scaled, dot, length, scale};
use crate::messages::error::Result;

/// How many earlier steps shape the next.
pub const MEMORY: usize = 8;

/// The search ends after this many steps in a row that gain too little.
const MOST_IDLE_STEPS: usize = 3;
/// With no history, a step is this share of the length of the point.
const FIRST_STEP: f64 = 0.1;
/// Armijo's condition: a step must gain this share of what its slope promises.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// The factor by which a step that fails that condition is shortened.
const BACKTRACK: f64 = 0.4;
/// The lengths that are tried for a step. The last is about 10⁻¹⁰ of the first.
const MOST_TRIALS: usize = 25;
/// The least cosine between `s` and `y` for a step to be kept. It keeps the estimate positive definite.
const LEAST_CURVATURE: f64 = 1e-10;

/// A function, which returns its value at a point and writes its gradient there.
pub type Objective<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<f64> + 'a;

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// After this many steps.
    pub steps: usize,
    /// When several steps in a row each gain less than this share of the value.
    pub gain: f64,
    /// At a value this low.
    pub value: f64,
}

/// A point, with the function's value and gradient there.
struct Evaluated {
    point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
}

/// Moves `point` downhill, and returns the value there. No step raises the value.
///
/// # Errors
/// If the function fails.
pub fn minimise(point: &mut Vec<f64>, stop: Stop, function: &mut Objective<'_>) -> Result<f64> {
    let mut gradient = vec![0.0; point.len()];
    let mut value = function(point, &mut gradient)?;
    let mut idle_steps = 0;
    let mut history: VecDeque<(Vec<f64>, Vec<f64>)> = VecDeque::new();
    for _ in 0..stop.steps {
        let has_stalled = idle_steps == MOST_IDLE_STEPS || length(&gradient) == 0.0;
        if value <= stop.value || has_stalled {
            break;
        }
        let mut step = direction(&gradient, &history);
        if history.is_empty() {
            let size = FIRST_STEP * length(point);
            let size = if size > 0.0 { size } else { 1.0 };
            scale(&mut step, size / length(&gradient));
        }
        let Some(next) = backtrack(point, value, &gradient, &mut step, function)? else {
            if history.is_empty() {
                break;
            }
            // Start again from the plain gradient.
            history.clear();
            continue;
        };
        let mut change = next.gradient.clone();
        add_scaled(&mut change, -1.0, &gradient);
        if dot(&step, &change) > LEAST_CURVATURE * length(&step) * length(&change) {
            history.truncate(MEMORY - 1);
            history.push_front((step, change));
        }
        let is_idle = value - next.value <= stop.gain * value.abs();
        idle_steps = if is_idle { idle_steps + 1 } else { 0 };
        *point = next.point;
        value = next.value;
        gradient = next.gradient;
    }
    Ok(value)
}

/// Shortens `step` until it meets Armijo's condition, and returns where it then ends, if it ever does.
fn backtrack(
    point: &[f64],
    value: f64,
    gradient: &[f64],
    step: &mut [f64],
    function: &mut Objective<'_>,
) -> Result<Option<Evaluated>> {
    let mut next = Evaluated { point: point.to_vec(), value, gradient: gradient.to_vec() };
    for _ in 0..MOST_TRIALS {
        next.point.copy_from_slice(point);
        add_scaled(&mut next.point, 1.0, step);
        next.value = function(&next.point, &mut next.gradient)?;
        if next.value <= value + SUFFICIENT_DECREASE * dot(step, gradient).min(0.0) {
            return Ok(Some(next));
        }
        scale(step, BACKTRACK);
    }
    Ok(None)
}

/// The quasi-Newton step, by the two-loop recursion over steps and changes of the gradient, latest first.
fn direction(gradient: &[f64], history: &VecDeque<(Vec<f64>, Vec<f64>)>) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut shares = Vec::new();
    for (step, change) in history {
        let share = dot(step, &direction) / dot(step, change);
        add_scaled(&mut direction, -share, change);
        shares.push(share);
    }
    if let Some((step, change)) = history.front() {
        scale(&mut direction, dot(step, change) / dot(change, change));
    }
    for ((step, change), share) in history.iter().zip(shares).rev() {
        let factor = share - dot(change, &direction) / dot(step, change);
        add_scaled(&mut direction, factor, step);
    }
    direction
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_rosenbrocks_valley_to_its_minimum() {
        let mut point = vec![-1.2, 1.0];
        let stop = Stop { steps: 1000, gain: 0.0, value: 1e-20 };
        let value = minimise(&mut point, stop, &mut |at, gradient| {
            let x = at[0];
            let gap = at[1] - at[0] * at[0];
            gradient.copy_from_slice(&[2.0 * (x - 1.0) - 400.0 * x * gap, 200.0 * gap]);
            Ok((1.0 - x).powi(2) + 100.0 * gap * gap)
        });
        assert!(value.unwrap() <= 1e-20 && point.iter().all(|x| (x - 1.0).abs() < 1e-9));
    }
}
