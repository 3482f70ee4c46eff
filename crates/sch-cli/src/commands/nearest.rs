//! `sch nearest`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use sch_base::Result;
use sch_base::text::{Exact, Rounded};
use sch_io::write::{Output, PendingFile, TextRows, write_rows};
use sch_pipeline::analyses::nearest::{NearestOutcome, NearestRequest};
use sch_pipeline::input::Reading;

use crate::console::Console;
use crate::options::{ABSENT_HELP, AGAINST_ALSO_HELP, Absent, Input, count, path_ending};
use crate::outputs;
use crate::report::Report;

/// The pairs that the report shows.
const PREVIEW: usize = 12;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch nearest example:strings --count 3
  sch nearest queries.ts --against stock.ts --measure dtw:band=12 -o neighbours.csv")]
pub struct Arguments {
    /// Look among these objects, and fit the measure to them [default: the other objects of INPUT]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    against: Option<String>,
    #[arg(long, value_name = "FILE", requires = "against", help = AGAINST_ALSO_HELP)]
    against_also: Vec<String>,
    #[arg(long, value_name = "VALUE", requires = "against", help = ABSENT_HELP)]
    absent: Option<Absent>,
    /// The neighbours of each object
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = count)]
    count: usize,
    /// Write a row for each object and neighbour to a .csv or .tsv file
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv"]))]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { against, against_also, absent, count, output, input } = arguments;
    let cx = console.context();
    let request = NearestRequest { recipe: input.recipe(console.seed(), cx)?, count: *count };
    outputs::probe(
        &[output.as_deref()],
        input.files(&request.recipe).chain(against.iter().chain(against_also).map(String::as_str)),
    )?;
    let reading =
        Reading { takes_absent_as_zero: absent.is_some(), ..input.reading(&request.recipe, &[]) };
    // The queries need not have the labels or the metadata of the reference set.
    let is_annotated = reading.labels.is_some() || reading.metadata.is_some();
    let (reference, queries) =
        console.load_against(input, against.as_deref(), against_also, is_annotated, reading)?;
    let outcome = request.run(reference, queries, cx)?;
    console.tell(&outcome.provenance.notices);
    let reference = &outcome.provenance.description;
    let pairs = outcome.distances.as_slice().len();
    let columns = if reference.labels.is_some() { 5 } else { 4 };

    let mut files = Vec::new();
    if let Some(path) = output.as_deref()
        && let Some(format) = Output::of(path)
    {
        let header = &["id", "rank", "neighbour", "distance", "label"][..columns];
        let cells = &|position| row(&outcome, position, |distance| Exact(distance).to_string());
        let rows = TextRows { header, count: pairs, cells };
        let labels = reference.labels.iter().flat_map(|labels| labels.values.iter());
        let names = outcome.queries.ids.iter().chain(reference.ids.iter()).chain(labels);
        files.push((
            path,
            PendingFile::write(path, |out| write_rows(out, format, rows, names, cx))?,
        ));
    }
    let mut report = Report::default();
    report.input("Input", &outcome.queries);
    if against.is_some() {
        report.input("Against", reference);
    }
    report.distances(&outcome.provenance);
    if output.is_none() {
        let header = &["Id", "Rank", "Neighbour", "Distance", "Its label"][..columns];
        let cells = |position| row(&outcome, position, |distance| Rounded(distance).to_string());
        report.table(header, 3, (0..pairs.min(PREVIEW)).map(cells));
        if pairs > PREVIEW {
            report.paragraph("This is the start. Give -o FILE or --json for all of it.");
        }
    }
    console.finish(&outcome.summary(), report, files)
}

/// The row at a position in the table, which lists the neighbours of one query after another.
fn row(outcome: &NearestOutcome, position: usize, written: fn(f64) -> String) -> Vec<String> {
    let NearestOutcome { provenance, queries, neighbours, distances } = outcome;
    let reference = &provenance.description;
    let query = position / distances.columns();
    let rank = position % distances.columns();
    let found = neighbours.of(query)[rank];
    let mut row = vec![
        queries.ids[query].clone(),
        (rank + 1).to_string(),
        reference.ids[found].clone(),
        written(distances[(query, rank)]),
    ];
    row.extend(reference.labels.as_ref().map(|labels| labels.values[found].clone()));
    row
}
