//! The one road from an input to a result. This crate serves Schoenberg's front ends, and is not API.
//!
//! [`input`] reads a [`dataset`], which [`preparation`] may change. A [`spec`] names one of the [`measures`], and the [`space`] holds the
//! distances that follow. Each of the [`analyses`] takes a request, and gives an outcome. [`tuning`]
//! chooses the numbers that a spec leaves open, and a [`model`] keeps a fit for new objects. An outcome becomes a
//! [`table`] or some [`charts`], which each front end writes in its own way.

pub mod analyses;
pub mod charts;
mod confounders;
pub mod dataset;
pub mod input;
pub mod machine;
pub mod measures;
pub mod model;
pub mod preparation;
pub mod settings;
pub mod space;
pub mod spec;
pub mod table;
pub mod tuning;
