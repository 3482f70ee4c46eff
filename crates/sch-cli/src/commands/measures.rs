//! `sch measures`.

use sch_base::Result;
use sch_pipeline::measures::{Descriptor, MEASURES};
use sch_pipeline::spec::Parameter;
use serde_json::json;

use crate::console::Console;
use crate::report::Report;

pub fn run(console: &Console) -> Result<()> {
    let objects = |own: &Descriptor| format!("{:?}", own.compares).to_lowercase();
    let parameters = |own: &Descriptor| Vec::from_iter(own.parameters.iter().map(with_default));
    let mut report = Report::default();
    let rows = MEASURES
        .iter()
        .map(|own| vec![own.name.to_owned(), objects(own), parameters(own).join(", ")]);
    report.table(&["Measure", "Objects", "Parameters, with their defaults"], 3, rows);
    let measures = MEASURES.iter().map(|own| {
        json!({"name": own.name, "objects": objects(own), "summary": own.summary, "euclidean": own.euclidean, "parameters": parameters(own), "aliases": own.aliases})
    });
    console.finish(&json!({"measures": Vec::from_iter(measures)}), report, Vec::new())
}

fn with_default(parameter: &Parameter) -> String {
    parameter
        .default
        .map_or(parameter.key.to_owned(), |default| format!("{}={default}", parameter.key))
}
