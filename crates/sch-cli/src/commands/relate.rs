//! `sch relate`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use sch_base::Result;
use sch_base::text::Rounded;
use sch_pipeline::analyses::relate::{RelateOutcome, RelateRequest, RelateSummary};
use sch_pipeline::analyses::shuffles::DEFAULT_PERMUTATIONS;
use sch_pipeline::dataset::InputKind;
use sch_pipeline::input::Reading;
use sch_pipeline::measures::Measure;
use sch_pipeline::preparation::Steps;
use sch_pipeline::space::Recipe;

use super::sampling::{SamplingOptions, shuffles_in_words};
use super::tables::write_table;
use crate::console::Console;
use crate::options::{Input, choice, path_ending, permutations, spec, table_path};
use crate::report::Report;
use crate::{outputs, plot};

#[derive(Args)]
#[command(after_help = "\
The transformations act on both sides. The options that start with --other are for OTHER, and the rest \
for INPUT.

Examples:
  sch relate sites.csv soil.csv --measure bray-curtis --other-measure standardised
  sch relate x.csv y.csv --transform power:0.5 --plot pairs.svg")]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// A second input, whose objects are joined to the first's by id
    #[arg(value_name = "OTHER", value_hint = ValueHint::FilePath, help_heading = "Arguments")]
    other: String,
    /// The number of permutations; no p is below 1/(N + 1)
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PERMUTATIONS, value_parser = permutations(), help_heading = "Options")]
    permutations: usize,
    /// Write the coefficients and their tests to a .csv or .tsv file
    #[arg(long, short, value_name = "FILE", value_parser = table_path(), help_heading = "Options")]
    output: Option<PathBuf>,
    /// Draw one distance against the other in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS), help_heading = "Options")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    of_other: Other,
}

#[derive(Args)]
#[command(next_help_heading = "The other input")]
struct Other {
    /// Its measure [default: the usual one for its objects]
    #[arg(long, value_name = "SPEC", value_parser = spec::<Measure>, overrides_with = "other_measure")]
    other_measure: Option<Measure>,
    /// A step that prepares its objects; may be repeated
    #[arg(long, value_name = "STEP")]
    other_prepare: Vec<String>,
    /// What its numbers are
    #[arg(long, value_name = "KIND", value_parser = choice(InputKind::NAMED))]
    other_input: Option<InputKind>,
    /// Its column of ids, or none
    #[arg(long, value_name = "COL")]
    other_ids: Option<String>,
    /// The only columns to use as its features
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    other_features: Vec<String>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { input, other, permutations, output, plot, sampling, of_other } = arguments;
    let cx = console.context();
    let recipe = input.recipe(console.seed(), cx)?;
    let other_recipe = Recipe {
        steps: Steps::parse_all(&of_other.other_prepare)?,
        measure: of_other.other_measure.clone(),
        transforms: recipe.transforms.clone(),
        seed: recipe.seed,
        ..Recipe::default()
    };
    other_recipe.require_fixed()?;
    outputs::probe(
        &[output.as_deref(), plot.as_deref()],
        input.files(&recipe).chain([other.as_str()]).chain(other_recipe.files()),
    )?;
    let described = Vec::from_iter(sampling.columns().names().into_iter().map(str::to_owned));
    let with_sampling = |reading: Reading| Reading {
        described: described.clone(),
        described_may_be_missing: true,
        ..reading
    };
    let reading = Reading {
        kind: of_other.other_input,
        ids: of_other.other_ids.clone(),
        picked: of_other.other_features.clone(),
        expected: other_recipe.expected(),
        takes_text: other_recipe.takes_text(),
        seed: recipe.seed,
        ..Reading::default()
    };
    let first = console.load(&input.file, &with_sampling(input.reading(&recipe, &[])))?;
    let second = console.load_other(other, &with_sampling(reading))?;
    let request = RelateRequest {
        recipes: [recipe, other_recipe],
        permutations: *permutations,
        sampling: sampling.columns(),
    };
    if let Some(path) = plot {
        let titles = [&first, &second].map(|side| plot::pairs::title(&side.description));
        plot::require_fonts(path, titles, cx)?;
    }
    let outcome = request.run(first, second, cx)?;
    for side in &outcome.provenances {
        console.tell(&side.notices);
    }

    let mut files = Vec::from_iter(write_table(output, || outcome.table(), cx)?);
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::pairs::draw(&outcome), path, cx)?));
    }
    console.finish(&outcome.summary(), report(&outcome, sampling), files)
}

fn report(outcome: &RelateOutcome, sampling: &SamplingOptions) -> Report {
    let RelateOutcome { provenances, relation, permutations, .. } = outcome;
    let RelateSummary { ids, exact_shuffles, among_units, .. } = outcome.summary();
    let mut report = Report::about(&provenances[0]);
    report.input("Other", &provenances[1].description);
    report.distances(&provenances[1]);
    let shuffles = shuffles_in_words(exact_shuffles, *permutations);
    report.fact("Test", &format!("{shuffles} of the {} objects that both have", ids.len()));
    if let Some(words) = sampling.in_words(among_units) {
        report.fact("Shuffles", &words);
    }
    let rows = [
        ("Mantel, Pearson's r", relation.pearson(), relation.pearson_p()),
        ("Mantel, Spearman's ρ", relation.spearman(), relation.spearman_p()),
        ("RV", relation.rv(), relation.rv_p()),
    ];
    let row = |(name, value, p): (&str, f64, f64)| {
        vec![name.to_owned(), format!("{value:.4}"), Rounded(p).to_string()]
    };
    report.table(&["Coefficient", "Value", "p"], 1, rows.map(row));
    report
}
