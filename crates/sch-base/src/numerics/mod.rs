//! Numerical routines that need no matrix product or decomposition.

pub mod minimise;
pub mod random;
pub mod symmetry;
pub mod vectors;
