//! Integrals of measures against closed forms.

use std::f64::consts::PI;

use sch_bernstein::{SpectralMeasure, Transform};
use sch_core::ErrorKind;
use statrs::function::gamma::gamma;

const INFINITY: f64 = f64::INFINITY;
const AT: [f64; 9] = [1e-8, 3e-6, 1e-3, 0.5, 1.0, 7.0, 333.0, 1e4, 1e8];

fn density(
    function: impl Fn(f64) -> f64 + Send + Sync + 'static,
    low: f64,
    high: f64,
) -> SpectralMeasure {
    SpectralMeasure::new().density(function, low..high)
}

/// The result must be within the tolerance, and within its own estimate of the error.
#[track_caller]
fn check(name: &str, transform: &Transform, order: u32, squared: f64, want: f64) {
    let got =
        transform.derivative(order, squared).unwrap_or_else(|error| panic!("{name}: {error}"));
    let error = (got.value() - want).abs();
    let rounding = 1e-14 * want.abs() + 1e-307;
    assert!(
        error <= got.error() + rounding,
        "{name}, order {order} at {squared:e}: {got:?}, not {want:e}"
    );
    assert!(
        got.error() <= 1e-10 * want.abs() + rounding,
        "{name}, order {order} at {squared:e}: {got:?}"
    );
    if order == 0 {
        let fast = transform.value(squared).unwrap();
        assert!(
            (fast - want).abs() <= 1e-11 * want,
            "{name} at {squared:e}: {fast:e}, not {want:e}"
        );
    }
}

#[test]
fn every_row_of_the_table_is_the_integral_of_its_measure() {
    for spec in [
        "identity",
        "gaussian:2",
        "sine",
        "log:3",
        "log:1e-20",
        "rational:2",
        "rational:1e20",
        "power:0.001",
        "power:0.5",
        "power:0.999",
        "dagum:0.1",
        "dagum:0.5",
        "dagum:0.99",
        "dagum:0.999999999999",
        "2*gaussian:1+3*log:1",
    ] {
        let closed: Transform = spec.parse().unwrap();
        let integrated = Transform::from_measure(&closed.measure().unwrap()).expect(spec);
        for (order, squared) in [0, 1, 2, 7].into_iter().flat_map(|order| AT.map(|at| (order, at)))
        {
            let want = closed.derivative(order, squared).unwrap();
            let got = integrated.derivative(order, squared).expect(spec);
            let gap = (got.value() - want.value()).abs();
            assert!(
                gap <= got.error() + want.error(),
                "{spec}, order {order} at {squared:e}: {got:?}, not {want:?}"
            );
        }
        for squared in AT.into_iter().chain([1e-200, 1e-40, 1e40, 1e200]) {
            let got = integrated.value(squared).unwrap();
            let want = closed.value(squared).unwrap();
            assert!(
                (got - want).abs() <= 1e-11 * want,
                "{spec} at {squared:e}: {got:e}, not {want:e}"
            );
        }
        let got = integrated.bending().unwrap();
        let want = closed.bending().unwrap();
        for (got, want) in [
            (got.supremum(), want.supremum()),
            (got.slope(), want.slope()),
            (got.curvature(), want.curvature()),
        ] {
            assert!(got == want || (got / want - 1.0).abs() < 1e-10, "{spec}: {got}, not {want}");
        }
    }
}

#[test]
fn high_derivatives_match_the_gamma_integral() {
    // g = λ^(−½)·e^(−λ) has |φ⁽ᵏ⁾| = Γ(k − ½)/(1 + D)^(k − ½).
    let transform =
        Transform::from_measure(&density(|l| (-l).exp() / l.sqrt(), 0.0, INFINITY)).unwrap();
    for squared in [0.0, 1e-8, 3.0, 63.0] {
        let mut want = (PI / (1.0 + squared)).sqrt();
        for order in 1..=150 {
            check("gamma", &transform, order, squared, want);
            want *= -(f64::from(order) - 0.5) / (1.0 + squared);
        }
    }
    let exact = Transform::log(1.0).unwrap();
    let want = exact.derivative(2001, 735.0).unwrap().value();
    let got = exact.by_quadrature().unwrap().derivative(2001, 735.0).unwrap().value();
    assert!(want.is_normal() && (got / want - 1.0).abs() < 1e-10, "{got:e}, not {want:e}");
}

#[test]
fn singular_ends_jumps_and_peaks_are_integrated() {
    type Slope = Box<dyn Fn(f64) -> f64>;
    let boxed = |low: f64, high: f64| -> Slope {
        Box::new(move |d| (-low * d).exp() * -(-(high - low) * d).exp_m1() / d)
    };
    let cases: [(&str, SpectralMeasure, Slope); 6] = [
        (
            "shifted root",
            density(|l| (2.0 - l).exp() / (l - 2.0).sqrt(), 2.0, INFINITY),
            Box::new(|d| (-2.0 * d).exp() * (PI / (1.0 + d)).sqrt()),
        ),
        (
            "shifted heavy",
            density(|l| (l - 0.3).powf(-0.9), 0.3, INFINITY),
            Box::new(|d| (-0.3 * d).exp() * gamma(0.1) * d.powf(-0.1)),
        ),
        ("hidden jumps", density(|l| f64::from(0.7 < l && l < PI), 0.0, INFINITY), boxed(0.7, PI)),
        ("own support", density(|_| 1.0, 1000.0, 1000.5), boxed(1000.0, 1000.5)),
        (
            "table",
            SpectralMeasure::new().table([(0.0, 0.0), (0.5, 0.0), (0.5, 1.0), (9.0, 1.0)]),
            boxed(0.5, 9.0),
        ),
        (
            "Lévy",
            density(|l| (-0.25 / l).exp() / (2.0 * PI.sqrt()) * l.powf(-1.5), 0.0, INFINITY),
            Box::new(|d| (-d.sqrt()).exp()),
        ),
    ];
    for (name, measure, slope) in cases {
        let transform = Transform::from_measure(&measure).expect(name);
        for squared in AT {
            check(name, &transform, 1, squared, slope(squared));
        }
    }
    // The arcsine density on (1, 3) has mass π and mean 2, and ∫ g/λ = π/√3.
    let arcsine = density(|l| ((l - 1.0) * (3.0 - l)).sqrt().recip(), 1.0, 3.0);
    let arcsine = Transform::from_measure(&arcsine).unwrap();
    for (order, squared, want) in [(1, 0.0, PI), (2, 0.0, -2.0 * PI), (0, 1e4, PI / 3f64.sqrt())] {
        check("arcsine", &arcsine, order, squared, want);
    }
    let spike = SpectralMeasure::new().table([
        (4.0, 0.0),
        (4.0 + 2f64.powi(-30), 1.0),
        (4.0 + 2f64.powi(-29), 0.0),
    ]);
    check("spike", &Transform::from_measure(&spike).unwrap(), 1, 0.0, 2f64.powi(-30));
    let peak = density(|l| (-0.5 * ((l - 100.0) / 0.5).powi(2)).exp(), 0.0, INFINITY);
    check("peak", &Transform::from_measure(&peak).unwrap(), 1, 0.0, 0.5 * (2.0 * PI).sqrt());
}

#[test]
fn the_levy_form_is_lambda_times_mu() {
    let mu = density(|l| l.powf(-1.5) / (2.0 * PI.sqrt()), 0.0, INFINITY).atom(2.0, 3.0);
    let transform = Transform::from_levy_measure(0.5, &mu).unwrap();
    for d in AT {
        check("Lévy form", &transform, 0, d, 0.5 * d + d.sqrt() - 3.0 * (-2.0 * d).exp_m1());
    }
    let flat =
        Transform::from_levy_measure(0.0, &SpectralMeasure::new().table([(0.0, 1.0), (1.0, 1.0)]))
            .unwrap();
    check("Lévy table", &flat, 0, 2.0, 1.0 + (-2f64).exp_m1() / 2.0);
    assert_eq!(flat.to_string().parse::<Transform>().unwrap(), flat);
}

#[test]
fn the_chain_rule_reaches_high_orders() {
    let composed = "log:1 then gaussian:1".parse::<Transform>().unwrap();
    let direct = Transform::rational(1.0).unwrap();
    let fourth_root: Transform = "power:0.5 then power:0.5".parse().unwrap();
    for (order, squared) in [0, 1, 2, 5, 20].into_iter().flat_map(|order| AT.map(|at| (order, at)))
    {
        let want = |transform: &Transform| transform.derivative(order, squared).unwrap().value();
        check("rational", &composed, order, squared, want(&direct));
        check("root", &fourth_root, order, squared, want(&Transform::power(0.25).unwrap()));
    }
    assert_eq!(fourth_root.derivative(2, 0.0).unwrap().value(), -INFINITY);
    assert!(fourth_root.derivative(60, 1e-8).unwrap_err().to_string().contains("overflows"));
}

#[test]
fn invalid_measures_are_refused_with_the_reason() {
    let empty = SpectralMeasure::new;
    for (measure, words) in [
        (density(f64::sin, 0.0, 4.0), "negative"),
        (density(|l| 1e20 - l, 0.0, INFINITY), "negative"),
        (empty().atom(1.0, -1.0), "negative"),
        (empty().atom(-1.0, 1.0), "atom lies at"),
        (density(|l| (-l).exp() / l, 0.0, INFINITY), "like λ^-1 near 0"),
        (density(|l| l.powi(-3), 0.0, 1.0), "like λ^-3 near 0"),
        (density(|_| 1.0, 0.0, INFINITY), "like λ^0 for large λ"),
        (density(|l| 1.0 / (1.0 - l), 0.0, 1.0), "|λ − 1|^-1"),
        (density(|l| 1.0 / l.ln(), 2.0, INFINITY), "integrable"),
        (density(f64::exp, 0.0, INFINITY), "inf at"),
        (density(|l| (1.0 - l).sqrt(), 0.0, 2.0), "NaN at"),
        (density(|_| 1.0, 2.0, 1.0), "empty"),
        (density(|_| 0.0, 0.0, 1.0), "is 0"),
        (empty().table([(1.0, 1.0)]), "two rows"),
        (empty(), "is 0"),
    ] {
        let error = Transform::from_measure(&measure).unwrap_err();
        assert!(error.to_string().contains(words), "{words}: {error}");
    }
}

#[test]
fn missing_the_tolerance_is_an_error() {
    for measure in [
        density(|l| (l - 1.234).abs().powf(-0.7).min(1e300), 0.0, 3.0),
        density(|l| (1.0 + l.sin()) / (1.0 + l.sqrt()), 0.0, 1e9),
        Transform::dagum(0.005).unwrap().measure().unwrap(),
    ] {
        let error = Transform::from_measure(&measure).unwrap_err();
        assert!(
            error.kind() == ErrorKind::NotConverged || error.to_string().contains("settle"),
            "{error}"
        );
    }
}
