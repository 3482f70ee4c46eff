//! The layout of reports for people.

use std::fmt;

pub use sch_base::text::percent;
use sch_pipeline::dataset::Description;
use sch_pipeline::space::Provenance;
use unicode_width::UnicodeWidthStr;

use crate::wording::printable;

/// The characters after which a fact, and a cell of a table, are cut. Either may quote a file.
const LONGEST_FACT: usize = 1000;
const LONGEST_CELL: usize = 100;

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

    pub fn distances(
        &mut self,
        Provenance { steps, guaranteed, root_is_euclidean, .. }: &Provenance,
    ) {
        let promise = match (guaranteed, root_is_euclidean) {
            (true, _) => "Euclidean by construction",
            (_, true) => "its root is Euclidean (--transform power:0.5)",
            _ => "not known to be Euclidean",
        };
        self.fact("Distances", &format!("{steps}; {promise}"));
    }

    pub fn fact(&mut self, name: &str, value: &str) {
        self.0 += &format!("{name:<11}{}\n", printable(value, LONGEST_FACT));
    }

    pub fn gap(&mut self) {
        self.0.push('\n');
    }

    pub fn paragraph(&mut self, text: &str) {
        self.gap();
        for line in text.split('\n') {
            self.0 += &printable(line, usize::MAX);
            self.0.push('\n');
        }
    }

    /// A table whose first `text_columns` are aligned left, and the others right.
    pub fn table(
        &mut self,
        header: &[&str],
        text_columns: usize,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let header = header.iter().map(|name| (*name).to_owned()).collect();
        let safe =
            |row: Vec<String>| row.iter().map(|cell| printable(cell, LONGEST_CELL)).collect();
        let rows: Vec<Vec<String>> = std::iter::once(header).chain(rows).map(safe).collect();
        let width =
            |k: usize| rows.iter().filter_map(|row| row.get(k)).map(|cell| cell.width()).max();
        let widths: Vec<usize> = (0..).map_while(width).collect();
        let lines = rows.iter().map(|row| aligned(row, &widths, text_columns));
        self.paragraph(&Vec::from_iter(lines).join("\n"));
    }
}

/// One line of a table.
fn aligned(row: &[String], widths: &[usize], text_columns: usize) -> String {
    let mut cells = Vec::new();
    for (k, (cell, &width)) in row.iter().zip(widths).enumerate() {
        let spaces = padding(cell, width);
        cells.push(if k < text_columns {
            format!("{cell}{spaces}")
        } else {
            format!("{spaces}{cell}")
        });
    }
    cells.join("  ").trim_end().to_owned()
}

/// The spaces with which a text fills so many columns of a terminal, where a letter may take none, one or two.
pub fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width()))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_start_matches('\n'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_and_combining_letters_keep_the_columns_aligned() {
        let mut report = Report::default();
        let rows = [["東京", "1"], ["e\u{301}te\u{301}", "22"]];
        report.table(&["Site", "N"], 1, rows.map(|row| row.map(str::to_owned).to_vec()));
        assert_eq!(report.to_string(), "Site   N\n東京   1\ne\u{301}te\u{301}   22\n");
    }
}
