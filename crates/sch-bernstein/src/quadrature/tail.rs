//! The ends of a density, near 0 and toward infinity, as power laws that are integrated explicitly.

use std::ops::Range;

use sch_base::text::{Exact, Rounded};
use sch_base::{Result, invalid_data};

use super::kernel::Kernel;
use super::rule::{even_breaks, integrate};
use crate::estimate::Estimate;
use crate::ranges::require_non_negative;

/// `ln λD` below which `e^(−λD)` is 1 to the last digit.
const FLAT_BELOW: f64 = -39.0;
/// The ratio between the `λ` at which an end is probed.
const STRIDE: f64 = 256.0;

/// `g(λ) = value·(λ/cut)^exponent`, on one side of `cut`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tail {
    pub end: End,
    pub cut: f64,
    pub value: f64,
    pub exponent: f64,
    /// How far the exponent may be off.
    pub doubt: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Zero,
    Infinity,
}

impl Tail {
    pub fn support(&self) -> Range<f64> {
        match self.end {
            End::Zero => 0.0..self.cut,
            End::Infinity => self.cut..f64::INFINITY,
        }
    }

    pub fn at(&self, rate: f64) -> f64 {
        if self.support().contains(&rate) {
            self.value * (rate / self.cut).powf(self.exponent)
        } else {
            0.0
        }
    }

    /// Follows a density from `start` to an end. Returns how far numerical integration must go,
    /// and the law that holds from there on, unless the density dies out.
    pub fn find(
        density: &impl Fn(f64) -> f64,
        start: f64,
        end: End,
    ) -> Result<(f64, Option<Self>)> {
        let stride = if end == End::Zero { STRIDE.recip() } else { STRIDE };
        let rates = std::iter::successors(Some(start), |rate| Some(rate * stride));
        let mut samples: Vec<(f64, f64)> = Vec::new();
        let mut overflowed = false;
        for rate in rates.take_while(|rate| (1e-295..1e295).contains(rate)) {
            let value = density(rate);
            // Far out, or after it has died, a formula may overflow where the density does not.
            let excused =
                rate.log10().abs() > 30.0 || samples.last().is_some_and(|last| last.1 == 0.0);
            overflowed = excused && (value.is_nan() || value > 1e290);
            if overflowed {
                break;
            }
            samples.push((rate, require_non_negative(rate, value)?));
            // Beyond any scale that a measure may have, a law that holds will go on holding.
            if let [.., (_, a), (_, b), (_, c)] = samples[..]
                && rate.log10().abs() > 170.0
                && (a / b * (c / b) - 1.0).abs() < 1e-14
            {
                break;
            }
        }
        let Some(last) = samples.iter().rposition(|(_, value)| *value > 1e-280) else {
            return Ok((start, None));
        };
        let first =
            samples[..last].iter().rposition(|(_, value)| *value <= 1e-280).map_or(0, |k| k + 1);
        let slope = |a: usize, b: usize| {
            let (ratio, strides) = (samples[b].1 / samples[a].1, (b - a) as f64 * stride.ln());
            if ratio.is_normal() {
                ratio.ln() / strides
            } else {
                (samples[b].1.ln() - samples[a].1.ln()) / strides
            }
        };
        let dies_out = Ok((samples[last].0 * stride, None));
        if last < first + 2 {
            return if overflowed && last + 1 == samples.len() {
                Err(unsettled(end))
            } else {
                dies_out
            };
        }

        let outermost = slope(last - 1, last);
        let holds =
            |k: &usize| (slope(*k, k + 1) - outermost).abs() <= 1e-13 * (1.0 + outermost.abs());
        let cut = (first..last).rev().take_while(holds).last().unwrap_or(last);
        let drift = (slope(last - 2, last - 1) - outermost).abs();
        let underflows = samples[last].1 * stride.powf(outermost) <= 1e-280 && drift < 1e-6;
        let far_out = samples[last].0.log10().abs() > 60.0 && drift < 0.01;
        if last + 1 < samples.len() && !underflows && !far_out {
            return dies_out;
        }
        let (cut, exponent, doubt) = if cut + 2 <= last {
            let exponent = slope(cut, last);
            (cut, exponent, 4.0 * (slope(cut, cut + 1) - exponent).abs())
        } else {
            let halfway = (first + last) / 2;
            (last, outermost, 2.0 * (slope(halfway - 1, halfway) - outermost).abs())
        };
        // Whether an integral is finite can turn on the exponent being exactly whole.
        let whole = (exponent - exponent.round()).abs() <= 1e-13 && doubt <= 1e-11;
        let (exponent, doubt) = if whole { (exponent.round(), 0.0) } else { (exponent, doubt) };
        let tail = Self { end, cut: samples[cut].0, value: samples[cut].1, exponent, doubt };
        Ok((tail.cut, Some(tail.validate()?)))
    }

    pub fn validate(self) -> Result<Self> {
        require_non_negative(self.cut, self.value)?;
        let exponent = Rounded(self.exponent);
        let (margin, fault) = match self.end {
            _ if !(self.cut.is_normal() && self.cut > 0.0 && self.exponent.abs() < 200.0) => {
                return Err(invalid_data!(
                    "a tail from λ = {} with exponent {exponent} is out of range",
                    Exact(self.cut)
                ));
            }
            End::Zero => (self.exponent + 1.0, "near 0, but must grow more slowly than 1/λ"),
            End::Infinity => {
                (-self.exponent, "for large λ, but must fall for g/λ to have an integral")
            }
        };
        if margin <= -self.doubt {
            return Err(invalid_data!(
                "the measure is not integrable: g behaves like λ^{exponent} {fault}"
            ));
        }
        if margin <= self.doubt { Err(unsettled(self.end)) } else { Ok(self) }
    }

    pub fn integral(&self, kernel: Kernel) -> Result<Estimate> {
        let mut estimate = self.integral_with(self.exponent, kernel)?;
        if self.doubt > 0.0 && estimate.value.is_finite() {
            let heavier = if self.end == End::Zero { -self.doubt } else { self.doubt };
            estimate.error +=
                (self.integral_with(self.exponent + heavier, kernel)?.value - estimate.value).abs();
        }
        Ok(estimate)
    }

    /// Integrates in `t = ln(λ/cut)`: in closed form where the kernel is a power of `λ`, and
    /// numerically around `λD = 1`.
    fn integral_with(&self, exponent: f64, kernel: Kernel) -> Result<Estimate> {
        let (low, high) =
            if self.end == End::Zero { (f64::NEG_INFINITY, 0.0) } else { (0.0, f64::INFINITY) };
        let (ln_value, ln_cut) = (self.value.ln(), self.cut.ln());
        // ∫ e^(offset + slope·t) dt, over the part of from..to that lies in the tail.
        let exponential = |offset: f64, slope: f64, from: f64, to: f64| {
            let (from, to) = (from.max(low), to.min(high));
            let top = if slope > 0.0 {
                slope * to
            } else if slope < 0.0 {
                slope * from
            } else {
                0.0
            };
            let length = if slope == 0.0 {
                to - from
            } else {
                -(-slope.abs() * (to - from)).exp_m1() / slope.abs()
            };
            match from < to && self.value > 0.0 {
                true if length.is_infinite() => Estimate::rounded(length, 0.0),
                true => Estimate::rounded(
                    (offset + top + length.ln()).exp(),
                    8.0 + ln_value.abs() + offset.abs() + top.abs(),
                ),
                false => Estimate::default(),
            }
        };
        let (order, squared) = match kernel {
            Kernel::Value(squared) => (0.0, squared),
            Kernel::Moment { power, squared } => (f64::from(power + 1), squared),
        };
        let (offset, slope) = (ln_value + order * ln_cut, exponent + order);
        if squared == 0.0 {
            return Ok(exponential(offset, slope, low, high));
        }
        let ln_product = ln_cut + squared.ln();
        let flat = FLAT_BELOW - ln_product;
        let (ends, decayed) = if order == 0.0 {
            let saturated = 40f64.ln() - ln_product;
            let linear = exponential(offset + ln_product, slope + 1.0, low, flat);
            (linear.plus(exponential(offset, slope, saturated, high)), saturated)
        } else {
            (exponential(offset, slope, low, flat), (1500.0 + 4.0 * slope.abs()).ln() - ln_product)
        };
        let (from, to) = (flat.max(low), decayed.min(high));
        if from >= to {
            return Ok(ends);
        }
        let middle = integrate(
            &even_breaks(from, to, 2.0 / (1.0 + order / 50.0).sqrt()),
            ends.value,
            |t| {
                let product = (t + ln_product).exp();
                Ok(if order == 0.0 {
                    -(-product).exp_m1() * (offset + slope * t).exp()
                } else {
                    (offset + slope * t - product).exp()
                })
            },
        )?;
        let roundings =
            8.0 + offset.abs().min(1e6) + (1.0 + slope.abs()) * (ln_cut.abs() + squared.ln().abs());
        Ok(ends.plus(middle.times(Estimate::rounded(1.0, roundings))))
    }
}

fn unsettled(end: End) -> sch_base::Error {
    let (place, integral) =
        if end == End::Zero { ("near 0", "g") } else { ("for large λ", "g/λ") };
    invalid_data!(
        "the measure may not be integrable: {place}, g does not settle on a power of λ that gives \
         {integral} an integral; end the support sooner"
    )
}
