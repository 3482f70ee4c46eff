//! Derivatives of any order, with their errors.

use std::sync::LazyLock;

use sch_base::text::Exact;
use sch_base::{Result, invalid_data, invalid_parameter, not_converged};

use crate::closed::Closed;
use crate::estimate::{Estimate, TOLERANCE};
use crate::quadrature::{Kernel, Resolved};
use crate::transform::{Node, Transform, require_squared_distance};

const HIGHEST_ORDER: u32 = 10_000;
/// The chain rule takes time cubic in the order.
const HIGHEST_CHAINED_ORDER: u32 = 250;

/// `sine` has no simple formula for its derivatives.
static SINE: LazyLock<Result<Resolved>> =
    LazyLock::new(|| Resolved::new(&Closed::Sine.measure().unwrap_or_default().parts));

impl Transform {
    /// The derivative of this order at `D`, where order 0 is `φ(D)` itself. Measures are integrated
    /// afresh, and the relative error is at most 10⁻¹⁰. At `D = 0` the result can be infinite.
    ///
    /// ```
    /// use sch_bernstein::Transform;
    ///
    /// let third = Transform::log(1.0)?.by_quadrature()?.derivative(3, 1.0)?;
    /// assert!((third.value() - 0.25).abs() <= third.error());
    /// # Ok::<(), sch_bernstein::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `D` is negative or not finite, the result overflows, quadrature misses its tolerance, or
    /// the order is above 10,000 (250 for a composition or `dagum`).
    pub fn derivative(&self, order: u32, squared: f64) -> Result<Estimate> {
        require_squared_distance(squared)?;
        if order > HIGHEST_ORDER {
            return Err(invalid_parameter!(
                "the order of a derivative may be at most {HIGHEST_ORDER}, not {order}"
            ));
        }
        let estimate = self.derivatives(order, order, squared)?[0];
        let what = format!("the derivative of order {order} at D = {}", Exact(squared));
        if estimate.value.is_nan() || estimate.value.is_infinite() && squared > 0.0 {
            return Err(invalid_data!(
                "{what} overflows; rescale the distances, or lower the order"
            ));
        }
        if !estimate.is_accurate() {
            let error = estimate.error / estimate.value.abs();
            return Err(not_converged!(
                "{what} misses the tolerance of {TOLERANCE:e}, by an error of {error:.0e}"
            ));
        }
        Ok(estimate)
    }

    /// The derivatives of orders `lowest` to `highest`.
    fn derivatives(&self, lowest: u32, highest: u32, squared: f64) -> Result<Vec<Estimate>> {
        let orders = lowest..=highest;
        let by_quadrature = |resolved: &Resolved| {
            orders.clone().map(|order| integral(resolved, order, squared)).collect()
        };
        match &self.0 {
            Node::Closed(_) if highest == 0 => {
                Ok(vec![Estimate::rounded(self.value(squared)?, 8.0)])
            }
            Node::Closed(closed) => match closed.reduced() {
                Closed::Sine => by_quadrature(SINE.as_ref().map_err(Clone::clone)?),
                Closed::Dagum(a) => Self::power(a)?
                    .then(&Self::rational(1.0)?)
                    .derivatives(lowest, highest, squared),
                closed => orders.map(|order| closed_form(self, closed, order, squared)).collect(),
            },
            Node::Measure(prepared) => by_quadrature(&prepared.resolved),
            Node::Mixture(terms) => {
                let mut sums = vec![Estimate::default(); orders.count()];
                for (weight, part) in terms.iter() {
                    let terms = part.derivatives(lowest, highest, squared)?;
                    sums.iter_mut()
                        .zip(terms)
                        .for_each(|(sum, term)| *sum = sum.plus(term.scaled(*weight)));
                }
                Ok(sums)
            }
            Node::Composition(_) if squared == 0.0 && highest > 0 && !self.keeps_euclidean() => {
                Err(invalid_parameter!(
                    "the derivatives of {self:#} at 0 are not known; take a D above 0"
                ))
            }
            // Each level of nesting asks for one order more than it was asked for.
            Node::Composition(_) if lowest > HIGHEST_CHAINED_ORDER => Err(invalid_parameter!(
                "the order of a composition's derivative may be at most {HIGHEST_CHAINED_ORDER}"
            )),
            Node::Composition(stages) => {
                let mut inner = stages[0].derivatives(0, highest, squared)?;
                for stage in &stages[1..] {
                    inner = chain_rule(stage, &inner)?;
                }
                Ok(inner.split_off(lowest as usize))
            }
        }
    }
}

fn integral(resolved: &Resolved, order: u32, squared: f64) -> Result<Estimate> {
    match order {
        0 if squared == 0.0 => Ok(Estimate::default()),
        0 => resolved.integral(Kernel::Value(squared)),
        _ => {
            let magnitude =
                resolved.integral(Kernel::Moment { power: order as i32 - 1, squared })?;
            Ok(magnitude.scaled(if order % 2 == 1 { 1.0 } else { -1.0 }))
        }
    }
}

fn closed_form(
    transform: &Transform,
    closed: Closed,
    order: u32,
    squared: f64,
) -> Result<Estimate> {
    if order == 0 {
        return Ok(Estimate::rounded(transform.value(squared)?, 8.0));
    }
    // φ′ with its logarithm, which survives an underflow, and the ratio of each derivative to the last.
    let (slope, ln_slope, ratio): (f64, f64, &dyn Fn(f64) -> f64) = match closed {
        Closed::Gaussian(a) => ((-a * squared).exp(), -a * squared, &move |_| -a),
        Closed::Log(a) => {
            ((a + squared).recip(), -(a + squared).ln(), &move |k| -k / (a + squared))
        }
        Closed::Rational(a) => ((a + squared).powi(-2), -2.0 * (a + squared).ln(), &move |k| {
            -(k + 1.0) / (a + squared)
        }),
        Closed::Power(a) | Closed::UncheckedPower(a) if squared == 0.0 => {
            let factors = (0..order).map(|k| Estimate::rounded(a - f64::from(k), 0.0));
            return Ok(factors
                .fold(Estimate::rounded(0f64.powf(a - f64::from(order)), 0.0), Estimate::times));
        }
        Closed::Power(a) | Closed::UncheckedPower(a) => {
            (a * squared.powf(a) / squared, a.ln() + (a - 1.0) * squared.ln(), &move |k| {
                (a - k) / squared
            })
        }
        _ => return Ok(Estimate::rounded(f64::from(order == 1), 0.0)),
    };
    let ratios = (1..order).map(|k| ratio(f64::from(k)));
    let product =
        |value: f64, ratio: f64| Some(value * ratio).filter(|product| product.is_normal());
    let roundings = 2.0 * f64::from(order) + ln_slope.abs().min(1e5);
    if let Some(value) = ratios.clone().try_fold(slope, product).filter(|_| slope.is_normal()) {
        return Ok(Estimate::rounded(value, roundings));
    }
    let sign: f64 = ratios.clone().map(f64::signum).product();
    let ln_ratios: f64 = ratios.map(|ratio| ratio.abs().ln()).sum();
    Ok(Estimate::rounded(
        sign * (ln_slope + ln_ratios).exp(),
        roundings + ln_ratios.abs().min(1e5) * 4.0,
    ))
}

/// Faà di Bruno's formula for `outer` of a function with the derivatives `inner`. For Bernstein
/// functions all its terms have one sign, so nothing cancels.
fn chain_rule(outer: &Transform, inner: &[Estimate]) -> Result<Vec<Estimate>> {
    let (at, highest) = (inner[0], inner.len() - 1);
    require_squared_distance(at.value)?;
    let mut outer = outer.derivatives(0, highest as u32 + 1, at.value)?;
    for k in (0..=highest).filter(|_| at.error > 0.0) {
        // The next derivative carries the inner error. Should it overflow, λD < 750 + k bounds it.
        let bound = (750.0 + k as f64) * outer[k].value.abs() * (at.error / at.value);
        outer[k].error += bound.min(outer[k + 1].value.abs() * at.error);
    }
    // bell[n][k] is the partial Bell polynomial B(n, k) of the inner derivatives.
    let mut bell = vec![vec![Estimate::rounded(1.0, 0.0)]];
    let mut result = vec![outer[0]];
    for n in 1..=highest {
        let (mut row, mut binomial) = (vec![Estimate::default(); n + 1], 1.0);
        for i in 1..=n {
            let factor = inner[i].times(Estimate::rounded(binomial, i as f64));
            row[1..]
                .iter_mut()
                .zip(&bell[n - i])
                .for_each(|(sum, term)| *sum = sum.plus(factor.times(*term)));
            binomial *= (n - i) as f64 / i as f64;
        }
        result.push((1..=n).map(|k| outer[k].times(row[k])).sum());
        bell.push(row);
    }
    Ok(result)
}
