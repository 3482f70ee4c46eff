//! `sch check`.

mod advice;

use std::path::PathBuf;

use clap::Args;
use sch_base::Result;
use sch_pipeline::analyses::check::CheckRequest;

use super::tables::write_table;
use crate::console::Console;
use crate::options::{Input, path_ending, table_path};
use crate::{outputs, plot};

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch check roads.csv --plot spectrum.svg
  sch check sites.csv --measure bray-curtis --transform power:0.5
  sch check edges.csv --input graph")]
pub struct Arguments {
    /// The step to which the input matrix was rounded, or 0 if it is exact [default: from its digits]
    #[arg(long, value_name = "STEP", value_parser = step)]
    precision: Option<f64>,
    /// Write the signed spectrum to a .csv or .tsv file
    #[arg(long, short, value_name = "FILE", value_parser = table_path())]
    output: Option<PathBuf>,
    /// Draw the signed spectrum in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

fn step(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|step| (0.0..1e140).contains(step))
        .ok_or("give a step such as 0.001, or 0")
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { precision, output, plot, input } = arguments;
    let cx = console.context();
    let request = CheckRequest { recipe: input.recipe(console.seed(), cx)?, precision: *precision };
    outputs::probe(&[output.as_deref(), plot.as_deref()], input.files(&request.recipe))?;
    let dataset = console.load(&input.file, &input.reading(&request.recipe, &[]))?;
    let outcome = request.run(dataset, cx)?;
    console.tell(&outcome.provenance.notices);

    let mut files = Vec::from_iter(write_table(output, || outcome.table(), cx)?);
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::spectrum::draw(&outcome.euclidean), path, cx)?));
    }
    console.finish(&outcome.summary(), advice::report(&request.recipe, &outcome), files)
}
