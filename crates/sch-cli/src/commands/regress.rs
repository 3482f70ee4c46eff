//! `sch regress`.

use std::path::PathBuf;

use clap::Args;
use sch_base::text::{Rounded, counted};
use sch_base::{Result, invalid_parameter};
use sch_classify::Errors;
use sch_io::write::PendingFile;
use sch_mds::Solver;
use sch_pipeline::analyses::regress::{Predicted, RegressOutcome, RegressRequest};
use sch_pipeline::input::Reading;
use sch_pipeline::spec::MethodSpec;
use serde::Serialize;

use super::tuned::{
    AUTO_HELP, Estimated, SOLVER_HELP, Specs, UNITS_HELP, report_estimate, report_tuning,
    sampling_of,
};
use crate::console::Console;
use crate::options::{ABSENT_HELP, Absent, Input, path_ending, spec};
use crate::report::Report;
use crate::{outputs, plot};

#[derive(Args)]
#[command(after_help = "\
A number in --measure, --transform or --method may be auto (a range scaled to the data) or LOW..HIGH \
(log-spaced values). It is then chosen by leave-one-out.

Examples:
  sch regress example:iris --target petal_width --plot fit.svg
  sch regress train.ts --test test.ts --save model.sch
  sch regress large.csv --target price --transform gaussian:0.1 --solver landmark:1000")]
pub struct Arguments {
    /// The column of numbers to predict; a .ts file with @targetlabel true needs none
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    #[arg(long, help = AUTO_HELP)]
    auto: bool,
    /// ridge or knn; ridge:P sets the penalty, which is otherwise tuned, and knn:K the neighbours, otherwise 1
    /// [default: ridge, with a measure and a transformation that suit the objects]
    #[arg(long, value_name = "METHOD", value_parser = spec::<MethodSpec>)]
    method: Option<MethodSpec>,
    #[arg(long, value_name = "S", default_value = "auto", help = SOLVER_HELP)]
    solver: Solver,
    /// The column of weights
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    #[arg(long, value_name = "COL", help = UNITS_HELP)]
    units: Option<String>,
    /// Predict these objects too, and measure the errors of those with a target
    #[arg(long, value_name = "FILE")]
    test: Option<String>,
    #[arg(long, value_name = "VALUE", requires = "test", help = ABSENT_HELP)]
    absent: Option<Absent>,
    /// Draw the predicted values against the true ones, and what was tuned, in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    /// Keep the regression in a file, for sch predict
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

#[derive(Serialize)]
struct Json<'a> {
    target: &'a str,
    #[serde(flatten)]
    specs: Specs<'a>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    compared: &'a [String],
    estimate: Option<Estimated>,
    resubstitution: Score,
    leave_one_out: Assessment<'a>,
    test: Option<Assessment<'a>>,
    sweep: Vec<Tried<'a>>,
    guaranteed: bool,
}

#[derive(Serialize)]
struct Score {
    rmse: Option<f64>,
    r2: Option<f64>,
}

#[derive(Serialize)]
struct Assessment<'a> {
    #[serde(flatten)]
    score: Score,
    ids: &'a [String],
    predictions: &'a [f64],
}

#[derive(Serialize)]
struct Tried<'a> {
    spec: &'a str,
    rmse: f64,
    resubstitution: f64,
}

impl From<Errors> for Score {
    fn from(errors: Errors) -> Self {
        Self { rmse: errors.rmse(), r2: errors.r2() }
    }
}

impl<'a> Assessment<'a> {
    fn new(predicted: &'a Predicted, ids: &'a [String]) -> Self {
        Self { score: predicted.errors().into(), ids, predictions: &predicted.predictions }
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { target, auto, method, solver, weights, units, test, absent, plot, save, input } =
        arguments;
    let cx = console.context();
    let recipe = input.open_recipe(console.seed(), cx)?;
    outputs::probe(
        &[plot.as_deref(), save.as_deref()],
        input.files(&recipe).chain(test.as_deref()),
    )?;
    let sampling = sampling_of(units.as_deref());
    let described = target.as_deref().into_iter().chain(sampling.names());
    let reading = Reading {
        takes_absent_as_zero: absent.is_some(),
        described: described.map(str::to_owned).collect(),
        target: target.clone(),
        ..input.reading(&recipe, &[weights])
    };
    if let Some(name) = reading
        .picked
        .iter()
        .find(|own| target.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(own)))
    {
        return Err(invalid_parameter!("the target {name:?} would be predicted from itself")
            .or("take it out of --features"));
    }
    let request = RegressRequest {
        recipe,
        target: target.clone(),
        method: *method,
        auto: *auto,
        solver: *solver,
        weights: weights.clone(),
        sampling,
        wants_model: save.is_some(),
    };
    request.check()?;
    let (dataset, test) = console.load_pair(&input.file, test.as_deref(), true, &reading)?;
    if let Some(path) = plot {
        plot::require_fonts(path, target, cx)?;
    }
    let mut fitted = request.run(dataset, test, cx)?;
    console.tell(&fitted.provenance.notices);

    let mut files = Vec::new();
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::predicted::draw(&fitted), path, cx)?));
    }
    if let Some((path, model)) = save.as_deref().zip(fitted.model.take()) {
        files.push((path, PendingFile::write(path, |out| model.write(out))?));
    }
    let tried = fitted.sweeps.iter().flat_map(|sweep| &sweep.points);
    let json = Json {
        target: &fitted.target,
        specs: Specs::new(&fitted.provenance, &fitted.transforms, fitted.method, fitted.landmarks),
        compared: &fitted.compared,
        estimate: fitted.estimate.map(Estimated::from),
        resubstitution: fitted.resubstitution.into(),
        leave_one_out: Assessment::new(&fitted.leave_one_out, &fitted.provenance.description.ids),
        test: fitted.test.as_ref().map(|(about, predicted)| Assessment::new(predicted, &about.ids)),
        sweep: tried
            .map(|own| Tried {
                spec: &own.spec,
                rmse: own.leave_one_out,
                resubstitution: own.resubstitution,
            })
            .collect(),
        guaranteed: fitted.provenance.guaranteed,
    };
    console.finish(&json, report(&fitted, &json.specs, arguments), files)
}

fn report(fitted: &RegressOutcome, specs: &Specs<'_>, arguments: &Arguments) -> Report {
    let picked = (arguments.auto || arguments.method.is_none()).then_some(specs);
    let sampling = sampling_of(arguments.units.as_deref());
    let mut report = Report::default();
    report.input("Input", &fitted.provenance.description);
    fitted.test.iter().for_each(|(about, _)| report.input("Test", about));
    report.distances(&fitted.provenance);
    report.fact("Method", &format!("{}, predicting {:?}", specs.method_in_words(), fitted.target));
    report_tuning(&mut report, picked, &fitted.compared, &fitted.sweeps);
    let written = |r2: f64| format!("{r2:.3}");
    report_estimate(&mut report, fitted.estimate, "R²", written, sampling.units.column());

    let test =
        fitted.test.as_ref().map(|(_, own)| own.errors()).filter(|errors| errors.total() > 0);
    let all = [
        ("Leave-one-out", Some(fitted.leave_one_out.errors())),
        ("Test", test),
        ("Resubstitution", Some(fitted.resubstitution)),
    ];
    let row = |(name, errors): (&str, Option<Errors>)| {
        let (rmse, r2) = (
            Rounded(errors?.rmse()?),
            errors?.r2().map_or(String::new(), |own| format!("{own:.3}")),
        );
        Some(vec![name.to_owned(), errors?.total().to_string(), rmse.to_string(), r2])
    };
    report.table(&["", "Objects", "RMSE", "R²"], 1, all.into_iter().filter_map(row));
    let scored = test.map_or(0, |errors| errors.total());
    let untold = fitted.test.as_ref().map_or(0, |(about, _)| about.ids.len() - scored);
    if untold > 0 {
        report.paragraph(&format!(
            "{} no target. --json lists the predictions.",
            counted(untold, "test object has", "test objects have")
        ));
    }
    report
}
