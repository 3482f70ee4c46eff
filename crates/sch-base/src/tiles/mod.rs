//! Computing the entries of a source tile by tile, on the context's threads.

mod dealt;
pub mod evaluate;
pub mod lower_half;
pub mod nearest;
mod product;
mod pruned;
mod scan;
mod shape;
mod some_columns;
pub(crate) mod store;

pub use some_columns::SomeColumns;
