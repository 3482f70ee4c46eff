//! `sch matrix`.

use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use sch_base::text::Rounded;
use sch_base::{Result, invalid_parameter};
use sch_io::write::{Labelled, Output, PendingFile, write_lsmat, write_matrix};
use sch_pipeline::analyses::matrix::{MatrixOutcome, MatrixRequest, Values};
use sch_pipeline::input::Reading;

use crate::console::Console;
use crate::options::{ABSENT_HELP, AGAINST_ALSO_HELP, Absent, Input, choice, path_ending};
use crate::outputs;
use crate::report::Report;

/// The rows and columns that the report shows.
const PREVIEW: usize = 6;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch matrix sites.csv --measure bray-curtis -o distances.csv
  sch matrix new.csv --against known.csv --values kernel --transform 0.5*identity -o kernel.npy")]
pub struct Arguments {
    /// Take the columns, and anything that the measure fits, from these objects
    #[arg(long, value_name = "FILE")]
    against: Option<String>,
    #[arg(long, value_name = "FILE", requires = "against", help = AGAINST_ALSO_HELP)]
    against_also: Vec<String>,
    #[arg(long, value_name = "VALUE", requires = "against", help = ABSENT_HELP)]
    absent: Option<Absent>,
    /// What to compute; kernel is the normalised one, or exp(−φ(D)) for a measure that is no kernel,
    /// and is refused unless it is positive definite
    #[arg(long, value_name = "V", default_value = "distance", value_parser = choice(Values::NAMED))]
    values: Values,
    /// Compute only these rows, from 0 and with B left out
    #[arg(long, value_name = "A..B", value_parser = range)]
    rows: Option<Range<usize>>,
    /// Write the matrix to a .csv, .tsv, .npy or .lsmat (scikit-bio) file
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv", "npy", "lsmat"]))]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

fn range(text: &str) -> Result<Range<usize>, &'static str> {
    let bound =
        |text: &str, open: usize| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let range = text.split_once("..").and_then(|(a, b)| Some(bound(a, 0)?..bound(b, usize::MAX)?));
    range.filter(|range| !range.is_empty()).ok_or("give A..B with A below B, such as 0..1000")
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { against, against_also, absent, values, rows, output, input } = arguments;
    let cx = console.context();
    let recipe = input.recipe(console.seed(), cx)?;
    outputs::probe(
        &[output.as_deref()],
        input.files(&recipe).chain(against.iter().chain(against_also).map(String::as_str)),
    )?;
    let for_scikit_bio = output.as_deref().is_some_and(|path| Output::of(path).is_none());
    let is_whole = against.is_none() && rows.is_none();
    let are_distances = matches!(values, Values::Distance | Values::Squared);
    if for_scikit_bio && !(is_whole && are_distances) {
        return Err(invalid_parameter!(
            "an .lsmat file holds a whole, square matrix of distances; write a .tsv"
        ));
    }
    let reading = Reading { takes_absent_as_zero: absent.is_some(), ..input.reading(&recipe, &[]) };
    let (reference, others) =
        console.load_against(input, against.as_deref(), against_also, false, reading)?;
    let mut report = Report::default();
    report.input("Input", &others.as_ref().unwrap_or(&reference).description);
    if others.is_some() {
        report.input("Against", &reference.description);
    }
    let outcome =
        MatrixRequest { recipe, values: *values, rows: rows.clone() }.run(reference, others, cx)?;
    let MatrixOutcome { provenance, rows, values: matrix } = &outcome;
    console.tell(&provenance.notices);
    let columns = &provenance.description.ids;
    let table = Labelled { corner: "", rows, columns, values: matrix, labels: None };

    let mut files = Vec::new();
    if let Some(path) = output.as_deref() {
        let file = PendingFile::write(path, |out| match Output::of(path) {
            Some(format) => write_matrix(out, format, table, cx),
            None => write_lsmat(out, rows, matrix, cx),
        });
        files.push((path, file?));
    }
    report.distances(provenance);
    let name = Values::NAMED.iter().find(|(_, known)| known == values).map_or("", |(name, _)| name);
    report.fact("Values", &format!("{name}, {} × {}", matrix.rows(), matrix.columns()));
    if output.is_none() {
        preview(&mut report, table);
    }
    console.finish(&outcome.summary(), report, files)
}

fn preview(report: &mut Report, table: Labelled<'_>) {
    let header: Vec<&str> =
        std::iter::once("").chain(table.columns.iter().take(PREVIEW).map(String::as_str)).collect();
    let rows = table.rows.iter().zip(table.values.iter_rows()).take(PREVIEW).map(|(id, row)| {
        let numbers = row.iter().take(PREVIEW).map(|value| Rounded(*value).to_string());
        std::iter::once(id.clone()).chain(numbers).collect()
    });
    report.table(&header, 1, rows);
    if table.rows.len().max(table.columns.len()) > PREVIEW {
        report.paragraph("This is the top left corner. Give -o FILE or --json for all of it.");
    }
}
