//! Objects, with their names and whatever else is known about them.

mod description;
mod features;
mod groups;
mod objects;

pub use description::{Description, InputKind, Labels};
pub(crate) use description::{row_numbers, select};
pub(crate) use features::{align_features, match_names};
pub use groups::Groups;
pub use objects::{Dataset, Objects};
