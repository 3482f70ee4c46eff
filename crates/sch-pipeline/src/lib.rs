//! The one road from an input to a result. This crate serves Schoenberg's front ends, and is not API.
//!
//! [`input`] reads a [`dataset`], which [`preparation`] may change. A [`spec`] names one of the [`measures`], and the [`space`] holds the
//! distances that follow. Each of the [`analyses`] takes a request, and gives an outcome. [`tuning`]
//! chooses the numbers that a spec leaves open, and a [`model`] keeps a fit for new objects.

pub mod analyses;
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
pub mod tuning;
