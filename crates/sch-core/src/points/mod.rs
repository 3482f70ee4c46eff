//! Rows of numbers as a source.

mod bits;
mod checks;
mod features;
mod formula;
mod gower;
mod inverted_index;
mod measure;
mod overlap;
mod packed;
mod panels;
mod passes;
mod query;
mod scaling;
mod search;
mod space;
mod sparse_rows;
mod words;

pub(crate) use checks::validate;
pub(crate) use features::subtract_mean;
pub use gower::{GowerQuery, GowerSpace};
pub(crate) use inverted_index::filled_in_sparse;
pub use measure::VectorMeasure;
pub use overlap::{Overlap, OverlapQuery, OverlapSpace};
pub(crate) use passes::changed_copy;
pub use query::PointQuery;
pub use scaling::Scaling;
pub use space::PointSpace;
