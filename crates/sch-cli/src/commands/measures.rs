//! `sch measures`, which lists the registry.

use sch_base::Result;
use sch_pipeline::measures::{Descriptor, MEASURES};
use sch_pipeline::spec::Parameter;
use serde_json::{Value, json};

use crate::console::Console;
use crate::report::Report;

const HEADINGS: [&str; 3] = ["Measure", "Objects", "Parameters, with their defaults"];

pub fn run(console: &Console) -> Result<()> {
    let mut report = Report::default();
    report.table(&HEADINGS, HEADINGS.len(), MEASURES.iter().copied().map(as_row));
    let measures = Vec::from_iter(MEASURES.iter().copied().map(as_json));
    console.finish(&json!({ "measures": measures }), report, Vec::new())
}

fn as_row(measure: &Descriptor) -> Vec<String> {
    vec![measure.name.to_owned(), objects(measure), parameters(measure).join(", ")]
}

fn as_json(measure: &Descriptor) -> Value {
    json!({
        "name": measure.name,
        "objects": objects(measure),
        "summary": measure.summary,
        "euclidean": measure.euclidean,
        "parameters": parameters(measure),
        "aliases": measure.aliases,
    })
}

fn objects(measure: &Descriptor) -> String {
    format!("{:?}", measure.compares).to_lowercase()
}

fn parameters(measure: &Descriptor) -> Vec<String> {
    measure.parameters.iter().map(with_default).collect()
}

fn with_default(parameter: &Parameter) -> String {
    match parameter.default {
        Some(default) => format!("{}={default}", parameter.key),
        None => parameter.key.to_owned(),
    }
}
