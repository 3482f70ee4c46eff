//! Rows of numbers as a source.

mod features;
mod formula;
mod gower;
mod inverted_index;
mod measure;
mod panels;
mod space;
mod sparse_rows;

pub(crate) use features::{subtract_mean, validate};
pub use gower::{GowerQuery, GowerSpace};
pub(crate) use inverted_index::filled_in_sparse;
pub use measure::VectorMeasure;
pub use space::{PointQuery, PointSpace, Scaling};
