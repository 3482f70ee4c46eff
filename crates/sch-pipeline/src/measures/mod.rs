//! The measures: what each declares, the registry that lists them, and fitting one to objects.
//!
//! Each measure has a file in `registry` with its [`Descriptor`]. A spec parses into a [`Measure`],
//! which is a descriptor with arguments. `Fit` hands it, with the objects, to the descriptor's
//! function `fit`. That fills in the measure's `State`, and returns the objects as a `Bound`.

mod alphabets;
mod averages;
mod bound;
mod clouds;
mod collection;
mod compared;
mod costs;
mod depths;
mod descriptor;
mod embedded;
mod faith;
mod fit;
mod fitting;
mod foreign;
mod gaps;
mod grounds;
mod measure;
mod registry;
mod rows;
mod scales;
mod state;
mod totals;
mod views;
mod weights;

pub(crate) use averages::{Averages, MOST_STARTS};
pub(crate) use bound::Bound;
pub(crate) use collection::lesser;
pub(crate) use costs::{CostSpace, Costs, Negatives};
pub(crate) use depths::{Depths, are_compositions};
pub(crate) use descriptor::NewFeature;
pub use descriptor::{Compares, Descriptor};
pub(crate) use embedded::Embedded;
pub use faith::TreeSpec;
pub(crate) use fit::Fit;
pub use measure::Measure;
pub use registry::{MEASURES, names_by_kind};
pub(crate) use rows::Rows;
pub(crate) use scales::median;
pub use state::FeatureWeights;
pub(crate) use state::State;
pub(crate) use totals::note_on_totals;
pub use views::{Shares, Views};
pub(crate) use weights::equal_weights;
