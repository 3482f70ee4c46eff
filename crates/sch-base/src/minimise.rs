//! Minimising a function of many variables by limited-memory BFGS (Nocedal 1980).

use std::collections::VecDeque;

use crate::error::Result;
use crate::vectors::{add_scaled, dot, length, scale};

/// How many earlier steps shape the next.
pub const MEMORY: usize = 8;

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

/// Moves `point` downhill, and returns the value there. No step raises the value.
///
/// # Errors
/// If the function fails.
pub fn minimise(point: &mut Vec<f64>, stop: Stop, function: &mut Objective<'_>) -> Result<f64> {
    let mut gradient = vec![0.0; point.len()];
    let (mut value, mut idle_steps) = (function(point, &mut gradient)?, 0);
    let mut history: VecDeque<(Vec<f64>, Vec<f64>)> = VecDeque::new();
    for _ in 0..stop.steps {
        if value <= stop.value || idle_steps == 3 || length(&gradient) == 0.0 {
            break;
        }
        let mut step = direction(&gradient, &history);
        if history.is_empty() {
            let size = Some(0.1 * length(point)).filter(|size| *size > 0.0).unwrap_or(1.0);
            scale(&mut step, size / length(&gradient));
        }
        let (mut next, mut next_gradient, mut next_value) =
            (point.clone(), gradient.clone(), value);
        // Armijo's rule: shorten the step until it gains a share of what its slope promises.
        let mut is_accepted = false;
        for _ in 0..25 {
            next.copy_from_slice(point);
            add_scaled(&mut next, 1.0, &step);
            next_value = function(&next, &mut next_gradient)?;
            is_accepted = next_value <= value + 1e-4 * dot(&step, &gradient).min(0.0);
            if is_accepted {
                break;
            }
            scale(&mut step, 0.4);
        }
        if !is_accepted {
            if history.is_empty() {
                break;
            }
            history.clear();
            continue;
        }
        let mut change = next_gradient.clone();
        add_scaled(&mut change, -1.0, &gradient);
        if dot(&step, &change) > 1e-10 * length(&step) * length(&change) {
            history.truncate(MEMORY - 1);
            history.push_front((step, change));
        }
        idle_steps = if value - next_value <= stop.gain * value.abs() { idle_steps + 1 } else { 0 };
        (*point, gradient, value) = (next, next_gradient, next_value);
    }
    Ok(value)
}

/// The quasi-Newton step, by the two-loop recursion over steps and changes of the gradient, latest first.
fn direction(gradient: &[f64], history: &VecDeque<(Vec<f64>, Vec<f64>)>) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut shares = Vec::new();
    for (step, change) in history {
        shares.push(dot(step, &direction) / dot(step, change));
        add_scaled(&mut direction, -shares[shares.len() - 1], change);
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
        let (mut point, stop) = (vec![-1.2, 1.0], Stop { steps: 1000, gain: 0.0, value: 1e-20 });
        let value = minimise(&mut point, stop, &mut |at, gradient| {
            let (x, gap) = (at[0], at[1] - at[0] * at[0]);
            gradient.copy_from_slice(&[2.0 * (x - 1.0) - 400.0 * x * gap, 200.0 * gap]);
            Ok((1.0 - x).powi(2) + 100.0 * gap * gap)
        });
        assert!(value.unwrap() <= 1e-20 && point.iter().all(|x| (x - 1.0).abs() < 1e-9));
    }
}
