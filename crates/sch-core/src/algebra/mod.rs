//! Linear algebra: products, decompositions, orthonormal bases and an iterative eigensolver.

pub mod basis;
pub mod definite;
pub mod krylov;
pub mod linalg;
pub mod spectrum;
