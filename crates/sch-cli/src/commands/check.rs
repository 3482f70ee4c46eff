//! `sch check`.

mod advice;

use std::path::PathBuf;

use clap::Args;
use sch_core::internal::budget::holding;
use sch_core::{
    Diagnosis, ErrorKind, MetricVerdict, Repair, Result, SquaredDistances, Verdict, check_metric,
};
use sch_io::PendingFile;
use sch_pipeline::{KernelVerdicts, Space};
use serde::Serialize;

use crate::console::Console;
use crate::options::{Input, path_ending};
use crate::plot;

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
    /// Draw the signed spectrum in an .svg file
    #[arg(long, value_name = "FILE", value_parser = path_ending(&["svg"]))]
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

/// Everything that the checks found.
struct Findings {
    precision: f64,
    euclidean: Verdict,
    metric: MetricVerdict,
    kernel: Option<KernelVerdicts>,
    trials: Vec<Trial>,
}

/// A repair that was tried, or why it gave nothing.
struct Trial {
    repair: Repair,
    outcome: Result<Outcome, String>,
}

#[derive(Clone, Copy, Serialize)]
struct Outcome {
    repair: &'static str,
    parameter: Option<f64>,
    change: f64,
    distortion: f64,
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
    repairs: Vec<Outcome>,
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
    console.probe(&[plot.as_deref()], input.files())?;
    let recipe = input.recipe(console)?;
    let space = Space::new(input.load(&input.file, &[], console)?, &recipe, console.context())?;
    let about = space.description();
    if precision.is_some_and(|step| step > 0.0) && about.kind == sch_pipeline::InputKind::Points {
        console.note("--precision has no effect here: distances computed from rounded objects are exact for those objects");
    }
    let findings = examine(&space, precision.unwrap_or(about.precision))
        .map_err(|error| about.explain(error))?;
    space.warnings().iter().for_each(|warning| console.warn(warning));

    let mut files = Vec::new();
    if let Some(path) = plot.as_deref() {
        let figure = plot::spectrum::draw(&findings.euclidean);
        files.push((path, PendingFile::write(path, |out| figure.write(out))?));
    }
    console.finish(&json(&space, &findings), advice::report(&space, &recipe, &findings), files)
}

fn examine(space: &Space, precision: f64) -> Result<Findings> {
    let (rounding, kernel) = (space.rounding(precision)?, space.check_kernel(precision)?);
    let distances = SquaredDistances::from_source(
        &space.transform().of(space.untransformed()),
        space.context(),
    )?;
    let n = distances.squared().rows();
    let cx = &holding(space.context(), (n as f64).powi(2));
    let metric = check_metric(&distances, rounding, cx)?;
    let diagnosis = Diagnosis::new(&distances, cx)?;
    let euclidean = diagnosis.euclidean(rounding);

    let needed = |repair: &&Repair| {
        if **repair == Repair::Metric { !metric.holds() } else { !euclidean.holds() }
    };
    let trial = |&repair: &Repair| {
        let most = match repair {
            Repair::Nearest | Repair::Metric => 500,
            _ => usize::MAX,
        };
        let outcome = match (n <= most).then(|| diagnosis.repair(repair, cx)) {
            None => Err(format!("left out, as it is slow on more than {most} objects")),
            Some(Ok(done)) => Ok(Outcome {
                repair: repair.name(),
                parameter: done.parameter(),
                change: done.change(),
                distortion: done.distortion(),
            }),
            Some(Err(error)) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Some(Err(error)) => Err(error.with_ids(&space.description().ids).to_string()),
        };
        Ok(Trial { repair, outcome })
    };
    let trials = Repair::ALL.iter().filter(needed).map(trial).collect::<Result<_>>()?;
    Ok(Findings { precision, euclidean, metric, kernel, trials })
}

fn json<'a>(space: &'a Space, findings: &'a Findings) -> Json<'a> {
    let (Findings { euclidean, metric, kernel, trials, .. }, ids) =
        (findings, &space.description().ids);
    let parameter =
        |repair: Repair, if_sound: f64| match trials.iter().find(|trial| trial.repair == repair) {
            Some(trial) => trial.outcome.as_ref().ok()?.parameter,
            None => Some(if_sound),
        };
    Json {
        ids,
        guaranteed: space.guarantee().is_euclidean(),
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
        lingoes: parameter(Repair::Lingoes, 0.0),
        cailliez: parameter(Repair::Cailliez, 0.0),
        largest_power: parameter(Repair::Power, 1.0),
        repairs: trials.iter().filter_map(|trial| trial.outcome.clone().ok()).collect(),
        kernel: kernel.as_ref().map(|kernel| KernelJson {
            positive_definite: kernel.positive_definite.holds(),
            kernel_witness: kernel.positive_definite.witness(),
            infinitely_divisible: kernel.infinitely_divisible.as_ref().map(Verdict::holds),
            diagonal_dominance: kernel.dominance,
        }),
    }
}
