//! The manual's table of measures, made from the registry.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::workspace::sch;

/// The line after which a page has the table.
pub const MARKER: &str = "<!-- This table is made from the registry of measures. -->";

pub fn table() -> Result<String> {
    let output = Command::new(sch("debug")?).args(["measures", "--json"]).output()?;
    let listing: Value = serde_json::from_slice(&output.stdout)?;
    let mut table = "| `--measure` | Objects | Distance | Euclidean | Parameters and defaults |\n|---|---|---|---|---|\n".to_owned();
    for measure in listing["measures"].as_array().context("the measures are no list")? {
        let [name, objects, summary, euclidean] = ["name", "objects", "summary", "euclidean"]
            .map(|key| measure[key].as_str().unwrap_or_default().replace('|', "\\|"));
        let parameters =
            measure["parameters"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let parameters = Vec::from_iter(parameters.map(|name| format!("`{name}`"))).join(", ");
        table += &format!("| `{name}` | {objects} | {summary} | {euclidean} | {parameters} |\n");
    }
    Ok(table)
}
