//! Linear algebra: products, decompositions, orthonormal bases and an iterative eigensolver.

pub mod basis;
pub mod definite;
mod divide;
pub mod krylov;
mod lanes;
pub mod linalg;
pub mod spectrum;
pub mod triangle;
mod tridiagonal;
