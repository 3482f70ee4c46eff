//! A list of a source's columns, such as those of landmarks.

use super::evaluate::fill;
use crate::messages::error::Result;
use crate::resources::context::Context;
use crate::source::{Cross, Tile};

/// A source restricted to a list of its columns.
pub struct SomeColumns<'a> {
    /// The source.
    pub source: &'a dyn Cross,
    /// The columns.
    pub columns: &'a [usize],
}

impl Cross for SomeColumns<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.source.shape().0, self.columns.len())
    }

    fn fill(&self, tile: &mut Tile<'_>, cx: &Context) -> Result<()> {
        let mut column = vec![0.0; tile.rows().len()];
        for (position, &j) in self.columns[tile.columns()].iter().enumerate() {
            fill(self.source, &mut Tile::new(tile.rows(), j..j + 1, &mut column)?, cx)?;
            for ((_, entries), value) in tile.rows_mut().zip(&column) {
                entries[position] = *value;
            }
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry()
    }
}
