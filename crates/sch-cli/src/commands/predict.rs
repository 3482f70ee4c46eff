//! `sch predict`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use sch_base::text::{Exact, Rounded, counted};
use sch_base::{Context, Error, ErrorKind, Matrix, Result, invalid_parameter};
use sch_io::write::{Output, PendingFile, TextRows, write_rows};
use sch_pipeline::dataset::Description;
use sch_pipeline::input::Reading;
use sch_pipeline::model::{Learned, Model, Prediction};
use serde::Serialize;

use super::tables::{Rows, write_coordinates};
use crate::console::Console;
use crate::options::{ABSENT_HELP, Absent, Layout, path_ending};
use crate::outputs;
use crate::report::Report;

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
    /// The clusters, from 1, under the keys of both `sch predict` and `sch cluster`.
    Clusters {
        ids: &'a [String],
        predictions: &'a [usize],
        clusters: &'a [usize],
    },
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { model: model_path, file, output, absent, afresh, layout } = arguments;
    let cx = console.context();
    outputs::probe(&[output.as_deref()], model_path.to_str().into_iter().chain([file.as_str()]))?;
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

    let options =
        Reading { takes_absent_as_zero: absent.is_some(), ..layout.reading(console.seed()) };
    let (prediction, probabilities) = console
        .load(file, &model.reading(&options))
        .and_then(|new| model.predict_with_probabilities(new, cx))
        .map_err(|error| suggest_afresh(error, &model))?;
    console.tell(&prediction.notices);

    let clusters: Vec<usize> = match model.learned.clustering() {
        Some(_) => prediction.clusters().iter().map(|cluster| cluster + 1).collect(),
        None => Vec::new(),
    };
    let json = Json::new(&model.learned, &prediction, probabilities.as_ref(), &clusters);
    let mut files = Vec::new();
    if let Some((path, format)) = output.as_deref().zip(format) {
        files.push((path, json.write(path, format, &prediction.description, cx)?));
    }
    let mut report = Report::default();
    report.fact("Model", &summary(&model));
    report.input("Input", &prediction.description);
    if output.is_none() {
        preview(&mut report, &json);
    }
    console.finish(&json, report, files)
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
    let measure = recipe.measure.as_ref().map_or("a matrix".to_owned(), ToString::to_string);
    let steps =
        if recipe.steps.is_empty() { measure } else { format!("{}, then {measure}", recipe.steps) };
    let Description { name, ids, .. } = &model.description;
    format!("{name}: {learned}, fitted on {} objects by {steps}", ids.len())
}

impl<'a> Json<'a> {
    fn new(
        learned: &'a Learned,
        prediction: &'a Prediction,
        probabilities: Option<&'a Matrix>,
        clusters: &'a [usize],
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
            Learned::Regressor(..) => Self::Regressor { ids, predictions: values.as_slice() },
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
            Self::Classifier { .. } | Self::Regressor { .. } => {
                header.push("prediction".to_owned())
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
            Self::Regressor { predictions, .. } => cells.push(number_text(predictions[object])),
            Self::Clusters { clusters, .. } => cells.push(clusters[object].to_string()),
        }
        cells
    }

    fn write(
        &self,
        path: &Path,
        format: Output,
        description: &Description,
        cx: &Context,
    ) -> Result<PendingFile> {
        match self {
            Self::Map { coordinates, .. } => {
                write_coordinates(path, format, coordinates.0, description, cx)
            }
            Self::Regressor { predictions, .. } if format == Output::Npy => {
                let column = Matrix::from_fn(predictions.len(), 1, |i, _| predictions[i]);
                write_coordinates(path, format, &column, description, cx)
            }
            Self::Clusters { clusters, .. } if format == Output::Npy => {
                let column = Matrix::from_fn(clusters.len(), 1, |i, _| clusters[i] as f64);
                write_coordinates(path, format, &column, description, cx)
            }
            _ => self.write_table(path, format, cx),
        }
    }

    fn write_table(&self, path: &Path, format: Output, cx: &Context) -> Result<PendingFile> {
        let header = self.header();
        let header: Vec<&str> = header.iter().map(String::as_str).collect();
        let classes = match self {
            Self::Classifier { predictions, .. } => *predictions,
            _ => &[],
        };
        let texts = self.ids().iter().chain(classes);
        let cells = &|object| self.row(object, |value| Exact(value).to_string());
        let rows = TextRows { header: &header, count: self.ids().len(), cells };
        PendingFile::write(path, |out| write_rows(out, format, rows, texts, cx))
    }
}

/// Adds the top left corner of the table to the report.
fn preview(report: &mut Report, json: &Json<'_>) {
    let header = json.header();
    let objects = json.ids().len();
    let titles: Vec<String> =
        header.iter().take(1 + PREVIEW_COLUMNS).map(|name| title(name)).collect();
    let titles: Vec<&str> = titles.iter().map(String::as_str).collect();
    let rows = (0..objects.min(PREVIEW_ROWS)).map(|object| {
        let mut cells = json.row(object, |value| Rounded(value).to_string());
        cells.truncate(titles.len());
        cells
    });
    let text_columns = if matches!(json, Json::Classifier { .. }) { 2 } else { 1 };
    report.table(&titles, text_columns, rows);
    if objects > PREVIEW_ROWS || header.len() > titles.len() {
        report.paragraph("This is the start. Give -o FILE or --json for all of it.");
    }
}

/// The name of a column with a capital, unless it is the formula `p(CLASS)`.
fn title(name: &str) -> String {
    if name.starts_with("p(") { name.to_owned() } else { name[..1].to_uppercase() + &name[1..] }
}
