//! Integrals against a spectral measure.
//!
//! A measure is resolved once into atoms, smooth panels and power-law tails. Each integral then
//! refines the panels for its own kernel.

mod kernel;
mod resolved;
pub(crate) mod rule;
mod stretch;
pub(crate) mod tail;

pub(crate) use kernel::Kernel;
pub(crate) use resolved::Resolved;
