//! `sch mds`.

mod report;

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use sch_base::{Context, Result, invalid_parameter};
use sch_classify::Formula;
use sch_io::write::{Output, PendingFile, write_ordination};
use sch_mds::Solver;
use sch_pipeline::analyses::arrows::{Arrows, ArrowsOf};
use sch_pipeline::analyses::map::MapRequest;
use sch_pipeline::analyses::ordination::{Ordination, StressKind};
use sch_pipeline::analyses::shuffles::DEFAULT_PERMUTATIONS;
use sch_pipeline::charts;
use sch_pipeline::dataset::{Description, Units};
use sch_pipeline::input::Reading;
use sch_pipeline::model::Wanted;

use super::sampling::SamplingOptions;
use super::tables::write_coordinates;
use crate::console::Console;
use crate::options::{Input, choice, path_ending, permutations, spec};
use crate::{outputs, plot};

#[derive(Args)]
#[command(group = ArgGroup::new("tested").multiple(true).args(["constrain", "arrows"]))]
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
    /// The number of permutations that test the constraints and the arrows
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PERMUTATIONS, value_parser = permutations(), requires = "tested")]
    permutations: usize,
    /// Minimise Kruskal's stress; ordinal is non-metric MDS
    #[arg(long, value_name = "KIND", value_parser = choice(StressKind::NAMED))]
    stress: Option<StressKind>,
    /// Regress these columns, or the N features that fit best, on the drawn axes
    #[arg(long, value_name = "COL,...|N", value_parser = spec::<Arrows>)]
    arrows: Option<Arrows>,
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

impl Arguments {
    fn request(&self, console: &Console) -> Result<MapRequest> {
        let axes = match self.dims {
            Dimensions::Some(count) => Some(count),
            Dimensions::All => None,
        };
        let last = self.plot_axes[0].max(self.plot_axes[1]) + 1;
        if axes.is_some_and(|count| last > count.max(2)) {
            return Err(invalid_parameter!("axis {last} cannot be drawn without --dims {last}"));
        }
        let arrows = self.arrows.clone().map(|arrows| Arrows { axes: self.plot_axes, ..arrows });
        let mut sampling = self.sampling.columns();
        let has_test = self.constrain.is_some()
            || matches!(arrows, Some(Arrows { of: ArrowsOf::Columns(_), .. }));
        if self.style.path.is_some() && !has_test {
            sampling.units = Units::Unstated;
        }
        Ok(MapRequest {
            recipe: self.input.recipe(console.seed(), console.context())?,
            axes,
            solver: self.solver,
            tolerance: self.tolerance,
            weights: self.weights.clone(),
            origin: self.origin.clone(),
            scree: self.plot.as_ref().map(|_| plot::scree::AXES),
            constrain: self.constrain.clone(),
            condition: self.condition.clone(),
            permutations: self.permutations,
            sampling,
            stress: self.stress,
            arrows,
            drawn_axes: self.plot_axes,
            model: if self.save.is_some() { Wanted::Required } else { Wanted::No },
        })
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { input, output, plot, plot_axes, save, style, sampling, .. } = arguments;
    let of_chart = style.of_chart(sampling.columns().units.column());
    let request = arguments.request(console)?;
    outputs::probe(
        &[output.as_deref(), plot.as_deref(), save.as_deref()],
        input.files(&request.recipe),
    )?;
    let reading = Reading {
        described: request.of_formulas().into_iter().map(str::to_owned).collect(),
        shown: request.of_arrows().into_iter().chain(of_chart.columns()).collect(),
        ..input.reading(&request.recipe, &[&request.weights, &request.origin])
    };
    let dataset = console.load(&input.file, &reading)?;
    if let Some(path) = plot {
        require_fonts(path, arguments, &of_chart, &dataset.description, console.context())?;
    }
    let mut outcome = request.run(dataset, console.context())?;
    let model = outcome.model.take();
    console.tell(&outcome.provenance.notices);

    let mut files = Vec::new();
    if let Some(path) = output.as_deref() {
        files.push((
            path,
            write(path, &outcome.map, &outcome.provenance.description, console.context())?,
        ));
    }
    if let Some(path) = plot.as_deref() {
        let (figure, notices) = plot::map::draw(&outcome, *plot_axes, style, &of_chart)?;
        console.tell(&notices);
        files.push((path, plot::save(figure, path, console.context())?));
    }
    if let Some((path, model)) = save.as_deref().zip(model.transpose()?) {
        files.push((path, PendingFile::write(path, model.into_contents(console.context())?)?));
    }
    console.finish(&outcome.summary(), report::of(arguments, &outcome), files)
}

/// Which features get an arrow is known only later, so their names are checked as they are drawn.
fn require_fonts(
    path: &Path,
    arguments: &Arguments,
    of_chart: &charts::map::Style,
    about: &Description,
    cx: &Context,
) -> Result<()> {
    plot::require_fonts(path, arguments.style.texts(of_chart, about)?, cx)?;
    if let Some(Arrows { of: ArrowsOf::Columns(names), .. }) = &arguments.arrows {
        plot::require_fonts(path, names, cx)?;
    }
    plot::require_fonts(path, of_chart.shown_ids(about), cx)
        .map_err(|error| error.or("give --no-ids"))
}

fn write(path: &Path, map: &Ordination, about: &Description, cx: &Context) -> Result<PendingFile> {
    let ids = &about.ids;
    let values = map.coordinates();
    let Some(format) = Output::of(path) else {
        // scikit-bio's eigenvalues are sums over the objects, and ours are means.
        let totals: Vec<f64> =
            map.eigenvalues().iter().map(|value| value * ids.len() as f64).collect();
        return PendingFile::write(path, |out| {
            write_ordination(out, ids, values, &totals, &map.explained())
        });
    };
    write_coordinates(path, format, values, about, cx)
}
