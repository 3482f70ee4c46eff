//! From objects to their final squared distances, which every analysis starts from.

mod base;
mod distances;
mod draws;
mod pairing;
mod provenance;
mod recipe;
mod saturation;
mod verdicts;
mod views;

pub(crate) use distances::Space;
pub(crate) use draws::mean_over_draws;
pub(crate) use pairing::{Paired, pair_up};
pub use provenance::Provenance;
pub use recipe::Recipe;
pub(crate) use saturation::{is_saturated, saturated_values};
pub use verdicts::KernelVerdicts;
pub(crate) use verdicts::{check_kernel, rounding, rounding_of_kernel};
pub(crate) use views::inertia_of;
