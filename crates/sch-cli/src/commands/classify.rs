//! `sch classify`.

use std::cmp::Reverse;

use clap::Args;
use sch_base::Result;
use sch_base::number::Number;
use sch_base::text::counted;
use sch_classify::Accuracy;
use sch_pipeline::analyses::classify::{Classes, ClassifyOutcome, ClassifyRequest};
use sch_pipeline::analyses::confusion::Confusion;
use sch_pipeline::spec::MethodSpec;
use sch_pipeline::table::Table;
use sch_pipeline::tuning::Training;

use super::supervised::{
    Help, TrainingOptions, report_estimate, report_importances, report_training,
};
use crate::console::Console;
use crate::options::Input;
use crate::plot;
use crate::report::{Report, percent};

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
  sch classify example:iris --measure learned --plot weights.svg
  sch classify example:circles --plot sweep.svg
  sch classify example:series --measure gak:auto --method ridge")]
pub struct Arguments {
    #[command(flatten)]
    options: TrainingOptions<Classes>,
    /// Calibrate the saved classifier, so that sch predict gives the probability of each class
    #[arg(long, requires = "save")]
    probabilities: bool,
    /// Weigh each class alike, however few its objects; the estimate is then the mean of their recalls
    #[arg(long)]
    balance: bool,
    #[command(flatten)]
    input: Input,
}

impl Help for Classes {
    const METHOD: &str = "ridge, centroid or knn; ridge:P sets the penalty, which is otherwise tuned, and knn:K \
        the neighbours, otherwise 1 [default: ridge, with a measure and a transformation that suit the objects]";
    const TEST: &str =
        "Classify these objects too, and count the right ones among those with a label";
    const OUTPUT: &str = "Write the confusion matrix of --test, or else of the held-out objects, to a .csv or .tsv file";
    const PLOT: &str = "Draw any weights of features and views, or else the sweep of what was tuned or the confusion matrix, in an .svg, .png or .pdf file";
    const SAVE: &str = "Keep the classifier in a file, for sch predict";
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { options, probabilities, balance, input } = arguments;
    let cx = console.context();
    let request = ClassifyRequest {
        target: Classes { is_calibrated: *probabilities, is_balanced: *balance },
        training: options.training(input, console)?,
    };
    request.check()?;
    let reading = options.reading(input, &request.training, None);
    let (dataset, test) = options.load(input, &reading, console)?;
    if let Some(path) = &options.plot
        && tunes_nothing(&request.training)
    {
        plot::require_fonts(path, plot::confusion::texts(&dataset.description), cx)?;
    }
    let outcome = request.run(dataset, test, cx)?;
    let report = report(&outcome, &request);
    options.finish(outcome, table, draw, report, console)
}

/// Whether every number is given, so that the figure is the confusion matrix and no sweep.
fn tunes_nothing(training: &Training) -> bool {
    let has_fixed_method = matches!(
        training.method,
        Some(
            MethodSpec::Centroid
                | MethodSpec::Ridge(Number::Fixed(_))
                | MethodSpec::Neighbours(None | Some(Number::Fixed(_)))
        )
    );
    has_fixed_method && !training.auto && training.recipe.require_fixed().is_ok()
}

fn table(outcome: &ClassifyOutcome) -> Table {
    let tested = outcome.test.as_ref().map(|(_, confusion)| confusion);
    tested
        .filter(|confusion| confusion.accuracy.total() > 0)
        .unwrap_or(&outcome.leave_one_out)
        .table()
}

fn draw(outcome: &ClassifyOutcome) -> plot::Figure {
    if plot::weights::are_shown(outcome) {
        let mut figure = plot::Figure::new(plot::weights::WIDTH);
        plot::weights::add(&mut figure, outcome);
        return figure;
    }
    if outcome.sweeps.is_empty() {
        return plot::confusion::draw(&outcome.leave_one_out);
    }
    let total = outcome.resubstitution.total();
    let by_error = matches!(outcome.method, MethodSpec::Ridge(_));
    plot::sweep::draw(&outcome.sweeps, plot::sweep::Score::Right { total, by_error })
}

fn report(outcome: &ClassifyOutcome, request: &ClassifyRequest) -> Report {
    let training = &request.training;
    let left_out = &outcome.leave_one_out;
    let is_scored = left_out.sizes.iter().any(|size| *size > 1);
    let sweeps = if is_scored { &outcome.sweeps[..] } else { &[] };
    let mut report =
        report_training(outcome, training, &format!("on {} classes", left_out.classes), sweeps);
    let score = if request.target.is_balanced { "balanced accuracy" } else { "accuracy" };
    report_estimate(&mut report, outcome.estimate, score, percent, training);

    let test = outcome.test.as_ref().map(|(_, confusion)| confusion);
    let labelled_test = test.filter(|confusion| confusion.accuracy.total() > 0);
    let mut header = vec!["", "Right", "Share"];
    let mut rows = Vec::new();
    if is_scored {
        rows.push(accuracy_row(outcome.name_of_held_out(), left_out.accuracy));
    }
    if let Some(Confusion { accuracy, .. }) = labelled_test {
        let (low, high) = accuracy.interval();
        let mut row = accuracy_row("Test", *accuracy);
        row.push(format!("{} to {}", percent(low), percent(high)));
        rows.push(row);
        header.push("95% interval");
    }
    rows.push(accuracy_row("Resubstitution", outcome.resubstitution));
    report.table(&header, 1, rows);

    if is_scored {
        let lone = left_out.sizes.iter().filter(|size| **size == 1).count();
        if lone > 0 {
            let classes = counted(lone, "class", "classes");
            report.paragraph(&format!(
                "Leave-one-out cannot score the {classes} with one member, and counts each as wrong."
            ));
        }
        report_confusion(left_out, outcome.name_of_held_out(), &mut report);
    } else {
        let advice = if labelled_test.is_some() { "" } else { " For a score, give --test." };
        report.paragraph(&format!(
            "Leave-one-out cannot score classes with one member each.{advice}"
        ));
    }
    if let Some(confusion) = labelled_test {
        report_confusion(confusion, "Test", &mut report);
    } else if test.is_some() {
        report.paragraph("The test objects have no labels. --json lists their predictions.");
    }
    report_importances(&mut report, &outcome.importances());
    report
}

fn accuracy_row(name: &str, accuracy: Accuracy) -> Vec<String> {
    let right = format!("{} of {}", accuracy.correct(), accuracy.total());
    vec![name.to_owned(), right, accuracy.share().map_or(String::new(), percent)]
}

fn report_confusion(confusion: &Confusion, title: &str, report: &mut Report) {
    let Confusion { names, classes, counts, sizes, .. } = confusion;
    if names.len() > MOST_CLASSES {
        return report_mistakes(confusion, title, report);
    }
    let corner = format!("{title}: true ↓, taken for →");
    let mut header = vec![corner.as_str()];
    header.extend(names[..*classes].iter().map(String::as_str));
    header.push("Recall");
    let row = |truth: usize| {
        let count = |predicted| counts.get(&(truth, predicted)).unwrap_or(&0).to_string();
        [names[truth].clone()]
            .into_iter()
            .chain((0..*classes).map(count))
            .chain(confusion.recall(truth).map(percent))
            .collect()
    };
    report.table(&header, 1, (0..names.len()).filter(|&truth| sizes[truth] > 0).map(row));
}

fn report_mistakes(confusion: &Confusion, title: &str, report: &mut Report) {
    let Confusion { names, counts, .. } = confusion;
    let mut mistakes =
        Vec::from_iter(counts.iter().filter(|((truth, predicted), _)| truth != predicted));
    if mistakes.is_empty() {
        return;
    }
    mistakes.sort_by_key(|(_, count)| Reverse(**count));
    let rows = mistakes.iter().take(MISTAKES_LISTED).map(|((truth, predicted), count)| {
        vec![names[*truth].clone(), names[*predicted].clone(), count.to_string()]
    });
    report.table(&[&format!("{title}: true"), "taken for", "Objects"], 2, rows);

    let recalls = confusion.recalls();
    let lowest = recalls
        .ranked()
        .into_iter()
        .rev()
        .take(MISTAKES_LISTED)
        .filter(|(_, recall)| *recall < 1.0);
    let rows = lowest.map(|(name, recall)| vec![name.clone(), percent(*recall)]);
    report.table(&[&format!("{title}: the hardest classes"), "Recall"], 1, rows);
}
