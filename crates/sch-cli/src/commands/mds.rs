//! `sch mds`.

use std::path::{Path, PathBuf};

use clap::Args;
use sch_base::text::Rounded;
use sch_base::{Result, invalid_parameter};
use sch_io::write::{Output, PendingFile, write_ordination};
use sch_mds::{Map, Solver};
use sch_pipeline::analyses::map::{MapOutcome, MapRequest};
use sch_pipeline::dataset::Description;
use sch_pipeline::model::Wanted;
use sch_pipeline::space::Provenance;
use serde::Serialize;

use super::tables::{Rows, write_coordinates};
use crate::console::Console;
use crate::options::{Input, path_ending};
use crate::report::{Report, percent};
use crate::{outputs, plot};

/// The axes that the report lists, and that the scree panel shows.
const LISTED_AXES: usize = 10;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch mds example:iris --transform power:0.5 --plot iris.svg
  sch mds sites.csv --measure bray-curtis --metadata env.csv --labels soil -o map.csv
  sch mds million.npy --transform log:1 --solver landmark:1000 -o map.npy")]
pub struct Arguments {
    /// The number of axes, or all
    #[arg(long, value_name = "K", default_value = "2", value_parser = dimensions)]
    dims: Dimensions,
    /// The column of weights; an object of weight 0 is placed but does not shape the map
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// The column of masses, of any sign, whose barycentre is the origin [default: the weights]
    #[arg(long, value_name = "COL")]
    origin: Option<String>,
    /// auto, dense, iterative, or the approximate landmark:M
    #[arg(long, value_name = "S", default_value = "auto")]
    solver: Solver,
    /// The largest residual of an axis, relative to its eigenvalue, for the iterative solver
    /// [default: 1e-8]
    #[arg(long, value_name = "T")]
    tolerance: Option<f64>,
    /// Write the coordinates to a .csv, .tsv, .npy or .ordination (scikit-bio) file
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv", "npy", "ordination"]))]
    output: Option<PathBuf>,
    /// Draw two axes and the scree in an .svg file
    #[arg(long, value_name = "FILE", value_parser = path_ending(&["svg"]))]
    plot: Option<PathBuf>,
    /// The axes that are drawn, which must be among those of --dims
    #[arg(long, value_name = "A,B", default_value = "1,2", value_parser = pair, requires = "plot")]
    plot_axes: [usize; 2],
    /// Keep the map in a file, so that sch predict can place new objects on it
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq)]
enum Dimensions {
    Some(usize),
    All,
}

fn dimensions(text: &str) -> Result<Dimensions, &'static str> {
    match text.parse() {
        Ok(count @ 1..) => Ok(Dimensions::Some(count)),
        _ if text == "all" => Ok(Dimensions::All),
        _ => Err("give a whole number from 1, or all"),
    }
}

fn pair(text: &str) -> Result<[usize; 2], &'static str> {
    let axis = |text: &str| text.trim().parse::<usize>().ok()?.checked_sub(1);
    let pair = text.split_once(',').and_then(|(across, up)| Some([axis(across)?, axis(up)?]));
    pair.ok_or("give two axes from 1, such as 3,4")
}

#[derive(Serialize)]
struct Json<'a> {
    ids: &'a [String],
    coordinates: Rows<'a>,
    eigenvalues: &'a [f64],
    explained: Vec<f64>,
    inertia: f64,
    solver: String,
    residual: Option<f64>,
    negative_eigenvalue: Option<f64>,
    tied: bool,
    guaranteed: bool,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { input, output, plot, plot_axes, save, .. } = arguments;
    let last = plot_axes[0].max(plot_axes[1]) + 1;
    if matches!(arguments.dims, Dimensions::Some(count) if last > count.max(2)) {
        return Err(invalid_parameter!("axis {last} cannot be drawn without --dims {last}"));
    }
    let request = MapRequest {
        recipe: input.recipe(console.seed(), console.context())?,
        axes: if let Dimensions::Some(count) = arguments.dims { Some(count) } else { None },
        solver: arguments.solver,
        tolerance: arguments.tolerance,
        weights: arguments.weights.clone(),
        origin: arguments.origin.clone(),
        scree: plot.as_ref().map(|_| LISTED_AXES),
        model: if save.is_some() { Wanted::Required } else { Wanted::No },
    };
    outputs::probe(
        &[output.as_deref(), plot.as_deref(), save.as_deref()],
        input.files(&request.recipe),
    )?;
    let dataset = console
        .load(&input.file, &input.reading(&request.recipe, &[&request.weights, &request.origin]))?;
    let MapOutcome { provenance, map, model } = request.run(dataset, console.context())?;
    console.tell(&provenance.notices);
    let about = &provenance.description;

    let mut files = Vec::new();
    if let Some(path) = output.as_deref() {
        files.push((path, write(path, &map, about)?));
    }
    if let Some(path) = plot.as_deref() {
        let figure = plot::map::draw(&map, about, *plot_axes, LISTED_AXES);
        files.push((path, PendingFile::write(path, |out| figure.write(out))?));
    }
    if let Some((path, model)) = save.as_deref().zip(model.transpose()?) {
        files.push((path, PendingFile::write(path, |out| model.write(out))?));
    }
    let diagnostics = map.diagnostics();
    let json = Json {
        ids: &about.ids,
        coordinates: Rows(map.coordinates()),
        eigenvalues: if arguments.dims == Dimensions::All {
            map.spectrum()
        } else {
            map.eigenvalues()
        },
        explained: map.explained(),
        inertia: map.inertia(),
        solver: diagnostics.solver().to_string(),
        residual: diagnostics.residual(),
        negative_eigenvalue: diagnostics.negative_eigenvalue(),
        tied: diagnostics.tied_at_last_axis(),
        guaranteed: provenance.guaranteed,
    };
    console.finish(&json, report(arguments, &provenance, &map), files)
}

fn write(path: &Path, map: &Map, about: &Description) -> Result<PendingFile> {
    let (ids, values) = (&about.ids, map.coordinates());
    let Some(format) = Output::of(path) else {
        let totals: Vec<f64> =
            map.eigenvalues().iter().map(|value| value * ids.len() as f64).collect();
        return PendingFile::write(path, |out| {
            write_ordination(out, ids, values, &totals, &map.explained())
        });
    };
    write_coordinates(path, format, values, about)
}

fn report(arguments: &Arguments, provenance: &Provenance, map: &Map) -> Report {
    let mut report = Report::about(provenance);
    if let Some(name) = &arguments.weights {
        let columns = provenance.description.numbers.iter();
        let weights = columns.filter(|(own, _)| own == name).take(1).flat_map(|(_, values)| values);
        match weights.filter(|weight| **weight == 0.0).count() {
            0 => report.fact("Weights", &format!("{name:?}")),
            count => report
                .fact("Weights", &format!("{name:?}; {count} of weight 0 placed as supplementary")),
        }
    }
    if let Some(name) = &arguments.origin {
        report.fact("Origin", &format!("the barycentre of {name:?}"));
    }
    let diagnostics = map.diagnostics();
    let quality = diagnostics.residual().map_or("approximate".to_owned(), |residual| {
        format!("residual below 1e{}", residual.log10().floor().max(-13.0) + 1.0)
    });
    let storage = diagnostics.stored_share().filter(|share| *share < 1.0).map(|share| {
        format!(
            "; {} of the matrix fitted in --memory, and the rest was recomputed",
            percent(share)
        )
    });
    report.fact(
        "Solver",
        &format!("{}, {quality}{}", diagnostics.solver(), storage.unwrap_or_default()),
    );
    report.fact("Inertia", &Rounded(map.inertia()).to_string());

    let (explained, mut total) = (map.explained(), 0.0);
    let rows = map.eigenvalues().iter().zip(&explained).zip(1..=LISTED_AXES).map(
        |((value, share), axis)| {
            total += share;
            vec![axis.to_string(), Rounded(*value).to_string(), percent(*share), percent(total)]
        },
    );
    report.table(&["Axis", "Eigenvalue", "Share", "Cumulative"], 0, rows);
    if explained.len() > LISTED_AXES {
        let share = percent(explained.iter().sum());
        report.paragraph(&format!("All {} axes hold {share}.", explained.len()));
    }
    report
}
