//! The steps that change each object before the measure.

mod fitted;
mod rarefying;
mod steps;

pub(crate) use fitted::Fitted;
pub use steps::Steps;
