//! The layout of reports for people.

use std::fmt;

pub use sch_base::text::percent;
use sch_pipeline::{Description, Space};

/// Facts, tables and paragraphs, with a blank line between blocks.
#[derive(Default)]
pub struct Report(String);

impl Report {
    /// Starts with how the input was read and turned into distances.
    pub fn about(space: &Space) -> Self {
        let mut report = Self::default();
        report.input("Input", space.description());
        report.distances(&space.steps(), space.guarantee().is_euclidean());
        report
    }

    pub fn input(&mut self, role: &str, description: &Description) {
        self.fact(role, &format!("{} ({})", description.name, description.format));
        self.fact("", &description.contents);
    }

    pub fn distances(&mut self, steps: &str, guaranteed: bool) {
        let promise =
            if guaranteed { "Euclidean by construction" } else { "not known to be Euclidean" };
        self.fact("Distances", &format!("{steps}; {promise}"));
    }

    pub fn fact(&mut self, name: &str, value: &str) {
        self.0 += &format!("{name:<11}{value}\n");
    }

    pub fn gap(&mut self) {
        self.0.push('\n');
    }

    pub fn paragraph(&mut self, text: &str) {
        self.gap();
        self.0 += text;
        self.0.push('\n');
    }

    /// A table whose first `text_columns` are aligned left, and the others right.
    pub fn table(
        &mut self,
        header: &[&str],
        text_columns: usize,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let header = header.iter().map(|name| (*name).to_owned()).collect();
        let rows: Vec<Vec<String>> = std::iter::once(header).chain(rows).collect();
        let width = |k: usize| {
            rows.iter().filter_map(|row| row.get(k)).map(|cell| cell.chars().count()).max()
        };
        let widths: Vec<usize> = (0..).map_while(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).enumerate().map(|(k, (cell, width))| {
                match k < text_columns {
                    true => format!("{cell:<width$}"),
                    false => format!("{cell:>width$}"),
                }
            });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        self.paragraph(&rows.iter().map(line).collect::<Vec<_>>().join("\n"));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_start_matches('\n'))
    }
}
