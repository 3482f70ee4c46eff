//! The layout of reports for people.

use std::fmt;

pub use sch_base::text::percent;
use sch_pipeline::dataset::Description;
use sch_pipeline::space::Provenance;

use crate::wording::printable;

/// Facts, tables and paragraphs, with a blank line between blocks.
#[derive(Default)]
pub struct Report(String);

impl Report {
    /// Starts with how the input was read and turned into distances.
    pub fn about(provenance: &Provenance) -> Self {
        let mut report = Self::default();
        report.input("Input", &provenance.description);
        report.distances(provenance);
        report
    }

    pub fn input(&mut self, role: &str, description: &Description) {
        self.fact(role, &format!("{} ({})", description.name, description.format));
        self.fact("", &description.contents);
    }

    pub fn distances(&mut self, Provenance { steps, guaranteed, has_root_cure, .. }: &Provenance) {
        let promise = match (guaranteed, has_root_cure) {
            (true, _) => "Euclidean by construction",
            (_, true) => "its root is Euclidean (--transform power:0.5)",
            _ => "not known to be Euclidean",
        };
        self.fact("Distances", &format!("{steps}; {promise}"));
    }

    pub fn fact(&mut self, name: &str, value: &str) {
        self.0 += &format!("{name:<11}{}\n", printable(value, 1000));
    }

    pub fn gap(&mut self) {
        self.0.push('\n');
    }

    pub fn paragraph(&mut self, text: &str) {
        self.gap();
        text.split('\n').for_each(|line| self.0 += &(printable(line, usize::MAX) + "\n"));
    }

    /// A table whose first `text_columns` are aligned left, and the others right.
    pub fn table(
        &mut self,
        header: &[&str],
        text_columns: usize,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let header = header.iter().map(|name| (*name).to_owned()).collect();
        let safe = |row: Vec<String>| row.iter().map(|cell| printable(cell, 100)).collect();
        let rows: Vec<Vec<String>> = std::iter::once(header).chain(rows).map(safe).collect();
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
