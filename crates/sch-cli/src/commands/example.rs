//! `sch example`.

use clap::Args;
use sch_core::Result;
use sch_pipeline::input::{EXAMPLES, Example};
use serde_json::json;

use crate::console::Console;
use crate::report::Report;

#[derive(Args)]
#[command(after_help = "Example:\n  sch example iris > iris.csv")]
pub struct Arguments {
    /// The example to print; any command also reads it as example:NAME
    name: Option<String>,
}

pub fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let mut report = Report::default();
    let Some(name) = &arguments.name else {
        let rows =
            EXAMPLES.iter().map(|example| vec![example.name.to_owned(), example.about.to_owned()]);
        report.table(&["Name", "Contents"], 2, rows);
        let examples =
            EXAMPLES.iter().map(|example| json!({"name": example.name, "about": example.about}));
        return console.finish(
            &json!({"examples": examples.collect::<Vec<_>>()}),
            report,
            Vec::new(),
        );
    };
    let example = Example::named(name.strip_prefix("example:").unwrap_or(name))?;
    let text = example.text(console.seed());
    if console.wants_json() {
        let json = json!({"name": example.name, "about": example.about, "text": text});
        return console.finish(&json, report, Vec::new());
    }
    console.print(|out| out.write_all(text.as_bytes()))
}
