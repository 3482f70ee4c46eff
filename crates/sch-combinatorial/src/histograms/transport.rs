//! Optimal transport, and the generating function of the integer tables.

use std::collections::BTreeSet;

use sch_core::internal::budget::{afford, reserve};
use sch_core::internal::linalg::dot;
use sch_core::internal::text::counted;
use sch_core::{Context, Cost, Error, ErrorKind, Gram, Matrix, Result, invalid_data};

use super::Histogram;
use crate::checks::{ground_is_definite, non_negative, positive};
use crate::flow::cheapest_plan;
use crate::semiring::{Semiring, Soft, step_work};

/// The most partial fillings of a histogram that are enumerated.
const MOST_STATES: f64 = (1 << 24) as f64;

/// Exact optimal transport (the earth mover's distance) between histograms of real masses.
///
/// Above temperature 0 the masses are counts, and the kernel sums over all integer tables with those
/// margins. It is positive definite if `exp(−ground/T)` is on the bins in use, which is tested. That
/// takes time `Π(count + 1)`, which may be at most 2²⁴; beyond, see [`Northwest`](crate::Northwest).
///
/// ```
/// use sch_combinatorial::Transport;
/// use sch_core::{Context, Cost};
///
/// let (x, y) = (vec![0.5, 0.0, 0.5], vec![0.0, 0.0, 1.0]);
/// assert_eq!(Transport::line(3)?.between(&x, &y, &Context::new())?, 1.0);
/// # Ok::<(), sch_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Transport {
    pub(super) ground: Matrix,
    /// Whether the ground is Euclidean, and so definite at every temperature.
    euclidean: bool,
    total: Option<f64>,
    temperature: f64,
}

impl Transport {
    /// Transport at these costs of moving a unit between two bins, at temperature 0.
    ///
    /// # Errors
    /// If the matrix is not square, finite and symmetric.
    pub fn new(ground: Matrix) -> Result<Self> {
        let ground = Gram::new(ground, &Context::new().with_threads(1))
            .map_err(|error| error.within("the ground costs"))?;
        Ok(Self { ground: ground.into_values(), euclidean: false, total: None, temperature: 0.0 })
    }

    /// Bins on a line, at the costs `|i − j|`.
    ///
    /// # Errors
    /// If there are no bins, or the system refuses the memory.
    pub fn line(bins: usize) -> Result<Self> {
        Self::grid(1, bins)
    }

    /// The pixels of an image, row after row, at their Euclidean distances.
    ///
    /// # Errors
    /// If there are no bins, or the system refuses the memory.
    pub fn grid(height: usize, width: usize) -> Result<Self> {
        let bins = height.saturating_mul(width);
        let mut ground = Matrix::zeros(bins, bins)?;
        for (i, j) in (0..bins).flat_map(|i| (0..bins).map(move |j| (i, j))) {
            ground[(i, j)] = ((i / width).abs_diff(j / width) as f64)
                .hypot((i % width).abs_diff(j % width) as f64);
        }
        Ok(Self { euclidean: true, ..Self::new(ground)? })
    }

    /// Rescales each histogram to this total, which otherwise must be the same for all. Above
    /// temperature 0 they are then rounded to counts, by largest remainder.
    ///
    /// # Errors
    /// Unless it is positive and finite.
    pub fn with_total(self, total: f64) -> Result<Self> {
        Ok(Self { total: Some(positive("the total", total)?), ..self })
    }

    /// Sets the temperature.
    ///
    /// # Errors
    /// If it is negative or not finite.
    pub fn with_temperature(self, temperature: f64) -> Result<Self> {
        Ok(Self { temperature: non_negative("the temperature", temperature)?, ..self })
    }

    /// A plan of least cost: the mass that goes from each bin of `x` (rows) to each of `y` (columns).
    ///
    /// # Errors
    /// If a mass is negative or not finite, the bins or totals differ, or the work is beyond the budget.
    pub fn plan(&self, x: &[f64], y: &[f64], cx: &Context) -> Result<Matrix> {
        let (x, y) = (self.histogram(x, false)?, self.histogram(y, false)?);
        x.require_same_total(&y)?;
        afford(cx, flow_work(&x, &y), "the transport plan", "")?;
        let (used, mut plan) = (
            cheapest_plan(&self.costs(&x, &y), &x.masses, &y.masses),
            Matrix::zeros(self.ground.rows(), self.ground.rows())?,
        );
        for (&from, masses) in x.bins.iter().zip(used.iter_rows()) {
            y.bins.iter().zip(masses).for_each(|(&to, mass)| plan[(from, to)] = *mass);
        }
        Ok(plan)
    }

    fn histogram(&self, masses: &[f64], whole: bool) -> Result<Histogram> {
        if masses.len() != self.ground.rows() {
            return Err(invalid_data!(
                "it has {} bins, but the ground costs are for {}",
                masses.len(),
                self.ground.rows()
            ));
        }
        Histogram::new(masses, self.total, whole)
    }

    fn costs(&self, x: &Histogram, y: &Histogram) -> Matrix {
        Matrix::from_fn(x.bins.len(), y.bins.len(), |i, j| self.ground[(x.bins[i], y.bins[j])])
    }

    /// A state is how far each column is filled. Each row ships its units to the columns in order,
    /// so each table is reached once.
    fn sum<S: Semiring>(&self, s: &S, x: &Histogram, y: &Histogram) -> S::Weight {
        let (mut strides, mut shipped) = (Vec::new(), vec![0u32]);
        for &count in &y.masses {
            strides.push(shipped.len());
            shipped = (0..=count as u32)
                .flat_map(|own| shipped.iter().map(move |units| units + own))
                .collect();
        }
        let mut by_units: Vec<u32> = (0..shipped.len() as u32).collect();
        by_units.sort_by_key(|&state| shipped[state as usize]);
        let (mut weights, mut rest, mut supplied) =
            (vec![S::NONE; shipped.len()], &by_units[1..], 0);
        weights[0] = S::FREE;
        for (prices, &supply) in self.costs(x, y).iter_rows().zip(&x.masses) {
            supplied += supply as u32;
            let reachable;
            (reachable, rest) =
                rest.split_at(rest.partition_point(|&state| shipped[state as usize] <= supplied));
            for ((&stride, &count), &price) in strides.iter().zip(&y.masses).zip(prices) {
                let filled = |state: &usize| !(state / stride).is_multiple_of(count as usize + 1);
                for state in reachable.iter().map(|&state| state as usize).filter(filled) {
                    weights[state] =
                        s.either(weights[state], s.pay(weights[state - stride], price));
                }
            }
        }
        weights[weights.len() - 1]
    }
}

fn states(histogram: &Histogram) -> f64 {
    histogram.masses.iter().map(|count| count + 1.0).product()
}

/// The states of the histogram that has fewer, if that is within the limit.
fn fewest_states(x: &Histogram, y: &Histogram) -> Result<f64> {
    match states(x).min(states(y)) {
        states if states <= MOST_STATES => Ok(states),
        states => {
            let size =
                if states.is_finite() { format!("{states:.0e}") } else { "over 1e308".to_owned() };
            let message = format!(
                "the sum over all tables of {} units in {} has {size} states, and the limit is {MOST_STATES:.1e}; \
                 use northwest, a lower total, or temperature=0",
                x.total,
                counted(x.bins.len(), "bin", "bins")
            );
            Err(Error::new(ErrorKind::OverBudget, message))
        }
    }
}

fn flow_work(x: &Histogram, y: &Histogram) -> f64 {
    let (n, m) = (x.bins.len() as f64, y.bins.len() as f64);
    20.0 * n * m * (n + m)
}

impl Cost for Transport {
    type Object = Vec<f64>;
    type Prepared = Histogram;

    fn temperature(&self) -> f64 {
        self.temperature
    }

    fn prepare(&self, masses: &Vec<f64>) -> Result<Histogram> {
        self.histogram(masses, self.temperature > 0.0)
    }

    fn admit(&self, x: &Histogram, y: &Histogram, cx: &Context) -> Result<f64> {
        x.require_same_total(y)?;
        if self.temperature == 0.0 {
            return Ok(flow_work(x, y));
        }
        let states = fewest_states(x, y)?;
        reserve(
            cx,
            2.5 * states * cx.threads() as f64,
            "the sum over all tables",
            "use northwest",
        )?;
        Ok(states * x.bins.len().max(y.bins.len()) as f64 * step_work(self.temperature))
    }

    fn cost(&self, x: &Histogram, y: &Histogram) -> Result<f64> {
        x.require_same_total(y)?;
        if self.temperature == 0.0 {
            let costs = self.costs(x, y);
            return Ok(dot(
                costs.as_slice(),
                cheapest_plan(&costs, &x.masses, &y.masses).as_slice(),
            ));
        }
        let (x, y) = if fewest_states(x, y)? == states(y) { (x, y) } else { (y, x) };
        Ok(self.sum(&Soft(self.temperature), x, y))
    }

    fn is_positive_definite(&self, histograms: &[&Histogram]) -> bool {
        let bins = Vec::from_iter(
            histograms
                .iter()
                .flat_map(|histogram| &histogram.bins)
                .copied()
                .collect::<BTreeSet<_>>(),
        );
        self.temperature > 0.0
            && (self.euclidean
                || ground_is_definite(bins.len(), self.temperature, |i, j| {
                    self.ground[(bins[i], bins[j])]
                }))
    }
}
