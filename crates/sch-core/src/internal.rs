//! What the other crates of this workspace share with this one. It is not public API, and changes
//! freely. It only re-exports, and no module of this crate imports it.

pub use crate::algebra::basis::Basis;
pub use crate::algebra::linalg::ZERO_EIGENVALUE;
pub use crate::algebra::spectrum::admit_spectrum;
pub use crate::algebra::{krylov, linalg, triangle};
pub use crate::centring::{centre, into_weighted_products};
pub use crate::points::Scaling;
pub use crate::repair::admit_repair;
pub use crate::rows::{change_and_map_rows, change_rows, copy_of, map_rows, strip_height};
pub use crate::sorting::{sort_by_key, sort_by_number};
pub use crate::stored::Stored;
