//! `sch permanova --partition`.

use sch_base::Result;
use sch_pipeline::analyses::partition::{PartitionOutcome, PartitionRequest};
use sch_pipeline::charts;
use sch_pipeline::input::Reading;

use super::Arguments;
use crate::commands::sampling::number;
use crate::commands::tables::write_table;
use crate::console::Console;
use crate::plot::panels::Page;
use crate::report::{Report, percent};
use crate::{outputs, plot};

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let Arguments { partition, permutations, sampling, output, plot, input, .. } = arguments;
    let cx = console.context();
    let request = PartitionRequest {
        recipe: input.recipe(console.seed(), cx)?,
        sets: partition.clone(),
        permutations: *permutations,
        sampling: sampling.columns(),
    };
    outputs::probe(&[output.as_deref(), plot.as_deref()], input.files(&request.recipe))?;
    let reading = Reading { described: request.columns(), ..input.reading(&request.recipe, &[]) };
    let outcome = request.run(console.load(&input.file, &reading)?, cx)?;
    console.tell(&outcome.provenance.notices);

    let mut files = Vec::from_iter(write_table(output, || outcome.parts.table(), cx)?);
    if let Some(path) = plot.as_deref() {
        let (figure, _) = Page::default().draw(&[charts::shares::chart(&outcome.parts)])?;
        files.push((path, plot::save(figure, path, cx)?));
    }
    console.finish(&outcome.summary(), report(arguments, &outcome), files)
}

fn report(arguments: &Arguments, outcome: &PartitionOutcome) -> Report {
    let parts = &outcome.parts;
    let mut report = Report::about(&outcome.provenance);
    report.fact("Design", &outcome.kinds.join("; "));
    report.fact(
        "Tests",
        &format!("each set after all the others, by {} permutations", arguments.permutations),
    );
    arguments.sampling.report_shuffles(&mut report, parts.tests.iter().flatten());
    let mut rows = Vec::new();
    for (position, fraction) in parts.fractions.iter().enumerate() {
        let mut cells = vec![fraction.name(), percent(fraction.adjusted_r2)];
        if let Some(Some(test)) = parts.tests.get(position) {
            cells.push(test.df.to_string());
            cells.extend([test.f, test.p, test.classical_p].map(number));
        }
        rows.push(cells);
    }
    rows.push(vec!["Residual".to_owned(), percent(parts.residual)]);
    report.table(&["Fraction", "Adjusted R²", "df", "F", "p", "Classical p"], 1, rows);
    report
}
