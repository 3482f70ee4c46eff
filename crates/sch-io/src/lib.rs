//! Files to plain data, and back. This crate serves Schoenberg's front ends, and is not API.
//!
//! Reading goes one way. [`source`] turns a file into bytes or text, [`formats`] tells the format and
//! gives its cells or objects, and [`table`] builds a table from cells. What the rows and columns
//! *mean* is decided by the caller. [`mod@write`] writes results, so that a failed run harms no file.

pub mod formats;
pub mod settings;
pub mod source;
pub mod table;
pub mod write;
