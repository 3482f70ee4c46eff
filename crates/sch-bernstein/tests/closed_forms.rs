//! Values and specs of the closed forms, their mixtures and their compositions.

use std::f64::consts::FRAC_PI_2;

use sch_bernstein::Transform;

fn parse(spec: &str) -> Transform {
    spec.parse().unwrap()
}

#[test]
fn values_are_accurate_from_zero_to_huge() {
    type Formula = fn(f64) -> f64;
    let table: [(&str, Formula); 11] = [
        ("identity", |d| d),
        ("gaussian:2", |d| -(-2.0 * d).exp_m1() / 2.0),
        ("sine", |d| d * (d + (-FRAC_PI_2 * d).exp()) / (1.0 + d * d)),
        ("log:3", |d| (d / 3.0).ln_1p()),
        ("rational:2", |d| d / (2.0 * (2.0 + d))),
        ("power:0.5", f64::sqrt),
        ("power:0.07", |d| d.powf(0.07)),
        ("dagum:0.3", |d| d.powf(0.3) / (1.0 + d.powf(0.3))),
        ("unchecked-power:2", |d| d * d),
        ("2*gaussian:1+3*log:1", |d| 3.0 * d.ln_1p() - 2.0 * (-d).exp_m1()),
        ("power:0.5 then log:1", |d| d.sqrt().ln_1p()),
    ];
    let inputs: Vec<f64> = (-700..700).map(|k| 1.6f64.powi(k)).chain([0.0]).collect();
    for (spec, formula) in table {
        let mut values = inputs.clone();
        parse(spec).apply(&mut values).unwrap();
        for (&d, got) in inputs.iter().zip(values) {
            assert!((got - formula(d)).abs() <= 1e-15 * formula(d), "{spec} at {d:e}: {got:e}");
        }
    }
}

#[test]
fn intermediate_overflow_gives_the_right_value_or_an_error() {
    let got = parse("log:1e-100").value(1e300).unwrap();
    assert!((got - 400.0 * std::f64::consts::LN_10).abs() < 1e-12);
    assert_eq!(parse("sine").value(1e300).unwrap(), 1.0);
    for spec in ["unchecked-power:2", "1e100*identity then sine"] {
        assert!(parse(spec).value(1e300).unwrap_err().to_string().contains("overflows"));
    }
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(parse("gaussian:1").value(bad).is_err());
    }
}

#[test]
fn specs_round_trip() {
    for (written, printed) in [
        ("POWER:a=0.5", "power:0.5"),
        (" 1e+3 * log:1e+20+sine + identity", "1000*log:1e20+sine+identity"),
        ("(log:1 then (sine then identity))", "log:1 then sine"),
        (
            "2*(log:1 then sine)+(sine+sine) then dagum:1",
            "2*(log:1 then sine)+(sine+sine) then dagum:1",
        ),
        ("gaussian: 0.30000000000000004", "gaussian:0.30000000000000004"),
    ] {
        assert_eq!(parse(written).to_string(), printed);
        assert_eq!(parse(printed), parse(written));
    }
}

#[test]
fn wrong_specs_show_the_way_out() {
    let deep = "(".repeat(10_000);
    for (spec, words) in [
        ("power:1.5", "unchecked-power"),
        ("power:0", "above 0"),
        ("gaussian:nan", "gaussian:NaN"),
        ("dagum:2", "at most 1"),
        ("powr:0.5", "did you mean \"power\""),
        ("log", "log:0.5"),
        ("log:0,5", "decimals take a point"),
        ("sine:2", "no parameter"),
        ("-1*log:1", "above 0"),
        ("log:1*2", "no weight"),
        ("log:1 sine", "\"sine\" where"),
        ("(log:1", "\")\""),
        ("", "such as"),
        (&deep, "at most 32"),
    ] {
        let error = spec.parse::<Transform>().unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn only_a_power_above_one_loses_the_guarantee() {
    assert!(parse("unchecked-power:0.5+sine then log:1").keeps_euclidean());
    assert!(!parse("sine then log:1+unchecked-power:1.1").keeps_euclidean());
}
