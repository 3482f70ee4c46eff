//! A list of a source's columns, such as those of landmarks.

use super::evaluate::fill;
use crate::context::Context;
use crate::error::Result;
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
            tile.rows_mut().zip(&column).for_each(|((_, entries), x)| entries[position] = *x);
        }
        Ok(())
    }

    fn work_per_entry(&self) -> f64 {
        self.source.work_per_entry()
    }
}
