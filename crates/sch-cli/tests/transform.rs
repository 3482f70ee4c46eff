//! `sch transform`, and `density:FILE` in other commands.

mod common;

use common::{Folder, RECTANGLE, assert_close, numbers};

const FLAT: &str = "lambda;g\r\n0;1\r\n0,5;1\r\n1;1\r\n";

#[test]
fn a_composition_has_the_geometry_of_its_closed_form() {
    for flag in ["", "--quadrature"] {
        let json = Folder::with(&[]).json(&format!("transform log:1 gaussian:1 --at 0,1,3 {flag}"));
        assert_eq!(json["spec"], "log:1 then gaussian:1");
        assert_close(&json["values"], &[0.0, 0.5, 0.75], 1e-12);
        assert_close(&json["derivatives"], &[1.0, 0.25, 0.0625], 1e-12);
        assert_close(&json["curvature"], &[12f64.sqrt()], 1e-12);
        assert_close(&json["right_angles"][1], &[(1f64 / 3.0).acos().to_degrees()], 1e-10);
        assert_eq!(
            (json["right_angles"][0].is_null(), json["errors"].is_null()),
            (true, flag.is_empty())
        );
    }
}

#[test]
fn a_density_file_works_wherever_a_transformation_does() {
    let folder = Folder::with(&[("g.csv", FLAT), ("g+(1).csv", FLAT), ("points.csv", RECTANGLE)]);
    // Ein(9) = γ + ln 9 + E₁(9).
    let want = 0.577_215_664_901_532_9 + 9f64.ln() + 1.244_735_417_800_627e-5;
    for (spec, extra) in [
        ("density:g.csv", 0.0),
        ("density:g+(1).csv", 0.0),
        ("density:\"g+(1).csv\"+identity", 9.0),
    ] {
        let json = folder.json(&format!("matrix points.csv --values squared --transform {spec}"));
        assert_close(&json["values"][0][2], &[want + extra], 1e-11);
        assert_eq!(json["guaranteed"], true);
    }
    assert_eq!(folder.json("transform density:g.csv")["spec"], "measure:[table 0 1 0.5 1 1 1]");
}

#[test]
fn a_bad_density_names_its_file_and_its_fault() {
    for (table, words) in [
        ("l,g\n0,1\n1,-1\n", "g.csv: the measure is negative (-1) at λ = 1"),
        ("l,g\n2,1\n1,1\n", "out of order"),
        ("l,g\n0,1\n1,NA\n", "line 3, column \"g\""),
        ("l,g,h\n0,1,1\n1,1,1\n", "two columns"),
        ("l,g\n0,0\n1,0\n", "is 0"),
    ] {
        Folder::with(&[("g.csv", table)]).refuses("transform density:g.csv", 1, words);
    }
}

#[test]
fn an_unchecked_power_has_values_but_no_geometry() {
    let json = Folder::with(&[]).json("transform unchecked-power:3 --at 2");
    assert_eq!((numbers(&json["values"]), numbers(&json["derivatives"])), (vec![8.0], vec![12.0]));
    assert!(json["bounded"].is_null() && json["right_angles"][0].is_null());
}

#[test]
fn every_kind_of_transformation_can_be_drawn() {
    let folder = Folder::with(&[("g.csv", FLAT)]);
    for specs in
        ["identity", "power:0.3 log:1e-9", "density:g.csv --beside sine", "unchecked-power:2"]
    {
        folder.json(&format!("transform {specs} --plot phi.svg"));
        let svg = folder.read("phi.svg");
        assert!(roxmltree::Document::parse(&svg).is_ok() && svg.contains("φ(D)"), "{specs}");
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{specs}");
    }
}
