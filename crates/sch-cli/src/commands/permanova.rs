//! `sch permanova`.

mod partition;

use std::path::PathBuf;

use clap::Args;
use sch_base::Result;
use sch_base::text::Rounded;
use sch_classify::{Formula, Order};
use sch_pipeline::analyses::permanova::{
    CENTRES, GroupTests, ORDERS, PairRow, PermanovaOutcome, PermanovaRequest, Residual, TermRow,
};
use sch_pipeline::analyses::shuffles::DEFAULT_PERMUTATIONS;
use sch_pipeline::input::Reading;

use super::sampling::{SamplingOptions, number, test_in_words};
use super::tables::write_table;
use crate::console::Console;
use crate::options::{Input, choice, path_ending, permutations, spec, table_path};
use crate::report::{Report, percent};
use crate::{outputs, plot};

const GROUPS_LISTED: usize = 20;
const PAIRS_LISTED: usize = 45;
/// The level at which the report reads the two tests together.
const LEVEL: f64 = 0.05;
const DIFFER_IN_BOTH: &str = "\
The groups differ in centre and in spread. Under distances other than plain Euclidean ones, a difference
in spread moves the centres too.";
const DIFFER_IN_SPREAD: &str =
    "The groups differ in spread, but the test finds no difference between their centres.";

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch permanova example:iris --pairwise
  sch permanova sites.csv --measure bray-curtis --metadata env.csv --labels soil --permutations 9999
  sch permanova example:gut --prepare total --measure bray-curtis --metadata example:gut-metadata \\
    --terms 'diet * week' --units subject
  sch permanova sites.csv --measure hellinger --metadata env.csv --partition 'pH + clay' --partition use")]
pub struct Arguments {
    /// The terms to test, as in 'soil * dose + factor(year)' [default: the labels]
    #[arg(long, value_name = "FORMULA", value_parser = spec::<Formula>)]
    terms: Option<Formula>,
    /// Split the adjusted R² among sets of terms, and test each set's own part; give it two to four times
    #[arg(long, value_name = "FORMULA", value_parser = spec::<Formula>, conflicts_with_all = ["terms", "labels", "by", "pairwise", "centre"])]
    partition: Vec<Formula>,
    /// Test each term after all the others that do not contain it, or after those before it
    #[arg(long, value_name = "ORDER", default_value = "others", value_parser = choice(ORDERS))]
    by: Order,
    /// Also test each pair of groups, adjusted by Holm's method; under --terms, the groups are a factor of it, which
    /// --labels may name, and the other terms come first
    #[arg(long)]
    pairwise: bool,
    /// The centre about which a group's dispersion is measured
    #[arg(long, alias = "center", value_name = "CENTRE", default_value = "centroid", value_parser = choice(CENTRES), action = clap::ArgAction::Set)]
    centre: bool,
    /// The number of permutations; no p is below 1/(N + 1)
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PERMUTATIONS, value_parser = permutations())]
    permutations: usize,
    /// Write the table of the terms, or of the partition, to a .csv or .tsv file
    #[arg(long, short, value_name = "FILE", value_parser = table_path())]
    output: Option<PathBuf>,
    /// Write the table of the pairs to a .csv or .tsv file
    #[arg(long, value_name = "FILE", value_parser = table_path(), requires = "pairwise")]
    pairs: Option<PathBuf>,
    /// Draw the partition in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS), requires = "partition")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments {
        terms, by, sampling, pairwise, centre, permutations, output, pairs, input, ..
    } = arguments;
    if !arguments.partition.is_empty() {
        return partition::run(arguments, console);
    }
    let cx = console.context();
    let request = PermanovaRequest {
        recipe: input.recipe(console.seed(), cx)?,
        permutations: *permutations,
        terms: terms.clone(),
        has_labels: input.labels.is_some(),
        order: *by,
        sampling: sampling.columns(),
        pairwise: *pairwise,
        about_medians: *centre,
    };
    outputs::probe(&[output.as_deref(), pairs.as_deref()], input.files(&request.recipe))?;
    let reading = Reading { described: request.columns(), ..input.reading(&request.recipe, &[]) };
    let outcome = request.run(console.load(&input.file, &reading)?, cx)?;
    console.tell(&outcome.provenance.notices);
    let mut files = Vec::from_iter(write_table(output, || outcome.table(), cx)?);
    files.extend(write_table(pairs, || outcome.table_of_pairs(), cx)?);
    console.finish(&outcome.summary(), report(arguments, &outcome), files)
}

fn report(arguments: &Arguments, outcome: &PermanovaOutcome) -> Report {
    let mut report = Report::about(&outcome.provenance);
    if arguments.terms.is_some() {
        report_terms(&mut report, arguments, outcome);
    } else if let Some(words) = arguments.sampling.in_words(outcome.model.among_units) {
        report.fact("Shuffles", &words);
    }
    let Some(tests) = &outcome.groups else { return report };
    report.gap();
    match outcome.provenance.description.labels.as_ref().filter(|_| arguments.terms.is_some()) {
        Some(labels) => report.fact("Groups", &format!("{:?}", labels.column)),
        None => {
            let test = test_in_words(&outcome.model, arguments.permutations);
            report.fact("PERMANOVA", &format!("{test}; R² = {}", percent(outcome.model.r2)));
        }
    }
    report_dispersion(&mut report, arguments, tests);
    report_pairs(&mut report, tests);
    if tests.dispersion_p.is_some_and(|p| p <= LEVEL) {
        let differ_in_centre = tests.comparison.location().permutation_p() <= LEVEL;
        report.paragraph(if differ_in_centre { DIFFER_IN_BOTH } else { DIFFER_IN_SPREAD });
    }
    report
}

fn report_terms(report: &mut Report, arguments: &Arguments, outcome: &PermanovaOutcome) {
    report.fact("Design", &outcome.kinds.join("; "));
    let after = match arguments.by {
        Order::Sequence => "those before it",
        _ => "the others that do not contain it",
    };
    report.fact(
        "Tests",
        &format!("each term after {after}, by {} permutations", arguments.permutations),
    );
    let tested = || outcome.terms.iter().filter(|row| row.p.is_some());
    for row in tested() {
        if let Some(count) = row.exact_shuffles {
            report.fact("", &format!("{} by all its {count} distinct shuffles", row.term));
        }
    }
    arguments.sampling.report_shuffles(report, tested());

    let start = |name: &str, df: usize, ss: f64, r2: f64| {
        vec![name.to_owned(), df.to_string(), Rounded(ss).to_string(), percent(r2)]
    };
    let of_term = |row: &TermRow| {
        let mut cells = start(&row.term, row.df, row.ss, row.r2);
        cells.extend([row.f, row.p, row.classical_p].map(number));
        cells
    };
    let of_residual = |name: &str, part: Residual| start(name, part.df, part.ss, part.r2);
    let mut rows = Vec::from_iter(outcome.terms.iter().map(of_term));
    rows.push(of_residual("Residual", outcome.residual));
    rows.extend(outcome.residual_among_units.map(|part| of_residual("  among units", part)));
    report.table(&["Term", "df", "Sum of squares", "R²", "F", "p", "Classical p"], 1, rows);
}

fn report_dispersion(report: &mut Report, arguments: &Arguments, tests: &GroupTests) {
    let GroupTests { groups, comparison, .. } = tests;
    let centre = if arguments.centre { "median" } else { "centroid" };
    let words = match comparison.dispersion() {
        None => {
            "no test, as the groups are too small or their members all equally far out".to_owned()
        }
        Some(test) => {
            let (between, within) = test.freedom();
            let f = format!("F({between}, {within}) = {}", Rounded(test.f()));
            let shuffled = Rounded(test.permutation_p());
            let are_independent = arguments.sampling.columns().names().is_empty();
            if are_independent {
                format!("{f}, p = {}; by permutation, p = {shuffled}", Rounded(test.parametric_p()))
            } else {
                format!("{f}, p = {shuffled} by permutation")
            }
        }
    };
    report.fact("Dispersion", &words);

    let rows = groups.names.iter().zip(groups.sizes()).zip(comparison.radii()).take(GROUPS_LISTED);
    let rows = rows.map(|((name, size), radius)| {
        vec![name.clone(), size.to_string(), Rounded(*radius).to_string()]
    });
    report.table(&["Group", "Objects", &format!("Mean distance to its {centre}")], 1, rows);
    if groups.names.len() > GROUPS_LISTED {
        report.paragraph(&format!("--json lists all {} groups.", groups.names.len()));
    }
}

fn report_pairs(report: &mut Report, tests: &GroupTests) {
    let Some(pairs) = tests.pair_rows() else { return };
    let row = |pair: &PairRow<'_>| {
        let mut cells = vec![pair.groups.join(" and "), number(pair.f)];
        cells.push(pair.r2.map_or("–".to_owned(), percent));
        cells.extend([pair.p, pair.adjusted_p, pair.classical_p].map(number));
        cells
    };
    let header = ["Pair", "F", "R²", "p", "Holm's p", "Classical p"];
    report.table(&header, 1, pairs.iter().take(PAIRS_LISTED).map(row));
    if pairs.len() > PAIRS_LISTED {
        report.paragraph(&format!("--json lists all {} pairs.", pairs.len()));
    }
}
