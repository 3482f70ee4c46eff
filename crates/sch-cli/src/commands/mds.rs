//! `sch mds`.

use std::path::{Path, PathBuf};

use clap::Args;
use sch_base::invalid_parameter;
use sch_base::text::{Rounded, counted};
use sch_core::{Distribution, Error, Matrix, Result, Weights};
use sch_io::{Format, Labelled, PendingFile, write_matrix, write_ordination};
use sch_mds::{Map, Mds, Solver};
use sch_pipeline::{Analysis, Description, Model, Reference, Space, not_euclidean};
use serde::Serialize;

use super::Rows;
use crate::console::Console;
use crate::options::{Input, path_ending};
use crate::plot;
use crate::report::{Report, percent};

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
    console.probe(&[output.as_deref(), plot.as_deref(), save.as_deref()], input.files())?;
    let recipe = input.recipe(console)?;
    let dataset = input.load(&input.file, &[&arguments.weights, &arguments.origin], console)?;
    let reference = save.as_ref().map(|_| Reference::new(&dataset, &recipe)).transpose()?;
    let space = Space::new(dataset, &recipe, console.context())?;
    let about = space.description();
    let mds =
        configure(arguments, &space).map_err(|error| about.explain(error))?.seed(console.seed());
    let map =
        mds.fit(space.untransformed(), space.context()).map_err(|error| about.explain(error))?;
    space.warnings().iter().for_each(|warning| console.warn(warning));
    comment(arguments, &map, console);
    let weights = arguments.weights.as_ref().and_then(|name| about.numbers(name));
    if let Some(fault) = not_euclidean(&map, &space, weights)? {
        console.warn(&format!("{fault}; sch check tells why, and compares the repairs"));
    }

    let mut files = Vec::new();
    if let Some(path) = output.as_deref() {
        files.push((path, write_coordinates(path, &map, about)?));
    }
    if let Some(path) = plot.as_deref() {
        let figure = plot::map::draw(&map, about, *plot_axes, LISTED_AXES);
        files.push((path, PendingFile::write(path, |out| figure.write(out))?));
    }
    if let Some((path, reference)) = save.as_deref().zip(reference) {
        let model = Model::new(reference, &space, Analysis::Map(map.clone()));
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
        guaranteed: space.guarantee().is_euclidean(),
    };
    console.finish(&json, report(arguments, &space, &map), files)
}

fn configure(arguments: &Arguments, space: &Space) -> Result<Mds> {
    let mut mds = match arguments.dims {
        Dimensions::Some(count) => Mds::new(count),
        Dimensions::All => Mds::all_axes(),
    };
    mds = mds.transform(space.transform().clone()).solver(arguments.solver);
    let column = |name: &str| space.description().numbers(name).unwrap_or_default().to_vec();
    let blame = |name: &str, error: Error| error.within(format_args!("column {name:?}"));
    if let Some(name) = &arguments.weights {
        mds = mds.weights(Weights::new(column(name)).map_err(|error| blame(name, error))?);
    }
    if let Some(name) = &arguments.origin {
        mds = mds.origin(Distribution::new(column(name)).map_err(|error| blame(name, error))?);
    }
    if let Some(tolerance) = arguments.tolerance {
        mds = mds.tolerance(tolerance);
    }
    Ok(if arguments.plot.is_some() { mds.scree(LISTED_AXES) } else { mds })
}

fn comment(arguments: &Arguments, map: &Map, console: &Console) {
    let (axes, diagnostics) = (map.eigenvalues().len(), map.diagnostics());
    match arguments.dims {
        _ if axes == 0 => {
            console.warn("all the objects that have weight coincide, so the map has no axes")
        }
        Dimensions::Some(asked) if axes < asked => console.note(&format!(
            "only {} positive, so the map has {} and not {asked}",
            counted(axes, "eigenvalue is", "eigenvalues are"),
            counted(axes, "axis", "axes")
        )),
        _ => {}
    }
    if diagnostics.tied_at_last_axis() {
        console.note(&format!(
            "axis {axes} ties with the next, so another map would be just as good; \
             ask for more axes with --dims"
        ));
    }
}

fn write_coordinates(path: &Path, map: &Map, about: &Description) -> Result<PendingFile> {
    let (ids, values) = (&about.ids, map.coordinates());
    let Some(format) = Format::of(path) else {
        let totals: Vec<f64> =
            map.eigenvalues().iter().map(|value| value * ids.len() as f64).collect();
        return PendingFile::write(path, |out| {
            write_ordination(out, ids, values, &totals, &map.explained())
        });
    };
    write_table(path, format, values, about)
}

/// Coordinates with their ids and groups.
pub(super) fn write_table(
    path: &Path,
    format: Format,
    values: &Matrix,
    about: &Description,
) -> Result<PendingFile> {
    let columns: Vec<String> = (1..=values.columns()).map(|axis| format!("axis{axis}")).collect();
    // Under this name the groups are found again, and are not taken for a feature if numeric.
    let labels = about.labels.as_ref().map(|labels| ("label", labels.values.as_slice()));
    let table = Labelled { corner: "id", rows: &about.ids, columns: &columns, values, labels };
    PendingFile::write(path, |out| write_matrix(out, format, table))
}

fn report(arguments: &Arguments, space: &Space, map: &Map) -> Report {
    let mut report = Report::about(space);
    if let Some(name) = &arguments.weights {
        let weights = space.description().numbers(name).unwrap_or_default();
        match weights.iter().filter(|weight| **weight == 0.0).count() {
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
