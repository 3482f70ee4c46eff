//! Integrals of a [`Kernel`] against a spectral measure.
//!
//! A measure is resolved once into atoms, smooth panels and power-law tails. Each integral then
//! refines the panels for its own kernel.

mod kernel;
mod resolved;
pub(crate) mod rule;
mod stretch;
mod tail_integral;
mod tail_search;

pub(crate) use kernel::{Kernel, LINEAR_BELOW, UNDERFLOW_EXPONENT};
pub(crate) use resolved::Resolved;
