//! `sch mds`.

mod report;

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueHint};
use sch_base::{Context, Result, invalid_parameter};
use sch_classify::Formula;
use sch_io::write::{Output, PendingFile, write_ordination};
use sch_mds::{Map, Solver};
use sch_pipeline::analyses::arrows::{Arrows, ArrowsOf, NamedArrow};
use sch_pipeline::analyses::map::{MapOutcome, MapRequest};
use sch_pipeline::analyses::ordination::{Ordination, StressKind};
use sch_pipeline::analyses::permanova::TermRow;
use sch_pipeline::dataset::Description;
use sch_pipeline::input::Reading;
use sch_pipeline::model::Wanted;
use serde::Serialize;

use super::sampling::SamplingOptions;
use super::tables::{Rows, write_coordinates};
use crate::console::Console;
use crate::options::{Input, choice, path_ending, permutations, spec};
use crate::{outputs, plot};

#[derive(Args)]
#[command(group = ArgGroup::new("plane").multiple(true).args(["plot", "arrows"]), after_help = "\
Examples:
  sch mds example:iris --transform power:0.5 --plot iris.svg
  sch mds sites.csv --measure bray-curtis --metadata env.csv --labels soil -o map.csv
  sch mds table.qza --prepare rarefy:1000 --measure unifrac:tree.qza --transform power:0.5 \\
    --metadata samples.tsv --colour site --ellipses --arrows 8 --plot figure.pdf
  sch mds million.npy --transform log:1 --solver landmark:1000 -o map.npy")]
pub struct Arguments {
    /// The number of axes, or all
    #[arg(long, value_name = "K", default_value = "2", value_parser = dimensions)]
    dims: Dimensions,
    /// The column of weights, or totals for the row sums; an object of weight 0 is placed but does not shape the map
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// The column of masses, of any sign, whose barycentre is the origin [default: the weights]
    #[arg(long, value_name = "COL")]
    origin: Option<String>,
    /// Take the axes that these terms explain best (db-RDA), as in 'soil + dose'
    #[arg(long, value_name = "FORMULA", value_parser = spec::<Formula>)]
    constrain: Option<Formula>,
    /// Take the effects of these terms out first
    #[arg(long, value_name = "FORMULA", value_parser = spec::<Formula>)]
    condition: Option<Formula>,
    /// The number of permutations that test the constraints
    #[arg(long, value_name = "N", default_value_t = 999, value_parser = permutations(), requires = "constrain")]
    permutations: u32,
    /// Minimise Kruskal's stress; ordinal is non-metric MDS
    #[arg(long, value_name = "KIND", value_parser = choice(StressKind::NAMED))]
    stress: Option<StressKind>,
    /// Regress these columns, or the N features that fit best, on the drawn axes
    #[arg(long, value_name = "COL,...|N", value_parser = spec::<Arrows>)]
    arrows: Option<Arrows>,
    /// A table or a .qza of the features' lineages, which name their arrows
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "arrows")]
    taxonomy: Option<String>,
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
    /// Draw two axes and the scree in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    /// The axes that are drawn, which must be among those of --dims
    #[arg(long, value_name = "A,B", default_value = "1,2", value_parser = pair, requires = "plane")]
    plot_axes: [usize; 2],
    /// Keep the map in a file, so that sch predict can place new objects on it
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    style: plot::map::Style,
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
    eigenvalues: Vec<f64>,
    explained: Vec<f64>,
    inertia: f64,
    solver: String,
    residual: Option<f64>,
    negative_eigenvalue: Option<f64>,
    tied: bool,
    guaranteed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    constrained: Option<Constrained>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stress: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arrows: Option<&'a [NamedArrow]>,
}

#[derive(Serialize)]
struct Constrained {
    r2: f64,
    adjusted_r2: f64,
    f: Option<f64>,
    residual_df: usize,
    p: Option<f64>,
    classical_p: Option<f64>,
    exact_shuffles: Option<usize>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { input, output, plot, plot_axes, save, taxonomy, style, .. } = arguments;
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
        scree: plot.as_ref().map(|_| plot::scree::AXES),
        constrain: arguments.constrain.clone(),
        condition: arguments.condition.clone(),
        permutations: arguments.permutations as usize,
        sampling: arguments.sampling.columns(),
        stress: arguments.stress,
        arrows: arguments.arrows.clone().map(|own| Arrows {
            axes: *plot_axes,
            taxonomy: taxonomy.clone(),
            ..own
        }),
        model: if save.is_some() { Wanted::Required } else { Wanted::No },
    };
    outputs::probe(
        &[output.as_deref(), plot.as_deref(), save.as_deref()],
        input.files(&request.recipe).chain(taxonomy.as_deref()),
    )?;
    let reading = Reading {
        described: request.of_formulas().into_iter().map(str::to_owned).collect(),
        shown: request.of_arrows().into_iter().chain(style.columns()).collect(),
        ..input.reading(&request.recipe, &[&request.weights, &request.origin])
    };
    let dataset = console.load(&input.file, &reading)?;
    if let Some(path) = plot {
        require_fonts(path, arguments, &dataset.description, console.context())?;
    }
    let mut outcome = request.run(dataset, console.context())?;
    let (model, MapOutcome { provenance, map, .. }) = (outcome.model.take(), &outcome);
    console.tell(&provenance.notices);
    let about = &provenance.description;

    let mut files = Vec::new();
    if let Some(path) = output.as_deref() {
        files.push((path, write(path, map, about)?));
    }
    if let Some(path) = plot.as_deref() {
        let (figure, notices) = plot::map::draw(&outcome, *plot_axes, style)?;
        console.tell(&notices);
        files.push((path, plot::save(figure, path, console.context())?));
    }
    if let Some((path, model)) = save.as_deref().zip(model.transpose()?) {
        files.push((path, PendingFile::write(path, |out| model.write(out))?));
    }
    let classical = if let Ordination::Classical(map) = map { Some(map) } else { None };
    let diagnostics = classical.map(Map::diagnostics);
    let json = Json {
        ids: &about.ids,
        coordinates: Rows(map.coordinates()),
        eigenvalues: classical
            .filter(|_| arguments.dims == Dimensions::All)
            .map_or_else(|| map.eigenvalues(), |own| own.spectrum().to_vec()),
        explained: map.explained(),
        inertia: map.inertia(),
        solver: diagnostics.map_or("stress".to_owned(), |own| own.solver().to_string()),
        residual: diagnostics.and_then(|own| own.residual()),
        negative_eigenvalue: diagnostics.and_then(|own| own.negative_eigenvalue()),
        tied: diagnostics.is_some_and(|own| own.tied_at_last_axis()),
        guaranteed: provenance.guaranteed,
        constrained: outcome.constrained.as_ref().map(|anova| {
            let TermRow { r2, f, residual_df, p, classical_p, exact_shuffles, .. } =
                TermRow::of(anova.model());
            Constrained {
                r2,
                adjusted_r2: anova.adjusted(),
                f,
                residual_df,
                p,
                classical_p,
                exact_shuffles,
            }
        }),
        stress: map.stress(),
        arrows: arguments.arrows.as_ref().map(|_| &outcome.arrows[..]),
    };
    console.finish(&json, report::of(arguments, &outcome), files)
}

/// Which features get an arrow is known only later, so their names are checked as they are drawn.
fn require_fonts(
    path: &Path,
    arguments: &Arguments,
    about: &Description,
    cx: &Context,
) -> Result<()> {
    plot::require_fonts(path, arguments.style.texts(about)?, cx)?;
    if let Some(Arrows { of: ArrowsOf::Columns(names), .. }) = &arguments.arrows {
        plot::require_fonts(path, names, cx)?;
    }
    plot::require_fonts(path, arguments.style.shown_ids(about), cx)
        .map_err(|error| error.or("give --no-ids"))
}

fn write(path: &Path, map: &Ordination, about: &Description) -> Result<PendingFile> {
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
