//! `sch barycentre`.

use std::path::PathBuf;

use clap::Args;
use sch_base::Result;
use sch_base::text::Rounded;
use sch_pipeline::analyses::barycentre::{BarycentreOutcome, BarycentreRequest, BarycentreSummary};

use super::centres;
use crate::console::Console;
use crate::options::{Input, path_ending};
use crate::report::Report;
use crate::{outputs, plot};

/// The groups that the report lists.
const MOST_LISTED: usize = 30;

#[derive(Args)]
#[command(after_help = "\
There is a centre for each group of --labels, or else one for all the objects.

Examples:
  sch barycentre example:series --measure soft-dtw:1 --plot centres.svg -o centres.ts
  sch barycentre digits.csv --measure sinkhorn:epsilon=0.5,ground=squared-grid --plot digits.png
  sch barycentre proteins.fasta --measure alignment --geometry relative -o typical.fasta")]
pub struct Arguments {
    /// Write the centres to a .csv, .tsv or .npy file, series also to a .ts, strings to a .fasta or .txt, and
    /// trees to a .txt
    #[arg(long, short, value_name = "FILE", value_parser = path_ending(centres::FORMATS))]
    output: Option<PathBuf>,
    /// Draw each centre over its members in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { output, plot, input } = arguments;
    let cx = console.context();
    let request =
        BarycentreRequest { recipe: input.recipe(console.seed(), cx)?, wants_map: plot.is_some() };
    outputs::probe(&[output.as_deref(), plot.as_deref()], input.files(&request.recipe))?;
    let dataset = console.load(&input.file, &input.reading(&request.recipe, &[]))?;
    let format =
        output.as_deref().map(|path| centres::format_for(path, &dataset.objects)).transpose()?;
    if let Some(path) = plot {
        plot::require_fonts(path, plot::centres::texts(&dataset), cx)?;
    }
    let outcome = request.run(dataset, cx)?;
    let BarycentreOutcome { provenance, centres, .. } = &outcome;
    console.tell(&provenance.notices);

    let mut files = Vec::new();
    if let Some((path, format)) = output.as_deref().zip(format) {
        files.push((path, centres::write(path, &format, centres, cx)?));
    }
    if let Some(path) = plot.as_deref() {
        files.push((path, plot::save(plot::centres::draw(&outcome), path, cx)?));
    }
    let summary = outcome.summary();
    console.finish(&summary, report(&outcome, &summary, !files.is_empty()), files)
}

fn report(outcome: &BarycentreOutcome, summary: &BarycentreSummary<'_>, has_files: bool) -> Report {
    let centres = &outcome.centres;
    let mut report = Report::about(&outcome.provenance);
    report.fact("Centres", centres.method);
    let mut rows = Vec::new();
    for (k, name) in centres.names.iter().enumerate().take(MOST_LISTED) {
        let mut row = vec![name.clone()];
        row.extend(summary.medoids.as_ref().map(|ids| ids[k].clone()));
        row.push(summary.sizes[k].to_string());
        row.push(Rounded(centres.objectives[k]).to_string());
        rows.push(row);
    }
    let mean = format!("Mean {}", centres.loss);
    match summary.medoids {
        Some(_) => report.table(&["Group", "Medoid", "Objects", &mean], 2, rows),
        None => report.table(&["Group", "Objects", &mean], 1, rows),
    }
    if centres.names.len() > MOST_LISTED {
        report.paragraph("These are the first groups. Give -o FILE or --json for all of them.");
    } else if !has_files && summary.medoids.is_none() {
        report.paragraph("Give -o FILE or --json for the centres, or --plot FILE to see them.");
    }
    report
}
