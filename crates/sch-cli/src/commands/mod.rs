//! One module for each command.

pub mod example;
pub mod matrix;
pub mod mds;
pub mod transform;

use sch_core::{Matrix, Result};
use sch_pipeline::{Dataset, Recipe, Space};
use serde::{Serialize, Serializer};

use crate::console::Console;

/// Turns objects into distances, and passes on any warnings.
fn space(dataset: Dataset, recipe: &Recipe, console: &Console) -> Result<Space> {
    let space = Space::new(dataset, recipe, console.context())?;
    space.warnings().iter().for_each(|warning| console.warn(warning));
    Ok(space)
}

/// A matrix in JSON, as a list of rows.
struct Rows<'a>(&'a Matrix);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter_rows())
    }
}
