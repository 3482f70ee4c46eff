//! `sch search`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use sch_base::Result;
use sch_base::text::{Exact, Rounded};
use sch_io::write::{Output, PendingFile, TextRows, write_rows};
use sch_pipeline::analyses::search::{MatchRow, SearchRequest};

use crate::console::Console;
use crate::options::{Input, count, path_ending};
use crate::report::Report;
use crate::{outputs, plot};

/// The matches that the report shows.
const PREVIEW: usize = 20;

#[derive(Args)]
#[command(after_help = "\
INPUT is the pattern: one series. In a table, each row is a time and each column a channel, unless the \
table is a single row. --where picks among the recordings.

Examples:
  sch search beat.csv --against ecg.csv --count 10 --plot beats.svg
  sch search gesture.ts --against sessions.ts -o matches.csv")]
pub struct Arguments {
    /// The recordings to search
    #[arg(long, value_name = "RECORDINGS", value_hint = ValueHint::FilePath)]
    against: String,
    /// The pattern, if INPUT holds several series
    #[arg(long, value_name = "ID")]
    pattern: Option<String>,
    /// The number of matches, which do not overlap
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = count)]
    count: usize,
    /// Write the matches to a .csv or .tsv file
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv"]))]
    output: Option<PathBuf>,
    /// Draw the matches on their recordings in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { against, pattern, count, output, plot, input } = arguments;
    let cx = console.context();
    let request = SearchRequest {
        recipe: input.recipe(console.seed(), cx)?,
        count: *count,
        pattern: pattern.clone(),
    };
    request.check()?;
    outputs::probe(
        &[output.as_deref(), plot.as_deref()],
        input.files(&request.recipe).chain([against.as_str()]),
    )?;
    let (pattern, recordings) =
        SearchRequest::load(&input.file, against, &input.reading(&request.recipe, &[]), cx)?;
    if let Some(path) = plot {
        plot::require_fonts(path, recordings.description.ids.iter(), cx)?;
    }
    let outcome = request.run(pattern, recordings, cx)?;
    console.tell(&outcome.notices);
    let (about_pattern, _) = &outcome.pattern;
    let (about, _) = &outcome.recordings;
    let summary = outcome.summary();
    let matches = &summary.matches;
    let row = |found: &MatchRow<'_>, distance: String| {
        vec![found.id.to_owned(), found.start.to_string(), found.end.to_string(), distance]
    };

    let mut files = Vec::new();
    if let Some((path, format)) = output.as_deref().zip(output.as_deref().and_then(Output::of)) {
        let header = ["id", "start", "end", "distance"];
        let cells = &|k: usize| row(&matches[k], Exact(matches[k].distance).to_string());
        let rows = TextRows { header: &header, count: matches.len(), cells };
        let write = |out: &mut dyn Write| write_rows(out, format, rows, about.ids.iter(), cx);
        files.push((path, PendingFile::write(path, write)?));
    }
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::matches::draw(&outcome), path, cx)?));
    }
    let mut report = Report::default();
    report.input("Pattern", about_pattern);
    report.input("Against", about);
    let rows =
        matches.iter().take(PREVIEW).map(|found| row(found, Rounded(found.distance).to_string()));
    report.table(&["Recording", "Start", "End", "Distance"], 1, rows);
    let rest =
        if matches.len() > PREVIEW { " Give -o FILE or --json for all the matches." } else { "" };
    report.paragraph(&format!("Times count from 0, and the end is left out.{rest}"));
    console.finish(&summary, report, files)
}
