//! The integral of a kernel against a power-law tail.
//!
//! The variable is `t = ln(λ/cut)`, in which a power of `λ` is `e^(offset + slope·t)`. The integrand is
//! such a power times a factor that turns around `λD = 1`: `1 − e^(−λD)` for a value, and `e^(−λD)` for
//! a derivative. Far from there the factor is `λD`, 1 or 0, and the integral has a closed form. Only the
//! middle is integrated numerically.

use std::ops::Range;

use sch_base::Result;

use super::kernel::Kernel;
use super::rule::{even_breaks, integrate};
use crate::estimate::Estimate;
use crate::tail::{End, Tail};

/// `ln λD` below which `e^(−λD)` is 1 to the last digit.
const FLAT_BELOW: f64 = -39.0;
/// `λD` above which `1 − e^(−λD)` is 1 to the last digit.
const SATURATED_ABOVE: f64 = 40.0;
/// `λD` above which `e^(−λD)` takes even the largest `f64` to 0.
const DECAYED_ABOVE: f64 = 1500.0;

impl Tail {
    /// Its error includes the change that the heaviest possible exponent would make.
    pub fn integral(&self, kernel: Kernel) -> Result<Estimate> {
        let mut estimate = self.integral_with(self.exponent, kernel)?;
        if self.exponent_error > 0.0 && estimate.value.is_finite() {
            let heaviest = match self.end {
                End::Zero => self.exponent - self.exponent_error,
                End::Infinity => self.exponent + self.exponent_error,
            };
            estimate.error += (self.integral_with(heaviest, kernel)?.value - estimate.value).abs();
        }
        Ok(estimate)
    }

    fn integral_with(&self, exponent: f64, kernel: Kernel) -> Result<Estimate> {
        // The order is that of the derivative.
        let (order, squared) = match kernel {
            Kernel::Value(squared) => (0.0, squared),
            Kernel::Moment { power, squared } => (f64::from(power + 1), squared),
        };
        let ln_cut = self.cut.ln();
        let offset = self.value.ln() + order * ln_cut;
        let slope = exponent + order;
        let Range { start: low, end: high } = self.log_support();
        if squared == 0.0 {
            return Ok(self.power_integral(offset, slope, low..high));
        }

        // ln λD is t + ln_product.
        let ln_product = ln_cut + squared.ln();
        let is_value = order == 0.0;
        let last_product =
            if is_value { SATURATED_ABOVE } else { DECAYED_ABOVE + 4.0 * slope.abs() };
        let turn_start = FLAT_BELOW - ln_product;
        let turn_end = last_product.ln() - ln_product;
        let ends = if is_value {
            let linear = self.power_integral(offset + ln_product, slope + 1.0, low..turn_start);
            linear.plus(self.power_integral(offset, slope, turn_end..high))
        } else {
            self.power_integral(offset, slope, low..turn_start)
        };
        let from = turn_start.max(low);
        let to = turn_end.min(high);
        if from >= to {
            return Ok(ends);
        }

        let integrand = |t: f64| {
            let product = (t + ln_product).exp();
            let ln_power = offset + slope * t;
            Ok(if is_value {
                -(-product).exp_m1() * ln_power.exp()
            } else {
                (ln_power - product).exp()
            })
        };
        // The peak of a derivative's integrand narrows as 1/√order.
        let panel_width = 2.0 / (1.0 + order / 50.0).sqrt();
        let middle = integrate(&even_breaks(from, to, panel_width), ends.value, integrand)?;
        // An exponential turns the absolute error of its argument into a relative one.
        let roundings =
            8.0 + offset.abs().min(1e6) + (1.0 + slope.abs()) * (ln_cut.abs() + squared.ln().abs());
        Ok(ends.plus(middle.with_roundings(roundings)))
    }

    /// The support, in `t`.
    fn log_support(&self) -> Range<f64> {
        match self.end {
            End::Zero => f64::NEG_INFINITY..0.0,
            End::Infinity => 0.0..f64::INFINITY,
        }
    }

    /// `∫ e^(offset + slope·t) dt`, over the part of the range that lies in the tail.
    fn power_integral(&self, offset: f64, slope: f64, range: Range<f64>) -> Estimate {
        let support = self.log_support();
        let from = range.start.max(support.start);
        let to = range.end.min(support.end);
        let has_mass = from < to && self.value > 0.0;
        if !has_mass {
            return Estimate::default();
        }
        // The integral is the integrand's largest value, e^(offset + top), times a length.
        let (top, length) = if slope == 0.0 {
            (0.0, to - from)
        } else {
            let highest_at = if slope > 0.0 { to } else { from };
            (slope * highest_at, -(-slope.abs() * (to - from)).exp_m1() / slope.abs())
        };
        if length.is_infinite() {
            return Estimate::exact(length);
        }
        let roundings = 8.0 + self.value.ln().abs() + offset.abs() + top.abs();
        Estimate::rounded((offset + top + length.ln()).exp(), roundings)
    }
}
