//! `sch predict`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use sch_base::text::{Exact, Rounded, counted};
use sch_base::{Context, Error, ErrorKind, Matrix, Result, invalid_parameter};
use sch_io::write::{Output, PendingFile, TextRows, write_rows};
use sch_pipeline::dataset::Description;
use sch_pipeline::input::{Also, Join, Reading};
use sch_pipeline::model::{Learned, Model, Prediction};
use serde::Serialize;

use super::tables::{Rows, write_coordinates};
use crate::console::Console;
use crate::options::{ABSENT_HELP, Absent, Layout, choice, path_ending};
use crate::outputs;
use crate::report::{Report, percent};

/// The objects that the report shows.
const PREVIEW_ROWS: usize = 10;
/// The columns that it shows, besides the ids.
const PREVIEW_COLUMNS: usize = 6;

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
    /// Their file for each further view of the model, in the order of its --also
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    also: Vec<String>,
    /// Match the rows of each view with the objects by id, or by position [default: id]
    #[arg(long, value_name = "BY", requires = "also", value_parser = choice(Join::NAMED))]
    join: Option<Join>,
    /// The share of new targets that the intervals of a regression are to hold
    #[arg(long, value_name = "SHARE", default_value_t = 0.9)]
    level: f64,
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

/// The predictions, from which the JSON, the table and the report are all made.
#[derive(Serialize)]
struct Judged<'a> {
    #[serde(flatten)]
    json: Json<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    typicality: Option<Vec<f64>>,
}

/// What each kind of model says.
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
        intervals: &'a [[f64; 2]],
    },
    /// The clusters, from 1, under the keys of both `sch predict` and `sch cluster`.
    Clusters {
        ids: &'a [String],
        predictions: &'a [usize],
        clusters: &'a [usize],
    },
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { model: model_path, file, also, join, level, output, absent, afresh, layout } =
        arguments;
    let cx = console.context();
    let inputs = [file].into_iter().chain(also).map(String::as_str);
    outputs::probe(&[output.as_deref()], inputs.chain(model_path.to_str()))?;
    let mut model = Model::load(model_path, cx)?;
    if *afresh {
        model.forget_conventions();
    }
    let format = output.as_deref().and_then(Output::of);
    if format == Some(Output::Npy) && matches!(&model.learned, Learned::Classifier(..)) {
        return Err(invalid_parameter!(
            "classes are text, which a .npy of numbers cannot hold; write a .csv or .tsv"
        ));
    }

    require_views(&model, also)?;
    let options = Reading {
        takes_absent_as_zero: absent.is_some(),
        also: Also::of_files(also),
        join: join.unwrap_or_default(),
        ..layout.reading(console.seed())
    };
    // Neither an array nor a table of coordinates has a place for the typicality.
    let has_no_place = format == Some(Output::Npy)
        || (format.is_some() && matches!(model.learned, Learned::Map(_)));
    let predict = |new| match has_no_place && !console.wants_json() {
        true => Ok((model.predict(new, cx)?, None, None)),
        false => model.predict_in_full(new, cx),
    };
    let (prediction, probabilities, typicality) = console
        .load(file, &model.reading(&options))
        .and_then(predict)
        .map_err(|error| suggest_afresh(error, &model))?;
    console.tell(&prediction.notices);

    let clusters: Vec<usize> = match model.learned.clustering() {
        Some(_) => prediction.clusters().iter().map(|cluster| cluster + 1).collect(),
        None => Vec::new(),
    };
    let intervals =
        model.learned.intervals(prediction.values.as_slice(), *level)?.unwrap_or_default();
    let json =
        Json::new(&model.learned, &prediction, probabilities.as_ref(), &clusters, &intervals);
    let judged = Judged { json, typicality };
    let mut files = Vec::new();
    if let Some((path, format)) = output.as_deref().zip(format) {
        files.push((path, judged.write(path, format, &prediction.description, cx)?));
    }
    let mut report = Report::default();
    report.fact("Model", &summary(&model));
    report.input("Input", &prediction.description);
    if !intervals.is_empty() {
        report.fact(
            "Intervals",
            &format!("from low to high, for {} of new targets", percent(*level)),
        );
    }
    if let Some(typicality) = &judged.typicality {
        report_unusual(&mut report, typicality);
    }
    if output.is_none() {
        preview(&mut report, &judged);
    }
    console.finish(&judged, report, files)
}

fn require_views(model: &Model, also: &[String]) -> Result<()> {
    let further =
        Vec::from_iter(model.views().iter().skip(1).map(|view| view.description.name.as_str()));
    match further.len() {
        count if count == also.len() => Ok(()),
        0 => Err(invalid_parameter!("the model has only one view").or("leave out --also")),
        _ => Err(invalid_parameter!(
            "the model also needs a view like {}",
            further.join(", and one like ")
        )
        .or("give one --also for each, in that order")),
    }
}

/// Says how many objects are unlike the fitted ones, if that is more than chance gives.
fn report_unusual(report: &mut Report, typicality: &[f64]) {
    const UNUSUAL: f64 = 0.05;
    let unusual = typicality.iter().filter(|p| **p <= UNUSUAL).count();
    if unusual as f64 > 2.0 * UNUSUAL * typicality.len() as f64 {
        let objects = counted(unusual, "object is", "objects are");
        report.fact(
            "Unusual",
            &format!("{objects} far from the fitted ones (typicality up to {UNUSUAL})"),
        );
    }
}

/// A fault in the new objects may come from reading them as the model's own input was read.
fn suggest_afresh(error: Error, model: &Model) -> Error {
    match error.kind() {
        ErrorKind::InvalidData | ErrorKind::InvalidParameter if model.has_conventions() => {
            error.or("give --afresh if it is laid out unlike the model's own input")
        }
        _ => error,
    }
}

/// The model in one line.
fn summary(model: &Model) -> String {
    let learned = match &model.learned {
        Learned::Map(map) => {
            format!("a map of {}", counted(map.coordinates().columns(), "axis", "axes"))
        }
        Learned::Classifier(_, classes) => format!("a classifier of {} classes", classes.len()),
        Learned::Regressor(_, target) => format!("a regression of {target:?}"),
        Learned::Clusters(clustering) | Learned::Barycentres(clustering, _) => {
            counted(clustering.count(), "cluster", "clusters")
        }
    };
    let recipe = &model.recipe;
    let measures = recipe.measure.iter().chain(recipe.views.measures.iter().flatten());
    let measures = Vec::from_iter(measures.map(ToString::to_string));
    let measure = if measures.is_empty() { "a matrix".to_owned() } else { measures.join(" and ") };
    let steps =
        if recipe.steps.is_empty() { measure } else { format!("{}, then {measure}", recipe.steps) };
    let name = &model.description.name;
    format!("{name}: {learned}, fitted on {} objects by {steps}", model.fitted_objects())
}

impl<'a> Json<'a> {
    fn new(
        learned: &'a Learned,
        prediction: &'a Prediction,
        probabilities: Option<&'a Matrix>,
        clusters: &'a [usize],
        intervals: &'a [[f64; 2]],
    ) -> Self {
        let ids = &prediction.description.ids;
        let values = &prediction.values;
        match learned {
            Learned::Map(_) => Self::Map { ids, coordinates: Rows(values) },
            Learned::Classifier(_, classes) => Self::Classifier {
                ids,
                predictions: prediction.classes.as_deref().unwrap_or_default(),
                classes,
                scores: Rows(values),
                probabilities: probabilities.map(Rows),
            },
            Learned::Regressor(..) => {
                Self::Regressor { ids, predictions: values.as_slice(), intervals }
            }
            Learned::Clusters(_) | Learned::Barycentres(..) => {
                Self::Clusters { ids, predictions: clusters, clusters }
            }
        }
    }

    fn ids(&self) -> &'a [String] {
        let (Self::Map { ids, .. }
        | Self::Classifier { ids, .. }
        | Self::Regressor { ids, .. }
        | Self::Clusters { ids, .. }) = self;
        ids
    }

    fn header(&self) -> Vec<String> {
        let mut header = vec!["id".to_owned()];
        match self {
            Self::Map { coordinates, .. } => {
                header.extend((1..=coordinates.0.columns()).map(|axis| format!("axis {axis}")));
            }
            Self::Classifier { classes, probabilities: Some(_), .. } => {
                header.push("prediction".to_owned());
                header.extend(classes.iter().map(|class| format!("p({class})")));
            }
            Self::Classifier { .. } => header.push("prediction".to_owned()),
            Self::Regressor { .. } => {
                header.extend(["prediction", "low", "high"].map(str::to_owned))
            }
            Self::Clusters { .. } => header.push("cluster".to_owned()),
        }
        header
    }

    /// The cells of one object, with each number as `number_text` writes it.
    fn row(&self, object: usize, number_text: fn(f64) -> String) -> Vec<String> {
        let mut cells = vec![self.ids()[object].clone()];
        match self {
            Self::Map { coordinates, .. } => {
                cells.extend(coordinates.0.row(object).iter().copied().map(number_text));
            }
            Self::Classifier { predictions, probabilities, .. } => {
                cells.push(predictions[object].clone());
                if let Some(probabilities) = probabilities {
                    cells.extend(probabilities.0.row(object).iter().copied().map(number_text));
                }
            }
            Self::Regressor { predictions, intervals, .. } => {
                cells.push(number_text(predictions[object]));
                cells.extend(intervals[object].map(number_text));
            }
            Self::Clusters { clusters, .. } => cells.push(clusters[object].to_string()),
        }
        cells
    }
}

impl Judged<'_> {
    fn header(&self) -> Vec<String> {
        let mut header = self.json.header();
        header.extend(self.typicality.as_ref().map(|_| "typicality".to_owned()));
        header
    }

    fn row(&self, object: usize, number_text: fn(f64) -> String) -> Vec<String> {
        let mut cells = self.json.row(object, number_text);
        cells.extend(self.typicality.as_ref().map(|all| number_text(all[object])));
        cells
    }

    fn write(
        &self,
        path: &Path,
        format: Output,
        description: &Description,
        cx: &Context,
    ) -> Result<PendingFile> {
        match &self.json {
            Json::Map { coordinates, .. } => {
                write_coordinates(path, format, coordinates.0, description, cx)
            }
            Json::Regressor { predictions, .. } if format == Output::Npy => {
                let column = Matrix::from_fn(predictions.len(), 1, |i, _| predictions[i]);
                write_coordinates(path, format, &column, description, cx)
            }
            Json::Clusters { clusters, .. } if format == Output::Npy => {
                let column = Matrix::from_fn(clusters.len(), 1, |i, _| clusters[i] as f64);
                write_coordinates(path, format, &column, description, cx)
            }
            _ => self.write_table(path, format, cx),
        }
    }

    fn write_table(&self, path: &Path, format: Output, cx: &Context) -> Result<PendingFile> {
        let header = self.header();
        let header: Vec<&str> = header.iter().map(String::as_str).collect();
        let classes = match &self.json {
            Json::Classifier { predictions, .. } => *predictions,
            _ => &[],
        };
        let texts = self.json.ids().iter().chain(classes);
        let cells = &|object| self.row(object, |value| Exact(value).to_string());
        let rows = TextRows { header: &header, count: self.json.ids().len(), cells };
        PendingFile::write(path, |out| write_rows(out, format, rows, texts, cx))
    }
}

/// Adds the top left corner of the table to the report.
fn preview(report: &mut Report, judged: &Judged<'_>) {
    let header = judged.header();
    let objects = judged.json.ids().len();
    let titles: Vec<String> =
        header.iter().take(1 + PREVIEW_COLUMNS).map(|name| title(name)).collect();
    let titles: Vec<&str> = titles.iter().map(String::as_str).collect();
    let rows = (0..objects.min(PREVIEW_ROWS)).map(|object| {
        let mut cells = judged.row(object, |value| Rounded(value).to_string());
        cells.truncate(titles.len());
        cells
    });
    let text_columns = if matches!(judged.json, Json::Classifier { .. }) { 2 } else { 1 };
    report.table(&titles, text_columns, rows);
    if objects > PREVIEW_ROWS || header.len() > titles.len() {
        report.paragraph("This is the start. Give -o FILE or --json for all of it.");
    }
}

/// The name of a column with a capital, unless it is the formula `p(CLASS)`.
fn title(name: &str) -> String {
    if name.starts_with("p(") { name.to_owned() } else { name[..1].to_uppercase() + &name[1..] }
}
