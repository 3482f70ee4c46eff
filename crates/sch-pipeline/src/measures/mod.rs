//! The measures: what each declares, the registry that lists them, and fitting one to objects.

mod alphabets;
mod averages;
mod costs;
mod depths;
mod descriptor;
mod embedded;
mod grounds;
mod measure;
mod names;
mod registry;
mod rows;
mod scales;

pub(crate) use averages::{Averages, MOST_STARTS};
pub(crate) use costs::{CostSpace, Costs, Negatives, lesser};
pub(crate) use depths::Depths;
pub(crate) use descriptor::{Bound, NewFeature, Part};
pub use descriptor::{Compares, Descriptor};
pub(crate) use embedded::Embedded;
pub(crate) use measure::Fit;
pub use measure::Measure;
pub use registry::{MEASURES, names_by_kind};
pub(crate) use rows::Rows;
pub(crate) use scales::{evenly, median};
