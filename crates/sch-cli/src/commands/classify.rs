//! `sch classify`.

mod confusion;

use std::path::PathBuf;

use clap::Args;
pub use confusion::Confusion;
use sch_base::text::counted;
use sch_classify::Accuracy;
use sch_core::Result;
use sch_io::PendingFile;
use sch_pipeline::{Dataset, Prediction, Trained, Training};
use serde::Serialize;

use crate::console::Console;
use crate::options::{Input, path_ending};
use crate::plot;
use crate::report::{Report, percent};

#[derive(Args)]
#[command(after_help = "\
A number in --measure, --transform or --method may be auto (a range scaled to the data) or LOW..HIGH \
(log-spaced values). It is then chosen by leave-one-out.

Examples:
  sch classify example:iris --measure mahalanobis:within
  sch classify example:circles --transform gaussian:auto --plot sweep.svg
  sch classify train.ts --measure gak:auto --method ridge --test test.ts --save model.sch")]
pub struct Arguments {
    /// centroid, ridge or knn; ridge:P sets the penalty, which is otherwise tuned, and knn:K the
    /// neighbours, otherwise 1
    #[arg(long, value_name = "METHOD", default_value = "centroid")]
    method: String,
    /// The column of weights, for the centroid
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// Classify these objects too, and count the right ones among those with a label
    #[arg(long, value_name = "FILE")]
    test: Option<String>,
    /// Draw the sweep of what was tuned, or else the confusion matrix, in an .svg file
    #[arg(long, value_name = "FILE", value_parser = path_ending(&["svg"]))]
    plot: Option<PathBuf>,
    /// Keep the classifier in a file, for sch predict
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

#[derive(Serialize)]
struct Json<'a> {
    classes: &'a [String],
    measure: &'a Option<String>,
    transforms: &'a [String],
    method: &'a str,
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
    predictions: Vec<&'a str>,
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
    fn new(confusion: &Confusion, ids: &'a [String], predictions: Vec<&'a str>) -> Self {
        Self {
            count: confusion.accuracy.into(),
            interval: confusion.accuracy.interval(),
            ids,
            predictions,
        }
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { method, weights, test, plot, save, input } = arguments;
    let cx = console.context();
    console.probe(&[plot.as_deref(), save.as_deref()], input.files().chain(test.as_deref()))?;
    let training = Training {
        recipe: input.untransformed_recipe(console),
        transforms: input.transform.clone(),
        method: method.clone(),
        weights: weights.clone(),
        wants_model: test.is_some() || save.is_some(),
    };
    training.check(cx)?;
    let dataset = input.load(&input.file, &[weights], console)?;
    // A fault in the test file shows before the long work.
    let test = test
        .as_ref()
        .map(|file| Dataset::load(file, &dataset.reading_of_new(input.reading(&[], console)), cx))
        .transpose()?;
    let mut trained = training.fit(dataset, cx)?;
    let model = trained.model.take();
    let tested =
        test.zip(model.as_ref()).map(|(test, model)| model.predict(test, cx)).transpose()?;

    let (names, members) = (&trained.groups.names, &trained.groups.members);
    let named =
        |groups: &[usize]| Vec::from_iter(groups.iter().map(|&group| names[group].as_str()));
    let left_out = Confusion::new(names, &named(members), &named(&trained.leave_one_out));
    let tested = tested.as_ref().map(|tested| (tested, test_confusion(names, tested)));
    let more = tested
        .iter()
        .flat_map(|(tested, _)| &tested.warnings)
        .filter(|own| !trained.warnings.contains(own));
    trained.warnings.iter().chain(more).for_each(|warning| console.warn(warning));
    if let Some(unseen) = tested
        .as_ref()
        .map(|(_, confusion)| &confusion.names[names.len()..])
        .filter(|unseen| !unseen.is_empty())
    {
        let labels = counted(unseen.len(), "label of the test was", "labels of the test were");
        console.warn(&format!(
            "{labels} never seen in training, starting with {:?}; those objects count as wrong",
            unseen[0]
        ));
    }

    let mut files = Vec::new();
    if let Some(path) = plot.as_deref() {
        let figure = if trained.sweeps.is_empty() {
            plot::confusion::draw(&left_out)
        } else {
            plot::sweep::draw(&trained.sweeps, trained.classifier.chosen_trial().is_some())
        };
        files.push((path, PendingFile::write(path, |out| figure.write(out))?));
    }
    if let Some((path, model)) = save.as_deref().zip(model) {
        files.push((path, PendingFile::write(path, |out| model.write(out))?));
    }
    let resubstitution = Accuracy::of(members.iter().zip(trained.classifier.resubstitution()));
    let tried = trained.sweeps.iter().flat_map(|sweep| &sweep.points).map(|point| Tried {
        spec: &point.spec,
        correct: point.leave_one_out.correct(),
        resubstitution: point.resubstitution.correct(),
    });
    let json = Json {
        classes: names,
        measure: &trained.measure,
        transforms: &trained.transforms,
        method: &trained.method,
        resubstitution: resubstitution.into(),
        leave_one_out: Assessment::new(
            &left_out,
            &trained.description.ids,
            named(&trained.leave_one_out),
        ),
        test: tested.as_ref().map(|(tested, confusion)| {
            Assessment::new(confusion, &tested.description.ids, predictions(tested))
        }),
        sweep: tried.collect(),
        guaranteed: trained.guaranteed,
    };
    console.finish(&json, report(&trained, &left_out, resubstitution, tested.as_ref()), files)
}

fn predictions(prediction: &Prediction) -> Vec<&str> {
    prediction.classes.iter().flatten().map(String::as_str).collect()
}

fn test_confusion(classes: &[String], tested: &Prediction) -> Confusion {
    let labels = tested.description.labels.iter().flat_map(|labels| &labels.values);
    Confusion::new(classes, &Vec::from_iter(labels.map(String::as_str)), &predictions(tested))
}

fn report(
    trained: &Trained,
    left_out: &Confusion,
    resubstitution: Accuracy,
    tested: Option<&(&Prediction, Confusion)>,
) -> Report {
    let mut report = Report::default();
    report.input("Input", &trained.description);
    if let Some((tested, _)) = tested {
        report.input("Test", &tested.description);
    }
    report.distances(&trained.steps, trained.guaranteed);
    report
        .fact("Method", &format!("{}, on {} classes", trained.method, trained.groups.names.len()));
    if !trained.sweeps.is_empty() {
        let tuned = trained.sweeps.iter().map(|sweep| {
            format!("{} ({})", sweep.title, counted(sweep.points.len(), "value", "values"))
        });
        report.fact("Tuned", &tuned.collect::<Vec<_>>().join(", "));
    }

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
        Some(row("Leave-one-out", left_out.accuracy, true)),
        test.map(|confusion| row("Test", confusion.accuracy, true)),
        Some(row("Resubstitution", resubstitution, false)),
    ];
    report.table(&["", "Right", "Share", "95% interval"], 1, rows.into_iter().flatten());
    if !trained.sweeps.is_empty() {
        let cure = if test.is_some() { "The test's is not" } else { "For a fair one, give --test" };
        report.paragraph(&format!(
            "Leave-one-out also did the tuning, so its score is optimistic. {cure}."
        ));
    }
    left_out.report("Leave-one-out", &mut report);
    match (tested, test) {
        (_, Some(confusion)) => confusion.report("Test", &mut report),
        (Some(_), None) => {
            report.paragraph("The test objects have no labels. --json lists their predictions.")
        }
        _ => {}
    }
    report
}
