//! `sch check`.

mod advice;

use std::path::PathBuf;

use clap::Args;
use sch_base::Result;
use sch_core::Verdict;
use sch_pipeline::analyses::check::{CheckOutcome, CheckRequest, RepairEffect};
use serde::Serialize;

use crate::console::Console;
use crate::options::{Input, path_ending};
use crate::{outputs, plot};

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch check roads.csv --plot spectrum.svg
  sch check sites.csv --measure bray-curtis --transform power:0.5
  sch check edges.csv --input graph")]
pub struct Arguments {
    /// The step to which the input matrix was rounded, or 0 if it is exact [default: from its digits]
    #[arg(long, value_name = "STEP", value_parser = step)]
    precision: Option<f64>,
    /// Draw the signed spectrum in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

fn step(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|step| (0.0..1e140).contains(step))
        .ok_or("give a step such as 0.001, or 0")
}

#[derive(Serialize)]
struct Json<'a> {
    ids: &'a [String],
    guaranteed: bool,
    euclidean: bool,
    rank: usize,
    negative_eigenvalues: usize,
    negative_share: f64,
    eigenvalues: &'a [f64],
    witness: Option<&'a [f64]>,
    blame: &'a [f64],
    tolerance: f64,
    precision: f64,
    metric: bool,
    triangle_violations: u64,
    worst_triangle: Option<[&'a String; 3]>,
    lingoes: Option<f64>,
    cailliez: Option<f64>,
    largest_power: Option<f64>,
    repairs: Vec<RepairEffect>,
    #[serde(flatten)]
    kernel: Option<KernelJson<'a>>,
}

#[derive(Serialize)]
struct KernelJson<'a> {
    positive_definite: bool,
    kernel_witness: Option<&'a [f64]>,
    infinitely_divisible: Option<bool>,
    diagonal_dominance: Option<f64>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { precision, plot, input } = arguments;
    let request = CheckRequest {
        recipe: input.recipe(console.seed(), console.context())?,
        precision: *precision,
    };
    outputs::probe(&[plot.as_deref()], input.files(&request.recipe))?;
    let findings = request
        .run(console.load(&input.file, &input.reading(&request.recipe, &[]))?, console.context())?;
    console.tell(&findings.provenance.notices);

    let mut files = Vec::new();
    if let Some(path) = plot.as_deref() {
        let figure = plot::spectrum::draw(&findings.euclidean);
        files.push((path, plot::save(figure, path, console.context())?));
    }
    console.finish(&json(&findings), advice::report(&request.recipe, &findings), files)
}

fn json(findings: &CheckOutcome) -> Json<'_> {
    let CheckOutcome { provenance, euclidean, metric, kernel, .. } = findings;
    let ids = &provenance.description.ids;
    let [lingoes, cailliez, largest_power] = findings.parameters();
    Json {
        ids,
        guaranteed: provenance.guaranteed,
        euclidean: euclidean.holds(),
        rank: euclidean.rank(),
        negative_eigenvalues: euclidean.negative_eigenvalues(),
        negative_share: euclidean.negative_share(),
        eigenvalues: euclidean.eigenvalues(),
        witness: euclidean.witness(),
        blame: euclidean.blame(),
        tolerance: euclidean.tolerance(),
        precision: findings.precision,
        metric: metric.holds(),
        triangle_violations: metric.violations(),
        worst_triangle: metric.witness().map(|triangle| triangle.objects().map(|i| &ids[i])),
        lingoes,
        cailliez,
        largest_power,
        repairs: findings.repairs().collect(),
        kernel: kernel.as_ref().map(|kernel| KernelJson {
            positive_definite: kernel.positive_definite.holds(),
            kernel_witness: kernel.positive_definite.witness(),
            infinitely_divisible: kernel.infinitely_divisible.as_ref().map(Verdict::holds),
            diagonal_dominance: kernel.dominance,
        }),
    }
}
