//! Rows of numbers as a source.

mod bits;
mod features;
mod formula;
mod gower;
mod inverted_index;
mod measure;
mod packed;
mod panels;
mod search;
mod space;
mod sparse_rows;
mod words;

pub(crate) use features::{changed_copy, subtract_mean, validate};
pub use gower::{GowerQuery, GowerSpace};
pub(crate) use inverted_index::filled_in_sparse;
pub use measure::VectorMeasure;
pub use space::{PointQuery, PointSpace, Scaling};
