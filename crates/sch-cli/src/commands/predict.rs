//! `sch predict`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use sch_base::resources::budget::holding;
use sch_base::text::{Exact, Rounded, counted};
use sch_base::{Error, ErrorKind, Matrix, Result, invalid_parameter};
use sch_io::source::Origin;
use sch_io::write::{Output, PendingFile, write_rows};
use sch_pipeline::input::Reading;
use sch_pipeline::model::{Learned, Model, Prediction};
use serde::Serialize;

use super::tables::{Rows, write_coordinates};
use crate::console::Console;
use crate::options::{ABSENT_HELP, Absent, Layout, path_ending};
use crate::outputs;
use crate::report::Report;

/// The objects and the columns that the report shows.
const PREVIEW: (usize, usize) = (10, 6);

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch classify train.csv --method ridge --save model.sch
  sch predict model.sch new.csv -o classes.csv")]
pub struct Arguments {
    /// A file from the --save of mds, classify, regress or cluster
    #[arg(value_name = "MODEL", value_hint = ValueHint::FilePath)]
    model: PathBuf,
    /// The new objects, or - for standard input. For a model of a matrix: a row for each, with a
    /// column for each fitted object
    #[arg(value_name = "INPUT", value_hint = ValueHint::FilePath)]
    file: String,
    /// Write the predictions to a .csv or .tsv file or, if they are numbers, to a .npy
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv", "npy"]))]
    output: Option<PathBuf>,
    #[arg(long, value_name = "VALUE", help = ABSENT_HELP)]
    absent: Option<Absent>,
    /// Read the input by the given options alone, and not as the model's own input was read
    #[arg(long)]
    afresh: bool,
    #[command(flatten)]
    layout: Layout,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Json<'a> {
    Map {
        ids: &'a [String],
        coordinates: Rows<'a>,
    },
    Classifier {
        ids: &'a [String],
        predictions: &'a [String],
        classes: &'a [String],
        scores: Rows<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        probabilities: Option<Rows<'a>>,
    },
    Regressor {
        ids: &'a [String],
        predictions: &'a [f64],
    },
    /// Under the keys of both `predict` and `cluster`.
    Clusters {
        ids: &'a [String],
        predictions: &'a [usize],
        clusters: &'a [usize],
    },
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let (Arguments { model: path, file, output, absent, afresh, layout }, cx) =
        (arguments, console.context());
    outputs::probe(&[output.as_deref()], path.to_str().into_iter().chain([file.as_str()]))?;
    let name = path.display().to_string();
    let mut model = Model::read(&Origin::Path(path.clone()), &name, cx)?;
    if *afresh {
        model.forget_conventions();
    }
    let format = output.as_deref().and_then(Output::of);
    if format == Some(Output::Npy) && matches!(&model.learned, Learned::Classifier(..)) {
        return Err(invalid_parameter!(
            "classes are text, which a .npy of numbers cannot hold; write a .csv or .tsv"
        ));
    }
    let options =
        Reading { takes_absent_as_zero: absent.is_some(), ..layout.reading(console.seed()) };
    let with_reminder = |error: Error| {
        let is_inherited = !model.description.conventions.are_default() || model.layout.is_some();
        match error.kind() {
            ErrorKind::InvalidData | ErrorKind::InvalidParameter if is_inherited => {
                error.or("give --afresh if it is laid out unlike the model's own input")
            }
            _ => error,
        }
    };
    let new = console.load(file, &model.reading(&options)).map_err(with_reminder)?;
    let cx = &holding(cx, count_probabilities(&model, new.description.ids.len())?);
    let Prediction { description: about, mut values, classes, notices } =
        model.predict(new, cx).map_err(with_reminder)?;
    console.tell(&notices);
    let (ids, predictions) = (&about.ids, classes.unwrap_or_default());
    let (mut probabilities, mut clusters) = (None, Vec::new());
    match &model.learned {
        Learned::Classifier(classifier, _) => probabilities = classifier.probabilities(&values),
        Learned::Clusters(_) | Learned::Barycentres(..) => {
            values.as_mut_slice().iter_mut().for_each(|cluster| *cluster += 1.0);
            clusters.extend(values.as_slice().iter().map(|cluster| *cluster as usize));
        }
        _ => {}
    }
    let (json, what) = match &model.learned {
        Learned::Map(_) => (
            Json::Map { ids, coordinates: Rows(&values) },
            format!("a map of {}", counted(values.columns(), "axis", "axes")),
        ),
        Learned::Classifier(_, classes) => (
            Json::Classifier {
                ids,
                predictions: &predictions,
                classes,
                scores: Rows(&values),
                probabilities: probabilities.as_ref().map(Rows),
            },
            format!("a classifier of {} classes", classes.len()),
        ),
        Learned::Regressor(_, target) => (
            Json::Regressor { ids, predictions: values.as_slice() },
            format!("a regression of {target:?}"),
        ),
        Learned::Clusters(own) | Learned::Barycentres(own, _) => (
            Json::Clusters { ids, predictions: &clusters, clusters: &clusters },
            counted(own.count(), "cluster", "clusters"),
        ),
    };

    let mut files = Vec::new();
    if let Some((path, format)) = output.as_deref().zip(format) {
        let file = if format == Output::Npy || matches!(json, Json::Map { .. }) {
            write_coordinates(path, format, &values, &about)?
        } else {
            let header = json.header();
            let header = Vec::from_iter(header.iter().map(String::as_str));
            let rows = json.rows(|value| Exact(value).to_string());
            let names = ids.iter().chain(&predictions);
            PendingFile::write(path, |out| write_rows(out, format, &header, names, rows))?
        };
        files.push((path, file));
    }
    let mut report = Report::default();
    let measure = model.recipe.measure.as_ref().map_or("a matrix".to_owned(), ToString::to_string);
    let measure = if model.recipe.steps.is_empty() {
        measure
    } else {
        format!("{}, then {measure}", model.recipe.steps)
    };
    report.fact(
        "Model",
        &format!("{name}: {what}, fitted on {} objects by {measure}", model.description.ids.len()),
    );
    report.input("Input", &about);
    if output.is_none() {
        preview(&mut report, &json, ids.len());
    }
    console.finish(&json, report, files)
}

/// The probabilities that so many objects get, which are held beside their scores.
fn count_probabilities(model: &Model, objects: usize) -> Result<f64> {
    let Learned::Classifier(classifier, classes) = &model.learned else { return Ok(0.0) };
    let is_calibrated = classifier.probabilities(&Matrix::zeros(0, classes.len())?).is_some();
    Ok(if is_calibrated { objects as f64 * classes.len() as f64 } else { 0.0 })
}

impl Json<'_> {
    /// A row of cells for each object, made as it is asked for.
    fn rows(&self, written: fn(f64) -> String) -> impl Iterator<Item = Vec<String>> {
        let (Self::Map { ids, .. }
        | Self::Classifier { ids, .. }
        | Self::Regressor { ids, .. }
        | Self::Clusters { ids, .. }) = self;
        let numbers = move |all: &Rows<'_>, i: usize| {
            Vec::from_iter(all.0.row(i).iter().map(|value| written(*value)))
        };
        let cells = move |i: usize| match self {
            Self::Map { coordinates, .. } => numbers(coordinates, i),
            Self::Classifier { predictions, probabilities, .. } => [predictions[i].clone()]
                .into_iter()
                .chain(probabilities.iter().flat_map(|all| numbers(all, i)))
                .collect(),
            Self::Regressor { predictions, .. } => vec![written(predictions[i])],
            Self::Clusters { clusters, .. } => vec![clusters[i].to_string()],
        };
        ids.iter().enumerate().map(move |(i, id)| [vec![id.clone()], cells(i)].concat())
    }

    fn header(&self) -> Vec<String> {
        let header: Vec<String> = match self {
            Self::Map { coordinates, .. } => {
                (1..=coordinates.0.columns()).map(|axis| format!("axis {axis}")).collect()
            }
            Self::Classifier { classes, probabilities: Some(_), .. } => ["prediction".to_owned()]
                .into_iter()
                .chain(classes.iter().map(|class| format!("p({class})")))
                .collect(),
            Self::Clusters { .. } => vec!["cluster".to_owned()],
            _ => vec!["prediction".to_owned()],
        };
        [vec!["id".to_owned()], header].concat()
    }
}

fn preview(report: &mut Report, json: &Json<'_>, objects: usize) {
    let header = json.header();
    let mut rows = Vec::from_iter(json.rows(|value| Rounded(value).to_string()).take(PREVIEW.0));
    let title = |name: &String| {
        if name.starts_with("p(") { name.clone() } else { name[..1].to_uppercase() + &name[1..] }
    };
    let titles = Vec::from_iter(header.iter().take(1 + PREVIEW.1).map(title));
    rows.iter_mut().for_each(|row| row.truncate(titles.len()));
    let texts = if matches!(json, Json::Classifier { .. }) { 2 } else { 1 };
    report.table(&Vec::from_iter(titles.iter().map(String::as_str)), texts, rows);
    if objects > PREVIEW.0 || header.len() > titles.len() {
        report.paragraph("This is the start. Give -o FILE or --json for all of it.");
    }
}
