//! `sch classify`.

use std::cmp::Reverse;
use std::path::PathBuf;

use clap::Args;
use sch_base::Result;
use sch_base::number::Number;
use sch_base::text::counted;
use sch_classify::Accuracy;
use sch_io::write::PendingFile;
use sch_mds::Solver;
use sch_pipeline::analyses::classify::{ClassifyOutcome, ClassifyRequest};
use sch_pipeline::analyses::confusion::Confusion;
use sch_pipeline::input::Reading;
use sch_pipeline::spec::MethodSpec;
use serde::Serialize;

use super::tuned::{
    AUTO_HELP, Estimated, SOLVER_HELP, Specs, UNITS_HELP, report_estimate, report_tuning,
    sampling_of,
};
use crate::console::Console;
use crate::options::{ABSENT_HELP, Absent, Input, path_ending, spec};
use crate::report::{Report, percent};
use crate::{outputs, plot};

/// With more classes than this, the report lists only the commonest mistakes.
const MOST_CLASSES: usize = 15;
const MISTAKES_LISTED: usize = 10;

#[derive(Args)]
#[command(after_help = "\
A number in --measure, --transform or --method may be auto (a range scaled to the data) or LOW..HIGH \
(log-spaced values). It is then chosen by leave-one-out.

Examples:
  sch classify train.ts --test test.ts --save model.sch
  sch classify example:iris --auto
  sch classify example:iris --measure mahalanobis:within
  sch classify example:circles --plot sweep.svg
  sch classify example:series --measure gak:auto --method ridge")]
pub struct Arguments {
    #[arg(long, help = AUTO_HELP)]
    auto: bool,
    /// ridge, centroid or knn; ridge:P sets the penalty, which is otherwise tuned, and knn:K the neighbours,
    /// otherwise 1 [default: ridge, with a measure and a transformation that suit the objects]
    #[arg(long, value_name = "METHOD", value_parser = spec::<MethodSpec>)]
    method: Option<MethodSpec>,
    #[arg(long, value_name = "S", default_value = "auto", help = SOLVER_HELP)]
    solver: Solver,
    /// The column of weights
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    #[arg(long, value_name = "COL", help = UNITS_HELP)]
    units: Option<String>,
    /// Classify these objects too, and count the right ones among those with a label
    #[arg(long, value_name = "FILE")]
    test: Option<String>,
    #[arg(long, value_name = "VALUE", requires = "test", help = ABSENT_HELP)]
    absent: Option<Absent>,
    /// Draw the sweep of what was tuned, or else the confusion matrix, in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    /// Keep the classifier in a file, for sch predict
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    /// Calibrate the saved classifier, so that sch predict gives the probability of each class
    #[arg(long, requires = "save")]
    probabilities: bool,
    #[command(flatten)]
    input: Input,
}

#[derive(Serialize)]
struct Json<'a> {
    classes: &'a [String],
    #[serde(flatten)]
    specs: Specs<'a>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    compared: &'a [String],
    estimate: Option<Estimated>,
    resubstitution: Count,
    leave_one_out: Assessment<'a>,
    test: Option<Assessment<'a>>,
    sweep: Vec<Tried<'a>>,
    guaranteed: bool,
}

#[derive(Serialize)]
struct Count {
    correct: usize,
    total: usize,
}

#[derive(Serialize)]
struct Assessment<'a> {
    #[serde(flatten)]
    count: Count,
    interval: (f64, f64),
    ids: &'a [String],
    predictions: &'a [String],
}

#[derive(Serialize)]
struct Tried<'a> {
    spec: &'a str,
    correct: usize,
    resubstitution: usize,
}

impl From<Accuracy> for Count {
    fn from(accuracy: Accuracy) -> Self {
        Self { correct: accuracy.correct(), total: accuracy.total() }
    }
}

impl<'a> Assessment<'a> {
    fn new(confusion: &'a Confusion, ids: &'a [String]) -> Self {
        Self {
            count: confusion.accuracy.into(),
            interval: confusion.accuracy.interval(),
            ids,
            predictions: &confusion.predictions,
        }
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { auto, method, solver, weights, units, test, absent, plot, save, input, .. } =
        arguments;
    let cx = console.context();
    let recipe = input.open_recipe(console.seed(), cx)?;
    outputs::probe(
        &[plot.as_deref(), save.as_deref()],
        input.files(&recipe).chain(test.as_deref()),
    )?;
    let sampling = sampling_of(units.as_deref());
    let reading = Reading {
        takes_absent_as_zero: absent.is_some(),
        described: sampling.names().into_iter().map(str::to_owned).collect(),
        ..input.reading(&recipe, &[weights])
    };
    let request = ClassifyRequest {
        recipe,
        method: *method,
        auto: *auto,
        solver: *solver,
        weights: weights.clone(),
        sampling,
        is_calibrated: arguments.probabilities,
        wants_model: save.is_some(),
    };
    request.check()?;
    let (dataset, test) = console.load_pair(&input.file, test.as_deref(), true, &reading)?;
    if let Some(path) = plot.as_deref().filter(|_| tunes_nothing(&request)) {
        plot::require_fonts(path, plot::confusion::texts(&dataset.description), cx)?;
    }
    let mut trained = request.run(dataset, test, cx)?;
    console.tell(&trained.provenance.notices);

    let mut files = Vec::new();
    if let Some(path) = plot.as_deref() {
        let figure = match &trained.sweeps[..] {
            [] => plot::confusion::draw(&trained.leave_one_out),
            sweeps => {
                let (total, by_error) = (
                    trained.resubstitution.total(),
                    matches!(trained.method, MethodSpec::Ridge(_)),
                );
                plot::sweep::draw(sweeps, plot::sweep::Score::Right { total, by_error })
            }
        };
        files.push((path, plot::save(figure, path, cx)?));
    }
    if let Some((path, model)) = save.as_deref().zip(trained.model.take()) {
        files.push((path, PendingFile::write(path, |out| model.write(out))?));
    }
    let tried = trained.sweeps.iter().flat_map(|sweep| &sweep.points).map(|point| Tried {
        spec: &point.spec,
        correct: point.leave_one_out as usize,
        resubstitution: point.resubstitution as usize,
    });
    let json = Json {
        classes: &trained.leave_one_out.names,
        specs: Specs::new(
            &trained.provenance,
            &trained.transforms,
            trained.method,
            trained.landmarks,
        ),
        compared: &trained.compared,
        estimate: trained.estimate.map(Estimated::from),
        resubstitution: trained.resubstitution.into(),
        leave_one_out: Assessment::new(&trained.leave_one_out, &trained.provenance.description.ids),
        test: trained
            .test
            .as_ref()
            .map(|(about, confusion)| Assessment::new(confusion, &about.ids)),
        sweep: tried.collect(),
        guaranteed: trained.provenance.guaranteed,
    };
    console.finish(&json, report(&trained, &json.specs, arguments), files)
}

/// Whether every number is given, so that the figure is the confusion matrix and no sweep.
fn tunes_nothing(request: &ClassifyRequest) -> bool {
    let has_fixed_method = matches!(
        request.method,
        Some(
            MethodSpec::Centroid
                | MethodSpec::Ridge(Number::Fixed(_))
                | MethodSpec::Neighbours(None | Some(Number::Fixed(_)))
        )
    );
    has_fixed_method && !request.auto && request.recipe.require_fixed().is_ok()
}

fn report(trained: &ClassifyOutcome, specs: &Specs<'_>, arguments: &Arguments) -> Report {
    let picked = (arguments.auto || arguments.method.is_none()).then_some(specs);
    let sampling = sampling_of(arguments.units.as_deref());
    let (mut report, left_out, tested) =
        (Report::default(), &trained.leave_one_out, trained.test.as_ref());
    report.input("Input", &trained.provenance.description);
    tested.into_iter().for_each(|(about, _)| report.input("Test", about));
    report.distances(&trained.provenance);
    report.fact("Method", &format!("{}, on {} classes", specs.method_in_words(), left_out.classes));
    let is_scored = left_out.sizes.iter().any(|size| *size > 1);
    let sweeps = if is_scored { &trained.sweeps[..] } else { &[] };
    report_tuning(&mut report, picked, &trained.compared, sweeps);
    report_estimate(&mut report, trained.estimate, "accuracy", percent, sampling.units.column());

    let row = |name: &str, accuracy: Accuracy, with_interval: bool| {
        let (low, high) = accuracy.interval();
        let interval = if with_interval {
            format!("{} to {}", percent(low), percent(high))
        } else {
            String::new()
        };
        let share = accuracy.share().map_or(String::new(), percent);
        vec![
            name.to_owned(),
            format!("{} of {}", accuracy.correct(), accuracy.total()),
            share,
            interval,
        ]
    };
    let test =
        tested.map(|(_, confusion)| confusion).filter(|confusion| confusion.accuracy.total() > 0);
    let rows = [
        is_scored.then(|| row("Leave-one-out", left_out.accuracy, false)),
        test.map(|confusion| row("Test", confusion.accuracy, true)),
        Some(row("Resubstitution", trained.resubstitution, false)),
    ];
    let interval = if test.is_some() { "95% interval" } else { "" };
    report.table(&["", "Right", "Share", interval], 1, rows.into_iter().flatten());
    let lone = left_out.sizes.iter().filter(|size| **size == 1).count();
    if is_scored {
        if lone > 0 {
            let classes = counted(lone, "class", "classes");
            report.paragraph(&format!("Leave-one-out cannot score the {classes} with one member, and counts each as wrong."));
        }
        report_confusion(left_out, "Leave-one-out", &mut report);
    } else {
        let cure = if test.is_some() { "" } else { " For a score, give --test." };
        report
            .paragraph(&format!("Leave-one-out cannot score classes with one member each.{cure}"));
    }
    match (tested, test) {
        (_, Some(confusion)) => report_confusion(confusion, "Test", &mut report),
        (Some(_), None) => {
            report.paragraph("The test objects have no labels. --json lists their predictions.")
        }
        _ => {}
    }
    report
}

fn report_confusion(confusion: &Confusion, title: &str, report: &mut Report) {
    if confusion.names.len() > MOST_CLASSES {
        let mut mistakes: Vec<_> =
            confusion.counts.iter().filter(|((truth, guess), _)| truth != guess).collect();
        mistakes.sort_by_key(|(_, count)| Reverse(**count));
        let rows = mistakes.iter().take(MISTAKES_LISTED).map(|((truth, guess), count)| {
            vec![
                confusion.names[*truth].clone(),
                confusion.names[*guess].clone(),
                count.to_string(),
            ]
        });
        if !mistakes.is_empty() {
            report.table(&[&format!("{title}: true"), "taken for", "Objects"], 2, rows);
        }
        return;
    }
    let corner = format!("{title}: true ↓, taken for →");
    let header: Vec<&str> = [&corner]
        .into_iter()
        .chain(&confusion.names[..confusion.classes])
        .map(String::as_str)
        .collect();
    let rows =
        confusion.names.iter().enumerate().filter(|(truth, _)| confusion.sizes[*truth] > 0).map(
            |(truth, name)| {
                let counts = (0..confusion.classes)
                    .map(|guess| confusion.counts.get(&(truth, guess)).unwrap_or(&0).to_string());
                [name.clone()].into_iter().chain(counts).collect()
            },
        );
    report.table(&header, 1, rows);
}
