//! The spectral density of the Dagum transformation `D^a/(1 + D^a)`, for `0 < a < 1`.
//!
//! It is `g(λ) = λ^a·E_{a,a}(−λ^a)`, where `E` is the Mittag-Leffler function. For small `λ^a` it is
//! summed as a power series. Elsewhere the Laplace transform is inverted along the negative axis:
//!
//! `g(λ) = (sin aπ/π) ∫ e^(t − e^t)/(2 cosh av + 2 cos aπ) dv`, with `t = v + ln λ`.
//!
//! That integrand is positive, so nothing cancels.

use std::f64::consts::{FRAC_PI_2, PI};

use statrs::function::gamma::gamma;

use crate::quadrature::rule::{even_breaks, integrate};

/// Above this `λ^a`, the terms of the series would cancel.
const SERIES_LIMIT: f64 = 0.25;
/// Powers below this do not change the series. At its limit, they are reached within 32 terms.
const NEGLIGIBLE_POWER: f64 = 1e-19;
/// The `t` beyond which `e^(t − e^t)` is below 10⁻⁵⁰.
const HIGHEST_T: f64 = 4.8;
/// Up to this `ln λ` the variable of integration is `v`, which must be exact near the peak at
/// `v = 0`. Beyond it the peak is far outside the range, and the variable is `t`.
const LAST_SHIFTED: f64 = 50.0;

pub(crate) fn density(a: f64, rate: f64) -> f64 {
    let x = rate.powf(a);
    if x <= SERIES_LIMIT { x * series(a, x) } else { integral(a, rate.ln()) }
}

/// `E_{a,a}(−x) = Σ (−x)^k/Γ(ak + a)`.
fn series(a: f64, x: f64) -> f64 {
    (0..32)
        .map(|k| (k, (-x).powi(k)))
        .take_while(|(_, power)| power.abs() > NEGLIGIBLE_POWER)
        .map(|(k, power)| power / gamma(a * f64::from(k + 1)))
        .sum()
}

/// `g(λ)` by the integral, whose denominator is written as `4(sinh²(av/2) + cos²(aπ/2))`.
fn integral(a: f64, ln_rate: f64) -> f64 {
    let half_cosine = ((1.0 - a) * FRAC_PI_2).sin();
    let shift = if ln_rate < LAST_SHIFTED { ln_rate } else { 0.0 };
    let integrand = |shifted: f64| {
        let t = shifted + shift;
        let v = shifted + (shift - ln_rate);
        Ok((t - t.exp()).exp() / (4.0 * ((0.5 * a * v).sinh().powi(2) + half_cosine.powi(2))))
    };
    let sine = (a.min(1.0 - a) * PI).sin();
    integrate(&breaks(ln_rate, shift, half_cosine), 0.0, integrand)
        .map_or(f64::NAN, |sum| sum.value * sine / PI)
}

/// The ends of the first panels, in `t − shift`.
fn breaks(ln_rate: f64, shift: f64, peak_width: f64) -> Vec<f64> {
    // Even panels where e^(t − e^t) turns, and growing ones along its exponential left tail.
    let mut breaks = even_breaks(-3.0, HIGHEST_T, 1.2);
    breaks.extend([ln_rate.min(0.0) - 45.0, -30.0, -20.0, -12.0, -6.0, ln_rate.min(HIGHEST_T)]);
    for t in &mut breaks {
        *t -= shift;
    }
    // As a nears 1, the peak at v = 0 gets sharp. Panels close in on it, if it is within the range.
    let peak_is_in_range = ln_rate < 4.5;
    let mut width = peak_width;
    while peak_is_in_range && width < 0.3 {
        breaks.extend([-width, width]);
        width *= 3.0;
    }
    breaks.sort_by(f64::total_cmp);
    breaks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_integral_meets_the_series_and_the_closed_form_at_one_half() {
        for a in [0.1, 0.5, 0.9, 0.999] {
            let want = 0.25 * series(a, 0.25);
            assert!((integral(a, 0.25f64.ln() / a) / want - 1.0).abs() < 1e-12, "a = {a}");
        }
        // E_{½,½}(−1) = 1/√π − e·erfc(1).
        let want = PI.sqrt().recip() - std::f64::consts::E * 0.157_299_207_050_285_13;
        assert!((density(0.5, 1.0) / want - 1.0).abs() < 1e-13);
    }
}
