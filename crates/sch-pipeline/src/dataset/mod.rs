//! Objects, with their names and whatever else is known about them.

mod column;
mod conventions;
mod dates;
mod description;
mod design;
mod equals;
mod features;
mod foreign;
mod groups;
mod ids;
mod labels;
mod levels;
mod objects;
mod order;
mod sampling;
mod targets;
mod views;

pub use column::Column;
pub(crate) use column::by_name;
pub use conventions::{Conventions, Missing, Repeats};
pub(crate) use dates::days_of;
pub use description::{Description, InputKind, Labels, TOTALS};
pub(crate) use description::{are_row_numbers, evenly, listed, row_numbers, select};
pub(crate) use design::{Described, design_of_one};
pub(crate) use equals::{Equals, warning_of_fitted_objects};
pub use features::match_names;
pub(crate) use features::{align_features, new_features};
pub use foreign::{Foreign, Function, Item};
pub use groups::Groups;
pub use ids::Ids;
pub use levels::Levels;
pub(crate) use objects::FEW_CELLS;
pub use objects::{Dataset, Objects};
pub use sampling::{SamplingColumns, Units};
