//! Machinery shared by the crates of this workspace. It is not public API, and changes freely.

pub mod budget;
pub mod evaluate;
pub mod krylov;
pub mod linalg;
pub mod memory;
pub mod parallel;
pub mod random;
pub mod simd;
pub mod spec;
pub mod storage;
pub mod task;
pub mod text;
mod tile_product;
pub mod triangle;

pub use crate::centring::centre;
pub use crate::points::Scaling;

/// An eigenvalue within this fraction of the matrix's norm counts as zero.
pub const ZERO_EIGENVALUE: f64 = 1e-10;

/// An [`ErrorKind::InvalidData`](crate::ErrorKind) error with a formatted message.
#[doc(hidden)]
#[macro_export]
macro_rules! invalid_data {
    ($($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::InvalidData, format!($($message)*))
    };
}

/// An [`ErrorKind::InvalidParameter`](crate::ErrorKind) error with a formatted message.
#[doc(hidden)]
#[macro_export]
macro_rules! invalid_parameter {
    ($($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::InvalidParameter, format!($($message)*))
    };
}

/// An [`ErrorKind::NotConverged`](crate::ErrorKind) error with a formatted message.
#[doc(hidden)]
#[macro_export]
macro_rules! not_converged {
    ($($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::NotConverged, format!($($message)*))
    };
}
