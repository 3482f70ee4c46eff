//! GAK's weight of a cell as a polynomial, for points that are close against `σ`.

/// Chebyshev fits of `g/(2 − g)` with `g = 2^−v`, for `v` from 0 to the bound, to 3·10⁻¹⁶.
#[rustfmt::skip]
const FITS: [(f64, &[f64]); 4] = [
    (0.015, &[
        1.0, -1.386294361119883, 1.4413590417177669, -1.4431067966031368, 1.442711189440875,
        -1.441635212018145, 1.3795587159275546,
    ]),
    (0.09, &[
        1.0, -1.3862943611198877, 1.4413590417494146, -1.4431068237433884, 1.4427191892951892,
        -1.4426807970453464, 1.44236291128622, -1.436300420514822, 1.369674961870091,
        -0.9748576198666756,
    ]),
    (0.22, &[
        1.0, -1.38629436111989, 1.4413590417537516, -1.4431068250998855, 1.4427193502938254,
        -1.4426902889791446, 1.442676199313495, -1.4423855989709993, 1.4392456541883665,
        -1.416647799608068, 1.3092308124880925, -0.9854379798045687, 0.4247577499157658,
    ]),
    (0.5, &[
        1.0, -1.3862943611198904, 1.4413590417542563, -1.4431068252259243, 1.442719362114054,
        -1.442690847301508, 1.4426915234496587, -1.442650099662554, 1.4422453947800844,
        -1.4394531541106927, 1.4254372306230003, -1.3737996169070508, 1.234310997829971,
        -0.9613984822458405, 0.5851990761496326, -0.23885676577536466, 0.04777135315507309,
    ]),
];

/// Coefficients of this size neither overflow nor underflow in Horner's rule.
const USABLE_COEFFICIENTS: std::ops::Range<f64> = 1e-280..1e280;

/// The coefficients of `times·g/(2 − g)` in the cost, where `g = 2^(rate·cost) ≥ 2^least_exponent`.
/// There are none if `g` may be too small, or if the powers of `rate` are out of range.
pub(super) fn cell_polynomial(least_exponent: f64, rate: f64, times: f64) -> Option<Vec<f64>> {
    let (_, fit) = FITS.iter().find(|(bound, _)| -least_exponent <= *bound)?;
    let factors = std::iter::successors(Some(times), |factor| Some(factor * -rate));
    let coefficients = Vec::from_iter(fit.iter().zip(factors).map(|(term, factor)| term * factor));
    let is_usable = |coefficient: &f64| USABLE_COEFFICIENTS.contains(&coefficient.abs());
    coefficients.iter().all(is_usable).then_some(coefficients)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fit_equals_the_closed_form_over_its_range() {
        let rate = -0.125;
        for (bound, fit) in FITS {
            let coefficients = cell_polynomial(-bound, rate, 1.0).unwrap();
            assert_eq!(coefficients.len(), fit.len());
            for cost in (0..=1000).map(|step| bound * f64::from(step) / 1000.0 / -rate) {
                let got = coefficients
                    .iter()
                    .rev()
                    .fold(0.0, |sum, coefficient| sum * cost + coefficient);
                let g = (rate * cost).exp2();
                assert!((got - g / (2.0 - g)).abs() < 1e-15, "{bound}, {cost}");
            }
        }
        assert_eq!(cell_polynomial(-0.51, rate, 1.0).or(cell_polynomial(-0.4, -1e-30, 1.0)), None);
    }
}
