//! One module for each command.

pub mod check;
pub mod classify;
pub mod completions;
pub mod example;
pub mod matrix;
pub mod mds;
pub mod permanova;
pub mod predict;
pub mod transform;

use sch_core::Matrix;
use serde::{Serialize, Serializer};

/// A matrix in JSON, as a list of rows.
struct Rows<'a>(&'a Matrix);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter_rows())
    }
}
