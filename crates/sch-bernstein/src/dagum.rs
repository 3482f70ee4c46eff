//! The spectral density of `D^a/(1 + D^a)`, which is `λ^a·E_{a,a}(−λ^a)` (Mittag-Leffler).

use std::f64::consts::{FRAC_PI_2, PI};

use statrs::function::gamma::gamma;

use crate::quadrature::rule::{even_breaks, integrate};

/// For `0 < a < 1`.
pub(crate) fn density(a: f64, rate: f64) -> f64 {
    let x = rate.powf(a);
    if x <= 0.25 { x * series(a, x) } else { integral(a, rate.ln()) }
}

/// `E_{a,a}(−x) = Σ (−x)^k/Γ(ak + a)`, which cancels unless `x` is small.
fn series(a: f64, x: f64) -> f64 {
    let powers = (0..32).map(|k| (k, (-x).powi(k))).take_while(|(_, power)| power.abs() > 1e-19);
    powers.map(|(k, power)| power / gamma(a * f64::from(k + 1))).sum()
}

/// `(sin aπ/π) ∫ e^(t − e^t)/(2 cosh av + 2 cos aπ) dv`, with `t = v + ln λ`: the Laplace inversion
/// along the negative axis. Nothing in it cancels.
fn integral(a: f64, ln_rate: f64) -> f64 {
    let half_cosine = ((1.0 - a) * FRAC_PI_2).sin();
    // As a nears 1 there is a sharp peak at v = 0, so nearby it is v that must be exact.
    let shift = if ln_rate < 50.0 { ln_rate } else { 0.0 };
    let mut breaks = even_breaks(-3.0, 4.8, 1.2);
    breaks.extend([ln_rate.min(0.0) - 45.0, -30.0, -20.0, -12.0, -6.0, ln_rate.min(4.8)]);
    breaks.iter_mut().for_each(|t| *t -= shift);
    let widths = std::iter::successors(Some(half_cosine), |width| Some(3.0 * width))
        .take_while(|width| *width < 0.3);
    breaks.extend(widths.filter(|_| ln_rate < 4.5).flat_map(|width| [-width, width]));
    breaks.sort_by(f64::total_cmp);
    let integrand = |moved: f64| {
        let (t, v) = (moved + shift, moved + (shift - ln_rate));
        Ok((t - t.exp()).exp() / (4.0 * ((0.5 * a * v).sinh().powi(2) + half_cosine.powi(2))))
    };
    let sine = (a.min(1.0 - a) * PI).sin();
    integrate(&breaks, 0.0, integrand).map_or(f64::NAN, |sum| sum.value * sine / PI)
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
