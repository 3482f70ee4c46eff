//! `sch diversity`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueHint};
use sch_base::Result;
use sch_base::text::Rounded;
use sch_classify::Formula;
use sch_pipeline::analyses::diversity::{DiversityOutcome, DiversityRequest, Index, IndexTest};
use sch_pipeline::analyses::shuffles::DEFAULT_PERMUTATIONS;
use sch_pipeline::charts::{self, extent};
use sch_pipeline::input::Reading;
use sch_pipeline::measures::TreeSpec;
use sch_pipeline::space::Recipe;

use super::sampling::{SamplingOptions, number};
use super::tables::write_table;
use crate::console::Console;
use crate::options::{Input, path_ending, permutations, spec, table_path};
use crate::plot::panels::Page;
use crate::report::{Report, percent};
use crate::{outputs, plot};

#[derive(Args)]
#[command(group = ArgGroup::new("design").args(["terms", "labels"]), after_help = "\
--prepare acts on the table. --measure, --repair and --transform act on the features of --between.

Examples:
  sch diversity example:gut --prepare rarefy:1000 --tree example:gut-tree -o indices.csv
  sch diversity example:gut --prepare rarefy:1000 --metadata example:gut-metadata --labels diet --units subject
  sch diversity sites.csv --between traits.csv --measure gower --transform power:0.5")]
pub struct Arguments {
    /// The tree of the features, for Faith's PD; it takes the parameters of unifrac, as in tree=t.nwk,root=midpoint
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, value_parser = spec::<TreeSpec>, overrides_with = "tree")]
    tree: Option<TreeSpec>,
    /// The distances between the features, or a table of their traits, for Rao's quadratic entropy
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    between: Option<String>,
    /// Test each index against these terms, as in 'soil * dose'; --labels tests groups
    #[arg(long, value_name = "FORMULA", value_parser = spec::<Formula>, conflicts_with = "labels")]
    terms: Option<Formula>,
    /// The number of permutations; no p is below 1/(N + 1)
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PERMUTATIONS, value_parser = permutations())]
    permutations: usize,
    /// Write each object's indices to a .csv or .tsv file
    #[arg(long, short, value_name = "FILE", value_parser = table_path())]
    output: Option<PathBuf>,
    /// Write the tests to a .csv or .tsv file
    #[arg(long = "tests", value_name = "FILE", value_parser = table_path(), requires = "design")]
    table_of_tests: Option<PathBuf>,
    /// Draw each index against the first term in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    /// The indices that are drawn [default: all]
    #[arg(long, value_name = "INDEX,...", value_delimiter = ',', requires = "plot")]
    plot_indices: Vec<String>,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    page: Page,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { tree, between, terms, output, table_of_tests, plot, page, input, .. } =
        arguments;
    let cx = console.context();
    let request = DiversityRequest {
        recipe: input.recipe(console.seed(), cx)?,
        tree: tree.clone(),
        terms: terms.clone(),
        has_labels: input.labels.is_some(),
        sampling: arguments.sampling.columns(),
        permutations: arguments.permutations,
    };
    outputs::probe(
        &[output, table_of_tests, plot].map(Option::as_deref),
        input
            .files(&request.recipe)
            .chain(tree.as_ref().map(TreeSpec::file))
            .chain(between.as_deref()),
    )?;
    let of_table = Recipe { seed: console.seed(), ..Recipe::default() };
    let mut reading = Reading { described: request.columns(), ..input.reading(&of_table, &[]) };
    // The kinds of columns are those of the traits.
    let mut of_features = request.reading_of_features();
    if between.is_some() {
        std::mem::swap(&mut of_features.categories, &mut reading.categories);
        std::mem::swap(&mut of_features.ordered, &mut reading.ordered);
    }
    let dataset = console.load(&input.file, &reading)?;
    let features = between.as_ref().map(|file| console.load(file, &of_features)).transpose()?;
    let outcome = request.run(dataset, features, cx)?;
    console.tell(&outcome.notices);

    let mut files = Vec::from_iter(write_table(output, || outcome.table(), cx)?);
    files.extend(write_table(table_of_tests, || outcome.table_of_tests(), cx)?);
    if let Some(path) = plot.as_deref() {
        let drawn: Vec<&Index> = match &arguments.plot_indices[..] {
            [] => outcome.indices.iter().collect(),
            names => names.iter().map(|name| outcome.index(name)).collect::<Result<_>>()?,
        };
        let chart = |index| charts::diversity::chart(&outcome, index, &page.palette());
        let charts: Vec<_> = drawn.into_iter().map(chart).collect::<Result<_>>()?;
        files.push((path, plot::save(page.draw(&charts)?.0, path, cx)?));
    }
    console.finish(&outcome.summary(), report(arguments, &request, &outcome), files)
}

fn report(arguments: &Arguments, request: &DiversityRequest, outcome: &DiversityOutcome) -> Report {
    let mut report = Report::default();
    report.input("Input", &outcome.description);
    if !request.recipe.steps.is_empty() {
        report.fact("Prepared", &request.recipe.steps.to_string());
    }
    if let Some(provenance) = &outcome.between {
        report.input("Between", &provenance.description);
        report.distances(provenance);
    }
    if let Some(first) = outcome.tests.first() {
        report.fact("Design", &outcome.kinds.join("; "));
        let of_first = outcome.tests.iter().filter(|test| test.index == first.index);
        arguments.sampling.report_shuffles(&mut report, of_first.map(|test| &test.row));
    }
    let spread = |Index { name, values, .. }: &Index| {
        let (least, most) = extent(values.iter().copied());
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        [(*name).to_owned()]
            .into_iter()
            .chain([least, mean, most].map(|x| Rounded(x).to_string()))
            .collect()
    };
    report.table(&["Index", "Least", "Mean", "Greatest"], 1, outcome.indices.iter().map(spread));
    if !outcome.tests.is_empty() {
        let cells = |IndexTest { index, row }: &IndexTest| {
            let start =
                [(*index).to_owned(), row.term.clone(), row.df.to_string(), percent(row.r2)];
            start.into_iter().chain([row.f, row.p].map(number)).collect()
        };
        report.table(&["Index", "Term", "df", "R²", "F", "p"], 2, outcome.tests.iter().map(cells));
    }
    if arguments.output.is_none() {
        report.paragraph("Give -o FILE or --json for each object's indices.");
    }
    report
}
