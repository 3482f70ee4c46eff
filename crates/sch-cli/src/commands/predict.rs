//! `sch predict`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use sch_base::text::{Rounded, counted};
use sch_base::{Matrix, Result, invalid_parameter};
use sch_io::source::Origin;
use sch_io::write::{Labelled, Output, PendingFile, write_matrix};
use sch_pipeline::input::Reading;
use sch_pipeline::model::{Learned, Model, Prediction};
use serde::Serialize;

use super::tables::{Rows, write_coordinates};
use crate::console::Console;
use crate::options::{ABSENT_HELP, Absent, Layout, path_ending};
use crate::outputs;
use crate::report::Report;

/// The objects and the axes that the report shows.
const PREVIEW: (usize, usize) = (10, 6);

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch classify train.csv --method ridge --save model.sch
  sch predict model.sch new.csv -o classes.csv")]
pub struct Arguments {
    /// A file from the --save of mds or classify
    #[arg(value_name = "MODEL", value_hint = ValueHint::FilePath)]
    model: PathBuf,
    /// The new objects, or - for standard input. For a model of a matrix: a row for each, with a
    /// column for each fitted object
    #[arg(value_name = "INPUT", value_hint = ValueHint::FilePath)]
    file: String,
    /// Write the classes to a .csv or .tsv file, or the coordinates to one of those or a .npy
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv", "npy"]))]
    output: Option<PathBuf>,
    #[arg(long, value_name = "VALUE", help = ABSENT_HELP)]
    absent: Option<Absent>,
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
    },
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let (Arguments { model: path, file, output, absent, layout }, cx) =
        (arguments, console.context());
    outputs::probe(&[output.as_deref()], path.to_str().into_iter().chain([file.as_str()]))?;
    let name = path.display().to_string();
    let model = Model::read(&Origin::Path(path.clone()), &name, cx)?;
    let format = output.as_deref().and_then(Output::of);
    if format == Some(Output::Npy) && matches!(&model.learned, Learned::Classifier(..)) {
        return Err(invalid_parameter!(
            "classes are text, which a .npy of numbers cannot hold; write a .csv or .tsv"
        ));
    }
    let options =
        Reading { takes_absent_as_zero: absent.is_some(), ..layout.reading(console.seed()) };
    let prediction = model.predict(console.load(file, &model.reading(&options))?, cx)?;
    console.tell(&prediction.notices);

    let mut files = Vec::new();
    if let Some((path, format)) = output.as_deref().zip(format) {
        files.push((path, write(path, format, &prediction)?));
    }
    let (ids, values) = (&prediction.description.ids, Rows(&prediction.values));
    let (json, what) = match (&model.learned, &prediction.classes) {
        (Learned::Classifier(_, classes), Some(predictions)) => (
            Json::Classifier { ids, predictions, classes, scores: values },
            format!("a classifier of {} classes", classes.len()),
        ),
        _ => (
            Json::Map { ids, coordinates: values },
            format!("a map of {}", counted(prediction.values.columns(), "axis", "axes")),
        ),
    };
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
    report.input("Input", &prediction.description);
    if output.is_none() {
        preview(&mut report, &prediction);
    }
    console.finish(&json, report, files)
}

fn write(
    path: &Path,
    format: Output,
    Prediction { description, values, classes, .. }: &Prediction,
) -> Result<PendingFile> {
    let Some(classes) = classes else {
        return write_coordinates(path, format, values, description);
    };
    let (values, labels) =
        (&Matrix::zeros(classes.len(), 0)?, Some(("prediction", classes.as_slice())));
    let table = Labelled { corner: "id", rows: &description.ids, columns: &[], values, labels };
    PendingFile::write(path, |out| write_matrix(out, format, table))
}

fn preview(report: &mut Report, Prediction { description, values, classes, .. }: &Prediction) {
    let axes: Vec<String> =
        (1..=values.columns().min(PREVIEW.1)).map(|axis| format!("Axis {axis}")).collect();
    let rows = description.ids.iter().take(PREVIEW.0).enumerate().map(|(i, id)| match classes {
        Some(classes) => vec![id.clone(), classes[i].clone()],
        None => [id.clone()]
            .into_iter()
            .chain(values.row(i).iter().take(PREVIEW.1).map(|x| Rounded(*x).to_string()))
            .collect(),
    });
    match classes {
        Some(_) => report.table(&["Id", "Prediction"], 2, rows),
        None => report.table(
            &Vec::from_iter(["Id"].into_iter().chain(axes.iter().map(String::as_str))),
            1,
            rows,
        ),
    }
    if description.ids.len() > PREVIEW.0 || classes.is_none() && values.columns() > PREVIEW.1 {
        report.paragraph("This is the start. Give -o FILE or --json for all of it.");
    }
}
