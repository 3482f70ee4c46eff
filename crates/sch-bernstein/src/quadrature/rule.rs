//! Adaptive Clenshaw–Curtis quadrature of a non-negative function.
//!
//! The rule has positive weights, so it turns a measure into a measure. It samples the ends of a
//! panel, so no jump can hide between panels. Its error is read from the last Chebyshev
//! coefficients, which, unlike the difference of two rules, do not vanish by accident.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::sync::LazyLock;

use sch_base::Result;
use sch_base::vectors::dot;

use crate::estimate::Estimate;

const DEGREE: usize = 32;
const NODES: usize = DEGREE + 1;
/// The coefficients that make up the error.
const LAST: usize = 8;

struct Rule {
    /// On `[0, 1]`.
    nodes: [f64; NODES],
    weights: [f64; NODES],
    last_coefficients: [[f64; NODES]; LAST],
}

static RULE: LazyLock<Rule> = LazyLock::new(|| {
    let halved = |j: usize| if j.is_multiple_of(DEGREE) { 0.5 } else { 1.0 };
    let coefficient = |k: usize, j: usize| {
        let angle = (k * j % (2 * DEGREE)) as f64 * PI / DEGREE as f64;
        halved(j) * halved(k) * angle.cos() * 2.0 / DEGREE as f64
    };
    let weight =
        |j| (0..=DEGREE).step_by(2).map(|k| coefficient(k, j) / (1.0 - (k * k) as f64)).sum();
    Rule {
        nodes: std::array::from_fn(|j| (j as f64 * PI / (2 * DEGREE) as f64).sin().powi(2)),
        weights: std::array::from_fn(weight),
        last_coefficients: std::array::from_fn(|k| {
            std::array::from_fn(|j| coefficient(DEGREE - k, j))
        }),
    }
});

/// An interval, and the integral over it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Panel {
    pub low: f64,
    pub high: f64,
    pub integral: Estimate,
    values: [f64; NODES],
}

impl Panel {
    pub fn new(low: f64, high: f64, function: &impl Fn(f64) -> Result<f64>) -> Result<Self> {
        let mut values = [0.0; NODES];
        for (value, (node, _)) in values.iter_mut().zip(nodes(low, high)) {
            *value = function(node)?;
        }
        Ok(Self::from_values(low, high, values))
    }

    fn from_values(low: f64, high: f64, values: [f64; NODES]) -> Self {
        let error: f64 = RULE.last_coefficients.iter().map(|row| dot(row, &values).abs()).sum();
        let integral = Estimate { value: dot(&RULE.weights, &values), error };
        Self { low, high, integral: integral.scaled(high - low), values }
    }

    /// The panel of `change(node, value)`, without calling the function again.
    pub fn map(&self, change: impl Fn(f64, f64) -> f64) -> Self {
        let mut values = self.values;
        values
            .iter_mut()
            .zip(nodes(self.low, self.high))
            .for_each(|(value, (node, _))| *value = change(node, *value));
        Self::from_values(self.low, self.high, values)
    }

    /// Each node, with its share of the integral.
    pub fn terms(&self) -> impl Iterator<Item = (f64, f64)> {
        nodes(self.low, self.high)
            .zip(self.values)
            .map(|((node, weight), value)| (node, weight * value))
    }

    fn can_improve(&self) -> bool {
        let Estimate { value, error } = self.integral;
        error > 64.0 * f64::EPSILON * value
            && self.high - self.low > 4.0 * f64::EPSILON * self.high.abs()
    }
}

/// The nodes and weights on an interval.
fn nodes(low: f64, high: f64) -> impl Iterator<Item = (f64, f64)> {
    let place = move |(node, weight): (&f64, &f64)| {
        ((low + (high - low) * node).min(high), (high - low) * weight)
    };
    RULE.nodes.iter().zip(&RULE.weights).map(place)
}

/// Halves the worst panel until the total error is `allowed` for the total value, or the `splits`
/// are used up. The caller judges the error that remains.
pub(crate) fn refine(
    panels: Vec<Panel>,
    function: &impl Fn(f64) -> Result<f64>,
    allowed: impl Fn(f64) -> f64,
    splits: &mut usize,
) -> Result<Vec<Panel>> {
    let (mut worst_last, mut done, mut serial) = (BTreeMap::new(), Vec::new(), 0);
    let (mut value, mut error, mut peak, mut fresh) = (0.0, 0.0f64, 0.0, panels);
    loop {
        for panel in fresh.drain(..) {
            (value, serial) = (value + panel.integral.value, serial + 1);
            if panel.can_improve() {
                error += panel.integral.error;
                worst_last.insert((panel.integral.error.to_bits(), serial), panel);
            } else {
                done.push(panel);
            }
        }
        // Running sums lose what lies far below their peak.
        peak = error.max(peak);
        if error < 1e-6 * peak {
            error = worst_last.values().map(|panel| panel.integral.error).sum();
            (value, peak) =
                (worst_last.values().chain(&done).map(|panel| panel.integral.value).sum(), error);
        }
        let goes_on = *splits > 0 && error > allowed(value);
        let Some((_, worst)) = goes_on.then(|| worst_last.pop_last()).flatten() else { break };
        (value, error, *splits) =
            (value - worst.integral.value, error - worst.integral.error, *splits - 1);
        let middle = 0.5 * (worst.low + worst.high);
        fresh = vec![
            Panel::new(worst.low, middle, function)?,
            Panel::new(middle, worst.high, function)?,
        ];
    }
    done.extend(worst_last.into_values());
    done.sort_by(|a, b| a.low.total_cmp(&b.low));
    Ok(done)
}

/// One panel between each two breaks.
pub(crate) fn panels(breaks: &[f64], function: &impl Fn(f64) -> Result<f64>) -> Result<Vec<Panel>> {
    let intervals = breaks.windows(2).filter(|ends| ends[0] < ends[1]);
    intervals.map(|ends| Panel::new(ends[0], ends[1], function)).collect()
}

/// The integral over these panels, aiming at 10⁻¹³ of it or of `beside`, a part of the same sum
/// that is already known.
pub(crate) fn settle(
    panels: Vec<Panel>,
    beside: f64,
    function: &impl Fn(f64) -> Result<f64>,
) -> Result<Estimate> {
    let refined = refine(panels, function, |value| 1e-13 * (value + beside), &mut 500)?;
    Ok(refined.iter().map(|panel| panel.integral).sum())
}

/// Like [`settle`], from the first break to the last.
pub(crate) fn integrate(
    breaks: &[f64],
    beside: f64,
    function: impl Fn(f64) -> Result<f64>,
) -> Result<Estimate> {
    settle(panels(breaks, &function)?, beside, &function)
}

/// Breaks from `low` to `high`, at most `width` apart.
pub(crate) fn even_breaks(low: f64, high: f64, width: f64) -> Vec<f64> {
    let count = ((high - low) / width).ceil().max(1.0);
    (0..count as usize).map(|k| low + (high - low) * k as f64 / count).chain([high]).collect()
}
