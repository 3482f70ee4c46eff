//! The unit of work of a source.

use std::ops::Range;

use crate::invalid_parameter;
use crate::messages::error::Result;
use crate::resources::context::Context;

/// A function that writes every entry of a tile.
pub(crate) type Filler<'a> = dyn Fn(&mut Tile<'_>, &Context) -> Result<()> + Sync + 'a;

/// A block of a source to be filled: any list of rows, by a range of columns.
#[derive(Debug)]
pub struct Tile<'a> {
    rows: &'a [usize],
    columns: Range<usize>,
    values: &'a mut [f64],
    stride: usize,
}

impl<'a> Tile<'a> {
    /// A tile that is written to `values`, one row after another.
    ///
    /// # Errors
    /// If `values` does not have one place for each entry.
    pub fn new(rows: &'a [usize], columns: Range<usize>, values: &'a mut [f64]) -> Result<Self> {
        let height = rows.len();
        let width = columns.len();
        if height.checked_mul(width) != Some(values.len()) {
            let count = values.len();
            return Err(invalid_parameter!("a {height} × {width} tile cannot hold {count} values"));
        }
        Ok(Self::strided(rows, columns, values, width))
    }

    /// A tile inside a wider buffer, whose rows start `stride` apart.
    pub(crate) fn strided(
        rows: &'a [usize],
        columns: Range<usize>,
        values: &'a mut [f64],
        stride: usize,
    ) -> Self {
        Self { rows, columns, values, stride }
    }

    /// The index in the source of each row.
    pub fn rows(&self) -> &'a [usize] {
        self.rows
    }

    /// The indices in the source of the columns.
    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// Each row's index in the source, with its entries.
    pub fn rows_mut(&mut self) -> impl Iterator<Item = (usize, &mut [f64])> {
        let width = self.columns.len();
        let entries = self.values.chunks_mut(self.stride.max(1));
        self.rows.iter().zip(entries).map(move |(&row, entries)| (row, &mut entries[..width]))
    }

    /// Computes each entry from its row and column in the source.
    pub fn fill_with(&mut self, mut at: impl FnMut(usize, usize) -> f64) {
        let columns = self.columns();
        for (i, entries) in self.rows_mut() {
            for (entry, j) in entries.iter_mut().zip(columns.clone()) {
                *entry = at(i, j);
            }
        }
    }

    /// The buffer from the tile's `position`-th row on, and the distance between its rows. It is for
    /// vector code that writes several rows at once. What lies between two rows must be left as it is.
    #[inline(always)]
    pub fn rows_from(&mut self, position: usize) -> (&mut [f64], usize) {
        (&mut self.values[position * self.stride..], self.stride)
    }
}

/// The shape of the tiles that a source fills fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiling {
    /// It has no preference.
    Any,
    /// It compares one object with many at a time, so a single column is as good as a square.
    Batches,
    /// It works as a matrix product does, on bands of a few rows by many columns.
    Blocks,
    /// As blocks, but larger: its entries are so cheap that laying out a tile's columns takes as long as
    /// dozens of its rows do.
    LargeBlocks,
    /// Up to this many rows by all the columns, because the rows share the work on a column.
    Strips(usize),
}
