//! `sch regress`.

use clap::Args;
use sch_base::text::{Rounded, counted};
use sch_base::{Result, invalid_parameter};
use sch_classify::Errors;
use sch_pipeline::analyses::regress::{Numbers, RegressOutcome, RegressRequest};
use sch_pipeline::table::Table;
use sch_pipeline::tuning::Training;

use super::supervised::{
    Help, TrainingOptions, report_estimate, report_importances, report_training,
};
use crate::console::Console;
use crate::options::Input;
use crate::plot;
use crate::report::Report;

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
    #[command(flatten)]
    options: TrainingOptions<Numbers>,
    #[command(flatten)]
    input: Input,
}

impl Help for Numbers {
    const METHOD: &str = "ridge or knn; ridge:P sets the penalty, which is otherwise tuned, and knn:K the \
        neighbours, otherwise 1 [default: ridge, with a measure and a transformation that suit the objects]";
    const TEST: &str = "Predict these objects too, and measure the errors of those with a target";
    const OUTPUT: &str = "Write the errors to a .csv or .tsv file";
    const PLOT: &str = "Draw the predicted values against the true ones, and any weights or what was tuned, in an .svg, .png or .pdf file";
    const SAVE: &str = "Keep the regression in a file, for sch predict";
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { target, options, input } = arguments;
    let cx = console.context();
    let request = RegressRequest {
        target: Numbers { column: target.clone() },
        training: options.training(input, console)?,
    };
    let reading = options.reading(input, &request.training, target.as_deref());
    if let Some(target) = target
        && let Some(name) = reading.picked.iter().find(|name| name.eq_ignore_ascii_case(target))
    {
        let error = invalid_parameter!("the target {name:?} would be predicted from itself");
        return Err(error.or("take it out of --features"));
    }
    request.check()?;
    let (dataset, test) = options.load(input, &reading, console)?;
    if let Some(path) = &options.plot {
        plot::require_fonts(path, target, cx)?;
    }
    let outcome = request.run(dataset, test, cx)?;
    let report = report(&outcome, &request.training);
    options.finish(outcome, table, plot::predicted::draw, report, console)
}

fn report(outcome: &RegressOutcome, training: &Training) -> Report {
    let purpose = format!("predicting {:?}", outcome.target);
    let mut report = report_training(outcome, training, &purpose, &outcome.sweeps);
    report_estimate(&mut report, outcome.estimate, "R²", written_r2, training);

    let rows = errors_of(outcome).into_iter().filter_map(|(name, errors)| errors_row(name, errors));
    report.table(&["", "Objects", "RMSE", "R²"], 1, rows);
    let without_target = outcome
        .test
        .as_ref()
        .map_or(0, |(test, predicted)| test.ids.len() - predicted.errors().total());
    if without_target > 0 {
        let objects = counted(without_target, "test object has", "test objects have");
        report.paragraph(&format!("{objects} no target. --json lists the predictions."));
    }
    report_importances(&mut report, &outcome.importances());
    report
}

/// The errors on each set of objects that has targets.
fn errors_of(outcome: &RegressOutcome) -> Vec<(&str, Errors)> {
    let mut all = vec![(outcome.name_of_held_out(), outcome.leave_one_out.errors())];
    all.extend(outcome.test.as_ref().map(|(_, predicted)| ("Test", predicted.errors())));
    all.push(("Resubstitution", outcome.resubstitution));
    all.retain(|(_, errors)| errors.total() > 0);
    all
}

fn table(outcome: &RegressOutcome) -> Table {
    let all = errors_of(outcome);
    Table::default()
        .texts("set", all.iter().map(|(name, _)| *name))
        .counts("objects", all.iter().map(|(_, errors)| errors.total()))
        .numbers("rmse", all.iter().map(|(_, errors)| errors.rmse()))
        .numbers("r2", all.iter().map(|(_, errors)| errors.r2()))
}

fn errors_row(name: &str, errors: Errors) -> Option<Vec<String>> {
    let rmse = Rounded(errors.rmse()?).to_string();
    let r2 = errors.r2().map_or(String::new(), written_r2);
    Some(vec![name.to_owned(), errors.total().to_string(), rmse, r2])
}

fn written_r2(r2: f64) -> String {
    format!("{r2:.3}")
}
