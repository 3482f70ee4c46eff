//! `sch drivers`.

use std::path::PathBuf;

use clap::Args;
use sch_base::notice::Notice;
use sch_base::text::{Rounded, counted};
use sch_base::{Result, invalid_data};
use sch_classify::Formula;
use sch_pipeline::analyses::drivers::{
    DriversOutcome, DriversRequest, EffectRow, FALSE_DISCOVERY_RATE,
};
use sch_pipeline::charts::effects::{self, TOP};
use sch_pipeline::input::Reading;

use super::sampling::SamplingOptions;
use super::tables::write_table;
use crate::console::Console;
use crate::options::{ANSWERS, Input, choice, count, path_ending, spec, table_path};
use crate::plot::panels::Page;
use crate::report::Report;
use crate::{outputs, plot};

/// The effects that the report lists, and the stretches of time that it names for a contrast.
const LISTED: usize = 15;
const MOST_PANELS: usize = 12;

#[derive(Args)]
#[command(after_help = "\
Examples:
  sch drivers example:iris --plot effects.svg
  sch drivers example:gut --metadata example:gut-metadata --terms 'diet + week' --units subject -o taxa.csv
  sch drivers table.qza --taxonomy taxonomy.qza --prepare collapse:genus --metadata samples.tsv --labels site
  sch drivers example:series --plot times.svg")]
pub struct Arguments {
    /// The terms to test, as in 'soil * dose + factor(year)' [default: the labels]
    #[arg(long, value_name = "FORMULA", value_parser = spec::<Formula>, conflicts_with = "labels")]
    terms: Option<Formula>,
    /// Whether the features are parts of a whole, whose effects are fold changes [default: yes for read counts and shares]
    #[arg(long, value_name = "ANSWER", value_parser = choice(ANSWERS))]
    compositional: Option<bool>,
    /// Write each feature's effects to a .csv or .tsv file
    #[arg(long, short, value_name = "FILE", value_parser = table_path())]
    output: Option<PathBuf>,
    /// Draw the effects with their intervals in an .svg, .png or .pdf file
    #[arg(long, value_name = "FILE", value_parser = path_ending(plot::FORMATS))]
    plot: Option<PathBuf>,
    /// The features that each panel shows
    #[arg(long, value_name = "N", default_value_t = TOP, value_parser = count, requires = "plot")]
    top: usize,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    page: Page,
    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { terms, compositional, output, plot, top, sampling, page, input } = arguments;
    let cx = console.context();
    let request = DriversRequest {
        recipe: input.recipe(console.seed(), cx)?,
        terms: terms.clone(),
        sampling: sampling.columns(),
        compositional: *compositional,
    };
    outputs::probe(&[output.as_deref(), plot.as_deref()], input.files(&request.recipe))?;
    let reading = Reading { described: request.columns(), ..input.reading(&request.recipe, &[]) };
    let outcome = request.run(console.load(&input.file, &reading)?, cx)?;
    console.tell(&outcome.notices);
    let summary = outcome.summary();

    let mut files = Vec::from_iter(write_table(output, || summary.table(), cx)?);
    if let Some(path) = plot.as_deref() {
        let mut charts = effects::charts(&outcome, &page.palette(), *top)?;
        if charts.is_empty() {
            return Err(invalid_data!("no term has an effect to draw").or("choose other terms"));
        }
        if charts.len() > MOST_PANELS {
            console.tell(&[Notice::note(format!(
                "the figure has the first {MOST_PANELS} of {} panels",
                charts.len()
            ))]);
            charts.truncate(MOST_PANELS);
        }
        files.push((path, plot::save(page.draw(&charts)?.0, path, cx)?));
    }
    console.finish(&summary, report(&outcome, &summary.features, sampling), files)
}

fn report(
    outcome: &DriversOutcome,
    effects: &[EffectRow<'_>],
    sampling: &SamplingOptions,
) -> Report {
    let mut report = Report::default();
    report.input("Input", &outcome.description);
    let are_times = outcome.features.iter().any(|feature| feature.time.is_some());
    let features = counted(outcome.features.len(), "feature", "features");
    let treatment = match outcome.is_compositional {
        true => {
            "parts of a whole, so each effect is a log₂ fold change (--compositional no takes them as they are)"
        }
        false => "taken as they are",
    };
    let steps =
        if outcome.steps.is_empty() { String::new() } else { format!(" after {}", outcome.steps) };
    report.fact("Tested", &format!("{features}{steps}; {treatment}"));
    report.fact("Design", &outcome.kinds.join("; "));

    let mut header = vec!["Term", "Contrast", "Higher", "Lower"];
    let has_units = sampling.columns().units.column().is_some();
    header.splice(2..2, has_units.then_some("Compared"));
    let counts = outcome.contrasts.iter().map(|(contrast, effects)| {
        let found =
            effects.of_features().iter().filter(|effect| effect.q() <= FALSE_DISCOVERY_RATE);
        let higher = found.clone().filter(|effect| effect.size() > 0.0).count();
        let stratum = if effects.is_among_units() { "among units" } else { "within units" };
        let mut cells = vec![effects.contrast().term().to_owned(), contrast.clone()];
        cells.extend(has_units.then(|| stratum.to_owned()));
        cells.extend([higher, found.count() - higher].map(|count| count.to_string()));
        cells
    });
    report.paragraph(&format!("Found at a false discovery rate of {FALSE_DISCOVERY_RATE}:"));
    report.table(&header, header.len() - 2, counts);

    if are_times {
        report_stretches(&mut report, outcome);
    } else {
        let row = |row: &EffectRow<'_>| {
            let [effect, low, high, p, q] =
                [row.effect, row.interval.0, row.interval.1, row.p, row.q]
                    .map(|x| Rounded(x).to_string());
            vec![
                row.feature.label(),
                row.contrast.to_owned(),
                effect,
                format!("{low} to {high}"),
                p,
                q,
            ]
        };
        let header = ["Feature", "Contrast", "Effect", "95% interval", "p", "q"];
        report.table(&header, 2, effects.iter().take(LISTED).map(row));
    }
    if are_times || effects.len() > LISTED {
        report.paragraph(&format!("Give -o FILE or --json for all {} effects.", effects.len()));
    }
    report
}

/// The runs of times at which an effect of one sign is found.
fn report_stretches(report: &mut Report, outcome: &DriversOutcome) {
    let mut rows = Vec::new();
    for (contrast, effects) in &outcome.contrasts {
        let mut all = Vec::from_iter(outcome.features.iter().zip(effects.of_features()));
        all.sort_by_key(|(feature, _)| feature.channel);
        let sign = |effect: &sch_classify::Effect| {
            (effect.q() <= FALSE_DISCOVERY_RATE).then(|| effect.size() > 0.0)
        };
        let runs = all.chunk_by(|a, b| a.0.channel == b.0.channel && sign(a.1) == sign(b.1));
        for run in runs.filter(|run| sign(run[0].1).is_some()).take(LISTED) {
            let mean = run.iter().map(|(_, effect)| effect.size()).sum::<f64>() / run.len() as f64;
            let [from, to] = [0, run.len() - 1].map(|end| run[end].0.name.clone());
            rows.push(vec![contrast.clone(), from, to, Rounded(mean).to_string()]);
        }
    }
    if !rows.is_empty() {
        report.table(&["Contrast", "From", "To", "Mean effect"], 1, rows);
    }
}
