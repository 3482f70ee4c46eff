//! Linear algebra and solvers shared by the crates of this workspace. It is not public API, and
//! changes freely.

mod basis;
pub mod krylov;
pub mod linalg;
mod stored;

pub use basis::Basis;
pub use stored::Stored;

pub use crate::centring::centre;
pub use crate::points::Scaling;

/// An eigenvalue within this fraction of the matrix's norm counts as zero.
pub const ZERO_EIGENVALUE: f64 = 1e-10;
