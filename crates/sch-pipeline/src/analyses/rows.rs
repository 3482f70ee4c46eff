//! A matrix in a summary.

use sch_base::Matrix;
use serde::{Serialize, Serializer};

/// A matrix that serialises as a list of rows, without a copy.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a>(pub &'a Matrix);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter_rows())
    }
}
