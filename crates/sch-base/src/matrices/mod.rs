//! Matrices of numbers: dense, borrowed and sparse.

mod copies;
mod dense;
mod numbers;
mod sparse;
mod storage;
mod view;
#[cfg(feature = "faer")]
mod with_faer;
#[cfg(feature = "ndarray")]
mod with_ndarray;

pub use dense::Matrix;
pub use numbers::Numbers;
pub use sparse::SparseMatrix;
pub use storage::NarrowLender;
pub use view::MatrixView;
