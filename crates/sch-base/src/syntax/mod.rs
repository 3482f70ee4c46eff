//! The grammar of specs such as `minkowski:p=3`, and of the numbers in them.

pub mod number;
pub mod spec;
