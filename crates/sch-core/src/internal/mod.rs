//! Linear algebra and solvers shared by the crates of this workspace. It is not public API, and
//! changes freely.

mod basis;
pub mod krylov;
pub mod linalg;
mod sorting;
mod stored;

pub use basis::Basis;
pub use sorting::sort_by_number;
pub use stored::Stored;

pub use crate::centring::centre;
pub use crate::cones::spectral::admit_spectrum;
pub use crate::points::Scaling;
pub use crate::repair::admit_repair;

/// An eigenvalue within this fraction of the matrix's norm counts as zero.
pub const ZERO_EIGENVALUE: f64 = 1e-10;
