//! Derivatives of any order, each with a bound on its error.
//!
//! `φ` is the transformation, `D` the squared distance, and `g` the density of `φ`'s spectral measure
//! over the rates `λ`. Rounding errors are counted in *roundings*, each a relative `f64::EPSILON`.
//!
//! - For a closed form, `φ⁽ⁿ⁾` is `φ′` times the ratios `φ⁽ᵏ⁺¹⁾/φ⁽ᵏ⁾`, which are simple.
//! - For a measure, `φ⁽ⁿ⁾(D) = (−1)ⁿ⁻¹ ∫ λⁿ⁻¹·e^(−λD)·g(λ) dλ`.
//! - For a composition, Faà di Bruno's formula gives `(f∘h)⁽ⁿ⁾ = Σ_k f⁽ᵏ⁾(h)·B(n, k)`, where
//!   `B(n, k)` is the partial Bell polynomial of `h′, h″, …`. For Bernstein functions all its terms
//!   have one sign, so nothing cancels.

use std::sync::LazyLock;

use sch_base::text::Exact;
use sch_base::{Result, invalid_data, invalid_parameter, not_converged};

use crate::closed::Closed;
use crate::estimate::{Estimate, TOLERANCE};
use crate::quadrature::{Kernel, Resolved, UNDERFLOW_EXPONENT};
use crate::transform::{Node, Transform, require_squared_distance};

const HIGHEST_ORDER: u32 = 10_000;
/// The chain rule takes time cubic in the order.
const HIGHEST_CHAINED_ORDER: u32 = 250;
/// The roundings in the value of a closed form.
const VALUE_ROUNDINGS: f64 = 8.0;
/// A logarithm counts as at most this many roundings, so that an infinite one leaves a finite error.
const MOST_LOG_ROUNDINGS: f64 = 1e5;
/// The roundings allowed for a sum of logarithms, for each unit of its size.
const ROUNDINGS_OF_A_LOG_SUM: f64 = 4.0;

/// The measure of `sine`, ready for quadrature, since its derivatives have no simple formula.
static SINE_MEASURE: LazyLock<Result<Resolved>> =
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
        let overflows = estimate.value.is_infinite() && squared > 0.0;
        if overflows || estimate.value.is_nan() {
            return Err(invalid_data!(
                "{what} overflows; rescale the distances, or lower the order"
            ));
        }
        if !estimate.is_accurate() {
            let relative_error = estimate.error / estimate.value.abs();
            return Err(not_converged!(
                "{what} misses the tolerance of {TOLERANCE:e}, by an error of {relative_error:.0e}"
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
            Node::Closed(_) if highest == 0 => Ok(vec![closed_value(self, squared)?]),
            Node::Closed(closed) => match closed.reduced() {
                Closed::Sine => by_quadrature(SINE_MEASURE.as_ref().map_err(Clone::clone)?),
                // D^a/(1 + D^a) is x/(1 + x) at x = D^a.
                Closed::Dagum(a) => Self::power(a)?
                    .then(&Self::rational(1.0)?)
                    .derivatives(lowest, highest, squared),
                closed => orders
                    .map(|order| match order {
                        0 => closed_value(self, squared),
                        _ => Ok(closed_derivative(closed, order, squared)),
                    })
                    .collect(),
            },
            Node::Measure(prepared) => by_quadrature(&prepared.resolved),
            Node::Mixture(parts) => {
                let mut sums = vec![Estimate::default(); orders.count()];
                for (weight, part) in parts.iter() {
                    let terms = part.derivatives(lowest, highest, squared)?;
                    for (sum, term) in sums.iter_mut().zip(terms) {
                        *sum = sum.plus(term.scaled(*weight));
                    }
                }
                Ok(sums)
            }
            Node::Composition(_) => self.chained_derivatives(lowest, highest, squared),
        }
    }

    /// The derivatives of a composition, by the chain rule from the innermost stage outwards.
    fn chained_derivatives(
        &self,
        lowest: u32,
        highest: u32,
        squared: f64,
    ) -> Result<Vec<Estimate>> {
        // At 0, one stage's infinite slope could meet the zero slope of a power above 1, giving ∞·0.
        // Only a composition with such a power fails to keep distances Euclidean.
        let differentiates_at_zero = squared == 0.0 && highest > 0;
        if differentiates_at_zero && !self.keeps_euclidean() {
            return Err(invalid_parameter!(
                "the derivatives of {self:#} at 0 are not known; take a D above 0"
            ));
        }
        // The limit is on `lowest`, since `highest` grows by one at each level of nesting, for the
        // error bound in `derivatives_at_estimate`.
        if lowest > HIGHEST_CHAINED_ORDER {
            return Err(invalid_parameter!(
                "the order of a composition's derivative may be at most {HIGHEST_CHAINED_ORDER}"
            ));
        }
        let stages = self.stages();
        let mut inner = stages[0].derivatives(0, highest, squared)?;
        for stage in &stages[1..] {
            inner = chain_rule(stage, &inner)?;
        }
        Ok(inner.split_off(lowest as usize))
    }
}

/// The derivative of a measure's `φ`, by quadrature.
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

fn closed_value(transform: &Transform, squared: f64) -> Result<Estimate> {
    Ok(Estimate::rounded(transform.value(squared)?, VALUE_ROUNDINGS))
}

/// A derivative of order 1 or more, of a reduced closed form other than `sine` and `dagum`.
/// `a` is the family's parameter.
fn closed_derivative(closed: Closed, order: u32, squared: f64) -> Estimate {
    match closed {
        Closed::Gaussian(a) => {
            // φ′ = e^(−aD).
            let ln_slope = -a * squared;
            from_ratios(order, ln_slope.exp(), ln_slope, |_| -a)
        }
        Closed::Log(a) => {
            // φ′ = 1/(a + D).
            let shifted = a + squared;
            from_ratios(order, shifted.recip(), -shifted.ln(), |k| -k / shifted)
        }
        Closed::Rational(a) => {
            // φ′ = 1/(a + D)².
            let shifted = a + squared;
            from_ratios(order, shifted.powi(-2), -2.0 * shifted.ln(), |k| -(k + 1.0) / shifted)
        }
        Closed::Power(a) | Closed::UncheckedPower(a) if squared == 0.0 => {
            // a(a − 1)…(a − n + 1)·0^(a − n), in which a factor of 0 wins over an infinite power.
            let power = Estimate::exact(0f64.powf(a - f64::from(order)));
            (0..order).map(|k| Estimate::exact(a - f64::from(k))).fold(power, Estimate::times)
        }
        Closed::Power(a) | Closed::UncheckedPower(a) => {
            // φ′ = a·D^(a − 1).
            let slope = a * squared.powf(a) / squared;
            let ln_slope = a.ln() + (a - 1.0) * squared.ln();
            from_ratios(order, slope, ln_slope, |k| (a - k) / squared)
        }
        // The identity.
        _ => Estimate::exact(if order == 1 { 1.0 } else { 0.0 }),
    }
}

/// `φ⁽ⁿ⁾` from the slope `φ′` and from `ratio(k) = φ⁽ᵏ⁺¹⁾/φ⁽ᵏ⁾`. If a partial product leaves the range of
/// normal numbers, logarithms are summed instead.
fn from_ratios(order: u32, slope: f64, ln_slope: f64, ratio: impl Fn(f64) -> f64) -> Estimate {
    let ratios = || (1..order).map(|k| ratio(f64::from(k)));
    // Two for each factor, and |ln φ′| for the slope: a rounding of x is |x| roundings of eˣ.
    let roundings = 2.0 * f64::from(order) + ln_slope.abs().min(MOST_LOG_ROUNDINGS);
    let product = ratios()
        .try_fold(slope, |product, ratio| Some(product * ratio).filter(|next| next.is_normal()));
    if let Some(value) = product
        && slope.is_normal()
    {
        return Estimate::rounded(value, roundings);
    }
    let sign: f64 = ratios().map(f64::signum).product();
    let ln_ratios: f64 = ratios().map(|ratio| ratio.abs().ln()).sum();
    let log_roundings = ln_ratios.abs().min(MOST_LOG_ROUNDINGS) * ROUNDINGS_OF_A_LOG_SUM;
    Estimate::rounded(sign * (ln_slope + ln_ratios).exp(), roundings + log_roundings)
}

/// The derivatives of `outer∘h` from order 0 on, where `inner` has those of `h`.
fn chain_rule(outer: &Transform, inner: &[Estimate]) -> Result<Vec<Estimate>> {
    let highest = inner.len() - 1;
    let outer_at_h = derivatives_at_estimate(outer, highest, inner[0])?;
    // bell[n][k] is B(n, k).
    let mut bell = vec![vec![Estimate::exact(1.0)]];
    let mut chained = vec![outer_at_h[0]];
    for n in 1..=highest {
        let row = next_bell_row(&bell, inner);
        chained.push((1..=n).map(|k| outer_at_h[k].times(row[k])).sum());
        bell.push(row);
    }
    Ok(chained)
}

/// The derivatives of orders 0 to `highest`, at a `D` that has an error `δ` of its own. That adds
/// `|φ⁽ᵏ⁺¹⁾|·δ` to the error of `φ⁽ᵏ⁾`.
fn derivatives_at_estimate(
    transform: &Transform,
    highest: usize,
    at: Estimate,
) -> Result<Vec<Estimate>> {
    require_squared_distance(at.value)?;
    let mut derivatives = transform.derivatives(0, highest as u32 + 1, at.value)?;
    if at.error > 0.0 {
        for k in 0..=highest {
            let by_next_derivative = derivatives[k + 1].value.abs() * at.error;
            // That may overflow. But each order multiplies the integrand by λ, and only rates with
            // λD < UNDERFLOW_EXPONENT + k count, so |φ⁽ᵏ⁺¹⁾| is at most the largest λ times |φ⁽ᵏ⁾|.
            let largest_exponent = UNDERFLOW_EXPONENT + k as f64;
            let by_largest_rate =
                largest_exponent * derivatives[k].value.abs() * (at.error / at.value);
            derivatives[k].error += by_largest_rate.min(by_next_derivative);
        }
    }
    derivatives.truncate(highest + 1);
    Ok(derivatives)
}

/// `B(n, k) = Σ_i C(n − 1, i − 1)·h⁽ⁱ⁾·B(n − i, k − 1)` for each `k`, from the rows before `n`.
fn next_bell_row(bell: &[Vec<Estimate>], inner: &[Estimate]) -> Vec<Estimate> {
    let n = bell.len();
    let mut row = vec![Estimate::default(); n + 1];
    let mut binomial = 1.0;
    for i in 1..=n {
        // `binomial` is C(n − 1, i − 1), with about one rounding from each step so far.
        let factor = inner[i].times(Estimate::rounded(binomial, i as f64));
        for (sum, term) in row[1..].iter_mut().zip(&bell[n - i]) {
            *sum = sum.plus(factor.times(*term));
        }
        binomial *= (n - i) as f64 / i as f64;
    }
    row
}
