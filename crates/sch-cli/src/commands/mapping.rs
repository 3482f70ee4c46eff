//! `sch mapping`.

mod report;

use std::path::{Path, PathBuf};

use clap::Args;
use sch_base::notice::Notice;
use sch_base::text::Exact;
use sch_base::{Result, invalid_parameter};
use sch_combinatorial::ExpectedMapping;
use sch_io::write::{Output, PendingFile, write_npy};
use sch_pipeline::analyses::mapping::{MappingRequest, rows_of_weights};

use crate::console::Console;
use crate::options::{Input, path_ending};
use crate::{outputs, plot};

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch mapping proteins.fasta --measure alignment --pair P1,P2
  sch mapping example:series --measure soft-dtw:0.1 --plot warping.svg
  sch mapping histograms.csv --measure sinkhorn:0.5 -o plan.npy")]
pub struct Arguments {
    /// The two objects [default: the first two]
    #[arg(long, value_name = "ID,ID")]
    pair: Option<String>,
    /// Write the pairs of items with their weights to a .csv or .tsv file, or the table of weights to a .npy
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(&["csv", "tsv", "npy"]))]
    output: Option<PathBuf>,
    /// Draw the weights between the two objects in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { pair, output, plot, input } = arguments;
    let cx = console.context();
    let recipe = input.recipe(console.seed(), cx)?;
    outputs::probe(&[output.as_deref(), plot.as_deref()], input.files(&recipe))?;
    let dataset = console.load(&input.file, &input.reading(&recipe, &[]))?;
    let pair = pair.as_deref().map(|text| two_ids(text, &dataset.description.ids)).transpose()?;
    if let Some(path) = plot {
        let ids = pair.as_ref().map_or(&dataset.description.ids[..], |pair| &pair[..]);
        plot::require_fonts(path, plot::mapping::texts(ids), cx)?;
    }
    let request = MappingRequest { recipe, pair };
    let outcome = match output.as_deref().and_then(Output::of) {
        Some(Output::Npy) => request.run_for_table(dataset, cx)?,
        _ => request.run(dataset, cx)?,
    };
    console.tell(&outcome.notices);

    let summary = outcome.summary();
    if console.wants_json() && !summary.has_table() {
        let (n, m) = outcome.mapping.shape();
        let note = format!("the JSON has the pairs, but not the table of {n} × {m} weights");
        console.tell(&[Notice::note(note)]);
    }
    let mut files = Vec::new();
    if let Some(path) = output.as_deref() {
        files.push((path, write(path, &outcome.mapping)?));
    }
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::mapping::draw(&outcome), path, cx)?));
    }
    console.finish(&summary, report::of(&outcome), files)
}

/// An id may hold a comma itself, so the one that parts two known ids is looked for.
fn two_ids(text: &str, ids: &[String]) -> Result<[String; 2]> {
    let mut splits = text
        .match_indices(',')
        .map(|(at, _)| [&text[..at], &text[at + 1..]].map(|id| id.trim().to_owned()));
    let is_one_split = splits.clone().count() == 1;
    splits.find(|both| is_one_split || both.iter().all(|id| ids.contains(id))).ok_or_else(|| {
        invalid_parameter!("--pair {text} is not two ids")
            .or("give two of them, with a comma between")
    })
}

fn write(path: &Path, mapping: &ExpectedMapping) -> Result<PendingFile> {
    if Output::of(path) == Some(Output::Npy) {
        return PendingFile::write(path, |out| {
            write_npy(out, &mapping.shape(), &mut rows_of_weights(mapping))
        });
    }
    let mark = if Output::of(path) == Some(Output::Tsv) { '\t' } else { ',' };
    PendingFile::write(path, |out| {
        writeln!(out, "first{mark}second{mark}weight")?;
        mapping
            .pairs()
            .try_for_each(|(i, j, weight)| writeln!(out, "{i}{mark}{j}{mark}{}", Exact(weight)))
    })
}
