//! `sch transform`.

use std::path::PathBuf;

use clap::Args;
use sch_base::Result;
use sch_base::text::{Exact, Rounded};
use sch_bernstein::{Bending, Estimate, Transform};
use sch_pipeline::spec::{TransformSpec, compose};
use sch_pipeline::table::Table;
use serde::Serialize;

use super::tables::write_table;
use crate::console::Console;
use crate::options::{path_ending, table_path};
use crate::report::Report;
use crate::{outputs, plot};

#[derive(Args)]
#[command(after_help = "\
Transformations φ(D) of a squared distance D:
  identity       D
  power:a        D^a, for 0 < a ≤ 1
  log:a          ln(1 + D/a)
  gaussian:a     (1 − exp(−aD))/a
  rational:a     D/(a(a + D))
  dagum:a        D^a/(1 + D^a), for 0 < a ≤ 1
  sine           D(D + exp(−πD/2))/(1 + D²)
  density:FILE   the integral of a table of λ and g(λ)

Examples:
  sch transform log:1 --at 0.1,1,10 --plot log.svg
  sch transform '0.5*power:0.4+2*log:1' rational:1 --quadrature --at 1")]
pub struct Arguments {
    /// Transformations to compose, first given first applied
    #[arg(required = true, value_name = "SPEC")]
    specs: Vec<String>,
    /// Squared distances at which to evaluate it
    #[arg(long, value_name = "D,D,...", value_delimiter = ',', allow_hyphen_values = true, value_parser = squared_distance)]
    at: Vec<f64>,
    /// Integrate g, and report the error, in place of using the closed form
    #[arg(long)]
    quadrature: bool,
    /// Write the values of --at to a .csv or .tsv file
    #[arg(long, short, value_name = "FILE", value_parser = table_path(), requires = "at")]
    output: Option<PathBuf>,
    /// Draw φ and g in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    /// Another transformation to draw for comparison; may be repeated
    #[arg(long, value_name = "SPEC", requires = "plot")]
    beside: Vec<String>,
}

fn squared_distance(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().parse().ok().filter(|number| (0.0..1e300).contains(number));
    number.map(f64::abs).ok_or("a squared distance is a number from 0 to 1e300")
}

#[derive(Serialize)]
struct Summary {
    spec: String,
    guaranteed: bool,
    bounded: Option<bool>,
    rectifiable: Option<bool>,
    supremum: Option<f64>,
    slope: Option<f64>,
    stretch: Option<f64>,
    curvature: Option<f64>,
    values: Vec<f64>,
    derivatives: Vec<Option<f64>>,
    right_angles: Vec<Option<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    errors: Option<Vec<f64>>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { specs, at, quadrature, output, plot, beside } = arguments;
    let parse = |texts| TransformSpec::parse_all(texts, console.context());
    let parsed = parse(specs)?;
    let beside = parse(beside)?;
    outputs::probe(
        &[output.as_deref(), plot.as_deref()],
        parsed.iter().chain(&beside).flat_map(|spec| &spec.files).map(String::as_str),
    )?;
    let given = compose(&parsed)?;
    let transform = if *quadrature { given.by_quadrature()? } else { given.clone() };
    let guaranteed = given.keeps_euclidean();
    let geometry = guaranteed.then(|| transform.bending()).transpose()?;

    // An unchecked power may have no slope at 0, and may leave no triangle.
    let if_defined =
        |result: Result<f64>| if guaranteed { result.map(Some) } else { Ok(result.ok()) };
    let values: Vec<Estimate> =
        at.iter().map(|&at| transform.derivative(0, at)).collect::<Result<_>>()?;
    let slope = |&at: &f64| if_defined(transform.derivative(1, at).map(|slope| slope.value()));
    let angle = |&at: &f64| {
        if at > 0.0 {
            if_defined(transform.right_angle(at, at).map(f64::to_degrees))
        } else {
            Ok(None)
        }
    };
    let summary = Summary {
        spec: given.to_string(),
        guaranteed,
        bounded: geometry.as_ref().map(Bending::is_bounded),
        rectifiable: geometry.as_ref().map(Bending::is_rectifiable),
        supremum: geometry.as_ref().map(Bending::supremum),
        slope: geometry.as_ref().map(Bending::slope),
        stretch: geometry.as_ref().map(Bending::stretch),
        curvature: geometry.as_ref().map(Bending::curvature),
        values: values.iter().map(Estimate::value).collect(),
        derivatives: at.iter().map(slope).collect::<Result<_>>()?,
        right_angles: at.iter().map(angle).collect::<Result<_>>()?,
        errors: quadrature.then(|| values.iter().map(Estimate::error).collect()),
    };

    let mut files = Vec::from_iter(write_table(output, || summary.table(at), console.context())?);
    if let Some(path) = plot.as_deref() {
        let mut curves = vec![(specs.join(" then "), given.clone())];
        for spec in beside {
            curves.push((spec.text.clone(), compose(&[spec])?));
        }
        let figure = plot::transform::draw(&curves, at)?;
        files.push((path, plot::save(figure, path, console.context())?));
    }
    console.finish(&summary, report(&given, geometry, at, &summary), files)
}

fn report(
    transform: &Transform,
    geometry: Option<Bending>,
    at: &[f64],
    summary: &Summary,
) -> Report {
    let mut report = Report::default();
    report.fact("Spec", &format!("{transform:#}"));
    if !summary.guaranteed {
        report.fact("Kind", "a power above 1, under which distances may not stay Euclidean");
    }
    if let Some(geometry) = geometry {
        report_geometry(&mut report, &geometry);
    }
    if !at.is_empty() {
        let mut header = vec!["D", "φ(D)", "φ′(D)", "Right angle"];
        if summary.errors.is_some() {
            header.push("Error below");
        }
        report.table(
            &header,
            0,
            at.iter().enumerate().map(|(k, &squared)| summary.row(k, squared)),
        );
    }
    report
}

fn report_geometry(report: &mut Report, geometry: &Bending) {
    let far = if geometry.is_bounded() {
        format!("bounded: squared distances level off at {}", Rounded(geometry.supremum()))
    } else {
        "unbounded: distances keep growing".to_owned()
    };
    let near = if geometry.is_rectifiable() {
        let slope = Rounded(geometry.slope());
        let stretch = Rounded(geometry.stretch());
        format!("rectifiable: φ′(0) = {slope}, so short lengths are multiplied by {stretch}")
    } else {
        "not rectifiable: the shorter a length, the more it is magnified".to_owned()
    };
    let lines = match geometry.curvature() {
        0.0 => "stay straight".to_owned(),
        f64::INFINITY => "take an infinite curvature".to_owned(),
        curvature => format!("take the curvature {}", Rounded(curvature)),
    };
    report.fact("Far", &far);
    report.fact("Near", &near);
    report.fact("Lines", &lines);
}

impl Summary {
    fn table(&self, at: &[f64]) -> Table {
        Table::default()
            .numbers("squared_distance", at.iter().copied())
            .numbers("value", self.values.iter().copied())
            .numbers("derivative", self.derivatives.iter().copied())
            .numbers("right_angle", self.right_angles.iter().copied())
    }

    /// The cells for the `k`th squared distance.
    fn row(&self, k: usize, squared: f64) -> Vec<String> {
        let to_ten_digits = format!("{:.9e}", self.values[k]).parse().unwrap_or(self.values[k]);
        let mut cells = vec![
            Exact(squared).to_string(),
            Exact(to_ten_digits).to_string(),
            self.derivatives[k].map_or("-".to_owned(), |slope| Rounded(slope).to_string()),
            self.right_angles[k].map_or("-".to_owned(), |angle| format!("{angle:.2}°")),
        ];
        if let Some(errors) = &self.errors {
            let next_power_of_ten = 10f64.powf(errors[k].log10().ceil());
            cells.push(format!("{next_power_of_ten:.0e}"));
        }
        cells
    }
}
