//! Computing the entries of a source tile by tile, on the context's threads.

mod dealt;
pub mod evaluate;
pub mod lower_half;
mod product;
