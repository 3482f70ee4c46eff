//! `sch nearest`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use sch_base::Result;
use sch_base::text::{Exact, Rounded};
use sch_io::write::{Output, PendingFile, write_rows};
use sch_pipeline::analyses::nearest::{NearestOutcome, NearestRequest};
use sch_pipeline::input::Reading;
use serde::{Serialize, Serializer};

use super::tables::Rows;
use crate::console::Console;
use crate::options::{ABSENT_HELP, Absent, Input, count, path_ending};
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

#[derive(Serialize)]
struct Json<'a> {
    ids: &'a [String],
    neighbours: NeighbourIds<'a>,
    distances: Rows<'a>,
    guaranteed: bool,
}

/// A list for each query, which is made only as it is written.
struct NeighbourIds<'a>(&'a NearestOutcome);

impl Serialize for NeighbourIds<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let NearestOutcome { provenance, queries, neighbours, .. } = self.0;
        let stock = &provenance.description.ids;
        let ids_of =
            |query| Vec::from_iter(neighbours.of(query).iter().map(|&found| &stock[found]));
        serializer.collect_seq((0..queries.ids.len()).map(ids_of))
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let (Arguments { against, absent, count, output, input }, cx) = (arguments, console.context());
    let request = NearestRequest { recipe: input.recipe(console.seed(), cx)?, count: *count };
    outputs::probe(&[output.as_deref()], input.files(&request.recipe).chain(against.as_deref()))?;
    let reading =
        Reading { takes_absent_as_zero: absent.is_some(), ..input.reading(&request.recipe, &[]) };
    let (stock, queries) = match against {
        Some(stock) => console.load_pair(
            stock,
            Some(&input.file),
            reading.labels.is_some() || reading.metadata.is_some(),
            &reading,
        )?,
        None => (console.load(&input.file, &reading)?, None),
    };
    let outcome = request.run(stock, queries, cx)?;
    let NearestOutcome { provenance, queries, neighbours, distances } = &outcome;
    console.tell(&provenance.notices);
    let stock = &provenance.description;
    let header = Vec::from_iter(
        ["id", "rank", "neighbour", "distance"]
            .into_iter()
            .chain(stock.labels.as_ref().map(|_| "label")),
    );
    let pairs = || (0..queries.ids.len()).flat_map(|i| (0..*count).map(move |rank| (i, rank)));
    let row = |(i, rank): (usize, usize), distance: String| {
        let found = neighbours.of(i)[rank];
        let cells =
            [queries.ids[i].clone(), (rank + 1).to_string(), stock.ids[found].clone(), distance];
        Vec::from_iter(
            cells.into_iter().chain(stock.labels.as_ref().map(|own| own.values[found].clone())),
        )
    };

    let mut files = Vec::new();
    if let Some((path, format)) = output.as_deref().zip(output.as_deref().and_then(Output::of)) {
        let rows = pairs().map(|at| row(at, Exact(distances[at]).to_string()));
        let labels = stock.labels.iter().flat_map(|labels| labels.values.iter());
        let names = queries.ids.iter().chain(stock.ids.iter()).chain(labels);
        let file = PendingFile::write(path, |out| write_rows(out, format, &header, names, rows))?;
        files.push((path, file));
    }
    let mut report = Report::default();
    report.input("Input", queries);
    against.iter().for_each(|_| report.input("Against", stock));
    report.distances(provenance);
    if output.is_none() {
        let titles = ["Id", "Rank", "Neighbour", "Distance", "Its label"];
        report.table(
            &titles[..header.len()],
            3,
            pairs().take(PREVIEW).map(|at| row(at, Rounded(distances[at]).to_string())),
        );
        if pairs().nth(PREVIEW).is_some() {
            report.paragraph("This is the start. Give -o FILE or --json for all of it.");
        }
    }
    let json = Json {
        ids: &queries.ids,
        neighbours: NeighbourIds(&outcome),
        distances: Rows(distances),
        guaranteed: provenance.guaranteed,
    };
    console.finish(&json, report, files)
}
