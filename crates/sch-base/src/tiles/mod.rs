//! Computing the entries of a source tile by tile, on the context's threads.

pub mod evaluate;
pub mod lower_half;
mod product;
