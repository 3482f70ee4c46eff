//! Adaptive Clenshaw–Curtis quadrature of a non-negative function.
//!
//! On each panel, the function is interpolated at 33 Chebyshev points, and the interpolant is
//! integrated exactly (Clenshaw and Curtis, 1960). The panel of the largest error is halved in turn.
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
/// How many of the last Chebyshev coefficients make up the error.
const ERROR_TERMS: usize = 8;
/// A panel whose relative error is below this shows only rounding.
const ROUNDING_ERROR: f64 = 64.0 * f64::EPSILON;
/// A panel that is narrower than this share of its place cannot be halved.
const NARROWEST_PANEL: f64 = 4.0 * f64::EPSILON;
/// A running sum that has fallen to this share of its peak has lost digits, and is summed afresh.
const RESUM_BELOW: f64 = 1e-6;
/// The relative error at which one integral aims, and the panels that it may split for that.
const TARGET_ERROR: f64 = 1e-13;
const MOST_SPLITS: usize = 500;

struct Rule {
    /// On `[0, 1]`.
    nodes: [f64; NODES],
    weights: [f64; NODES],
    /// Each row, times the values at the nodes, gives one of the last coefficients.
    last_coefficients: [[f64; NODES]; ERROR_TERMS],
}

static RULE: LazyLock<Rule> = LazyLock::new(|| Rule {
    nodes: std::array::from_fn(|j| (j as f64 * PI / (2 * DEGREE) as f64).sin().powi(2)),
    weights: std::array::from_fn(weight),
    last_coefficients: std::array::from_fn(|k| std::array::from_fn(|j| coefficient(DEGREE - k, j))),
});

/// What a value of 1 at node `j` adds to the Chebyshev coefficient of degree `k`.
fn coefficient(k: usize, j: usize) -> f64 {
    let halved_at_ends = |index: usize| if index.is_multiple_of(DEGREE) { 0.5 } else { 1.0 };
    let angle = (k * j % (2 * DEGREE)) as f64 * PI / DEGREE as f64;
    halved_at_ends(j) * halved_at_ends(k) * angle.cos() * 2.0 / DEGREE as f64
}

/// The weight of node `j`. The Chebyshev polynomial of degree `k` has the mean `1/(1 − k²)` if `k` is
/// even, and else 0.
fn weight(j: usize) -> f64 {
    (0..=DEGREE).step_by(2).map(|k| coefficient(k, j) / (1.0 - (k * k) as f64)).sum()
}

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
        for (value, (node, _)) in values.iter_mut().zip(nodes(self.low, self.high)) {
            *value = change(node, *value);
        }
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
        let can_be_halved = self.high - self.low > NARROWEST_PANEL * self.high.abs();
        error > ROUNDING_ERROR * value && can_be_halved
    }
}

/// The nodes and weights on an interval.
fn nodes(low: f64, high: f64) -> impl Iterator<Item = (f64, f64)> {
    let place = move |(node, weight): (&f64, &f64)| {
        ((low + (high - low) * node).min(high), (high - low) * weight)
    };
    RULE.nodes.iter().zip(&RULE.weights).map(place)
}

/// The panels of an integral under refinement.
#[derive(Default)]
struct Partition {
    /// Those that can improve, ordered by the bits of their error and then by their age.
    open: BTreeMap<(u64, usize), Panel>,
    finished: Vec<Panel>,
    added: usize,
    /// The running sum of all the values.
    value: f64,
    /// The running sum of the errors of the open panels, and its peak since it was last summed afresh.
    error: f64,
    peak_error: f64,
}

impl Partition {
    fn add(&mut self, panels: impl IntoIterator<Item = Panel>) {
        for panel in panels {
            self.value += panel.integral.value;
            self.added += 1;
            if panel.can_improve() {
                self.error += panel.integral.error;
                self.open.insert((panel.integral.error.to_bits(), self.added), panel);
            } else {
                self.finished.push(panel);
            }
        }
        self.peak_error = self.error.max(self.peak_error);
        if self.error < RESUM_BELOW * self.peak_error {
            let all = self.open.values().chain(&self.finished);
            self.value = all.map(|panel| panel.integral.value).sum();
            self.error = self.open.values().map(|panel| panel.integral.error).sum();
            self.peak_error = self.error;
        }
    }

    fn take_worst(&mut self) -> Option<Panel> {
        let (_, worst) = self.open.pop_last()?;
        self.value -= worst.integral.value;
        self.error -= worst.integral.error;
        Some(worst)
    }

    /// All the panels, from left to right.
    fn into_panels(self) -> Vec<Panel> {
        let mut panels = self.finished;
        panels.extend(self.open.into_values());
        panels.sort_by(|a, b| a.low.total_cmp(&b.low));
        panels
    }
}

/// Halves the worst panel until the total error is within `allowed_error(total value)`, or no splits
/// are left. The caller judges the error that remains.
pub(crate) fn refine(
    panels: Vec<Panel>,
    function: &impl Fn(f64) -> Result<f64>,
    allowed_error: impl Fn(f64) -> f64,
    splits_left: &mut usize,
) -> Result<Vec<Panel>> {
    let mut partition = Partition::default();
    partition.add(panels);
    while *splits_left > 0 && partition.error > allowed_error(partition.value) {
        let Some(worst) = partition.take_worst() else { break };
        *splits_left -= 1;
        let middle = 0.5 * (worst.low + worst.high);
        let left = Panel::new(worst.low, middle, function)?;
        let right = Panel::new(middle, worst.high, function)?;
        partition.add([left, right]);
    }
    Ok(partition.into_panels())
}

/// One panel between each two breaks.
pub(crate) fn panels(breaks: &[f64], function: &impl Fn(f64) -> Result<f64>) -> Result<Vec<Panel>> {
    let intervals = breaks.windows(2).filter(|ends| ends[0] < ends[1]);
    intervals.map(|ends| Panel::new(ends[0], ends[1], function)).collect()
}

/// The integral over these panels, which are refined as needed. It is a term of a sum of which `known`
/// is already known, so its error need only be small beside both together.
pub(crate) fn integrate_panels(
    panels: Vec<Panel>,
    known: f64,
    function: &impl Fn(f64) -> Result<f64>,
) -> Result<Estimate> {
    let mut splits_left = MOST_SPLITS;
    let allowed_error = |value: f64| TARGET_ERROR * (value + known);
    let refined = refine(panels, function, allowed_error, &mut splits_left)?;
    Ok(refined.iter().map(|panel| panel.integral).sum())
}

/// Like [`integrate_panels`], from the first break to the last.
pub(crate) fn integrate(
    breaks: &[f64],
    known: f64,
    function: impl Fn(f64) -> Result<f64>,
) -> Result<Estimate> {
    integrate_panels(panels(breaks, &function)?, known, &function)
}

/// Breaks from `low` to `high`, at most `width` apart.
pub(crate) fn even_breaks(low: f64, high: f64, width: f64) -> Vec<f64> {
    let count = ((high - low) / width).ceil().max(1.0);
    (0..count as usize).map(|k| low + (high - low) * k as f64 / count).chain([high]).collect()
}
