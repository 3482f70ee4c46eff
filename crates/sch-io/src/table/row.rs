//! One row of cells.

use sch_base::buffers::Footprint;

use super::cell::Cell;

/// The trimmed cells of one row.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Whether its first cell was in quotes, which makes a leading `#` part of the text.
    pub starts_quoted: bool,
    /// The number of empty rows just above it.
    pub empty_above: usize,
    /// The cells, each of which is followed by one byte.
    text: String,
    /// Where each cell ends in `text`.
    ends: Vec<u32>,
    // One thread asks every row for these two, and would else fetch each text from another's cache.
    extent: usize,
    starts_hashed: bool,
}

impl Row {
    /// A row of these cells.
    pub fn new(line: u64, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut row = Self { line, ..Self::default() };
        for cell in cells {
            row.push(cell.as_ref());
        }
        row
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
        self.extent = 0;
        self.starts_hashed = false;
    }

    #[inline]
    pub(crate) fn push(&mut self, cell: &str) {
        // Looking at two bytes is far quicker than decoding two characters.
        let is_trimmed = matches!(cell.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~']);
        let cell = if is_trimmed { cell } else { cell.trim() };
        self.text += cell;
        self.ends.push(self.text.len() as u32);
        self.text.push('\n');
        self.starts_hashed = self.text.starts_with('#');
        if !cell.is_empty() {
            self.extent = self.width();
        }
    }

    /// Takes a line whose cells need no trimming, and end at these positions.
    pub(crate) fn set(&mut self, line: &str, ends: &[u32]) {
        self.clear();
        self.text += line;
        self.ends.extend_from_slice(ends);
        self.starts_hashed = line.starts_with('#');
        let last_filled = (0..self.width()).rposition(|position| !self.text(position).is_empty());
        self.extent = last_filled.map_or(0, |position| position + 1);
    }

    /// The number of cells, empty ones included.
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// The number of cells up to the last filled one.
    pub fn extent(&self) -> usize {
        self.extent
    }

    /// Whether its first cell starts with `#`.
    pub fn starts_hashed(&self) -> bool {
        self.starts_hashed
    }

    /// The text of a cell, which is empty beyond the end of the row.
    #[inline]
    pub fn text(&self, position: usize) -> &str {
        let Some(&end) = self.ends.get(position) else { return "" };
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before] + 1);
        &self.text[start as usize..end as usize]
    }

    /// The text of each cell.
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.width()).map(|position| self.text(position))
    }

    /// The meaning of a cell.
    pub fn cell(&self, position: usize) -> Cell {
        Cell::of(self.text(position))
    }

    /// The cells that are numbers.
    pub fn numbers(&self) -> impl Iterator<Item = f64> {
        self.texts().filter_map(|text| Cell::of(text).number())
    }

    /// Whether any cell is a number.
    pub fn has_number(&self) -> bool {
        self.numbers().next().is_some()
    }
}

impl Footprint for Row {
    fn footprint(&self) -> f64 {
        13.0 + self.text.len() as f64 / 8.0 + self.ends.len() as f64 / 2.0
    }
}
